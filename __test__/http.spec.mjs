// Files over HTTP, from servers on loopback.

import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'

import { tableFromArrays, tableToIPC } from 'apache-arrow'
import test from 'ava'

import { context, inFolder, queryError, runNode, tuples, writeParquet } from './support/fixtures.mjs'
import { inEachSetting } from './support/settings.mjs'
import { everything, gate, isProbe, numbers, sendFile, serve } from './support/web.mjs'

const ctx = context()
const totals = (url, own = ctx, options) => tuples(own.sql(`select count(*), sum(v)::bigint from '${url}'`), options)
const totalsUpTo = (count) => [[count, (count * (count + 1)) / 2]]

const ROWS = 200_000
/** 20 row groups, in which `v` takes far less room than the text on either side of it. */
const PARQUET = await inFolder(async (path) => {
  const columns = "md5(range::varchar) as a, range as v, {'n': range, 'text': md5('s' || range)} as s"
  const query = `select ${columns} from range(1, ${ROWS + 1})`
  return readFileSync(await writeParquet(path('t.parquet'), query, 'row_group_size 10240'))
})

/** A file and a stream, of ten batches each. */
const ARROW = Object.fromEntries(
  Object.entries({ '/n.arrow': 'file', '/n.arrows': 'stream' }).map(([path, form]) => {
    const batch = (at) => tableFromArrays({ v: Int32Array.from({ length: 100 }, (_, row) => at * 100 + row + 1) })
    const batches = Array.from({ length: 10 }, (_, at) => batch(at))
    return [path, tableToIPC(batches[0].concat(...batches.slice(1)), form)]
  }),
)

inEachSetting(test, 'every format is read', async (t, own) => {
  const lines = Array.from({ length: 1000 }, (_, at) => `{"v":${at + 1}}`)
  const files = {
    '/n.csv': numbers(1000),
    '/n.csv.gz': gzipSync(numbers(1000)),
    '/marked.csv': `\uFEFF${numbers(1000)}`,
    '/wide.csv': Buffer.from(`\uFEFF${numbers(1000)}`, 'utf16le'),
    '/n.ndjson': lines.join('\n'),
    '/n.json': `[${lines}]`,
    ...ARROW,
  }
  const { origin } = await serve(t, { ...files, '/t.parquet': PARQUET })
  for (const path of Object.keys(files)) t.deepEqual(await totals(origin + path, own), totalsUpTo(1000), path)
  t.deepEqual(await totals(`${origin}/t.parquet`, own), totalsUpTo(ROWS))
  t.deepEqual(await tuples(own.sql(`select content from read_text('${origin}/n.csv')`)), [[numbers(1000)]])
})

test('remote and local files make one table, in their order', (t) =>
  inFolder(async (path) => {
    const { origin } = await serve(t, {
      '/a.csv': 'v\n1\n',
      '/empty.csv': '',
      '/c.csv': 'v\n3\n',
      '/t.parquet': PARQUET,
    })
    await ctx.execute(`copy (select 2 as v) to '${path('b.csv')}'`)
    const paths = [new URL('/a.csv', origin), path('b.csv'), `${origin}/empty.csv`, `${origin}/c.csv`]
    t.deepEqual((await tuples(ctx.readCsv(paths, { nameColumn: 'name' }))).join(' '), '1,a 2,b 3,c')
    const local = await writeParquet(path('l.parquet'), 'select -1::bigint as v')
    const both = ctx.readParquet([local, `${origin}/t.parquet`, local])
    t.deepEqual((await tuples(both.filterSql('v < 2').select('v'))).flat(), [-1, 1, -1])
  }))

test('a text larger than the memory limit streams through', async (t) => {
  const text = Buffer.from(`v,pad\n${`1,${'x'.repeat(97)}\n`.repeat(200_000)}`)
  const { origin } = await serve(t, (request, response) => {
    const [start, last] = request.headers.range.match(/\d+/g).map(Number)
    response.writeHead(206, { 'content-range': `bytes ${start}-${last}/${text.length}` })
    response.end(text.subarray(start, last + 1))
  })
  t.deepEqual(await totals(`${origin}/big.csv`, context({ memoryLimit: '8MB' })), [[200_000, 200_000]])
})

test('only the columns, members and row groups that a query needs are fetched, and the footer once', async (t) => {
  let bytes = 0
  const sent = (count) => (bytes += count)
  const { origin, requests } = await serve(t, (request, response) => sendFile(request, response, PARQUET, { sent }))
  ctx.register('far', ctx.readParquet(`${origin}/t.parquet`))
  const share = async (sql, expected) => {
    bytes = requests.length = 0
    t.deepEqual(await tuples(ctx.sql(sql)), expected)
    return bytes / PARQUET.length
  }
  t.true((await share('select count(*) from far', [[ROWS]])) < 0.01)
  await share('select count(*) from far', [[ROWS]])
  t.true(requests.every(isProbe))
  t.true((await share('select max(v + 1) from far', [[ROWS + 1]])) < 0.1)
  t.true((await share('select max(s.n + 1) from far', [[ROWS + 1]])) < 0.1)
  t.true((await share('select length(a), v, length(s.text) from far where v = 77777', [[32, 77777, 32]])) < 0.06)
  t.is(requests.length, 2, 'neighbouring columns come in one request')
})

