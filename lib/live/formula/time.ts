// Durations and instants, in formulas and as arguments. Both count nanoseconds.

import { types } from 'node:util'

import { invalid } from '../../error.js'
import { apply, type Expr, lit } from '../../expr/expr.js'

/** An ISO 8601 duration such as `'PT0.5s'`, or nanoseconds. */
export type Duration = string | number | bigint
/** A `Date`, nanoseconds since 1970, or text with a zone such as `'2025-01-06T09:30:00 ET'`. */
export type Instant = Date | bigint | string

export const NANOS = {
  MICRO: 1000n,
  MILLI: 1_000_000n,
  SECOND: 1_000_000_000n,
  MINUTE: 60_000_000_000n,
  HOUR: 3_600_000_000_000n,
  DAY: 86_400_000_000_000n,
  WEEK: 604_800_000_000_000n,
}

export const MOST_NANOS = 2n ** 63n - 1n
const DURATION = /^(-)?P(?!$)(?:(\d+)D)?(?:T(?!$)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d{1,9}))?S)?)?$/i
const INSTANT = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?:(:\d\d)(?:\.(\d{1,9}))?)? ?([A-Za-z+-][\w/+:-]*)$/

/** Any other zone goes by its IANA name or its offset. */
const ZONES: Record<string, string> = {
  ET: 'America/New_York',
  CT: 'America/Chicago',
  MT: 'America/Denver',
  PT: 'America/Los_Angeles',
}

const fractionNanos = (digits = '') => BigInt(digits.padEnd(9, '0'))

export function parseDuration(text: string): bigint | undefined {
  const [whole, sign, days = 0, hours = 0, minutes = 0, seconds = 0, fraction] = DURATION.exec(text) ?? []
  if (!whole) return undefined
  const allSeconds = ((BigInt(days) * 24n + BigInt(hours)) * 60n + BigInt(minutes)) * 60n + BigInt(seconds)
  return (allSeconds * NANOS.SECOND + fractionNanos(fraction)) * (sign ? -1n : 1n)
}

export function checkDuration(what: string, given: unknown, least: 0n | 1n): bigint {
  const isWhole = typeof given === 'bigint' || Number.isSafeInteger(given)
  const nanos = typeof given === 'string' ? parseDuration(given) : isWhole ? BigInt(given as number) : undefined
  if (nanos !== undefined && nanos >= least && nanos <= MOST_NANOS) return nanos
  throw invalid(what, `a ${least ? 'positive ' : ''}duration such as 'PT0.5s', or whole nanoseconds`, given)
}

/** The nanoseconds since 1970, as an expression: the engine knows the calendar and the zones. */
export function parseInstant(text: string): Expr | undefined {
  const [whole, day, minute, second = ':00', fraction, zone] = INSTANT.exec(text) ?? []
  if (!whole) return undefined
  const instant: Expr = apply('timezone', ZONES[zone!] ?? zone!, lit(`${day} ${minute}${second}`).cast('TIMESTAMP'))
  return apply('+', apply('epoch_ns', instant), fractionNanos(fraction))
}

/** As {@link parseInstant}. */
export function checkInstant(what: string, given: unknown): Expr {
  const nanos = types.isDate(given) && !Number.isNaN(given.getTime()) ? BigInt(given.getTime()) * NANOS.MILLI : given
  if (typeof nanos === 'bigint' && nanos >= -MOST_NANOS && nanos <= MOST_NANOS) return lit(nanos)
  const parsed = typeof given === 'string' && parseInstant(given)
  if (parsed) return parsed
  throw invalid(what, "a Date, a bigint of nanoseconds, or a time with a zone such as '2025-01-06T09:30 ET'", given)
}
