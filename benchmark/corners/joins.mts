// Features that bring two tables together.

import { col, count } from 'dunnart'
import type { Feature } from './feature.mjs'

const delay = col('delay')

export const JOIN_FEATURES: Record<string, Feature> = {
  'look-up': {
    sql: 'select id, origin, city, state, latitude from flights left join airports using (origin)',
    api: ({ flights, airports }) => flights.select('id', 'origin').join(airports, { on: 'origin', how: 'left' }),
    pipeline: 'flights then pick [id, origin] then join airports by [origin]',
    polars: "flights.select('id', 'origin').join(airports, 'origin', 'left')",
  },
  'large-join': {
    sql: 'select id, delay, seats, fare from flights join bookings using (id)',
    api: ({ flights, bookings }) => flights.select('id', 'delay').join(bookings, { on: 'id' }),
    pipeline: 'flights then pick [id, delay] then join bookings by [id] unmatched "none"',
    polars: "flights.select('id', 'delay').join(bookings, 'id')",
  },
  'full-join': {
    sql: 'select id, delay, seats, fare from flights full join bookings using (id)',
    api: ({ flights, bookings }) => flights.select('id', 'delay').join(bookings, { on: 'id', how: 'full' }),
    pipeline: 'flights then pick [id, delay] then join bookings by [id] unmatched "both"',
    polars: "flights.select('id', 'delay').join(bookings, 'id', 'full', coalesce=True)",
  },
  'anti-join': {
    sql: 'select id, delay from flights anti join bookings using (id)',
    api: ({ flights, bookings }) => flights.select('id', 'delay').join(bookings, { on: 'id', how: 'anti' }),
    pipeline: 'flights then pick [id, delay] then keep where not matching(bookings, by [id])',
    polars: "flights.select('id', 'delay').join(bookings, 'id', 'anti')",
  },
  'as-of': {
    sql: 'select id, temperature from flights asof left join weather using (origin, date)',
    api: ({ flights, weather }) => flights.joinAsof(weather, { on: 'date', by: 'origin' }).select('id', 'temperature'),
    polars: "flights.join_asof(weather, on='date', by='origin', check_sortedness=False).select('id', 'temperature')",
  },
  union: {
    sql: `select origin, count(*) as n from (select origin from flights union all select origin from airports)
      group by all order by origin`,
    api: ({ flights, airports }) =>
      flights.select('origin').union(airports.select('origin')).groupBy('origin').agg({ n: count() }).orderBy('origin'),
    polars: "pl.concat([flights.select('origin'), airports.select('origin')]).group_by('origin').len().sort('origin')",
  },
  except: {
    sql: 'select date, origin from flights except select date, origin from flights where delay > 0',
    api: ({ flights }) => flights.select('date', 'origin').except(flights.filter(delay.gt(0)).select('date', 'origin')),
    polars:
      "flights.select('date', 'origin').join(flights.filter(c('delay') > 0), ['date', 'origin'], 'anti').unique()",
  },
}
