// Tables that JavaScript feeds.

import { checkCallback } from '../check.js'
import { invalid, QueryError } from '../error.js'
import { anyBatches, type BatchLike, rowBatches } from '../input/batches.js'
import { importing } from '../input/importer.js'
import type { InputBatch, LiveHandle } from '../native.js'
import type { Driver } from './driver.js'
import { checkIn, report, unwrap } from './failure.js'
import type { UpdateGraph } from './graph.js'
import { PartitionedTable } from './partitioned.js'
import { LiveTable } from './table.js'

/** Which rows a table keeps: all, only those of the latest cycle, or the last so many. */
export type TableType = 'append' | 'blink' | { ring: number }

/** The queue in which rows wait for the next cycle. */
class Inlet {
  readonly #driver: Driver
  readonly #handle: LiveHandle
  readonly #mostPending: number
  /** Each ends one wait, or runs one hook. */
  readonly #endings = new Set<(error: Error) => void>()
  #end?: Error

  constructor(graph: UpdateGraph, handle: LiveHandle, mostPending: number) {
    this.#driver = graph.driver
    this.#handle = handle
    this.#mostPending = mostPending
  }

  get #hasRoom(): boolean {
    return this.#handle.queuedRows < this.#mostPending
  }

  send(method: 'add' | 'delete', rows: BatchLike, names: readonly string[]): boolean {
    this.#checkOpen()
    const batches: Iterable<InputBatch> = Array.isArray(rows) ? rowBatches(rows, 0, names) : anyBatches(rows)
    importing(batches, (importer) => unwrap(this.#handle[method](importer)))
    return this.#hasRoom
  }

  async ready(): Promise<void> {
    this.#checkOpen()
    if (!this.#hasRoom) await this.#until(() => this.#hasRoom)
  }

  async taken(table: LiveTable): Promise<void> {
    this.#checkOpen()
    const { cycles } = this.#driver
    // A cycle that is under way may have the rows already.
    if (this.#handle.queuedRows === 0) await this.#driver.inTurn(async () => {})
    else await this.#until(() => this.#driver.cycles > cycles || this.#handle.queuedRows === 0)
    // This rejects if the cycle failed the table instead.
    await table.size()
  }

  fail(error: Error): void {
    if (!(error instanceof Error)) throw invalid('the error', 'an Error', error)
    this.#checkOpen()
    unwrap(this.#handle.fail(...checkIn(error)))
    this.#end = new QueryError('CLOSED', 'the table has failed, and takes no more rows', { cause: error })
  }

  onRelease(hook: () => unknown): void {
    checkCallback('the hook', hook)
    this.#checkOpen()
    const run = async () => await hook()
    this.#follow(false, () => void run().catch((error) => report('the release of a table', error)))
  }

  release(): void {
    this.#end = new QueryError('CLOSED', 'the table has been released')
    for (const end of this.#endings) end(this.#end)
  }

  /** Asks after each cycle. */
  #until(isDone: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const forget = this.#follow(true, reject, () => {
        if (!isDone()) return
        forget()
        resolve()
      })
    })
  }

  /** Calls `end` once, at the release or when the graph closes, unless the function that this gives is called first. */
  #follow(isWaiting: boolean, end: (error: Error) => void, afterCycle?: () => void): () => void {
    const close = (error: Error) => {
      forget()
      end(error)
    }
    const id = this.#driver.follow({ isWaiting, afterCycle, close })
    const forget = () => {
      this.#driver.unfollow(id)
      this.#endings.delete(close)
    }
    this.#endings.add(close)
    return forget
  }

  #checkOpen(): void {
    this.#driver.checkOpen()
    if (this.#end) throw this.#end
  }
}

/** What every table that is fed from JavaScript has. */
export interface Fed {
  /** Resolves once there is room: at once, or after the cycle that takes the pending rows. */
  ready(): Promise<void>
  /** Resolves once all rows that it has been given so far have entered. */
  taken(): Promise<void>
  /** Fails the table with this error, once the rows that it has been given have entered. */
  fail(error: Error): void
  /** Calls `hook` once, when this handle is released or its graph closes. That is the time to stop what feeds it. */
  onRelease(hook: () => unknown): void
}

abstract class FedTable extends LiveTable implements Fed {
  /** @internal */
  protected readonly inlet: Inlet

  /** @internal */
  constructor(graph: UpdateGraph, handle: LiveHandle, mostPending: number) {
    super(graph, handle)
    this.inlet = new Inlet(graph, handle, mostPending)
  }

  ready(): Promise<void> {
    return this.inlet.ready()
  }

  taken(): Promise<void> {
    return this.inlet.taken(this)
  }

  fail(error: Error): void {
    this.inlet.fail(error)
  }

  onRelease(hook: () => unknown): void {
    this.inlet.onRelease(hook)
  }

  override release(): void {
    super.release()
    this.inlet.release()
  }
}

/** An append-only, blink or ring table whose rows come from JavaScript. */
export class InputTable extends FedTable {
  /**
   * Copies rows, which all enter in the next cycle. A value that does not fit the schema is an error, and adds nothing.
   * Gives false once `maxPendingRows` are waiting: then wait for {@link ready}.
   *
   * @example
   * ```ts
   * if (!trades.add([{ Sym: 'AAPL', Price: 101.5 }])) await trades.ready()
   * ```
   */
  add(rows: BatchLike): boolean {
    return this.inlet.send('add', rows, this.names)
  }
}

/** A table with one row for each key, which JavaScript sets and deletes. Calls take effect in their order. */
export class KeyedTable extends FedTable {
  readonly keyColumns: readonly string[]

  /** @internal */
  constructor(graph: UpdateGraph, handle: LiveHandle, mostPending: number, keys: string[]) {
    super(graph, handle, mostPending)
    this.keyColumns = Object.freeze(keys)
  }

  /** As `add` of an {@link InputTable}, but a row replaces the one that has its key, in place. */
  upsert(rows: BatchLike): boolean {
    return this.inlet.send('add', rows, this.names)
  }

  /** Removes the rows that have these keys, if any do. `keys` has only the key columns. */
  delete(keys: BatchLike): boolean {
    return this.inlet.send('delete', keys, this.keyColumns)
  }
}

/** A partitioned table whose rows come from JavaScript. Each constituent is append-only, blink or a ring by itself. */
export class PartitionedInputTable extends PartitionedTable implements Fed {
  readonly #inlet: Inlet

  /** @internal */
  constructor(graph: UpdateGraph, handle: LiveHandle, mostPending: number) {
    super(graph, handle)
    this.#inlet = new Inlet(graph, handle, mostPending)
  }

  /** As `add` of an {@link InputTable}. Each row goes to the constituent of its key, which is made if it is new. */
  add(rows: BatchLike): boolean {
    const names = this.constituentSchema.map(({ name }) => name)
    return this.#inlet.send('add', rows, names)
  }

  ready(): Promise<void> {
    return this.#inlet.ready()
  }

  taken(): Promise<void> {
    return this.#inlet.taken(this.table)
  }

  fail(error: Error): void {
    this.#inlet.fail(error)
  }

  onRelease(hook: () => unknown): void {
    this.#inlet.onRelease(hook)
  }

  override release(): void {
    super.release()
    this.#inlet.release()
  }
}
