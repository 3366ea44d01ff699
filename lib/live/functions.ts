// What is imported by name: the sources of the default graph, and the functions of tables that are not methods.

import { type Many, optionalNames } from '../arguments.js'
import { checkEntries, checkFlag, checkInteger, checkOptions, checkSchema, checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'
import type { Field } from '../result/table.js'
import type { Dataset } from '../stream/data-stream.js'
import type { Schema } from '../types/schema.js'
import { defaultGraph, type UpdateGraph } from './graph.js'
import { derived, scoped } from './held.js'
import { PartitionedTable } from './partitioned.js'
import { datasetsOf, type SnapshotOptions } from './snapshot.js'
import { checkTable, LiveTable } from './table.js'

/** {@link UpdateGraph.emptyTable} of the default graph. */
export const emptyTable: UpdateGraph['emptyTable'] = (...args) => defaultGraph().emptyTable(...args)
/** {@link UpdateGraph.timeTable} of the default graph. */
export const timeTable: UpdateGraph['timeTable'] = (...args) => defaultGraph().timeTable(...args)
/** {@link UpdateGraph.readCsv} of the default graph. */
export const readCsv: UpdateGraph['readCsv'] = (...args) => defaultGraph().readCsv(...args)
/** {@link UpdateGraph.fromStream} of the default graph. */
export const fromStream: UpdateGraph['fromStream'] = (...args) => defaultGraph().fromStream(...args)
/** {@link UpdateGraph.inputTable} of the default graph. */
export const inputTable: UpdateGraph['inputTable'] = (...args) => defaultGraph().inputTable(...args)
/** {@link UpdateGraph.keyedTable} of the default graph. */
export const keyedTable: UpdateGraph['keyedTable'] = (...args) => defaultGraph().keyedTable(...args)
/** {@link UpdateGraph.partitionedInputTable} of the default graph. */
export const partitionedInputTable: UpdateGraph['partitionedInputTable'] = (...args) =>
  defaultGraph().partitionedInputTable(...args)
/** {@link UpdateGraph.registerFunction} of the default graph. */
export const registerFunction: UpdateGraph['registerFunction'] = (...args) => defaultGraph().registerFunction(...args)

function checkTables(tables: unknown): LiveTable[] {
  const list = [tables].flat(2).map((table) => checkTable('each table', table))
  if (list.length === 0) throw invalid('the tables', 'at least one', tables)
  return list
}

/** The rows of each table in turn. All have the same columns. */
export function merge(...tables: Many<LiveTable>): LiveTable {
  return new LiveTable(...derived({ op: 'merge' }, checkTables(tables)))
}

/** Every row that a blink table has from now on. */
export function blinkToAppendOnly(table: LiveTable): LiveTable {
  return checkTable('the table', table).derive({ op: 'blinkToAppendOnly' })
}

/** The rows that the latest cycle added to a table that only grows. */
export function addOnlyToBlink(table: LiveTable): LiveTable {
  return checkTable('the table', table).derive({ op: 'addOnlyToBlink' })
}

/**
 * The last `capacity` rows that were added to `parent`. It ignores removals, and fails if a row is modified.
 * Without `initialize` it starts empty.
 */
export function ringTable(parent: LiveTable, capacity: number, initialize = true): LiveTable {
  return checkTable('the parent', parent).derive({
    op: 'ring',
    capacity: checkInteger('the capacity', capacity, 1),
    initialize: checkFlag('initialize', initialize),
  })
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
  const entries = checkEntries<LiveTable>('the tables', tables)
  const inputs = entries.map(([name, table]) => checkTable(`"${name}"`, table))
  if (inputs.length === 0) throw invalid('the tables', 'at least one', tables)
  const datasets = await datasetsOf(inputs, options)
  return Object.fromEntries(entries.map(([name], at) => [name, datasets[at]])) as Record<Name, Dataset>
}

/** A schema as an object of types, or as a table gives it. */
export type StatedSchema = Schema | readonly Field[]

function checkConstituents(partitioned: PartitionedTable, stated?: StatedSchema): PartitionedTable {
  if (stated === undefined) return partitioned
  const schema = Array.isArray(stated) ? Object.fromEntries(stated.map(({ name, type }) => [name, type])) : stated
  // The engine has one spelling for each type.
  const expected = partitioned.graph.inputTable(Object.fromEntries(checkSchema(schema))).schema
  const shown = (fields: Field[]) => fields.map(({ name, type }) => `${name} ${type}`).join(', ')
  const actual = shown(partitioned.constituentSchema)
  if (actual === shown(expected)) return partitioned
  throw new QueryError('TYPE_MISMATCH', `the constituents have the columns (${actual}), not (${shown(expected)})`)
}

/** A partitioned table of these constituents, with no keys. All have the same columns: those of `schema`, if given. */
export function fromConstituentTables(tables: readonly LiveTable[], schema?: StatedSchema): PartitionedTable {
  const inputs = checkTables(tables)
  const make = () => new PartitionedTable(...derived({ op: 'fromConstituents' }, inputs), false)
  return scoped(() => checkConstituents(make(), schema))
}

export interface PartitionedTableOptions {
  keyColumns: readonly string[]
  uniqueKeys: boolean
  constituentColumn: string
  constituentSchema: StatedSchema
  constituentChangesPermitted: boolean
}

const WRAP_OPTIONS = [
  'keyColumns',
  'uniqueKeys',
  'constituentColumn',
  'constituentSchema',
  'constituentChangesPermitted',
]

function wrapping(table: LiveTable, options?: PartitionedTableOptions): object {
  if (options === undefined) {
    const column = table.handle.partitioning()?.constituentColumn ?? ''
    return { keys: table.names.filter((name) => name !== column), column, uniqueKeys: false }
  }
  checkOptions(options, WRAP_OPTIONS)
  const missing = WRAP_OPTIONS.filter((name) => Reflect.get(options, name) === undefined)
  if (missing.length > 0) {
    throw new QueryError(
      'INVALID_ARGUMENT',
      `the options are all given or all left out, but lack ${missing.join(', ')}`,
    )
  }
  if (!checkFlag('constituentChangesPermitted', options.constituentChangesPermitted) && table.isRefreshing) {
    throw new QueryError('INVALID_ARGUMENT', 'the table is live, so constituentChangesPermitted has to be true')
  }
  return {
    keys: optionalNames(options.keyColumns),
    column: checkText('constituentColumn', options.constituentColumn),
    uniqueKeys: checkFlag('uniqueKeys', options.uniqueKeys),
  }
}

/**
 * Wraps a table that derives from the `table` of a partitioned table, and still has its constituent column.
 * Without `options`, every other column is a key, and keys may repeat.
 */
export function fromPartitionedTable(table: LiveTable, options?: PartitionedTableOptions): PartitionedTable {
  const operation = { op: 'rewrap', ...wrapping(checkTable('the table', table), options) }
  return scoped(() =>
    checkConstituents(new PartitionedTable(...derived(operation, [table])), options?.constituentSchema),
  )
}
