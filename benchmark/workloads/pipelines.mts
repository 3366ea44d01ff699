// The pipeline language: what its parser and checker cost, and its plans beside the same queries in SQL.

import { Context } from 'dunnart'
import { run } from 'dunnart/pipeline'
import { check } from '../../lib/pipeline/check/pipeline.js'
import { parse } from '../../lib/pipeline/parse/steps.js'
import { DuckDB } from '../engines/duckdb.mjs'
import type { Options } from '../options.mjs'
import { generated } from '../support/contest.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { median, time } from '../support/timing.mjs'
import { tableFile } from '../tpch/queries.mjs'

const ROWS_PER_SCALE = 10_000_000
const CALLS_PER_SAMPLE = 100
const SAMPLES = 15

const sales = (count: number) => `
  select i::integer as id, (hash(i) % 1000)::integer as shop, 'kind ' || hash(i, 1) % 12 as kind,
    nullif((hash(i, 2) % 50)::integer, 0) as qty, (hash(i, 3) % 1000000)::double / 4 as price
  from range(${count}) as t(i)`
const SHOPS = `select i::integer as shop, 'region ' || i % 7 as region from range(1000) as t(i)`

/** Each pipeline, and the SQL that one would write for it. Every answer is small, and has a fixed order. */
const QUERIES: Record<string, [pipeline: string, sql: string]> = {
  'Top five': ['sort [price] descending, [id] then take 5', 'select * from sales order by price desc, id limit 5'],
  'Last five': [
    'sort [price], [id] then take_last 5',
    'select * from (from sales order by price desc, id desc limit 5) order by price, id',
  ],
  'Filter and summarize': [
    'keep where [qty] > 10 then add [paid] as [qty] * [price] then summarize [paid] as total([paid]), [n] as row_count() by [kind]',
    'select kind, sum(qty * price) as paid, count(*) as n from sales where qty > 10 group by kind order by kind',
  ],
  'Join and summarize': [
    'join shops by [shop] then summarize [top] as largest([price]) by [region]',
    'select region, max(price) as top from sales left join shops using (shop) group by region order by region',
  ],
  'Best of each group': [
    'sort [price] descending, [id] then take 2 by [kind]',
    'from sales qualify row_number() over (partition by kind order by price desc, id) <= 2 order by price desc, id',
  ],
  'Running total': [
    'sort [id] then add [sum] as running_total([price]) by [shop] then summarize [top] as largest([sum]) by [kind]',
    `select kind, max(sum) as top from (
       select kind, sum(price) over (partition by shop order by id rows unbounded preceding) as sum from sales
     ) group by kind order by kind`,
  ],
  'Lengthen and summarize': [
    'lengthen [qty, shop] then summarize [top] as largest([value]) by [name]',
    `select name, max(value) as top from sales unpivot include nulls (value for name in (qty, shop))
     group by name order by name`,
  ],
}

const TWENTY_STEPS = `sales
  then keep where [qty] is not missing and [price] > 0 and [kind] not in {"kind 3", "kind 7"}
  then join shops by [shop] unmatched "none"
  then fill_missing [region] as "unknown"
  then add [paid] as [qty] * [price], [label] as join_text(upper([region]), ": ", [kind])
  then add [size] as when([paid] > 1000, "large", [paid] > 100, "medium", otherwise "small")
  then rename [number] as [id]
  then sort [number]
  then add [so far] as running_total([paid]), [step] as [paid] - previous([paid]) by [shop]
  then add [smooth] as rolling(average([paid]), 7) by [shop]
  then drop_missing [step, smooth]
  then keep where any name starts "s" and kind is "number" as value > 10
  then add [place] as rank([paid] descending) by [region]
  then sort [place], [number] descending
  then take 100 by [region] with ties
  then pick all_but [label, qty]
  then summarize [paid] as total([paid]), [usual] as median([smooth]) by [region, size]
  then lengthen [paid, usual] as name [measure], value [amount]
  then widen name [size], value [amount] by [region, measure] missing 0 giving [small, medium, large]
  then sort [large] descending
  then take 10`

/** As text, in which the engines' ways of giving an integer do not differ. */
const spelt = (rows: object[]) => JSON.stringify(rows.map((row) => Object.entries(row).map(String)))

async function race(options: Options, count: number) {
  const { threads, runs } = options
  const { folder, tables: names } = await generated(options, `sales-${count}`, { sales: sales(count), shops: SHOPS })
  const [ctx, duckdb] = [new Context({ threads }), await DuckDB.open(threads)]
  for (const name of names) {
    ctx.register(name, await ctx.readParquet(tableFile(folder, name)).compute())
    await duckdb.addTable(name, tableFile(folder, name), 'memory')
  }
  const tables = Object.fromEntries(names.map((name) => [name, ctx.table(name)]))
  const rows = []
  for (const [label, [steps, sql]] of Object.entries(QUERIES)) {
    const ways = [
      async () => (await run(`sales then ${steps}`, tables)).toArray(),
      () => ctx.sql(sql).toArray(),
      () => duckdb.run(sql),
    ]
    const [answers, times] = [new Set<string>(), [] as number[]]
    for (const way of ways) {
      answers.add(spelt(await way()))
      times.push(Math.min(...(await time(label, count < 100_000 ? 10 * runs : runs, way))))
    }
    if (answers.size > 1) process.exitCode = 1
    const [own, ...others] = times as [number, number, number]
    const beside = others.flatMap((other) => [figure(other), ratio(other / own)])
    rows.push([
      `${label}, ${count.toLocaleString('en')} rows`,
      figure(own),
      ...beside,
      answers.size > 1 ? '**differ**' : 'equal',
    ])
  }
  const schemas = new Map(await Promise.all(names.map(async (name) => [name, await ctx.table(name).schema()] as const)))
  await Promise.all([ctx.close(), duckdb.close()])
  return { rows, schemas }
}

export async function pipelines(options: Options) {
  const small = await race(options, 1000)
  const samples = await time('parse and check', SAMPLES, async () => {
    for (let call = 0; call < CALLS_PER_SAMPLE; call++) check(parse(TWENTY_STEPS), small.schemas)
  })
  const large = await race(options, Math.ceil(options.scale * ROWS_PER_SCALE))
  publish(options.out, 'pipelines', [
    '## Pipelines',
    `Parsing and checking 20 steps takes ${figure(median(samples) / CALLS_PER_SAMPLE)} ms, the median of ${SAMPLES} samples.`,
    `Milliseconds from the text to rows in hand, the best after a warm-up, in memory, on ${options.threads} threads.`,
    table(['Query', 'Pipeline', 'As SQL', 'Ratio', 'DuckDB', 'Ratio', 'Answers'], [...small.rows, ...large.rows]),
  ])
}
