// Row types and keys of ordered streams, and of windows. Checked by the compiler, and never run.

import { col, count, type DataStream, lit, type OrderedStream, percentRank, rank } from 'dunnart'

import { buyers, ctx, type Order, orders, rows, untyped } from './support.mjs'

/** A row of the stream's key, for `rows` to check. */
declare function key<Key>(stream: { '~order': { key: Key } }): Key[]

const sorted = orders.select('placed', 'buyer', 'total', 'weight').assertSorted('placed')

// Keys
rows(key(sorted.filter(col('buyer').gt(1)).filterSql('true').limit(5).drop('weight'))).are<'placed'>()
rows(
  key(
    sorted
      .withColumns({ x: 1 })
      .clip({ total: [0, 1] })
      .withColumnsSql<{ y: number }>('1 as y'),
  ),
).are<'placed'>()
rows(key(sorted.rename({ placed: 'at' }).rename({ buyer: 'who' }))).are<'at'>()
rows(key(sorted.select('buyer', col('placed').alias('at')))).are<'at'>()
rows(key(sorted.joinAsof(orders, { on: 'placed' }))).are<'placed'>()
rows(key(sorted.join(buyers, { on: 'buyer', maintainSortOrder: 'left' }))).are<'placed'>()
rows(key(buyers.join(sorted, { on: 'buyer', maintainSortOrder: 'right' }))).are<'placed'>()
rows(key(orders.join(sorted, { on: 'buyer', maintainSortOrder: 'right' }))).are<'placed_2'>()
rows(key(orders.join(sorted, { leftOn: 'note', rightOn: 'placed', maintainSortOrder: 'right' }))).are<'note'>()
rows(key(orders.orderBy('id', ['total', 'desc']))).are<'id'>()
rows(key(untyped.assertSorted('t').select('t', 'x').shift(1))).are<'t'>()
rows(key(ctx.readSortedParquet<Order, 'id'>('orders.parquet', 'id'))).are<'id'>()
rows(orders.orderBy('id').select('buyer').toArray()).are<{ buyer: number }>()
export const plain: DataStream<{ buyer: number }> = sorted
export const anyOrder: OrderedStream = sorted

// Shift
const shifted = sorted.drop('weight')
rows(shifted.shift(1).toArray()).are<{ placed: string; buyer: number | null; total: string | null }>()
rows(shifted.shift(1, { by: 'buyer', fillValue: 0 }).toArray()).are<{ placed: string; buyer: number; total: string }>()
rows(shifted.shift(1, { columns: ['buyer'], fillValue: 0.5 }).toArray()).are<{
  placed: string
  buyer: string
  total: string
}>()
rows(shifted.shift(1, { fillValue: { buyer: 0 } }).toArray()).are<{
  placed: string
  buyer: number
  total: string | null
}>()

// Windows of time
const aggregates = { n: count(), most: col('total').max(), other: 'min(total)' }
const daily = sorted.windowedTransform({
  type: 'tumbling',
  size: '1 day',
  orderBy: 'placed',
  partitionBy: 'buyer',
  aggregates,
})
rows(daily.toArray({ timestamp: 'date' })).are<{
  placed: Date
  buyer: number
  n: number
  most: string
  other: unknown
}>()
rows(key(daily)).are<'placed'>()
const gappy = ctx.fromRows([], { schema: { t: 'INTEGER' } })
const session = { type: 'session', timeout: 5, orderBy: 't', aggregates: { n: count() } } as const
rows(gappy.windowedTransform(session).toArray({ int64: 'bigint' })).are<{ t: bigint; n: bigint }>()
rows(gappy.windowedTransform(session, 'onEvent').toArray({ int64: 'bigint' })).are<{
  t: number | null
  n: bigint | null
}>()

