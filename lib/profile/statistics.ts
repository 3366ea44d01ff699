import { invalid } from '../error.js'
import { ColumnProfileView } from './column.js'

/** What the column has no metric or no values for is null. */
export interface FeatureStatistics {
  /** The values that are not missing. */
  count: number | null
  missing: number | null
  /** An estimate, but never more than `count`. */
  distinct: number | null
  /** Of `count`, from 0 to 100. */
  distinctPercent: number | null
  min: number | null
  max: number | null
  range: number | null
  percentile5: number | null
  quartile1: number | null
  median: number | null
  quartile3: number | null
  percentile95: number | null
  interquartileRange: number | null
  mean: number | null
  stddev: number | null
  variance: number | null
  sum: number | null
  coefficientOfVariation: number | null
}

/** The usual statistics of a column, which follow from its metrics. */
export function featureStatistics(column: ColumnProfileView): FeatureStatistics {
  if (!(column instanceof ColumnProfileView)) throw invalid('the column', 'a result of getColumn()', column)
  const [counts, types] = [column.getMetric('counts'), column.getMetric('types')]
  const count = counts ? counts.n - counts.null : null
  // Objects are not hashed, so an estimate of none says nothing of them.
  const estimate = types && types.object + types.tensor > 0 ? undefined : column.getMetric('cardinality')?.est
  const distinct = estimate === undefined ? null : Math.min(Math.round(estimate), count ?? Infinity)
  const distribution = column.getMetric('distribution')
  const numbers = distribution?.n ? distribution : undefined
  return {
    count,
    missing: counts?.null ?? null,
    distinct,
    distinctPercent: count && distinct !== null ? (100 * distinct) / count : null,
    min: numbers?.min ?? null,
    max: numbers?.max ?? null,
    range: numbers ? numbers.max - numbers.min : null,
    percentile5: numbers?.q_05 ?? null,
    quartile1: numbers?.q_25 ?? null,
    median: numbers?.median ?? null,
    quartile3: numbers?.q_75 ?? null,
    percentile95: numbers?.q_95 ?? null,
    interquartileRange: numbers ? numbers.q_75! - numbers.q_25! : null,
    mean: numbers?.mean ?? null,
    stddev: numbers?.stddev ?? null,
    variance: numbers ? numbers.stddev ** 2 : null,
    sum: numbers ? numbers.mean * numbers.n : null,
    coefficientOfVariation: numbers?.mean ? numbers.stddev / numbers.mean : null,
  }
}
