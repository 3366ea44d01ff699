// One run of the engine as JavaScript sees it: its signal, its progress reports and its errors.

import type { Writable } from 'node:stream'

import { checkCallback, checkOptions } from '../check.js'
import { invalid } from '../error.js'
import { isFailure, unwrap } from '../failure.js'
import { warnOfDoubts } from '../files/doubts.js'
import { type SkippedRows, warnOfSkipped, withSkipped } from '../files/skipped.js'
import { Calls } from '../host/calls.js'
import { type Call, type Failure, Run, type Session } from '../native.js'
import { RUN_OPTIONS } from '../run-options.js'
import { Outlet } from '../storage/outlet.js'
import { Transfers } from '../storage/transfers.js'
import { awake } from '../vigil.js'
import type { FlatPlan, Step } from './node.js'
import type { Runtime } from './runtime.js'

export interface Progress {
  rowsScanned: number
  /** The rows of the scans that are known so far, so it may grow. */
  rowsToScan: number
}

export interface RunOptions {
  /** Stops the run, which then rejects with the signal's reason. */
  signal?: AbortSignal
  /** Called about ten times a second, and at the end. If it throws, the run stops and rejects with that error. */
  onProgress?: (progress: Progress) => void
  /** Called at the end if `ignoreErrors` left out any rows of a file. Without it, that is a process warning. */
  onSkippedRows?: (skipped: SkippedRows) => void
}

type Start<T> = (session: Session, run: Run) => Promise<T | Failure>

const PROGRESS_MILLIS = 100

/** The key of an option for the package's own callers. */
export const MOST_THREADS = Symbol('the most threads of a run')

/** `others` names the options that the caller reads itself. */
export function checkRunOptions(options: RunOptions, others: readonly string[] = []): RunOptions {
  checkOptions(options, [...RUN_OPTIONS, ...others])
  const { signal, onProgress, onSkippedRows = warnOfSkipped } = options
  checkCallback('onSkippedRows', onSkippedRows)
  if (signal !== undefined && typeof signal?.throwIfAborted !== 'function')
    throw invalid('signal', 'an AbortSignal', signal)
  if (onProgress !== undefined) checkCallback('onProgress', onProgress)
  return { signal, onProgress, onSkippedRows }
}

/** The engine holds this function, and must not keep the job of an abandoned iterator alive through it. */
const answerer = (calls?: WeakRef<Calls>) => (call: Call) => void calls?.deref()?.answer(call)

export class Job {
  readonly #runtime: Runtime
  readonly #steps: Step[]
  readonly #options: RunOptions
  readonly #run: Run
  readonly #calls?: Calls
  readonly #transfers: Transfers
  readonly #cleanups: (() => void)[] = []
  readonly #skippedElsewhere: SkippedRows[] = []
  /** What a callback or a stream of the user's failed with first. */
  #failure?: { error: unknown }

