// Writes, which crates/frontend/src/copy.rs defines the form of. The engine checks the values of their options.

import type { Writable } from 'node:stream'

import { checkOptions, givenEntries } from '../check.js'
import type { Table } from '../result/table.js'
import { RUN_OPTIONS } from '../run-options.js'
import { OUTLET_URL } from '../storage/outlet.js'
import { type Path, pathList } from '../storage/path.js'
import type { PlacedOptions } from '../stream/placement.js'

/** A file, a folder, or a stream such as `process.stdout` or an HTTP response, which is left open. */
export type Destination = Path | Writable

export const isWritable = (to: unknown): to is Writable => typeof Object(to).write === 'function'

/** A path to write to is a folder, unless it has an extension. */
export const isFile = (path: string) => /\.[a-z][a-z\d]{0,7}$/i.test(path)

export interface WriteOptions<Name extends string = string> extends PlacedOptions {
  /** The most rows in each part of a folder: a million of text, and five million otherwise. */
  outputLineLimit?: number
  /** Gives each value of these columns a folder, named `column=value`. The path is then always a folder. */
  partitionBy?: Name | readonly Name[]
  /** Stores those columns in the files too, which keeps their types. */
  writePartitionColumns?: boolean
  /** Replaces the data that a folder holds. One file is replaced unless this is false. */
  overwrite?: boolean
  /** Replaces the data of only those partitions that get new rows. */
  overwritePartitions?: boolean
  /** Adds parts to a folder that may already hold some. */
  append?: boolean
  compressionLevel?: number
}

export interface WriteParquetOptions<Name extends string = string> extends WriteOptions<Name> {
  /** Zstd by default. */
  compression?: 'none' | 'snappy' | 'gzip' | 'zstd' | 'lz4' | 'brotli'
  /** The most rows in a row group: 131,072 by default. */
  rowGroupSize?: number
}

export interface WriteArrowOptions<Name extends string = string> extends WriteOptions<Name> {
  /** None by default, which every Arrow library can read. */
  compression?: 'none' | 'lz4' | 'zstd'
  /** Writes the stream format, as a path that ends in `.arrows` does. */
  stream?: boolean
}

interface WriteTextOptions<Name extends string> extends WriteOptions<Name> {
  /** By default, what a path that ends in `.gz` or `.zst` asks for. */
  compression?: 'none' | 'gzip' | 'zstd'
  /** A pattern of `strftime`, such as `'%d.%m.%Y'`. */
  dateFormat?: string
  timestampFormat?: string
}

export interface WriteJsonOptions<Name extends string = string> extends WriteTextOptions<Name> {
  /** Writes one array, where the default is an object a line. */
  array?: boolean
}

export interface WriteCsvOptions<Name extends string = string> extends WriteTextOptions<Name> {
  /** True by default. */
  hasHeader?: boolean
  /** One ASCII character, as are the next two. A path that ends in `.tsv` gets a tab. */
  sep?: string
  quote?: string
  escape?: string
  newLine?: '\n' | '\r\n'
  /** What stands for null: nothing, by default. Text that equals it gets quotes. */
  nullValue?: string
  /** The columns whose values always get quotes, or `'*'` for all. */
  forceQuote?: '*' | Name | readonly Name[]
  /** Puts an apostrophe before text and names that a spreadsheet would run as a formula. */
  spreadsheetSafe?: boolean
}

const OF_FILES = [
  'outputLineLimit',
  'partitionBy',
  'writePartitionColumns',
  'overwrite',
  'overwritePartitions',
  'append',
]
const COMPRESSED = [...OF_FILES, 'compression', 'compressionLevel']
const TEXT = [...COMPRESSED, 'dateFormat', 'timestampFormat']

const OPTIONS = {
  parquet: [...COMPRESSED, 'rowGroupSize'],
  arrow: [...COMPRESSED, 'stream'],
  json: [...TEXT, 'array'],
  csv: [...TEXT, 'hasHeader', 'sep', 'quote', 'escape', 'newLine', 'nullValue', 'forceQuote', 'spreadsheetSafe'],
}

export type WriteFormat = keyof typeof OPTIONS

/** Gives the JSON of what to write, and the options that are left for the run. */
export function writeTarget(format: WriteFormat, to: Destination, options: WriteOptions): [string, PlacedOptions] {
  const allowed = OPTIONS[format].filter((name) => !isWritable(to) || !OF_FILES.includes(name))
  checkOptions(options, [...allowed, ...RUN_OPTIONS, 'engine'])
  const { signal, onProgress, onSkippedRows, engine, ...own } = options
  const text = isWritable(to) ? OUTLET_URL : pathList([to])[0]!
  // A last slash tells the engine that it is a folder.
  const isWhole = isWritable(to) || isFile(text) || text.endsWith('/')
  const given = givenEntries(own)
  const target = { format, path: isWhole ? text : `${text}/`, options: given }
  return [JSON.stringify(target), { signal, onProgress, onSkippedRows, engine }]
}

/** The files of a write, in the order of their rows. */
export type Written = Table<{ filename: string }>

/**
 * A write that has not run. Awaiting it runs it, and so does `collect()`, but only the first of those: the others get
 * the same outcome. A write that fails or is aborted changes nothing.
 */
export class Write implements PromiseLike<Written> {
  readonly #start: (options: PlacedOptions) => Promise<Written>
  #outcome?: Promise<Written>

  /** @internal */
  constructor(start: (options: PlacedOptions) => Promise<Written>) {
    this.#start = start
  }

  /** Writes the files, and gives their paths in the column `filename`. `options` count only if this starts the run. */
  collect(options: PlacedOptions = {}): Promise<Written> {
    return (this.#outcome ??= this.#start(options))
  }

  // oxlint-disable-next-line unicorn/no-thenable -- `await stream.writeCsv(path)` must not silently write nothing.
  then<A = Written, B = never>(
    onWritten?: ((files: Written) => A | PromiseLike<A>) | null,
    onFailure?: ((error: any) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.collect().then(onWritten, onFailure)
  }

  catch<B = never>(onFailure?: ((error: any) => B | PromiseLike<B>) | null): Promise<Written | B> {
    return this.collect().catch(onFailure)
  }

  finally(onSettled?: (() => void) | null): Promise<Written> {
    return this.collect().finally(onSettled)
  }
}