test('row groups, spans of text, footers and heads are each asked for side by side', async (t) => {
  const overlapping = async (content, count, isHeld) => {
    const wait = gate(count)
    const { origin } = await serve(t, async (request, response) => {
      if (isHeld(request)) await wait()
      sendFile(request, response, content)
    })
    return origin
  }
  const alone = context({ threads: 1 })
  const span = (request) => request.headers.range.match(/\d+/g).map(Number)
  const isChunk = (request) => span(request)[1] - span(request)[0] > 1000 && span(request)[1] < PARQUET.length - 1
  t.deepEqual(await totals(`${await overlapping(PARQUET, 16, isChunk)}/t.parquet`, alone), totalsUpTo(ROWS))
  const isPastSample = (request) => span(request)[0] > 2 << 20
  const text = Buffer.from(numbers(1_500_000))
  t.deepEqual(await totals(`${await overlapping(text, 2, isPastSample)}/n.csv`, alone), totalsUpTo(1_500_000))
  const many = (origin) => Array.from({ length: 20 }, (_, at) => `${origin}/${at}`)
  const isData = (request) => !isProbe(request)
  t.is(await alone.readParquet(many(await overlapping(PARQUET, 20, isData))).count(), 20 * ROWS)
  t.is(await alone.readCsv(many(await overlapping(numbers(5), 20, isData))).count(), 100)
})

test('a server without ranges is asked once, and leaves no file behind', (t) =>
  inFolder(async (path) => {
    const { origin, requests } = await serve(t, ({ url }, response) => {
      if (url === '/zipped.csv') response.setHeader('content-encoding', 'gzip')
      response.write({ '/t.parquet': PARQUET, '/n.csv': numbers(50_000), '/zipped.csv': gzipSync(numbers(9)) }[url])
      response.end()
    })
    const own = context({ tempDir: path() })
    t.deepEqual(await totals(`${origin}/t.parquet`, own), totalsUpTo(ROWS))
    t.deepEqual(await totals(`${origin}/n.csv`, own), totalsUpTo(50_000))
    t.deepEqual(await totals(`${origin}/zipped.csv`, own), totalsUpTo(9))
    t.is(requests.length, 3)
    t.deepEqual(readdirSync(path()), [])
    await t.throwsAsync(totals(`${origin}/n.csv`, context({ tempDir: path('none') })), queryError('IO', /ENOENT/))
  }))

test('a server may ignore a range, or give less of it', async (t) => {
  const text = numbers(100_000)
  for (const changed of [() => undefined, (start, last) => `bytes=${start}-${Math.min(last, start + 20_000)}`]) {
    const { origin } = await serve(t, (request, response) => {
      if (!isProbe(request)) request.headers.range = changed(...request.headers.range.match(/\d+/g).map(Number))
      sendFile(request, response, text)
    })
    t.deepEqual(await totals(`${origin}/n.csv`), totalsUpTo(100_000))
  }
})

test('failed and cut answers are tried again, and no row comes twice', async (t) => {
  const faults = [503, 'fine', 500, 'cut', 'drop', 429, 'cut']
  const { origin } = await serve(t, (request, response) => {
    const fault = faults.shift()
    if (typeof fault === 'number') response.writeHead(fault).end()
    else if (fault === 'drop') response.destroy()
    else sendFile(request, response, numbers(1000), { cut: fault === 'cut' })
  })
  t.deepEqual(await totals(`${origin}/o.csv`), totalsUpTo(1000))
  t.deepEqual(faults, [])
})

test('a lasting failure is an error that names the file, and only a passing one is tried again', async (t) => {
  const { origin, requests } = await serve(t, ({ url }, response) => response.writeHead(parseInt(url.slice(1))).end())
  for (const [status, code, attempts] of [
    [404, 'FILE_NOT_FOUND', 1],
    [403, 'ACCESS_DENIED', 1],
    [400, 'IO', 1],
    [503, 'IO', 6],
  ]) {
    const url = `${origin}/${status}.csv`
    t.is((await t.throwsAsync(totals(url), queryError(code))).file, url)
    t.is(requests.splice(0).length, attempts)
  }
  await t.throwsAsync(totals(`${origin.replace('http', 'ftp')}/a.csv`), queryError('UNSUPPORTED'))
  await t.throwsAsync(ctx.execute(`copy (select 1) to '${origin}/a.csv'`), queryError('UNSUPPORTED'))
})

