// Sums up a table that is too large to fetch, in SQL that means the same to Dunnart and to DuckDB.

import type { Engine } from '../engines/engine.mjs'
import { type Answer, isFloat } from './answer.mjs'

/**
 * A digest of its exact values puts each row in one of 256 groups, whose rows are counted and whose floats are added.
 * So a wrong value moves its row to another group, and a float in the wrong row changes two sums.
 * Given a `window`, a row's number in that is one of its values.
 */
export async function checksum(engine: Engine, table: string, window?: string): Promise<Answer> {
  const { columns } = await engine.answer(`select * from ${table} limit 0`)
  const named = (floats: boolean) => columns.filter((c) => isFloat(c.type) === floats).map(({ name }) => `"${name}"`)
  const exact = [...named(false), ...(window ? ['place'] : [])]
  const line = ["''", ...exact.map((name) => `coalesce(cast(${name} as varchar), '∅')`)].join(", '|', ")
  // Magnitudes have no cancellation to magnify the rounding of a sum, and one NaN must not hide the rest.
  const figures = named(true).flatMap((name) => [
    `count(${name})`,
    `count(*) filter (where ${name} < 0)`,
    `count(*) filter (where isnan(${name}))`,
    `sum(abs(${name})) filter (where not isnan(${name}))`,
  ])
  const rows = window ? `(select *, row_number() over ${window} as place from ${table}) as t` : table
  const digest = `substr(md5(concat(${line})), 1, 2)`
  return engine.answer(`select ${[digest, 'count(*)', ...figures].join(', ')} from ${rows} group by 1`)
}

/**
 * A select list like the checksum, at a fiftieth of its cost. It knows a text only by its length and its ends. `sortedBy`
 * are tied to the column `position`.
 */
export function digest(columns: Answer['columns'], sortedBy: string[]): string {
  const PRIME = 1_000_003
  const number = ({ name, type }: Answer['columns'][number]) => {
    if (type === 'VARCHAR') return `length("${name}") + 131 * unicode("${name}") + 17161 * unicode(right("${name}", 1))`
    return type === 'TIMESTAMP'
      ? `epoch_ms("${name}")`
      : `cast("${name}" * ${type.includes('DEC') ? 100 : 1} as bigint)`
  }
  const mixed = (numbers: string[]) =>
    numbers.reduce((mix, each) => `(${mix} * 8191 + coalesce(${each} % ${PRIME}, 7)) % ${PRIME}`, 'cast(1 as bigint)')
  const row = mixed(columns.filter(({ type }) => !isFloat(type)).map(number))
  const keys = mixed(['position', ...columns.filter(({ name }) => sortedBy.includes(name)).map(number)])
  const floats = columns.filter(({ type }) => isFloat(type)).map(({ name }) => `sum(abs("${name}" * (${row})))`)
  const squares = [row, ...(sortedBy.length > 0 ? [keys] : [])].map((mix) => `sum((${mix}) * (${mix}))`)
  return ['count(*)', ...squares, ...floats].join(', ')
}