// Patterns
const rises = sorted.patternRecognize(
  'placed',
  [
    ['a', ''],
    ['b', col('total').gt(col('a.total'))],
  ],
  '1 day',
  'buyer',
)
rows(rises.toArray()).are<{
  event_number: number
  first_event_timestamp: string
  last_event_timestamp: string
  buyer: number
}>()
rows(
  gappy
    .patternRecognize('t', [['a', '']], 1)
    .drop('event_number')
    .toArray(),
).are<{ first_event_timestamp: number; last_event_timestamp: number }>()

// Window functions and aggregates
const over = orders.select('id').withColumns({
  place: rank().over({ orderBy: ['id', 'desc'] }),
  share: percentRank().over(),
  all: col('id').sum().over(),
  framed: col('id')
    .sum()
    .over({ frame: { rows: [-2, -1] } }),
  before: col('id').lag().over(),
  filled: col('id').lead(1, { fillValue: 0 }).over(),
  first: col('id').firstValue().over(),
})
rows(over.toArray({ int64: 'bigint' })).are<{
  id: bigint
  place: bigint
  share: number
  all: bigint
  framed: bigint | null
  before: bigint | null
  filled: bigint
  first: bigint
}>()
const lists = { notes: col('note').toList().orderBy(['id', 'desc']), last: col('total').last() }
rows(orders.groupBy('buyer').agg(lists).toArray()).are<{ buyer: number; notes: (string | null)[]; last: string }>()
rows(orders.rollup('buyer').agg({ total: 'sum', '*': 'count' }).toArray()).are<{
  buyer: number | null
  total_sum: string | null
  count: number
}>()
rows(
  buyers
    .select('name')
    .except(orders.select(col('note').alias('name')))
    .toArray(),
).are<{ name: string | null }>()
rows(
  buyers
    .select('note')
    .join(orders.select('note'), { how: 'left', where: col('note').lt(col('note_2')) })
    .toArray(),
).are<{ note: string; note_2: string | null }>()
rows(orders.select(lit(0.3333333333333333).alias('a'), lit(0.000333333333333333).alias('b')).toArray()).are<{
  a: number
  b: string
}>()

// @ts-expect-error: it has no order
orders.shift(1)
// @ts-expect-error: it descends
orders.orderBy(['id', 'desc']).shift(1)
// @ts-expect-error: a join loses the order
sorted.join(buyers, { on: 'buyer' }).shift(1)
// @ts-expect-error: the order went with its key
orders.orderBy('id').drop('id').shift(1)
// @ts-expect-error: an asserted key cannot be dropped
sorted.drop('placed').toArray()
// @ts-expect-error: nor left out
sorted.select('buyer').toArray()
// @ts-expect-error: nor replaced
sorted.withColumns({ placed: 1 }).toArray()
// @ts-expect-error: a misspelt key
orders.assertSorted('placd')
// @ts-expect-error: misspelt in shift
sorted.shift(1, { by: 'byer' })
// @ts-expect-error: misspelt in a partition
orders.select(rank().over({ partitionBy: ['buyer', 'nte'] }))
// @ts-expect-error: misspelt in the order of a window
orders.select(rank().over({ orderBy: [['totl', 'desc']] }))
// @ts-expect-error: misspelt in the order of an aggregate
orders.agg({ x: col('id').first().orderBy(col('totl')) })
// @ts-expect-error: misspelt in the aggregate of a window
gappy.windowedTransform({ ...session, aggregates: { x: col('u').sum() } })
// @ts-expect-error: a hopping window needs a hop
gappy.windowedTransform({ type: 'hopping', size: 2, orderBy: 't', aggregates: { n: count() } })
// @ts-expect-error: a row is in several hopping windows
gappy.windowedTransform({ type: 'hopping', size: 2, hop: 1, orderBy: 't', aggregates: { n: count() } }, 'onEvent')
// @ts-expect-error: misspelt in an event
sorted.patternRecognize('placed', [['a', col('a.totl').gt(1)]], 1)
// @ts-expect-error: misspelt in the condition of a join
orders.join(buyers, { where: col('totl').gt(1) })
