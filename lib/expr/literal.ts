// JavaScript values as SQL literals. They are copied here, so a later change to one cannot alter a stream.

import { types } from 'node:util'

import { checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'

/**
 * A number binds as the literal that it prints as, so `0.1` is exact, but a fraction of 16 or 17 digits, such as `1 / 3`,
 * is a double. A `Date` binds as an instant.
 */
export type Literal = null | boolean | number | bigint | string | Date | Uint8Array | readonly Literal[]

export interface TaggedLiteral {
  type: string
  value?: unknown
}

const MOST_NESTING = 32
const LEAST_WITH_EXPONENT = 1e21

const isWhole = (value: unknown): value is number => Number.isInteger(value)

/** Any decimal of 15 digits survives being a double, so one that needs more was computed, and not written. */
const isComputed = (value: unknown): value is number =>
  typeof value === 'number' && Number(value.toPrecision(15)) !== value

export function tagLiteral(what: string, value: unknown, depth = 0): TaggedLiteral {
  if (value === null) return { type: 'null' }
  if (typeof value === 'boolean') return { type: 'boolean', value }
  // Past 2^53 a number prints with zeros in place of its last digits.
  if (isWhole(value) && Math.abs(value) < LEAST_WITH_EXPONENT)
    return { type: 'number', value: BigInt(value).toString() }
  if (isComputed(value)) return { type: 'number', value: value.toExponential() }
  if (typeof value === 'number' || typeof value === 'bigint') return { type: typeof value, value: String(value) }
  if (typeof value === 'string') return { type: 'string', value: checkText(what, value) }
  if (types.isDate(value) && !Number.isNaN(value.getTime())) return { type: 'date', value: value.getTime() }
  if (types.isUint8Array(value)) return { type: 'bytes', value: Array.from(value) }
  if (!Array.isArray(value)) {
    throw invalid(what, 'null, a boolean, number, bigint, string, valid Date, Uint8Array or an array of these', value)
  }
  if (depth === MOST_NESTING) {
    throw new QueryError('LIMIT_EXCEEDED', `${what} has arrays nested more than ${MOST_NESTING} deep`)
  }
  const items = Array.from(value, (item) => tagLiteral(what, item, depth + 1))
  checkAlike(what, value.flat(MOST_NESTING))
  return { type: 'list', value: items }
}

/** The items of a list get one type, and that must not change any of them. */
function checkAlike(what: string, items: unknown[]): void {
  const kinds = new Set(items.filter((item) => item !== null).map((item) => typeof item))
  if (kinds.has('bigint') && items.every((item) => typeof item !== 'number' || Number.isSafeInteger(item)))
    kinds.delete('number')
  if (kinds.size > 1)
    throw new QueryError('INVALID_ARGUMENT', `${what} is an array that mixes ${[...kinds].join(' and ')} values`)
}

export function tagParameters(params: readonly Literal[]): TaggedLiteral[] {
  if (!Array.isArray(params)) throw invalid('the parameters', 'an array', params)
  return Array.from(params, (value, index) => tagLiteral(`parameter $${index + 1}`, value))
}
