import { setMaxListeners } from 'node:events'

/** An `AbortController` that makes its signal only if somebody asks, as a short run feels the cost of one. */
export class Stop {
  #controller?: AbortController
  #cause?: { reason: unknown }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController()
      // Each table that is being looked up listens to it.
      setMaxListeners(0, this.#controller.signal)
      if (this.#cause) this.#controller.abort(this.#cause.reason)
    }
    return this.#controller.signal
  }

  get isAborted(): boolean {
    return this.#cause !== undefined
  }

  abort(reason: unknown): void {
    this.#cause ??= { reason }
    this.#controller?.abort(reason)
  }

  throwIfAborted(): void {
    if (this.#cause) throw this.#cause.reason
  }
}
