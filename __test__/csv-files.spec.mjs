// CSV from files and streams: many files, large ones, and types that change after the sample.

import { readFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { gzipSync } from 'node:zlib'

import test from 'ava'
import { DuckDBInstance } from '@duckdb/node-api'

import { context, inFolder, queryError, tuples, withFiles } from './support/fixtures.mjs'

const ctx = context()

/** The last value lies past any sample. */
const late = (value) => `v\n${'1\n'.repeat(599_999)}${value}\n`

test('a quoted line break is right wherever a border falls', (t) => {
  const rows = Array.from({ length: 50_000 }, (_, i) => `${i + 1},"a\n7,""b"""\n`)
  return withFiles({ 'q.csv': `id,note\n${rows.join('')}` }, async (path) => {
    const sql = `select count(*), sum(id), count(distinct note), min(length(note)) from '${path('q.csv')}'`
    for (const batchRows of [3, 8192])
      t.deepEqual(await tuples(context({}, { batchRows }).sql(sql)), [[50_000, 1_250_025_000, 1, 7]])
  })
})

test('a late value widens its column, and the query starts again', (t) =>
  withFiles({ 'l.csv': late('1.75'), 'z.csv': late('01') }, async (path) => {
    const total = ctx.sql(`select sum(v) as total from '${path('l.csv')}'`)
    t.deepEqual(await tuples(total), [[600_000.75]])
    for await (const batch of total) t.deepEqual(batch.column('total'), [600_000.75])
    t.deepEqual(await tuples(ctx.sql(`select count(distinct v) from '${path('z.csv')}'`)), [[2]])
    const table = await ctx.execute(`create table widened as from '${path('l.csv')}'; select max(v) as v from widened`)
    t.deepEqual(table.toArray(), [{ v: 1.75 }])
    t.is((await ctx.readCsv(path('l.csv')).schema())[0].type, 'BIGINT')
    t.is((await ctx.readCsv(path('l.csv'), { sampleSize: Infinity }).schema())[0].type, 'DOUBLE')
  }))

test('a late value is an error where the query cannot start again', async (t) => {
  const misfit = queryError('CONVERSION', '<stream>:600001: cannot read "1.75" in column "v" as BIGINT')
  await t.throwsAsync(ctx.readCsv(Readable.from(late('1.75').match(/.{1,9999}/gs))).sum('v'), misfit)
  const own = context({ threads: 1 })
  own.registerFunction('same', (value) => value, { returns: 'DOUBLE' })
  await t.throwsAsync(
    own
      .readCsv(Buffer.from(late('1.75')))
      .aggSql('sum(same(v)) as v')
      .toArray(),
    misfit,
  )
})

test('a stream of text may be cut within a character, but half of one is refused', async (t) => {
  const read = (...chunks) => tuples(ctx.readCsv(Readable.from(chunks), { hasHeader: true }))
  t.deepEqual(await read(...'v\na😀😀\n'.split('')), [['a😀😀']])
  for (const chunks of [['v\n\ud83d'], ['v\n\ude00\n'], ['v\n\ud83d', Buffer.from('a'), '\ude00\n']]) {
    await t.throwsAsync(read(...chunks), { message: /well-formed Unicode/ })
  }
})

test('files are matched by name, and folders add columns', (t) => {
  const files = {
    'n=9/a.csv': 'id,v\n1,10\n',
    'n=10/b.csv.gz': gzipSync('v;id;tag\n2.5;2;x\n'),
    'n=10/empty.csv': '',
    'n=10/notes.md': 'not a table',
  }
  return withFiles(files, async (path) => {
    t.deepEqual(
      await ctx.readCsv(path(), { nameColumn: 'file' }).orderBy('id').select('id', 'v', 'tag', 'n', 'file').toArray(),
      [
        { id: 1, v: 10, tag: null, n: 9, file: 'a' },
        { id: 2, v: 2.5, tag: 'x', n: 10, file: 'b' },
      ],
    )
    let progress
    const pruned = ctx.readCsv(path()).filterSql('n > 9').select('id')
    t.deepEqual(await tuples(pruned, { onProgress: (now) => (progress = now) }), [[2]])
    t.is(progress.rowsScanned, 1)
  })
})

test('the last of many files widens a type, and errors name it', (t) => {
  const files = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`${100 + i}.csv`, 'v,w\n1,1\n']))
  return withFiles({ ...files, '200.csv': 'v,w\n0.5,x\n' }, async (path) => {
    t.deepEqual(await tuples(ctx.readCsv(path()).aggSql('sum(v) as v')), [[100.5]])
    const error = await t.throwsAsync(ctx.readCsv(path(), { types: { w: 'INT' } }).toArray(), queryError('CONVERSION'))
    t.is(error.file, path('200.csv'))
  })
})

