// One query, in the form that `pg` lets others submit. It sees rows as text, before any parser of the user's.
//
// A cursor would hold the server back too, but PostgreSQL runs no query in parallel under one. So the socket is paused.

import { connect } from 'node:net'

import type * as Pg from 'pg'

import type { Lease } from './connection.js'
import { decoderOf, type PostgresField } from './types.js'

const BATCH_ROWS = 8192
/** How often a paused request looks whether others are waiting for its client. */
const GIVE_WAY_MILLIS = 20
const CANCEL_CODE = 80877102
const CANCEL_MILLIS = 5000

/** What `pg` knows of a client and leaves out of its types. */
type Client = Pg.Client & Record<'processID' | 'secretKey', number> & Partial<Record<string, unknown[]>>

/** Settles once the server has acted on it, or cannot be reached. */
function sendCancel({ host, port, processID, secretKey }: Client): Promise<unknown> {
  const message = Buffer.alloc(16)
  for (const [at, word] of [16, CANCEL_CODE, processID, secretKey].entries()) message.writeInt32BE(word, 4 * at)
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host)
  socket.on('error', () => {}).setTimeout(CANCEL_MILLIS, () => socket.destroy())
  socket.resume().write(message)
  return new Promise((resolve) => socket.on('close', resolve))
}

export class Request {
  /** Those of the last statement that had any. */
  fields: PostgresField[] = []
  /** A client with a `query_timeout` puts its own here, which stops its timer. */
  callback = () => {}
  readonly #sql: string
  readonly #lease: Lease
  readonly #client: Client
  #decoders: ReturnType<typeof decoderOf>[] = []
  #rows: unknown[][] = []
  #socket?: Pg.Connection['stream']
  #paused?: NodeJS.Timeout
  #outcome?: { error?: Error }
  #isStopped = false
  #wake = () => {}

  constructor(sql: string, lease: Lease) {
    this.#sql = sql
    this.#lease = lease
    this.#client = lease.client as Client
  }

  /** Runs it. Only the server's word that it is ready again ends the rows. */
  async *batches(signal: AbortSignal): AsyncGenerator<unknown[][]> {
    const stop = () => this.#stop()
    signal.addEventListener('abort', stop)
    // The loss of a connection reaches the request too, and would otherwise be thrown at the process.
    this.#client.setMaxListeners(this.#client.getMaxListeners() + 1).on('error', this.#ignore)
    this.#client.query(this)
    try {
      for (;;) {
        signal.throwIfAborted()
        if (this.#outcome?.error) throw this.#outcome.error
        if (this.#rows.length > 0) {
          const rows = this.#rows.splice(0, BATCH_ROWS)
          if (this.#rows.length < BATCH_ROWS) this.#resume()
          yield rows
        } else if (this.#outcome) return
        else await new Promise<void>((resolve) => (this.#wake = resolve))
      }
    } finally {
      signal.removeEventListener('abort', stop)
      this.#stop()
    }
  }

  submit(connection: Pg.Connection): Error | undefined {
    if (this.#isStopped) return new Error('the query was cancelled')
    this.#socket = connection.stream
    connection.query(this.#sql)
  }

  handleRowDescription({ fields }: { fields: PostgresField[] }): void {
    if (fields.length > 0) this.fields = fields
    this.#decoders = fields.map(decoderOf)
  }

  handleDataRow({ fields: row }: { fields: unknown[] }): void {
    if (this.#isStopped || row.length === 0) return
    for (let at = 0; at < row.length; at++) {
      const decode = this.#decoders[at]
      if (decode && row[at] !== null) row[at] = decode(row[at] as string)
    }
    if (this.#rows.push(row) % BATCH_ROWS !== 0) return
    this.#wake()
    if (this.#rows.length > BATCH_ROWS) this.#pause()
  }

  handleError(error: Error): void {
    this.#finish(error)
  }

  handleReadyForQuery(): void {
    this.#finish()
  }

  handleCopyInResponse(connection: { sendCopyFail(reason: string): void }): void {
    connection.sendCopyFail('there is no input to copy')
  }

  handleCopyData(): void {}

  handleCommandComplete(): void {}

  handleEmptyQuery(): void {}

  readonly #ignore = () => {}

  /** A query that waits for this client may be the very thing that our reader waits for. Then the rest is read now. */
  #pause(): void {
    const areOthersWaiting = () => Boolean((this.#client._queryQueue ?? this.#client.queryQueue)?.length)
    if (this.#paused || areOthersWaiting()) return
    this.#socket?.pause()
    this.#paused = setInterval(() => areOthersWaiting() && this.#resume(), GIVE_WAY_MILLIS)
  }

  #resume(): void {
    if (!this.#paused) return
    clearInterval(this.#paused)
    this.#paused = undefined
    this.#socket?.resume()
  }

  #stop(): void {
    const isRunning = this.#socket && !this.#outcome && !this.#isStopped
    this.#isStopped = true
    this.#rows = []
    this.#wake()
    if (!isRunning) return
    this.#resume()
    // Meanwhile the client must not get to its next query, which a late cancel would hit.
    this.#socket!.pause()
    void sendCancel(this.#client).then(() => this.#socket!.resume())
  }

  #finish(error?: Error & { severity?: string }): void {
    if (this.#outcome) return
    this.#outcome = { error }
    this.callback()
    this.#resume()
    this.#wake()
    // A request that was stopped before its turn never touched the connection.
    const isLost = error && error.severity !== 'ERROR' && (this.#socket || !this.#isStopped)
    if (!isLost) this.#client.off('error', this.#ignore).setMaxListeners(this.#client.getMaxListeners() - 1)
    this.#lease.release(isLost ? error : undefined)
  }
}
