// JavaScript values as Arrow arrays. Each array has the type that its own values call for: the engine then widens the
// pieces of a column to one type, or casts them to a declared one.

import { types } from 'node:util'

import { isPlainObject } from '../check.js'
import { type ErrorCode, QueryError, show } from '../error.js'
import type { InputArray } from '../native.js'
import type { Scratch } from './scratch.js'

type Values = readonly unknown[]
type Buffers = Omit<InputArray, 'name' | 'length' | 'validity'>

/** Where some values lie, for errors, and where their buffers go. */
export interface Place {
  /** The column, then the way into it, as in `order.items[]`. */
  path: string
  depth: number
  rowOf: (index: number) => number
  scratch: Scratch
}

export const MOST_NESTING = 32
/** Each takes a slot in every row. */
const MOST_KEYS = 4096
/** From here a value is searched for a cycle, before arrays that hold themselves can multiply. */
const CYCLE_CHECK_DEPTH = 2
/** Well below the longest string that there can be. */
const MOST_JOINED = 2 ** 27
const WORD = 2 ** 32
const utf8 = new TextEncoder()

export const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength)

function refuse(place: Place, index: number, reason: string, code: ErrorCode = 'TYPE_MISMATCH'): QueryError {
  return new QueryError(code, `row ${place.rowOf(index)}, column "${place.path}": ${reason}`)
}

function mixed(values: Values, index: number, place: Place): QueryError {
  const first = values.find((value) => value != null)
  return refuse(place, index, `${show(values[index])} does not share a type with ${show(first)}`)
}

function bits(values: Values, holds: (value: unknown) => boolean): Uint8Array {
  const bytes = new Uint8Array((values.length + 7) >> 3)
  for (let index = 0; index < values.length; index++) if (holds(values[index])) bytes[index >> 3]! |= 1 << (index & 7)
  return bytes
}

/** Throws unless every value that is not null passes `test`. */
function checkAll<T>(values: Values, place: Place, test: (value: unknown) => value is T): (T | null | undefined)[] {
  const index = values.findIndex((value) => value != null && !test(value))
  if (index >= 0) throw mixed(values, index, place)
  return values as T[]
}

function offsetsOf<T>(values: readonly (T | null | undefined)[], lengthOf: (value: T) => number): Int32Array {
  const offsets = new Int32Array(values.length + 1)
  let total = 0
  for (let index = 0; index < values.length; index++) {
    const value = values[index]
    offsets[index + 1] = total += value == null ? 0 : lengthOf(value)
  }
  if (total >= 2 ** 31) throw new QueryError('LIMIT_EXCEEDED', 'a few thousand neighbouring values hold over 2 GiB')
  return offsets
}

/** BIGINT if all are safe integers, and otherwise DOUBLE. */
function numbers(values: Values, place: Place): Buffers {
  const floats = place.scratch.float64s(values.length)
  let areWhole = true
  for (let index = 0; index < values.length; index++) {
    const value = values[index]
    if (typeof value === 'number') {
      floats[index] = value
      if (!Number.isSafeInteger(value) || Object.is(value, -0)) areWhole = false
    } else if (value != null) return withBigints(values, place)
  }
  if (!areWhole) return { format: 'g', values: bytesOf(floats) }
  const words = new Int32Array(floats.buffer, floats.byteOffset, 2 * floats.length)
  for (let index = 0; index < floats.length; index++) {
    const value = floats[index]!
    words[2 * index] = value
    words[2 * index + 1] = Math.floor(value / WORD)
  }
  return { format: 'l', values: bytesOf(words) }
}

