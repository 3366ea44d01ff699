import { checkText } from '../check.js'
import { invalid } from '../error.js'
import { PartitionedTable } from '../live/partitioned.js'
import { LiveTable } from '../live/table.js'
import { keyIdentity } from './values.js'

/** What a panel remembers and follows on one page. Its members may be destructured. */
export interface PanelContext {
  /** The value of this name, and a function that changes it and has the panel rendered again. */
  state<T>(name: string, initial: T): [T, (value: T) => void]
  /** What `make` gave the last time, unless one of `dependencies` has changed since. */
  memo<T>(name: string, make: () => T, dependencies: readonly unknown[]): T
  /** Has the panel rendered again when `table` ticks. Grids, charts and pickers tick without this. */
  watch(table: LiveTable): void
  /**
   * The constituent of a key, or null while there is none. The panel is rendered again when keys come and go, and the
   * table is released once a render no longer asks for it.
   */
  constituent(table: PartitionedTable, key: unknown): Promise<LiveTable | null>
}

interface Held {
  identity: readonly unknown[]
  value: unknown
  release(): void
  isUsed: boolean
}

const isSame = (a: readonly unknown[], b: readonly unknown[]) =>
  a.length === b.length && a.every((part, at) => Object.is(part, b[at]))

/** @internal */
export class PanelScope implements PanelContext {
  readonly #state: Map<string, unknown>
  readonly #rerender: () => void
  #held: Held[] = []

  constructor(state: Map<string, unknown>, rerender: () => void) {
    this.#state = state
    this.#rerender = rerender
  }

  readonly state = <T>(name: string, initial: T): [T, (value: T) => void] => {
    if (!this.#state.has(checkText('the name of a state', name))) this.#state.set(name, initial)
    const set = (value: T) => {
      if (Object.is(value, this.#state.get(name))) return
      this.#state.set(name, value)
      this.#rerender()
    }
    return [this.#state.get(name) as T, set]
  }

  readonly memo = <T>(name: string, make: () => T, dependencies: readonly unknown[]): T => {
    checkText('the name of a memo', name)
    if (!Array.isArray(dependencies)) throw invalid('the dependencies', 'an array', dependencies)
    return this.#hold(['memo', name, ...dependencies], make, () => {})
  }

  readonly watch = (table: LiveTable): void => {
    if (!(table instanceof LiveTable)) throw invalid('the table to watch', 'a live table', table)
    const start = () => table.watch({ onTick: this.#rerender, onError: this.#rerender })
    this.#hold(['watch', table], start, (watcher) => watcher.stop())
  }

  readonly constituent = async (table: PartitionedTable, key: unknown): Promise<LiveTable | null> => {
    if (!(table instanceof PartitionedTable)) throw invalid('the table', 'a partitioned table', table)
    this.watch(this.derived(table, 'keys'))
    const found = await table.getConstituent(key as never)
    if (!found) return null
    // Each lookup gives a new handle, and views start afresh for a table that they have not seen.
    const held = this.#hold(['constituent', table, keyIdentity(key)], () => found, release)
    if (held !== found) found.release()
    return held
  }

  /** The keys or the merged table, for as long as renders ask for it. */
  derived(table: PartitionedTable, method: 'keys' | 'merge'): LiveTable {
    return this.#hold([method, table], () => table[method](), release)
  }

  /** Releases what has not been asked for since the last sweep. */
  sweep(): void {
    const unused = this.#held.filter((held) => !held.isUsed)
    this.#held = this.#held.filter((held) => held.isUsed)
    for (const held of this.#held) held.isUsed = false
    for (const held of unused) held.release()
  }

  releaseAll(): void {
    for (const held of this.#held.splice(0)) held.release()
  }

  #hold<T>(identity: readonly unknown[], make: () => T, drop: (value: T) => void): T {
    let held = this.#held.find((it) => isSame(it.identity, identity))
    if (!held) {
      const value = make()
      this.#held.push((held = { identity, value, release: () => drop(value), isUsed: true }))
    }
    held.isUsed = true
    return held.value as T
  }
}

const release = (table: LiveTable) => table.release()
