// S3, against MinIO. Each test has a bucket of its own, and a proxy before it.

import { randomUUID } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'

import * as sdk from '@aws-sdk/client-s3'
import test from 'ava'

import { CREDENTIALS, s3Options, startMinio } from '../../benchmark/s3/minio.mts'
import { startProxy } from '../../benchmark/s3/proxy.mts'
import { context, inFolder, queryError, runNode, tuples, writeParquet } from '../support/fixtures.mjs'
import { everything, gate, numbers } from '../support/web.mjs'

const minio = await startMinio()
test.after.always(minio.stop)

const TOTALS = 'select count(*), sum(v)::bigint'
/** About 40 MB as CSV. */
const LARGE = 'select range as v, md5(range::varchar) as text from range(1, 1000001)'

const isListing = ({ url }) => url.includes('list-type=')
const isRead = (request) => request.method === 'GET' && !isListing(request)
const isPart = ({ url }) => url.includes('partNumber=')
const isCompletion = ({ method, url }) => method === 'POST' && url.includes('uploadId=')

async function bucket(t, objects = {}, options = {}) {
  const Bucket = randomUUID()
  const send = (name, input) => minio.client.send(new sdk[`${name}Command`]({ Bucket, ...input }))
  const put = (Key, Body) => send('PutObject', { Key, Body: Buffer.from(Body) })
  await send('CreateBucket')
  await Readable.from(Object.entries(objects)).forEach(([key, body]) => put(key, body), { concurrency: 16 })
  const proxy = await startProxy(minio.endpoint, (request) => {
    own.requests.push(request)
    return own.meddle?.(request)
  })
  const ctx = context({ s3: s3Options(proxy.origin), ...options })
  t.teardown(() => ctx.close().then(proxy.close))
  const own = {
    ctx,
    put,
    url: `s3://${Bucket}`,
    requests: [],
    totals: async (key) => (await tuples(ctx.sql(`${TOTALS} from '${own.url}/${key}'`)))[0],
    copy: (query, key, settings, run) =>
      ctx.execute(`copy (${query}) to '${own.url}/${key}' ${settings ? `(${settings})` : ''}`, [], run),
    text: async (Key) => (await send('GetObject', { Key })).Body.transformToString(),
    keys: async () => (await send('ListObjectsV2')).Contents?.map(({ Key }) => Key) ?? [],
    uploads: async () => (await send('ListMultipartUploads')).Uploads ?? [],
  }
  return own
}

test.serial('a listing longer than one page is read to its end, and each small object once', async (t) => {
  const objects = Array.from({ length: 1001 }, (_, at) => [`m/${at + 1}.csv`, `v\n${at + 1}\n`])
  const s3 = await bucket(t, Object.fromEntries(objects))
  t.deepEqual(await s3.totals('m/*.csv'), [1001, 501501])
  t.deepEqual([s3.requests.filter(isListing).length, s3.requests.filter(isRead).length], [2, 1001])
})

test.serial('folders and globs name what they would on disk', (t) =>
  inFolder(async (path) => {
    const names = [
      'd/a.csv',
      'd/b.csv',
      'd/ab.CSV',
      'd/c.txt',
      'd/.hidden.csv',
      'd/_SUCCESS',
      'd/_temporary/t.csv',
      'd-2/a.csv',
      'd/y=1/a.csv',
      'd/y=2/deep/a.csv',
      'e/[x].csv',
      'e/x.csv',
      'e/a b+ü%20&#.csv',
      'f[1]/a.csv',
    ]
    const objects = Object.fromEntries(names.map((name, at) => [name, `v\n${at}\n`]))
    for (const [name, text] of Object.entries(objects)) {
      mkdirSync(dirname(path(name)), { recursive: true })
      writeFileSync(path(name), text)
    }
    const { ctx, url } = await bucket(t, { ...objects, 'd/marker.csv/': '' })
    const outcome = (pattern) => tuples(ctx.readCsv(pattern, { nameColumn: 'name' })).catch(({ code }) => code)
    for (const pattern of [
      '',
      'd',
      'd/',
      'd/*',
      'd/*.csv',
      'd/?.csv',
      'd/[!a].csv',
      'd/**',
      'd/**/a.csv',
      '*/a.csv',
      'd*/*/*.csv',
      'd/.*',
      'd/_*/*.csv',
      'd/y=*/**',
      'e/[x].csv',
      'e/a b+ü%20&#.csv',
      'e',
      'f[1]',
      'none',
      'd/a',
      'd/z*',
      'd/a**',
    ])
      t.deepEqual(await outcome(`${url}/${pattern}`), await outcome(`${path()}/${pattern}`), pattern)
    t.deepEqual(await outcome(new URL(`${url}/e/${encodeURIComponent('a b+ü%20&#.csv')}`)), [[12, 'a b+ü%20&#']])
  }),
)

