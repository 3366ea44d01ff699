// How large a pipeline may be. docs/limits.md states these.

import { Refusal, type Span } from './message.js'

export const MOST_CHARACTERS = 1_000_000
export const MOST_STEPS = 200
/** Each parenthesis, call and operator is a level, but a chain of `and` or of `or` is one. */
export const MOST_DEPTH = 200
/** Columns, constants, operators and calls, with a `where` form written out for each column that it chooses. */
export const MOST_PARTS = 500_000
export const MOST_NEW_COLUMNS = 10_000
/** Characters of one expression in a printout, where some functions repeat their arguments. */
export const MOST_PRINTED = 16_000_000

export function pastLimit(at: Span, limit: number, things: string, advice: string): Refusal {
  return new Refusal('LIMIT_EXCEEDED', at, `the limit is ${limit.toLocaleString('en-US')} ${things}. ${advice}`)
}
