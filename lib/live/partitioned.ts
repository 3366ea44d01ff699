import { inspect } from 'node:util'

import { nameList, type Some } from '../arguments.js'
import { checkCallback, checkFlag, checkOptions } from '../check.js'
import { invalid, QueryError } from '../error.js'
import { columnBatches } from '../input/batches.js'
import { importing } from '../input/importer.js'
import { snapshot as copyOf } from '../input/snapshot.js'
import type { Importer, LiveHandle } from '../native.js'
import { type Field, toFields } from '../result/table.js'
import type { Operation } from './driver.js'
import { conditionPlan, type Formula } from './formula/index.js'
import type { UpdateGraph } from './graph.js'
import { derived, Held, reading, scoped } from './held.js'
import type { Names } from './matches.js'
import { PartitionedProxy, type ProxyOptions } from './proxy.js'
import { checkDependencies, checkTable, LiveTable } from './table.js'

type Order = 'asc' | 'desc'

/** What the pairing of two partitioned tables makes sure of, on every cycle. */
export interface Checks {
  matchingKeys: boolean
  joinKeys?: unknown
}

/**
 * A table for each key, all with one schema: both a map from keys to constituents, and a stack of them.
 *
 * @example
 * ```ts
 * const bySym = trades.partitionBy('Sym')
 * const latest = bySym.transform((constituent) => constituent.tail(3)).merge()
 * ```
 */
export class PartitionedTable extends Held {
  readonly keyColumns: readonly string[]
  /** Whether no two constituents can have the same key. */
  readonly uniqueKeys: boolean
  /** The column of {@link table} that names the constituents. */
  readonly constituentColumn: string
  readonly constituentSchema: Field[]
  /** Whether constituents may come and go. */
  readonly constituentChangesPermitted: boolean
  /** Whether its keys or its constituents are live. */
  readonly isRefreshing: boolean
  #table?: LiveTable

  /**
   * A table of keys is live whenever its constituents are, so only its maker knows if they are there for good.
   * @internal
   */
  constructor(graph: UpdateGraph, handle: LiveHandle, mayChange = true) {
    super(graph, handle)
    const { keyColumns, hasUniqueKeys, constituentColumn, constituentColumns, constituentKind } = handle.partitioning()!
    this.keyColumns = Object.freeze(keyColumns)
    this.uniqueKeys = hasUniqueKeys
    this.constituentColumn = constituentColumn
    this.constituentSchema = toFields(constituentColumns)
    this.constituentChangesPermitted = mayChange && handle.kind !== 'static'
    this.isRefreshing = handle.kind !== 'static' || constituentKind !== 'static'
  }

