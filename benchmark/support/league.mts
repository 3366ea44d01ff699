// Many queries over tables in memory, beside DuckDB, with every answer checked and the worst ratios first.

import { type Engine, ENGINES } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { addTables } from '../tpch/queries.mjs'
import { type Answer, difference } from './answer.mjs'
import { checksum } from './checksum.mjs'
import { callInChild } from './child.mjs'
import type { Tables } from './contest.mjs'
import { sortedAnswer } from './ordering.mjs'
import { status } from './progress.mjs'
import { figure, ratio, table } from './report.mjs'
import { geometricMean, sum, time, timeAndUndo } from './timing.mjs'

export interface NamedQuery {
  name: string
  sql: string
  /** A large result is timed into a table of the engine's own, and checked by a checksum, which may cover its order. */
  stored?: 'unordered' | 'ordered'
}

/** Queries, and the tables that must be in memory for them. */
export interface Heat extends Tables {
  queries: NamedQuery[]
}

interface Turn extends Heat {
  engine: 'dunnart' | 'duckdb'
  threads: number
  runs: number
}

interface Result {
  /** The best, in milliseconds. It is missing if the query failed. */
  time?: number
  answer?: Answer
  limit?: number | undefined
  failure?: string
}

/** Gives the sections of a report. Each engine has a process for each heat, so one copy of its tables is held at a time. */
export async function league({ threads, runs }: Options, heats: Heat[]): Promise<string[]> {
  const lines = []
  const faults = []
  let versions = ''
  for (const heat of heats.filter(({ queries }) => queries.length > 0)) {
    const turn = (engine: Turn['engine']) =>
      callInChild<typeof takeTurn>(new URL(import.meta.url), { ...heat, engine, threads, runs })
    const [dunnart, duckdb] = [await turn('dunnart'), await turn('duckdb')]
    versions = `Dunnart ${dunnart.version}, DuckDB ${duckdb.version}`
    for (const [i, { name }] of heat.queries.entries()) {
      const [ours, theirs] = [dunnart.results[i]!, duckdb.results[i]!]
      const fault = ours.failure ?? theirs.failure ?? difference(ours.answer!, theirs.answer!, { limit: theirs.limit })
      if (fault) faults.push(`**Query ${name}:** ${fault}`)
      if (ours.time && theirs.time) lines.push({ name, ours: ours.time, theirs: theirs.time })
    }
  }
  if (faults.length > 0) process.exitCode = 1

  const row = (name: string, ours: number, theirs: number) => [name, figure(ours), figure(theirs), ratio(theirs / ours)]
  const sorted = lines.toSorted((a, b) => a.theirs / a.ours - b.theirs / b.ours)
  const [own, peer] = [sorted.map(({ ours }) => ours), sorted.map(({ theirs }) => theirs)]
  return [
    `Milliseconds, in memory, best of ${runs} after a warm-up, on ${threads} threads. ${versions}.`,
    table(
      ['Query', 'Dunnart', 'DuckDB', 'Ratio'],
      [
        ...sorted.map(({ name, ours, theirs }) => row(name, ours, theirs)),
        row('Total', sum(own), sum(peer)),
        row(`Geometric mean of ${lines.length}`, geometricMean(own), geometricMean(peer)),
      ],
    ),
    ...(faults.length > 0 ? faults : ["Every answer equals DuckDB's."]),
  ]
}

export default async function takeTurn({ engine: name, threads, runs, folder, tables, queries }: Turn) {
  const { title, open } = ENGINES[name]
  const engine = await open(threads)
  status(`${title}: loading`)
  const isRead = (each: string) => queries.some(({ sql }) => new RegExp(`\\b${each}\\b`, 'i').test(sql))
  await addTables(engine, folder, 'memory', tables.filter(isRead))
  const results: Result[] = []
  for (const query of queries) {
    status(`${title}: query ${query.name}`)
    const result = (query.stored ? timeStored : timeFetched)(engine, query, runs, name === 'duckdb')
    results.push(await result.catch((error) => ({ failure: `${title} failed: ${error.message}` })))
  }
  status()
  const version = await engine.version()
  await engine.close()
  return { version, results }
}

async function timeFetched(engine: Engine, { name, sql }: NamedQuery, runs: number, isOracle: boolean) {
  const { expected, limit } = isOracle ? await sortedAnswer(engine, sql) : { expected: await engine.answer(sql) }
  return { answer: expected, limit, time: Math.min(...(await time(name, runs, () => engine.run(sql)))) }
}

async function timeStored(engine: Engine, { sql, stored }: NamedQuery, runs: number, isOracle: boolean) {
  const store = () => engine.execute(`create table answer as ${sql}`)
  const drop = () => engine.execute('drop table answer')
  await store()
  // DuckDB can store a sorted result out of order, so it is told the order again.
  const window = isOracle ? `(${sql.slice(sql.lastIndexOf('order by'))})` : '()'
  const answer = await checksum(engine, 'answer', stored === 'ordered' ? window : undefined).finally(drop)
  return { answer, time: Math.min(...(await timeAndUndo(runs, store, drop))) }
}
