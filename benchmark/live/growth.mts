// What a small cycle costs on a small table and on a large one.

import { Context } from 'dunnart'
import { agg, type LiveTable, scoped, UpdateGraph } from 'dunnart/live'
import { Random } from '../support/random.mjs'
import { median } from '../support/timing.mjs'
import { timed } from './trial.mjs'

export const SMALL_CYCLE_ROWS = 1000
const CYCLES = 40
const FILLING_ROWS = 1_000_000
/** The keys that a small cycle brings. */
export const TOUCHED_KEYS = 10
const SCHEMA = { Time: 'DOUBLE', Key: 'INTEGER', Price: 'DOUBLE' }

export const BUILDS = {
  update: (table) => table.update('Value = Price * 1.5 + 2'),
  where: (table) => table.where('Price > 0.5'),
  aggBy: (table) => table.aggBy([agg.sum('Total = Price'), agg.max('Most = Price')], 'Key'),
  aj: (table) => table.aj(table.where('Price > 0.5'), ['Key', 'Time'], 'Bid = Price'),
  sort: (table) => table.sort('Price'),
  'partitionBy, update, merge': (table) => table.partitionBy('Key').proxy().update('Value = Price * 2').target.merge(),
} satisfies Record<string, (table: LiveTable) => LiveTable>

export interface Growth {
  build: keyof typeof BUILDS
  /** What the table holds before the small cycles. */
  rows: number
  keys: number
  threads: number
}

/** Gives the median milliseconds of a small cycle. */
export default async function growth({ build, rows, keys, threads }: Growth): Promise<number> {
  await using context = new Context({ threads })
  const [graph, random] = [new UpdateGraph({ manual: true, context }), new Random(1)]
  const input = graph.inputTable(SCHEMA)
  using result = scoped(() => BUILDS[build](input))
  let added = 0
  function add(length: number, among: number) {
    const Time = new Float64Array(length).map(() => added++)
    input.add({ Time, Key: Int32Array.from(Time, (time) => time % among), Price: Time.map(() => random.fraction()) })
  }
  for (let start = 0; start < rows; start += FILLING_ROWS) {
    add(Math.min(FILLING_ROWS, rows - start), keys)
    await graph.step()
  }
  const times = []
  while (times.length < CYCLES) {
    add(SMALL_CYCLE_ROWS, TOUCHED_KEYS)
    times.push(await timed(() => graph.step()))
  }
  // It rejects if the table has failed.
  await result.size()
  return median(times)
}
