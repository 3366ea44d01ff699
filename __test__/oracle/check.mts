import type { Engine } from '../../benchmark/engines/engine.mjs'
import { type Answer, difference, type Rules } from '../../benchmark/support/answer.mjs'

/** A query, and what the oracle made of it. */
export interface Check extends Rules {
  name: string
  sql: string
  expected: Answer
}

/** Describes each query that fails, or whose rows or column types are not the oracle's. */
export async function faults(engine: Engine, checks: Check[]): Promise<string[]> {
  const found = []
  for (const check of checks) {
    const fault = await engine.answer(check.sql).then(
      (actual) => mismatch(actual, check.expected, check),
      (error) => `${error.code}: ${error.message}`,
    )
    if (fault) found.push(`${check.name}: ${fault}\n${check.sql}`)
  }
  return found
}

/** Describes the first difference in rows or in column types. */
export const mismatch = (actual: Answer, expected: Answer, rules: Rules) =>
  difference(actual, expected, rules) ?? typeDifference(actual, expected)

function typeDifference(actual: Answer, expected: Answer): string | undefined {
  // DuckDB's client quotes the names inside nested types.
  const [ours, theirs] = [actual, expected].map(({ columns }) => columns.map(({ type }) => type.replaceAll('"', '')))
  const i = ours!.findIndex((type, column) => type !== theirs![column])
  return i < 0 ? undefined : `column ${actual.columns[i]!.name} is ${ours![i]}, expected ${theirs![i]}`
}
