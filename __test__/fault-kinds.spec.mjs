// Ways in which query engines go wrong, each through the stream methods and under every setting.

import test from 'ava'
import { col, count, explode, explodeOuter, lit } from 'dunnart'

import { queryError, tuples } from './support/fixtures.mjs'
import { inEachSetting } from './support/settings.mjs'

const fault = (title, run) => inEachSetting(test, title, run)
const typed = (ctx, type, x) => ctx.fromColumns({ x }, { schema: { x: type } })
const x = col('x')

fault('NOT IN is unknown beside a null, and an anti join is not', async (t, ctx) => {
  const left = ctx.fromColumns({ x: [1, 2, null] })
  t.is(await left.filter(x.isIn([1, null]).not()).count(), 0)
  t.is(await left.filterSql('x not in (select unnest([1, null]))').count(), 0)
  t.is(await left.join({ x: [1, null] }, { on: 'x', how: 'anti' }).count(), 2)
})

fault('a null key matches neither null nor zero', async (t, ctx) => {
  const joined = (how) =>
    ctx
      .fromColumns({ k: [0, 1, null] })
      .join({ k: [0, null] }, { on: 'k', how })
      .count()
  t.deepEqual([await joined('inner'), await joined('full')], [1, 4])
})

fault('a row with no match counts zero', async (t, ctx) => {
  const customers = ctx.fromColumns({ id: [1, 2] })
  const joined = customers.join({ id: [1, 1], order: [7, 8] }, { on: 'id', how: 'left' })
  const counted = joined.groupBy('id').agg({ n: col('order').count() })
  t.deepEqual(await tuples(counted.filter(col('n').eq(0)).select('id')), [[2]])
  t.deepEqual(await tuples(customers.filterSql('(select count(*) from (values (1), (1)) o(cid) where cid = id) = 0')), [
    [2],
  ])
})

fault('the sum of no values is null', async (t, ctx) => {
  const [rows, spec] = [ctx.fromColumns({ g: ['a', 'b'], v: [null, 3] }), { v: ['sum', 'count'], '*': 'count' }]
  t.deepEqual(await tuples(rows.groupBy('g', { orderBy: ['g'] }).agg(spec)), [
    ['a', null, 0, 1],
    ['b', 3, 1, 1],
  ])
  t.deepEqual(await tuples(rows.filter(col('v').gt(9)).agg(spec)), [[null, 0, 0]])
})

fault('a filter that padded rows can pass stays above an outer join', async (t, ctx) => {
  const joined = ctx.fromColumns({ k: [1, 2, 3] }).join({ k: [1, 2], v: [10, 0] }, { on: 'k', how: 'left' })
  t.deepEqual(await tuples(joined.filter(col('v').fillNull(0).eq(0)).orderBy('k')), [
    [2, 0],
    [3, null],
  ])
})

fault('a filter stays above a limit', async (t, ctx) => {
  const rows = ctx.fromColumns({ x: [1, 2, 3, 4] })
  for (const two of [rows.orderBy('x').limit(2), rows.topK('x', 2)])
    t.deepEqual(await tuples(two.filter(x.gt(1))), [[2]])
})

fault('a filter stays above a window', async (t, ctx) => {
  const rows = ctx.fromColumns({ d: [1, 2, 3], v: [10, 20, 30] }).assertSorted('d')
  const third = (stream) => tuples(stream.filter(col('d').eq(3)))
  t.deepEqual(await third(rows.withColumns({ v: col('v').sum().over({ orderBy: 'd' }) })), [[3, 60]])
  t.deepEqual(
    await third(rows.windowedTransform({ type: 'sliding', sizeBefore: 9, orderBy: 'd', aggregates: { v: 'sum(v)' } })),
    [[3, 60]],
  )
  t.deepEqual(await third(rows.shift(1)), [[3, 20]])
})

fault('neither a limit nor a filter of elements passes an explode', async (t, ctx) => {
  const rows = ctx.fromColumns({ id: [1, 2, 3], xs: [[], null, [5, 6, 7]] })
  t.deepEqual(await tuples(rows.select('id', explode('xs').alias('x')).filter(x.gt(5)).orderBy('id', 'x').limit(1)), [
    [3, 6],
  ])
  t.deepEqual(await tuples(rows.select('id', explodeOuter('xs'))), [
    [1, null],
    [2, null],
    [3, 5],
    [3, 6],
    [3, 7],
  ])
})

fault('the two zeros are one key, and so are all NaNs', async (t, ctx) => {
  const texts = ctx.fromColumns({ x: ['0.0', '-0.0', 'NaN', '-NaN', null] })
  for (const keys of [texts.withColumns({ x: x.cast('double') }), typed(ctx, 'DOUBLE', [0, -0, NaN, NaN, null])]) {
    t.deepEqual(await tuples(keys.groupBy('x').agg({ '*': 'count' }).select('count').orderBy('count')), [[1], [2], [2]])
    t.deepEqual(await tuples(keys.select(count().over({ partitionBy: 'x' }))), [[2], [2], [2], [2], [1]])
  }
})

