// `dunnart [QUERY | FILE] [DATA...]`

import { readFile } from 'node:fs/promises'
import { text as readAll } from 'node:stream/consumers'

import { type Command, type CommandLine, UsageError } from '../arguments.js'
import { Output, OUTPUT_OPTIONS } from '../output.js'
import { type Statement, statementsOf } from '../script.js'
import { Shell } from '../shell.js'
import { namedStreams, standardInput, STDIN_OPTION } from '../tables.js'

const isScriptFile = (argument: string) =>
  /^[^\n]*\.(sql|god)$/i.test(argument) && !/^\s*(select|from)\s/i.test(argument)

/** A query has a space in it, and ends in no extension. */
const isData = (argument: string) =>
  !isScriptFile(argument) &&
  (!/\s/.test(argument) || /^[^'"\n]*\.(csv|tsv|parquet|arrow|\w*jsonl?)(\.gz|\.zst)?$/i.test(argument))

async function run(line: CommandLine): Promise<void> {
  const [first, ...rest] = line.positionals
  const query = first === undefined || isData(first) ? undefined : first
  await using context = line.context()
  const shell = new Shell(context, new Output(line))
  if (query !== undefined && !process.stdin.isTTY) context.register('stdin', standardInput(context, line))
  else if (line.text('stdin') !== undefined) throw new UsageError('--stdin needs a query, and rows that are piped in')
  for (const [name, stream] of namedStreams(context, query === undefined ? line.positionals : rest))
    context.register(name, stream)

  if (query === undefined && process.stdin.isTTY) {
    if (!shell.output.takesSeveral) throw new UsageError('this output needs a query')
    return await (await import('../prompt.js')).prompt(shell)
  }
  const isFile = query !== undefined && isScriptFile(query)
  const script = isFile ? new TextDecoder().decode(await readFile(query)) : (query ?? (await readAll(process.stdin)))
  const statements: Statement[] =
    isFile && /\.god$/i.test(query) ? [{ kind: 'pipeline', text: script, start: 0 }] : statementsOf(script)
  if (statements.length === 0) throw new UsageError('there is no query to run')
  await shell.run(script, statements)
}

export const command: Command = { options: { ...OUTPUT_OPTIONS, ...STDIN_OPTION }, run }
