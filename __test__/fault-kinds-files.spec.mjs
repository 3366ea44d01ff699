// Ways in which query engines go wrong with text files, writes and S3, each in SQL and through the stream methods.
// Those of Parquet are in parquet.spec.mjs.

import { readdirSync, readFileSync } from 'node:fs'
import test from 'ava'
import { col } from 'dunnart'

import { bucket } from './support/bucket.mjs'
import { context, queryError, tuples, withFiles } from './support/fixtures.mjs'
import { numbers } from './support/web.mjs'

const ctx = context()
const CONTEXTS = [ctx, context({ threads: 1 }, { optimize: false }), context({ threads: 7 }, { batchRows: 101 })]

/** The same aggregates, in a query and by the methods. */
const bothWays = (own, path, items, read = 'readCsv') => [
  own.sql(`select ${items.join(', ')} from '${path}'`),
  own[read](path).aggSql(items.map((item, at) => `${item} as a${at}`).join(', ')),
]
const TOTALS = ['count(*)', 'sum(v)::bigint']

async function expect(t, streams, row) {
  for (const stream of streams) t.deepEqual(await tuples(stream), [row])
}

function fault(title, name, text, items, row) {
  const read = name.endsWith('json') ? 'readJson' : 'readCsv'
  const streams = (path) => CONTEXTS.flatMap((own) => bothWays(own, path(name), items, read))
  test(title, (t) => withFiles({ [name]: text }, (path) => expect(t, streams(path), row)))
}

fault(
  'a quoted line break may look like the start of a record',
  'q.csv',
  `id,note\n${Array.from({ length: 50_000 }, (_, at) => `${at + 1},"a\n7,""b"""\n`).join('')}`,
  ['count(*)', 'sum(id)::bigint', 'count(distinct note)', 'min(length(note))'],
  [50_000, 1_250_025_000, 1, 7],
)
fault('a late fraction is not rounded', 'l.csv', `v\n${'1\n'.repeat(149_999)}1.75\n`, ['sum(v)'], [150_000.75])
fault('nor in JSON', 'l.ndjson', `${'{"v":1}\n'.repeat(149_999)}{"v":1.75}\n`, ['sum(v)'], [150_000.75])
fault('padded ids stay apart', 'z.csv', 'code\n007\n7\n07\n', ['count(distinct code)'], [3])
fault('even late ones', 'z.csv', `code\n${'7\n'.repeat(200_000)}007\n07\n`, ['count(distinct code)'], [3])

test('a ragged row is an error that names its line', (t) =>
  withFiles({ 'r.csv': 'a,b\n1,2\n3,4,5\n6,7\n' }, async (path) => {
    for (const stream of bothWays(ctx, path('r.csv'), ['sum(b)']))
      await t.throwsAsync(stream.collect(), queryError('CORRUPT_FILE', /r\.csv:3: expected 2 fields, but found 3/))
  }))

test('empty text and null are written and read apart', (t) =>
  withFiles({}, async (path) => {
    const rows = "from (values (1, ''), (2, null), (3, 'NULL')) t(id, s)"
    await ctx.execute(`copy (${rows}) to '${path('e.csv')}'`)
    await ctx.sql(rows).writeCsv(path('f.csv'))
    for (const name of ['e.csv', 'f.csv']) t.is(readFileSync(path(name), 'utf8'), 'id,s\n1,""\n2,\n3,NULL\n')
    for (const stream of [ctx.sql(`from '${path('e.csv')}'`), ctx.readCsv(path('f.csv'))])
      t.deepEqual((await stream.collect()).column('s'), ['', null, 'NULL'])
  }))

test('bytes that are not UTF-8 are never replaced', (t) =>
  withFiles({ 'c.csv': Buffer.from('name\nCafé\nCafè\n', 'latin1') }, async (path) => {
    for (const stream of bothWays(ctx, path('c.csv'), ['count(distinct name)'])) {
      const error = await t.throwsAsync(stream.collect(), queryError('CONVERSION', /c\.csv:2: /))
      t.regex(error.hint, /`encoding`/)
    }
    const sql = ctx.sql(`select count(distinct name) from read_csv('${path('c.csv')}', encoding = 'windows-1252')`)
    await expect(t, [sql, ctx.readCsv(path('c.csv'), { encoding: 'windows-1252' }).countDistinct('name')], [2])
  }))

test('a write that fails changes nothing, and one may replace its source', (t) =>
  withFiles({ 'out.csv': 'v\n42\n', 'bad.csv': `s\n${'1\n'.repeat(149_999)}x\n` }, async (path) => {
    const [out, bad] = [path('out.csv'), path('bad.csv')]
    for (const write of [
      () => ctx.execute(`copy (select cast(s as integer) as v from '${bad}') to '${out}'`),
      () => ctx.readCsv(bad).withColumnsSql('cast(s as integer) as v').select('v').writeCsv(out).collect(),
    ]) {
      await t.throwsAsync(write, queryError('CONVERSION'))
      t.deepEqual([readdirSync(path()), readFileSync(out, 'utf8')], [['bad.csv', 'out.csv'], 'v\n42\n'])
    }
    await ctx.execute(`copy (select v + 1 as v from '${out}') to '${out}'`)
    await ctx
      .readCsv(out)
      .withColumns({ w: col('v').add(1) })
      .select('w')
      .writeCsv(out)
    t.is(readFileSync(out, 'utf8'), 'w\n44\n')
  }))

test('a listing is read past its first page, whatever its token holds', async (t) => {
  const files = Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`m/${at + 1}.csv`, `v\n${at + 1}\n`]))
  await expect(t, bothWays((await bucket(t, files)).ctx, 's3://b/m/*.csv', TOTALS), [1001, 501_501])
  await withFiles(files, (path) => expect(t, bothWays(ctx, path('m/*.csv'), TOTALS), [1001, 501_501]))
})

test('a failed attempt is forgotten once a later one succeeds', async (t) => {
  const s3 = await bucket(t, { 'o.csv': numbers(1000) })
  for (const stream of bothWays(s3.ctx, 's3://b/o*.csv', TOTALS)) {
    const faults = { LIST: [503], GET: [500, 'cut'] }
    s3.meddle = ({ action }) => faults[action].shift()
    await expect(t, [stream], [1000, 500_500])
    t.deepEqual(faults, { LIST: [], GET: [] })
  }
})

test('an object that is replaced between two reads is an error', async (t) => {
  const s3 = await bucket(t)
  for (const stream of bothWays(s3.ctx, 's3://b/o.csv', TOTALS)) {
    const versions = [numbers(30_000), numbers(30_000).replace('\n1\n', '\n2\n')]
    s3.objects['o.csv'] = versions[0]
    s3.meddle = ({ action }) => void (action === 'GET' && (s3.objects['o.csv'] = versions.shift()))
    await t.throwsAsync(stream.collect(), queryError('IO', /changed while it was being read/))
  }
})
