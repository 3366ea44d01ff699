// What a page and its server say to each other, as JSON over a WebSocket. Both are compiled from this file.
//
// Whatever changes on a page is a view: a panel, or a grid, chart or picker in one. The page asks for a view, and then
// gets a frame whenever that has changed, but never a second before it has drawn the first.

/** The most that a grid may ask for at once, which is more than a screen holds. */
export const MOST_ROWS = 256
export const MOST_COLUMNS = 128

export type PanelKind = 'static' | 'live' | 'partitioned' | 'custom'

export interface Welcome {
  type: 'welcome'
  title: string
  panels: { name: string; kind: PanelKind; view: string }[]
}

export type Layout =
  | { kind: 'text'; text: string }
  | { kind: 'row' | 'column'; children: Layout[]; shares?: readonly number[] }
  | { kind: 'table' | 'lineChart' | 'picker'; view: string; title?: string }

export interface PanelFrame {
  layout: Layout
  /** What the last callback threw, if it did. */
  failure?: string
}

export interface GridWindow {
  /** Null for the last rows, wherever they are by now. */
  row: number | null
  rows: number
  column: number
  columns: number
}

export interface GridColumn {
  name: string
  type: string
  isNumeric: boolean
  cells: (string | null)[]
}

export interface GridFrame {
  rowCount: number
  columnCount: number
  isLive: boolean
  row: number
  column: number
  columns: GridColumn[]
  /** Present if rows can be chosen: the one that is, counted from `row`, or -1. */
  selected?: number
}

export interface ChartFrame {
  rowCount: number
  /** How many of the last rows are drawn. */
  rowsDrawn: number
  isLive: boolean
  /** Times are in milliseconds. */
  x: { name: string; isTime: boolean; values: number[] }
  lines: { name: string; values: (number | null)[] }[]
}

export interface PickerFrame {
  options: string[]
  /** There may be more than are listed. */
  optionCount: number
  /** The position of the selected option, or the text of a selection that is not among them. */
  selected: number | string | null
}

export interface Update<Frame = unknown> {
  type: 'update'
  view: string
  revision: number
  frame?: Frame
  error?: string
}

export type PageMessage =
  | { type: 'want'; view: string; window?: GridWindow }
  | { type: 'drawn'; view: string; revision: number }
  /** `index` is a position in the frame of that revision, as the table may have changed since. */
  | { type: 'choose'; view: string; revision: number; index: number }
