import { inspect } from 'node:util'

import { nameList, optionalNames, type Some } from '../arguments.js'
import { checkFlag, checkInteger, checkOptions } from '../check.js'
import { invalid, QueryError } from '../error.js'
import type { LiveRows, LiveWindow, RowForm } from '../native.js'
import type { Row } from '../result/objects.js'
import { toOutput, toRows } from '../result/rows.js'
import { type Field, Table, toFields } from '../result/table.js'
import { rowForm, VALUE_OPTIONS, type ValueOptions } from '../result/values.js'
import type { Dataset } from '../stream/data-stream.js'
import { type Aggregation, aggregatesOf } from './aggregations.js'
import type { Operation } from './driver.js'
import { derived, reading, scoped } from './held.js'
import type { Names } from './matches.js'
import { Operators } from './operators.js'
import { PartitionedTable } from './partitioned.js'
import { datasetsOf, type SnapshotOptions } from './snapshot.js'
import { Watcher, type WatchOptions } from './watch.js'

/** How a table may change. A ring is `'general'`. */
export type TableKind = 'static' | 'appendOnly' | 'addOnly' | 'blink' | 'general'

export interface ReadOptions {
  /** The position of the first row, from 0. */
  start?: number
  /** The position after the last. Both are cut to the table's size. */
  end?: number
  /** In place of those two, this many rows at the table's end. */
  last?: number
  /** By default, all. */
  columns?: readonly string[]
}

/** Some rows of a table, and what it was like in their cycle. */
export interface RowRange {
  rows: Table
  /** The position of the first of them. */
  start: number
  /** That of the whole table. */
  size: number
  /** How many cycles the graph had run. */
  cycle: number
}

export interface PartitionedAggOptions {
  by: Names
  /** Keeps a key whose last row has gone. */
  preserveEmpty?: boolean
  /** Its keys come first, in its order. It is read once. */
  initialGroups?: LiveTable
}

const EVERY_ROW: LiveWindow = { skip: 0, count: Number.MAX_SAFE_INTEGER, fromEnd: false }

function windowOf(options: ReadOptions): LiveWindow {
  checkOptions(options, ['start', 'end', 'last', 'columns'])
  const { start, end, last } = options
  const columns = options.columns && optionalNames(options.columns)
  if (last !== undefined) {
    if ((start ?? end) !== undefined)
      throw new QueryError('INVALID_ARGUMENT', '`last` goes with neither `start` nor `end`')
    return { skip: 0, count: checkInteger('last', last, 0), fromEnd: true, columns }
  }
  const skip = checkInteger('start', start ?? 0, 0)
  return { skip, count: Math.max(0, checkInteger('end', end ?? EVERY_ROW.count, 0) - skip), fromEnd: false, columns }
}

export function checkTable(what: string, table: unknown): LiveTable {
  if (table instanceof LiveTable) return table
  throw invalid(what, 'a table of dunnart/live', table)
}

/** Gives those of `dependencies` that are live. `table` is what they have to share a graph with, if it is live too. */
export function checkDependencies(
  dependencies: unknown,
  table: Pick<LiveTable, 'graph' | 'isRefreshing'>,
): LiveTable[] {
  const tables = [dependencies ?? []].flat().map((dependency) => checkTable('a dependency', dependency))
  const live = tables.filter((dependency) => dependency.isRefreshing)
  if (!table.isRefreshing || live.every(({ graph }) => graph === table.graph)) return live
  throw new QueryError('INVALID_ARGUMENT', 'a dependency belongs to another update graph')
}

/**
 * An ordered table that keeps itself up to date, or a static one. Its methods describe a new table at once, whose rows
 * are computed off the event loop. Each read sees one whole cycle, and rejects if the table has failed.
 *
 * @example
 * ```ts
 * const latest = timeTable('PT1s').update('Group = ii % 3').lastBy('Group')
 * await latest.toArray()
 * ```
 */
export class LiveTable extends Operators<LiveTable, LiveTable> {
  get schema(): Field[] {
    return toFields(this.handle.columns())
  }

  get kind(): TableKind {
    return this.handle.kind
  }

  /** Whether it is live. */
  get isRefreshing(): boolean {
    return this.kind !== 'static'
  }

