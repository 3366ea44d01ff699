// The panel for each thing that `show` takes.

import { invalid } from '../error.js'
import { PartitionedTable } from '../live/partitioned.js'
import { LiveTable } from '../live/table.js'
import { Dataset, DataStream } from '../stream/data-stream.js'
import { type Content, Element, Panel, ui } from './elements.js'
import type { PanelScope } from './panel-context.js'
import type { PanelKind } from './protocol.js'
import { type AnyTable, isTable } from './source.js'
import { keyText, rowKeys } from './values.js'

export type Viewable = AnyTable | PartitionedTable | Panel | Element

/** @internal */
export interface NamedPanel {
  name: string
  kind: PanelKind
  render(scope: PanelScope): Content | Promise<Content>
  close?(): void
}

async function firstKey(keys: LiveTable): Promise<unknown> {
  const { rows, size } = await keys.read({ end: 1 })
  return rowKeys({ size, start: 0, count: rows.numRows, output: rows.output, skip: 0 })[0]
}

async function renderPartitioned(table: PartitionedTable, scope: PanelScope): Promise<Content> {
  const merged = ui.table(scope.derived(table, 'merge'), { title: 'Merged' })
  if (table.keyColumns.length === 0) return merged
  const keys = scope.derived(table, 'keys')
  scope.watch(keys)
  const [chosen, choose] = scope.state<unknown>('key', undefined)
  const key = chosen === undefined ? await firstKey(keys) : chosen
  const constituent =
    key === undefined ? null : await scope.constituent(table, table.keyColumns.length > 1 ? key : [key])
  const title = `${table.keyColumns.join(', ')} = ${keyText(key)}`
  const absence = key === undefined ? 'There are no keys.' : `There are no rows with ${title}.`
  return ui.row(
    [
      ui.table(keys, { title: 'Keys', selected: key, onChange: choose }),
      ui.column([constituent ? ui.table(constituent, { title }) : absence, merged], { shares: [1, 1] }),
    ],
    { shares: [Math.min(4, table.keyColumns.length + 1), 8] },
  )
}

/** @internal */
export async function panelOf(name: string, given: Viewable): Promise<NamedPanel> {
  if (given instanceof Panel) return { name, kind: 'custom', render: (scope) => given.render(scope) }
  if (given instanceof Element) return { name, kind: 'custom', render: () => given }
  if (given instanceof PartitionedTable) {
    return { name, kind: 'partitioned', render: (scope) => renderPartitioned(given, scope) }
  }
  if (!isTable(given)) throw invalid(`"${name}"`, 'a table, a partitioned table or a panel', given)
  // A stream runs once for all pages, and before the first, so that its errors reach the caller.
  const computed = given instanceof DataStream && !(given instanceof Dataset) ? await given.compute() : undefined
  const grid = ui.table(computed ?? given, { title: name })
  const kind = given instanceof LiveTable && given.isRefreshing ? 'live' : 'static'
  return { name, kind, render: () => grid, close: () => computed?.dispose() }
}
