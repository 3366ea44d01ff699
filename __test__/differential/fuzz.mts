// Runs a range of seeds in child processes, and goes on past any query that crashes or hangs one.

import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { callInChild } from '../../benchmark/support/child.mjs'
import { range } from '../../benchmark/support/random.mjs'
import { sum } from '../../benchmark/support/timing.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import type hunt from './hunt.mjs'
import { type Finding, type Hunt, type Position, positionFile, type Tally } from './hunt.mjs'
import { type Size, SIZES } from './sizes.mjs'

export interface Campaign {
  size: Size
  from: number
  queries: number
  /** How many of the ways each query runs in. By default, all. */
  ways?: number
  jobs?: number
  /** Where the first job writes its tables. */
  folder?: string | undefined
  onFinding?(finding: Finding): void
  /** Called about once a second. */
  onProgress?(tally: Tally): void
}

export interface Report {
  tally: Tally
  /** Every query on which the engines did not simply agree. */
  findings: Finding[]
}

export const total = (tally: Tally) => sum(Object.values(tally))

export const repro = (size: Size, { seed }: Finding) => `npm run fuzz -- --size ${size} --from ${seed} --queries 1`

export async function fuzz(campaign: Campaign): Promise<Report> {
  const { size, from, queries, ways = Infinity, jobs = 1 } = campaign
  const findings: Finding[] = []
  /** One for each process, past or present. */
  const tallies: Tally[] = []
  const found = (finding: Finding) => {
    findings.push(finding)
    campaign.onFinding?.(finding)
  }

  async function work(job: Hunt) {
    mkdirSync(job.folder, { recursive: true })
    while (job.from < job.to) {
      const slot = tallies.push({}) - 1
      const stop = await supervise(job, found, (tally) => (tallies[slot] = tally))
      if (!stop) return
      tallies.push({ [stop.outcome]: 1 })
      found(stop)
      job.from = stop.seed + 1
    }
  }

  const scratch = scratchFolder()
  const border = (job: number) => from + Math.ceil((queries * job) / jobs)
  const progress = setInterval(() => campaign.onProgress?.(merged(tallies)), 1000)
  const shares = range(0, jobs - 1).map((i) => {
    const folder = (i === 0 && campaign.folder) || join(scratch, String(i))
    return work({ size, ways, from: border(i), to: border(i + 1), folder })
  })
  await Promise.all(shares).finally(() => clearInterval(progress))
  return { tally: merged(tallies), findings }
}

/** Runs one process, and gives the query that ended it early, if any did. */
async function supervise(job: Hunt, onNews: (finding: Finding) => void, onTally: (tally: Tally) => void) {
  const file = positionFile(job.folder)
  const line = () => (existsSync(file) ? readFileSync(file, 'utf8').split('\n')[0]! : '')
  const { seconds } = SIZES[job.size]
  const hung = new AbortController()
  let [last, stillFor] = ['', 0]
  const watch = setInterval(() => {
    const now = line()
    stillFor = now === last ? stillFor + 1 : 0
    last = now
    if (stillFor >= seconds) hung.abort()
    const tally = parsed(now)?.tally
    if (tally) onTally(tally)
  }, 1000)
  try {
    const module = new URL('hunt.mts', import.meta.url)
    onTally(await callInChild<typeof hunt>(module, job, {}, { signal: hung.signal, onNews }))
    return undefined
  } catch (error) {
    const position = parsed(line())
    if (position?.sql === undefined) throw error
    const { seed, way, sql, tally } = position
    onTally(tally)
    const detail = hung.signal.aborted
      ? `no answer in ${seconds} seconds`
      : `the process ${/ended.*/.exec(String(error))}`
    return { seed, sql, detail, ...(way ? { outcome: 'fault', way } : { outcome: 'lost' }) } satisfies Finding
  } finally {
    clearInterval(watch)
    rmSync(file, { force: true })
  }
}

/** Nothing, if the line was read while it was being written. */
function parsed(line: string): Position | undefined {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}

function merged(tallies: Tally[]): Tally {
  const all: Record<string, number> = {}
  for (const [outcome, count] of tallies.flatMap(Object.entries)) all[outcome] = (all[outcome] ?? 0) + count
  return all
}
