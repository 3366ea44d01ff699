// Holds answers to DuckDB's: every value of a small one, and a digest of a large one.

import type { Context, DataStream } from 'dunnart'
import type { DuckDB } from '../engines/duckdb.mjs'
import { answerOf } from '../engines/dunnart.mjs'
import { difference } from '../support/answer.mjs'
import { digest } from '../support/checksum.mjs'

const MOST_ROWS_COMPARED = 10_000

/** Gives the number of rows of the answer to `sql`, and a way to find what is wrong with a stream of them. */
export async function oracle(duckdb: DuckDB, ctx: Context, sql: string) {
  const order = /order by ([\w, ]+?)( limit \d+)?$/.exec(sql)?.[1]
  const sortedBy = order?.replaceAll(' desc', '').split(', ') ?? []
  await duckdb.execute(`create or replace table answer as ${sql}`)
  const rows = Number((await duckdb.answer('select count(*) from answer')).rows[0]![0])
  const { columns } = await duckdb.answer('from answer limit 0')
  const isSmall = rows <= MOST_ROWS_COMPARED
  // Parquet and Arrow have no integer of 128 bits, which is the type of a sum.
  const values = columns.map(
    ({ name, type }) => `cast("${name}" as ${type === 'HUGEINT' ? 'bigint' : type}) as "${name}"`,
  )
  // DuckDB can store a sorted result out of order, so it is told the order again.
  const question = (sorting: string) =>
    isSmall
      ? `select ${values.join()} from answer ${sorting}`
      : `select ${digest(columns, sortedBy)} from (select *, row_number() over (${sorting}) as position from answer)`
  const expected = await duckdb.answer(question(order ? `order by ${order}` : ''))
  await duckdb.execute('drop table answer')

  async function faultOf(stream: DataStream) {
    ctx.register('answer', stream)
    return difference(await answerOf(ctx.sql(question(''))), expected, { orderBy: isSmall ? sortedBy : [] })
  }
  return { rows, faultOf }
}
