// The values of a slice: as text for the page, and as keys for the user's callbacks.

import { inspect } from 'node:util'

import { cellText } from '../result/grid.js'
import type { Reader } from '../result/objects.js'
import { narrowed, type ValueOptions, valueReader } from '../result/values.js'
import type { Slice } from './source.js'

const MOST_CELL_LENGTH = 200

/** The stretches of a column that lie in the slice, each with a reader and the rows to give it. */
export function* stretches(
  { output, skip, count }: Slice,
  column: number,
  options: ValueOptions,
): Generator<[read: Reader, start: number, end: number]> {
  let offset = -skip
  for (const { length, columns } of output.chunks) {
    const [start, end] = [Math.max(0, -offset), Math.min(length, count - offset)]
    if (start < end) yield [valueReader(output.columns[column]!, columns[column]!, options), start, end]
    offset += length
  }
}

export function columnValues(slice: Slice, column: number): unknown[] {
  const values = []
  for (const [read, start, end] of stretches(slice, column, { int64: 'bigint' })) {
    for (let row = start; row < end; row++) values.push(read(row))
  }
  return values
}

export const toText = (value: unknown) => cellText(narrowed(value), MOST_CELL_LENGTH)

/** Each row as `getConstituent` takes a key: a bare value for one column, and an array for several. */
export function rowKeys(slice: Slice): unknown[] {
  const columns = slice.output.columns.map((_, column) => columnValues(slice, column).map(narrowed))
  if (columns.length === 1) return columns[0]!
  return Array.from({ length: slice.count }, (_, row) => columns.map((values) => values[row]))
}

export const keyText = (key: unknown) => [key].flat().map(toText).join(', ')

/** Text that is equal for equal keys. */
export const keyIdentity = (key: unknown) =>
  inspect(narrowed(key), { depth: Infinity, maxArrayLength: Infinity, maxStringLength: Infinity })
