import { checkChoice, checkEntries, checkFlag, checkOptions } from '../check.js'
import { invalid, QueryError } from '../error.js'
import type { DriftAlgorithm as NativeAlgorithm } from '../native.js'
import { checkView, columnOf, type DatasetProfileView } from './view.js'

const ALGORITHMS = ['ks', 'chi-square', 'hellinger'] as const
/** @internal */
export const CATEGORIES = ['DRIFT', 'POSSIBLE_DRIFT', 'NO_DRIFT'] as const satisfies DriftCategory[]

export type DriftAlgorithm = 'ks' | 'chi-square' | 'hellinger'
export type DriftCategory = 'DRIFT' | 'POSSIBLE_DRIFT' | 'NO_DRIFT'

type Range = readonly [from: number, below: number]

/** Of the p-value, or for Hellinger of the distance. The highest range also holds its end. */
export interface DriftThresholds {
  DRIFT: Range
  POSSIBLE_DRIFT?: Range
  NO_DRIFT: Range
}

export interface DriftScore {
  algorithm: DriftAlgorithm
  /** Hellinger's distance has none. */
  pvalue: number | null
  statistic: number
  /** Null without `withThresholds`, as is the category. */
  thresholds: DriftThresholds | null
  driftCategory: DriftCategory | null
}

export interface DriftOptions {
  /** The algorithm for these columns. Others take `'ks'` if both sides have numbers, and else `'chi-square'`. */
  driftMap?: Readonly<Record<string, DriftAlgorithm | { algorithm: DriftAlgorithm; thresholds?: DriftThresholds }>>
  /** In place of the usual ones, for each column that has none of its own. */
  thresholds?: Readonly<Partial<Record<DriftAlgorithm, DriftThresholds>>>
  withThresholds?: boolean
}

const OF_PVALUES: DriftThresholds = { DRIFT: [0, 0.05], POSSIBLE_DRIFT: [0.05, 0.15], NO_DRIFT: [0.15, 1] }
const OF_DISTANCES: DriftThresholds = { DRIFT: [0.4, 1], POSSIBLE_DRIFT: [0.15, 0.4], NO_DRIFT: [0, 0.15] }

function checkThresholds(thresholds: DriftThresholds): DriftThresholds {
  checkOptions(thresholds, CATEGORIES)
  for (const category of CATEGORIES) {
    const range: unknown = thresholds[category]
    if (range === undefined && category === 'POSSIBLE_DRIFT') continue
    const isPair = Array.isArray(range) && range.length === 2 && range.every((end) => typeof end === 'number')
    if (!isPair || !(range[0]! <= range[1]!)) throw invalid(`the threshold ${category}`, 'two numbers in order', range)
  }
  return thresholds
}

function categoryOf(measure: number, thresholds: DriftThresholds, column: string): DriftCategory {
  const ranges = CATEGORIES.flatMap((category) =>
    thresholds[category] ? [{ category, ends: thresholds[category] }] : [],
  )
  const top = Math.max(...ranges.map(({ ends }) => ends[1]))
  const found = ranges.find(
    ({ ends: [from, below] }) => from <= measure && (measure < below || (below === top && measure === top)),
  )
  if (found) return found.category
  throw new QueryError('INVALID_ARGUMENT', `no threshold holds the score ${measure} of "${column}"`, {
    hint: 'let the ranges cover all from 0 to 1',
  })
}

/**
 * How far each column that both profiles have has moved. It is null for one that lacks what the algorithm needs.
 *
 * @example
 * ```ts
 * calculateDriftScores(today, yesterday, { withThresholds: true }).price?.driftCategory // 'NO_DRIFT'
 * ```
 */
export function calculateDriftScores(
  target: DatasetProfileView,
  reference: DatasetProfileView,
  options: DriftOptions = {},
): Record<string, DriftScore | null> {
  checkView('the target', target)
  checkView('the reference', reference)
  checkOptions(options, ['driftMap', 'thresholds', 'withThresholds'])
  const { driftMap = {}, thresholds: general = {}, withThresholds = false } = options
  checkFlag('withThresholds', withThresholds)
  checkOptions(general, ALGORITHMS)
  for (const thresholds of Object.values(general)) checkThresholds(thresholds)
  const choices = checkEntries('driftMap', driftMap).map(([name, given]) => {
    columnOf(target, name, 'the target')
    columnOf(reference, name, 'the reference')
    const choice = typeof given === 'string' ? { algorithm: given } : given
    checkOptions(choice, ['algorithm', 'thresholds'])
    checkChoice('a drift algorithm', choice.algorithm, ALGORITHMS)
    return [
      name,
      { algorithm: choice.algorithm, own: choice.thresholds && checkThresholds(choice.thresholds) },
    ] as const
  })
  const chosen = new Map(choices)
  if (!withThresholds && (Object.keys(general).length > 0 || choices.some(([, { own }]) => own))) {
    const hint = 'set it to true, or leave them out'
    throw new QueryError('INVALID_ARGUMENT', 'thresholds have no effect without withThresholds', { hint })
  }

  function score(name: string, algorithm: DriftAlgorithm, own?: DriftThresholds): DriftScore | null {
    const found = target.native.drift(name, reference.native, algorithm as NativeAlgorithm)
    if (!found) return null
    const { statistic, pvalue = null } = found
    if (!withThresholds) return { algorithm, pvalue, statistic, thresholds: null, driftCategory: null }
    const thresholds = structuredClone(own ?? general[algorithm] ?? (pvalue === null ? OF_DISTANCES : OF_PVALUES))
    return {
      algorithm,
      pvalue,
      statistic,
      thresholds,
      driftCategory: categoryOf(pvalue ?? statistic, thresholds, name),
    }
  }

  const shared = target.getColumns().filter(({ name }) => reference.getColumn(name))
  const scores = shared.map(({ name }) => {
    const choice = chosen.get(name)
    return [name, choice ? score(name, choice.algorithm, choice.own) : (score(name, 'ks') ?? score(name, 'chi-square'))]
  })
  return Object.fromEntries(scores)
}
