// `dunnart [QUERY | FILE] [DATA...]`

import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { text as readAll } from 'node:stream/consumers'

import { type Command, type CommandLine, UsageError } from '../arguments.js'
import { Output, OUTPUT_OPTIONS } from '../output.js'
import { mayRereadInput, type Statement, statementsOf } from '../script.js'
import { Shell } from '../shell.js'
import { checkExists, namedStreams, standardInput, STDIN_OPTION } from '../tables.js'
import { attended } from '../terminal.js'

/** A query may end as the name of a file does: `from sales.csv`, or `order by t.json`. */
const SURE_QUERY = /^\s*((select|from|with|describe|summarize|explain|create|insert|copy|pivot|unpivot)|\S+\s+then)\s/i
const EXTENSION = /^[^'"\n]*\.(sql|god|csv|tsv|parquet|arrows?|feather|\w*jsonl?)(\.gz|\.zst)?$/i

/** A query has a space in it. So may the name of a file, which then exists, or is a pattern with an extension. */
const isPath = (argument: string) =>
  !/\s/.test(argument) || existsSync(argument) || (EXTENSION.test(argument) && !SURE_QUERY.test(argument))

const isScriptFile = (argument: string) => /\.(sql|god)$/i.test(argument) && isPath(argument)

async function run(line: CommandLine): Promise<void> {
  const [first, ...rest] = line.positionals
  const query = first === undefined || (isPath(first) && !isScriptFile(first)) ? undefined : first
  await using context = line.context()
  const shell = new Shell(context, new Output(line))
  const tables = namedStreams(context, query === undefined ? line.positionals : rest)
  const isPiped = query !== undefined && !process.stdin.isTTY && !tables.has('stdin')
  if (!isPiped && line.text('stdin') !== undefined)
    throw new UsageError('--stdin needs a query, and rows that are piped in')
  for (const [name, stream] of tables) context.register(name, stream)

  if (query === undefined && process.stdin.isTTY) {
    if (!shell.output.takesSeveral) throw new UsageError('this output needs a query')
    return await (await import('../prompt.js')).prompt(shell)
  }
  const isFile = query !== undefined && isScriptFile(query)
  if (isFile) checkExists(query)
  const script = isFile ? new TextDecoder().decode(await readFile(query)) : (query ?? (await readAll(process.stdin)))
  const statements: Statement[] =
    isFile && /\.god$/i.test(query) ? [{ kind: 'pipeline', text: script, start: 0 }] : statementsOf(script)
  if (statements.length === 0) throw new UsageError('there is no query to run')
  if (isPiped) {
    const piped = standardInput(context, line)
    context.register('stdin', mayRereadInput(script) ? await attended((options) => piped.compute(options)) : piped)
  }
  await shell.run(script, statements)
}

export const command: Command = { options: { ...OUTPUT_OPTIONS, ...STDIN_OPTION }, run }
