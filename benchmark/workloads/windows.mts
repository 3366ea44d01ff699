// Ordered streams: shift, the four windows, patterns and over(), by stream methods, beside the same jobs in SQL.

import { col, count, type DataStream, type OrderedStream, rowNumber } from 'dunnart'
import { DuckDB } from '../engines/duckdb.mjs'
import { Dunnart } from '../engines/dunnart.mjs'
import type { Options } from '../options.mjs'
import { difference } from '../support/answer.mjs'
import { generated } from '../support/contest.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { time } from '../support/timing.mjs'
import { addTables } from '../tpch/queries.mjs'

const ROWS_PER_SCALE = 5_000_000

/** A row each 10 milliseconds, at some time within them, over 100 symbols. */
const ticks = (rows: number) => `
  select timestamp '2024-01-02' + to_microseconds(i * 10000 + cast(hash(i) % 10000 as integer)) as ts,
    'S' || hash('symbol' || i) % 100 as symbol,
    cast(hash(-i, 'price') % 100000 as double) / 100 as price
  from range(${rows}) as t(i)`

const window = { orderBy: 'ts', partitionBy: 'symbol', aggregates: { value: 'max(price)' } } as const
const BY_TIME = 'partition by symbol order by ts'
const matches = (pattern: DataStream) => pattern.withColumnsSql('epoch_ms(last_event_timestamp) % 1000 as value')

/** Each gives a column `value`, which is counted and summed, so that handing rows over is not what is timed. */
const JOBS: [label: string, methods: (ticks: OrderedStream) => DataStream, sql: string][] = [
  [
    'shift',
    (ticks) => ticks.shift(1, { by: 'symbol' }).rename({ price: 'value' }),
    `select lag(price) over (${BY_TIME}) as value from ticks`,
  ],
  [
    'Tumbling, 1 minute',
    (ticks) => ticks.windowedTransform({ ...window, type: 'tumbling', size: '1 minute' }),
    "select max(price) as value from ticks group by time_bucket(interval '1 minute', ts), symbol",
  ],
  [
    'Tumbling, on each event',
    (ticks) => ticks.windowedTransform({ ...window, type: 'tumbling', size: '1 minute' }, 'onEvent'),
    "select max(price) over (partition by symbol, time_bucket(interval '1 minute', ts) order by ts) as value from ticks",
  ],
  [
    'Hopping, 5 minutes by 1',
    (ticks) => ticks.windowedTransform({ ...window, type: 'hopping', size: '5 minutes', hop: '1 minute' }),
    'select max(price) as value from ticks, range(5) as hops(back) group by epoch_us(ts) // 60000000 - back, symbol',
  ],
  [
    'Sliding, 1 minute',
    (ticks) => ticks.windowedTransform({ ...window, type: 'sliding', sizeBefore: '1 minute' }),
    `select max(price) over (${BY_TIME} range interval '59999999 microseconds' preceding) as value from ticks`,
  ],
  [
    'Session, 3 seconds',
    (ticks) => ticks.windowedTransform({ ...window, type: 'session', timeout: '3 seconds' }),
    `with gaps as (select *, ts > lag(ts) over (${BY_TIME}) + interval '3 seconds' as opens from ticks),
     sessions as (select *, count(*) filter (opens) over (${BY_TIME}) as session from gaps)
     select max(price) as value from sessions group by symbol, session`,
  ],
  [
    'Pattern of fixed conditions',
    (ticks) =>
      matches(
        ticks.patternRecognize(
          'ts',
          [
            ['low', 'price < 100'],
            ['high', 'price > 900'],
          ],
          '30 seconds',
          'symbol',
        ),
      ),
    `select epoch_ms(high.ts) % 1000 as value
     from (from ticks where price < 100) low asof join (from ticks where price > 900) high
       on low.symbol = high.symbol and low.ts < high.ts
     where high.ts <= low.ts + interval '30 seconds'`,
  ],
  [
    'Pattern that reads an earlier event',
    (ticks) =>
      matches(
        ticks.patternRecognize(
          'ts',
          [
            ['low', 'price < 100'],
            ['rise', 'price > low.price * 12'],
          ],
          '30 seconds',
          'symbol',
        ),
      ),
    // The equal buckets spare DuckDB a comparison of every two rows of a symbol.
    `select epoch_ms(min(rise.ts)) % 1000 as value
     from (select *, epoch_ms(ts) // 30000 + unnest([0, 1]) as bucket from ticks where price < 100) low
       join ticks rise
       on low.symbol = rise.symbol and epoch_ms(rise.ts) // 30000 = low.bucket
       and rise.ts > low.ts and rise.ts <= low.ts + interval '30 seconds' and rise.price > low.price * 12
     group by low.ts`,
  ],
  [
    'over: moving average',
    (ticks) =>
      ticks.withColumns({
        value: col('price')
          .avg()
          .over({ partitionBy: 'symbol', orderBy: 'ts', frame: { rows: [-19, 0] } }),
      }),
    `select avg(price) over (${BY_TIME} rows 19 preceding) as value from ticks`,
  ],
  [
    'over: best 10 of each',
    (ticks) =>
      ticks
        .filter(
          rowNumber()
            .over({ partitionBy: 'symbol', orderBy: ['price', 'desc'] })
            .le(10),
        )
        .rename({ price: 'value' }),
    'select price as value from ticks qualify row_number() over (partition by symbol order by price desc) <= 10',
  ],
]

export async function windows(options: Options) {
  const { scale, threads, runs, out } = options
  const size = Math.ceil(scale * ROWS_PER_SCALE)
  const { folder, tables } = await generated(options, `series-${size}`, { ticks: ticks(size) })
  const [ours, peer] = [new Dunnart({ threads }), await DuckDB.open(threads)]
  for (const engine of [ours, peer]) await addTables(engine, folder, 'memory', tables)

  const rows = []
  for (const [label, methods, sql] of JOBS) {
    const job = methods(ours.context.table('ticks').assertSorted('ts'))
    const summary = job.agg({ n: count(), total: col('value').cast('double').sum() })
    const query = `select count(*) as n, sum(cast(value as double)) as total from (${sql})`
    ours.context.register('summary', summary)
    const found = difference(await ours.answer('from summary'), await peer.answer(query))
    if (found) process.exitCode = 1
    const own = Math.min(...(await time(label, runs, () => summary.toArray())))
    const theirs = Math.min(...(await time(`${label} in DuckDB`, runs, () => peer.run(query))))
    rows.push([label, figure(own), figure(theirs), ratio(theirs / own), found ? `**${found}**` : 'equal'])
  }
  publish(out, `windows-${size}`, [
    `## Ordered streams: ${size.toLocaleString('en')} rows in memory, 100 keys`,
    `Milliseconds, best of ${runs} after a warm-up, on ${threads} threads. DuckDB ${await peer.version()}.`,
    table(['Job', 'Dunnart', 'DuckDB', 'Ratio', 'Answers'], rows),
  ])
  await Promise.all([ours.close(), peer.close()])
}
