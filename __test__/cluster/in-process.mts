// A cluster whose workers are this process. Each task still binds afresh, in a context that has nothing registered.

import { Cluster, type ClusterOptions, runTask } from 'dunnart/cluster'

interface Habits {
  /** Comes before each task, and may change it. */
  before?: (task: Buffer, part: number) => Buffer | void | Promise<void>
  /** Runs each task this many times, and gives each reply. */
  attempts?: number
}

/** It runs the last task first, as results may come in any order. */
export function inProcess(options: ClusterOptions = {}, { before, attempts = 1 }: Habits = {}) {
  /** How many tasks each stage had. */
  const stages: number[] = []
  const engine = new Cluster(
    {
      name: 'this process',
      async *run({ common, own }, signal) {
        stages.push(own.length)
        for (const [part, bytes] of [...own.entries()].toReversed()) {
          const task = Buffer.concat([common, bytes])
          const changed = (await before?.(task, part)) ?? task
          for (let attempt = 0; attempt < attempts; attempt++) yield [part, await runTask(changed, signal)]
        }
      },
    },
    options,
  )
  return { engine, stages }
}
