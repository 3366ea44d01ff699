// Ordered streams: where their order comes from, what keeps it, and shift.

import { writeFile } from 'node:fs/promises'

import test from 'ava'
import { col, explode, sql } from 'dunnart'

import { Random, range } from '../benchmark/support/random.mts'
import { context, inFolder, queryError, tuples, writeParquet } from './support/fixtures.mjs'
import { inEachSetting } from './support/settings.mjs'

const ctx = context()
const TICKS = { t: [1, 2, 2, 5, 7], k: ['a', 'b', 'a', null, 'a'], v: [10, 20, 30, 40, 50] }
const ticks = ctx.fromColumns(TICKS).assertSorted('t')
const column = async (stream, name) => (await stream.collect()).column(name)

inEachSetting(test, 'rows out of order are an error that names the column and both values', async (t, ctx) => {
  const falling = ctx.fromColumns({ moment: [1, 3, 3, 17, 12, 20] }).assertSorted('moment')
  const { message } = await t.throwsAsync(falling.toArray(), { name: 'QueryError' })
  for (const part of [/moment/, /17/, /12/]) t.regex(message, part)
  const missing = ctx.fromColumns({ moment: [1, null, 2] }).assertSorted('moment')
  await t.throwsAsync(missing.toArray(), { name: 'QueryError', message: /moment/ })
})

test('a sorted reader checks the order from one file to the next', (t) =>
  inFolder(async (path) => {
    const early = await writeParquet(path('a.parquet'), 'select range as t, range * 2 as v from range(3)')
    const late = await writeParquet(path('b.parquet'), 'select range as t, range * 2 as v from range(3, 5)')
    t.deepEqual(await column(ctx.readSortedParquet([early, late], 't').shift(1), 'v'), [null, 0, 2, 4, 6])
    await t.throwsAsync(ctx.readSortedParquet([late, early], 't').toArray(), { name: 'QueryError' })
    await t.throwsAsync(ctx.readSortedParquet(early, 'time').schema(), queryError('UNKNOWN_COLUMN'))
  }))

test('a CSV file may be read as sorted', (t) =>
  inFolder(async (path) => {
    await writeFile(path('a.csv'), 'day;v\n2024-01-01;7\n2024-01-03;5\n')
    t.deepEqual(await column(ctx.readSortedCsv(path('a.csv'), 'day', { sep: ';' }).shift(1), 'v'), [null, 7])
    await t.throwsAsync(ctx.readSortedCsv(path('a.csv'), 'v').toArray(), queryError('CONSTRAINT', /"v".* 5 .* 7/))
  }))

test('the key is followed through the steps that keep order', async (t) => {
  const kept = ticks
    .filter(col('v').ne(20))
    .rename({ t: 'at', v: 't' })
    .withColumns({ t: col('t').add(1) })
    .withColumnsSql('t * 2 as w')
    .clip({ w: [0, 90] })
    .select(col('at').alias('time'), 'w', 'k')
    .drop('k')
    .limit(10)
  t.deepEqual(await tuples(kept.shift(1)), [
    [1, null],
    [2, 22],
    [5, 62],
    [7, 82],
  ])
  const quoted = ticks.select('t').joinAsof(
    [
      { t: 5, q: 'late' },
      { t: 2, q: 'early' },
    ],
    { on: 't' },
  )
  t.deepEqual(await column(quoted.shift(1), 'q'), [null, null, 'early', 'early', 'late'])
  const twice = ticks.select('t', 'v').shift(1)
  t.deepEqual(await column(twice.shift(1).union(twice.shift(-1)), 'v'), [null, null, 10, 20, 30, 10, 20, 30, 40, null])
})

test('an asserted key cannot be dropped or replaced', async (t) => {
  for (const lost of [
    ticks.drop('t'),
    ticks.select('v'),
    ticks.select(col('v').alias('t')),
    ticks.withColumns({ t: col('t').neg() }),
    ticks.withColumns({ t: explode(sql`[1, 2]`) }),
    ticks.withColumnsSql('-t as t'),
    ticks.shift(1).drop('t'),
  ]) {
    await t.throwsAsync(lost.schema(), queryError('INVALID_QUERY', /sorted by "t"/))
  }
})

test('a clipped key still orders the stream', async (t) => {
  const clipped = ctx
    .fromColumns({ t: [1, 2, 5], v: [10, 20, 30] })
    .assertSorted('t')
    .clip({ t: [2, 4] })
  t.deepEqual(await column(clipped, 't'), [2, 2, 4])
  t.deepEqual(await column(clipped.shift(1), 'v'), [null, 10, 20])
  await t.throwsAsync(clipped.drop('t').schema(), queryError('INVALID_QUERY', /sorted by "t"/))
})

test('a sort gives an ordered stream, until its key goes', async (t) => {
  const sorted = ctx.fromColumns({ t: [3, 1, 2], v: [30, 10, 20] }).orderBy('t')
  t.deepEqual(await tuples(sorted.shift(1)), [
    [1, null],
    [2, 10],
    [3, 20],
  ])
  t.deepEqual(await tuples(sorted.select('v')), [[10], [20], [30]])
  for (const plain of [ctx.fromColumns(TICKS), sorted.drop('t'), sorted.orderBy(['t', 'desc']), ticks.union(ticks)]) {
    await t.throwsAsync(plain.shift(1).schema(), queryError('INVALID_QUERY', /needs an ordered stream/))
  }
})

