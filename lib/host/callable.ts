// JavaScript that the engine calls in mid-query, a batch at a time.

import type { Column, InputBatch, Output } from '../native.js'

/**
 * Rows for the engine, which casts them to the declared types. They are encoded only on demand, so that a fault in
 * them can be told from a throw by the user's function.
 */
export type Answer = (() => Iterable<InputBatch>) | undefined

/** One use of a callable within a run. It never has two calls under way. */
export interface Instance {
  /** `columns` are those that the answer has to have. */
  call?(input: Output, side: number, columns: Column[]): Promise<Answer>
  /** Called after all input, again and again until it gives nothing. */
  finish?(): Promise<Answer>
  /** Called when the run ends, for whatever reason. */
  close?(): void
}

let lastId = 0

/** Stands in a node where the plan has the id of a function. */
export class Callable {
  readonly id = (lastId = (lastId + 1) >>> 0)

  constructor(
    /** What errors and `explain` call it. */
    readonly name: string,
    /** `check` throws once the run has ended. */
    readonly start: (check: () => void) => Instance,
    /** Whether it is the package's own, so that what it throws is the run's error as it stands. */
    readonly isOwn = false,
  ) {}
}

/** Ends a source early. The run has its outcome, so there is nobody to tell of a failure. */
export function abandon(iterator: AsyncIterator<unknown>): void {
  Promise.resolve()
    .then(() => iterator.return?.())
    .catch(() => {})
}
