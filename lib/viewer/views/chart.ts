import { QueryError } from '../../error.js'
import { Pacer } from '../../pacer.js'
import { isNumeric } from '../../result/grid.js'
import type { ChartFrame } from '../protocol.js'
import { fieldOf, type Slice } from '../source.js'
import { stretches } from '../values.js'
import { type ElementOf, ElementView } from './element.js'

/** The x axis is cut into so many strips, each about as wide as a pixel. */
const STRIPS = 1500
const ROWS_BETWEEN_CHECKS = 4096

/** Nulls are NaN. */
async function numbersOf(slice: Slice, column: number, pacer: Pacer): Promise<Float64Array> {
  const numbers = new Float64Array(slice.count)
  let at = 0
  for (const [read, start, end] of stretches(slice, column, {
    int64: 'bigint',
    decimal: 'number',
    timestamp: 'date',
  })) {
    for (let row = start; row < end; row++) {
      numbers[at++] = Number(read(row) ?? NaN)
      if (at % ROWS_BETWEEN_CHECKS === 0 && pacer.isDue) await pacer.pause()
    }
  }
  return numbers
}

/** The rows that have an x, in its order. */
function ordered(x: Float64Array): Uint32Array {
  const all = new Uint32Array(x.length)
  let [count, isSorted] = [0, true]
  for (let row = 0; row < x.length; row++) {
    if (!Number.isFinite(x[row])) continue
    isSorted &&= count === 0 || x[all[count - 1]!]! <= x[row]!
    all[count++] = row
  }
  const rows = all.subarray(0, count)
  return isSorted ? rows : rows.sort((a, b) => x[a]! - x[b]! || a - b)
}

/** Of each strip, the first and last rows and each line's lowest and highest, which draw as all of its rows would. */
function thinned(rows: Uint32Array, x: Float64Array, lines: Float64Array[]): number[] {
  if (rows.length <= 2 * STRIPS) return [...rows]
  const least = x[rows[0]!]!
  const width = x[rows.at(-1)!]! / STRIPS - least / STRIPS || 1
  const stripOf = (at: number) => Math.floor((x[rows[at]!]! - least) / width)
  const kept: number[] = []
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    for (const strip = stripOf(start); end < rows.length && stripOf(end) === strip;) end++
    const chosen = new Set([start, end - 1])
    for (const y of lines) {
      let [lowest, highest, low, high] = [start, start, Infinity, -Infinity]
      for (let at = start; at < end; at++) {
        const value = y[rows[at]!]!
        if (!Number.isFinite(value)) continue
        if (value < low) [low, lowest] = [value, at]
        if (value > high) [high, highest] = [value, at]
      }
      chosen.add(lowest).add(highest)
    }
    for (const at of [...chosen].sort((a, b) => a - b)) kept.push(rows[at]!)
  }
  return kept
}

/** Sends a few thousand points, however many rows they stand for. */
export class ChartView extends ElementView<ElementOf<'lineChart'>, ChartFrame> {
  protected async frame(): Promise<ChartFrame> {
    const source = await this.source()
    const { x, y, last } = this.element
    const names = [...new Set([x, ...y])].map((name) => fieldOf(source, name).name)
    const slice = await source.read({ count: last, columns: names })
    const columnOf = (name: string) => slice.output.columns[names.indexOf(name)]!
    const isTime = /^(date|timestamp)/.test(columnOf(x).kind)
    const unfit = (isTime ? y : names).map(columnOf).find((column) => !isNumeric(column))
    if (unfit) {
      const hint = 'y takes numbers, and x also dates and timestamps'
      throw new QueryError('TYPE_MISMATCH', `cannot chart "${unfit.name}", which is ${unfit.type}`, { hint })
    }
    const pacer = new Pacer(() => this.closed.throwIfAborted())
    const [xs, ...lines] = await Promise.all([x, ...y].map((name) => numbersOf(slice, names.indexOf(name), pacer)))
    const rows = thinned(ordered(xs!), xs!, lines)
    return {
      rowCount: slice.size,
      rowsDrawn: slice.count,
      isLive: source.isLive,
      x: { name: x, isTime, values: rows.map((row) => xs![row]!) },
      // JSON writes what is not finite as null, which is drawn as a gap.
      lines: y.map((name, line) => ({ name, values: rows.map((row) => lines[line]![row]!) })),
    }
  }
}