  /** A row for each constituent: its keys, any aggregates, and a number that names it. It is released with this. */
  get table(): LiveTable {
    return (this.#table ??= new LiveTable(this.graph, this.handle))
  }

  /** The distinct keys. */
  keys(): LiveTable {
    return new LiveTable(...derived({ op: 'keys' }, [this]))
  }

  /** The constituents, one after another in the order of the keys. It follows those that come and go. */
  merge(): LiveTable {
    return new LiveTable(...derived({ op: 'mergeConstituents' }, [this]))
  }

  /**
   * The constituent of a key, or null if there is none now. It goes on ticking.
   *
   * @param key - A value for each key column, in their order. One value needs no array.
   */
  async getConstituent(key: unknown): Promise<LiveTable | null> {
    const values = Array.isArray(key) ? key : [key]
    const { keyColumns } = this
    if (values.length !== keyColumns.length || values.includes(undefined)) {
      throw invalid('the key', `a value for each of the key columns (${keyColumns.join(', ')})`, key)
    }
    const columns = Object.fromEntries(keyColumns.map((name, at) => [name, [copyOf(values[at])]]))
    return (await this.#constituents((find) => importing(columnBatches(columns), find)))[0] ?? null
  }

  /** The present constituents, in the order of their keys. */
  constituentTables(): Promise<LiveTable[]> {
    return this.#constituents((find) => find())
  }

  /**
   * What `build` makes of each constituent, present or to come, under the same keys.
   *
   * `build` is called once, with a table that stands for any of them, and the engine repeats its steps for each, in
   * parallel. So it can only derive tables: it cannot read its argument, or listen to it.
   *
   * @param dependencies - Other live tables that `build` uses.
   */
  transform(build: (constituent: LiveTable) => LiveTable, dependencies?: Some<LiveTable>): PartitionedTable {
    return this.#traced({ op: 'transform' }, [this], build, dependencies)
  }

  /**
   * As {@link transform}, of each two constituents with equal keys. A key that only one side has is left out.
   * Key columns pair by name if both sides have the same names, and otherwise by position.
   *
   * @example
   * ```ts
   * trades.partitionBy('Sym').partitionedTransform(quotes.partitionBy('Sym'), (a, b) => a.aj(b, ['Sym', 'Timestamp']))
   * ```
   */
  partitionedTransform(
    other: PartitionedTable,
    build: (left: LiveTable, right: LiveTable) => LiveTable,
    dependencies?: Some<LiveTable>,
  ): PartitionedTable {
    if (!(other instanceof PartitionedTable)) throw invalid('the other table', 'a partitioned table', other)
    return this.paired(other, { matchingKeys: false }, build, dependencies)
  }

  /** An object with the methods of a table, each of which applies to every constituent. */
  proxy(options: ProxyOptions = {}): PartitionedProxy {
    checkOptions(options, ['requireMatchingKeys', 'sanityCheckJoins'])
    return new PartitionedProxy(this, {
      requireMatchingKeys: checkFlag('requireMatchingKeys', options.requireMatchingKeys ?? true),
      sanityCheckJoins: checkFlag('sanityCheckJoins', options.sanityCheckJoins ?? true),
    })
  }

  /** The constituents whose rows in {@link table} meet every condition. */
  filter(...conditions: Some<Formula>[]): PartitionedTable {
    const condition = conditionPlan(conditions, this.table.names)
    this.#refuseConstituents(condition.exprs.flatMap(({ op, name }) => (op === 'col' ? [name!] : [])))
    return this.#rewrapped((table) => table.derive({ op: 'where', condition }))
  }

  /** The constituents in the order of columns of {@link table}. `order` is one for all, or one for each. */
  sort(columns: Names, order: Some<Order> = 'asc'): PartitionedTable {
    const names = nameList('the columns to sort by', columns)
    const orders = Array.isArray(order) ? order : names.map(() => order)
    if (orders.length !== names.length) throw invalid('the order', 'one direction, or one for each column', order)
    this.#refuseConstituents(names)
    return this.#rewrapped((table) => table.sort(names.map((name, at) => [name, orders[at]] as const)))
  }

  [inspect.custom](): string {
    const columns = this.constituentSchema.map(({ name, type }) => `${name}: ${type}`)
    return `PartitionedTable by (${this.keyColumns.join(', ')}) { ${columns.join(', ')} }`
  }

  /** @internal */
  paired(
    other: PartitionedTable,
    checks: Checks,
    build: (left: LiveTable, right: LiveTable) => LiveTable,
    dependencies?: unknown,
  ): PartitionedTable {
    return this.#traced({ op: 'pairedTransform', ...checks }, [this, other], build, dependencies)
  }

  #traced(
    operation: Operation,
    inputs: PartitionedTable[],
    build: (...constituents: any[]) => LiveTable,
    dependencies: unknown,
  ): PartitionedTable {
    checkCallback('the transform', build)
    const mayBeLive = checkDependencies(dependencies, this).length > 0 || inputs.some((it) => it.isRefreshing)
    const standIns = inputs.map((input) => new LiveTable(...derived({ op: 'standIn' }, [input])))
    try {
      const result = checkTable('what the transform gives', build(...standIns))
      if (result.isRefreshing && !mayBeLive) {
        throw new QueryError('INVALID_ARGUMENT', 'the transform gives a live table, but its inputs are static', {
          hint: 'pass the live tables that it uses as its dependencies',
        })
      }
      const mayChange = inputs.some((input) => input.constituentChangesPermitted)
      return new PartitionedTable(...derived(operation, [...inputs, ...standIns, result]), mayChange)
    } finally {
      for (const standIn of standIns) standIn.release()
    }
  }

  #rewrapped(derive: (table: LiveTable) => LiveTable): PartitionedTable {
    const { table, keyColumns: keys, constituentColumn: column, uniqueKeys } = this
    const operation = { op: 'rewrap', keys, column, uniqueKeys }
    return scoped(() => new PartitionedTable(...derived(operation, [derive(table)]), this.constituentChangesPermitted))
  }

  #refuseConstituents(names: string[]): void {
    if (!names.includes(this.constituentColumn)) return
    const message = `the constituent column "${this.constituentColumn}" can neither choose nor order constituents`
    throw new QueryError('INVALID_ARGUMENT', message)
  }

  async #constituents(start: <T>(find: (key?: Importer) => T) => T): Promise<LiveTable[]> {
    const handles = await reading([this], (native, [handle]) => start((key) => native.constituents(handle!, key)))
    return handles.map((handle) => new LiveTable(this.graph, handle))
  }
}
