// Readers of 64- and 128-bit integers. They work on 32-bit words, and make a `bigint` only where a number will not do.

import { QueryError } from '../error.js'
import type { Reader } from './objects.js'

const WORD = 2 ** 32
const LARGEST_EXACT = 2n ** 53n
/** The greatest power of ten that a double holds exactly. */
const LARGEST_EXACT_SCALE = 22
/** Small decimals, such as rates and quantities, tend to repeat. */
const LARGEST_REMEMBERED = 10_000

/** Rows with one value then share one string. */
export function remembered(format: (value: number) => string): (value: number) => string {
  const known = new Map<number, string>()
  return (value) => {
    let text = known.get(value)
    if (text === undefined) known.set(value, (text = format(value)))
    return text
  }
}

/** A column of wide integers. */
export interface Integers {
  /** Gives NaN unless the value is a safe integer. */
  small: Reader<number>
  exact: Reader<bigint>
}

function join(low: number, high: number): number {
  if (high === low >> 31) return low
  const value = high * WORD + (low >>> 0)
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : NaN
}

export function int64s(buffer: ArrayBuffer): Integers {
  const words = new Int32Array(buffer)
  const values = new BigInt64Array(buffer)
  return { small: (row) => join(words[2 * row]!, words[2 * row + 1]!), exact: (row) => values[row]! }
}

export function uint64s(buffer: ArrayBuffer): Integers {
  const { small } = int64s(buffer)
  const values = new BigUint64Array(buffer)
  return { small: (row) => (small(row) >= 0 ? small(row) : NaN), exact: (row) => values[row]! }
}

export function int128s(buffer: ArrayBuffer): Integers {
  const words = new Int32Array(buffer)
  const halves = new BigInt64Array(buffer)
  return {
    small(row) {
      const high = words[4 * row + 1]!
      const sign = high >> 31
      return words[4 * row + 2] === sign && words[4 * row + 3] === sign ? join(words[4 * row]!, high) : NaN
    },
    exact: (row) => (halves[2 * row + 1]! << 64n) + BigInt.asUintN(64, halves[2 * row]!),
  }
}

export function integerReader({ small, exact }: Integers, column: string): Reader<number> {
  return (row) => {
    const value = small(row)
    if (!Number.isNaN(value)) return value
    const large = exact(row)
    if (large >= -LARGEST_EXACT && large <= LARGEST_EXACT) return Number(large)
    throw new QueryError(
      'OVERFLOW',
      `column "${column}" holds ${large}, which a JavaScript number cannot hold exactly`,
      {
        hint: "pass { int64: 'bigint' }, or cast the column to DOUBLE or VARCHAR",
      },
    )
  }
}

export function formatDecimal(unscaled: number | bigint, scale: number): string {
  if (scale === 0) return String(unscaled)
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

export function decimalTextReader({ small, exact }: Integers, scale: number): Reader<string> {
  const format = remembered((unscaled) => formatDecimal(unscaled, scale))
  return (row) => {
    const value = small(row)
    if (Math.abs(value) <= LARGEST_REMEMBERED) return format(value)
    return formatDecimal(Number.isNaN(value) ? exact(row) : value, scale)
  }
}

/** Gives the nearest double: a quotient of two exact doubles is rounded only once. */
export function decimalNumberReader({ small, exact }: Integers, scale: number): Reader<number> {
  const divisor = scale <= LARGEST_EXACT_SCALE ? Number(`1e${scale}`) : NaN
  return (row) => {
    const value = small(row) / divisor
    return Number.isNaN(value) ? Number(`${exact(row)}e-${scale}`) : value
  }
}

/** Splits counts of `perSecond` ticks into whole seconds and the nanoseconds after them. */
export function tickReader<T>(
  { small, exact }: Integers,
  perSecond: number,
  make: (seconds: number, nanos: number) => T,
): Reader<T> {
  const nanosPerTick = 1e9 / perSecond
  const divisor = BigInt(perSecond)
  return (row) => {
    const ticks = small(row)
    const isLarge = Number.isNaN(ticks)
    const rest = isLarge ? Number(exact(row) % divisor) : ticks % perSecond
    const seconds = isLarge ? Number(exact(row) / divisor) : (ticks - rest) / perSecond
    return rest < 0 ? make(seconds - 1, (rest + perSecond) * nanosPerTick) : make(seconds, rest * nanosPerTick)
  }
}
