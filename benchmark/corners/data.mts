// Tables of any size, grown from the real flights, airports, films and weather of npm's `vega-datasets`.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { DuckDB } from '../engines/duckdb.mjs'
import { quote } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { CACHE, cachedFolder } from '../support/cache.mjs'
import { generated, type Tables } from '../support/contest.mjs'
import { below, skewed } from '../support/noise.mjs'
import { tableFile } from '../tpch/queries.mjs'

const PACKAGE = 'vega-datasets@3.3.1'
const REAL_FLIGHTS = 3_000_000
const REAL_FILMS = 3201
const REAL_HOURS = 8759

/** The flights, as a file of each format. */
export type Files = Record<'parquet' | 'csv' | 'ndjson', string>

export interface Data extends Tables {
  files: Files
}

function queries(vega: (file: string) => string, count: number) {
  const numbered = (file: string) => `(select row_number() over () - 1 as n, * from ${vega(file)})`
  // The half year of flights comes round again, and each shows a film.
  const flights = `
    select i as id, date + to_days(cast(i // ${REAL_FLIGHTS} * 182 as integer)) as date, delay, distance, origin, destination,
      Title ->> '$' as film, "Major Genre" as genre, "IMDB Rating" as rating
    from range(${count}) as t(i)
    join ${numbered('flights-3m.parquet')} as real on real.n = i % ${REAL_FLIGHTS}
    join ${numbered('movies.json')} as films on films.n = ${skewed('film', REAL_FILMS)}`
  return {
    flights: `${flights} order by id`,
    airports: `select iata as origin, city, state, latitude from ${vega('airports.csv')}`,
    // Two flights in three have a booking, in no order, and a few bookings have no flight.
    bookings: `
      select i + 10 as id, ${below('seats', 300)} as seats, cast(${below('fare', 90_000)} / 100 as decimal(9, 2)) as fare
      from range(${count}) as t(i) where ${below('booked', 3)} > 0 order by hash(i)`,
    weather: `
      select origin, hour as date, temperature
      from (select origin, date_trunc('hour', date) + interval 7 minutes as hour from (${flights}) group by all)
      join ${numbered('seattle-weather-hourly-normals.csv')} on n = hash(origin, hour) % ${REAL_HOURS}
      order by hour, origin`,
    notes: `
      select id, string_split(film, ' ') as words, cast(json_object('origin', origin, 'delay', delay, 'genre', genre) as varchar) as body
      from (${flights}) order by id`,
  }
}

export async function cornersData(options: Options, count: number): Promise<Data> {
  const installed = await cachedFolder(join(CACHE, PACKAGE), async (draft) => {
    execFileSync('npm', ['install', '--prefix', draft, '--ignore-scripts', '--no-audit', '--no-fund', PACKAGE])
  })
  const vega = (file: string) => quote(join(installed, 'node_modules/vega-datasets/data', file))
  const tables = await generated(options, `corners-${count}`, queries(vega, count))
  const parquet = tableFile(tables.folder, 'flights')
  const texts = await cachedFolder(`${tables.folder}-text`, async (draft) => {
    const duckdb = await DuckDB.open()
    await duckdb.execute(`copy (from ${quote(parquet)}) to ${quote(join(draft, 'flights.csv'))}`)
    await duckdb.execute(`copy (from ${quote(parquet)}) to ${quote(join(draft, 'flights.ndjson'))} (format json)`)
    await duckdb.close()
  })
  return { ...tables, files: { parquet, csv: join(texts, 'flights.csv'), ndjson: join(texts, 'flights.ndjson') } }
}
