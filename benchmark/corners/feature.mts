import type { Context, DataStream } from 'dunnart'

export const INTERFACES = ['api', 'sql', 'pipeline', 'command'] as const
export type Interface = (typeof INTERFACES)[number]

export type Streams = Record<'flights' | 'airports' | 'bookings' | 'weather' | 'notes', DataStream>

/** One job, as each interface and each peer would have it written. All give the same rows. */
export interface Feature {
  /** For Dunnart and DuckDB, in a program and on the command line. */
  sql: string
  api: (tables: Streams, ctx: Context) => DataStream
  /** Missing where the language has no words for it. */
  pipeline?: string
  /** A lazy frame in Python, with `c` for `pl.col`. */
  polars: string
}
