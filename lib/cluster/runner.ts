/** The tasks of one stage. Each is the bytes of `common`, and then its own. */
export interface TaskSet {
  common: Uint8Array
  own: Uint8Array[]
  /** Starts a process that reads tasks and writes their replies, in the form that driver.py knows. */
  command: string[]
  /** How many cores each task uses. */
  threads: number
}

/** All that differs between clusters. Scheduling and retries are theirs. */
export interface Runner {
  /** What errors call it. */
  readonly name: string
  /**
   * Gives the number and the reply of each task, in any order. A task may be run more than once. Those that are left must
   * be cancelled when the signal aborts, or the loop is left.
   */
  run(tasks: TaskSet, signal: AbortSignal): AsyncIterable<[number, Uint8Array]>
  close?(): Promise<void>
}
