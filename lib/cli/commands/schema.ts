// `dunnart schema DATA`

import type { Column } from '../../native.js'
import type { Command, CommandLine } from '../arguments.js'
import { dataStream, STDIN_OPTION } from '../tables.js'
import { attended } from '../terminal.js'

/** The types that `dunnart` exports, by the kinds of column that they stand for. */
const MARKED: [RegExp, string][] = [
  [/^u?int(8|16|32)$/, 'Int'],
  [/^u?int/, 'Int64'],
  [/^float/, 'Double'],
  [/^decimal/, 'Decimal'],
  [/^(date|timestamp)/, 'Timestamp'],
]
const PLAIN: Partial<Record<string, string>> = { null: 'never', boolean: 'boolean', binary: 'Uint8Array' }

function key(name: string): string {
  const escaped = (control: string) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`
  return /^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name).replace(/\p{Cc}/gu, escaped)
}

function declaration(columns: Column[]): string {
  const imports = new Set<string>()
  const imported = (name: string) => (imports.add(name), name)
  const member = (column: Column) => `${key(column.name)}: ${typeOf(column)} | null`
  function typeOf({ kind, children }: Column): string {
    if (kind === 'list') return `(${typeOf(children[0]!)} | null)[]`
    if (kind === 'struct') return `{ ${children.map(member).join('; ')} }`
    if (kind === 'map') return `${imported('MapOf')}<${children[0]!.children.map(typeOf).join(', ')} | null>`
    const marked = MARKED.find(([kinds]) => kinds.test(kind))
    return marked ? imported(marked[1]) : (PLAIN[kind] ?? 'string')
  }
  const body = `export interface Row {\n${columns.map((column) => `  ${member(column)}\n`).join('')}}`
  return imports.size > 0 ? `import type { ${[...imports].sort().join(', ')} } from 'dunnart'\n\n${body}` : body
}

async function run(line: CommandLine): Promise<void> {
  await using context = line.context()
  const stream = dataStream(context, line, line.only('file'))
  console.log(declaration((await attended((options) => stream.limit(0).collect(options))).output.columns))
}

export const command: Command = { options: STDIN_OPTION, run }
