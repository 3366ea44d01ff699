// Dunnart's turn at the cases, in a process of its own.

import { Context, type DataStream, type Table } from 'dunnart'
import { type LiveTable, scoped, UpdateGraph } from 'dunnart/live'
import { range } from '../support/random.mjs'
import { type Case, CASES, CYCLE_ROWS, type Result } from './cases.mjs'

export interface Trial {
  /** The Parquet files of the trades and of the quotes. */
  files: string[]
  names: string[]
  threads: number
  runs: number
}

/** `feeding` is what it took besides to copy the rows in from JavaScript. */
export type OwnResult = Result & { feeding: number[] }

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

async function answerOf(table: LiveTable, check: string) {
  using total = scoped(() => table.view(`sum = ${check}`).sumBy())
  return { rows: await table.size(), sum: (await total.toArray())[0]!.sum as number }
}

async function allAtOnce({ build, check }: Case, [trades, quotes]: LiveTable[]) {
  const start = performance.now()
  using result = scoped(() => build(trades!, quotes!))
  await result.size()
  return { time: performance.now() - start, feeding: 0, ...(await answerOf(result, check)) }
}

/** Gives the mean of a cycle. */
async function ticking(graph: UpdateGraph, { build, check }: Case, sides: Table[][]) {
  const schemaOf = ([first]: Table[]) => Object.fromEntries(first!.schema.map(({ name, type }) => [name, type]))
  const inputs = sides.slice(0, build.length).map((batches) => graph.inputTable(schemaOf(batches)))
  using result = scoped(() => build(inputs[0]!, inputs[1]!))
  const cycles = sides[0]!.length
  let [time, feeding] = [0, 0]
  for (let cycle = 0; cycle < cycles; cycle++) {
    feeding += await timed(() => inputs.forEach((input, side) => input.add(sides[side]![cycle]!)))
    time += await timed(() => graph.step())
  }
  for (const input of inputs) input.release()
  return { time: time / cycles, feeding: feeding / cycles, ...(await answerOf(result, check)) }
}

async function inCycles(stream: DataStream): Promise<Table[]> {
  using rows = await stream.compute()
  const cycles = range(0, Math.ceil(rows.length() / CYCLE_ROWS) - 1)
  return await Promise.all(cycles.map((cycle) => rows.limit(CYCLE_ROWS, cycle * CYCLE_ROWS).collect()))
}

export default async function trial({ files, names, threads, runs }: Trial): Promise<OwnResult[]> {
  await using context = new Context({ threads })
  const graph = new UpdateGraph({ manual: true, context })
  const streams = files.map((file) => context.readParquet(file))
  const wholes = await Promise.all(streams.map((stream) => graph.fromStream(stream)))
  const sides = await Promise.all(streams.map(inCycles))
  const results = []
  for (const each of CASES.filter(({ name }) => names.includes(name))) {
    const all = []
    while (all.length <= runs) all.push(await (each.isTicking ? ticking(graph, each, sides) : allAtOnce(each, wholes)))
    const [{ rows, sum }, warm] = [all[0]!, all.slice(1)]
    results.push({ rows, sum, times: warm.map(({ time }) => time), feeding: warm.map(({ feeding }) => feeding) })
  }
  return results
}
