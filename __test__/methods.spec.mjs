// The stream methods beyond plain selection, joins and groups.

import test from 'ava'
import { col } from 'dunnart'

import { context, queryError, tuples } from './support/fixtures.mjs'

const ctx = context()
const json = async (stream) => JSON.stringify(await tuples(stream))
const numbers = ctx.sql('select range as n from range(10000)')
const sales = ctx.fromColumns({
  shop: ['a', 'a', 'a', 'b', 'b'],
  month: ['jan', 'jan', 'feb', 'feb', null],
  total: [1, 2, 4, 8, null],
})

test('in a template a stream is a table, and any other value a parameter', async (t) => {
  const hostile = "a' or '1' = '1"
  const totalOf = (shop) => ctx.sql`select sum(total) as total from ${sales} where shop = ${shop}`.toArray()
  t.deepEqual(await totalOf('a'), [{ total: 7 }])
  t.deepEqual(await totalOf(hostile), [{ total: null }])
  const twice = ctx.sql`select count(*) from ${sales} a join ${sales.limit(1)} b using (shop) where a.total > ${1}`
  t.is(await json(twice), '[[2]]')
  t.is(await json(ctx.sql`select regexp_extract(${'a12'}, '\d+'), list_contains(${[1, 2]}, 2)`), '[["12",true]]')
  await t.throwsAsync(ctx.sql`from ${'sales'}`.schema(), { name: 'QueryError' })
  await t.throwsAsync(ctx.sql`select '${hostile}'`.schema(), { name: 'QueryError' })
})

test('clip clamps, and leaves null alone', async (t) => {
  t.is(await json(sales.clip({ total: [2, 5] }).select('total')), '[[2],[2],[4],[5],[null]]')
  t.is(await json(sales.clip({ total: [null, 2] }).select('total')), '[[1],[2],[2],[2],[null]]')
})

test('topK is ascending unless told otherwise', async (t) => {
  t.is(await json(sales.topK('total', 2).select('total')), '[[1],[2]]')
  t.is(await json(sales.topK('total', 2, true).select('total')), '[[8],[4]]')
  t.is(await json(sales.topK(['shop', 'total'], 2, [false, true]).select('total')), '[[4],[2]]')
})

test('a sample has no row twice, and a seed repeats it', async (t) => {
  const picked = async (options) => (await numbers.sample(options).collect()).column('n')
  const tenth = await picked({ fraction: 0.1, seed: 1 })
  // The standard deviation is 30.
  t.true(Math.abs(tenth.length - 1000) < 150)
  t.deepEqual(await picked({ fraction: 0.1, seed: 1 }), tenth)
  t.notDeepEqual(await picked({ fraction: 0.1, seed: 2 }), tenth)
  t.is(new Set(await picked({ count: 500 })).size, 500)
  t.notDeepEqual(await picked({ count: 500 }), await picked({ count: 500 }))
  t.deepEqual([(await picked({ fraction: 0 })).length, (await picked({ count: 1e6 })).length], [0, 10_000])
})

test('a join takes rows in memory as its right side', async (t) => {
  const rows = [{ shop: 'b', city: 'Oslo' }]
  const table = await ctx.fromRows(rows).collect()
  for (const right of [rows, { shop: ['b'], city: ['Oslo'] }, table, table.toArrow()]) {
    t.is(await json(sales.join(right, { on: 'shop' }).distinct('shop', 'city')), '[["b","Oslo"]]')
  }
})

test('joinAsof takes the nearest row in its direction, from unsorted sides', async (t) => {
  const trades = ctx.fromColumns({ time: [5, 1, 3, 3], symbol: ['x', 'x', 'x', 'y'], id: [1, 2, 3, 4] })
  const quotes = ctx.fromColumns({ time: [4, 3, 2, 9], symbol: ['x', 'x', 'x', 'y'], id: [40, 30, 20, 90] })
  const matched = async (options) => {
    const joined = trades.joinAsof(quotes, { on: 'time', by: 'symbol', ...options })
    return (await joined.orderBy('id').collect()).column('id_2')
  }
  t.deepEqual(await matched({}), [40, null, 30, null])
  t.deepEqual(await matched({ strict: true }), [40, null, 20, null])
  t.deepEqual(await matched({ direction: 'forward' }), [null, 20, 30, 90])
  t.deepEqual(await matched({ direction: 'forward', strict: true }), [null, 20, 40, 90])
  t.deepEqual(await matched({ how: 'inner' }), [40, 30])

  const renamed = quotes.rename({ time: 'at', symbol: 'of' })
  const options = { leftOn: 'time', rightOn: 'at', leftBy: 'symbol', rightBy: ['of'], suffix: '_quote' }
  t.deepEqual(await trades.joinAsof(renamed, options).topK('id', 1).toArray(), [
    { time: 5, symbol: 'x', id: 1, id_quote: 40 },
  ])
})

