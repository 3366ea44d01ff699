// Writes docs/functions.md from the registry: npx tsx scripts/function-reference.mts

import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Context } from 'dunnart'
import { format, resolveConfig } from 'prettier'

export const PAGE = fileURLToPath(new URL('../docs/functions.md', import.meta.url))

/** A row of `functions()`. */
export interface Entry {
  name: string
  aliases: string[]
  family: string
  usage: string
  description: string
  example: string
  result: string
  as_in_duckdb: boolean
  family_notes: string
}

export async function entries(): Promise<Entry[]> {
  const context = new Context({ threads: 1 })
  const rows = await context.sql('select * from functions()').toArray()
  await context.close()
  return rows as unknown as Entry[]
}

const INTRODUCTION = `# Functions

<!-- Generated from crates/expr/src/reference by \`npx tsx scripts/function-reference.mts\`. -->

Functions have DuckDB's names, result types and rules for nulls: unless its entry says otherwise, a scalar function gives
null for a null argument. Spark's names are there where they mean the same. A dagger (†) marks an example that DuckDB
lacks or answers otherwise. A name that Dunnart lacks is refused with \`UNKNOWN_FUNCTION\`, and a hint at what to write.

This page is also a table: \`select usage, description from functions() where family = 'JSON'\`.`

const code = (text: string) => `\`${text}\``

/** The fragment that links to a heading, as GitHub makes it. */
export const anchor = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-')

function item({ usage, aliases, description, example, result, as_in_duckdb }: Entry): string {
  const also = aliases.length > 0 ? ` Also ${aliases.map(code).join(', ')}.` : ''
  const shown = result ? code(result) : 'empty text'
  return `- **${code(usage)}**: ${description}${also}<br>\n  ${code(example)} → ${shown}${as_in_duckdb ? '' : ' †'}`
}

export async function page(registered: Entry[]): Promise<string> {
  const all = registered.filter(({ usage }) => usage)
  const families = [...new Set(all.map(({ family }) => family))]
  const sections = families.map((family) => {
    const members = all.filter((entry) => entry.family === family)
    return [`## ${family}`, members[0]!.family_notes, members.map(item).join('\n')].join('\n\n')
  })
  const contents = families.map((family) => `[${family}](#${anchor(family)})`).join(' ·\n')
  return format([INTRODUCTION, contents, ...sections].join('\n\n'), { ...(await resolveConfig(PAGE)), filepath: PAGE })
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, await page(await entries()))
