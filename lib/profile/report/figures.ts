// What reports say in figures: of a whole profile, and of one column.

import { plural } from '../../result/grid.js'
import type { ColumnProfileView } from '../column.js'
import { VALUE_TYPES } from '../metrics.js'
import { type FeatureStatistics, featureStatistics } from '../statistics.js'
import type { DatasetProfileView } from '../view.js'
import { columnsOf, literal, SERIES, sharedItems, type Sides } from './charts.js'
import { long, moment, NOTHING, percent } from './format.js'
import { type Content, type Html, tags } from './html.js'

const MOST_ITEMS = 10

export function totals(view: DatasetProfileView): { rows: number; cells: number; missing: number } {
  const sums = { rows: 0, cells: 0, missing: 0 }
  for (const column of view.getColumns()) {
    const counts = column.getMetric('counts') ?? { n: 0, null: 0 }
    sums.rows = Math.max(sums.rows, counts.n)
    sums.cells += counts.n
    sums.missing += counts.null
  }
  return sums
}

export function totalTiles(view: DatasetProfileView): [string, string][] {
  const { cells, missing } = totals(view)
  return [
    ['observations (cells)', long(cells)],
    ['missing cells', long(missing)],
    ['of cells missing', cells ? percent(missing, cells) : NOTHING],
  ]
}

export const described = (view: DatasetProfileView) =>
  `${plural(totals(view).rows, 'row')}, ${plural(view.getColumns().length, 'column')}, as of ${moment(view.datasetTimestamp)}`

export const bothDescribed = (target: DatasetProfileView, reference: DatasetProfileView) =>
  tags`<span class="key target">Target: ${described(target)}</span><span class="key reference">Reference: ${described(reference)}</span>`

export function typeOf(column: ColumnProfileView): string {
  const types = column.getMetric('types')
  return VALUE_TYPES.filter((type) => types?.[type]).join(', ') || 'no values'
}

export const named = (column: ColumnProfileView) =>
  tags`<span class="name">${literal(column.name)}<small>${typeOf(column)}</small></span>`

export const missingShare = ({ count, missing }: FeatureStatistics) => (missing ? missing / (missing + count!) : 0)

type Line = [label: Content, ...figures: string[]]

export function figureTable(title: string, lines: Line[]): Content {
  const known = lines.filter(([, ...figures]) => figures.some((figure) => figure !== NOTHING))
  if (known.length === 0) return undefined
  const sides = tags`<thead><tr><td></td>${SERIES.map((series) => tags`<th class="${series}">${series}</th>`)}</tr></thead>`
  const line = ([label, ...figures]: Line) =>
    tags`<tr><th>${label}</th>${figures.map((it) => tags`<td>${it}</td>`)}</tr>`
  return tags`<table><caption>${title}</caption>${known[0]!.length > 2 && sides}<tbody>${known.map(line)}</tbody></table>`
}

const GROUPS: Record<string, Partial<Record<keyof FeatureStatistics, string>>> = {
  Quantiles: {
    min: 'Minimum',
    percentile5: '5th percentile',
    quartile1: 'First quartile',
    median: 'Median',
    quartile3: 'Third quartile',
    percentile95: '95th percentile',
    max: 'Maximum',
  },
  'Centre and spread': {
    mean: 'Mean',
    stddev: 'Standard deviation',
    variance: 'Variance',
    coefficientOfVariation: 'Coefficient of variation',
    interquartileRange: 'Interquartile range',
    range: 'Range',
    sum: 'Sum',
  },
}

/** All that is known of a column, with a column of figures for each side. */
export function statisticsTables(sides: Sides, name: string): Html {
  const columns = columnsOf(sides, name)
  const all = columns.map(featureStatistics)
  const line = (label: string, figure: (of: FeatureStatistics) => string): Line => [label, ...all.map(figure)]
  const rare = (label: string, field: 'nan' | 'inf'): Line => [
    label,
    ...columns.map((column) => long(column.getMetric('counts')?.[field] || null)),
  ]
  const counts = figureTable('Counts', [
    line('Values', ({ count }) => long(count)),
    line('Missing', ({ missing }) => long(missing)),
    rare('NaN, among those', 'nan'),
    rare('Infinite', 'inf'),
    line('Distinct, about', ({ distinct }) => long(distinct)),
    line('Distinct, of values', ({ distinctPercent }) => percent(distinctPercent ?? NaN, 100)),
  ])
  const numbers = Object.entries(GROUPS).map(([title, labels]) => {
    const lines = Object.entries(labels).map(([key, label]) => line(label, (of) => long(of[key as keyof typeof of])))
    return figureTable(title, lines)
  })
  const items = sharedItems(sides, name).slice(0, MOST_ITEMS)
  const frequent = items.map(({ value, counts: own }): Line => [
    literal(value),
    ...own.map((count) => long(count || null)),
  ])
  const conditions = columns.map((column) => new Map(Object.entries(column.getMetric('condition_count') ?? {})))
  const met = [...conditions[0]!.keys()].map((key): Line => [
    literal(key),
    ...conditions.map((own) => long(own.get(key))),
  ])
  const others = [figureTable('Most frequent', frequent), figureTable('Conditions met', met)]
  return tags`<div class="groups">${counts}${numbers}${others}</div>`
}