test('vectorNnJoin finds the nearest by cosine, not by distance', async (t) => {
  const pages = ctx.fromRows([
    { id: 1, v: [100, 1] },
    { id: 2, v: [1, 1] },
    { id: 3, v: [0, 1] },
  ])
  const probes = [
    { id: 7, v: [1, 0] },
    { id: 8, v: [0, 5] },
  ]
  t.is(await json(pages.vectorNnJoin(probes, { vecColumn: 'v' }).select('id_probe', 'id')), '[[7,1],[8,3]]')
  const two = pages.vectorNnJoin([{ q: [1, 0] }], { vecColumnLeft: 'v', vecColumnRight: 'q', k: 2 })
  t.is(await json(two), '[[1,[100,1],[1,0]],[2,[1,1],[1,0]]]')
})

test('countDistinct keeps the name of its column', async (t) => {
  t.deepEqual(await sales.countDistinct('month').toArray(), [{ month: 2 }])
  t.is(await json(sales.groupBy('shop', { orderBy: ['shop'] }).countDistinct('month')), '[["a",2],["b",1]]')
})

test('the shortcuts run at once, unless told not to', async (t) => {
  t.deepEqual((await sales.sum('total')).toArray(), [{ total_sum: 15 }])
  t.deepEqual((await sales.min(['shop', 'total'])).toArray(), [{ shop_min: 'a', total_min: 1 }])
  t.deepEqual((await sales.mean('total')).toArray(), [{ total_mean: 3.75 }])
  t.deepEqual(await sales.max('total', { collect: false }).toArray(), [{ total_max: 8 }])
  await t.throwsAsync(sales.sum('total', { signal: AbortSignal.abort(new RangeError('stop')) }), { name: 'RangeError' })
})

test('the shortcuts report the rows that they skip', async (t) => {
  const rows = ctx.readCsv(Buffer.from('v\n1\nx\n2\n'), { types: { v: 'INTEGER' }, ignoreErrors: true })
  let skipped
  const total = await rows.sum('v', { onSkippedRows: ({ count }) => (skipped = count) })
  t.deepEqual([total.toArray(), skipped], [[{ v_sum: 3 }], 1])
})

test('approximate quantiles come in the order asked', async (t) => {
  const near = async (stream, expected, margin) => {
    const found = (await stream.collect()).column('n')
    t.is(found.length, expected.length)
    for (const [at, value] of expected.entries()) t.true(Math.abs(found[at] - value) < margin, String(found))
  }
  await near(numbers.approximateQuantile(['n'], [0.9, 0.1]), [9000, 1000], 100)
  await near(numbers.approximateMedian('n'), [5000], 100)
  // Sampling half of the rows has a standard deviation of 50.
  await near(numbers.approximateMedian('n', { sampleFactor: 0.5 }), [5000], 600)
})

test('gramian and covariance', async (t) => {
  const points = ctx.fromColumns({ x: [1, 2, 3], y: [2, 4, 9] })
  t.deepEqual(await points.gramian(['x', 'y']).toArray(), [
    { x: 14, y: 37 },
    { x: 37, y: 101 },
  ])
  t.is(await json(points.gramian(['x', 'y'], { demean: [2, 5] })), '[[2,7],[7,26]]')
  const thirds = (await points.covariance(['x', 'y'])).toArray().flatMap(Object.values)
  t.deepEqual(
    thirds.map((value) => Number((value * 3).toFixed(12))),
    [2, 7, 7, 26],
  )
})

