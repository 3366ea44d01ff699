// What would have DuckDB compare or sort otherwise than our SQL means. Its types show none of it.

import { QueryError } from '../../error.js'
import type { EngineField } from '../engine.js'
import { subquery } from '../sql.js'

/** By bytes each is false. Ignoring case or a locale passes the first, and the other collations one of the rest. */
const isCollated = (column: string) =>
  `coalesce(${column}, 'a') < 'B' OR coalesce(${column}, '\u00e9') IN ('e', 'e\u0301')`

/** Whether each of the `fields` of `sql` is text with a collation. It reads no rows, and also checks the default order. */
export async function findCollations(
  sql: string,
  fields: EngineField[],
  firstRow: (sql: string) => Promise<unknown[]>,
): Promise<boolean[]> {
  const names = fields.map((_, at) => `c${at}`)
  const tests = fields.map(({ type }, at) => (type === 'VARCHAR' ? isCollated(names[at]!) : 'false'))
  const empty = `(SELECT * FROM ${subquery(sql)} LIMIT 0) AS empty(${names.join(', ')})`
  const from = tests.some((test) => test !== 'false') ? ` FROM (SELECT 1) LEFT JOIN ${empty} ON true` : ''
  const [order, ...collated] = await firstRow(
    `SELECT ${["current_setting('default_order')", ...tests].join(', ')}${from}`,
  )
  if (/^desc/i.test(String(order))) {
    const hint = 'RESET default_order, or use another database'
    throw new QueryError('UNSUPPORTED', 'DuckDB is set to sort in descending order by default', { hint })
  }
  return collated.map(Boolean)
}
