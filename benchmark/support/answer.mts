// Decides whether two engines gave the same answer, allowing only what SQL leaves open.

import { inspect } from 'node:util'

/** A result by position, its values as `toArray({ int64: 'bigint' })` gives them. */
export interface Answer {
  columns: { name: string; type: string }[]
  rows: unknown[][]
  /** What each row was sorted by, which need not be among the columns. It takes the place of `Rules.orderBy`. */
  sortKeys?: unknown[][]
}

export interface Rules {
  /** The columns that order the rows; rows that tie on them may come in any order. `true` fixes every row's place. */
  orderBy?: string[] | true
  /** The row limit of the actual answer. The expected one then runs past it, to show the rows that tie at the cut. */
  limit?: number
  /** Also lets decimals differ by a cent or one part in 10,000, for peers whose decimal arithmetic rounds. */
  rounded?: boolean
  /** Also lets floats differ by this much, for results in which large terms cancel. */
  noise?: number
}

export const isFloat = (type: string) => type === 'DOUBLE' || type === 'FLOAT'

/** Describes the first difference, or gives `undefined` if there is none. */
export function difference(actual: Answer, expected: Answer, rules: Rules = {}): string | undefined {
  const { columns } = expected
  const rowCount = Math.min(expected.rows.length, rules.limit ?? Infinity)
  if (actual.rows.length !== rowCount) return `${actual.rows.length} rows, expected ${rowCount}`
  if (actual.columns.length !== columns.length) return `${actual.columns.length} columns, expected ${columns.length}`

  const isInexact = columns.map(({ type }) => isFloat(type) || (!!rules.rounded && type.startsWith('DECIMAL')))
  const exactPart = (row: unknown[]) => fingerprint(row.filter((_, i) => !isInexact[i]))
  const inexactPart = (row: unknown[]) => row.filter((_, i) => isInexact[i])
  const ties = tieGroups(expected, rules.orderBy ?? [])

  // Each actual row must use up an expected row from the tie group at its position.
  const unused = new Map<string, unknown[][]>()
  for (const [i, row] of expected.rows.entries()) {
    const key = ties[i] + exactPart(row)
    if (!unused.has(key)) unused.set(key, [])
    unused.get(key)!.push(inexactPart(row))
  }
  for (const [i, row] of actual.rows.entries()) {
    const candidates = unused.get(ties[i] + exactPart(row)) ?? []
    const numbers = inexactPart(row)
    const match = candidates.findIndex((other) => other.every((value, j) => isNear(numbers[j], value, rules)))
    if (match < 0) return `row ${i} is unexpected: ${show(row)}\nthe expected row ${i} is: ${show(expected.rows[i])}`
    candidates.splice(match, 1)
  }
  return undefined
}

/** Numbers the runs of rows whose sort keys are equal. */
function tieGroups({ columns, rows, sortKeys }: Answer, orderBy: string[] | true): number[] {
  if (orderBy === true) return rows.map((_, i) => i)
  const positions = orderBy.map((name) => columns.findIndex((column) => column.name === name))
  if (positions.includes(-1)) throw new Error(`not all of the sort keys ${orderBy.join(', ')} are in the answer`)
  const keys = sortKeys ?? rows.map((row) => positions.map((position) => row[position]))
  let group = 0
  return keys.map((key, i) => (i > 0 && isTie(key, keys[i - 1]!) ? group : ++group))
}

/** Floats tie if they are as near as two engines' may be, since each engine sorts by its own. */
export const isTie = (keys: unknown[], others: unknown[]) =>
  keys.every((key, i) => (isFraction(key) ? isNear(others[i], key) : fingerprint(key) === fingerprint(others[i])))

const isFraction = (value: unknown) => typeof value === 'number' && !Number.isInteger(value)

/** Text that is equal for equal values, whether an integer comes as a number or as a bigint. */
function fingerprint(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value !== 'object' || value === null) return String(value)
  if (value instanceof Uint8Array) return `x${Buffer.from(value).toString('hex')}`
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`
  return `{${Object.entries(value).map(fingerprint).join()}}`
}

function isNear(actual: unknown, expected: unknown, { rounded, noise = 0 }: Rules = {}): boolean {
  if (actual === null || expected === null || (!rounded && typeof actual !== 'number')) return actual === expected
  const [a, b] = [Number(actual), Number(expected)]
  if (!Number.isFinite(a) || !Number.isFinite(b)) return Object.is(a, b)
  return Math.abs(a - b) <= (rounded ? Math.max(0.01, Math.abs(b) * 1e-4) : Math.max(noise, Math.abs(b) * 1e-11))
}

const show = (row: unknown) => inspect(row, { depth: 8, breakLength: Infinity, compact: true })