function withBigints(values: Values, place: Place): Buffers {
  const all = checkAll(values, place, (value) => typeof value === 'number' || typeof value === 'bigint')
  if (all.some((value) => typeof value === 'number' && (!Number.isSafeInteger(value) || Object.is(value, -0)))) {
    const isRounded = (value: bigint) => value < Number(value) || value > Number(value)
    const index = all.findIndex((value) => typeof value === 'bigint' && isRounded(value))
    if (index >= 0) throw refuse(place, index, `${all[index]} is not exactly a value of type DOUBLE`)
    return { format: 'g', values: bytesOf(Float64Array.from(all, (value) => Number(value ?? 0))) }
  }
  const beyond = (size: number) => all.findIndex((it) => typeof it === 'bigint' && BigInt.asIntN(size, it) !== it)
  const isWide = beyond(64) >= 0
  if (isWide && beyond(128) >= 0) throw refuse(place, beyond(128), 'the integer needs over 128 bits', 'OVERFLOW')
  const halves = new BigInt64Array(all.length * (isWide ? 2 : 1))
  all.forEach((given, index) => {
    const value = BigInt(given ?? 0)
    if (isWide) halves.set([value, value >> 64n], 2 * index)
    else halves[index] = value
  })
  return { format: isWide ? 'H' : 'l', values: bytesOf(halves) }
}

/** All are encoded in one call. Where that shows them to be ASCII, their lengths are their sizes in bytes. */
function strings(values: Values, place: Place): Buffers {
  const offsets = place.scratch.int32s(values.length + 1)
  let total = 0
  for (let index = 0; index < values.length; index++) {
    const value = values[index]
    if (typeof value === 'string') total += value.length
    else if (value != null) throw mixed(values, index, place)
    offsets[index + 1] = total
  }
  const texts = values as (string | null)[]
  if (total <= MOST_JOINED) {
    const bytes = place.scratch.bytes(total)
    // It all fits only if each character takes one byte.
    const isAscii = utf8.encodeInto(texts.join(''), bytes).read === total
    if (isAscii) return { format: 'u', offsets: bytesOf(offsets), values: bytes }
  }
  return unicode(texts, place)
}

function unicode(texts: (string | null)[], place: Place): Buffers {
  // UTF-8 has no form for half a surrogate pair, so it would be replaced.
  const index = texts.findIndex((text) => text?.isWellFormed() === false)
  if (index >= 0) throw refuse(place, index, `${show(texts[index])} is not well-formed Unicode`, 'CONVERSION')
  const offsets = offsetsOf(texts, (text) => Buffer.byteLength(text))
  const bytes = place.scratch.bytes(offsets.at(-1)!)
  if (bytes.length <= MOST_JOINED) utf8.encodeInto(texts.join(''), bytes)
  else texts.forEach((text, at) => utf8.encodeInto(text ?? '', bytes.subarray(offsets[at])))
  return { format: 'u', offsets: bytesOf(offsets), values: bytes }
}

function dates(values: Values, place: Place): Buffers {
  const millis = Array.from(checkAll(values, place, types.isDate), (date) => date?.getTime() ?? 0)
  const index = millis.findIndex(Number.isNaN)
  if (index >= 0) throw refuse(place, index, 'the Date is invalid', 'CONVERSION')
  return { ...numbers(millis, place), format: 'tsm:UTC' }
}

function binaries(values: Values, place: Place): Buffers {
  const all = checkAll(values, place, types.isUint8Array)
  const offsets = offsetsOf(all, (bytes) => bytes.length)
  return { format: 'z', offsets: bytesOf(offsets), values: Buffer.concat(all.filter((bytes) => bytes != null)) }
}

const isList = (value: unknown): value is ArrayLike<unknown> & Iterable<unknown> =>
  Array.isArray(value) || (types.isTypedArray(value) && !types.isUint8Array(value))

/** The elements of all lists end to end, and their place. */
function unnest<T>(lists: readonly (Iterable<T> | null | undefined)[], place: Place, step: string) {
  const elements: T[] = []
  const offsets = new Int32Array(lists.length + 1)
  for (let index = 0; index < lists.length; index++) {
    for (const element of lists[index] ?? []) elements.push(element)
    offsets[index + 1] = elements.length
  }
  const rowOf = (index: number) => place.rowOf(offsets.findLastIndex((offset) => offset <= index))
  return {
    elements,
    offsets: bytesOf(offsets),
    inner: { ...place, path: place.path + step, depth: place.depth + 1, rowOf },
  }
}

