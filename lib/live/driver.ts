// Runs the cycles of one graph, and tells those who wait for them.

import { QueryError } from '../error.js'
import { type Failure, type Importer, type LiveEvent, LiveGraph, type LiveHandle } from '../native.js'
import type { Runtime } from '../stream/runtime.js'
import { Answers } from './answers.js'
import { Clock } from './clock.js'
import { report, unwrap } from './failure.js'

/** crates/engine/src/live/wire.rs defines these. */
export type Operation = Readonly<{ op: string } & Record<string, unknown>>

/** A listener, a watcher, or a writer that waits for room. None of its methods throws or rejects. */
export interface Follower {
  /** Whether cycles matter to it, so that the process has to stay alive for them. */
  readonly isWaiting: boolean
  /** Called with each event that has its id. */
  hear?(event: LiveEvent): Promise<void>
  /** A table whose version `see` gets after each cycle. */
  readonly watched?: LiveHandle
  see?(version: number | Failure): void
  afterCycle?(): void
  /** Called when the graph closes. */
  close(error: QueryError): void
}

const ignore = () => {}

export class Driver {
  readonly runtime: Runtime
  readonly #native: LiveGraph
  readonly #clock?: Clock
  readonly #answers = new Answers()
  readonly #followers = new Map<number, Follower>()
  readonly #unwatch: () => void
  #lastId = 0
  #waiting = 0
  /** Ends with the last read or cycle that was asked for. Each waits for the one before, so they keep their order. */
  #turn: Promise<unknown> = Promise.resolve()
  /** Likewise for cycles alone, with their listeners, which may read meanwhile. */
  #round: Promise<unknown> = Promise.resolve()
  #isSettling = false
  #isClosed = false
  /** How many cycles have run. */
  cycles = 0

  /** Without `cycleMillis`, only `advance` runs a cycle. */
  constructor(runtime: Runtime, cycleMillis?: number) {
    this.runtime = runtime
    this.#native = new LiveGraph(runtime.session)
    this.#unwatch = runtime.watch(this)
    if (cycleMillis !== undefined) this.#clock = new Clock(cycleMillis, (now) => this.#tick(now))
  }

  get isClosed(): boolean {
    return this.#isClosed
  }

  get native(): LiveGraph {
    this.checkOpen()
    return this.#native
  }

  readonly checkOpen = (): void => {
    if (this.#isClosed) throw closed()
  }

  make(operation: Operation, inputs: readonly LiveHandle[] = [], rows?: Importer): LiveHandle {
    const functions = operation.op === 'select' || operation.op === 'where' ? [...this.runtime.functions.values()] : []
    const declarations = functions.map(({ declaration }) => declaration)
    const answer = this.#answers.answerer(functions.map(({ callable }) => callable))
    return unwrap(this.native.make(JSON.stringify(operation), [...inputs], declarations, answer, rows))
  }

  /** Starts `work` once all that was asked for earlier is done. */
  inTurn<T>(work: (native: LiveGraph) => Promise<T | Failure>): Promise<T> {
    const outcome = this.#turn.then(() => work(this.native)).then(unwrap<T>)
    this.#turn = outcome.then(ignore, ignore)
    return outcome
  }

  /** Runs a cycle at `now`, and then its listeners. Without `now`, only new tables and listeners catch up. */
  advance(now?: bigint): Promise<void> {
    const round = this.#round.then(() => this.#advance(now))
    this.#round = round.catch(ignore)
    return round
  }

  /** Has new listeners catch up soon, without waiting for a cycle. */
  settle(): void {
    if (this.#isSettling) return
    this.#isSettling = true
    this.advance().catch((error) => this.#report(error))
  }

  /** Gives its id. */
  follow(follower: Follower): number {
    this.checkOpen()
    this.#followers.set(++this.#lastId, follower)
    if (follower.isWaiting) this.#clock?.hold(++this.#waiting > 0)
    return this.#lastId
  }

  unfollow(id: number): void {
    if (this.#followers.get(id)?.isWaiting) this.#clock?.hold(--this.#waiting > 0)
    this.#followers.delete(id)
  }

  /** The closing of the context calls this too. */
  end(): void {
    if (this.#isClosed) return
    this.#isClosed = true
    this.#unwatch()
    this.#clock?.stop()
    this.#native.close()
    this.#answers.close(closed())
    for (const follower of this.#followers.values()) follower.close(closed())
    this.#followers.clear()
  }

  async close(): Promise<void> {
    this.end()
    await this.#turn
  }

  async #tick(now: bigint): Promise<void> {
    if (this.#native.isDue) await this.advance(now).catch((error) => this.#report(error))
  }

  async #advance(now?: bigint): Promise<void> {
    this.#isSettling &&= now !== undefined
    const events = await this.inTurn((native) => {
      if (now !== undefined) this.cycles++
      return native.advance(now)
    })
    for (const event of events) await this.#followers.get(event.listener)?.hear?.(event)
    if (now === undefined) return
    let watchers: Follower[] = []
    const versions = await this.inTurn(async (native) => {
      watchers = [...this.#followers.values()].filter((follower) => follower.watched)
      return watchers.length > 0 ? native.versions(watchers.map(({ watched }) => watched!)) : []
    }).catch((error) => (this.#isClosed ? [] : Promise.reject(error)))
    versions.forEach((version, at) => watchers[at]!.see!(version))
    for (const follower of this.#followers.values()) follower.afterCycle?.()
  }

  #report(error: unknown): void {
    if (!this.#isClosed) report('a cycle', error)
  }
}

const closed = () => new QueryError('CLOSED', 'the update graph is closed')
