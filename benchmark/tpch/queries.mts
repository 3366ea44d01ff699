import { join } from 'node:path'
import { validationParameters } from '../../lib/cli/tpch/parameters.js'
import { queryTexts, TABLES } from '../../lib/cli/tpch/queries.js'
import type { Engine, Source } from '../engines/engine.mjs'
import { Random } from '../support/random.mjs'
import { randomParameters } from './parameters.mjs'

export { TABLES }

export const tableFile = (folder: string, table: string) => join(folder, `${table}.parquet`)

export interface Query {
  number: number
  sql: string
  /** The output columns that the query sorts by. */
  orderBy: string[]
  limit?: number
}

/** The 22 queries, with their validation parameters or, given a seed, with random legal ones. */
export function tpchQueries(scale: number, seed?: number): Query[] {
  const parameters = seed === undefined ? validationParameters(scale) : randomParameters(scale, new Random(seed))
  return queryTexts(parameters).map((sql, at) => {
    const keys = /^order by (.*)$/m.exec(sql)?.[1]?.replaceAll(' desc', '')
    const limit = /^limit (\d+)$/m.exec(sql)?.[1]
    return { number: at + 1, sql, orderBy: keys?.split(', ') ?? [], ...(limit && { limit: Number(limit) }) }
  })
}

/** The query with room past its limit, so that its answer shows the rows that tie with the last one kept. */
export const pastTheLimit = ({ sql, limit }: Query) => (limit ? sql.replace(/\d+$/, String(limit + 100)) : sql)

export async function addTables(engine: Engine, folder: string, source: Source, tables: readonly string[] = TABLES) {
  for (const table of tables) await engine.addTable(table, tableFile(folder, table), source)
}
