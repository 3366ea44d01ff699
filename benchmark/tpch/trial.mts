// One engine's turn at some queries. Each turn has a process to itself, so engines never compete for memory or cores.

import { existsSync, readFileSync } from 'node:fs'
import { type EngineName, ENGINES, type Source } from '../engines/engine.mjs'
import type { Answer } from '../support/answer.mjs'
import { callInChild } from '../support/child.mjs'
import { status } from '../support/progress.mjs'
import { time } from '../support/timing.mjs'
import { addTables, pastTheLimit, type Query } from './queries.mjs'

export interface Trial {
  engine: EngineName
  threads: number
  folder: string
  /** Those of TPC-H, unless given. */
  tables?: string[]
  source: Source
  queries: Query[]
  /** Timed runs of each query, after the one that gives its answer and warms it up. */
  runs: number
}

export interface Outcome {
  engine: EngineName
  version: string
  loadTime: number
  /** Where `loadTime` is that of a second load, in a fresh process. */
  firstLoadTime?: number
  /** Growth of resident memory while the tables were loaded. Like `peakBytes`, it leaves Python peers out. */
  loadBytes: number
  /** The most resident memory at any time, beyond what the idle engine held. */
  peakBytes: number
  answers: Answer[]
  /** The best time of each query, in milliseconds. */
  times: number[]
}

export const runTrial = (trial: Trial) => callInChild<typeof perform>(new URL(import.meta.url), trial)

export default async function perform({
  engine: name,
  threads,
  folder,
  tables,
  source,
  queries,
  runs,
}: Trial): Promise<Outcome> {
  const { title, open } = ENGINES[name]
  const engine = await open(threads)
  const version = await engine.version()
  await engine.run('select 1')

  status(`${title}: loading`)
  const idleBytes = process.memoryUsage.rss()
  const start = performance.now()
  await addTables(engine, folder, source, tables)
  const loadTime = performance.now() - start
  const loadBytes = process.memoryUsage.rss() - idleBytes

  const answers = []
  const times = []
  for (const query of queries) {
    status(`${title}: query ${query.number}`)
    answers.push(await engine.answer(name === 'duckdb' ? pastTheLimit(query) : query.sql))
    if (runs > 0) times.push(Math.min(...(await time(`query ${query.number}`, runs, () => engine.run(query.sql)))))
  }
  status()
  const peakBytes = peakResidentBytes() - idleBytes
  await engine.close()
  return { engine: name, version, loadTime, loadBytes, peakBytes, answers, times }
}

export function peakResidentBytes(): number {
  // On Linux, maxRSS starts from the parent's size, which would hide a small peak.
  const report = existsSync('/proc/self/status') ? readFileSync('/proc/self/status', 'utf8') : ''
  return Number(/VmHWM:\s*(\d+)/.exec(report)?.[1] ?? process.resourceUsage().maxRSS) * 1024
}
