// An async iterable as a source. It is read only as fast as the query takes its rows.

import { invalid } from '../error.js'
import { BATCH_ROWS, withInherited } from '../input/batches.js'
import { snapshot } from '../input/snapshot.js'
import type { InputBatch } from '../native.js'
import { abandon, type Answer, type Instance } from './callable.js'

/** An async iterable, which can be read once, or a function that gives each run a new one. */
export type Feed<T> = AsyncIterable<T> | (() => AsyncIterable<T>)

/** How one of the `from` methods reads what it is given. */
export interface InputForm<Data> {
  batches: (data: Data, firstRow?: number, names?: readonly string[]) => Iterable<InputBatch>
  /** Whether an iterable may also give one row at a time. */
  takesSingleRows?: boolean
}

/** How long single rows wait for others to share their batch. */
const PATIENCE_MILLIS = 5

export class IterableReader<Data> implements Instance {
  readonly #iterator: AsyncIterator<unknown>
  readonly #form: InputForm<Data>
  readonly #names: readonly string[]
  /** A call of `next` whose result has not been taken. */
  #next?: Promise<IteratorResult<unknown>>
  #isDone = false
  #rowCount = 0

  constructor(iterable: AsyncIterable<unknown>, form: InputForm<Data>, names: readonly string[]) {
    if (typeof iterable?.[Symbol.asyncIterator] !== 'function')
      throw invalid('the source', 'an async iterable', iterable)
    this.#iterator = iterable[Symbol.asyncIterator]()
    this.#form = form
    this.#names = names
  }

  async finish(): Promise<Answer> {
    if (this.#isDone) return undefined
    const first = await (this.#next ?? this.#iterator.next())
    this.#next = undefined
    this.#isDone ||= Boolean(first.done)
    if (first.done) return undefined
    const data = this.#isSingleRow(first.value) ? await this.#gather(first.value) : first.value
    return () => this.#counted(data as Data)
  }

  close(): void {
    if (!this.#isDone) abandon(this.#iterator)
    this.#isDone = true
  }

  #isSingleRow(item: unknown): boolean {
    return Boolean(this.#form.takesSingleRows) && !Array.isArray(item)
  }

  /** Adds the single rows that follow promptly. Whatever else comes is left in `#next`. */
  #gather(first: unknown): Promise<unknown[]> {
    const copy = (row: unknown) => snapshot(withInherited(row, this.#names))
    const rows = [copy(first)]
    return new Promise((resolve, reject) => {
      let isOpen = true
      const stop = () => {
        isOpen = false
        clearTimeout(timer)
        resolve(rows)
      }
      const timer = setTimeout(stop, PATIENCE_MILLIS)
      const pull = () => {
        if (rows.length === BATCH_ROWS || this.#isDone) return stop()
        try {
          this.#next = Promise.resolve(this.#iterator.next())
        } catch (error) {
          this.#next = Promise.reject(error)
        }
        // Copying a row runs its getters, which may throw.
        this.#next.then(take, stop).catch(reject)
      }
      const take = (result: IteratorResult<unknown>) => {
        if (!isOpen || result?.done !== false || !this.#isSingleRow(result.value)) return stop()
        this.#next = undefined
        rows.push(copy(result.value))
        pull()
      }
      pull()
    })
  }

  *#counted(data: Data) {
    for (const batch of this.#form.batches(data, this.#rowCount, this.#names)) {
      this.#rowCount += batch.length
      yield batch
    }
  }
}
