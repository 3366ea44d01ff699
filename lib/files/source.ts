// The steps that read files, in any format. crates/frontend/src/readers.rs defines their form.

import { checkName, checkOptions, givenEntries } from '../check.js'
import type { Fields } from '../expr/node.js'
import { type Path, pathList } from '../storage/path.js'
import { type Bytes, feedOf, isBytes } from './bytes.js'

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

/** The engine checks the values of the options, which it shares with SQL. */
export function fileFields(format: string, input: FileInput, options: FileOptions, sniffs = false): Fields {
  const { nameColumn } = options
  if (nameColumn !== undefined) checkName('nameColumn', nameColumn)
  const given = givenEntries(options).map(([name, value]) => [name, value === Infinity ? -1 : value])
  const from = isBytes(input) ? { feed: feedOf(input) } : { paths: pathList(input) }
  return { op: 'readFiles', source: { format, ...from, options: given, sniffs } }
}

export function wholeFileFields(paths: Path | readonly Path[]): Fields {
  return fileFields('blob', pathList(paths), {})
}

export function columnarFields(format: 'parquet' | 'arrow', input: FileInput, options: FileOptions): Fields {
  checkOptions(options, FILE_OPTIONS)
  return fileFields(format, input, options)
}
