// Every function and aggregate of the registry beside DuckDB's, in memory, on distinct and on repeated values.

import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { entries } from '../../scripts/function-reference.mjs'
import { DuckDB } from '../engines/duckdb.mjs'
import { Dunnart } from '../engines/dunnart.mjs'
import { type Engine, quote } from '../engines/engine.mjs'
import { type Case, casesOf, columnsOf, LANGUAGE, rowsQuery } from '../functions/cases.mjs'
import type { Options } from '../options.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { geometricMean } from '../support/timing.mjs'

const ROWS_PER_SCALE = 10_000_000

/** How many different rows the repetitive table has. */
const REPEATED = 1000

async function fastest(engine: Engine, sql: string, runs: number): Promise<number> {
  let best = Infinity
  for (let run = 0; run < runs; run++) {
    const start = performance.now()
    await engine.answer(sql)
    best = Math.min(best, performance.now() - start)
  }
  return best
}

/** Neither engine can answer this without every value, and it costs little beside them. */
function consumer(type: string): (call: string) => string {
  if (/\[\]$|^MAP/.test(type)) return (call) => `max(${type.endsWith(']') ? 'len' : 'cardinality'}(${call}))`
  if (type.startsWith('STRUCT')) return (call) => `count(${call})`
  if (type === 'VARCHAR') return (call) => `max(strlen(${call}))`
  if (type === 'BLOB') return (call) => `max(octet_length(${call}))`
  return type === 'BOOLEAN' ? (call) => `count_if(${call})` : (call) => `max(${call})`
}

async function queryOf(dunnart: Dunnart, { call, kind }: Case): Promise<string> {
  const from = kind === 'aggregate' ? 'from t group by bucket' : 'from t'
  const { columns } = await dunnart.answer(`select ${call} as v ${from} limit 0`)
  const consume = consumer(columns[0]!.type)
  return kind === 'scalar'
    ? `select ${consume(`(${call})`)} from t`
    : `select ${consume('v')} from (select ${call} as v ${from})`
}

export async function functions(options: Options) {
  const { scale, threads, runs } = options
  const count = Math.ceil(scale * ROWS_PER_SCALE)
  const cases = options.chosen([...casesOf(await entries()), ...LANGUAGE], ({ name }) => name)
  const [dunnart, duckdb] = [new Dunnart({ threads }), await DuckDB.open(threads)]
  const results: { label: string; ours: number; theirs: number }[] = []
  const faults: string[] = []
  const file = join(options.data, `functions-${process.pid}.parquet`)
  mkdirSync(options.data, { recursive: true })

  for (const [input, distinct] of Object.entries({ distinct: count, repeated: REPEATED })) {
    // Only the columns of the cases at hand are in memory, or on the disk.
    for (const columns of new Set(cases.map(columnsOf))) {
      await duckdb.execute(`create or replace table t as select ${columns} from (${rowsQuery(count, distinct)})`)
      await duckdb.execute(`copy t to ${quote(file)}`)
      await dunnart.execute(`create or replace table t as from read_parquet(${quote(file)})`)
      rmSync(file)
      for (const each of cases.filter((it) => columnsOf(it) === columns)) {
        try {
          const sql = await queryOf(dunnart, each)
          const ours = await fastest(dunnart, sql, runs)
          const theirs = await fastest(duckdb, sql, runs).catch((error) => (each.shared ? Promise.reject(error) : NaN))
          results.push({ label: `\`${each.call.replaceAll('|', '\\|')}\`, ${input}`, ours, theirs })
        } catch (error) {
          faults.push(`- \`${each.call}\`, ${input}: ${(error as Error).message.split('\n')[0]}`)
        }
      }
    }
  }
  await Promise.all([dunnart.close(), duckdb.close()])

  const gain = ({ ours, theirs }: (typeof results)[number]) => theirs / ours
  const compared = results.filter(gain).toSorted((a, b) => gain(a) - gain(b))
  const alone = results.filter((result) => !gain(result)).toSorted((a, b) => b.ours - a.ours)
  publish(options.out, `functions-${count}`, [
    `## Functions on ${count.toLocaleString('en')} rows in memory`,
    `Geometric mean over ${compared.length} cases: ${ratio(geometricMean(compared.map(gain)))} DuckDB.`,
    table(
      ['Call, input', 'Dunnart (ms)', 'DuckDB (ms)', 'Ratio'],
      [
        ...compared.map((result) => [result.label, figure(result.ours), figure(result.theirs), ratio(gain(result))]),
        ...alone.map(({ label, ours }) => [label, figure(ours)]),
      ],
    ),
    ...(faults.length > 0 ? [`These cases failed:\n\n${faults.join('\n')}`] : []),
  ])
  if (faults.length > 0) process.exitCode = 1
}
