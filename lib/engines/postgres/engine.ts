import { messageOf, QueryError } from '../../error.js'
import type { Engine, EngineField } from '../engine.js'
import { codeOfState } from '../failures.js'
import { subquery, temporaryTable } from '../sql.js'
import { type Connections, connections, type PostgresClient } from './connection.js'
import { Request } from './request.js'
import { typeOf } from './types.js'

/** How values have to be spelt. */
const SETTINGS = Object.entries({
  TimeZone: 'UTC',
  DateStyle: 'ISO',
  IntervalStyle: 'postgres',
  extra_float_digits: '3',
  bytea_output: 'hex',
})

/** Sets each until the transaction ends. Its one row has no columns, which tells it from an answer. */
function setAll(change: (name: string, value: string) => [string, string]): string {
  const calls = SETTINGS.map((setting) => change(...setting)).map(([name, to]) => `set_config('${name}', ${to}, true)`)
  return `SELECT FROM (SELECT ${calls.join(', ')}) AS settings`
}

// The transaction may be the user's, and go on afterwards.
const SAVE = setAll((name) => [`dunnart.${name}`, `current_setting('${name}')`])
const SET = setAll((name, value) => [name, `'${value}'`])
const RESTORE = setAll((name) => [name, `current_setting('dunnart.${name}')`])

const withSettings = (sql: string) => `${SAVE}; ${SET}; ${sql}\n; ${RESTORE}`

function toQueryError(cause: unknown): QueryError {
  if (cause instanceof QueryError) return cause
  const { severity, code, hint } = cause as Partial<Record<string, string>>
  if (severity) return new QueryError(codeOfState(code), `PostgreSQL: ${messageOf(cause)}`, { hint, cause })
  // The error of a malformed URL holds all of it, with its password.
  if (code === 'ERR_INVALID_URL') return new QueryError('INVALID_ARGUMENT', 'the URL of PostgreSQL is malformed')
  return new QueryError('IO', `the connection to PostgreSQL failed: ${messageOf(cause)}`, { cause })
}

export class PostgresEngine implements Engine {
  readonly name: string
  readonly dialect = 'postgres'
  readonly keep: Engine['keep']
  readonly #connections: Connections

  constructor(given: PostgresClient | string) {
    this.#connections = connections(given)
    const { isOneSession } = this.#connections
    this.name = isOneSession ? 'PostgreSQL' : 'a pool of PostgreSQL'
    if (isOneSession)
      this.keep = (sql, signal) => temporaryTable(sql, signal, (text, stop) => this.#drain(withSettings(text), stop))
  }

  async describe(sql: string, signal: AbortSignal): Promise<EngineField[]> {
    const rows = this.#run(`SELECT * FROM ${subquery(sql)} WHERE 1 = 0`, signal)
    for (;;) {
      const { done, value } = await rows.next()
      if (done) return value.fields.map((field) => ({ name: field.name, type: typeOf(field) }))
    }
  }

  query(sql: string, signal: AbortSignal): AsyncIterable<unknown[][]> {
    return this.#run(withSettings(sql), signal)
  }

  async execute(sql: string, signal: AbortSignal): Promise<void> {
    await this.#drain(sql, signal)
    this.#connections.markAltered?.()
  }

  async close(): Promise<void> {
    await this.#connections.close?.()
  }

  async #drain(sql: string, signal: AbortSignal): Promise<void> {
    for await (const _ of this.#run(sql, signal));
  }

  async *#run(sql: string, signal: AbortSignal): AsyncGenerator<unknown[][], Request> {
    // The protocol would end the text there.
    if (sql.includes('\0')) throw new QueryError('UNSUPPORTED', 'text on PostgreSQL cannot hold a NUL character')
    try {
      const request = new Request(sql, await this.#lease(signal))
      yield* request.batches(signal)
      return request
    } catch (error) {
      signal.throwIfAborted()
      throw toQueryError(error)
    }
  }

  /** A pool or a server may keep it waiting. */
  #lease(signal: AbortSignal): ReturnType<Connections['lease']> {
    signal.throwIfAborted()
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', reject)
      this.#connections
        .lease()
        .then((lease) => (signal.aborted ? lease.release() : resolve(lease)), reject)
        .finally(() => signal.removeEventListener('abort', reject))
    })
  }
}
