// Trades and quotes in time order, over 28 pairs of keys: each trade takes the latest quote.

import type { Options } from '../options.mjs'
import { contest, type Entry, generated } from '../support/contest.mjs'
import { publish } from '../support/report.mjs'

export const ROWS_PER_SCALE = 5_000_000

/** A row each millisecond, at some time within it. No two times are equal, as engines break ties differently. */
export const ticks = (count: number, value: string) => `
  select timestamp '2024-01-02' + to_microseconds(i * 1000 + cast(hash(i, '${value}') % 1000 as integer)) as ts,
    ['ARCA', 'BATS', 'NASDAQ', 'NYSE'][1 + cast(hash('${value}' || i) % 4 as integer)] as exchange,
    ['AAPL', 'AMZN', 'GOOG', 'META', 'MSFT', 'NVDA', 'TSLA'][1 + cast(hash(i || '${value}') % 7 as integer)] as symbol,
    cast(hash(-i, '${value}') % 100000 as double) / 100 as ${value}
  from range(${count}) as t(i)`

const SQL = `
  select count(*) as trades, count(bid) as quoted, sum(price * bid) as total
  from trades asof left join quotes
    on trades.exchange = quotes.exchange and trades.symbol = quotes.symbol and trades.ts >= quotes.ts`

/** Its fastest form, which takes the order on trust. Its SQL would sort both sides first. */
const POLARS = `python:(
  trades.join_asof(quotes, on="ts", by=["exchange", "symbol"], check_sortedness=False)
  .select(pl.len(), pl.col("bid").count(), (pl.col("price") * pl.col("bid")).sum())
  .collect(engine="in-memory"))`

const latestQuote: Entry = {
  label: 'Latest quote',
  sql(engine) {
    if (engine === 'spark') throw new Error('this workload has no query for Spark')
    return engine === 'polars' ? POLARS : SQL
  },
}

export async function asOf(options: Options) {
  const count = Math.ceil(options.scale * ROWS_PER_SCALE)
  const tables = await generated(options, `ticks-${count}`, {
    trades: ticks(count, 'price'),
    quotes: ticks(count, 'bid'),
  })
  publish(options.out, `as-of-${count}`, [
    `## As-of join: ${count.toLocaleString('en')} rows a side, in time order, 28 pairs of keys`,
    ...(await contest(options, tables, [latestQuote])),
  ])
}