  /** Whether it holds only the rows of the latest cycle. */
  get isBlink(): boolean {
    return this.kind === 'blink'
  }

  /** The number of rows. */
  async size(): Promise<number> {
    return (await this.read({ end: 0 })).size
  }

  /**
   * Rows by position. It costs only the rows that it gives.
   *
   * @example
   * ```ts
   * const { rows, size } = await trades.read({ start: 1000, end: 1050, columns: ['Price'] })
   * ```
   */
  async read(options: ReadOptions = {}): Promise<RowRange> {
    const [{ chunks, start, size }, cycle] = await this.#read(windowOf(options))
    return { rows: new Table(await toOutput(chunks, () => {})), start, size, cycle }
  }

  /** All rows, as Arrow buffers. */
  async collect(): Promise<Table> {
    return (await this.read()).rows
  }

  /** An object per row. The event loop goes on turning while they are made. */
  async toArray(options: ValueOptions = {}): Promise<Row[]> {
    checkOptions(options, VALUE_OPTIONS)
    const [{ chunks }] = await this.#read(EVERY_ROW, rowForm(options))
    return await toRows(chunks, options, () => {})
  }

  /** The present rows, as a `DataStream` that no longer changes. For several tables of one cycle, see `snapshot()`. */
  async snapshot(options: SnapshotOptions = {}): Promise<Dataset> {
    return (await datasetsOf([this], options))[0]!
  }

  /**
   * Tells of each cycle that changes the table, and copies none of it. It keeps the process alive until `stop()`.
   *
   * @example
   * ```ts
   * const watcher = trades.watch({ onTick: () => redraw(), onError: console.error })
   * ```
   */
  watch(options: WatchOptions): Watcher {
    return new Watcher(this, options)
  }

  /** A blink table as an ordinary one, whose aggregates cover only the latest cycle. */
  removeBlink(): LiveTable {
    return this.derive({ op: 'removeBlink' })
  }

  /**
   * A table for each key, with its rows in their order. Keys are in order of first appearance, and null is one too.
   *
   * @example
   * ```ts
   * await trades.partitionBy('Sym').getConstituent('AAPL')
   * ```
   */
  partitionBy(keys: Names, options: { dropKeys?: boolean } = {}): PartitionedTable {
    checkOptions(options, ['dropKeys'])
    const dropKeys = checkFlag('dropKeys', options.dropKeys ?? false)
    return new PartitionedTable(...derived({ op: 'partitionBy', keys: nameList('the keys', keys), dropKeys }, [this]))
  }

  /** As {@link partitionBy}, with aggregates beside each constituent in the result's `table`. */
  partitionedAggBy(aggregates: Some<Aggregation>, options: PartitionedAggOptions): PartitionedTable {
    checkOptions(options, ['by', 'preserveEmpty', 'initialGroups'])
    const { by, preserveEmpty = false, initialGroups } = options
    const operation = {
      op: 'partitionedAggregate',
      keys: nameList('by', by),
      aggregates: aggregatesOf(aggregates, this.names),
      preserveEmpty: checkFlag('preserveEmpty', preserveEmpty),
    }
    return scoped(() => {
      const groups =
        initialGroups === undefined ? [] : [checkTable('initialGroups', initialGroups).view(operation.keys)]
      return new PartitionedTable(...derived(operation, [this, ...groups]))
    })
  }

  [inspect.custom](): string {
    return `LiveTable (${this.kind}) { ${this.schema.map(({ name, type }) => `${name}: ${type}`).join(', ')} }`
  }

  /** @internal */
  get names(): string[] {
    return this.handle.columns().map(({ name }) => name)
  }

  /** @internal */
  checkRight(right: unknown): LiveTable {
    return checkTable('the other table', right)
  }

  /** @internal */
  derive(operation: Operation, right?: LiveTable): LiveTable {
    return new LiveTable(...derived(operation, right ? [this, right] : [this]))
  }

  async #read(window: LiveWindow, form?: RowForm): Promise<[LiveRows, cycle: number]> {
    let cycle = 0
    const rows = await reading([this], (native, [handle]) => {
      cycle = this.graph.driver.cycles
      return native.read(handle!, window, form)
    })
    return [rows, cycle]
  }
}
