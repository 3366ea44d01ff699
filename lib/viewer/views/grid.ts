import { isNumeric } from '../../result/grid.js'
import type { GridFrame, GridWindow } from '../protocol.js'
import { columnValues, keyIdentity, rowKeys, toText } from '../values.js'
import { type ElementOf, ElementView } from './element.js'

/** Reads only the rows and columns that the page has in sight. */
export class GridView extends ElementView<ElementOf<'table'>, GridFrame> {
  #window: GridWindow = { row: 0, rows: 0, column: 0, columns: 0 }

  override want(window = this.#window): void {
    this.#window = window
    super.want()
  }

  protected async frame(revision: number): Promise<GridFrame> {
    const source = await this.source()
    const { row, rows, columns } = this.#window
    const { onChange, selected } = this.element
    const names = source.schema.map(({ name }) => name)
    const column = Math.min(this.#window.column, Math.max(0, names.length - 1))
    const inSight = source.schema.slice(column, column + Math.max(1, columns))
    // A choice is of a whole row.
    const [read, first] = onChange ? [names, column] : [inSight.map(({ name }) => name), 0]
    const slice = await source.read({ start: row ?? undefined, count: rows, columns: read })
    const frame: GridFrame = {
      rowCount: slice.size,
      columnCount: names.length,
      isLive: source.isLive,
      row: slice.start,
      column,
      columns: inSight.map((field, at) => ({
        ...field,
        isNumeric: isNumeric(slice.output.columns[first + at]!),
        cells: columnValues(slice, first + at).map((value) => (value === null ? null : toText(value))),
      })),
    }
    if (!onChange) return frame
    const keys = rowKeys(slice)
    this.offer(revision, keys)
    return { ...frame, selected: keys.map(keyIdentity).indexOf(keyIdentity(selected)) }
  }
}
