// What `over` takes, and the window functions that read no column.

import type { Some, SortKey } from '../arguments.js'
import { checkInteger, checkOptions } from '../check.js'
import { invalid } from '../error.js'
import type { ReadsOf } from '../types/deferred.js'
import type { Items } from '../types/rows.js'
import type { Double, Int64, Option } from '../types/values.js'
import { apply, type Column, columnNode, type Expr, lit, orderKeys } from './expr.js'

/** Negative is before the current row, 0 at it and positive after it. `null` is the end of the partition. */
type Ends<Offset> = readonly [start: Offset | null, end: Offset | null]

/** Counted in rows, in groups of rows that tie, or in the value of the one sort key: a number, or `'-5 minutes'`. */
export type Frame = { rows: Ends<number> } | { groups: Ends<number> } | { range: Ends<number | string> }

export interface OverOptions {
  /** A row sees only rows that are equal in these. */
  partitionBy?: Some<string | Expr>
  orderBy?: Some<SortKey>
  /** By default the whole partition or, with `orderBy`, its rows up to the last that ties with the current one. */
  frame?: Frame
}

type KeyOf<Key> = Key extends readonly [infer First, 'asc' | 'desc'] ? First : Key

/** The columns that one sort key reads, or a list of them. */
export type ReadsOfKeys<Keys> =
  KeyOf<Items<KeyOf<Keys>>> extends infer Key ? ReadsOf<Key extends string ? Column<Key> : Key> : never

export type ReadsOfWindow<Options> = ReadsOfKeys<Option<Options, 'partitionBy' | 'orderBy'>>

const UNITS = ['rows', 'groups', 'range']

function bound(unit: string, offset: unknown, openSide: string): object {
  if (offset === null) return { side: openSide }
  if (offset === 0) return { side: 'current' }
  if (unit === 'range' && typeof offset === 'string') {
    const duration = lit(offset.replace(/^\s*-/, '')).cast('interval')
    return { side: /^\s*-/.test(offset) ? 'preceding' : 'following', offset: duration.node }
  }
  if (typeof offset !== 'number' || !(unit === 'range' ? Number.isFinite(offset) : Number.isSafeInteger(offset))) {
    throw invalid(
      'an end of the frame',
      `null or ${unit === 'range' ? 'a number or a duration' : 'an integer'}`,
      offset,
    )
  }
  return { side: offset < 0 ? 'preceding' : 'following', offset: lit(Math.abs(offset)).node }
}

function frameFields(frame: Frame): object {
  checkOptions(frame, UNITS)
  const [[unit, ends] = [], ...others] = Object.entries(frame)
  if (unit === undefined || others.length > 0 || !Array.isArray(ends) || ends.length !== 2) {
    throw invalid('the frame', 'one of `rows`, `groups` and `range`, with [start, end]', frame)
  }
  return { unit, start: bound(unit, ends[0], 'preceding'), end: bound(unit, ends[1], 'following') }
}

/** @internal */
export function windowFields(options: OverOptions): object {
  checkOptions(options, ['partitionBy', 'orderBy', 'frame'])
  const { partitionBy = [], orderBy = [], frame } = options
  return {
    partition: [partitionBy].flat().map(columnNode),
    order: orderKeys(orderBy),
    frame: frame === undefined ? undefined : frameFields(frame),
  }
}

/**
 * The place of the row in its partition, from 1. Ties go by the order of the input.
 *
 * @example
 * ```ts
 * orders.filter(rowNumber().over({ partitionBy: 'buyer', orderBy: ['total', 'desc'] }).le(3))
 * ```
 */
export function rowNumber(): Expr<Int64, never> {
  return apply('row_number')
}

/** As {@link rowNumber}, but rows that tie share the first of their places: 1, 1, 3. */
export function rank(): Expr<Int64, never> {
  return apply('rank')
}

/** As {@link rank}, without gaps: 1, 1, 2. */
export function denseRank(): Expr<Int64, never> {
  return apply('dense_rank')
}

/** {@link rank}, scaled to run from 0 to 1. */
export function percentRank(): Expr<Double, never> {
  return apply('percent_rank')
}

/** The share of the partition that is before the row or ties with it. */
export function cumeDist(): Expr<Double, never> {
  return apply('cume_dist')
}

/** Which of `buckets` nearly equal parts of the partition the row is in, from 1. */
export function ntile(buckets: number): Expr<Int64, never> {
  return apply('ntile', checkInteger('the number of buckets', buckets, 1))
}
