// The one file of a write that goes to a Node stream.

import type { Writable } from 'node:stream'

import { Fault } from './protocol.js'

/** The engine's name for it. */
export const OUTLET_URL = 'stream://output'

export class Outlet {
  readonly #stream: Writable
  #sent: Promise<void> = Promise.resolve()
  #fail?: (error: unknown) => void
  readonly #onError = (error: unknown) => this.#fail?.(error)
  /** A closed HTTP response never calls back. */
  readonly #onClose = () => this.#fail?.(new Fault('IO', 'the stream was closed'))

  constructor(stream: Writable) {
    this.#stream = stream.on('error', this.#onError).on('close', this.#onClose)
  }

  /** Parts come in order. Each is answered once the stream has taken it, so the query waits for a slow reader. */
  sendPart(bytes: Uint8Array): Promise<void> {
    const send = (resolve: () => void, reject: (error: unknown) => void) => {
      this.#fail = reject
      if (this.#stream.destroyed || this.#stream.writableEnded) return this.#onClose()
      this.#stream.write(bytes, (error) => (error ? reject(error) : resolve()))
    }
    return (this.#sent = this.#sent.then(() => new Promise<void>(send)))
  }

  /** It sends no more, and leaves the stream open. */
  close(): void {
    this.#onClose()
    this.#sent = Promise.reject(new Fault('ABORTED', 'the run has ended'))
    this.#sent.catch(() => {})
    this.#stream.off('error', this.#onError).off('close', this.#onClose)
  }
}
