// The files that the user names, as tables.

import { existsSync, statSync } from 'node:fs'
import { basename, sep } from 'node:path'

import type { Context } from '../context.js'
import { QueryError } from '../error.js'
import { quoteText } from '../quote.js'
import type { DataStream } from '../stream/data-stream.js'
import { type CommandLine, UsageError } from './arguments.js'

export const STDIN_OPTION = { stdin: { type: 'string' } } as const

const READERS = { csv: 'readCsv', json: 'readJson', parquet: 'readParquet', arrow: 'readArrow' } as const

export function standardInput(context: Context, line: CommandLine): DataStream {
  const format = line.choice('stdin', Object.keys(READERS) as (keyof typeof READERS)[]) ?? 'csv'
  return context[READERS[format] as 'readCsv'](process.stdin)
}

const isPlainPath = (path: string) => !/[*?[{]|:\/\/|^~/.test(path)

export function checkExists(path: string): void {
  if (!existsSync(path))
    throw new QueryError('FILE_NOT_FOUND', `there is no file "${path}"`, { hint: 'see `dunnart --help`' })
}

/** The engine tells the format by the extension. A folder has none, and is taken for Parquet. */
export function fileStream(context: Context, path: string): DataStream {
  const isFolder = path.endsWith('/') || (existsSync(path) && statSync(path).isDirectory())
  return isFolder ? context.readParquet(path) : context.sql(`from ${quoteText(path)}`)
}

/** For the commands that take one table. */
export function dataStream(context: Context, line: CommandLine, path: string): DataStream {
  if (path === '-') return standardInput(context, line)
  if (line.text('stdin') === undefined || line.positionals.includes('-') || line.text('reference') === '-')
    return fileStream(context, namedPath(path)[1])
  throw new UsageError('--stdin needs `-` in the place of a file')
}

/** `NAME=PATH`, or a path whose table is named after its last part that is no pattern. */
function namedPath(argument: string): [name: string, path: string] {
  const [, name, path] = /^([\p{L}_][\p{L}\p{N}_]*)=(.+)$/su.exec(argument) ?? []
  if (name && !existsSync(argument)) return [name, path!]
  const fixed = argument
    .replaceAll(sep, '/')
    .replace(/[^/]*[*?[].*$/s, (pattern) => (argument.includes('://') ? pattern.split(/[*?[]/)[0]! : ''))
  const stem = basename(fixed).split('.')[0]!
  return [stem.replace(/[^\p{L}\p{N}]+/gu, '_').replace(/^(?=\p{N}|$)/u, 't'), argument]
}

export function namedStreams(context: Context, paths: string[]): Map<string, DataStream> {
  const streams = new Map<string, DataStream>()
  for (const [name, path] of paths.map(namedPath)) {
    if ([...streams.keys()].some((other) => other.toLowerCase() === name.toLowerCase()))
      throw new UsageError(`two tables would be named ${name}: name one, as in NAME=PATH`)
    // Or a slip such as `dunnart profil x.csv` would open a prompt.
    if (isPlainPath(path)) checkExists(path)
    streams.set(name, fileStream(context, path))
  }
  return streams
}

export async function tableNames(context: Context): Promise<string[]> {
  return (await context.sql<{ name: string }>('show tables').collect()).column('name')
}
