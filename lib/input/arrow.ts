// Describes buffers that are already in Arrow's layout. It goes by the shape of apache-arrow's objects, so it serves any
// copy of that package and loads none. The engine checks the buffers.

import type * as Arrow from 'apache-arrow'

import { checkText } from '../check.js'
import { QueryError } from '../error.js'
import type { ArrayData, Column, InputArray } from '../native.js'
import { bytesOf, MOST_NESTING } from './values.js'

/** The parts of apache-arrow's many types that tell their formats. */
interface ArrowType extends Record<'bitWidth' | 'precision' | 'scale' | 'unit' | 'byteWidth' | 'listSize', number> {
  typeId: number
  isSigned: boolean
  timezone?: string | null
  indices: ArrowType
}

const DICTIONARY = -1
const TIME_UNITS = 'smun'

/** By Arrow's type id. */
const FORMATS: Record<number, string | ((type: ArrowType) => string | undefined)> = {
  1: 'n',
  2: ({ isSigned, bitWidth }) => (isSigned ? 'csil' : 'CSIL')[Math.log2(bitWidth / 8)],
  3: ({ precision }) => [undefined, 'f', 'g'][precision],
  4: 'z',
  5: 'u',
  6: 'b',
  7: ({ bitWidth, precision, scale }) => (bitWidth === 128 ? `d:${precision},${scale}` : undefined),
  8: ({ unit }) => ['tdD', 'tdm'][unit],
  9: ({ unit }) => `tt${TIME_UNITS[unit]}`,
  10: ({ unit, timezone }) => `ts${TIME_UNITS[unit]}:${timezone ?? ''}`,
  11: ({ unit }) => [undefined, undefined, 'tin'][unit],
  12: '+l',
  13: '+s',
  15: ({ byteWidth }) => `w:${byteWidth}`,
  16: ({ listSize }) => `+w:${listSize}`,
  17: '+m',
  18: ({ unit }) => `tD${TIME_UNITS[unit]}`,
  19: 'Z',
  20: 'U',
  21: '+L',
  23: 'vz',
  24: 'vu',
}

const isArrowData = (value: unknown): value is Arrow.Data =>
  typeof (value as Arrow.Data)?.type?.typeId === 'number' && 'nullBitmap' in (value as object)

export const isArrowVector = (value: unknown): value is Arrow.Vector =>
  Array.isArray((value as Arrow.Vector)?.data) && typeof (value as Arrow.Vector).type?.typeId === 'number'

/** The record batches of a table, or the one that this is. */
export function recordBatches(value: object): Arrow.RecordBatch[] | undefined {
  const { schema, batches, data } = value as { schema?: Arrow.Schema; batches?: Arrow.RecordBatch[]; data: unknown }
  if (!Array.isArray(schema?.fields)) return undefined
  return Array.isArray(batches) ? batches : isArrowData(data) ? [value as Arrow.RecordBatch] : undefined
}

/** An array of no rows, which keeps the type of a table that has no batches. */
export function emptyData(type: Arrow.DataType): Arrow.Data {
  const children = type.children?.map((child) => emptyData(child.type)) ?? []
  const entries = type.typeId === DICTIONARY ? [emptyData((type as Arrow.Dictionary).dictionary)] : []
  return { type, length: 0, offset: 0, children, dictionary: { data: entries } } as unknown as Arrow.Data
}

export function describeArrow(name: string, data: Arrow.Data, depth = 0, type: object = data.type): InputArray {
  if (depth > MOST_NESTING) throw new QueryError('LIMIT_EXCEEDED', `"${name}" nests over ${MOST_NESTING} deep`)
  const { length, offset, nullBitmap, valueOffsets, values } = data
  const { typeId, indices } = type as ArrowType
  if (typeId === DICTIONARY) {
    const entries = data.dictionary!.data.map((piece) => describeArrow(name, piece, depth + 1))
    return { name, length, format: 'dictionary', children: [describeArrow(name, data, depth + 1, indices), ...entries] }
  }
  const known = FORMATS[typeId]
  const format = typeof known === 'function' ? known(type as ArrowType) : known
  if (!format) throw new QueryError('UNSUPPORTED', `"${name}" is of the Arrow type ${type}, which is not supported`)
  const children = format.startsWith('v')
    ? (data.variadicBuffers ?? []).map((buffer) => ({ name, format: 'z', length: 0, values: buffer }))
    : data.children.map((child, at) => describeArrow(data.type.children[at]!.name, child, depth + 1))
  return {
    name: checkText('a name', name),
    format,
    length,
    bitOffset: offset,
    // A bitmap may be there and mean nothing, where the count of nulls says that there are none.
    validity: nullBitmap && data.nullCount > 0 ? nullBitmap : undefined,
    offsets: valueOffsets && bytesOf(valueOffsets),
    values: values && bytesOf(values),
    children,
  }
}

const OWN_FORMATS: Record<Exclude<Column['kind'], 'decimal'>, string> = {
  null: 'n',
  boolean: 'b',
  int8: 'c',
  int16: 's',
  int32: 'i',
  int64: 'l',
  int128: 'H',
  uint8: 'C',
  uint16: 'S',
  uint32: 'I',
  uint64: 'L',
  float32: 'f',
  float64: 'g',
  date: 'tdD',
  time: 'ttu',
  timestamp: 'tsu:',
  timestampns: 'tsn:',
  timestamptz: 'tsu:UTC',
  interval: 'tin',
  text: 'u',
  binary: 'z',
  list: '+l',
  struct: '+s',
  map: '+m',
}

/** A column of one of our own results. Without `data` it has no rows. */
export function describeResult({ name, kind, precision, scale, children }: Column, data?: ArrayData): InputArray {
  return {
    name,
    format: kind === 'decimal' ? `d:${precision},${scale}` : OWN_FORMATS[kind],
    length: data?.length ?? 0,
    validity: data?.validity && new Uint8Array(data.validity),
    offsets: data?.offsets && new Uint8Array(data.offsets),
    values: data?.values && new Uint8Array(data.values),
    children: children.map((child, at) => describeResult(child, data?.children[at])),
  }
}
