// Features that work on one row at a time.

import { call, coalesce, col, explode, transform, when } from 'dunnart'
import type { Feature } from './feature.mjs'

const [date, delay, distance, film, origin] = [col('date'), col('delay'), col('distance'), col('film'), col('origin')]

export const ROW_FEATURES: Record<string, Feature> = {
  filter: {
    sql: 'from flights where delay > 60 and distance < 1000',
    api: ({ flights }) => flights.filter(delay.gt(60).and(distance.lt(1000))),
    pipeline: 'flights then keep where [delay] > 60 and [distance] < 1000',
    polars: "flights.filter((c('delay') > 60) & (c('distance') < 1000))",
  },
  'in-list': {
    sql: "select id, delay from flights where origin in ('LAS', 'SEA', 'BOS', 'ORD')",
    api: ({ flights }) => flights.filter(origin.isIn(['LAS', 'SEA', 'BOS', 'ORD'])).select('id', 'delay'),
    pipeline: 'flights then keep where [origin] in {"LAS", "SEA", "BOS", "ORD"} then pick [id, delay]',
    polars: "flights.filter(c('origin').is_in(['LAS', 'SEA', 'BOS', 'ORD'])).select('id', 'delay')",
  },
  contains: {
    sql: "select id, film from flights where contains(film, 'Love')",
    api: ({ flights }) => flights.filter(film.str.contains('Love')).select('id', 'film'),
    pipeline: 'flights then keep where [film] contains "Love" then pick [id, film]',
    polars: "flights.filter(c('film').str.contains('Love', literal=True)).select('id', 'film')",
  },
  regexp: {
    sql: "select regexp_extract(film, '([A-Z][a-z]+) [a-z]+ ', 1) as word from flights",
    api: ({ flights }) => flights.select(film.str.extract('([A-Z][a-z]+) [a-z]+ ', 1).alias('word')),
    polars: "flights.select(word=c('film').str.extract('([A-Z][a-z]+) [a-z]+ ', 1))",
  },
  arithmetic: {
    sql: 'select (delay * 60 + 5) / distance as pace from flights',
    api: ({ flights }) => flights.select(delay.mul(60).add(5).div(distance).alias('pace')),
    pipeline: 'flights then add [pace] as ([delay] * 60 + 5) / [distance] then pick [pace]',
    polars: "flights.select(pace=(c('delay') * 60 + 5) / c('distance'))",
  },
  case: {
    sql: "select case when delay > 60 then 'late' when delay > 0 then 'slow' else 'on time' end as verdict from flights",
    api: ({ flights }) =>
      flights.select(when(delay.gt(60), 'late').when(delay.gt(0), 'slow').otherwise('on time').alias('verdict')),
    pipeline: `flights then add [verdict] as when([delay] > 60, "late", [delay] > 0, "slow", otherwise "on time")
      then pick [verdict]`,
    polars: `flights.select(verdict=pl.when(c('delay') > 60).then(pl.lit('late'))
      .when(c('delay') > 0).then(pl.lit('slow')).otherwise(pl.lit('on time')))`,
  },
  concat: {
    sql: "select lower(origin) || '-' || destination as route from flights",
    api: ({ flights }) =>
      flights.select(call('concat', origin.str.toLowerCase(), '-', col('destination')).alias('route')),
    pipeline: 'flights then add [route] as join_text(lower([origin]), "-", [destination]) then pick [route]',
    polars: "flights.select(route=pl.concat_str(c('origin').str.to_lowercase(), c('destination'), separator='-'))",
  },
  replace: {
    sql: "select replace(film, 'The ', '') as title from flights",
    api: ({ flights }) => flights.select(film.str.replaceAll('The ', '').alias('title')),
    pipeline: 'flights then add [title] as replace_text([film], "The ", "") then pick [title]',
    polars: "flights.select(title=c('film').str.replace_all('The ', '', literal=True))",
  },
  // Films repeat, so that a function of them runs once for each. These texts hardly do.
  'upper-case': {
    sql: 'select upper(body) as loud from notes',
    api: ({ notes }) => notes.select(col('body').str.toUpperCase().alias('loud')),
    pipeline: 'notes then add [loud] as upper([body]) then pick [loud]',
    polars: "notes.select(loud=c('body').str.to_uppercase())",
  },
  search: {
    sql: "select id from notes where contains(body, 'Western')",
    api: ({ notes }) => notes.filter(col('body').str.contains('Western')).select('id'),
    pipeline: 'notes then keep where [body] contains "Western" then pick [id]',
    polars: "notes.filter(c('body').str.contains('Western', literal=True)).select('id')",
  },
  'date-parts': {
    sql: 'select month(date) as month, isodow(date) as weekday, hour(date) as hour from flights',
    api: ({ flights }) =>
      flights.select(date.dt.month().alias('month'), date.dt.weekday().alias('weekday'), date.dt.hour().alias('hour')),
    pipeline: `flights then add [month] as month([date]), [weekday] as weekday([date]), [hour] as hour([date])
      then pick [month, weekday, hour]`,
    polars: "flights.select(month=c('date').dt.month(), weekday=c('date').dt.weekday(), hour=c('date').dt.hour())",
  },
  strftime: {
    sql: "select strftime(date, '%d/%m/%Y %H:%M') as shown from flights",
    api: ({ flights }) => flights.select(date.dt.strftime('%d/%m/%Y %H:%M').alias('shown')),
    polars: "flights.select(shown=c('date').dt.strftime('%d/%m/%Y %H:%M'))",
  },
  'to-text': {
    sql: 'select cast(id as varchar) as label from flights',
    api: ({ flights }) => flights.select(col('id').cast('varchar').alias('label')),
    pipeline: 'flights then add [label] as to_text([id]) then pick [label]',
    polars: "flights.select(label=c('id').cast(pl.String))",
  },
  'fill-null': {
    sql: "select coalesce(genre, 'none') as genre, coalesce(rating, 0) as rating from flights",
    api: ({ flights }) =>
      flights.select(coalesce(col('genre'), 'none').alias('genre'), col('rating').fillNull(0).alias('rating')),
    pipeline: 'flights then fill_missing [genre] as "none", [rating] as 0 then pick [genre, rating]',
    polars: "flights.select(c('genre').fill_null('none'), c('rating').fill_null(0))",
  },
  'drop-null': {
    sql: 'from flights where genre is not null and rating is not null',
    api: ({ flights }) => flights.filter(col('genre').isNotNull().and(col('rating').isNotNull())),
    pipeline: 'flights then drop_missing [genre, rating]',
    polars: "flights.drop_nulls(['genre', 'rating'])",
  },
  json: {
    sql: "select id, body ->> 'genre' as genre from notes",
    api: ({ notes }) => notes.select('id', col('body').str.jsonExtract('genre').alias('genre')),
    polars: "notes.select('id', genre=c('body').str.json_path_match('$.genre'))",
  },
  explode: {
    sql: 'from (select id, unnest(words) as word from notes) where length(word) > 9',
    api: ({ notes }) => notes.select('id', explode('words').alias('word')).filter(col('word').str.length().gt(9)),
    polars: "notes.select('id', word='words').explode('word').filter(c('word').str.len_chars() > 9)",
  },
  lambda: {
    sql: 'select list_max(list_transform(words, lambda word: length(word))) as longest from notes',
    api: ({ notes }) =>
      notes.select(
        transform('words', (word) => word.str.length())
          .list.max()
          .alias('longest'),
      ),
    polars: "notes.select(longest=c('words').list.eval(pl.element().str.len_chars()).list.max())",
  },
}
