// What tables and partitioned tables have in common: a handle that can be released.

import { checkCallback } from '../check.js'
import { invalid } from '../error.js'
import type { Failure, LiveGraph, LiveHandle } from '../native.js'
import type { Operation } from './driver.js'
import { unwrap } from './failure.js'
import type { UpdateGraph } from './graph.js'

/** What has been made within the innermost `scoped`. */
let made: Held[] | undefined
/** A proxy and a key table use the handle of their partitioned table, which alone owns it. */
const owned = new WeakSet<LiveHandle>()

export abstract class Held {
  readonly graph: UpdateGraph
  /** @internal */
  readonly handle: LiveHandle

  /** @internal */
  constructor(graph: UpdateGraph, handle: LiveHandle) {
    this.graph = graph
    this.handle = handle
    if (!owned.has(handle)) made?.push(this)
    owned.add(handle)
  }

  /**
   * Lets go of this handle, whose methods then fail with `CLOSED`. The table stops ticking and is freed once nothing
   * derives from it or listens to it either. Garbage collection does the same, in its own time.
   */
  release(): void {
    this.handle.release()
  }

  [Symbol.dispose](): void {
    this.release()
  }
}

/** Makes a table of `inputs`. A static table goes with any graph, so the result's is that of the live ones. */
export function derived(operation: Operation, inputs: readonly Held[]): [UpdateGraph, LiveHandle] {
  const { graph } = inputs.find(({ handle }) => handle.kind !== 'static') ?? inputs[0]!
  const handles = inputs.map(({ handle }) => handle)
  return [graph, graph.driver.make(operation, handles)]
}

/** Reads `inputs` in their graph's turn. Releasing them meanwhile does no harm. */
export async function reading<T>(
  inputs: readonly Held[],
  read: (native: LiveGraph, handles: LiveHandle[]) => Promise<T | Failure>,
): Promise<T> {
  const live = inputs.find(({ handle }) => handle.kind !== 'static')
  const { driver } = (live ?? inputs[0]!).graph
  const handles = inputs.map(({ handle }) => unwrap(handle.share()))
  try {
    // A static table waits for no cycle, and holds none up.
    return live ? await driver.inTurn((native) => read(native, handles)) : unwrap(await read(driver.native, handles))
  } finally {
    for (const handle of handles) handle.release()
  }
}

/**
 * Calls `build`, and releases every table that it makes but those that it returns, alone or in an array or an object.
 * The steps of a chain then end with its result, and do not wait for garbage collection.
 *
 * @example
 * ```ts
 * const top = scoped(() => trades.where('Size > 0').sortDescending('Size').head(10))
 * top.release()
 * ```
 */
export function scoped<Result>(build: () => Result): Result {
  checkCallback('the builder', build)
  const [outer, own] = [made, [] as Held[]]
  let kept = new Set<LiveHandle>()
  made = own
  try {
    const result = build()
    if (result instanceof Promise) throw invalid('what the builder returns', 'tables', result)
    const members = result instanceof Held ? [result] : Object.values(result ?? {})
    kept = new Set(members.flatMap((member) => (member instanceof Held ? [member.handle] : [])))
    return result
  } finally {
    made = outer
    for (const held of own) {
      if (kept.has(held.handle)) outer?.push(held)
      else held.release()
    }
  }
}
