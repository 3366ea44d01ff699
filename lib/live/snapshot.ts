// From live tables back to streams.

import { checkOptions } from '../check.js'
import { Context } from '../context.js'
import { invalid } from '../error.js'
import { Dataset } from '../stream/data-stream.js'
import { datasetStep } from '../stream/node.js'
import { reading } from './held.js'
import type { LiveTable } from './table.js'

export interface SnapshotOptions {
  /** The context that the streams belong to. By default, that of the tables' graph. */
  context?: Context
}

export function checkContext(context: unknown): Context {
  if (context instanceof Context && !context.runtime.remote) return context
  throw invalid('context', 'a Context that runs in this process', context)
}

/** The rows of each table after one and the same cycle. */
export async function datasetsOf(tables: readonly LiveTable[], options: SnapshotOptions): Promise<Dataset[]> {
  checkOptions(options, ['context'])
  const { graph } = tables.find((table) => table.isRefreshing) ?? tables[0]!
  const { runtime } = checkContext(options.context ?? graph.context)
  const kept = await reading(tables, (native, handles) => native.snapshots(runtime.session, handles))
  return kept.map((rows) => new Dataset(runtime, { step: datasetStep(rows), rows }))
}
