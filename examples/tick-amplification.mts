// The same column, computed by group and by partition, and how many rows each way reports in a cycle:
// `npx tsx examples/tick-amplification.mts`. One new element changes a whole array, but only one row of a constituent.

import { listen, UpdateGraph } from 'dunnart/live'
import { table } from '../benchmark/support/report.mjs'

const SHOWN_CYCLES = [1, 4, 7, 30, 300]

await using graph = new UpdateGraph({ manual: true })

// A row each second, in three groups.
const source = graph.timeTable('PT1s').update('G = ii % 3', 'V = ii')
const tables = {
  source,
  'groupBy, update, ungroup': source.groupBy('G').update('W = V * 2').ungroup(),
  'partitionBy, update, merge': source.partitionBy('G').proxy().update('W = V * 2').target.merge(),
}

const counts = Object.entries(tables).map(([name, each]) => {
  const rows: number[] = []
  listen(each, (update) => rows.push(update.count('added') + update.count('modified')))
  return { name, rows }
})

for (let cycle = 0; cycle < SHOWN_CYCLES.at(-1)!; cycle++) await graph.step()

const lines = counts.map(({ name, rows }) => [name, ...SHOWN_CYCLES.map((cycle) => String(rows[cycle - 1]))])
console.log(table(['Rows added or modified in cycle', ...SHOWN_CYCLES.map(String)], lines))
