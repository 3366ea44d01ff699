// Charts of one column, alone or over its reference. Both sides are drawn as shares, so that their sizes do not matter.

import { plural } from '../../result/grid.js'
import type { ColumnProfileView } from '../column.js'
import type { DatasetProfileView } from '../view.js'
import { apart, long, percent } from './format.js'
import { type Content, type Html, tags } from './html.js'

export const SERIES = ['target', 'reference'] as const

/** A profile, and the one that it is compared with. */
export type Sides = readonly [DatasetProfileView] | readonly [DatasetProfileView, DatasetProfileView]

export type Size = 'small' | 'large'

export const legend = (sides: Sides) =>
  sides.length > 1 && tags`<span class="key target">Target</span><span class="key reference">Reference</span>`

/** A value or a name as it is, with its spaces, and kept from reordering what is around it. */
export const literal = (text: string) =>
  text === '' ? tags`<i class="faint">empty text</i>` : tags`<bdi>${text}</bdi>`

const rounded = (value: number) => Number(value.toFixed(3))
/** A little more, so that its quarters are round numbers too. */
function roundedUp(share: number): number {
  const unit = (4 * 10 ** Math.floor(Math.log10(share / 4))) / 2
  return Math.min(1, Math.ceil(share / unit) * unit)
}

const present = (column: ColumnProfileView) => {
  const counts = column.getMetric('counts')
  return counts ? counts.n - counts.null : 0
}

export const columnsOf = (sides: Sides, name: string) => sides.map((side) => side.getColumn(name)!)

/** Undefined unless each side has numbers. */
export function histogram(sides: Sides, name: string, size: Size): Html | undefined {
  const found = sides[0].native.histograms(name, sides[1]?.native, true)
  if (!found) return undefined
  const numbers = columnsOf(sides, name).map((column) => column.getMetric('distribution')!)
  const { edges, counts } = found
  const bins = edges.length - 1
  const shares = counts.map((own, side) => own.map((count) => count / numbers[side]!.n))
  const top = roundedUp(Math.max(...shares.flat()) || 1)
  // A bin that has any value is seen to.
  const [target, reference] = shares.map((own) => own.map((share) => rounded(share && Math.max(0.02, share / top))))
  const bars = target!.map((height, at) => (height ? `M${at + 0.05} 1v-${height}h.9v${height}z` : '')).join('')
  const outline = reference && `M0 1${reference.map((height) => `V${rounded(1 - height)}h1`).join('')}V1`

  const ends = apart(edges)
  const tip = (at: number) => {
    const held = counts.map((own, side) => `${long(own[at])} (${percent(own[at]!, numbers[side]!.n)})`)
    return `${ends[at]} to below ${ends[at + 1]}: ${held.join(', reference ')}`
  }
  const tips = counts[0]!.map((_, at) => tags`<rect x="${at}" width="1" height="1"><title>${tip(at)}</title></rect>`)
  // The last edge lies beyond the greatest value, which says more where there are only two labels.
  const greatest = Math.min(Math.max(...numbers.map(({ max }) => max)), edges[bins]!)
  const [first, last] = [edges[0]!, size === 'large' ? edges[bins]! : greatest]
  const steps = first === greatest ? [0] : size === 'large' ? [0, 0.25, 0.5, 0.75, 1] : [0, 1]
  const axis = apart(steps.map((step) => first * (1 - step) + last * step)).map((label) => tags`<span>${label}</span>`)
  const plot = tags`<div><svg viewBox="0 0 ${bins} 1" preserveAspectRatio="none" role="img" aria-label="Histogram">
    <path class="target" d="${bars}"/>${outline && tags`<path class="reference" d="${outline}"/>`}${tips}</svg>
    <div class="axis">${axis}</div></div>`
  if (size === 'small') return plot
  const scale = [4, 3, 2, 1, 0].map((step) => tags`<span>${percent(top * step, 4)}</span>`)
  return tags`<div class="plot"><div class="scale">${scale}</div>${plot}</div>`
}

export interface SharedItem {
  value: string
  /** For each side. */
  counts: number[]
  shares: number[]
}

/** The frequent items of either side, by their greater share of the values that are not missing. */
export function sharedItems(sides: Sides, name: string): SharedItem[] {
  const items = new Map<string, SharedItem>()
  for (const [side, column] of columnsOf(sides, name).entries()) {
    const all = present(column)
    for (const { value, est } of column.getMetric('frequent_items')?.frequent_strings ?? []) {
      const item = items.get(value) ?? { value, counts: sides.map(() => 0), shares: sides.map(() => 0) }
      item.counts[side] = est
      item.shares[side] = est / Math.max(all, est)
      items.set(value, item)
    }
  }
  return [...items.values()].sort((a, b) => Math.max(...b.shares) - Math.max(...a.shares))
}

export const change = ([now, before]: number[]) => now! - before!

export const byChange = (items: SharedItem[]) =>
  items.toSorted((a, b) => Math.abs(change(b.shares)) - Math.abs(change(a.shares)))

export const bar = (series: string, width: number, start = 0) =>
  tags`<span class="bar ${series}" style="width:${rounded(100 * width)}%;margin-left:${rounded(100 * start)}%"></span>`

/** A line for each of the first `most` items: its value, `draw`'s bars and `draw`'s figure. */
export function itemLines(items: SharedItem[], most: number, draw: (item: SharedItem) => [Html, Content]): Html {
  const line = (item: SharedItem) => {
    const [bars, figure] = draw(item)
    return tags`<span title="${item.value}">${literal(item.value)}</span>${bars}<span>${figure}</span>`
  }
  const rest = items.length > most && tags`<small>and ${plural(items.length - most, 'more item')}</small>`
  return tags`<div class="items">${items.slice(0, most).map(line)}</div>${rest}`
}

export function itemBars(items: SharedItem[], size: Size): Html {
  const top = items.reduce((most, { shares }) => Math.max(most, ...shares), 0)
  const most = size === 'large' ? 30 : items.length === 4 ? 4 : 3
  return itemLines(items, most, ({ counts, shares }) => {
    const bars = shares.map((share, side) => bar(SERIES[side]!, share / top))
    const figures = shares.map((share, side) =>
      size === 'large' ? `${long(counts[side])} (${percent(share, 1)})` : percent(share, 1),
    )
    return [tags`<span class="${shares.length > 1 && 'pair'}">${bars}</span>`, figures.join(' vs ')]
  })
}

/** A histogram if the column has numbers, or else its frequent items, or else why there is neither. */
export function chart(sides: Sides, name: string, size: Size): Html {
  const columns = columnsOf(sides, name)
  const isBoolean = columns.every((column) => column.getMetric('types')?.boolean && column.getMetric('frequent_items'))
  const numbers = isBoolean ? undefined : histogram(sides, name, size)
  if (numbers) return numbers
  const items = sharedItems(sides, name)
  // With room for few items, those that moved say most.
  if (items.length > 0) return itemBars(sides.length > 1 && items.length > 4 ? byChange(items) : items, size)
  const isText = (column: ColumnProfileView) => column.getMetric('types')?.string && column.getMetric('frequent_items')
  let reason = 'Only counted'
  if (columns.every((column) => present(column) === 0)) reason = 'No values'
  else if (columns.some((column) => column.getMetric('distribution')?.n)) reason = 'Only one side has numbers'
  else if (columns.some(isText)) reason = 'No value is frequent'
  return tags`<span class="faint">${reason}</span>`
}
