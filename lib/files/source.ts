// The steps that read files, in any format. crates/frontend/src/readers.rs defines their form.

import { fileURLToPath } from 'node:url'

import { checkOptions, checkText } from '../check.js'
import { invalid } from '../error.js'
import type { Fields } from '../stream/node.js'
import { type Bytes, feedOf, isBytes } from './bytes.js'

/** A file, a folder, or a pattern such as `'data/*.parquet'`. A URL must be a `file:` one. */
export type Path = string | URL

/** Files, or the bytes of one. */
export type FileInput = Path | readonly Path[] | Bytes

export interface FileOptions {
  /** Adds a column of this name, which holds the name of each row's file without its extension. */
  nameColumn?: string
  /** Whether folders named `key=value` add columns. They do by default. */
  hivePartitioning?: boolean
}

export type ParquetOptions = FileOptions

export const FILE_OPTIONS = ['nameColumn', 'hivePartitioning']

function pathList(paths: Path | readonly Path[]): string[] {
  const list = [paths].flat()
  if (list.length === 0) throw invalid('the paths', 'at least one', paths)
  return list.map((path) => {
    if (path === '') throw invalid('a path', 'at least one character long', path)
    return checkText('a path', path instanceof URL && path.protocol === 'file:' ? fileURLToPath(path) : path)
  })
}

/** The engine checks the values of the options, which it shares with SQL. */
export function fileFields(format: string, input: FileInput, options: FileOptions, sniffs = false): Fields {
  const { nameColumn } = options
  if (nameColumn !== undefined && checkText('nameColumn', nameColumn) === '')
    throw invalid('nameColumn', 'at least one character long', nameColumn)
  const given = Object.entries(options).filter(([, value]) => value !== undefined)
  const from = isBytes(input) ? { feed: feedOf(input) } : { paths: pathList(input) }
  return { op: 'readFiles', source: { format, ...from, options: given, sniffs } }
}

export function parquetFields(paths: Path | readonly Path[], options: ParquetOptions): Fields {
  checkOptions(options, FILE_OPTIONS)
  return fileFields('parquet', pathList(paths), options)
}
