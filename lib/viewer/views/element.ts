import { isDeepStrictEqual } from 'node:util'

import type { Description } from '../elements.js'
import { type AnyTable, openSource, type Source } from '../source.js'
import { type Channel, describeError, View } from './view.js'

export type TableElement = Extract<Description, { table: unknown }>
export type ElementOf<Kind> = Extract<TableElement, { kind: Kind }>

const settingsOf = (element: TableElement) => ({ ...element, table: null, onChange: 'onChange' in element })

/** The view of an element that reads a table. It lasts while renders put the same table in the same place. */
export abstract class ElementView<Shown extends TableElement = TableElement, Frame = unknown> extends View<Frame> {
  protected element: Shown
  readonly #afterCallback: (failure?: string) => void
  #source?: Promise<Source>
  /** What the last two frames offered, by revision. The page shows one or the other. */
  #offers: [revision: number, keys: readonly unknown[]][] = []

  constructor(channel: Channel, element: Shown, afterCallback: (failure?: string) => void) {
    super(channel)
    this.element = element
    this.#afterCallback = afterCallback
  }

  /** Goes on with `element` in place of its own, if that is of the same kind and table. */
  adopt(element: TableElement): boolean {
    const [old, table] = [this.element.table, element.table]
    if (element.kind !== this.element.kind) return false
    if (old !== table && !(Array.isArray(old) && Array.isArray(table))) return false
    // A picker shows a choice at once, and must learn if the callback did not take it.
    if (element.kind === 'picker' || !isDeepStrictEqual(settingsOf(element), settingsOf(this.element))) this.changed()
    this.element = element as Shown
    return true
  }

  override choose(revision: number, index: number): void {
    const keys = this.#offers.find(([offered]) => offered === revision)?.[1]
    const element: TableElement = this.element
    if (!keys || index >= keys.length || element.kind === 'lineChart') return
    Promise.resolve(keys[index])
      .then((key) => element.onChange?.(key))
      .then(() => undefined, describeError)
      .then(this.#afterCallback)
  }

  override close(): void {
    super.close()
    this.#source?.then((source) => source.close()).catch(() => {})
  }

  protected source(): Promise<Source> {
    return (this.#source ??= openSource(this.element.table as AnyTable, this.changed, this.closed))
  }

  protected offer(revision: number, keys: readonly unknown[]): void {
    this.#offers = [...this.#offers.slice(-1), [revision, keys]]
  }
}
