// Features that sum rows up, or change the shape of a table.

import { col, count } from 'dunnart'
import { quote } from '../engines/engine.mjs'
import type { Files } from './data.mjs'
import type { Feature } from './feature.mjs'

const [delay, distance, rating] = [col('delay'), col('distance'), col('rating')]

// A pipeline sorts its groups, so where there is one, everybody does.
export const GROUP_FEATURES: Record<string, Feature> = {
  totals: {
    sql: 'select sum(distance) as miles, avg(rating) as rating, max(delay) as worst from flights',
    api: ({ flights }) => flights.agg({ miles: distance.sum(), rating: rating.avg(), worst: delay.max() }),
    pipeline: `flights then summarize [miles] as total([distance]), [rating] as average([rating]),
      [worst] as largest([delay])`,
    polars: "flights.select(miles=c('distance').sum(), rating=c('rating').mean(), worst=c('delay').max())",
  },
  'few-groups': {
    sql: 'select genre, avg(delay) as delay, stddev(rating) as spread from flights group by all order by genre',
    api: ({ flights }) => flights.groupBy('genre').agg({ delay: delay.avg(), spread: rating.std() }).orderBy('genre'),
    pipeline: 'flights then summarize [delay] as average([delay]), [spread] as standard_deviation([rating]) by [genre]',
    polars: "flights.group_by('genre').agg(c('delay').mean(), spread=c('rating').std()).sort('genre')",
  },
  'many-groups': {
    sql: 'select origin, film, count(*) as n, sum(delay) as delay from flights group by all order by origin, film',
    api: ({ flights }) =>
      flights.groupBy(['origin', 'film']).agg({ n: count(), delay: delay.sum() }).orderBy('origin', 'film'),
    pipeline: 'flights then summarize [n] as row_count(), [delay] as total([delay]) by [origin, film]',
    polars: "flights.group_by('origin', 'film').agg(n=pl.len(), delay=c('delay').sum()).sort('origin', 'film')",
  },
  'count-distinct': {
    sql: 'select origin, count(distinct date) as minutes from flights group by all order by origin',
    api: ({ flights }) =>
      flights
        .groupBy('origin')
        .agg({ minutes: col('date').countDistinct() })
        .orderBy('origin'),
    pipeline: 'flights then summarize [minutes] as unique_count([date]) by [origin]',
    polars: "flights.group_by('origin').agg(minutes=c('date').n_unique()).sort('origin')",
  },
  median: {
    sql: 'select origin, median(delay) as usual from flights group by all order by origin',
    api: ({ flights }) => flights.groupBy('origin').agg({ usual: delay.median() }).orderBy('origin'),
    pipeline: 'flights then summarize [usual] as median([delay]) by [origin]',
    polars: "flights.group_by('origin').agg(usual=c('delay').median()).sort('origin')",
  },
  'first-of-group': {
    sql: 'select film, first(delay order by id) as delay from flights group by all order by film',
    api: ({ flights }) =>
      flights
        .groupBy('film')
        .agg({ delay: delay.first().orderBy('id') })
        .orderBy('film'),
    pipeline: 'flights then sort [id] then summarize [delay] as first([delay]) by [film]',
    polars: "flights.group_by('film').agg(c('delay').min_by('id')).sort('film')",
  },
  distinct: {
    sql: 'select distinct origin, destination, distance from flights order by origin, destination, distance',
    api: ({ flights }) =>
      flights.distinct('origin', 'destination', 'distance').orderBy('origin', 'destination', 'distance'),
    pipeline: 'flights then pick [origin, destination, distance] then drop_duplicates',
    polars: "flights.select('origin', 'destination', 'distance').unique().sort(pl.all())",
  },
  rollup: {
    sql: 'select origin, destination, sum(delay) as delay from flights group by rollup (origin, destination)',
    api: ({ flights }) => flights.rollup(['origin', 'destination']).agg({ delay: delay.sum() }),
    polars: `pl.concat([(routes := flights.group_by('origin', 'destination').agg(c('delay').sum()).cache()),
      routes.group_by('origin').agg(c('delay').sum()), routes.select(c('delay').sum())], how='diagonal')`,
  },
  'time-windows': {
    sql: `select time_bucket(interval 15 minutes, date) as date, origin, avg(delay) as delay from flights
      group by all order by date`,
    api: ({ flights }) =>
      flights.windowedTransform({
        type: 'tumbling',
        size: '15 minutes',
        orderBy: 'date',
        partitionBy: 'origin',
        aggregates: { delay: delay.avg() },
      }),
    polars: "flights.group_by(c('date').dt.truncate('15m'), 'origin').agg(c('delay').mean()).sort('date')",
  },
  pivot: {
    sql: `pivot (select origin, genre, delay from flights where genre in ('Action', 'Comedy', 'Drama'))
      on genre in ('Action', 'Comedy', 'Drama') using max(delay) group by origin order by origin`,
    api: ({ flights }) =>
      flights
        .filter(col('genre').isIn(['Action', 'Comedy', 'Drama']))
        .pivot({
          on: 'genre',
          columns: ['Action', 'Comedy', 'Drama'],
          value: 'delay',
          aggregate: 'max',
          groupBy: 'origin',
        })
        .orderBy('origin'),
    pipeline: `flights then keep where [genre] in {"Action", "Comedy", "Drama"}
      then widen name [genre], value largest([delay]) by [origin] giving [Action, Comedy, Drama]`,
    polars: `flights.filter(c('genre').is_in(genres := ['Action', 'Comedy', 'Drama']))
      .pivot('genre', genres, index='origin', values='delay', aggregate_function='max').sort('origin')`,
  },
  unpivot: {
    sql: `select name, max(value) as most from flights unpivot (value for name in (delay, distance))
      group by all order by name`,
    api: ({ flights }) =>
      flights
        .unpivot(['delay', 'distance'])
        .groupBy('name')
        .agg({ most: col('value').max() })
        .orderBy('name'),
    pipeline: 'flights then lengthen [delay, distance] then summarize [most] as largest([value]) by [name]',
    polars: `flights.unpivot(['delay', 'distance'], index=[], variable_name='name')
      .group_by('name').agg(most=c('value').max()).sort('name')`,
  },
}

const READERS = [
  ['parquet', 'readParquet', 'scan_parquet'],
  ['csv', 'readCsv', 'scan_csv'],
  ['ndjson', 'readJson', 'scan_ndjson'],
] as const

/** A sum by groups, straight from a file of each format. */
export const fileFeatures = (files: Files): Record<string, Feature> =>
  Object.fromEntries(
    READERS.map(([format, reader, scan]): [string, Feature] => [
      format,
      {
        sql: `select origin, sum(delay) as delay, max(film) as film from ${quote(files[format])} group by all`,
        api: (_, ctx) =>
          ctx[reader as 'readCsv'](files[format])
            .groupBy('origin')
            .agg({ delay: delay.sum(), film: col('film').max() }),
        polars: `pl.${scan}(${JSON.stringify(files[format])}).group_by('origin').agg(c('delay').sum(), c('film').max())`,
      },
    ]),
  )
