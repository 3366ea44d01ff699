// The value rules: what each SQL type becomes in JavaScript.

import { isAscii } from 'node:buffer'

import { checkChoice, isPlainObject } from '../check.js'
import { QueryError } from '../error.js'
import type { ArrayData, Column, RowForm } from '../native.js'
import * as numbers from './numbers.js'
import { objectReader, type Reader, type RowReader } from './objects.js'
import { formatDate, formatInterval, formatTime, formatTimestamp } from './temporal.js'

/** By default no value changes on its way into JavaScript, and `JSON.stringify` accepts every row. */
export interface ValueOptions {
  /** Integers of 64 bits or more. As `'number'`, the default, a value beyond 2^53 is an error. */
  int64?: 'number' | 'bigint'
  /** Decimals: exact strings by default, or the nearest number. */
  decimal?: 'string' | 'number'
  /** Dates and timestamps: ISO 8601 strings by default, or `Date`s, taken as UTC and cut to milliseconds. */
  timestamp?: 'string' | 'date'
}

export const VALUE_OPTIONS = ['int64', 'decimal', 'timestamp'] as const

export function checkValueOptions({ int64 = 'number', decimal = 'string', timestamp = 'string' }: ValueOptions): void {
  checkChoice('int64', int64, ['number', 'bigint'])
  checkChoice('decimal', decimal, ['string', 'number'])
  checkChoice('timestamp', timestamp, ['string', 'date'])
}

/** Checks the options, and gives the form in which the engine is to hand over rows for them. */
export function rowForm(options: ValueOptions): RowForm {
  checkValueOptions(options)
  return { decimalsAsText: options.decimal !== 'number', timesAsText: options.timestamp !== 'date' }
}

const MILLIS_PER_DAY = 86_400_000
/** Large enough to spread the cost of a decode, and small, since one kept substring keeps its whole window alive. */
const TEXT_WINDOW_BYTES = 4096

const PLAIN_ARRAYS = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
}
const WIDE_INTEGERS = { int64: numbers.int64s, uint64: numbers.uint64s, int128: numbers.int128s }

function bitReader(buffer: ArrayBuffer): Reader<boolean> {
  const bytes = new Uint8Array(buffer)
  return (row) => ((bytes[row >> 3]! >> (row & 7)) & 1) === 1
}

/** Where text is ASCII, byte offsets are also string offsets, so many values come from one decode. */
function textReader(data: ArrayData): Reader<string> {
  const offsets = new Int32Array(data.offsets!)
  const bytes = Buffer.from(data.values!)
  let windowStart = 0
  let windowEnd = 0
  let window: string | undefined
  return (row) => {
    const start = offsets[row]!
    const end = offsets[row + 1]!
    if (start < windowStart || end > windowEnd) {
      windowStart = start
      windowEnd = Math.max(end, start + TEXT_WINDOW_BYTES)
      const windowBytes = bytes.subarray(windowStart, windowEnd)
      window = isAscii(windowBytes) ? windowBytes.toString('latin1') : undefined
    }
    return window?.substring(start - windowStart, end - windowStart) ?? bytes.toString('utf8', start, end)
  }
}

/** Each entry is made once, and rows share it. */
function dictionaryReader(data: ArrayData, dictionary: ArrayData): Reader<string> {
  const codes = new Int32Array(data.values!)
  const read = textReader(dictionary)
  const entries = Array.from({ length: dictionary.length }, (_, code) => read(code))
  return (row) => entries[codes[row]!]!
}

function toDate(millis: number, name: string): Date {
  const date = new Date(millis)
  if (!Number.isNaN(date.getTime())) return date
  throw new QueryError('OVERFLOW', `column "${name}" holds a time outside the range of a JavaScript Date`, {
    hint: "leave out { timestamp: 'date' } to get it as a string",
  })
}

/** The greatest stored date or timestamp stands for infinity, and its negative for the opposite. */
const [INFINITE_DAYS, INFINITE_TICKS] = [2 ** 31 - 1, 2n ** 63n - 1n]

const infinity = (sign: number, { timestamp }: ValueOptions, name: string) =>
  timestamp === 'date' ? toDate(Infinity, name) : sign > 0 ? 'infinity' : '-infinity'

