// What another engine has to do for streams to run on it.

import type { ArrowLike } from '../input/batches.js'
import type { Dialect } from '../stream/remote.js'
import type { Encoded } from './download.js'

export interface EngineField {
  name: string
  /** As our SQL spells it. With null, for a type that we lack, the engine is asked to cast the column to text. */
  type: string | null
}

/** Arrow data, or rows as arrays. Columns go by position, and a number, date or time may be given as its text. */
export type EngineBatch = ArrowLike | readonly (readonly unknown[])[] | Encoded

/** Something that the engine holds for us. */
export interface Held {
  /** Reads it, in the engine's own SQL. */
  query: string
  release?(): Promise<void>
}

export interface EngineFileSource {
  format: string
  paths: string[]
  /** As the stream's reader got them. Any that the engine cannot honour must be refused. */
  options: Record<string, unknown>
}

export interface EngineFileTarget {
  format: string
  /** That of a folder ends in a slash. */
  path: string
  /** What becomes of the files that are there. It has been checked that those to be replaced hold only data. */
  existing: 'keep' | 'replace' | 'replacePartitions'
  partitionBy: string[]
  /** The writer's other options. Any that the engine cannot honour must be refused. */
  options: Record<string, unknown>
}

export interface EngineFiles {
  read(source: EngineFileSource, signal: AbortSignal): Promise<Held>
  /** The paths of the files in a folder and below it, and none if it does not exist. */
  list(folder: string, signal: AbortSignal): Promise<string[]>
  write(sql: string, target: EngineFileTarget, signal: AbortSignal): Promise<void>
}

/**
 * SQL in; columns and batches out. Calls may overlap, and each has to stop when its signal aborts.
 * What an engine leaves out is refused by name.
 */
export interface Engine {
  /** What errors call it. */
  readonly name: string
  readonly dialect: Dialect
  /** The columns of a query, which is not run. A missing table is a `QueryError` with the code `UNKNOWN_TABLE`. */
  describe(sql: string, signal: AbortSignal): Promise<EngineField[]>
  /** All the rows of a query, in order. It must throw if it cannot tell that they are all. */
  query(sql: string, signal: AbortSignal): AsyncIterable<EngineBatch>
  /** Runs a statement, where `query` cannot. */
  execute?(sql: string, signal: AbortSignal): Promise<void>
  /** Runs a query and holds its rows, for `compute()`. */
  keep?(sql: string, signal: AbortSignal): Promise<Held>
  readonly files?: EngineFiles
  close?(): Promise<void>
}
