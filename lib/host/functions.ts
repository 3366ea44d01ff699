// The ways in which a user's function can be given rows.

import { checkCallback } from '../check.js'
import { invalid } from '../error.js'
import { anyBatches, type BatchLike, columnBatches, type ColumnLike } from '../input/batches.js'
import { snapshot } from '../input/snapshot.js'
import type { Column, Output } from '../native.js'
import { Pacer } from '../pacer.js'
import type { Reader } from '../result/objects.js'
import { Table } from '../result/table.js'
import { checkValueOptions, rowReader, type ValueOptions, valueReader } from '../result/values.js'
import { type Answer, Callable } from './callable.js'

export type Awaitable<T> = T | PromiseLike<T>
/** Rows, or nothing. */
export type MaybeBatch = Awaitable<BatchLike | null | undefined | void>

/** Sees all rows in order, and may keep state. With two inputs it sees all of the first before the second. */
export interface Executor<Row extends object = any> {
  execute(batches: Table<Row>[], side: 0 | 1): MaybeBatch
  /** Called once, after all input. */
  done?(): MaybeBatch
}

/** How many calls of an async function for a row may be under way in one batch. */
const MOST_AT_ONCE = 32
const ROWS_PER_CLOCK_CHECK = 32

function nameOf(fn: { name: string }, name?: string): string {
  checkCallback('the function', fn)
  return name ?? String(fn.name || 'anonymous').toWellFormed()
}

const asColumn =
  (values: ColumnLike, [column]: Column[]): Answer =>
  () =>
    columnBatches({ [column!.name]: values })
const asRows = (batch: Awaited<MaybeBatch>): Answer => (batch == null ? undefined : () => anyBatches(batch))

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof value === 'object' && typeof (value as PromiseLike<unknown> | null)?.then === 'function'

async function mapRows(rows: number, apply: Reader, check: () => void): Promise<unknown[]> {
  const results: unknown[] = []
  const pacer = new Pacer(check)
  let hasFailed = false
  // A function that never gives a promise has all of its calls made by the first worker.
  const worker = async () => {
    try {
      while (results.length < rows && !hasFailed) {
        const row = results.length
        const result = apply(row)
        results.push(isThenable(result) ? undefined : snapshot(result))
        if (isThenable(result)) {
          results[row] = snapshot(await result)
          check()
        }
        if (row % ROWS_PER_CLOCK_CHECK === 0 && pacer.isDue) await pacer.pause()
      }
    } catch (error) {
      hasFailed = true
      throw error
    }
  }
  await Promise.all(Array.from({ length: MOST_AT_ONCE }, worker))
  return results
}

function perRow(name: string, applier: (input: Output) => Reader): Callable {
  return new Callable(name, (check) => ({
    call: async (input, _, columns) => asColumn(await mapRows(input.chunks[0]!.length, applier(input), check), columns),
  }))
}

/** `fn` gets an object for each row, and gives one value. */
export function rowFunction(fn: (row: any) => unknown, values: ValueOptions = {}, name?: string): Callable {
  checkValueOptions(values)
  const options = { ...values }
  return perRow(nameOf(fn, name), ({ columns, chunks }) => {
    const read = rowReader(columns, chunks[0]!.columns, options)
    return (row) => fn(read(row))
  })
}

/** `fn` gets the values of each row as its arguments, and gives one value. */
export function scalarFunction(fn: (...args: any[]) => unknown, values: ValueOptions = {}, name?: string): Callable {
  checkValueOptions(values)
  const options = { ...values }
  return perRow(nameOf(fn, name), ({ columns, chunks }) => {
    const readers = columns.map((column, at) => valueReader(column, chunks[0]!.columns[at]!, options))
    const [first] = readers
    return readers.length === 1 ? (row) => fn(first!(row)) : (row) => fn(...readers.map((read) => read(row)))
  })
}

/** `fn` gets a batch, and gives a column of the same length. */
export function batchFunction(fn: (batch: Table<any>) => Awaitable<ColumnLike>, name?: string): Callable {
  return new Callable(nameOf(fn, name), () => ({
    call: async (input, _, columns) => asColumn(await fn(new Table(input)), columns),
  }))
}

/** `fn` gets a batch, and gives any number of rows. */
export function transformFunction(fn: (batch: Table<any>) => MaybeBatch): Callable {
  return new Callable(nameOf(fn), () => ({ call: async (input) => asRows(await fn(new Table(input))) }))
}

function checkExecutor(executor: Executor): Executor {
  const isSound = typeof executor?.execute === 'function' && ['function', 'undefined'].includes(typeof executor.done)
  if (!isSound) throw invalid('the executor', 'an object with execute(), and perhaps done()', executor)
  return executor
}

/** A function that makes the executor gives each run a state of its own. */
export function executorFunction(given: Executor | (() => Executor)): Callable {
  if (typeof given !== 'function') checkExecutor(given)
  return new Callable('executor', () => {
    const executor = typeof given === 'function' ? checkExecutor(given()) : given
    let isDone = false
    return {
      call: async (input, side) => asRows(await executor.execute([new Table(input)], side as 0 | 1)),
      async finish() {
        if (isDone) return undefined
        isDone = true
        return asRows(await executor.done?.())
      },
    }
  })
}
