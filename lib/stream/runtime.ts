import { QueryError } from '../error.js'
import type { Callable } from '../host/callable.js'
import type { NamedFunction } from '../host/register.js'
import type { Session } from '../native.js'
import type { Storage } from '../storage/storage.js'
import type { Step } from './node.js'
import type { Remote } from './remote.js'

interface Cancellable {
  cancel(): void
}

/** A job whose result is being iterated over, or an update graph. */
interface Open {
  end(): void
}

/** What the streams of one context share. */
export class Runtime {
  readonly #session: Session
  readonly #waits = new Map<Promise<unknown>, Cancellable>()
  /** Jobs whose results are being iterated over. One that is collected as garbage frees what it holds by itself. */
  readonly #open = new Set<WeakRef<Open>>()
  readonly #collected = new FinalizationRegistry<WeakRef<Open>>((job) => this.#open.delete(job))
  #isClosed = false
  /** What any query may call, by names in lower case: functions for SQL, and those within registered streams. */
  readonly functions = new Map<string, NamedFunction>()
  readonly streamCallables = new Map<string, readonly Callable[]>()
  /** The registered streams that have late steps, likewise. The catalog has only a stand-in for each. */
  readonly lateStreams = new Map<string, Step>()
  /** Where the streams run, if not in this process. */
  remote?: Remote
  timeZone?: string

  readonly storage: Storage

  constructor(session: Session, storage: Storage) {
    this.storage = storage
    this.#session = session
  }

  get session(): Session {
    this.checkOpen()
    return this.#session
  }

  checkOpen(): void {
    if (this.#isClosed) throw new QueryError('CLOSED', 'the context is closed')
  }

  /** Waits for `work`, which `close` cancels through `run`. */
  async track<T>(run: Cancellable, work: Promise<T>): Promise<T> {
    this.#waits.set(work, run)
    try {
      return await work
    } finally {
      this.#waits.delete(work)
    }
  }

  /** Has `close` end the job, until the function that this gives is called. */
  watch(job: Open): () => void {
    const reference = new WeakRef(job)
    this.#open.add(reference)
    this.#collected.register(job, reference, reference)
    return () => {
      this.#open.delete(reference)
      this.#collected.unregister(reference)
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    for (const run of this.#waits.values()) run.cancel()
    await Promise.allSettled(this.#waits.keys())
    for (const job of this.#open) job.deref()?.end()
    this.functions.clear()
    this.streamCallables.clear()
    this.lateStreams.clear()
    this.#session.close()
    this.storage.close()
    await this.remote?.close()
  }
}
