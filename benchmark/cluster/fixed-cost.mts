// What a run costs on a cluster when its fragments have next to nothing to do.

import { Context } from 'dunnart'
import type { Cluster, ClusterOptions } from 'dunnart/cluster'
import { median, timeAndUndo } from '../support/timing.mjs'

const [FEW, MANY] = [2, 32]

/** In milliseconds: the first run, a later one, and what each further task adds to the time of a worker. */
export type FixedCost = [first: number, run: number, task: number]

/** The cluster must have two workers. */
export async function fixedCost(connect: (options: ClusterOptions) => Cluster, runs: number): Promise<FixedCost> {
  const stream = new Context().sql('select max(range) from range(10000000) where range < 10')
  async function times(fragments: number) {
    await using engine = connect({ fragments })
    const run = () => stream.collect({ engine })
    const [first, ...later] = await timeAndUndo(runs + 2, run, async () => {})
    return [first!, median(later.slice(1))] as const
  }
  const [[first, few], [, many]] = [await times(FEW), await times(MANY)]
  return [first, few, (2 * (many - few)) / (MANY - FEW)]
}
