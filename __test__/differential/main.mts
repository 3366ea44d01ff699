// `npm run fuzz`: runs random queries, then groups and shrinks those that went wrong.

import { availableParallelism } from 'node:os'
import { parseArgs } from 'node:util'
import { callInChild } from '../../benchmark/support/child.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { fuzz, repro, total } from './fuzz.mjs'
import type { Finding, Tally } from './hunt.mjs'
import { OUTCOMES } from './round.mjs'
import type shrink from './shrink.mjs'
import { symptom } from './shrink.mjs'
import { type Size, SIZES } from './sizes.mjs'

const USAGE = `Usage: npm run fuzz -- [options]

  --from SEED   the first seed; each seed is one query         0
  --queries N   how many                                       10000
  --size SIZE   of the tables: tiny, small, large              tiny
  --ways N      how many of our ways each query takes, in turn all
  --jobs N      processes                                      all cores
  --show LIST   outcomes to list: ${Object.keys(OUTCOMES).slice(3).join(', ')}  fault
  --shrink N    queries to shrink and show for each symptom    3
  --keep DIR    leaves the last tables there, as Parquet`

const SECONDS_BETWEEN_REPORTS = 10
const MOST_FAULTS_ANNOUNCED = 50

function parseOptions() {
  const text = { type: 'string' } as const
  const names = ['from', 'queries', 'size', 'ways', 'jobs', 'show', 'shrink', 'keep']
  const { values } = parseArgs({ options: Object.fromEntries(names.map((name) => [name, text])) })
  const integer = (name: string, least: number, fallback: number) => {
    const value = values[name] === undefined ? fallback : Number(values[name])
    if (Number.isInteger(value) && value >= least) return value
    throw new Error(`--${name} takes an integer from ${least}, not "${values[name]}"`)
  }
  const { size = 'tiny', show = 'fault', keep } = values
  if (!Object.hasOwn(SIZES, size)) throw new Error(`there is no size "${size}"`)
  return {
    size: size as Size,
    from: integer('from', 0, 0),
    queries: integer('queries', 1, 10_000),
    ways: integer('ways', 1, Object.keys(SIZES.tiny.ways).length),
    jobs: integer('jobs', 1, availableParallelism()),
    shown: show.split(','),
    shrunk: integer('shrink', 0, 3),
    folder: keep,
  }
}

let options: ReturnType<typeof parseOptions>
try {
  options = parseOptions()
} catch (error) {
  console.error(process.argv.includes('--help') ? USAGE : `${(error as Error).message}\n\n${USAGE}`)
  process.exit(process.argv.includes('--help') ? 0 : 2)
}
const { size, queries, shown, shrunk } = options

const start = performance.now()
const elapsed = () => (performance.now() - start) / 1000
const count = (n: number) => n.toLocaleString('en')
let [ticks, announced] = [0, 0]

function onProgress(tally: Tally) {
  if (++ticks % SECONDS_BETWEEN_REPORTS > 0) return
  const rate = Math.round(total(tally) / elapsed())
  console.error(`${count(total(tally))} of ${count(queries)}, ${rate} a second, ${tally.fault ?? 0} wrong`)
}

function onFinding(finding: Finding) {
  const isNews = finding.outcome === 'fault' && announced++ < MOST_FAULTS_ANNOUNCED
  if (isNews) console.error(`${repro(size, finding)}  # ${symptom(finding)}`)
}

const { tally, findings } = await fuzz({ ...options, onProgress, onFinding })
const seconds = Math.round(elapsed())

const groups = new Map<string, Finding[]>()
for (const finding of findings.toSorted((a, b) => a.sql.length - b.sql.length)) {
  if (!shown.includes(finding.outcome)) continue
  if (!groups.has(symptom(finding))) groups.set(symptom(finding), [])
  groups.get(symptom(finding))!.push(finding)
}
for (const [name, group] of groups) {
  console.log(`\n== ${count(group.length)} × ${name}`)
  for (const finding of await shrunken(group.slice(0, Math.max(1, shrunk)))) {
    console.log(
      `\n${repro(size, finding)}\n${finding.sql}\n${[finding.way, finding.detail].filter(Boolean).join(': ')}`,
    )
  }
}

console.log(`\n${count(total(tally))} queries in ${seconds} seconds:`)
for (const [outcome, meaning] of Object.entries(OUTCOMES)) {
  console.log(`${count(tally[outcome as keyof Tally] ?? 0).padStart(11)} ${meaning}`)
}
if (tally.fault) process.exitCode = 1

/** Each as small as it got before the time ran out, or an engine crashed. */
async function shrunken(examples: Finding[]): Promise<Finding[]> {
  const smallest = new Map(examples.map((finding) => [finding.seed, finding]))
  const survivable = examples.filter(({ detail }) => !/^(no answer|the process)/.test(detail ?? ''))
  if (shrunk > 0 && survivable.length > 0) {
    const signal = AbortSignal.timeout(survivable.length * SIZES[size].seconds * 1000)
    const onNews = (finding: Finding) => smallest.set(finding.seed, finding)
    const input = { size, findings: survivable, folder: scratchFolder() }
    await callInChild<typeof shrink>(new URL('shrink.mts', import.meta.url), input, {}, { signal, onNews }).catch(
      (error) => console.error(`Shrinking stopped early: ${error.message}`),
    )
  }
  return [...smallest.values()]
}
