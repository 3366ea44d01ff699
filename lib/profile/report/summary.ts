import type { ColumnProfileView } from '../column.js'
import { type FeatureStatistics, featureStatistics } from '../statistics.js'
import { checkView, type DatasetProfileView } from '../view.js'
import { chart } from './charts.js'
import { described, missingShare, named, statisticsTables, totals, totalTiles, typeOf } from './figures.js'
import { long, NOTHING, percent, short } from './format.js'
import { tags } from './html.js'
import { list, page, type Report, type Row, tiles } from './page.js'

interface Described {
  column: ColumnProfileView
  statistics: FeatureStatistics
}

function row(view: DatasetProfileView, { column, statistics }: Described): Row {
  const { count, missing, distinct, min, median, max, mean, stddev } = statistics
  const share = missingShare(statistics)
  const tone = share >= 0.5 ? 'bad' : share > 0 ? 'warn' : 'good'
  return {
    name: column.name,
    filters: [`Type: ${typeOf(column)}`, share > 0 && 'With missing values', distinct === 1 && 'Constant'],
    tone,
    note: `${percent(share, 1)} missing`,
    cells: [
      named(column),
      chart([view], column.name, 'small'),
      missing
        ? tags`<span class="badge ${tone}">${percent(share, 1)}</span><small>${short(missing)}</small>`
        : tags`<span class="faint">${missing === 0 ? 'none' : NOTHING}</span>`,
      [short(distinct), distinct !== null && count !== 0 && tags`<small>${percent(distinct, count ?? NaN)}</small>`],
      [short(mean), stddev !== null && tags`<small>± ${short(stddev)}</small>`],
      ...[min, median, max].map(short),
    ],
    more: statisticsTables([view], column.name),
  }
}

/**
 * The totals of a profile, and a chart and the statistics of each column.
 *
 * @example
 * ```ts
 * await profileSummaryReport(await profile('sales.parquet')).save('sales.html')
 * ```
 */
export function profileSummaryReport(view: DatasetProfileView): Report {
  const columns = checkView('the profile', view).getColumns()
  const all = columns.map((column) => ({ column, statistics: featureStatistics(column) }))
  return page(
    'Profile summary',
    described(view),
    tiles([['rows', long(totals(view).rows)], ['columns', long(columns.length)], ...totalTiles(view)]),
    list(all, {
      kind: 'summary',
      headings: ['Column', 'Values', 'Missing', 'Distinct', 'Mean', 'Minimum', 'Median', 'Maximum'],
      firstFigure: 2,
      orders: {
        Name: () => 0,
        Missing: ({ statistics }) => missingShare(statistics),
        Distinct: ({ statistics }) => statistics.distinct ?? -1,
      },
      legend:
        'Each column, by name: green if it is complete, amber if it misses values, red if it misses half or more.',
      row: (item) => row(view, item),
    }),
  )
}