test.serial('a pruned partition is not fetched, and footers come side by side and once', async (t) => {
  const query = 'select range as v, md5(range::varchar) as text from range(1, 10001)'
  const file = await inFolder(async (path) => readFileSync(await writeParquet(path('t.parquet'), query)))
  const s3 = await bucket(t, Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`t/m=${at}/a.parquet`, file])))
  // The footer of a file that has only just been written is not kept.
  await sleep(2000)
  const wait = gate(12)
  s3.meddle = (request) => (isRead(request) ? wait() : undefined)
  t.deepEqual(await s3.totals('t'), [120_000, 12 * 50_005_000])
  s3.requests.length = 0
  t.deepEqual(await tuples(s3.ctx.sql(`${TOTALS} from '${s3.url}/t' where m = 7`)), [[10_000, 50_005_000]])
  t.deepEqual(
    s3.requests.filter(isRead).map(({ url }) => decodeURIComponent(url).split('/')[3]),
    ['m=7'],
  )
})

test.serial('a failed listing, a failed read and a cut read are tried again', async (t) => {
  const s3 = await bucket(t, { 'o.csv': numbers(1000) })
  const [listings, reads] = [[503], [500, 'cut']]
  s3.meddle = (request) => (isListing(request) ? listings : reads).shift()
  t.deepEqual(await s3.totals('o*.csv'), [1000, 500500])
  t.deepEqual([listings, reads], [[], []])
  s3.meddle = (request) => (isRead(request) ? 500 : undefined)
  await t.throwsAsync(s3.totals('o.csv'), queryError('IO', /o\.csv": the server answered 500, at the last of 6/))
})

test.serial('an object that is replaced between two reads is an error', async (t) => {
  const s3 = await bucket(t, { 'o.csv': numbers(100_000) })
  s3.meddle = async () => {
    if (s3.requests.filter(isRead).length === 2) await s3.put('o.csv', numbers(100_000).replace('\n1\n', '\n2\n'))
  }
  await t.throwsAsync(s3.totals('o.csv'), queryError('IO', /changed while it was being read/))
  s3.meddle = undefined
  t.deepEqual(await s3.totals('o.csv'), [100_000, 5_000_050_001])
})

test.serial('errors say what is wrong, and show no credentials', async (t) => {
  const { ctx, url } = await bucket(t, { 'a.csv': 'v\n1\n' })
  const signedBy = (credentials) => context({ s3: { ...s3Options(minio.endpoint), credentials } })
  const wrong = signedBy({ ...CREDENTIALS, secretAccessKey: 'HUSH' })
  const failing = signedBy(() => Promise.reject(new Error('HUSH')))
  const errors = [
    await t.throwsAsync(wrong.readCsv(`${url}/a.csv`).count(), queryError('ACCESS_DENIED', /403/)),
    await t.throwsAsync(wrong.readCsv(`${url}/*.csv`).count(), queryError('ACCESS_DENIED', /SignatureDoesNotMatch/)),
    await t.throwsAsync(wrong.execute(`copy (select 1) to '${url}/b.csv'`), queryError('ACCESS_DENIED')),
    await t.throwsAsync(failing.readCsv(`${url}/a.csv`).count(), queryError('ACCESS_DENIED', /credentials/)),
    await t.throwsAsync(ctx.readCsv(`${url}/b.csv`).count(), queryError('FILE_NOT_FOUND')),
    await t.throwsAsync(ctx.readCsv(`${url}x/a.csv`).count(), queryError('FILE_NOT_FOUND', /NoSuchBucket/)),
    await t.throwsAsync(ctx.readCsv(`${url}/a.csv?s3_secret_access_key=HUSH/HUSH`).count()),
    await t.throwsAsync(ctx.readCsv('s3://HUSH:HUSH/HUSH@bucket/a.csv').count(), queryError('INVALID_ARGUMENT')),
    t.throws(() => signedBy({ secretAccessKey: 'HUSH' }), queryError('INVALID_ARGUMENT')),
  ]
  t.notRegex(everything([errors, wrong]), new RegExp(`HUSH|${CREDENTIALS.accessKeyId}`))
})

test.serial(
  "a client of the user's is used and left open, and credentials may come from the environment",
  async (t) => {
    const { url } = await bucket(t)
    const client = new sdk.S3Client(s3Options(minio.endpoint))
    client.destroy = () => t.fail()
    const ctx = context({ s3: { client } })
    await ctx.execute(`copy (from range(7)) to '${url}/a.csv'`)
    t.is(await ctx.readCsv(`${url}/a.csv`).count(), 7)
    await ctx.close()
    const env = { AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId, AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey }
    const { stdout } = await runNode(`Object.assign(process.env, ${JSON.stringify(env)})
    delete process.env.AWS_PROFILE
    const ctx = new (require('dunnart').Context)({ s3: { endpoint: '${minio.endpoint}', region: 'us-east-1' } })
    ctx.readCsv('${url}/a.csv').count().then((count) => console.log(String(count)))`)
    t.is(stdout, '7\n')
  },
)

test.serial('every format is written and read back, also over its own source', async (t) => {
  const s3 = await bucket(t)
  for (const key of ['a.csv', 'a.csv.gz', 'a.json', 'a.parquet', 'a.arrow']) {
    await s3.copy('select range as v from range(1, 300001)', key)
    await s3.copy(`select v + 1 as v from '${s3.url}/${key}'`, key)
    t.deepEqual(await s3.totals(key), [300_000, 45_000_450_000], key)
  }
  await s3.copy('select 1 as v where false', 'empty.json')
  t.is(await s3.text('empty.json'), '')
})

test.serial('a file larger than the memory limit goes up in parts, of which a failed one is sent again', async (t) => {
  const s3 = await bucket(t, {}, { memoryLimit: '32MB' })
  const faults = [undefined, 500, 503]
  s3.meddle = (request) => (isPart(request) ? faults.shift() : undefined)
  await s3.copy(LARGE, 'large.csv')
  t.true(s3.requests.filter(isPart).length > 7)
  const misplaced = 'select *, row_number() over () as n from'
  const sql = `${TOTALS} from (${misplaced} '${s3.url}/large.csv') where v = n and text = md5(v::varchar)`
  t.deepEqual(await tuples(context({ s3: s3Options(minio.endpoint) }).sql(sql)), [[1_000_000, 500_000_500_000]])
})

test.serial('a write that fails or is aborted leaves the old object, and no upload', async (t) => {
  const s3 = await bucket(t, { 'out.csv': 'v\n42\n' })
  const isUntouched = async () => {
    t.true(s3.requests.splice(0).some(isPart))
    t.deepEqual([await s3.keys(), await s3.text('out.csv'), await s3.uploads()], [['out.csv'], 'v\n42\n', []])
  }
  const failing = `select *, cast(case when v = 999999 then text else '1' end as integer) as n from (${LARGE})`
  await t.throwsAsync(s3.copy(failing, 'out.csv'), queryError('CONVERSION'))
  await isUntouched()

  const controller = new AbortController()
  s3.meddle = (request) => (isPart(request) ? controller.abort(new Error('enough')) : undefined)
  await t.throwsAsync(s3.copy(LARGE, 'out.csv', '', { signal: controller.signal }), { message: 'enough' })
  await isUntouched()

  for (const isRefused of [isPart, isCompletion]) {
    s3.meddle = (request) => (isRefused(request) ? 403 : undefined)
    await t.throwsAsync(s3.copy('select 1 as v', 'out.csv'), queryError('ACCESS_DENIED'))
    await isUntouched()
  }

  s3.meddle = (request) => (isCompletion(request) && decodeURIComponent(request.url).includes('k=2') ? 403 : undefined)
  await t.throwsAsync(s3.copy('select 1 as v, range as k from range(4)', 'parts', 'format csv, partition_by (k)'))
  await isUntouched()
})

test.serial('a folder of partitions is refused, added to or replaced', async (t) => {
  const s3 = await bucket(t, { 'parts-old/a.parquet': 'other' })
  const write = (count, how = '') =>
    s3.copy(
      `select range as v, range % 3 as k from range(1, ${count + 1})`,
      'parts',
      `format parquet, partition_by (k) ${how}`,
    )
  await write(100)
  t.deepEqual(await s3.totals('parts'), [100, 5050])
  await t.throwsAsync(write(10), queryError('ALREADY_EXISTS'))
  await write(10, ', append')
  t.deepEqual(await s3.totals('parts'), [110, 5105])
  await write(2, ', overwrite')
  t.deepEqual(await s3.totals('parts'), [2, 3])
  t.is((await s3.keys()).length, 3)
})

test.serial('within an allowed prefix, folders and globs work as ever', async (t) => {
  const { url } = await bucket(t, { 'data/a.csv': 'v\n1\n', 'data-old/a.csv': 'v\n2\n' })
  const ctx = context({ s3: s3Options(minio.endpoint), allowedPaths: [`${url}/data`] })
  await ctx.execute(`copy (select 3 as v) to '${url}/data/b.csv'`)
  for (const key of ['data', 'data/', 'data/*.csv']) t.deepEqual(await tuples(ctx.readCsv(`${url}/${key}`)), [[1], [3]])
})
