// Ways in which readers of Parquet go wrong, each through SQL and through the stream methods.

import { mkdirSync } from 'node:fs'

import test from 'ava'

import { context, inFolder, queryError, tuples, withFiles, writeParquet } from './support/fixtures.mjs'
import { pagedParquet } from './support/parquet.mjs'

const ctx = context()
const bothWays = (path) => [ctx.sql(`from '${path}'`), ctx.readParquet(path)]
const counts = (stream, filters) => Promise.all(filters.map((filter) => stream.filterSql(filter).count()))

/** Ten pages that hold 0 to 999. */
const ascending = () => Array.from({ length: 10 }, (_, page) => Array.from({ length: 100 }, (_, i) => 100 * page + i))

test('a NaN is found, though the statistics leave it out', (t) => {
  const pages = ascending()
  pages[1][7] = NaN
  return withFiles({ 'n.parquet': pagedParquet([[1, NaN, 1]]), 'p.parquet': pagedParquet(pages) }, async (path) => {
    for (const stream of bothWays(path('n.parquet')))
      t.deepEqual(await counts(stream, ['x > 5', 'x <> 1', 'x = 1']), [1, 1, 2])
    for (const stream of bothWays(path('p.parquet')))
      t.deepEqual(await counts(stream, ['x > 997', 'x < 200']), [3, 199])
  })
})

test('a page that its index rules out is not decoded', (t) =>
  withFiles({ 'p.parquet': pagedParquet(ascending().toReversed(), { broken: [0, 1, 2] }) }, async (path) => {
    for (const stream of bothWays(path('p.parquet'))) {
      t.deepEqual(await counts(stream, ['x < 600', 'x = 99', 'x in (0, 100, 599)']), [600, 1, 3])
      await t.throwsAsync(stream.filterSql('x = 950').count(), queryError('CORRUPT_FILE'))
    }
  }))

test('an index that makes no sense is not used', async (t) => {
  for (const firstRows of [[5], [0, 300, 200], [0, 100, 100], [0, 5000]]) {
    await withFiles({ 'p.parquet': pagedParquet(ascending(), { firstRows }) }, async (path) => {
      t.deepEqual(await counts(ctx.readParquet(path('p.parquet')), ['x < 250', 'x = 3']), [250, 1])
    })
  }
})

test('files are matched by column name, and their types widened', (t) =>
  inFolder(async (path) => {
    await writeParquet(path('1.parquet'), 'select 1 as id, 10 as v')
    await writeParquet(path('2.parquet'), `select 2.5::double as v, 2 as id, 'x' as tag`)
    for (const stream of bothWays(path('*.parquet'))) {
      t.deepEqual(await stream.toArray(), [
        { id: 1, v: 10, tag: null },
        { id: 2, v: 2.5, tag: 'x' },
      ])
    }
  }))

test('a name may change its letter case, unless a file tells two columns apart by that', (t) =>
  inFolder(async (path) => {
    const write = (name, row) => ctx.fromRows([row]).writeParquet(path(name))
    await write('1.parquet', { Id: 1 })
    await write('2.parquet', { id: 2.5 })
    t.deepEqual(await ctx.readParquet(path()).toArray(), [{ Id: 1 }, { Id: 2.5 }])
    await write('3.parquet', { id: 3, Id: 4 })
    t.deepEqual(await tuples(ctx.readParquet(path())), [
      [1, null],
      [null, 2.5],
      [4, 3],
    ])
  }))

test('the values of partitions keep their spelling, and are compared by type', (t) =>
  inFolder(async (path) => {
    const folders = ['h/k=007', 'h/k=a%2Fb', 'h/k=__HIVE_DEFAULT_PARTITION__', 'h/k=NULL', 'n/n=9', 'n/n=10']
    for (const [at, folder] of folders.entries()) {
      mkdirSync(path(folder), { recursive: true })
      await writeParquet(path(folder, 'part.parquet'), `select ${at + 1} as id`)
    }
    for (const stream of bothWays(path('h/*/*.parquet')))
      t.deepEqual((await tuples(stream.orderBy('id').select('k'))).flat(), ['007', 'a/b', null, 'NULL'])
    for (const stream of bothWays(path('n/*/*.parquet')))
      t.deepEqual(await tuples(stream.filterSql('n > 9')), [[6, 10]])
  }))

test('nulls stay at their own depth', (t) =>
  inFolder(async (path) => {
    const rows = 'from (values (1, {a: null::int}, []::int[]), (2, null, null), (3, {a: 5}, [null])) t(id, s, xs)'
    for (const stream of bothWays(await writeParquet(path('s.parquet'), rows))) {
      const parts = stream.withColumnsSql('s is null as gone, s.a as a, len(xs) as n').select('id', 'gone', 'a', 'n')
      t.deepEqual(await tuples(parts), [
        [1, false, null, 0],
        [2, true, null, null],
        [3, false, 5, 1],
      ])
    }
  }))

test('every codec that DuckDB writes is read', (t) =>
  inFolder(async (path) => {
    for (const codec of ['uncompressed', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4_raw']) {
      const rows = `select range as id, 'row ' || range as text from range(10000)`
      const file = await writeParquet(path(`${codec}.parquet`), rows, `compression ${codec}`)
      const sql = `select sum(id), count(*) filter (text = 'row ' || id) from '${file}'`
      t.deepEqual(await tuples(ctx.sql(sql)), [[49_995_000, 10_000]], codec)
    }
  }))
