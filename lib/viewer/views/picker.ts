import type { PickerFrame } from '../protocol.js'
import { keyIdentity, keyText, rowKeys } from '../values.js'
import { type ElementOf, ElementView } from './element.js'

const MOST_OPTIONS = 10_000

export class PickerView extends ElementView<ElementOf<'picker'>, PickerFrame> {
  protected async frame(revision: number): Promise<PickerFrame> {
    const [keys, optionCount] = await this.#options()
    this.offer(revision, keys)
    const { selected } = this.element
    const index = keys.map(keyIdentity).indexOf(keyIdentity(selected))
    const absent = selected === undefined ? null : keyText(selected)
    return { options: keys.map(keyText), optionCount, selected: index < 0 ? absent : index }
  }

  async #options(): Promise<[keys: readonly unknown[], count: number]> {
    const { table } = this.element
    if (Array.isArray(table)) return [table.slice(0, MOST_OPTIONS), table.length]
    const source = await this.source()
    const slice = await source.read({ start: 0, count: MOST_OPTIONS, columns: source.schema.map(({ name }) => name) })
    return [rowKeys(slice), slice.size]
  }
}
