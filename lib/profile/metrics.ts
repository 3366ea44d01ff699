// The figures of a column, by metric. They have the names that whylogs gives them.

export const VALUE_TYPES = ['integral', 'fractional', 'boolean', 'string', 'object', 'tensor'] as const

/** What a value counts as. */
export type ValueType = (typeof VALUE_TYPES)[number]

/** The true count lies from `lower` to `upper`. */
export interface FrequentItem {
  value: string
  est: number
  upper: number
  lower: number
}

type Quantile = 'median' | `q_${'01' | '05' | '10' | '25' | '75' | '90' | '95' | '99'}`

export interface Metrics {
  /** `n` counts all rows, and `null` counts NaN too. */
  counts: Record<'n' | 'null' | 'nan' | 'inf' | 'true', number>
  types: Record<ValueType, number>
  /** Of no numbers, `min` and `max` are NaN, and the quantiles null. */
  distribution: Record<'n' | 'min' | 'max' | 'mean' | 'stddev', number> & Record<Quantile, number | null>
  /** Each is a bigint only if a number cannot hold it. */
  ints: Record<'min' | 'max', number | bigint>
  /** The estimate of the distinct values, and its bounds at one standard deviation. */
  cardinality: Record<'est' | 'lower_1' | 'upper_1', number>
  /** Most frequent first. */
  frequent_items: { frequent_strings: FrequentItem[] }
  /** The values that were tested, and those for which each condition holds. */
  condition_count: { total: number } & Record<string, number>
  /** By keys such as `'digits:distribution/mean'`. */
  unicode_range: Record<string, number | bigint | null>
}

export type MetricName = keyof Metrics

export const METRIC_NAMES: readonly MetricName[] = [
  'counts',
  'types',
  'distribution',
  'ints',
  'cardinality',
  'frequent_items',
  'condition_count',
  'unicode_range',
]
