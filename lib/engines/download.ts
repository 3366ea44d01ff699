// The rows that another engine sends, as a source of our own. So they get the types and value rules of local rows.

import { QueryError } from '../error.js'
import { abandon, Callable } from '../host/callable.js'
import { arrowBatches, type ArrowLike } from '../input/batches.js'
import { Scratch } from '../input/scratch.js'
import { encodeValues } from '../input/values.js'
import type { Column, InputArray, InputBatch } from '../native.js'
import { Step } from '../stream/node.js'
import type { EngineBatch } from './engine.js'
import { spell } from './sql.js'

/** A batch that one of our own adapters lays out for the engine, at the moment when that copies it. */
export class Encoded {
  constructor(
    readonly length: number,
    readonly arrays: () => InputArray[],
  ) {}
}

export function columnarBatches(batch: ArrowLike | Encoded, firstRow = 0): Iterable<InputBatch> {
  if (batch instanceof Encoded) return [{ firstRow, length: batch.length, columns: batch.arrays() }]
  return arrowBatches(batch, firstRow)
}

type Reader = (value: unknown) => unknown

function integer(text: string): unknown {
  if (!/^-?\d+(\.0*)?$/.test(text)) return text
  return text.length < 16 ? Number(text) : BigInt(text.split('.')[0]!)
}

const float = (text: string) => (/^(NaN|-?Infinity|[-+]?\.?\d[\d.]*(e[-+]?\d+)?)$/i.test(text) ? Number(text) : text)

/** Reads numbers that came as text. Our engine reads decimals, dates and times itself, and refuses what is left. */
function readerOf({ kind, children }: Column): Reader | undefined {
  const read = kind.startsWith('float') ? float : /^u?int\d/.test(kind) ? integer : undefined
  if (read) return (value) => (typeof value === 'string' ? read(value) : value)
  const element = kind === 'list' && readerOf(children[0]!)
  return element ? (value) => (Array.isArray(value) ? value.map(element) : value) : undefined
}

function checkWidth(width: number, columns: Column[]): void {
  if (width !== columns.length) throw new QueryError('IO', `it sent ${width} columns, not ${columns.length}`)
}

function* encoded(batch: EngineBatch, columns: Column[], firstRow: number, scratch: Scratch): Generator<InputBatch> {
  if (!Array.isArray(batch)) {
    for (const piece of columnarBatches(batch as ArrowLike | Encoded, firstRow)) {
      checkWidth(piece.columns.length, columns)
      yield { ...piece, columns: piece.columns.map((array, at) => ({ ...array, name: columns[at]!.name })) }
    }
    return
  }
  for (const row of batch) checkWidth(row?.length, columns)
  const place = { depth: 0, rowOf: (index: number) => firstRow + index, scratch: scratch.reset() }
  const arrays = columns.map((column, at) => {
    const read = readerOf(column)
    const values = batch.map(read ? (row) => read(row[at]) : (row) => row[at])
    return encodeValues(column.name, values, { ...place, path: column.name })
  })
  yield { firstRow, length: batch.length, columns: arrays }
}

/** `rows` is called when the step is first read, and is read only as fast as the run takes its batches. */
export function downloadStep(
  engine: string,
  columns: Column[],
  rows: () => AsyncIterable<EngineBatch>,
  tally: { rowsReceived: number },
): Step {
  const start = () => {
    const batches = rows()[Symbol.asyncIterator]()
    const scratch = new Scratch()
    return {
      async finish() {
        const { done, value } = await batches.next()
        if (done) return undefined
        return function* () {
          for (const batch of encoded(value, columns, tally.rowsReceived, scratch)) {
            tally.rowsReceived += batch.length
            yield batch
          }
        }
      },
      close: () => abandon(batches),
    }
  }
  const schema = columns.map((column) => [column.name, spell(column)])
  return new Step({ op: 'host', id: new Callable(`the answer of ${engine}`, start, true), inputs: [], schema })
}
