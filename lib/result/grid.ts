// Draws the first rows of a result as a grid, for `console.log`.

import { inspect } from 'node:util'

import type { Column, Output } from '../native.js'
import { valueReader } from './values.js'

const MOST_ROWS = 20
const MOST_CELL_WIDTH = 40
/** A column is not narrowed past this to make room for others. */
const LEAST_CELL_WIDTH = 12
const BORDER = ' │ '

export const isNumeric = ({ kind }: Column) => /^(u?int\d|float|decimal)/.test(kind)
export const plural = (count: number, noun: string) =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`

/** A control character as JavaScript would write it. */
export const escapeControl = (control: string) => inspect(control).slice(1, -1)

/** A value on one line. */
export function cellText(value: unknown, width: number): string {
  const isPlain = typeof value === 'string' || typeof value === 'bigint'
  const text = isPlain ? String(value) : inspect(value, { breakLength: Infinity, compact: true, maxArrayLength: 20 })
  const oneLine = text.slice(0, width + 1).replace(/\p{Cc}/gu, escapeControl)
  return oneLine.length > width ? `${oneLine.slice(0, width - 1)}…`.toWellFormed() : oneLine
}

/** The name, the type and the first values of one column. */
function columnValues({ columns, chunks }: Output, index: number, rows: number): unknown[] {
  const column = columns[index]!
  const values: unknown[] = []
  for (const chunk of chunks) {
    const read = valueReader(column, chunk.columns[index]!, { int64: 'bigint' })
    for (let row = 0; row < chunk.length && values.length < rows; row++) values.push(read(row))
  }
  return [column.name, column.type, ...values]
}

/** Narrows the widest columns until all fit in `room`, and failing that leaves out the last. */
function fitted(widths: number[], room: number): number[] {
  const within = (most: number, count: number) => widths.slice(0, count).map((width) => Math.min(width, most))
  const fits = (some: number[]) => some.reduce((sum, width) => sum + width + BORDER.length, 1) <= room
  let [most, count] = [room, Math.min(widths.length, room)]
  while (count > 1 && !fits(within(LEAST_CELL_WIDTH, count))) count--
  while (most > LEAST_CELL_WIDTH && !fits(within(most, count))) most--
  return within(most, count)
}

/** The first `rows` rows, in at most `width` characters a line. */
export function drawGrid(output: Output, { rows, width: room }: { rows: number; width?: number }): string {
  const values = output.columns.map((_, index) => columnValues(output, index, rows))
  const widest = (all: unknown[]) =>
    all.reduce<number>((most, value) => Math.max(most, cellText(value, room || MOST_CELL_WIDTH).length), 0)
  const widths = room ? fitted(values.map(widest), room) : values.map(widest)
  const cell = (row: number) => (width: number, index: number) => {
    const text = cellText(values[index]![row], width)
    return isNumeric(output.columns[index]!) ? text.padStart(width) : text.padEnd(width)
  }
  const [names, types, ...body] = values[0]!.map((_, row) => `│ ${widths.map(cell(row)).join(BORDER)} │`)
  const rule = ([left, middle, right]: string) =>
    left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right
  const hidden = values.length - widths.length
  const note = hidden > 0 ? [`… and ${plural(hidden, 'more column')}`] : []
  return [rule('┌┬┐'), names, types, rule('├┼┤'), ...body, rule('└┴┘'), ...note].join('\n')
}

export function drawTable(output: Output, numRows: number): string {
  const title = `Table: ${plural(numRows, 'row')}, ${plural(output.columns.length, 'column')}`
  if (output.columns.length === 0) return title
  const rest = numRows > MOST_ROWS ? [`… and ${plural(numRows - MOST_ROWS, 'more row')}`] : []
  return [title, drawGrid(output, { rows: MOST_ROWS }), ...rest].join('\n')
}
