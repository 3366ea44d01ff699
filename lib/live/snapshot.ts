// From live tables back to streams.

import { checkEntries, checkOptions } from '../check.js'
import { Context } from '../context.js'
import { invalid } from '../error.js'
import { Dataset } from '../stream/data-stream.js'
import { Step } from '../stream/node.js'
import { reading } from './held.js'
import { checkTable, type LiveTable } from './table.js'

export interface SnapshotOptions {
  /** The context that the streams belong to. By default, that of the tables' graph. */
  context?: Context
}

export function checkContext(context: unknown): Context {
  if (context instanceof Context && !context.runtime.remote) return context
  throw invalid('context', 'a Context that runs in this process', context)
}

/**
 * The rows that these tables have after one and the same cycle, each as a `DataStream` that no longer changes.
 *
 * @example
 * ```ts
 * const now = await snapshot({ trades, quotes }, { context: ctx })
 * await ctx.sql`select count(*) as n from ${now.trades} join ${now.quotes} using (Sym)`.toArray()
 * ```
 */
export async function snapshot<Name extends string>(
  tables: Readonly<Record<Name, LiveTable>>,
  options: SnapshotOptions = {},
): Promise<Record<Name, Dataset>> {
  checkOptions(options, ['context'])
  const entries = checkEntries<LiveTable>('the tables', tables)
  const inputs = entries.map(([name, table]) => checkTable(`"${name}"`, table))
  if (inputs.length === 0) throw invalid('the tables', 'at least one', tables)
  const { graph } = inputs.find((table) => table.isRefreshing) ?? inputs[0]!
  const { runtime } = checkContext(options.context ?? graph.context)
  const kept = await reading(inputs, (native, handles) => native.snapshots(runtime.session, handles))
  const datasets = kept.map(
    (rows) => new Dataset(runtime, { step: new Step({ op: 'dataset', id: rows.id }, rows), rows }),
  )
  return Object.fromEntries(entries.map(([name], at) => [name, datasets[at]])) as Record<Name, Dataset>
}
