// Draws the columns that a pipeline has after each step, as text or as SVG.

import type { Verdict } from './check/pipeline.js'
import { type Column, type Kind, kindOf, type Stage } from './checked.js'
import { clipped, oneLine, type Remark, toMessage } from './message.js'
import { showStep } from './print/god.js'

interface Chip {
  name: string
  kind: Kind
  change?: 'made' | 'dropped'
}

/** The head, or a step. */
interface Panel {
  title: string
  chips: Chip[]
  notes: string[]
}

export interface Drawing {
  panels: Panel[]
  /** The lines of the message with which the check ended. */
  fault: string[]
}

const toChip = ({ name, type }: Column, change?: Chip['change']): Chip => ({
  name: clipped(oneLine(name)),
  kind: kindOf(type),
  change,
})

function toPanel({ step, columns }: Stage, before: Column[], assumptions: Remark[]): Panel {
  const [old, present] = [before, columns].map((side) => new Set(side.map(({ name }) => name)))
  const computed = new Set('values' in step ? before.map(({ id }) => id) : columns.map(({ id }) => id))
  const chips = [
    ...columns.map((column) => toChip(column, old!.has(column.name) && computed.has(column.id) ? undefined : 'made')),
    ...before.filter(({ name }) => !present!.has(name)).map((column) => toChip(column, 'dropped')),
  ]
  const own = assumptions.filter(({ at }) => at.start >= step.at.start && at.end <= step.at.end)
  const notes = own.map(({ label, text }) => `${label}: ${oneLine(text)}`)
  if (step.verb === 'widen' && !step.giving) notes.unshift('and a column for each name in the data')
  return { title: oneLine(showStep(step)), chips, notes }
}

export function toDrawing(source: string, { head, stages, assumptions, fault }: Verdict): Drawing {
  const first = { title: head.table.name, chips: head.columns.map((column) => toChip(column)), notes: [] }
  const others = stages.map((stage, index) => toPanel(stage, (stages[index - 1] ?? head).columns, assumptions))
  return { panels: [first, ...others], fault: fault ? toMessage(source, fault).message.split('\n') : [] }
}

export function asText({ panels, fault }: Drawing): string {
  const label = ({ name, kind, change }: Chip) =>
    change === 'dropped' ? `-${name}` : `${change ? '+' : ''}${name} (${kind})`
  const lines = panels.flatMap(({ title, chips, notes }) => [
    title,
    ...[chips.map(label).join(', '), ...notes].map((line) => `    ${line}`),
  ])
  return [...lines, ...fault].join('\n')
}

const COLUMNS = 104
/** Of one character of the fixed-width font. */
const CELL = 7.8
const [MARGIN, LEFT, LINE, CHIP, GAP] = [16, 44, 19, 24, 6]
const WIDTH = Math.ceil(LEFT + COLUMNS * CELL + MARGIN)
const FILLS: Record<Kind, string> = {
  number: '#dbeafe',
  text: '#dcfce7',
  truth: '#fef3c7',
  date: '#f3e8ff',
  other: '#e5e7eb',
}
const [INK, FAINT, RULE, RED] = ['#111827', '#5b6472', '#c3c9d2', '#b91c1c']

const escaped = (text: string) =>
  text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`).replace(/[\ufffe\uffff]/g, '\ufffd')
const isWide = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu
const widthOf = (text: string) => (Array.from(text).length + (text.match(isWide)?.length ?? 0)) * CELL
const wrapped = (text: string) => text.match(new RegExp(`.{1,${COLUMNS}}(?: |$)|.{${COLUMNS}}`, 'gu')) ?? []

class Canvas {
  readonly shapes: string[] = []
  y = MARGIN

  text(x: number, y: number, text: string, style: string): void {
    this.shapes.push(`<text x="${x.toFixed(1)}" y="${y}" xml:space="preserve" ${style}>${escaped(text)}</text>`)
  }

  lines(lines: string[], style: string): void {
    for (const line of lines) this.text(LEFT, (this.y += LINE) - 5, line, style)
  }

  chips(chips: Chip[]): void {
    let x = LEFT
    this.y += GAP
    for (const { name, kind, change } of chips) {
      const isDropped = change === 'dropped'
      const width = Math.ceil(widthOf(isDropped ? name : `${name} ${kind}`)) + 2 * GAP + 4
      if (x > LEFT && x + width > WIDTH - MARGIN) [x, this.y] = [LEFT, this.y + CHIP + GAP]
      const edge = isDropped
        ? `stroke="${RULE}" stroke-dasharray="3 3"`
        : change
          ? `stroke="${INK}" stroke-width="1.5"`
          : ''
      const box = `x="${x}" y="${this.y}" width="${width}" height="${CHIP}" rx="5"`
      this.shapes.push(`<rect ${box} fill="${isDropped ? 'none' : FILLS[kind]}" ${edge}/>`)
      const [left, baseline] = [x + GAP + 2, this.y + 16]
      this.text(left, baseline, name, isDropped ? `fill="${FAINT}" text-decoration="line-through"` : `fill="${INK}"`)
      if (!isDropped) this.text(left + widthOf(`${name} `), baseline, kind, `fill="${FAINT}"`)
      x += width + GAP
    }
    this.y += CHIP + GAP
  }

  /** Marks the next line on the rail, and gives its height. */
  stop(colour: string): number {
    this.shapes.push(`<circle cx="${MARGIN + 6}" cy="${this.y + 10}" r="5" fill="${colour}"/>`)
    return this.y + 10
  }
}

export function asSvg({ panels, fault }: Drawing): string {
  const canvas = new Canvas()
  const stops = panels.map(({ title, chips, notes }) => {
    const stop = canvas.stop(FAINT)
    canvas.lines(wrapped(title), `fill="${INK}" font-weight="bold"`)
    canvas.chips(chips)
    canvas.lines(notes.flatMap(wrapped), `fill="${FAINT}"`)
    canvas.y += 2 * GAP
    return stop
  })
  if (fault.length > 0) stops.push(canvas.stop(RED))
  canvas.lines([...wrapped(fault[0] ?? ''), ...fault.slice(1)], `fill="${RED}"`)
  const width = Math.max(WIDTH, ...fault.slice(1).map((line) => Math.ceil(LEFT + widthOf(line) + MARGIN)))
  const height = canvas.y + (fault.length > 0 ? MARGIN : 0)
  const font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13"'
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ${font}>`,
    '<title>The columns after each step of a pipeline</title>',
    `<rect width="${width}" height="${height}" fill="#ffffff"/>`,
    `<line x1="${MARGIN + 6}" y1="${stops[0]}" x2="${MARGIN + 6}" y2="${stops.at(-1)}" stroke="${RULE}" stroke-width="2"/>`,
    ...canvas.shapes,
    '</svg>',
  ].join('\n')
}
