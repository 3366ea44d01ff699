import { type Description, Element } from '../elements.js'
import { PanelScope } from '../panel-context.js'
import type { NamedPanel } from '../panels.js'
import type { Layout, PanelFrame } from '../protocol.js'
import { ChartView } from './chart.js'
import type { ElementView, TableElement } from './element.js'
import { GridView } from './grid.js'
import { PickerView } from './picker.js'
import { type Channel, View } from './view.js'

const VIEWS = { table: GridView, picker: PickerView, lineChart: ChartView }

/** Renders a panel, and keeps a view for each of its elements that reads a table. */
export class PanelView extends View<PanelFrame> {
  readonly #panel: NamedPanel
  readonly #scope: PanelScope
  /** By their places in the layout. */
  #children = new Map<string, ElementView>()
  #failure?: string

  constructor(channel: Channel, id: string, panel: NamedPanel, state: Map<string, unknown>) {
    super(channel, id)
    this.#panel = panel
    this.#scope = new PanelScope(state, this.changed)
  }

  protected async frame(): Promise<PanelFrame> {
    try {
      const root = Element.describe(await this.#panel.render(this.#scope))
      this.closed.throwIfAborted()
      const old = this.#children
      this.#children = new Map()
      const layout = this.#lay(root, '', old)
      for (const view of old.values()) view.close()
      this.#scope.sweep()
      return { layout, failure: this.#failure }
    } finally {
      // A render may outlast its page.
      if (this.closed.aborted) this.#scope.releaseAll()
    }
  }

  override close(): void {
    super.close()
    for (const view of this.#children.values()) view.close()
    this.#scope.releaseAll()
  }

  /** Takes the views that go on out of `old`. */
  #lay(element: Description, place: string, old: Map<string, ElementView>): Layout {
    if (element.kind === 'text') return element
    if ('children' in element) {
      return { ...element, children: element.children.map((child, at) => this.#lay(child, `${place}/${at}`, old)) }
    }
    let view = old.get(place)
    if (view?.adopt(element)) old.delete(place)
    else view = this.#open(element)
    this.#children.set(place, view)
    return { kind: element.kind, view: view.id, title: element.title }
  }

  #open(element: TableElement): ElementView {
    return new VIEWS[element.kind](this.channel, element as never, (failure) => {
      this.#failure = failure
      this.changed()
    })
  }
}
