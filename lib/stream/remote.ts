// What streams need to know of another engine that runs them. It is implemented in engines/, which is loaded only by
// those who use it.

import type { RemoteContext } from '../engines/context.js'
import { QueryError } from '../error.js'
import type { Fields } from '../expr/node.js'
import type { Written } from '../files/write.js'
import type { Column, ExplainMode } from '../native.js'
import type { Step } from './node.js'
import type { Resolution } from './resolution.js'
import type { Kept } from './runnable.js'

export const DIALECTS = ['duckdb', 'spark', 'postgres'] as const

export type Dialect = (typeof DIALECTS)[number]

/** Where a table of another engine is, and its columns. */
export type RemoteTable = ({ table: string[] } | { query: string }) & { schema: [string, string][] }

export interface Remote {
  /** What errors call the engine. */
  readonly name: string
  readonly context: RemoteContext
  /** The step that stands for a source there, if it is not the same as here. */
  source(fields: Fields): Step | undefined
  lookUp(name: string[], resolution: Resolution): Promise<RemoteTable>
  columns(step: Step, resolution: Resolution): Promise<Column[]>
  /** The step as one query, which holds for as long as the resolution. */
  sql(step: Step, resolution: Resolution): Promise<string>
  /** A step that reads the rows of `step` as the engine sends them. */
  download(step: Step, resolution: Resolution): Promise<Step>
  explain(step: Step, mode: ExplainMode, resolution: Resolution): Promise<string>
  keep(step: Step, resolution: Resolution): Promise<Kept>
  /** `target` is the JSON of what to write. */
  write(step: Step, target: string, resolution: Resolution): Promise<Written>
  close(): Promise<void>
}

/** Refuses `what`, which lies in one place, to a query that runs in another. */
export function mixedTables(what: string, lies: Remote | undefined, runs: Remote | undefined): QueryError {
  const place = (remote?: Remote) => (remote ? `on ${remote.name}` : 'in this process')
  const message = `${what} is ${place(lies)}, but the query runs ${place(runs)}, and tables are never moved unasked`
  const hint = lies
    ? 'download it with collect(), and read that with fromArrow()'
    : `store it where ${runs?.name} can read it, or download the remote side with collect()`
  return new QueryError('UNSUPPORTED', message, { hint })
}
