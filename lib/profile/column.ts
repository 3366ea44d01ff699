import { checkChoice, checkFraction, checkInteger } from '../check.js'
import { unwrap } from '../failure.js'
import type { Profile } from '../native.js'
import { Table } from '../result/table.js'
import { narrowed } from '../result/values.js'
import { METRIC_NAMES, type MetricName, type Metrics } from './metrics.js'

/** A bin holds its lower edge, and not its upper. Infinities are in none. */
export interface Histogram {
  edges: number[]
  counts: number[]
}

/** The profile of one column. It never changes. */
export class ColumnProfileView {
  readonly #profile: Profile
  #row?: [path: string, value: unknown][]

  /** @internal */
  constructor(
    profile: Profile,
    readonly name: string,
  ) {
    this.#profile = profile
  }

  /** Its row of `toTable()`, with only the fields that it has, such as `'counts/n'`. */
  toSummary(): Record<string, unknown> {
    return this.#figures('')
  }

  /**
   * The figures of one metric, if the column has it.
   *
   * @example
   * ```ts
   * view.getColumn('price')?.getMetric('distribution')?.median
   * ```
   */
  getMetric<Name extends MetricName>(name: Name): Metrics[Name] | undefined {
    const figures = this.#figures(`${checkChoice('the metric', name, METRIC_NAMES)}/`)
    return Object.keys(figures).length > 0 ? (figures as Metrics[Name]) : undefined
  }

  /** The value at a fraction from 0 to 1, without interpolation. Undefined if the column has no numbers. */
  quantile(fraction: number): number | undefined {
    return this.#profile.quantiles(this.name, [checkFraction('the quantile', fraction)])?.[0]
  }

  /** Between what the number of distinct values lies, at one to three standard deviations. */
  distinctBounds(deviations = 1): [lower: number, upper: number] | undefined {
    return this.#profile.distinctBounds(this.name, checkInteger('the deviations', deviations, 1, 3)) ?? undefined
  }

  /** Up to 30 bins of equal width. Undefined if the column has no numbers. */
  histogram(): Histogram | undefined {
    const found = this.#profile.histograms(this.name, null, false)
    return found ? { edges: found.edges, counts: found.counts[0]! } : undefined
  }

  /** Those whose paths start with `prefix`, by the rest. They are the caller's own. */
  #figures(prefix: string): Record<string, unknown> {
    this.#row ??= Object.entries(new Table(unwrap(this.#profile.summary(this.name))).toArray({ int64: 'bigint' })[0]!)
    const own = this.#row.filter(([path]) => path.startsWith(prefix) && path.includes('/'))
    return Object.fromEntries(own.map(([path, value]) => [path.slice(prefix.length), narrowed(value)]))
  }
}
