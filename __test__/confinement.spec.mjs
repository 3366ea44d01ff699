// The option `allowedPaths`, on scratch folders and on servers of our own.

import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, relative } from 'node:path'

import test from 'ava'

import { context, inFolder, queryError, tuples } from './support/fixtures.mjs'
import { sendFile, serve } from './support/web.mjs'

const REFUSED = queryError('ACCESS_DENIED', /outside the allowed paths/)
const values = async (ctx, path) => (await tuples(ctx.sql('select v from read_csv($1)', [path]))).flat()
const copy = (ctx, path, options = '') =>
  ctx.execute(`copy (select 5 as v, 1 as k) to '${path}' (format csv ${options})`)

/** `data` is to be allowed. `work` gets paths that are joined as they are, with any `..` left in. */
const inTree = (work) =>
  inFolder((join) => {
    const path = (name) => `${join()}/${name}`
    const files = { 'data/a.csv': 1, 'data/sub/b.csv': 2, 'data-old/a.csv': 8, 'secret/s.csv': 9 }
    for (const [name, value] of Object.entries(files)) {
      mkdirSync(dirname(path(name)), { recursive: true })
      writeFileSync(path(name), `v\n${value}\n`)
    }
    return work(path, context({ allowedPaths: [path('data')] }))
  })

test('what lies within an allowed folder is read and written as ever', (t) =>
  inTree(async (path, ctx) => {
    symlinkSync('../a.csv', path('data/sub/c.csv'))
    symlinkSync('data', path('alias'))
    t.deepEqual(await values(ctx, path('data')), [1, 2, 1])
    t.deepEqual(await values(ctx, path('data/**/b.csv')), [2])
    t.deepEqual(await values(ctx, path('data/*/*.csv')), [2, 1])
    t.deepEqual(await values(ctx, path('data/sub/../a.csv')), [1])
    t.deepEqual(await values(ctx, relative('.', path('data/*.csv'))), [1])
    t.deepEqual(await values(context({ allowedPaths: [path('alias')] }), path('data/a.csv')), [1])
    await t.throwsAsync(values(ctx, path('data/none.csv')), queryError('FILE_NOT_FOUND'))
    await copy(ctx, path('data/new/out.csv'))
    t.deepEqual(await values(ctx, path('data/new')), [5])
  }))

test('a path outside is refused in the same words, whether or not it exists', (t) =>
  inTree(async (path, ctx) => {
    for (const name of [
      'secret/s.csv',
      'secret/none.csv',
      'none/s.csv',
      'secret',
      'secret/s.csv/x',
      'secret/*.csv',
      'secret/z*',
      'data-old/a.csv',
      'data*/a.csv',
      '*/a.csv',
      '**/a.csv',
      'data/..',
      'data/../secret/s.csv',
      'data/*/../../secret/s.csv',
      'secret/../data/a.csv',
      'none/../data/a.csv',
      's*/../data/a.csv',
    ]) {
      const message = `cannot read "${path(name)}": it leads outside the allowed paths`
      await t.throwsAsync(values(ctx, path(name)), queryError('ACCESS_DENIED', message))
    }
    await t.throwsAsync(values(ctx, path('data/.*/secret/s.csv')), REFUSED)
    for (const reader of ['read_parquet', 'read_json', 'read_text', 'read_blob', 'sniff_csv'])
      await t.throwsAsync(ctx.execute(`from ${reader}('${path('secret/s.csv')}')`), REFUSED)
    await t.throwsAsync(ctx.readCsv([path('data/a.csv'), path('secret/s.csv')]).schema(), REFUSED)
    ctx.setConfig('threads', 1)
    await t.throwsAsync(ctx.execute(`create table t as from '${path('secret/s.csv')}'`), REFUSED)
  }))

test('a link that leads out is refused, whatever lies behind it', async (t) => {
  for (const target of ['../../secret', '../../secret/s.csv', '../../none', 'link']) {
    await inTree(async (path, ctx) => {
      symlinkSync(target, path('data/sub/link'))
      const names = ['sub/link', 'sub/link/s.csv', 'sub/link/none.csv', 'sub/link/../data-old/a.csv', '', 'sub', '**']
      for (const name of [...names, 'sub/*', '*/*/s.csv', '*/*/none.csv', '*/link/*.csv', '**/none.csv', '*/l*/**'])
        await t.throwsAsync(values(ctx, path(`data/${name}`)), REFUSED, `${name} by way of ${target}`)
      t.deepEqual(await values(ctx, path('data/*.csv')), [1])
    })
  }
})

