import { invalid } from '../../error.js'
import { plural } from '../../result/grid.js'
import { type ConstraintResult, Constraints } from '../constraints.js'
import type { FrequentItem } from '../metrics.js'
import type { DatasetProfileView } from '../view.js'
import { literal } from './charts.js'
import { figureTable } from './figures.js'
import { long, short } from './format.js'
import { tags } from './html.js'
import { list, page, type Report, type Row, tiles } from './page.js'

/** Those of a distribution that are seen before its row is opened. */
const LEADING = ['min', 'median', 'max', 'mean', 'stddev']
const MOST_LEADING = 5

function figuresOf({ summary }: ConstraintResult): [string, number | bigint | null][] {
  const { metric, ...figures } = summary ?? {}
  if (metric !== 'frequent_items') return Object.entries(figures)
  return (figures as { frequent_strings: FrequentItem[] }).frequent_strings.map(({ value, est }) => [value, est])
}

function row(result: ConstraintResult): Row {
  const { name, passed, summary } = result
  const [label, sign, tone] = passed ? (['Passed', '✓', 'good'] as const) : (['Failed', '✗', 'bad'] as const)
  const figures = figuresOf(result)
  const leading =
    summary?.metric === 'distribution'
      ? LEADING.map((key) => figures.find(([own]) => own === key)!)
      : figures.filter(([key, value]) => value !== 0 || key === 'null' || summary?.metric === 'condition_count')
  const glance = leading
    .slice(0, MOST_LEADING)
    .map(([key, value], at) => [at > 0 && ' · ', literal(key), ` ${short(value)}`])
  const table = figureTable(
    summary?.metric ?? '',
    figures.map(([key, value]) => [literal(key), long(value)]),
  )
  return {
    name,
    filters: [label],
    tone,
    note: label,
    cells: [
      tags`<span class="badge ${tone}">${sign} ${label}</span>`,
      tags`<span class="name">${literal(name)}</span>`,
      tags`<span class="faint">${glance}${leading.length > MOST_LEADING && ' · …'}</span>`,
    ],
    more: table ?? tags`<span class="faint">It has no figures to show.</span>`,
  }
}

/** Each constraint with its outcome and the figures that it tested, on the builder's profile or on `view`. */
export function constraintsReport(constraints: Constraints, view?: DatasetProfileView): Report {
  if (!(constraints instanceof Constraints)) throw invalid('the constraints', 'a result of build()', constraints)
  const results = constraints.generateConstraintsReport({ withSummary: true, view })
  const failed = results.filter((result) => result.failed).length
  return page(
    'Constraints',
    failed ? `${long(failed)} of ${plural(results.length, 'constraint')} failed` : 'No constraint failed',
    tiles([
      ['failed', long(failed), failed > 0 && 'bad'],
      ['passed', long(results.length - failed), 'good'],
    ]),
    list(results, {
      kind: 'constraints',
      headings: ['Outcome', 'Constraint', 'Found'],
      firstFigure: Infinity,
      orders: { Outcome: (result) => result.failed, 'Order added': () => 0 },
      legend: 'Each constraint, in the order added: red if it failed, green if it passed.',
      row,
    }),
  )
}
