// Listeners, and the updates that they get.

import type { Some } from '../arguments.js'
import { checkCallback, checkChoice, checkFlag, checkOptions, checkText } from '../check.js'
import { QueryError } from '../error.js'
import type { LiveChanges, LiveEvent, LiveHandle, LiveListener, LivePart } from '../native.js'
import { Table } from '../result/table.js'
import type { ValueOptions } from '../result/values.js'
import { report, unwrap } from './failure.js'
import { checkDependencies, checkTable, type LiveTable } from './table.js'

const PARTS = { added: 'added', removed: 'removed', modified: 'modified', modifiedPrev: 'previous' } as const

export type UpdatePart = keyof typeof PARTS

/** The values of each column, in the order of the rows. With no rows it has no keys. */
export type UpdateColumns = Record<string, any[]>

const nativePart = (part: unknown) => PARTS[checkChoice('the part', part, Object.keys(PARTS)) as UpdatePart] as LivePart

/**
 * What one cycle did to a table. Rows that were only displaced are not in it, and a row that a sort moved is removed
 * and added. Nothing is copied until it is asked for, and it stays readable for as long as it is held.
 */
export class TableUpdate {
  readonly #changes: LiveChanges
  readonly #table: LiveHandle

  /** @internal */
  constructor(changes: LiveChanges, table: LiveHandle) {
    this.#changes = changes
    this.#table = table
  }

  /** The new rows. */
  added(options?: ValueOptions): UpdateColumns {
    return this.#columns('added', options)
  }

  /** The rows that are gone, as they were. */
  removed(options?: ValueOptions): UpdateColumns {
    return this.#columns('removed', options)
  }

  /** The rows whose values may differ. */
  modified(options?: ValueOptions): UpdateColumns {
    return this.#columns('modified', options)
  }

  /** The same rows, as they were before the cycle. */
  modifiedPrev(options?: ValueOptions): UpdateColumns {
    return this.#columns('modifiedPrev', options)
  }

  /** The columns that may differ in the modified rows. */
  get modifiedColumns(): string[] {
    if (this.count('modified') === 0) return []
    const mayDiffer = this.#changes.modifiedColumns()
    return this.#table.columns().flatMap(({ name }, at) => (mayDiffer[at] ? [name] : []))
  }

  /** The number of rows of one part. */
  count(part: UpdatePart): number {
    return this.#changes.count(nativePart(part))
  }

  /** The rows of one part, as Arrow buffers. */
  rows(part: UpdatePart): Table {
    return new Table(unwrap(this.#changes.rows(nativePart(part), this.#table)))
  }

  /** Text that names each row of one part for as long as it stays, and that sorts as the table's rows do. */
  rowKeys(part: UpdatePart): string[] {
    const keys = new Table<{ key: Uint8Array }>(unwrap(this.#changes.keys(nativePart(part))))
    return keys.column('key').map((key) => Buffer.from(key).toString('hex'))
  }

  #columns(part: UpdatePart, options: ValueOptions = {}): UpdateColumns {
    const rows = this.rows(part)
    const entries = rows.schema.map(({ name }) => [name, rows.column(name, options)])
    return rows.numRows > 0 ? Object.fromEntries(entries) : {}
  }
}

/** If it gives a promise, the graph's next cycle waits for that. So it may read tables, but not wait for a cycle. */
export type OnUpdate = (update: TableUpdate, isReplay: boolean) => unknown

export interface ListenOptions {
  /** First delivers the present rows as added ones, with `isReplay` true. */
  doReplay?: boolean
  /** Tables that the listener reads. They have to be of its table's graph, all of which has settled when it is called. */
  dependencies?: Some<LiveTable>
  /** Called once, if the table fails or the listener throws, which stops it. Without it, that is a process warning. */
  onError?: (error: Error) => unknown
  /** What that warning calls the listener. */
  description?: string
}

/** Until it is stopped, it keeps its table ticking, and the process alive if the table is live. */
export class Listener {
  readonly #table: LiveTable
  readonly #onUpdate: OnUpdate
  readonly #options: ListenOptions
  #started?: { id: number; native?: LiveListener }

  /** @internal */
  constructor(table: LiveTable, onUpdate: OnUpdate, options: ListenOptions) {
    this.#table = table
    this.#onUpdate = onUpdate
    this.#options = options
  }

  /** Listens again after {@link stop}, with a new replay if `doReplay` is set. */
  start(): void {
    if (this.#started) throw new QueryError('INVALID_ARGUMENT', 'the listener has already started')
    const { graph, handle, isRefreshing } = this.#table
    const { driver } = graph
    const id = driver.follow({ isWaiting: isRefreshing, hear: (event) => this.#hear(event), close: () => this.stop() })
    this.#started = { id }
    try {
      this.#started.native = unwrap(driver.native.listen(handle, id, this.#options.doReplay ?? false))
    } catch (error) {
      this.stop()
      throw error
    }
    driver.settle()
  }

  /** No call comes after it. */
  stop(): void {
    if (!this.#started) return
    this.#started.native?.stop()
    this.#table.graph.driver.unfollow(this.#started.id)
    this.#started = undefined
  }

  [Symbol.dispose](): void {
    this.stop()
  }

  async #hear({ changes, isReplay }: LiveEvent): Promise<void> {
    const { description, onError } = this.#options
    try {
      await this.#onUpdate(new TableUpdate(unwrap(changes), this.#table.handle), isReplay)
    } catch (error) {
      this.stop()
      report(description === undefined ? 'a listener' : `the listener "${description}"`, error, onError)
    }
  }
}

/**
 * Calls `onUpdate` after each cycle that changes `table`.
 *
 * @example
 * ```ts
 * const listener = listen(trades, (update) => console.log(update.added()))
 * listener.stop()
 * ```
 */
export function listen(table: LiveTable, onUpdate: OnUpdate, options: ListenOptions = {}): Listener {
  checkOptions(options, ['doReplay', 'dependencies', 'onError', 'description'])
  const { doReplay = false, dependencies, onError, description } = options
  checkDependencies(dependencies, checkTable('the table', table))
  checkCallback('the listener', onUpdate)
  if (onError !== undefined) checkCallback('onError', onError)
  if (description !== undefined) checkText('description', description)
  const listener = new Listener(table, onUpdate, { doReplay: checkFlag('doReplay', doReplay), onError, description })
  listener.start()
  return listener
}
