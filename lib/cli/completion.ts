// What Tab offers at the prompt: tables, the columns of those that are mentioned, and words of SQL.

import type { Context } from '../context.js'
import { quoteName } from '../quote.js'
import { fileStream, tableNames } from './tables.js'

const KEYWORDS = `all and as between by case copy create describe distinct drop else end exclude exists explain filter
  from full group having in insert into is join left like limit not null on or order over partition pivot qualify select
  show summarize table tables then union unpivot using values view when where with`.split(/\s+/)

const identifier = (name: string) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : quoteName(name))

/** `typed` ends at the cursor, and `whole` is all of the statement. Gives the choices, and the word that they replace. */
export async function complete(context: Context, typed: string, whole: string): Promise<[string[], string]> {
  const word = /"[^"]*$|[\p{L}\p{N}_]*$/u.exec(typed.replace(/"[^"]*"/g, ' '))![0]
  const tables = await tableNames(context)
  const mentioned = tables.filter((name) => whole.toLowerCase().includes(name.toLowerCase()))
  const files = [...whole.matchAll(/\b(?:from|join)\s+'([^']+)'/gi)].map(([, path]) => fileStream(context, path!))
  const named = (mentioned.length + files.length > 0 ? mentioned : tables).map((name) => context.table(name))
  // A table that cannot be read has no columns to offer, and running the query will say why.
  const schemas = await Promise.all([...named, ...files].map((stream) => stream.schema().catch(() => [])))
  const columns = schemas.flat().map(({ name }) => name)
  const isInBrackets = /\[[^\]]*$/.test(typed) && /\bthen\b/.test(whole)
  const choices = isInBrackets ? columns : [...[...tables, ...columns].map(identifier), ...KEYWORDS]
  // What is offered goes to the terminal as it is.
  const fits = (choice: string) => choice.toLowerCase().startsWith(word.toLowerCase()) && !/\p{Cc}/u.test(choice)
  return [[...new Set(choices)].filter(fits), word]
}
