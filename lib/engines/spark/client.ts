// A Spark Connect session: its settings, its operations, and getting them back when the connection drops.

import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'

import { QueryError } from '../../error.js'
import { lostSession } from '../failures.js'
import { Channel, Fault } from './channel.js'
import type { Endpoint } from './options.js'
import { INTERRUPT_BY_OPERATION, type Method, type Plan, type Response, type SparkType } from './protocol.js'

const FIRST_WAIT_MILLIS = 50
const LONGEST_WAIT_MILLIS = 1000
const OPENING_MILLIS = 60_000
const TIDYING_MILLIS = 5000
const MOST_INTERRUPTS = 3

/** What every request starts with. `serverSession` has a server that has lost the session say so. */
interface Session {
  session: string
  serverSession?: string
  user: { id: string }
  client: string
}

const isSessionLost = (error: unknown) =>
  error instanceof Fault && error.errorClass.startsWith('INVALID_HANDLE.SESSION')

const reported = (error: unknown) => (error instanceof Fault ? error.error : error)

/** Waits ever longer between attempts, for as long as none has got through. */
class Patience {
  #failures = 0
  #deadline = 0

  constructor(readonly millis: number) {}

  reset(): void {
    this.#failures = 0
  }

  /** Throws unless another attempt is worth making. */
  async after(error: unknown, signal: AbortSignal): Promise<void> {
    if (!(error instanceof Fault && error.isPassing)) throw error
    if (this.#failures === 0) this.#deadline = performance.now() + this.millis
    if (performance.now() >= this.#deadline) throw error
    await sleep(Math.min(FIRST_WAIT_MILLIS * 2 ** this.#failures++, LONGEST_WAIT_MILLIS), undefined, { signal })
  }
}

export class SparkClient {
  readonly #endpoint: Endpoint
  readonly #channel: Channel
  #opening?: Promise<Session>
  #opened?: Session
  /** Whether the user has run statements in it. */
  #isAltered = false
  /** Requests that free something on the server. Only `close` waits for them. */
  readonly #tidying = new Set<Promise<unknown>>()
  readonly #closed = new AbortController()

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint
    this.#channel = new Channel(endpoint)
  }

  async schemaOf(plan: Plan, signal: AbortSignal): Promise<SparkType> {
    const patience = new Patience(this.#endpoint.reconnectMillis)
    for (let mayRenew = true; ;) {
      const session = await this.#session(signal)
      try {
        const request = { ...session, schemaOf: { plan } }
        return (await this.#channel.ask<{ schema: { type: SparkType } }>('AnalyzePlan', request, signal)).schema.type
      } catch (error) {
        if (this.#forgets(session, error) && mayRenew) mayRenew = false
        else await patience.after(error, signal).catch((last) => Promise.reject(reported(last)))
      }
    }
  }

  /** Runs the plan once, and gives each response once. Only the server's word that there are no more ends them. */
  async *execute(plan: Plan, signal: AbortSignal): AsyncGenerator<Response> {
    const patience = new Patience(this.#endpoint.reconnectMillis)
    const operation = randomUUID()
    let session = await this.#session(signal)
    let [method, attempts, after, isOver] = ['ExecutePlan' as Method, 0, '', false]
    const request = { operation, plan, options: [{ reattachable: { isOn: true } }] }
    try {
      for (;;) {
        try {
          attempts++
          const asked = { ...session, ...request, after: after || undefined }
          for await (const response of this.#channel.answers<Response>(method, asked, signal)) {
            patience.reset()
            after = response.id
            isOver = Boolean(response.complete)
            if (isOver) return
            yield response
          }
          // The server ends a long call now and then, and expects us back.
          patience.reset()
          method = 'ReattachExecute'
        } catch (error) {
          // A session that had expired before we came cannot have run the plan.
          if (this.#forgets(session, error) && attempts === 1) session = await this.#session(signal)
          else if (!after && error instanceof Fault && error.errorClass === 'INVALID_HANDLE.OPERATION_NOT_FOUND') {
            method = 'ExecutePlan'
          } else {
            isOver = error instanceof Fault && !error.isPassing
            await patience.after(error, signal)
            method = 'ReattachExecute'
          }
        }
      }
    } catch (error) {
      throw reported(error)
    } finally {
      this.#tidy(this.#release({ ...session, operation }, isOver))
    }
  }

  markAltered(): void {
    this.#isAltered = true
  }

  /** Ends the session, with whatever it still runs or holds. */
  async close(): Promise<void> {
    this.#closed.abort(new QueryError('CLOSED', 'the context is closed'))
    await Promise.all(this.#tidying)
    if (this.#opened) await this.#ask('ReleaseSession', this.#opened).catch(() => {})
    this.#channel.close()
  }

  #session(signal: AbortSignal): Promise<Session> {
    signal.throwIfAborted()
    const opening = (this.#opening ??= this.#open())
    return new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason)
      signal.addEventListener('abort', abort)
      opening.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
    })
  }

  /** It is tried once: a server that has never answered is most likely not there. */
  async #open(): Promise<Session> {
    const { user, client, settings } = this.#endpoint
    const session = { session: randomUUID(), user: { id: user }, client }
    const change = { set: { settings: Object.entries(settings).map(([key, value]) => ({ key, value })) } }
    try {
      const request = { ...session, change }
      const answer = await this.#channel.ask<Session>('Config', request, this.#closed.signal, OPENING_MILLIS)
      return (this.#opened = { ...session, serverSession: answer.serverSession })
    } catch (error) {
      this.#opening = undefined
      throw reported(error)
    }
  }

  /** Has later requests open a new session, if the error says that this one is gone. */
  #forgets(session: Session, error: unknown): boolean {
    if (!isSessionLost(error)) return false
    if (this.#opened !== session) return true
    const wasAltered = this.#isAltered
    this.#opening = this.#opened = undefined
    this.#isAltered = false
    if (wasAltered) throw lostSession('Spark')
    return true
  }

  async #release(operation: Session & { operation: string }, isOver: boolean): Promise<void> {
    // An interrupt can overtake the request that it is meant to stop.
    for (let attempts = 1; !isOver && attempts <= MOST_INTERRUPTS; attempts++) {
      if (attempts > 1) await sleep(FIRST_WAIT_MILLIS * attempts)
      const request = { ...operation, by: INTERRUPT_BY_OPERATION }
      isOver = (await this.#ask<{ operations: string[] }>('Interrupt', request)).operations.length > 0
    }
    await this.#ask('ReleaseExecute', { ...operation, all: {} })
  }

  #ask<Answer>(method: Method, request: object): Promise<Answer> {
    return this.#channel.ask<Answer>(method, request, undefined, TIDYING_MILLIS)
  }

  /** What cannot be freed now, the server frees when it has heard nothing of it for a while. */
  #tidy(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work.catch(() => {}).then(() => this.#tidying.delete(settled))
    this.#tidying.add(settled)
  }
}
