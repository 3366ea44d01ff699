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

/** A select list that costs far less than a checksum, and so does not notice values that have changed rows. */
export function outline(columns: Answer['columns']): string {
  const figures = columns.flatMap(({ name, type }) => {
    const amount = type === 'VARCHAR' ? `length("${name}")` : /INT|DECIMAL|DOUBLE/.test(type) && `abs("${name}")`
    const total = amount ? [`cast(sum(${amount}) as float)`] : []
    const ends = ['min', 'max'].map((end) => `cast(${end}("${name}") as varchar)`)
    return [`count("${name}")`, ...ends, ...total]
  })
  return ['count(*)', ...figures].join(', ')
}