test('a file that is replaced between two reads is an error, and the next run reads the new one', async (t) => {
  for (const heedsPin of [true, false]) {
    const versions = ['v\n1\n']
    const { origin } = await serve(t, (request, response) => {
      if (!heedsPin) delete request.headers['if-match']
      sendFile(request, response, versions.shift() ?? 'v\n2\n')
    })
    await t.throwsAsync(totals(`${origin}/a.csv`), queryError('IO', /changed while it was being read/))
    t.deepEqual(await totals(`${origin}/a.csv`), [[1, 2]])
  }
})

test('redirects are followed, and a password goes only to its own server', async (t) => {
  const far = await serve(t, { '/there': numbers(10) })
  const near = await serve(t, ({ url }, response) => {
    response.writeHead(302, { location: url === '/a.csv' ? `${far.origin}/there?signature=1` : url }).end()
  })
  t.deepEqual(await totals(`${near.origin.replace('//', '//ann:p%40ss@')}/a.csv`), totalsUpTo(10))
  t.is(near.requests[0].headers.authorization, `Basic ${btoa('ann:p@ss')}`)
  t.true(far.requests.every(({ headers }) => !headers.authorization))
  await t.throwsAsync(totals(`${near.origin}/loop.csv`), queryError('IO', /redirects more than 10 times/))
})

test('passwords and signatures reach the server, and show nowhere', async (t) => {
  const files = { '/day=1/a.csv': 'v\n1\n', '/t.parquet': PARQUET, '/bad.csv': 'v\nx\n', '/bad.parquet': 'no' }
  const { origin, requests } = await serve(t, (request, response) => {
    if (request.url.startsWith('/denied')) response.writeHead(403).end(request.url)
    else sendFile(request, response, files[request.url.split('?')[0]])
  })
  const query = '?X-Amz-Signature=HUSH%2F/key=HUSH/x.json'
  const signed = (path) => `${origin.replace('//', '//HUSH:HUSH@')}${path}${query}`
  const named = ctx.sql(`from read_csv('${signed('/day=1/a.csv')}', filename = true)`)
  t.deepEqual(await named.toArray(), [{ v: 1, day: 1, filename: `${origin}/day=1/a.csv` }])
  t.true(requests.every(({ url }) => url.endsWith(query)))
  const plain = ctx.sql(`select a.v from '${signed('/day=1/a.csv')}'`)
  const shown = [
    await ctx.readCsv(signed('/day=1/a.csv'), { nameColumn: 'name' }).toArray(),
    await ctx.readParquet(new URL(signed('/t.parquet'))).explain(),
    ...(await Promise.all(['text', 'graph', 'codegen', 'analyze'].map((mode) => plain.explain({ mode })))),
    await plain.schema(),
    String(everything(ctx.readCsv(signed('/a.csv')))),
  ]
  for (const sql of [
    ...['/denied.csv', '/none.csv', '/bad.parquet', ':bad/a.csv'].map((path) => `from '${signed(path)}'`),
    `from read_csv('${signed('/bad.csv')}', types = {'v': 'INTEGER'})`,
    `from read_csv('a.csv', '${signed('/a.csv')}')`,
    `select nothing from '${signed('/t.parquet')}'`,
    `select 1 from t t '${signed('/a.csv')}' '${signed('/a.csv')}'`,
    `from "${signed('/a')}"`,
    `copy (select 1) to '${signed('/a.csv')}'`,
  ])
    shown.push(await t.throwsAsync(ctx.execute(sql)))
  t.notRegex(everything(shown), /HUSH/i)
})

test('an abort cancels the requests that are under way, while other queries go on', async (t) => {
  for (const isHeld of [
    isProbe,
    (request) => !isProbe(request),
    ({ headers }) => /=\d{6}-/.test(headers.range) && !isTiny(headers),
  ]) {
    const [own, controller] = [context({ threads: 1 }), new AbortController()]
    const closings = []
    const { origin } = await serve(t, async (request, response) => {
      if (!isHeld(request)) return sendFile(request, response, PARQUET)
      closings.push(once(response, 'close'))
      await own.sql('select 1').toArray()
      controller.abort(new Error('enough'))
    })
    await t.throwsAsync(totals(`${origin}/t.parquet`, own, { signal: controller.signal }), { message: 'enough' })
    await Promise.all(closings)
  }
})

const isTiny = ({ range }) => range.match(/\d+/g).reduce((start, last) => last - start) < 1000

test('the AWS SDK is not loaded until it is needed, and a remote read keeps no process alive', async (t) => {
  const { origin } = await serve(t, { '/a.csv': numbers(3) })
  const { stdout } =
    await runNode(`new (require('dunnart').Context)().readCsv('${origin}/a.csv').count().then((count) =>
    console.log(JSON.stringify([count, Object.keys(require.cache).some((path) => path.includes('aws-sdk'))])))`)
  t.deepEqual(JSON.parse(stdout), [3, false])
})
