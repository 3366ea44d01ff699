import type * as DuckDb from '@duckdb/node-api'

import { type ErrorCode, invalid, messageOf, QueryError } from '../../error.js'
import { Scratch } from '../../input/scratch.js'
import { Encoded } from '../download.js'
import type { Engine, EngineBatch, EngineField, Held } from '../engine.js'
import { drivers } from '../failures.js'
import { temporaryTable } from '../sql.js'
import { duckDbFiles, readsFiles } from './files.js'
import { findCollations } from './ordering.js'
import { typeOf } from './types.js'
import { arraysOf } from './vectors.js'

/** A `DuckDBConnection` of @duckdb/node-api. */
export interface DuckDbConnection {
  run(sql: string): Promise<unknown>
  prepare(sql: string): Promise<unknown>
  interrupt(): void
}

/** An interrupt is lost if the query has yet to start, so it is repeated. */
const INTERRUPT_MILLIS = 10

/** The first that matches the message. */
const CODES: [RegExp, ErrorCode][] = [
  [/Catalog Error: (Table|Schema) with name .* does not exist|Catalog ".*" does not exist/, 'UNKNOWN_TABLE'],
  [/Catalog Error: .*Function with name/, 'UNKNOWN_FUNCTION'],
  [/Catalog Error: .* already exists/, 'ALREADY_EXISTS'],
  [/Binder Error: Referenced column/, 'UNKNOWN_COLUMN'],
  [/(Binder|Catalog) Error/, 'INVALID_QUERY'],
  [/Parser Error/, 'SYNTAX'],
  [/Conversion Error/, 'CONVERSION'],
  [/Out of Range Error/, 'OVERFLOW'],
  [/Constraint Error/, 'CONSTRAINT'],
  [/Out of Memory Error/, 'OUT_OF_MEMORY'],
  [/Permission Error/, 'ACCESS_DENIED'],
  [/Not implemented Error/, 'UNSUPPORTED'],
  [/IO Error: No files found/, 'FILE_NOT_FOUND'],
  [/Invalid Input Error: More than one row/, 'TOO_MANY_ROWS'],
  [/Invalid Input Error/, 'INVALID_ARGUMENT'],
]

function toQueryError(cause: unknown): QueryError {
  // What follows a blank line points into SQL that the user did not write.
  const message = messageOf(cause).split('\n\n')[0]!
  const code = CODES.find(([pattern]) => pattern.test(message))?.[1] ?? 'IO'
  return new QueryError(code, `DuckDB: ${message}`, { cause })
}

export class DuckDbEngine implements Engine {
  readonly name = 'DuckDB'
  readonly dialect = 'duckdb'
  readonly files = duckDbFiles(async (sql, signal) => (await this.#run(sql, signal)).getRows())
  readonly #open: () => Promise<DuckDb.DuckDBConnection>
  #connection?: DuckDb.DuckDBConnection
  /** Only if the database was opened here. */
  #instance?: DuckDb.DuckDBInstance
  /** Calls take turns, as an interrupt stops whatever the connection is running. */
  #last: Promise<unknown> = Promise.resolve()

  constructor(given: DuckDbConnection | string) {
    if (typeof given === 'string') {
      const [{ DuckDBInstance }] = drivers<[typeof DuckDb]>(this.name, '@duckdb/node-api')
      this.#open = async () => (this.#instance = await DuckDBInstance.create(given)).connect()
    } else if (typeof given?.prepare === 'function' && typeof given.interrupt === 'function') {
      this.#open = async () => given as DuckDb.DuckDBConnection
    } else throw invalid('the connection', 'a DuckDBConnection, or the path of a database', given)
  }

  async describe(sql: string, signal: AbortSignal): Promise<EngineField[]> {
    const fields = await this.#inTurn(signal, async (connection) => {
      const prepared = await connection.prepare(sql)
      try {
        const field = (at: number) => ({ name: prepared.columnName(at), type: typeOf(prepared.columnType(at)) })
        return Array.from({ length: prepared.columnCount }, (_, at) => field(at))
      } finally {
        prepared.destroySync()
      }
    })
    const firstRow = async (text: string) => (await (await this.#run(text, signal)).getRows())[0]!
    // Files have no collations, and are slow to open once more.
    const collated = await findCollations(sql, readsFiles(sql) ? [] : fields, firstRow)
    return fields.map((field, at) => (collated[at] ? { ...field, type: null } : field))
  }

  /** DuckDB holds the whole answer first. The driver ends a streamed one quietly when it fails half way. */
  async *query(sql: string, signal: AbortSignal): AsyncGenerator<EngineBatch> {
    const result = await this.#run(sql, signal)
    try {
      const [types, scratch] = [result.columnTypes(), new Scratch()]
      for await (const chunk of result) yield new Encoded(chunk.rowCount, () => arraysOf(chunk, types, scratch.reset()))
    } finally {
      result.closeSync?.()
    }
  }

  keep(sql: string, signal: AbortSignal): Promise<Held> {
    return temporaryTable(sql, signal, (...args) => this.#run(...args))
  }

  async close(): Promise<void> {
    await this.#last
    if (this.#instance) this.#connection?.closeSync()
    this.#instance?.closeSync()
  }

  #run(sql: string, signal: AbortSignal): Promise<DuckDb.DuckDBMaterializedResult> {
    return this.#inTurn(signal, (connection) => connection.run(sql))
  }

  #inTurn<T>(signal: AbortSignal, work: (connection: DuckDb.DuckDBConnection) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined
      let stop = () => reject(signal.reason)
      const abort = () => stop()
      signal.addEventListener('abort', abort)
      this.#last = this.#last.then(async () => {
        try {
          const connection = (this.#connection ??= await this.#open())
          if (signal.aborted) return reject(signal.reason)
          stop = () => void (timer = setInterval(() => connection.interrupt(), INTERRUPT_MILLIS))
          resolve(await work(connection))
        } catch (error) {
          reject(toQueryError(error))
        } finally {
          clearInterval(timer)
          signal.removeEventListener('abort', abort)
        }
      })
    })
  }
}