  constructor(
    runtime: Runtime,
    plan: Pick<FlatPlan, 'steps' | 'callables' | 'supplied'>,
    options: RunOptions,
    others: readonly string[] = [],
  ) {
    this.#options = checkRunOptions(options, others)
    this.#runtime = runtime
    this.#steps = plan.steps
    this.#transfers = new Transfers(runtime.storage)

    const named = [...runtime.functions.values()]
    const unnamed = [plan.callables, ...runtime.streamCallables.values()].flat()
    const callables = [...named.map(({ callable }) => callable), ...unnamed]
    if (callables.length > 0) this.#calls = new Calls(callables, (error) => this.#fail(error))
    const declarations = [...named.map((it) => it.declaration), ...unnamed.map(({ id, name }) => ({ id, name }))]
    this.#run = new Run(declarations, answerer(this.#calls && new WeakRef(this.#calls)), this.#transfers.take)
    const threads = (options as { [MOST_THREADS]?: number })[MOST_THREADS]
    if (threads) this.#run.limitThreads(threads)
    for (const [name, { json, datasets, steps }] of plan.supplied ?? [])
      unwrap(this.#run.supply(name, json, datasets), steps)
  }

  /** Its write goes to `stream`. */
  pipeTo(stream: Writable): void {
    this.#transfers.pipeTo(new Outlet(stream, (error) => this.#fail(error)))
  }

  /** What `onProgress` gets. */
  progress = (): Progress => this.#run.progress()

  /** Throws if the job has been told to stop. */
  readonly check = (): void => {
    this.#options.signal?.throwIfAborted()
    if (this.#failure) throw this.#failure.error
    this.#runtime.checkOpen()
  }

  /** Runs native work that has one result, and so is all of the job. */
  async once<T>(start: Start<T>, discard?: (value: T) => void): Promise<T> {
    try {
      return await this.wait(start, discard)
    } finally {
      this.end()
    }
  }

  /** Keeps the job open between waits. `cleanup` runs at its end, which the closing of the context brings about too. */
  holdOpen(cleanup: () => void): void {
    this.#cleanups.push(cleanup, this.#runtime.watch(this))
  }

  atEnd(cleanup: () => void): void {
    this.#cleanups.push(cleanup)
  }

  /** Counts the bad rows that a worker has left out among the run's own. */
  addSkipped(skipped: SkippedRows): void {
    this.#skippedElsewhere.push(skipped)
  }

  /** Resolves once the uploads that its end has aborted are gone. */
  settled(): Promise<void> {
    return this.#transfers.settled()
  }

  /** Frees what the run holds, and closes its sources. */
  end(): void {
    this.#calls?.close()
    this.#transfers.close()
    for (const cleanup of this.#cleanups.splice(0)) cleanup()
    const { onSkippedRows } = this.#options
    this.#options.onSkippedRows = undefined
    warnOfDoubts(this.#run.doubts())
    const skipped = this.#skippedElsewhere.reduce(withSkipped, this.#run.skippedRows())
    if (skipped.count > 0) onSkippedRows?.(skipped)
  }

  /** Waits for native work that changes nothing. `discard` frees a result that came too late to be wanted. */
  async wait<T>(start: Start<T>, discard?: (value: T) => void): Promise<T> {
    const value = await this.commit(start)
    try {
      this.check()
      return value
    } catch (error) {
      discard?.(value)
      throw error
    }
  }

  /**
   * Waits for native work. If that gets to its end, its changes are made, so an abort that came too late is ignored.
   * Listeners and timers last only as long as the wait, so an iterator that is dropped half way leaves none behind.
   */
  async commit<T>(start: Start<T>): Promise<T> {
    this.check()
    const { signal, onProgress } = this.#options
    const work = awake(start(this.#runtime.session, this.#run)).then(async (outcome) => {
      if (isFailure(outcome)) this.#transfers.close()
      // So that no upload outlives the call.
      await this.#transfers.settled()
      return outcome
    })
    const cancel = () => this.#run.cancel()
    signal?.addEventListener('abort', cancel)
    const timer = onProgress && setInterval(() => this.#report(), PROGRESS_MILLIS)
    try {
      const outcome = await this.#runtime.track(this.#run, work)
      // Why a run was cancelled says more than the error with which it ended.
      if (isFailure(outcome) && outcome.code === 'ABORTED') this.check()
      const value = unwrap(outcome, this.#steps)
      this.#report()
      return value
    } finally {
      clearInterval(timer)
      signal?.removeEventListener('abort', cancel)
    }
  }

  #report(): void {
    const { signal, onProgress } = this.#options
    if (!onProgress || signal?.aborted || this.#failure) return
    try {
      onProgress(this.progress())
    } catch (error) {
      this.#fail(error)
    }
  }

  #fail(error: unknown): void {
    this.#failure ??= { error }
    this.#calls?.close()
    this.#run.cancel()
  }
}