test('the first row of a later file with no header is not lost as one', (t) =>
  withFiles({ '1.csv': 'a,b\nx,y\n', '2.csv': 'p,q\nr,s\n', 'other.txt': 'c,d\n1,2\n' }, async (path) => {
    await t.throwsAsync(ctx.readCsv(path()).count(), queryError('TYPE_MISMATCH', /2\.csv:1: .* no header/))
    t.is(await ctx.readCsv(path(), { hasHeader: true }).count(), 2)
    t.is(await ctx.readCsv([path('1.csv'), path('other.txt')]).count(), 2)
  }))

test('no option of SQL is accepted and ignored', (t) =>
  withFiles({ 'a.csv': 'a;b\n1;2\n' }, async (path) => {
    const from = (reader, option) => tuples(ctx.sql(`from ${reader}($1, ${option})`, [path('a.csv')]))
    t.deepEqual(await from('read_csv', 'auto_detect = false'), [['a;b'], ['1;2']])
    await t.throwsAsync(from('read_json', 'auto_detect = false'), queryError('INVALID_ARGUMENT', /`columns`/))
    await t.throwsAsync(from('read_csv', "compression = 'bzip2'"), queryError('INVALID_ARGUMENT', /compression/))
  }))

test("SQL takes DuckDB's options", (t) =>
  withFiles({ 'a.txt': 'junk\np;q\n1;NA\n2;02.01.2024\n' }, async (path) => {
    const options = `delim = ';', header = true, skip = 1, nullstr = 'NA', dateformat = '%d.%m.%Y', filename = true`
    const sql = `from read_csv($1, ${options}, columns = {'id': 'SMALLINT', 'day': 'DATE'})`
    t.deepEqual(await ctx.sql(sql, [path('a.txt')]).toArray(), [
      { id: 1, day: null, filename: path('a.txt') },
      { id: 2, day: '2024-01-02', filename: path('a.txt') },
    ])
    t.deepEqual(await tuples(ctx.sql('select sep, skip from sniff_csv($1)', [path('a.txt')])), [[';', 1]])
    const error = await t.throwsAsync(
      ctx.sql("from read_csv_auto('a', heder = true)").count(),
      queryError('UNSUPPORTED'),
    )
    t.is(error.hint, 'did you mean "header"?')
    await t.throwsAsync(ctx.sql("from read_csv('a', sep = '||')").count(), queryError('INVALID_ARGUMENT'))
  }))

test('gzip and zstd are read, and a cut one is an error', (t) =>
  inFolder(async (path) => {
    const duckdb = await (await DuckDBInstance.create()).connect()
    for (const name of ['a.csv.gz', 'a.csv.zst']) {
      await duckdb.run(`copy (select i, md5(i::varchar) as h from range(50000) t(i)) to '${path(name)}'`)
      t.deepEqual(await tuples(ctx.sql(`select sum(i) from '${path(name)}' union all select 1`)), [
        [1_249_975_000],
        [1],
      ])
      const cut = readFileSync(path(name)).subarray(0, -3)
      await t.throwsAsync(ctx.readCsv(cut).count(), queryError('CORRUPT_FILE', /cut off/))
    }
    t.is(await ctx.readCsv(Buffer.concat([gzipSync('v\n1\n'), gzipSync('2\n')])).count(), 2)
  }))

test('a stream is read once, though its schema may be asked for first', async (t) => {
  const once = ctx.readCsv(Readable.from(['a,b\n1,', '2\n']))
  t.is((await once.schema()).length, 2)
  t.deepEqual(await once.toArray(), [{ a: 1, b: 2 }])
  await t.throwsAsync(once.toArray(), queryError('CLOSED'))
  const again = ctx.readCsv(() => Readable.from(['a\n1\n']))
  t.deepEqual([await again.count(), await again.count()], [1, 1])
})

test('a limit closes an endless stream, and a failure of the stream is the cause', async (t) => {
  const endless = Readable.from(
    (function* () {
      for (;;) yield '1,2\n'.repeat(1000)
    })(),
  )
  const closed = new Promise((resolve) => endless.on('close', resolve).on('error', () => {}))
  t.is((await ctx.readCsv(endless).limit(3).toArray()).length, 3)
  await closed
  const cause = new Error('lost')
  async function* failing() {
    yield 'a\n1\n'
    throw cause
  }
  t.is((await t.throwsAsync(ctx.readCsv(failing()).count(), queryError('FUNCTION_FAILED'))).cause, cause)
})

test('a file ten times the memory limit streams through, in order', (t) =>
  withFiles(
    { 'big.csv': `n,s\n${Array.from({ length: 400_000 }, (_, n) => `${n},${'x'.repeat(95)}\n`).join('')}` },
    async (path) => {
      const rows = context({ memoryLimit: '4MB' }).readCsv(path('big.csv'))
      t.deepEqual(await tuples(rows.aggSql('count(*) as n, sum(length(s)) as s')), [[400_000, 38_000_000]])
      let next = 0
      for await (const batch of rows) for (const n of batch.column('n')) next += Number(n === next)
      t.is(next, 400_000)
    },
  ))
