// What a panel is made of. Elements only describe; each open page has views of its own that show them.

import { checkCallback, checkInteger, checkOptions, checkText } from '../check.js'
import { invalid } from '../error.js'
import type { PanelContext } from './panel-context.js'
import { type AnyTable, isTable } from './source.js'

const MOST_CHART_ROWS = 1_000_000

/** A choice among the rows of a table. A row of one column is its value, and a row of several is an array. */
export interface Choice<Key = any> {
  selected?: Key
  onChange?: (key: Key) => unknown
}

export interface TableOptions<Key = any> extends Choice<Key> {
  title?: string
}

export interface PickerOptions<Key = any> extends Choice<Key> {
  label?: string
  onChange: (key: Key) => unknown
}

export interface LineChartOptions {
  /** A column of numbers, dates or timestamps. */
  x: string
  /** A column of numbers for each line. */
  y: string | readonly string[]
  title?: string
  /** Draws only so many of the last rows. The default, and the most, is a million. */
  last?: number
}

export interface StackOptions {
  /** How the space is divided, a number for each child. By default tables and charts get equal parts. */
  shares?: readonly number[]
}

/** A string is text. `null`, `undefined` and `false` are nothing, and an array is a column. */
export type Content = Element | string | null | undefined | false | readonly Content[]

/** @internal */
export type Description =
  | { kind: 'text'; text: string }
  | ({ kind: 'row' | 'column'; children: Description[] } & StackOptions)
  | ({ kind: 'table'; table: AnyTable } & TableOptions)
  | ({ kind: 'picker'; table: AnyTable | readonly unknown[]; title?: string } & Choice)
  | { kind: 'lineChart'; table: AnyTable; x: string; y: string[]; last: number; title?: string }

/** A part of a panel, made by one of the functions of {@link ui}. */
export class Element {
  readonly #description: Description

  /** @internal */
  constructor(description: Description) {
    this.#description = description
  }

  /** @internal */
  static describe(content: Content): Description {
    if (content instanceof Element) return content.#description
    if (typeof content === 'string') return { kind: 'text', text: content }
    if (Array.isArray(content)) return { kind: 'column', children: content.map(Element.describe) }
    if (content === null || content === undefined || content === false) return { kind: 'column', children: [] }
    throw invalid('the content of a panel', 'an element, a string or an array of them', content)
  }
}

export type Render = (panel: PanelContext) => Content | Promise<Content>

/** A function from state to elements, made by `ui.panel`. */
export class Panel {
  /** @internal */
  constructor(readonly render: Render) {}
}

function checkTable(table: AnyTable): AnyTable {
  if (isTable(table)) return table
  throw invalid('the table', 'a live table, a DataStream or a Table', table)
}

const optionalText = (what: string, text?: string) => (text === undefined ? text : checkText(what, text))

function stack(kind: 'row' | 'column', children: readonly Content[], options: StackOptions): Element {
  checkOptions(options, ['shares'])
  if (!Array.isArray(children)) throw invalid('the children', 'an array', children)
  const { shares } = options
  const isShare = (share: number) => Number.isFinite(share) && share >= 0
  if (shares !== undefined && !(Array.isArray(shares) && shares.length === children.length && shares.every(isShare))) {
    throw invalid('shares', 'a number of at least 0 for each child', shares)
  }
  return new Element({ kind, children: children.map(Element.describe), shares })
}

/** The parts of a custom panel. */
export const ui = Object.freeze({
  /**
   * A panel for `show`. `render` runs for each page that opens it, and again whenever its state there changes.
   *
   * @example
   * ```ts
   * const keys = waves.keys()
   * const panel = ui.panel(async ({ state, constituent }) => {
   *   const [key, setKey] = state('key', 'sine')
   *   const wave = await constituent(waves, key)
   *   return [
   *     ui.picker(keys, { selected: key, onChange: setKey }),
   *     wave ? ui.lineChart(wave, { x: 'Timestamp', y: 'Y' }) : 'No rows yet',
   *   ]
   * })
   * ```
   */
  panel(render: Render): Panel {
    checkCallback('a panel', render)
    return new Panel(render)
  },

  /** Plain text, which is never read as markup. */
  text(text: string): Element {
    return new Element({ kind: 'text', text: checkText('the text', text) })
  },

  /** A grid. With `onChange`, a click chooses a row. */
  table<Key = any>(table: AnyTable, options: TableOptions<Key> = {}): Element {
    checkOptions(options, ['title', 'selected', 'onChange'])
    if (options.onChange !== undefined || options.selected !== undefined) checkCallback('onChange', options.onChange)
    optionalText('title', options.title)
    return new Element({ ...options, kind: 'table', table: checkTable(table) })
  },

  /** A drop-down list of the rows of a table, such as `keys()`, or of the values of an array. */
  picker<Key = any>(from: AnyTable | readonly Key[], options: PickerOptions<Key>): Element {
    checkOptions(options, ['label', 'selected', 'onChange'])
    const { label, ...choice } = options
    checkCallback('onChange', choice.onChange)
    const table = Array.isArray(from) ? [...from] : checkTable(from as AnyTable)
    return new Element({ ...choice, kind: 'picker', table, title: optionalText('label', label) })
  },

  /** A line for each of `y`, through the rows in the order of `x`. It extends as a live table grows. */
  lineChart(table: AnyTable, options: LineChartOptions): Element {
    checkOptions(options, ['x', 'y', 'title', 'last'])
    const { x, y, title, last = MOST_CHART_ROWS } = options
    const lines = [y].flat().map((name) => checkText('y', name))
    if (lines.length === 0) throw invalid('y', 'at least one column', y)
    return new Element({
      kind: 'lineChart',
      table: checkTable(table),
      x: checkText('x', x),
      y: lines,
      last: checkInteger('last', last, 1, MOST_CHART_ROWS),
      title: optionalText('title', title),
    })
  },

  /** Children side by side. */
  row: (children: readonly Content[], options: StackOptions = {}): Element => stack('row', children, options),

  /** Children one below the other. */
  column: (children: readonly Content[], options: StackOptions = {}): Element => stack('column', children, options),
})
