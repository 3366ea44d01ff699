// examples/sales-api.mts over MinIO, with a proxy between them that sees each request.

import { spawn } from 'node:child_process'
import { on, once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { createInterface } from 'node:readline'
import { CreateBucketCommand } from '@aws-sdk/client-s3'
import test from 'ava'
import { CREDENTIALS, s3Options, startMinio } from '../../benchmark/s3/minio.mts'
import { startProxy } from '../../benchmark/s3/proxy.mts'
import { context } from '../support/fixtures.mjs'

const ROWS = 600_000

const minio = await startMinio()
await minio.client.send(new CreateBucketCommand({ Bucket: 'shop' }))
// Sale n is in AU, NO or NZ by n % 3, on day n // 6000 of 2024. As JSON they take about 38 MB.
await context({ s3: s3Options(minio.endpoint) })
  .sql(
    `select range as id, ['AU', 'NO', 'NZ'][range % 3 + 1] as country, date '2024-01-01' + (range // 6000)::int as day,
      (range * 0.01)::decimal(9, 2) as total from range(${ROWS})`,
  )
  .writeParquet('s3://shop/sales', { partitionBy: 'country', rowGroupSize: 10_000 })

let meddle: Parameters<typeof startProxy>[1] | undefined
const proxy = await startProxy(minio.endpoint, (request) => meddle?.(request))
const env = {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ENDPOINT_URL: proxy.origin,
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
}
const example = spawn(process.execPath, ['--import=tsx', 'examples/sales-api.mts', 's3://shop/sales', '0'], { env })
const log = createInterface(example.stderr)
const [url] = await once(createInterface(example.stdout), 'line')

test.afterEach.always(() => void (meddle = undefined))
test.after.always(async () => {
  example.kill()
  await proxy.close()
  await minio.stop()
})

async function sales(query: string) {
  const lines = (await (await fetch(`${url}?${query}`)).text()).split('\n')
  return lines.slice(0, -1).map((line) => JSON.parse(line))
}

/** Call it before what is to be logged happens. */
async function logged(pattern: RegExp) {
  for await (const [line] of on(log, 'line')) if (pattern.test(line)) return line
}

/** A footer is read with the last 64 KiB of its file, and an estimate reads 128 bytes. */
function isOfRows({ headers: { range = '' } }: IncomingMessage) {
  const [first, last] = range.match(/\d+/g)?.map(Number) ?? [0, 0]
  return last! - first! >= 128 && last! - first! !== 65_535
}

test.serial('parameters choose the rows, and only their partition is read', async (t) => {
  const folders = new Set<string>()
  meddle = (request) => void (isOfRows(request) && folders.add(decodeURIComponent(request.url!).split('/')[3]!))
  const rows = await sales('country=NZ&from=2024-01-02&to=2024-01-03')
  t.is(rows.length, 4000)
  t.deepEqual(rows[0], { id: 6002, country: 'NZ', day: '2024-01-02', total: 60.02 })
  t.deepEqual(rows.at(-1), { id: 17_999, country: 'NZ', day: '2024-01-03', total: 179.99 })
  t.deepEqual([...folders], ['country=NZ'])
})

test.serial('a value is only ever a value', async (t) => {
  for (const country of ["NZ' or 'a' = 'a", '*', '../sales'])
    t.deepEqual(await sales(String(new URLSearchParams({ country }))), [])
})

test.serial('bad requests get their status, and no query runs', async (t) => {
  meddle = () => t.fail('S3 was asked')
  const refusal = async (to: string, method = 'GET') => {
    const response = await fetch(to, { method })
    return [response.status, ((await response.json()) as { error: string }).error]
  }
  for (const day of ['', 'soon', '2024-02-30', '01/02/2024', '2024-01-02T12:00'])
    t.deepEqual(await refusal(`${url}?country=XX&to=${day}`), [400, 'to must be a date such as 2024-03-31'])
  t.deepEqual(await refusal(`${url}?contry=NZ`), [400, 'the parameters are country, from and to'])
  t.deepEqual(await refusal(`${url}/1`), [404, 'try /sales'])
  t.deepEqual(await refusal(url, 'DELETE'), [405, 'try GET'])
})

test.serial('a large answer comes whole', async (t) => {
  const rows = await sales('')
  t.is(rows.length, ROWS)
  t.is(
    rows.reduce((sum, { id }) => sum + id, 0),
    (ROWS * (ROWS - 1)) / 2,
  )
})

test.serial('an answer starts before all is read, and a failure after that breaks the connection', async (t) => {
  let refuse!: (status: number) => void
  const refused = new Promise<number>((resolve) => (refuse = resolve))
  meddle = (request) => (isOfRows(request) && request.url!.includes('NZ') ? refused : undefined)
  const response = await fetch(url)
  t.is(response.status, 200)
  refuse(403)
  await t.throwsAsync(response.text(), { message: 'terminated' })
})

test.serial('a failure before that is a 500, whose cause stays in the log', async (t) => {
  meddle = () => 403
  const [response, line] = await Promise.all([fetch(url), logged(/answered 403/)])
  t.deepEqual([response.status, await response.json()], [500, { error: 'Internal Server Error' }])
  t.regex(line, /s3:\/\/shop\/sales/)
})

test.serial('a client that leaves stops its query, and the reads that it waits for', async (t) => {
  const read = new Promise<IncomingMessage>((resolve) => {
    meddle = (request) => (isOfRows(request) ? new Promise(() => resolve(request)) : undefined)
  })
  const client = new AbortController()
  const answer = t.throwsAsync(fetch(url, { signal: client.signal }), { message: 'enough' })
  const ends = [once((await read).socket, 'close'), logged(/A client left/), answer]
  client.abort(new Error('enough'))
  await Promise.all(ends)
  meddle = undefined
  t.is((await sales('to=2024-01-01')).length, 6000)
})
