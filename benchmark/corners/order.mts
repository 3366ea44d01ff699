// Features that sort rows, or look at their neighbours.

import { col, type Expr, rank, rowNumber, when } from 'dunnart'
import type { Feature } from './feature.mjs'

const delay = col('delay')

/** A window over the flights from each airport, which come in order. That of a pipeline needs a sort, so everybody sorts. */
const alongFlights = (sql: string, api: Expr, pipeline: string, polars: string): Feature => ({
  sql: `select id, ${sql} as result from flights window w as (partition by origin order by id) order by id`,
  api: ({ flights }) => flights.select('id', api.alias('result')).orderBy('id'),
  pipeline: `flights then sort [id] then add [result] as ${pipeline} by [origin] then pick [id, result]`,
  polars: `flights.sort('id').select('id', result=${polars}.over('origin'))`,
})
const window = { partitionBy: 'origin', orderBy: 'id' } as const

export const ORDER_FEATURES: Record<string, Feature> = {
  'sort-numbers': {
    sql: 'from bookings order by fare desc, id',
    api: ({ bookings }) => bookings.orderBy(['fare', 'desc'], 'id'),
    pipeline: 'bookings then sort [fare] descending, [id]',
    polars: "bookings.sort('fare', 'id', descending=[True, False])",
  },
  'sort-text': {
    sql: 'select film, origin, delay from flights order by film, origin',
    api: ({ flights }) => flights.select('film', 'origin', 'delay').orderBy('film', 'origin'),
    pipeline: 'flights then pick [film, origin, delay] then sort [film], [origin]',
    polars: "flights.select('film', 'origin', 'delay').sort('film', 'origin', nulls_last=True)",
  },
  'top-ten': {
    sql: 'from flights order by delay desc, id limit 10',
    api: ({ flights }) => flights.topK(['delay', 'id'], 10, [true, false]),
    pipeline: 'flights then sort [delay] descending, [id] then take 10',
    polars: "flights.sort('delay', 'id', descending=[True, False]).head(10)",
  },
  'last-ten': {
    sql: 'from (from flights order by delay desc, id desc limit 10) order by delay, id',
    api: ({ flights }) => flights.topK(['delay', 'id'], 10, true).orderBy('delay', 'id'),
    pipeline: 'flights then sort [delay], [id] then take_last 10',
    polars: "flights.top_k(10, by=['delay', 'id']).sort('delay', 'id')",
  },
  'top-of-group': {
    sql: `select id, origin, delay from flights
      qualify row_number() over (partition by origin order by delay desc, id) <= 3 order by delay desc, id`,
    api: ({ flights }) =>
      flights
        .select('id', 'origin', 'delay')
        .filter(
          rowNumber()
            .over({ partitionBy: 'origin', orderBy: [['delay', 'desc'], 'id'] })
            .le(3),
        )
        .orderBy(['delay', 'desc'], 'id'),
    pipeline: 'flights then pick [id, origin, delay] then sort [delay] descending, [id] then take 3 by [origin]',
    polars: `flights.group_by('origin').agg(c('id', 'delay').top_k_by(['delay', 'id'], 3, reverse=[False, True]))
      .explode('id', 'delay').sort('delay', 'id', descending=[True, False])`,
  },
  rank: {
    sql: 'select id, rank() over (partition by origin order by delay) as place from flights',
    api: ({ flights }) => flights.select('id', rank().over({ partitionBy: 'origin', orderBy: 'delay' }).alias('place')),
    pipeline: 'flights then add [place] as rank([delay]) by [origin] then pick [id, place]',
    polars: "flights.select('id', place=c('delay').rank('min').over('origin'))",
  },
  share: {
    sql: 'select id, distance / sum(distance) over (partition by origin) as share from flights',
    api: ({ flights }) =>
      flights.select(
        'id',
        col('distance')
          .div(col('distance').sum().over({ partitionBy: 'origin' }))
          .alias('share'),
      ),
    pipeline: 'flights then add [share] as [distance] / total([distance]) by [origin] then pick [id, share]',
    polars: "flights.select('id', share=c('distance') / c('distance').sum().over('origin'))",
  },
  lag: alongFlights('lag(delay) over w', delay.lag().over(window), 'previous([delay])', "c('delay').shift()"),
  'lag-shuffled': {
    sql: 'select id, lag(fare) over (partition by seats order by id) as result from bookings order by id',
    api: ({ bookings }) =>
      bookings
        .select('id', col('fare').lag().over({ partitionBy: 'seats', orderBy: 'id' }).alias('result'))
        .orderBy('id'),
    pipeline: 'bookings then sort [id] then add [result] as previous([fare]) by [seats] then pick [id, result]',
    polars: "bookings.sort('id').select('id', result=c('fare').shift().over('seats'))",
  },
  'running-total': alongFlights(
    'sum(delay) over (w rows unbounded preceding)',
    delay.sum().over({ ...window, frame: { rows: [null, 0] } }),
    'running_total([delay])',
    "c('delay').cum_sum()",
  ),
  rolling: alongFlights(
    'case when count(delay) over (w rows 6 preceding) = 7 then max(delay) over (w rows 6 preceding) end',
    when(delay.count().eq(7), delay.max())
      .otherwise(null)
      .over({ ...window, frame: { rows: [-6, 0] } }),
    'rolling(largest([delay]), 7)',
    "c('delay').rolling_max(7)",
  ),
  'fill-forward': alongFlights(
    'last_value(rating ignore nulls) over w',
    col('rating').lastValue({ ignoreNulls: true }).over(window),
    'latest([rating])',
    "c('rating').forward_fill()",
  ),
}