inEachSetting(test, 'a subquery does not disturb the order', async (t, ctx) => {
  const few = ctx.sql('select range as t, (range * 37) % 50 as k from range(50)').assertSorted('t')
  const kept = few.filterSql('k in (select range from range(0, 2000, 2))')
  t.deepEqual(
    await column(kept, 't'),
    range(0, 24).map((half) => half * 2),
  )
  const counted = few.withColumnsSql('(select count(*) from range(2000) where range % 50 = k) as n')
  t.deepEqual(await column(counted, 't'), range(0, 49))
})

inEachSetting(test, 'a join maintains the order of the side that is asked for', async (t, ctx) => {
  const random = new Random(3)
  const rows = (count, time) => range(1, count).map((at) => ({ [time]: at, k: random.integer(0, 12) }))
  for (const [few, many] of [
    [rows(9, 'a'), rows(60, 'b')],
    [rows(60, 'a'), rows(9, 'b')],
  ]) {
    const [left, right] = [ctx.fromRows(few).assertSorted('a'), ctx.fromRows(many).assertSorted('b')]
    const joined = (how, side) => tuples(left.join(right, { on: 'k', how, maintainSortOrder: side }))
    const ofLeft = ({ a, k }) => many.filter((row) => row.k === k).map(({ b }) => [a, k, b])
    const ofRight = ({ b, k }) => few.filter((row) => row.k === k).map(({ a }) => [a, k, b])
    const or = (pairs, padded) => (pairs.length > 0 ? pairs : [padded])
    t.deepEqual(await joined('inner', 'left'), few.flatMap(ofLeft))
    t.deepEqual(await joined('inner', 'right'), many.flatMap(ofRight))
    t.deepEqual(
      await joined('left', 'left'),
      few.flatMap((row) => or(ofLeft(row), [row.a, row.k, null])),
    )
    t.deepEqual(
      await joined('right', 'right'),
      many.flatMap((row) => or(ofRight(row), [null, row.k, row.b])),
    )
    t.deepEqual(await joined('semi', 'left'), few.filter((row) => ofLeft(row).length > 0).map(Object.values))
    t.deepEqual(await joined('anti', 'left'), few.filter((row) => ofLeft(row).length === 0).map(Object.values))
    const crossed = left.select('a').join(right.select('b'), { how: 'cross', maintainSortOrder: 'right' })
    t.deepEqual(
      await tuples(crossed),
      many.flatMap(({ b }) => few.map(({ a }) => [a, b])),
    )
  }
})

test('the key of the right side is followed to its name in the result', async (t) => {
  const left = ctx.fromColumns({ t: [7, 1], k: ['a', 'b'] })
  const suffixed = left.join(ticks.select('t', 'k'), { on: 'k', maintainSortOrder: 'right' })
  t.deepEqual(await tuples(suffixed.shift(1)), [
    [null, null, 1],
    [7, 'a', 2],
    [1, 'b', 2],
    [7, 'a', 7],
  ])
  const merged = left
    .rename({ t: 'at' })
    .join(ticks.select('t'), { leftOn: 'at', rightOn: 't', maintainSortOrder: 'right' })
  t.deepEqual(await tuples(merged.shift(1)), [
    [1, null],
    [7, 'b'],
  ])
  for (const [how, maintainSortOrder] of [
    ['full', 'left'],
    ['left', 'right'],
    ['semi', 'right'],
    ['right', 'left'],
  ]) {
    t.throws(() => left.join(ticks, { on: 'k', how, maintainSortOrder }), queryError('INVALID_ARGUMENT'))
  }
})

test('shift moves values, and fills without rounding', async (t) => {
  t.deepEqual(await column(ticks.shift(1), 'v'), [null, 10, 20, 30, 40])
  t.deepEqual(await column(ticks.shift(-1, { by: 'k', fillValue: 0 }), 'v'), [30, 0, 50, 0, 0])
  t.deepEqual(await column(ticks.shift(4, { columns: 'v', fillValue: 0.5 }), 'v'), ['0.5', '0.5', '0.5', '0.5', '10.0'])
  t.deepEqual(await tuples(ticks.shift(1, { fillValue: { k: '-' } }).limit(2)), [
    [1, '-', null],
    [2, 'a', 10],
  ])
  t.deepEqual(await tuples(ticks.shift(Number.MAX_SAFE_INTEGER).limit(1)), [[1, null, null]])
  for (const options of [{ columns: 't' }, { columns: 'k', by: 'k' }, { by: ['k', 'v'] }, { fillValue: { t: 0 } }]) {
    await t.throwsAsync(ticks.shift(1, options).schema(), queryError('INVALID_QUERY'))
  }
  t.throws(() => ticks.shift(0.5), queryError('INVALID_ARGUMENT'))
})

inEachSetting(test, 'shift agrees with a model', async (t, ctx) => {
  const random = new Random(5)
  const rows = range(0, 79).map((at) => ({
    t: at >> 2,
    k: random.pick(['a', 'b', null]),
    v: random.pick([at, at, null]),
  }))
  for (const count of [-30, -2, 0, 1, 3]) {
    const expected = rows.map((row) => {
      const group = rows.filter(({ k }) => k === row.k)
      const source = group[group.indexOf(row) - count]
      return { ...row, v: source ? source.v : -1 }
    })
    t.deepEqual(await ctx.fromRows(rows).assertSorted('t').shift(count, { by: 'k', fillValue: -1 }).toArray(), expected)
  }
})
