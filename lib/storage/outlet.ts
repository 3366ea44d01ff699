// The one file of a write that goes to a Node stream.

import type { Writable } from 'node:stream'

import { messageOf, QueryError } from '../error.js'
import { Fault } from './protocol.js'

/** The engine's name for it. */
export const OUTLET_URL = 'stream://output'

export class Outlet {
  readonly #stream: Writable
  readonly #stopRun: (error: QueryError) => void
  #sent: Promise<void> = Promise.resolve()
  /** Answers the part that is under way. A closed HTTP response never calls back. */
  #abandon?: () => void
  #isClosed = false

  /** A stream that fails or closes stops the run at once, though its next part may be far off. */
  constructor(stream: Writable, stopRun: (error: QueryError) => void) {
    this.#stream = stream.on('error', this.#onError).on('close', this.#onClose)
    this.#stopRun = stopRun
    if (stream.destroyed || stream.writableEnded) this.#onClose()
  }

  /** Parts come in order. Each is answered once the stream has taken it, so the query waits for a slow reader. */
  sendPart(bytes: Uint8Array): Promise<void> {
    const send = (resolve: () => void, reject: (error: Fault) => void) => {
      this.#abandon = () => reject(new Fault('ABORTED', 'the run has ended'))
      if (this.#isClosed) return this.#abandon()
      if (this.#stream.destroyed || this.#stream.writableEnded) return this.#onClose()
      this.#stream.write(bytes, (error) => (error ? this.#onError(error) : resolve()))
    }
    return (this.#sent = this.#sent.then(() => new Promise<void>(send)))
  }

  /** It sends no more, and leaves the stream open. */
  close(): void {
    this.#isClosed = true
    this.#abandon?.()
    this.#stream.off('error', this.#onError).off('close', this.#onClose)
  }

  readonly #onError = (cause: Error) =>
    this.#stopRun(new QueryError('IO', `cannot write to the stream: ${messageOf(cause)}`, { cause }))

  readonly #onClose = () => this.#stopRun(new QueryError('IO', 'cannot write to the stream: it was closed'))
}