test('describe gives a row for each column', async (t) => {
  const described = ctx.sql("from (values (1, 'b'), (3, null), (5, 'a')) t(n, s)").describe()
  t.deepEqual(await described.toArray(), [
    { column: 'n', type: 'INTEGER', count: 3, nulls: 0, min: '1', max: '5', mean: 3, std: 2 },
    { column: 's', type: 'VARCHAR', count: 2, nulls: 1, min: 'a', max: 'b', mean: null, std: null },
  ])
})

test('pivot and unpivot', async (t) => {
  const wide = sales.pivot({ on: 'month', columns: ['jan', 'feb'], value: 'total', groupBy: 'shop' }).orderBy('shop')
  t.deepEqual(await wide.toArray(), [
    { shop: 'a', jan: 3, feb: 4 },
    { shop: 'b', jan: null, feb: 8 },
  ])
  t.deepEqual(await wide.unpivot(['jan', 'feb'], { name: 'month', value: 'total' }).toArray(), [
    { shop: 'a', month: 'jan', total: 3 },
    { shop: 'a', month: 'feb', total: 4 },
    { shop: 'b', month: 'feb', total: 8 },
  ])
  t.is(await wide.unpivot(['jan', 'feb'], { keepNulls: true }).count(), 4)
})

test('a pivot without columns finds them in each run', async (t) => {
  const wide = sales.pivot({ on: 'month', value: '*' })
  t.deepEqual(
    (await wide.schema()).map(({ name }) => name),
    ['feb', 'jan', 'null'],
  )
  t.deepEqual(await wide.select('jan').union(wide.select('jan')).toArray(), [{ jan: 2 }, { jan: 2 }])
  t.is(await wide.count(), 1)
  ctx.register('wide', wide)
  t.deepEqual(await ctx.sql('select jan, "null" from wide').toArray(), [{ jan: 2, null: 1 }])
  const many = ctx.sql('from range(10001)').pivot({ on: 'range', value: '*' })
  await t.throwsAsync(many.schema(), queryError('LIMIT_EXCEEDED'))

  await ctx.execute("create table visits as select 'a' as page")
  const byPage = ctx.table('visits').pivot({ on: 'page', value: '*' })
  t.deepEqual(await byPage.toArray(), [{ a: 1 }])
  await ctx.execute("insert into visits values ('b'), ('b')")
  t.deepEqual(await byPage.toArray(), [{ a: 1, b: 2 }])
})

test('a pivot value may be spelt as a row gives it', async (t) => {
  const count = (a, value) =>
    ctx
      .fromRows([{ a }])
      .pivot({ on: 'a', columns: [value], value: '*' })
      .toArray()
  t.deepEqual(await count(new Date(5), '1970-01-01T00:00:00.005Z'), [{ '1970-01-01T00:00:00.005Z': 1 }])
  t.deepEqual(await count(0.5, '0.50'), [{ '0.50': 1 }])
})

test('pivotValues finds the columns for a pivot, of any type', async (t) => {
  const counts = async (stream, on) => stream.pivot({ on, columns: await stream.pivotValues(on), value: '*' }).toJson()
  t.is(await counts(sales, 'month'), '[{"feb":2,"jan":2,"null":1}]')
  t.is(await counts(ctx.fromColumns({ n: [10, 9, 10] }), 'n'), '[{"9":1,"10":2}]')
  t.is(await counts(ctx.sql("select date '2021-03-31' as day"), 'day'), '[{"2021-03-31":1}]')
  await t.throwsAsync(ctx.sql('from range(10001)').pivotValues('range'), queryError('LIMIT_EXCEEDED'))
})

test('withColumns mixes expressions and functions, which get only the required columns', async (t) => {
  const seen = new Set()
  const stream = sales.limit(1).withColumns(
    {
      half: (batch) => batch.column('total').map((total) => total / 2),
      next: col('total').add(1),
      shop: { returns: 'VARCHAR', perRow: async (row) => `${Object.keys(row)} ${typeof row.total}` },
      big: { returns: 'BOOLEAN', perBatch: (batch) => (seen.add(batch.schema.length), [false]) },
    },
    { requiredColumns: ['total'] },
  )
  t.is(await stream.toJson(), '[{"shop":"total number","month":"jan","total":1,"half":0.5,"next":2,"big":false}]')
  t.deepEqual([...seen], [1])
  const typed = numbers
    .limit(1)
    .withColumns({ n: { returns: 'TEXT', perRow: ({ n }) => typeof n } }, { int64: 'bigint' })
  t.is(await json(typed), '[["bigint"]]')
})

