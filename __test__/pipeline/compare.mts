// Holds what an engine gave to the answer of a case.

import type { ExecutionContext } from 'ava'
import type { Table } from 'dunnart'
import type { Case } from './case.mjs'

export interface Result {
  names: string[]
  rows: unknown[][]
}

export function resultOf(table: Table): Result {
  const names = table.schema.map(({ name }) => name)
  return { names, rows: table.toArray({ decimal: 'number' }).map((row) => names.map((name) => row[name])) }
}

/** Sums of floats may differ in their last digits, and a zero in its sign. */
const rounded = (value: unknown) => (typeof value === 'number' ? Number(value.toPrecision(12)) + 0 : value)

export function checkResult(t: ExecutionContext, { text, answer, order }: Case, result: Result, keepsOrder: boolean) {
  const columns = Object.values(answer)
  const expected = {
    names: Object.keys(answer),
    rows: columns[0]!.map((_, row) => columns.map((values) => values[row])),
  }
  const comparable = ({ names, rows }: Result) => {
    const lines = rows.map((row) => JSON.stringify(row.map(rounded)))
    return { names, rows: order === 'sorted' || (order === 'input' && keepsOrder) ? lines : lines.toSorted() }
  }
  t.deepEqual(comparable(result), comparable(expected), text)
}