function lists(values: Values, place: Place): Buffers {
  const { elements, offsets, inner } = unnest(checkAll(values, place, isList), place, '[]')
  return { format: '+l', offsets, children: [encodeValues('item', elements, inner)] }
}

function maps(values: Values, place: Place): Buffers {
  const { elements, offsets, inner } = unnest<[unknown, unknown]>(checkAll(values, place, types.isMap), place, '[]')
  const keyless = elements.findIndex(([key]) => key == null)
  if (keyless >= 0) throw refuse(inner, keyless, 'the key of a map cannot be null')
  const children = ['key', 'value'].map((name, at) => {
    const members = elements.map((entry) => entry[at])
    return encodeValues(name, members, { ...inner, path: `${inner.path}.${name}` })
  })
  return { format: '+m', offsets, children: [{ name: 'entries', format: '+s', length: elements.length, children }] }
}

function structs(values: Values, place: Place): Buffers {
  const inner = { ...place, path: `${place.path}.`, depth: place.depth + 1 }
  return { format: '+s', children: encodeMembers(checkAll(values, place, isPlainObject), inner) }
}

/** An array for each key that any of the objects has. `place.path` goes before each name. */
export function encodeMembers(objects: readonly (object | null | undefined)[], place: Place): InputArray[] {
  const names: string[] = []
  const columns: unknown[][] = []
  const positions = new Map<string, number>()
  const positionOf = (name: string, index: number) => {
    if (!positions.has(name)) {
      if (!name.isWellFormed()) throw refuse(place, index, `the key ${show(name)} is not well-formed Unicode`)
      if (names.length === MOST_KEYS) {
        const reason = `the objects have over ${MOST_KEYS} different keys: where keys are data, use a Map`
        throw refuse({ ...place, path: place.path + name }, index, reason, 'LIMIT_EXCEEDED')
      }
      positions.set(name, names.push(name) - 1)
      // oxlint-disable-next-line unicorn/no-new-array -- It is filled at once, and `Array.from` is ten times slower.
      columns.push(new Array(objects.length).fill(null))
    }
    return positions.get(name)!
  }
  for (let index = 0; index < objects.length; index++) {
    const object = objects[index] as Record<string, unknown>
    // Objects of one shape list their keys in one order, and `for in` then reads each value without a lookup.
    let at = 0
    for (const name in object) {
      if (names[at] !== name) at = positionOf(name, index)
      columns[at++]![index] = object[name]
    }
  }
  return names.map((name, at) => encodeValues(name, columns[at]!, { ...place, path: place.path + name }))
}

function nestsTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false
  const members = types.isMap(value) ? [...value].flat() : Object.values(value)
  return depth === MOST_NESTING || members.some((member) => nestsTooDeep(member, depth + 1))
}

function encoderOf(value: unknown): ((values: Values, place: Place) => Buffers) | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return numbers
  if (typeof value === 'string') return strings
  if (typeof value === 'boolean') return booleans
  if (types.isDate(value)) return dates
  if (types.isUint8Array(value)) return binaries
  if (types.isMap(value)) return maps
  if (isList(value)) return lists
  return isPlainObject(value) ? structs : undefined
}

function booleans(values: Values, place: Place): Buffers {
  const all = checkAll(values, place, (value) => typeof value === 'boolean')
  return { format: 'b', values: bits(all, Boolean) }
}

/** `undefined` is null too. */
export function encodeValues(name: string, values: Values, place: Place): InputArray {
  const { length } = values
  const first = values.findIndex((value) => value != null)
  if (first < 0) return { name, length, format: 'n' }
  const encode = encoderOf(values[first])
  if (!encode) throw refuse(place, first, `${show(values[first])} has no SQL type`)
  if (place.depth === CYCLE_CHECK_DEPTH) {
    const index = values.findIndex((value) => nestsTooDeep(value, place.depth))
    if (index >= 0) throw refuse(place, index, `it holds itself, or nests over ${MOST_NESTING} deep`, 'LIMIT_EXCEEDED')
  }
  const hasNulls = values.includes(null) || values.includes(undefined)
  return { name, length, validity: hasNulls ? bits(values, (it) => it != null) : undefined, ...encode(values, place) }
}
