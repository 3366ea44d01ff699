import { checkOptions } from '../../check.js'
import { plural } from '../../result/grid.js'
import { calculateDriftScores, CATEGORIES, type DriftOptions, type DriftScore } from '../drift.js'
import { type FeatureStatistics, featureStatistics } from '../statistics.js'
import type { DatasetProfileView } from '../view.js'
import { chart, columnsOf, legend, literal, sharedItems, type Sides } from './charts.js'
import { bothDescribed, missingShare, named, statisticsTables, totalTiles } from './figures.js'
import { long, NOTHING, percent, short } from './format.js'
import { type Content, tags } from './html.js'
import { list, page, type Report, type Row, tiles } from './page.js'

const VERDICTS = {
  DRIFT: { label: 'Drift', sign: '▲', tone: 'bad' },
  POSSIBLE_DRIFT: { label: 'Possible drift', sign: '◆', tone: 'warn' },
  NO_DRIFT: { label: 'No drift', sign: '●', tone: 'good' },
  none: { label: 'Not tested', sign: '○', tone: 'none' },
} as const

const ALGORITHMS = {
  ks: ['Kolmogorov–Smirnov', 'gap'],
  'chi-square': ['Chi-square', 'χ²'],
  hellinger: ['Hellinger', 'distance'],
} as const

/** Such a test finds no drift, whatever the data. */
const BLIND = tags`<small>but there were no items to compare</small>`

interface Compared {
  name: string
  score: DriftScore | null
}

const verdictOf = ({ score }: Compared) => VERDICTS[score?.driftCategory ?? 'none']

/** By category, and within one by how unlikely or how far. */
function severity({ score }: Compared): number {
  if (!score) return -1
  const { pvalue, statistic, driftCategory } = score
  const within = pvalue === null ? statistic : Math.min(1, -Math.log10(pvalue) / 400)
  return 2 * (CATEGORIES.length - CATEGORIES.indexOf(driftCategory!)) + within
}

function scoreLines({ algorithm, pvalue, statistic }: DriftScore): Content {
  const [test, measure] = ALGORITHMS[algorithm]
  const chance = pvalue === null ? '' : pvalue < 1e-4 ? 'p < 0.0001, ' : `p = ${Number(pvalue.toPrecision(2))}, `
  return tags`<small>${chance}${measure} ${short(Number(statistic.toPrecision(3)))}</small><small>${test}</small>`
}

function row(sides: Sides, compared: Compared): Row {
  const { name, score } = compared
  const { label, sign, tone } = verdictOf(compared)
  const columns = columnsOf(sides, name)
  const [now, before] = columns.map(featureStatistics) as [FeatureStatistics, FeatureStatistics]
  function change(figure: (of: FeatureStatistics) => string): Content {
    const [target, reference] = [figure(now), figure(before)]
    return [target, target !== reference && tags`<small>was ${reference}</small>`]
  }
  const isBlind = score?.algorithm === 'chi-square' && sharedItems(sides, name).length === 0
  const exact = score && `${ALGORITHMS[score.algorithm][0]}: statistic ${long(score.statistic)}`
  return {
    name,
    filters: [label],
    tone,
    note: label,
    cells: [
      named(columns[0]!),
      [tags`<span class="badge ${tone}">${sign} ${label}</span>`, score && (isBlind ? BLIND : scoreLines(score))],
      chart(sides, name, 'small'),
      change((of) => (of.missing === null ? NOTHING : percent(missingShare(of), 1))),
      change(({ distinct }) => short(distinct)),
      change(({ mean }) => short(mean)),
    ],
    more: [
      statisticsTables(sides, name),
      score && tags`<p class="faint">${exact}${score.pvalue !== null && `, p-value ${long(score.pvalue)}`}</p>`,
    ],
  }
}

function onlyIn(what: string, view: DatasetProfileView, other: DatasetProfileView): Content {
  const own = view.getColumns().filter(({ name }) => !other.getColumn(name))
  const names = own.map(({ name }, at) => [at > 0 && ', ', literal(name)])
  return own.length > 0 && tags`<p><b>${plural(own.length, 'column')} only in the ${what}:</b> ${names}</p>`
}

/**
 * For each column that both profiles have: their charts, its drift score, and their statistics. The worst come first.
 *
 * @example
 * ```ts
 * await driftSummaryReport(today, yesterday).save('drift.html')
 * ```
 */
export function driftSummaryReport(
  target: DatasetProfileView,
  reference: DatasetProfileView,
  options: Omit<DriftOptions, 'withThresholds'> = {},
): Report {
  checkOptions(options, ['driftMap', 'thresholds'])
  const scores = calculateDriftScores(target, reference, { ...options, withThresholds: true })
  const shared = target.getColumns().filter(({ name }) => reference.getColumn(name))
  const all = shared.map(({ name }): Compared => ({ name, score: scores[name]! }))
  const verdicts = Object.values(VERDICTS).flatMap((verdict): Parameters<typeof tiles>[0] => {
    const count = all.filter((compared) => verdictOf(compared) === verdict).length
    return count === 0 && verdict === VERDICTS.none
      ? []
      : [[verdict.label.toLowerCase(), long(count), count > 0 && verdict.tone]]
  })
  const unshared = [onlyIn('target', target, reference), onlyIn('reference', reference, target)]
  const sides = [target, reference] as const
  return page(
    'Drift summary',
    bothDescribed(target, reference),
    tiles([...verdicts, ...totalTiles(target)]),
    unshared.some(Boolean) && tags`<div class="card">${unshared}</div>`,
    list(all, {
      kind: 'drift',
      headings: ['Column', 'Verdict', legend(sides), 'Missing', 'Distinct', 'Mean'],
      firstFigure: 3,
      orders: { Drift: severity, Name: () => 0 },
      legend: 'Each column, by name: red if it drifted, amber if it may have, green if not, grey if it was not tested.',
      row: (compared) => row(sides, compared),
    }),
  )
}
