// The little SQL that is written here and not by the writer of plans: look-ups, and the wrappings of its queries.

import { randomUUID } from 'node:crypto'

import { invalid } from '../error.js'
import type { Column } from '../native.js'
import { quoteName, quoteSparkName, structType } from '../quote.js'
import type { Dialect } from '../stream/remote.js'
import type { Held } from './engine.js'

export function identifier(name: string, dialect: Dialect = 'duckdb'): string {
  if (name.includes('\0')) throw invalid('a name', 'free of NUL characters', name)
  return dialect === 'spark' ? quoteSparkName(name) : quoteName(name)
}

export const tableName = (parts: string[], dialect: Dialect) => parts.map((part) => identifier(part, dialect)).join('.')

/** The line breaks end any comment within. */
export const subquery = (sql: string) => `(\n${sql}\n) AS given`

/** A column as text that compares by its bytes. In DuckDB a cast keeps a collation. */
function asText(column: string, dialect: Dialect): string {
  const cast = `CAST(${column} AS ${dialect === 'spark' ? 'STRING' : 'TEXT'})`
  return dialect === 'duckdb' ? `${cast} COLLATE "binary"` : cast
}

/** A select item under which a column behaves as our `type` does, or as text if that is null. */
export function conformed(column: string, type: string | null, dialect: Dialect): string {
  if (type === null) return `${asText(column, dialect)} AS ${column}`
  // PostgreSQL's arrays may start at any index, but a slice starts at one.
  return dialect === 'postgres' && type.endsWith('[]') ? `${column}[:] AS ${column}` : column
}

export const temporaryName = () => `dunnart_${randomUUID().replaceAll('-', '')}`

/** The type as text that parses, whatever the names of its members. */
export function spell({ kind, type, children }: Column): string {
  if (kind === 'null') return '"NULL"'
  if (kind === 'list') return `${spell(children[0]!)}[]`
  if (kind === 'map') return `MAP(${children[0]!.children.map(spell).join(', ')})`
  return kind === 'struct' ? structType(children.map((child) => [child.name, spell(child)])) : type
}

export async function temporaryTable(
  sql: string,
  signal: AbortSignal,
  execute: (sql: string, signal: AbortSignal) => Promise<unknown>,
): Promise<Held> {
  const name = temporaryName()
  await execute(`CREATE TEMPORARY TABLE ${name} AS ${sql}`, signal)
  const release = async () => void (await execute(`DROP TABLE IF EXISTS ${name}`, new AbortController().signal))
  return { query: `SELECT * FROM ${name}`, release }
}
