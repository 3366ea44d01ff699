import type { Answer } from '../support/answer.mjs'

/** Whether queries read the Parquet files, or tables loaded from them beforehand. */
export type Source = 'memory' | 'parquet'

/** What a benchmark needs of Dunnart or of a peer. */
export interface Engine {
  version(): Promise<string>
  addTable(name: string, file: string, source: Source): Promise<void>
  /** The timed call: it settles once the rows are in the hands of the engine's own client. */
  run(sql: string): Promise<unknown>
  /** Runs a statement that gives no rows. */
  execute(sql: string): Promise<void>
  /** Runs a query, and gives its rows in the form in which answers are compared. */
  answer(sql: string): Promise<Answer>
  close(): Promise<void>
}

/** Each is imported on demand, so that a process holds only the engine that it measures. */
export const ENGINES = {
  dunnart: { title: 'Dunnart', open: async (threads) => new (await import('./dunnart.mjs')).Dunnart({ threads }) },
  duckdb: { title: 'DuckDB', open: async (threads) => (await import('./duckdb.mjs')).DuckDB.open(threads) },
  polars: { title: 'Polars', open: async (threads) => (await import('./python.mjs')).openPolars(threads) },
  spark: { title: 'Spark', open: async (threads) => (await import('./python.mjs')).openSpark(threads) },
} satisfies Record<string, { title: string; open(threads: number): Promise<Engine> }>

export type EngineName = keyof typeof ENGINES

/** Text as a SQL literal. */
export const quote = (text: string) => `'${text.replaceAll("'", "''")}'`
