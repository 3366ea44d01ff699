import type { GridColumn, GridFrame } from '../protocol.js'

const UNSEEN = 120
const LEAST = 72
const MOST_FITTED = 420
const PADDING = 26

const ruler = document.createElement('canvas').getContext('2d')!

function measure(text: string, style: string): number {
  ruler.font = `${style} ${getComputedStyle(document.body).fontFamily}`
  return ruler.measureText(text).width
}

/** How many digits follow the point of a number. */
export const fractionOf = (text: string | null | undefined) => /\.(\d+)$/.exec(text ?? '')?.[1]!.length ?? 0

/** Numbers are measured as if they had `fraction` digits after the point, as they are lined up by it. */
function fitted({ name, type, cells }: GridColumn, fraction: number): number {
  const tail = fraction > 0 ? `.${'0'.repeat(fraction)}` : ''
  const texts = cells.map((cell) => (cell === null ? 'null' : tail ? cell.replace(/(\.\d+)?$/, tail) : cell))
  // Only the longest few can be the widest, near enough.
  const longest = texts.sort((a, b) => b.length - a.length).slice(0, 8)
  const widths = longest.map((text) => measure(text.replace(/\d/g, '0'), '13px'))
  const widest = Math.max(measure(name, '600 13px'), measure(type, '10.5px'), ...widths)
  return Math.max(LEAST, Math.min(MOST_FITTED, Math.ceil(widest) + PADDING))
}

/** The widths of a grid's columns. One grows to fit what has been in sight, and never shrinks, unless it is dragged. */
export class Widths {
  readonly #known = new Map<number, { name: string; width: number; fraction: number; isDragged: boolean }>()
  /** Where each column starts, and then where the last ends. */
  #starts = [0]

  get total(): number {
    return this.#starts.at(-1)!
  }

  startOf(column: number): number {
    return this.#starts[column] ?? this.total
  }

  of(column: number): number {
    return this.#known.get(column)?.width ?? UNSEEN
  }

  /** The most digits that the column has shown after a point, or none once the user has set its width. */
  fractionOf(column: number): number {
    const known = this.#known.get(column)
    return known && !known.isDragged ? known.fraction : 0
  }

  /** The column at a distance from the left edge. */
  at(x: number): number {
    const last = this.#starts.findLastIndex((start) => start <= x)
    return Math.max(0, last)
  }

  fit(frame: GridFrame): void {
    frame.columns.forEach((column, at) => {
      const old = this.#known.get(frame.column + at)
      const kept = old?.name === column.name ? old : undefined
      if (kept?.isDragged) return
      const fraction = column.isNumeric ? Math.max(kept?.fraction ?? 0, ...column.cells.map(fractionOf)) : 0
      const width = Math.max(kept?.width ?? 0, fitted(column, fraction))
      this.#known.set(frame.column + at, { name: column.name, width, fraction, isDragged: false })
    })
    this.#add(frame.columnCount)
  }

  drag(column: number, width: number): void {
    Object.assign(this.#known.get(column)!, { width: Math.max(LEAST, width), isDragged: true })
    this.#add(this.#starts.length - 1)
  }

  #add(columnCount: number): void {
    this.#starts = [0]
    for (let column = 0; column < columnCount; column++) this.#starts.push(this.total + this.of(column))
  }
}