function timestampReader(kind: Column['kind'], values: ArrayBuffer, options: ValueOptions, name: string): Reader {
  const zone = kind === 'timestamptz' ? 'Z' : ''
  const finite = numbers.tickReader<Date | string>(
    numbers.int64s(values),
    kind === 'timestampns' ? 1e9 : 1e6,
    options.timestamp === 'date'
      ? (seconds, nanos) => toDate(seconds * 1000 + Math.floor(nanos / 1e6), name)
      : (seconds, nanos) => formatTimestamp(seconds, nanos) + zone,
  )
  const [words, ticks] = [new Int32Array(values), new BigInt64Array(values)]
  // The upper word rules out nearly all without a bigint.
  const isInfinite = (row: number) =>
    Math.abs(words[2 * row + 1]!) >= INFINITE_DAYS && (ticks[row]! >= INFINITE_TICKS || ticks[row]! <= -INFINITE_TICKS)
  return (row) => (isInfinite(row) ? infinity(words[2 * row + 1]!, options, name) : finite(row))
}

function listReader(offsets: Int32Array, element: Reader): Reader<unknown[]> {
  return (row) => {
    const list = []
    for (let index = offsets[row]!; index < offsets[row + 1]!; index++) list.push(element(index))
    return list
  }
}

/** Reads rows that are not null. */
function presentReader(column: Column, data: ArrayData, options: ValueOptions, name: string): Reader {
  const { kind } = column
  const values = data.values!
  switch (kind) {
    case 'null':
      return () => null
    case 'boolean':
      return bitReader(values)
    case 'int64':
    case 'uint64':
    case 'int128': {
      const integers = WIDE_INTEGERS[kind](values)
      return options.int64 === 'bigint' ? integers.exact : numbers.integerReader(integers, name)
    }
    case 'decimal': {
      const reader = options.decimal === 'number' ? numbers.decimalNumberReader : numbers.decimalTextReader
      return reader(numbers.int128s(values), column.scale!)
    }
    case 'date': {
      const days = new Int32Array(values)
      const convert =
        options.timestamp === 'date'
          ? (day: number) => toDate(day * MILLIS_PER_DAY, name)
          : numbers.remembered(formatDate)
      return (row) =>
        Math.abs(days[row]!) >= INFINITE_DAYS ? infinity(days[row]!, options, name) : convert(days[row]!)
    }
    case 'time':
      return numbers.tickReader(numbers.int64s(values), 1e6, formatTime)
    case 'timestamp':
    case 'timestampns':
    case 'timestamptz':
      return timestampReader(kind, values, options, name)
    case 'interval': {
      const words = new Int32Array(values)
      const halves = new BigInt64Array(values)
      return (row) => formatInterval(words[4 * row]!, words[4 * row + 1]!, halves[2 * row + 1]!)
    }
    case 'text':
      return data.children[0] ? dictionaryReader(data, data.children[0]) : textReader(data)
    case 'binary': {
      const offsets = new Int32Array(data.offsets!)
      const bytes = new Uint8Array(values)
      return (row) => bytes.slice(offsets[row], offsets[row + 1])
    }
    case 'list':
    case 'map':
      return listReader(
        new Int32Array(data.offsets!),
        valueReader(column.children[0]!, data.children[0]!, options, name),
      )
    case 'struct':
      return rowReader(column.children, data.children, options, `${name}.`)
    default: {
      const array = new PLAIN_ARRAYS[kind](values)
      return (row) => array[row]
    }
  }
}

/** `name` is how errors speak of the column. */
export function valueReader(column: Column, data: ArrayData, options: ValueOptions, name = column.name): Reader {
  const read = presentReader(column, data, options, name)
  if (!data.validity) return read
  const isPresent = bitReader(data.validity)
  return (row) => (isPresent(row) ? read(row) : null)
}

export function rowReader(columns: Column[], data: ArrayData[], options: ValueOptions, prefix = ''): RowReader {
  return objectReader(
    columns.map((column) => column.name),
    columns.map((column, index) => valueReader(column, data[index]!, options, prefix + column.name)),
  )
}

/** A value that was read with bigints, with a number for each that one holds exactly, at any depth. */
export function narrowed(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value
  if (Array.isArray(value)) return value.map(narrowed)
  if (!isPlainObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, narrowed(member)]))
}
