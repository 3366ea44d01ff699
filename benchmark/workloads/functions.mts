// Every function and aggregate of the registry beside DuckDB's, in memory, on distinct and on repeated values.

import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { entries } from '../../scripts/function-reference.mjs'
import { DuckDB } from '../engines/duckdb.mjs'
import { Dunnart } from '../engines/dunnart.mjs'
import { type Engine, quote } from '../engines/engine.mjs'
import { type Case, casesOf, columnsOf, LANGUAGE, NARROW, rowsQuery } from '../functions/cases.mjs'
import type { Options } from '../options.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { geometricMean } from '../support/timing.mjs'

const ROWS_PER_SCALE = 10_000_000

/** How many different rows the repetitive table has. */
const REPEATED = 1000

/** Every case starts on this many rows, which are enough for all of DuckDB's threads on a small machine. */
const FEWER_ROWS = 1_000_000

/** A case goes on to all the rows if one run of both engines should then take no longer. */
const CASE_MS = 500

/** An engine that has spent this long on a case does not run it again. */
const REPEAT_MS = 40

/** Milliseconds on the clock, and of the processor. */
interface Timing {
  wall: number
  cpu: number
}

interface Result {
  of: Case
  input: string
  rows: number
  ours: Timing
  theirs?: Timing
}

async function fastest(engine: Engine, sql: string, runs: number, patience: number): Promise<Timing> {
  const best = { wall: Infinity, cpu: Infinity }
  for (let run = 0, spent = 0; run < runs && spent < patience; run++) {
    const [start, before] = [performance.now(), process.cpuUsage()]
    await engine.answer(sql)
    const [wall, { user, system }] = [performance.now() - start, process.cpuUsage(before)]
    best.wall = Math.min(best.wall, wall)
    best.cpu = Math.min(best.cpu, (user + system) / 1000)
    spent += wall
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

function report(count: number, results: Result[], isSurvey: boolean): string[] {
  const gain = ({ ours, theirs }: Result) => theirs!.wall / ours.wall
  const compared = results.filter(({ theirs }) => theirs).toSorted((a, b) => gain(a) - gain(b))
  const alone = results.filter(({ theirs }) => !theirs).toSorted((a, b) => b.ours.wall - a.ours.wall)
  const line = ({ of, input, rows, ours, theirs }: Result) => [
    `\`${of.call.replaceAll('|', '\\|')}\`, ${input}`,
    rows.toLocaleString('en'),
    figure(ours.wall),
    ...(theirs ? [figure(theirs.wall), ratio(theirs.wall / ours.wall), ratio(theirs.cpu / ours.cpu)] : []),
  ]
  const fewer = results.filter(({ rows }) => rows < count).length
  const shortcuts = `A case that takes over ${REPEAT_MS} ms is run once. ${fewer} that are slow or have wide inputs ran on fewer rows.`
  return [
    `## Functions on ${count.toLocaleString('en')} rows in memory`,
    `Geometric mean over ${compared.length} cases: ${ratio(geometricMean(compared.map(gain)))} DuckDB.`,
    ...(isSurvey ? [shortcuts] : []),
    table(
      ['Call, input', 'Rows', 'Dunnart (ms)', 'DuckDB (ms)', 'Ratio', 'Ratio of CPU time'],
      [...compared, ...alone].map(line),
    ),
  ]
}

export async function functions(options: Options) {
  const { scale, threads, runs } = options
  const count = Math.ceil(scale * ROWS_PER_SCALE)
  const known = [...casesOf(await entries()), ...LANGUAGE]
  const cases = options.chosen(known, ({ name }) => name)
  // Cases that were asked for by name get every run, on all the rows.
  const isSurvey = cases.length === known.length
  const patience = isSurvey ? REPEAT_MS : Infinity
  const [dunnart, duckdb] = [new Dunnart({ threads }), await DuckDB.open(threads)]
  const faults: string[] = []
  const file = join(options.data, `functions-${process.pid}.parquet`)
  mkdirSync(options.data, { recursive: true })

  async function timeAll(some: Case[], input: string, rows: number): Promise<Result[]> {
    if (some.length === 0) return []
    const source = rowsQuery(rows, input === 'repeated' ? REPEATED : rows)
    await duckdb.execute(`create or replace table t as select ${columnsOf(some)} from (${source})`)
    await duckdb.execute(`copy t to ${quote(file)}`)
    await dunnart.execute('drop table if exists t')
    await dunnart.execute(`create table t as from read_parquet(${quote(file)})`).finally(() => rmSync(file))
    const timed: Result[] = []
    for (const of of some) {
      try {
        const sql = await queryOf(dunnart, of)
        const ours = await fastest(dunnart, sql, runs, patience)
        const theirs = await fastest(duckdb, sql, runs, patience).catch((error) =>
          of.shared ? Promise.reject(error) : null,
        )
        timed.push({ of, input, rows, ours, ...(theirs && { theirs }) })
      } catch (error) {
        faults.push(`- \`${of.call}\`, ${input}: ${(error as Error).message.split('\n')[0]}`)
      }
    }
    return timed
  }

  const goesOn = ({ of, rows, ours, theirs }: Result) =>
    rows < count &&
    (ours.wall + (theirs?.wall ?? 0)) * (count / rows) <= CASE_MS &&
    columnsOf([of]).every((name) => NARROW.includes(name))
  const results: Result[] = []
  for (const input of ['distinct', 'repeated']) {
    const first = await timeAll(cases, input, isSurvey ? Math.min(count, FEWER_ROWS) : count)
    const quick = first.filter(goesOn).map(({ of }) => of)
    results.push(...first.filter((result) => !goesOn(result)), ...(await timeAll(quick, input, count)))
  }
  await Promise.all([dunnart.close(), duckdb.close()])

  publish(options.out, `functions-${count}`, [
    ...report(count, results, isSurvey),
    ...(faults.length > 0 ? [`These cases failed:\n\n${faults.join('\n')}`] : []),
  ])
  if (faults.length > 0) process.exitCode = 1
}