test('a write cannot lead out either', (t) =>
  inTree(async (path, ctx) => {
    mkdirSync(path('data/parts'))
    const links = {
      'to.csv': '../secret/s.csv',
      'new.csv': '../secret/new.csv',
      dir: '../secret',
      'parts/k=1': '../../secret',
    }
    for (const [name, target] of Object.entries(links)) symlinkSync(target, path(`data/${name}`))
    for (const name of [
      'secret/s.csv',
      'data-old/x.csv',
      'data/../x.csv',
      'data/to.csv',
      'data/new.csv',
      'data/dir/x.csv',
    ])
      await t.throwsAsync(copy(ctx, path(name)), REFUSED, name)
    for (const name of ['secret', 'data/dir', 'data/parts'])
      await t.throwsAsync(copy(ctx, path(name), ', partition_by (k), overwrite'), REFUSED, name)
    t.deepEqual(readdirSync(path('secret')), ['s.csv'])
    t.is(readFileSync(path('secret/s.csv'), 'utf8'), 'v\n9\n')
  }))

test('reading and writing can be allowed apart, or not at all', (t) =>
  inTree(async (path) => {
    const ctx = context({ allowedPaths: { read: [path('data/a.csv')], write: [path('out')] } })
    t.deepEqual(await values(ctx, path('data/a.csv')), [1])
    await copy(ctx, path('out/x.csv'))
    await t.throwsAsync(copy(ctx, path('data/a.csv')), REFUSED)
    await t.throwsAsync(values(ctx, path('out/x.csv')), REFUSED)
    const { origin, requests } = await serve(t, {})
    for (const allowedPaths of [[], {}]) {
      await t.throwsAsync(values(context({ allowedPaths }), path('data/a.csv')), REFUSED)
      await t.throwsAsync(values(context({ allowedPaths }), `${origin}/a.csv`), REFUSED)
    }
    t.is(requests.length, 0)
    for (const allowedPaths of [null, 'data', [''], [1], { reed: [] }, { read: 'data' }, [`${origin}/?a`], ['s3://']])
      t.throws(() => context({ allowedPaths }), queryError('INVALID_ARGUMENT'))
  }))

test('no request is made for a URL outside the prefixes, however it is spelt or reached', async (t) => {
  const other = await serve(t, {})
  const { origin, requests } = await serve(t, (request, response) => {
    const location = new URLSearchParams(request.url.split('?')[1]).get('to')
    if (location) response.writeHead(307, { location }).end()
    else sendFile(request, response, 'v\n1\n')
  })
  // The second is a prefix of the other server's address only as text.
  const ctx = context({ allowedPaths: [`${origin}/data`, other.origin.slice(0, -1)] })
  t.deepEqual(await values(ctx, `${origin}/data/a%20b..c.csv?x=../..`), [1])
  t.deepEqual(await values(ctx, `${origin}/data/a.csv?to=b.csv`), [1])
  const climbs = ['..', '%2e%2E', '.%2e', 'x/..%2f..', '%252e%252e', 'x\\..\\..', 'x%5c..%5c..', '..;', '.\t.']
  for (const url of [
    ...['/a.csv', '/data-old/a.csv', '/data%2Fa.csv', '//data/a.csv', '/?/data/a.csv'].map((path) => origin + path),
    ...climbs.map((climb) => `${origin}/data/${climb}/a.csv`),
    `${other.origin}/data/a.csv`,
    `${origin}@${new URL(other.origin).host}/data/a.csv`,
    `${origin.replace('http', 'https')}/data/a.csv`,
  ]) {
    await t.throwsAsync(values(ctx, url), REFUSED, url)
    await t.throwsAsync(values(ctx, `${origin}/data/a.csv?to=${encodeURIComponent(url)}`), REFUSED, url)
  }
  t.is(other.requests.length, 0)
  t.true(requests.every(({ url }) => /^\/data\/[ab]/.test(url)))
})

test('nor for a key outside them', async (t) => {
  const { origin: endpoint, requests } = await serve(t, {})
  const s3 = { endpoint, region: 'us-east-1', credentials: { accessKeyId: 'id', secretAccessKey: 'secret' } }
  const ctx = context({ s3, allowedPaths: ['s3://bucket/data', 's3://whole'] })
  const keys = ['a.csv', 'data-old/a.csv', 'data*', 'dat?/a.csv', '**', '', 'data/%2e%2e/a.csv', 'data/..\\a.csv']
  for (const url of [
    ...keys.map((key) => `s3://bucket/${key}`),
    's3://bucket-2/data/a.csv',
    's3://whole.other/a.csv',
  ]) {
    await t.throwsAsync(values(ctx, url), REFUSED, url)
    await t.throwsAsync(copy(ctx, url), REFUSED, url)
  }
  await t.throwsAsync(copy(ctx, 's3://bucket/data-old', ', partition_by (k), overwrite'), REFUSED)
  for (const url of [
    's3://bucket/data/../a.csv',
    's3://whole/../bucket/a.csv',
    's3://whole@bucket/a.csv',
    's3://whole*/a',
  ])
    await t.throwsAsync(values(ctx, url), queryError('INVALID_ARGUMENT'), url)
  t.is(requests.length, 0)
})
