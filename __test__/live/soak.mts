// Feeds rings, and makes and releases tables, for as long as it is asked to.

import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { Context } from 'dunnart'
import { agg, listen, scoped, UpdateGraph } from 'dunnart/live'

const ROWS = 5000
const SCHEMA = { Id: 'INTEGER', Part: 'INTEGER', Name: 'VARCHAR', Price: 'DOUBLE' }

export interface Soak {
  rounds: number
  /** A round lasts this many cycles, and this many milliseconds, at least. */
  cycles: number
  millis: number
}

/** Gives the resident bytes after each round. What the engine counts and never gives back would pass its memory limit. */
export default async function soak({ rounds, cycles, millis }: Soak): Promise<number[]> {
  setFlagsFromString('--expose-gc')
  const collectGarbage = runInNewContext('gc')
  await using context = new Context({ memoryLimit: '48MB' })
  const graph = new UpdateGraph({ manual: true, context })
  const ring = graph.inputTable(SCHEMA, { type: { ring: 2 * ROWS } })
  const rings = graph.partitionedInputTable(SCHEMA, { key: 'Part', type: { ring: ROWS / 2 } })
  const kept = [
    ring.update('Twice = Price * 2').where('Id % 3 > 0').sort('Price').tail(10),
    ring.aggBy([agg.sum('Price'), agg.max('Name')], 'Part'),
    rings.proxy().update('Twice = Price * 2').target.merge(),
  ]
  let failure: Error | undefined
  for (const table of kept) listen(table, (update) => update.count('added'), { onError: (error) => (failure = error) })

  let next = 0
  async function cycle() {
    const Id = Int32Array.from({ length: ROWS }, () => next++)
    const Name = Array.from(Id, (id) => `a name that no other row has: ${id}`)
    const rows = { Id, Part: Id.map((id) => id % 4), Name, Price: Float64Array.from(Id, (id) => (id * 7919) % 1000) }
    ring.add(rows)
    rings.add(rows)
    using passing = scoped(() => ring.update('Loud = upper(Name)').partitionBy('Part').merge())
    await graph.step()
    await passing.size()
    if (failure) throw failure
  }

  const samples = []
  for (let round = 0; round < rounds; round++) {
    const end = performance.now() + millis
    for (let count = 0; count < cycles || performance.now() < end; count++) await cycle()
    collectGarbage()
    // Finalizers run when the event loop turns.
    await sleep(50)
    samples.push(process.memoryUsage.rss())
  }
  return samples
}
