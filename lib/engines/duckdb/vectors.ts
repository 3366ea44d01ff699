// DuckDB's vectors in Arrow's layout, which most of them have already. That spares making an object of each value.

import { createRequire } from 'node:module'

import type * as DuckDb from '@duckdb/node-api'
import type * as Bindings from '@duckdb/node-bindings'

import type { Scratch } from '../../input/scratch.js'
import { bytesOf, encodeValues } from '../../input/values.js'
import type { InputArray } from '../../native.js'
import { converterOf } from './types.js'

type Buffers = Pick<InputArray, 'format' | 'offsets' | 'values'>

/** Arrow's format for each type of a fixed width, and that width in bytes. */
const FIXED: Record<string, [string, number]> = {
  TINYINT: ['c', 1],
  SMALLINT: ['s', 2],
  INTEGER: ['i', 4],
  BIGINT: ['l', 8],
  HUGEINT: ['H', 16],
  UTINYINT: ['C', 1],
  USMALLINT: ['S', 2],
  UINTEGER: ['I', 4],
  UBIGINT: ['L', 8],
  FLOAT: ['f', 4],
  DOUBLE: ['g', 8],
  DATE: ['tdD', 4],
  TIME: ['ttu', 8],
  TIMESTAMP: ['tsu:', 8],
  TIMESTAMP_NS: ['tsn:', 8],
  'TIMESTAMP WITH TIME ZONE': ['tsu:UTC', 8],
}

/** A string takes 16 bytes: its length, and then either its bytes or four of them and a pointer. */
const STRING_BYTES = 16
const MOST_INLINE = 12

let bindings: typeof Bindings

const viewOf = ({ buffer, byteOffset, byteLength }: Uint8Array) => new DataView(buffer, byteOffset, byteLength)

function strings(data: Uint8Array, validity: Uint8Array | undefined, scratch: Scratch): Omit<Buffers, 'format'> {
  const [view, rows] = [viewOf(data), data.length / STRING_BYTES]
  const offsets = scratch.int32s(rows + 1)
  let total = 0
  for (let row = 0; row < rows; row++) {
    if (!validity || (validity[row >> 3]! >> (row & 7)) & 1) total += view.getUint32(row * STRING_BYTES, true)
    offsets[row + 1] = total
  }
  if (total >= 2 ** 31) throw new RangeError('a few thousand neighbouring values hold over 2 GiB')
  const values = scratch.bytes(total)
  for (let row = 0; row < rows; row++) {
    const [start, from] = [offsets[row]!, row * STRING_BYTES + 4]
    const length = offsets[row + 1]! - start
    if (length <= MOST_INLINE) for (let at = 0; at < length; at++) values[start + at] = data[from + at]!
    else
      values.set(bindings.get_data_from_pointer(data.buffer as ArrayBuffer, data.byteOffset + from + 4, length), start)
  }
  return { offsets: bytesOf(offsets), values }
}

/** Widens each to 128 bits. */
function decimals(data: Uint8Array, width: number, scratch: Scratch): Uint8Array {
  const [view, rows] = [viewOf(data), data.length / width]
  const words = scratch.int32s(4 * rows)
  for (let row = 0; row < rows; row++) {
    const low = width === 2 ? view.getInt16(2 * row, true) : view.getInt32(width * row, true)
    const high = width === 8 ? view.getInt32(8 * row + 4, true) : low >> 31
    words[4 * row] = low
    words[4 * row + 1] = high
    words[4 * row + 2] = words[4 * row + 3] = high >> 31
  }
  return bytesOf(words)
}

function buffersOf(type: DuckDb.DuckDBType, read: (width: number) => Uint8Array, scratch: Scratch, valid?: Uint8Array) {
  const name = String(type)
  const [format, bytes] = FIXED[name] ?? []
  if (format) return { format, values: read(bytes!) }
  if (name === 'VARCHAR' || name === 'BLOB')
    return { format: name === 'BLOB' ? 'z' : 'u', ...strings(read(STRING_BYTES), valid, scratch) }
  if (!('scale' in type)) return undefined
  const width = type.width <= 4 ? 2 : type.width <= 9 ? 4 : type.width <= 18 ? 8 : 16
  return {
    format: `d:${type.width},${type.scale}`,
    values: width < 16 ? decimals(read(width), width, scratch) : read(16),
  }
}

/** They lie in `scratch`, or in the chunk's own memory. */
export function arraysOf(chunk: DuckDb.DuckDBDataChunk, types: DuckDb.DuckDBType[], scratch: Scratch): InputArray[] {
  bindings ??= createRequire(require.resolve('@duckdb/node-api'))('@duckdb/node-bindings')
  const length = chunk.rowCount
  return types.map((type, at) => {
    const name = `column ${at + 1}`
    const vector = bindings.data_chunk_get_vector(chunk.chunk, at)
    const validity = bindings.vector_get_validity(vector, Math.ceil(length / 64) * 8) ?? undefined
    const read = (width: number) => bindings.vector_get_data(vector, width * length)
    const buffers: Buffers | undefined = buffersOf(type, read, scratch, validity)
    if (buffers) return { name, length, validity, ...buffers }
    const values = chunk.getColumnValues(at).map(converterOf(type))
    return encodeValues(name, values, { path: name, depth: 0, rowOf: (index) => index, scratch })
  })
}
