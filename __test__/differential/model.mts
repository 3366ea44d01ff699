// What the generator knows of a query as it builds it: enough to avoid overflows, and joins too large to check.

import type { Rules } from '../../benchmark/support/answer.mjs'

/** Floats are multiples of a quarter, so that their sums are exact in any order. Lists hold modest integers. */
export type Kind = 'integer' | 'decimal' | 'float' | 'text' | 'date' | 'timestamp' | 'boolean' | 'list'

export interface Term {
  sql: string
  kind: Kind
  /** No finite number is further from zero, and no list is longer. */
  magnitude: number
  /** No more rows share one value other than null. */
  repeats: number
  /** Literals that are likely to be among its values. */
  samples: string[]
}

export interface Relation {
  /** What follows FROM. */
  sql: string
  columns: Term[]
  /** It has no more rows. */
  rows: number
  /** A column that tells every row from every other. */
  key?: Term
}

export interface Query extends Rules {
  sql: string
  /** Some rows may have no result, as by an overflow. Every row is computed, so the query then fails in any engine. */
  mayFail?: boolean
}

/** A term of which little is known. */
export const term = (sql: string, kind: Kind, magnitude = 0): Term => ({
  sql,
  kind,
  magnitude,
  repeats: Infinity,
  samples: [],
})

/** Another expression whose values are among those of `source`. */
export const drawnFrom = (source: Term, sql = source.sql): Term => ({ ...source, sql, repeats: Infinity })

export const list = (terms: Term[]) => terms.map(({ sql }) => sql).join(', ')

export const isNumber = ({ kind }: Term) => kind === 'integer' || kind === 'decimal' || kind === 'float'

/** A number that every numeric type holds exactly. */
export const isModest = (value: Term) => isNumber(value) && value.magnitude < 1e6

export const isSummable = (value: Term, rows: number) =>
  isNumber(value) && value.magnitude * rows < (value.kind === 'float' ? 1e15 : 1e35)
