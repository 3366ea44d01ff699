// Live tables beside Deephaven, on the trades and quotes of the as-of workload, and the cost of a small cycle.

import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { type Case, CASES, CYCLE_ROWS, type Result } from '../live/cases.mjs'
import { BUILDS, type default as growth, type Growth, SMALL_CYCLE_ROWS, TOUCHED_KEYS } from '../live/growth.mjs'
import type { default as trial, Trial } from '../live/trial.mjs'
import type { Options } from '../options.mjs'
import { callInChild } from '../support/child.mjs'
import { generated } from '../support/contest.mjs'
import { javaEnvironment } from '../support/java.mjs'
import { pythonEnvironment } from '../support/python.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { tableFile } from '../tpch/queries.mjs'
import { ROWS_PER_SCALE, ticks } from './as-of.mjs'

const SMALL_TABLE_ROWS = 100_000
const LARGE_ROWS_PER_SCALE = 10_000_000
const MANY_KEYS = 10_000

const own = (name: string) => new URL(`../live/${name}`, import.meta.url)
const counted = (count: number) => count.toLocaleString('en')
const best = ({ times }: Result) => Math.min(...times)

async function deephaven(setup: Trial, cases: Case[]): Promise<Result[]> {
  const python = join(pythonEnvironment('deephaven-server'), 'python')
  const args = [fileURLToPath(own('deephaven_peer.py')), JSON.stringify({ ...setup, cases, cycleRows: CYCLE_ROWS })]
  const { stdout } = await promisify(execFile)(python, args, { env: javaEnvironment(), maxBuffer: Infinity })
  return JSON.parse(stdout)
}

async function besideDeephaven(options: Options, cases: Case[]): Promise<string[]> {
  const count = Math.ceil(options.scale * ROWS_PER_SCALE)
  // Deephaven keeps instants as integers, but timestamps without a zone as objects.
  const instants = (value: string) => `select * replace (ts::timestamptz as ts) from (${ticks(count, value)})`
  const { folder, tables } = await generated(options, `instants-${count}`, {
    trades: instants('price'),
    quotes: instants('bid'),
  })
  const { threads, runs } = options
  const setup = {
    files: tables.map((name) => tableFile(folder, name)),
    names: cases.map(({ name }) => name),
    threads,
    runs,
  }
  const ours = await callInChild<typeof trial>(own('trial.mts'), setup)
  const theirs = await deephaven(setup, cases)

  const all = cases.map((each, at) => ({ ...each, mine: ours[at]!, peer: theirs[at]! }))
  const [tickers, joins] = [all.filter(({ isTicking }) => isTicking), all.filter(({ isTicking }) => !isTicking)]
  const fasterJoin = Math.min(...joins.map(({ peer }) => best(peer)))
  const joinRows = joins.map(({ label, mine, peer }) => [
    label,
    figure(best(mine)),
    figure(best(peer)),
    ratio(fasterJoin / best(mine)),
  ])
  const tickRows = tickers.map(({ label, mine, peer }) => [
    label,
    figure(best(mine)),
    figure(best(peer)),
    ratio(best(peer) / best(mine)),
    figure(Math.min(...mine.feeding)),
  ])
  const faults = all
    .filter(({ mine, peer }) => mine.rows !== peer.rows || !(Math.abs(mine.sum / peer.sum - 1) < 1e-9))
    .map(
      ({ name, mine, peer }) =>
        `**${name}:** ${mine.rows} rows sum to ${mine.sum}, but Deephaven's ${peer.rows} to ${peer.sum}.`,
    )
  if (faults.length > 0) process.exitCode = 1
  return [
    `## Live tables: ${counted(count)} trades and as many quotes, 28 pairs of keys`,
    `Milliseconds, best of ${runs} after a warm-up, on ${threads} threads.`,
    table(['Static', 'Dunnart', 'Deephaven', "Ratio to Deephaven's faster"], joinRows),
    table([`A cycle of ${counted(CYCLE_ROWS)} rows`, 'Dunnart', 'Deephaven', 'Ratio', 'add()'], tickRows),
    "Deephaven's rows are in its memory from the start, and it gets the faster of two runs: told that they are append-only, and not.",
    'Copying ours in from JavaScript is add(), which is not in the ratio.',
    ...(faults.length > 0 ? faults : ["Every answer equals Deephaven's."]),
  ]
}

async function smallCycles({ scale, threads, runs }: Options): Promise<string[]> {
  async function compared(build: Growth['build'], sizes: Pick<Growth, 'rows' | 'keys'>[]) {
    const times = sizes.map(() => Infinity)
    for (let run = 0; run < runs; run++) {
      for (const [at, size] of sizes.entries())
        times[at] = Math.min(
          times[at]!,
          await callInChild<typeof growth>(own('growth.mts'), { build, threads, ...size }),
        )
    }
    return [build, ...times.map(figure), ratio(times[1]! / times[0]!)]
  }
  const lengths = [SMALL_TABLE_ROWS, Math.ceil(scale * LARGE_ROWS_PER_SCALE)]
  const byLength = []
  for (const build of Object.keys(BUILDS) as Growth['build'][]) {
    byLength.push(
      await compared(
        build,
        lengths.map((rows) => ({ rows, keys: TOUCHED_KEYS })),
      ),
    )
  }
  const counts = [TOUCHED_KEYS, MANY_KEYS]
  const byKeys = await compared(
    'partitionBy, update, merge',
    counts.map((keys) => ({ rows: SMALL_TABLE_ROWS, keys })),
  )
  return [
    `## A cycle of ${counted(SMALL_CYCLE_ROWS)} rows in ${TOUCHED_KEYS} keys`,
    `Median milliseconds, in the best of ${runs} processes.`,
    table(['Rows in the table', ...lengths.map(counted), 'Growth'], byLength),
    table(['Constituents', ...counts.map(counted), 'Growth'], [byKeys]),
  ]
}

export async function live(options: Options) {
  const chosen = options.chosen([...CASES.map(({ name }) => name), 'small-cycles'], String)
  const cases = CASES.filter(({ name }) => chosen.includes(name))
  publish(options.out, `live-${options.scale}`, [
    ...(cases.length > 0 ? await besideDeephaven(options, cases) : []),
    ...(chosen.includes('small-cycles') ? await smallCycles(options) : []),
  ])
}
