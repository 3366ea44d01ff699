// The reports of one column.

import { QueryError } from '../../error.js'
import { columnOf, type DatasetProfileView } from '../view.js'
import { bar, byChange, change, chart, histogram, itemBars, itemLines, sharedItems } from './charts.js'
import type { SharedItem, Sides } from './charts.js'
import { bothDescribed, described, statisticsTables, typeOf } from './figures.js'
import { long, percent } from './format.js'
import { type Html, tags } from './html.js'
import { page, type Report } from './page.js'

function columnPage(title: string, sides: Sides, name: string, caption: string, drawing: Html): Report {
  return page(
    `${title}: ${name}`,
    sides.length === 2 ? bothDescribed(...sides) : described(sides[0]),
    tags`<div class="card large"><h2>${caption}</h2>${drawing}</div>`,
    tags`<div class="card">${statisticsTables(sides, name)}</div>`,
  )
}

function bothSides(target: DatasetProfileView, reference: DatasetProfileView, column: string): Sides {
  columnOf(target, column, 'the target')
  columnOf(reference, column, 'the reference')
  return [target, reference]
}

function itemsOf(sides: Sides, column: string): SharedItem[] {
  const items = sharedItems(sides, column)
  if (items.length > 0) return items
  const hint = 'for numbers, call doubleHistogram()'
  throw new QueryError('INVALID_ARGUMENT', `the column "${column}" has no frequent items`, { hint })
}

/** The chart and all statistics of one column. */
export function featureStatisticsReport(view: DatasetProfileView, column: string): Report {
  const caption = `Values (${typeOf(columnOf(view, column))})`
  return columnPage('Feature statistics', [view], column, caption, chart([view], column, 'large'))
}

/** The numbers of one column in both profiles, one over the other. */
export function doubleHistogram(target: DatasetProfileView, reference: DatasetProfileView, column: string): Report {
  const sides = bothSides(target, reference, column)
  const drawing = histogram(sides, column, 'large')
  if (drawing) return columnPage('Double histogram', sides, column, 'Share of values in each bin', drawing)
  const hint = 'for text, call distributionChart()'
  throw new QueryError('INVALID_ARGUMENT', `the column "${column}" does not have numbers in both profiles`, { hint })
}

/** The counts of the frequent items of one column, in both profiles. */
export function distributionChart(target: DatasetProfileView, reference: DatasetProfileView, column: string): Report {
  const sides = bothSides(target, reference, column)
  const drawing = itemBars(itemsOf(sides, column), 'large')
  return columnPage('Distribution', sides, column, 'Frequent items, in the target and in the reference', drawing)
}

/** By how much each frequent item of one column has grown or shrunk, greatest change first. */
export function differenceChart(target: DatasetProfileView, reference: DatasetProfileView, column: string): Report {
  const sides = bothSides(target, reference, column)
  const items = byChange(itemsOf(sides, column))
  const top = Math.abs(change(items[0]!.shares)) || 1
  const sign = (value: number) => (value < 0 ? '−' : value > 0 ? '+' : '')
  const drawing = itemLines(items, 30, ({ counts, shares }) => {
    const [share, count] = [change(shares), change(counts)]
    const width = Math.abs(share) / top / 2
    const drawn = share < 0 ? bar('reference', width, 0.5 - width) : bar('target', width, 0.5)
    const points = percent(Math.abs(share), 1).replace('%', ' points')
    return [
      tags`<span class="signed">${drawn}</span>`,
      `${sign(share)}${points} (${sign(count)}${long(Math.abs(count))} rows)`,
    ]
  })
  return columnPage('Difference', sides, column, 'Share in the target, less that in the reference', drawing)
}
