// Takes a whole result from the engine without holding the event loop. After each pause, `check` may throw to stop it.

import { constants } from 'node:buffer'

import { QueryError } from '../error.js'
import type { ArrayData, Chunks, Output, Texts } from '../native.js'
import { Pacer } from '../pacer.js'
import type { Row } from './objects.js'
import { rowReader, type ValueOptions } from './values.js'

const VALUES_PER_CLOCK_CHECK = 2048

/** With those inside lists and structs. */
const countValues = (arrays: ArrayData[]): number =>
  arrays.reduce((sum, { length, children }) => sum + length + countValues(children), 0)

async function takeAll<T>(pieces: { take(): T | null; close(): void }, pacer: Pacer, use: (piece: T) => unknown) {
  try {
    for (let piece; (piece = pieces.take()) !== null;) {
      await use(piece)
      if (pacer.isDue) await pacer.pause()
    }
  } finally {
    pieces.close()
  }
}

export async function toOutput(chunks: Chunks, check: () => void): Promise<Output> {
  const output: Output = { columns: chunks.columns(), chunks: [] }
  const kept = { take: () => chunks.takeToKeep(), close: () => chunks.close() }
  await takeAll(kept, new Pacer(check), (chunk) => output.chunks.push(chunk))
  return output
}

export async function toRows(chunks: Chunks, options: ValueOptions, check: () => void): Promise<Row[]> {
  const pacer = new Pacer(check)
  const columns = chunks.columns()
  // oxlint-disable-next-line unicorn/no-new-array -- Growing it would copy all of it within one turn.
  const rows = new Array<Row>(chunks.rowsLeft())
  let count = 0
  await takeAll(chunks, pacer, async (chunk) => {
    const read = rowReader(columns, chunk.columns, options)
    const step = Math.ceil((VALUES_PER_CLOCK_CHECK * chunk.length) / (chunk.length + countValues(chunk.columns)))
    for (let start = 0; start < chunk.length; start += step) {
      if (pacer.isDue) await pacer.pause()
      read.into(rows, count, start, Math.min(start + step, chunk.length))
    }
    count += chunk.length
  })
  return rows
}

/** Each piece holds whole objects. Joining strings copies nothing until the result is used. */
export async function toJson(pieces: Texts, check: () => void): Promise<string> {
  if (pieces.bytesLeft() + '[]'.length > constants.MAX_STRING_LENGTH) {
    pieces.close()
    const hint = 'take the rows in batches, with `for await`'
    throw new QueryError('LIMIT_EXCEEDED', 'the JSON is longer than a JavaScript string can be', { hint })
  }
  let text = ''
  await takeAll(pieces, new Pacer(check), (piece) => (text += (text && ',') + piece))
  return `[${text}]`
}
