// The cheapest way to follow a table: only that it has changed.

import { checkCallback, checkOptions } from '../check.js'
import type { QueryError } from '../error.js'
import type { Failure, LiveHandle } from '../native.js'
import type { Driver } from './driver.js'
import { report, unwrap } from './failure.js'
import type { LiveTable } from './table.js'

export interface WatchOptions {
  /** Called after each cycle that changed the table. The graph does not wait for it. */
  onTick: () => unknown
  /** Called once, if the table fails, `onTick` throws or the graph closes. Without it, a failure is a process warning. */
  onError?: (error: Error) => unknown
}

/** It keeps its table ticking until it is stopped, even if that is released. */
export class Watcher {
  readonly #driver: Driver
  readonly #options: WatchOptions
  readonly #handle: LiveHandle
  readonly #id: number
  #version?: number
  #isStopped = false

  /** @internal */
  constructor(table: LiveTable, options: WatchOptions) {
    checkOptions(options, ['onTick', 'onError'])
    checkCallback('onTick', options.onTick)
    if (options.onError !== undefined) checkCallback('onError', options.onError)
    this.#options = { ...options }
    this.#driver = table.graph.driver
    this.#handle = unwrap(table.handle.share())
    this.#id = this.#driver.follow({
      isWaiting: table.isRefreshing,
      watched: table.isRefreshing ? this.#handle : undefined,
      see: (version) => this.#see(version),
      close: (error) => this.#close(error),
    })
    // It is asked for now, so that no change after any later read is missed.
    this.#driver
      .inTurn((native) => native.versions([this.#handle]))
      .then(
        ([version]) => this.#see(version!),
        (error) => this.#fail(error),
      )
  }

  stop(): void {
    this.#isStopped = true
    this.#driver.unfollow(this.#id)
    this.#handle.release()
  }

  [Symbol.dispose](): void {
    this.stop()
  }

  #see(outcome: number | Failure): void {
    if (this.#isStopped) return
    const tell = async () => {
      const [before, version] = [this.#version, unwrap(outcome)]
      this.#version = version
      if (before !== undefined && version !== before) await this.#options.onTick()
    }
    tell().catch((error) => this.#fail(error))
  }

  #close(error: QueryError): void {
    if (this.#options.onError) this.#fail(error)
    this.stop()
  }

  #fail(error: unknown): void {
    if (this.#isStopped) return
    this.stop()
    report('a watcher', error, this.#options.onError)
  }
}