fault('integers widen in a sum, and otherwise overflow with an error', async (t, ctx) => {
  const rows = typed(ctx, 'INTEGER', [2147483647, 1])
  t.deepEqual(await tuples(rows.agg({ x: 'sum' })), [[2147483648]])
  await t.throwsAsync(rows.select(x.add(1)).toArray(), queryError('OVERFLOW'))
})

fault('a sum past 38 digits is an error', async (t, ctx) => {
  const rows = typed(ctx, 'DECIMAL(38,0)', Array(2).fill('6'.padEnd(38, '0')))
  await t.throwsAsync(rows.agg({ x: 'sum' }).toArray(), queryError('OVERFLOW'))
  await t.throwsAsync(rows.select(x.sum().over()).toArray(), queryError('OVERFLOW'))
})

fault('decimals round halves away from zero', async (t, ctx) => {
  const rows = typed(ctx, 'DECIMAL(4,3)', ['1.005', '-1.005', '2.675'])
  t.deepEqual(await tuples(rows.orderBy('x').select(x.cast('decimal(5, 2)'), x.round(2))), [
    ['-1.01', '-1.01'],
    ['1.01', '1.01'],
    ['2.68', '2.68'],
  ])
  t.deepEqual(await tuples(rows.limit(1).select(lit(1.005).cast('decimal(5, 2)'), lit(7).div(2))), [['1.01', 3.5]])
})

fault('a change of the clocks repeats an hour, or skips one', async (t, ctx) => {
  const inBerlin = async (rows) => (await tuples(rows.select(x.dt.atTimeZone('Europe/Berlin')))).flat()
  const instants = ['26T21', '27T00', '27T01', '27T22'].map((hour) => new Date(`2024-10-${hour}:30:00Z`))
  t.deepEqual(
    await inBerlin(ctx.fromColumns({ x: instants })),
    ['26T23', '27T02', '27T02', '27T23'].map((hour) => `2024-10-${hour}:30:00`),
  )
  const local = typed(ctx, 'TIMESTAMP', ['2024-10-27T02:30:00', '2024-03-31T02:30:00'])
  t.deepEqual(await inBerlin(local), ['2024-10-27T01:30:00Z', '2024-03-31T01:30:00Z'])
})

fault('an as-of join takes the last of equal times, unsorted, and no null time', async (t, ctx) => {
  const left = ctx.fromColumns({ id: [1, 2, 3, 4], t: [5, 1, null, 9] })
  const joined = left.joinAsof({ t: [8, 5, 5, null], v: ['c', 'a', 'b', 'z'] }, { on: 't' })
  t.deepEqual(await tuples(joined.select('id', 'v')), [
    [1, 'b'],
    [2, null],
    [3, null],
    [4, 'c'],
  ])
})

fault('a filter stays out of the right side of an as-of join', async (t, ctx) => {
  for (const how of ['left', 'inner']) {
    const joined = ctx.fromColumns({ t: [10] }).joinAsof({ t: [3, 7], ok: [true, false] }, { on: 't', how })
    t.is(await joined.filter(col('ok')).count(), 0)
  }
})

fault('values reach JavaScript exactly, or not at all', async (t, ctx) => {
  const exact = { id: 9007199254740993n, price: '12345678901234567.89', at: '2024-03-01T10:00:00.123456' }
  const rows = ctx.fromRows([exact], { schema: { id: 'BIGINT', price: 'DECIMAL(20,2)', at: 'TIMESTAMP' } })
  t.deepEqual(await rows.toArray({ int64: 'bigint' }), [exact])
  await t.throwsAsync(rows.toArray(), { name: 'QueryError', message: /"id"/ })
  t.is(await rows.toJson(), `[{"id":${exact.id},"price":"${exact.price}","at":"${exact.at}"}]`)
  const arrow = await rows.toArrow()
  t.is(arrow.getChild('id').get(0), exact.id)
  t.is(String(arrow.getChild('price').get(0)), exact.price.replace('.', ''))
  t.is(arrow.getChild('at').data[0].values[0], BigInt(Date.UTC(2024, 2, 1, 10)) * 1000n + 123456n)
})

fault('a long chain gives its answer, or an error that can be caught', async (t, ctx) => {
  const [rows, terms] = [ctx.fromColumns({ x: [1, 4999, 5000] }), Array.from({ length: 5000 }, (_, term) => term)]
  t.is(await rows.filter(terms.map((term) => x.eq(term)).reduce((chain, next) => chain.or(next))).count(), 2)
  const deep = terms.reduce((chain, term) => chain.add(term), x)
  for (const stream of [
    rows.select(deep),
    rows.select(deep.sum().over()),
    terms.reduce((stream) => stream.limit(3), rows),
  ]) {
    await t.throwsAsync(stream.toArray(), queryError('LIMIT_EXCEEDED'))
  }
})