test('transform gives batches of any length', async (t) => {
  const letters = (batch) => batch.toArray().flatMap(({ month }) => [...(month ?? '')].map((letter) => ({ letter })))
  const stream = sales.transform(letters, { letter: 'VARCHAR' }, ['month'])
  t.is((await stream.collect()).column('letter').join(''), 'janjanfebfeb')
})

test('the partial results of transformSql add up to the whole', async (t) => {
  const partial = sales.transformSql('sum(total) as part', ['shop'])
  t.is(await json(partial.groupBy('shop', { orderBy: ['shop'] }).agg({ part: 'sum' })), '[["a",7],["b",8]]')
})

/** Counts the rows of each shop on each side. */
function counter() {
  const counts = new Map()
  return {
    execute(batches, side) {
      for (const { shop } of batches.flatMap((batch) => batch.toArray())) {
        counts.set(`${side}${shop}`, (counts.get(`${side}${shop}`) ?? 0) + 1)
      }
    },
    done: () => ({ key: [...counts.keys()], rows: [...counts.values()] }),
  }
}

test('statefulTransform and cogroup see all rows of a key, afresh in each run', async (t) => {
  const schema = { key: 'VARCHAR', rows: 'INTEGER' }
  const counted = sales.statefulTransform(counter, schema, ['shop'], { by: 'shop' })
  t.is(await json(counted), '[["0a",3],["0b",2]]')
  t.is(await json(counted), '[["0a",3],["0b",2]]')
  const both = sales.groupBy('shop').cogroup(sales.limit(1).groupBy('shop'), counter, schema)
  t.is(await json(both), '[["0a",3],["0b",2],["1a",1]]')
})

test('bad arguments are refused at the call', (t) => {
  const calls = [
    () => ctx.sql`select ${undefined}`,
    () => ctx.sql`from ${context().table('t')}`,
    () => sales.clip({ total: 5 }),
    () => sales.clip({ total: [5, 2] }),
    () => sales.topK('total', 0),
    () => sales.topK(['shop', 'total'], 1, [true]),
    () => sales.topK('total', 1, 'desc'),
    () => sales.sample(0.5),
    () => sales.sample({}),
    () => sales.sample({ fraction: 2 }),
    () => sales.sample({ fraction: 0.5, count: 1 }),
    () => sales.sample({ count: 1, seed: -1 }),
    () => sales.joinAsof(sales, { by: 'shop' }),
    () => sales.joinAsof(sales, { on: 'total', leftBy: 'shop' }),
    () => sales.joinAsof(sales, { on: 'total', direction: 'nearest' }),
    () => sales.vectorNnJoin(sales, { vecColumn: 'total', k: 0 }),
    () => sales.sum('total', { collect: false, signal: AbortSignal.abort() }),
    () => sales.approximateQuantile('total', []),
    () => sales.approximateQuantile('total', [50]),
    () => sales.approximateMedian('total', { sampleFactor: 0 }),
    () => sales.gramian(['total', 'total']),
    () => sales.gramian(['total'], { demean: [1, 2] }),
    () => sales.pivot({ on: 'month', columns: [], value: 'total' }),
    () => sales.pivot({ on: 'month', columns: [new Date()], value: 'total' }),
    () => sales.unpivot([]),
    () => sales.withColumns({ x: { perRow: () => 1 } }),
    () => sales.withColumns({ x: { returns: 'INTEGER' } }),
    () => sales.withColumns({ x: 1 }, { required: ['shop'] }),
    () => sales.transform(() => [], ['letter']),
    () => sales.statefulTransform({}, { n: 'INTEGER' }),
    () => sales.groupBy('shop').cogroup(sales, counter, { n: 'INTEGER' }),
  ]
  for (const call of calls) t.throws(call, queryError('INVALID_ARGUMENT'), String(call))
})
