import { nameList, type Some } from '../../arguments.js'
import { checkFraction, checkOptions } from '../../check.js'
import { invalid } from '../../error.js'
import { apply, col, type Expr } from '../../expr/expr.js'
import { list, struct } from '../../expr/functions.js'
import { inline } from '../../expr/generators.js'
import type { Table } from '../../result/table.js'
import type { Flat, Name } from '../../types/rows.js'
import type { Double, Int64 } from '../../types/values.js'
import type { Derived } from '../builder.js'
import type { DataStream } from '../data-stream.js'
import type { RunOptions } from '../job.js'
import { GroupMethods } from './groups.js'

/** A row of `describe`. `mean` and `std` are null unless the column holds numbers. */
export interface Description {
  column: string
  type: string
  /** How many values are not null. */
  count: Int64
  nulls: Int64
  min: string | null
  max: string | null
  mean: Double | null
  std: Double | null
}

export interface QuantileOptions {
  /** The share of the rows to look at, above 0 and at most 1, which is the default. */
  sampleFactor?: number
}

type Doubles<Column extends string> = Flat<Record<Column, Double | null>>

/** The methods of `DataStream` that summarize columns. */
export abstract class StatisticMethods<in out Row extends object> extends GroupMethods<Row> {
  /** A row for each column, with its counts, extremes, mean and sample standard deviation, from one pass. */
  describe(): DataStream<Description> {
    return this.derive({ op: 'describe' })
  }

  /**
   * A row for each of `quantiles`, in the order given, estimated from a sketch of bounded size.
   *
   * @example
   * ```ts
   * requests.approximateQuantile(['millis', 'bytes'], [0.5, 0.99])
   * ```
   */
  approximateQuantile<Column extends Name<Row>>(
    columns: Some<Column>,
    quantiles: Some<number>,
    options: QuantileOptions = {},
  ): DataStream<Doubles<Column>> {
    checkOptions(options, ['sampleFactor'])
    const fraction = checkFraction('sampleFactor', options.sampleFactor ?? 1)
    if (fraction === 0) throw invalid('sampleFactor', 'above 0', fraction)
    const wanted = [quantiles].flat().map((quantile) => checkFraction('a quantile', quantile))
    if (wanted.length === 0) throw invalid('the quantiles', 'at least one', quantiles)
    const input = fraction < 1 ? this.sample({ fraction }) : this
    return input.derive({ op: 'quantiles', columns: nameList('the columns', columns), quantiles: wanted })
  }

  /** The same as {@link approximateQuantile} at 0.5. */
  approximateMedian<Column extends Name<Row>>(
    columns: Some<Column>,
    options?: QuantileOptions,
  ): DataStream<Doubles<Column>> {
    return this.approximateQuantile(columns, 0.5, options)
  }

  /**
   * The square matrix XᵀX of `columns`, a row for each, in doubles. `demean` has a number to subtract from each column
   * first. A cell skips the rows where either of its two columns is null.
   */
  gramian<Column extends Name<Row>>(
    columns: readonly Column[],
    options: { demean?: readonly number[] } = {},
  ): DataStream<Doubles<Column>> {
    checkOptions(options, ['demean'])
    const names = nameList('the columns', columns)
    const { demean } = options
    if (
      demean !== undefined &&
      !(Array.isArray(demean) && demean.length === names.length && demean.every(Number.isFinite))
    ) {
      throw invalid('demean', 'a number for each column', demean)
    }
    const values = names.map((name) => col(name).cast('double'))
    const centered = demean ? values.map((value, at) => value.sub(demean[at]!)) : values
    return this.#matrix(names, (row, column) => apply('sum', apply('*', centered[row]!, centered[column]!)))
  }

  /** Runs at once, and gives the matrix of population covariances, which divide by n. It is laid out as {@link gramian}. */
  covariance<Column extends Name<Row>>(
    columns: readonly Column[],
    options?: RunOptions,
  ): Promise<Table<Doubles<Column>>> {
    const names = nameList('the columns', columns)
    const matrix = this.#matrix(names, (row, column) => apply('covar_pop', col(names[row]!), col(names[column]!)))
    return matrix.collect(options)
  }

  /** A symmetric matrix of aggregates: one row of those on and below the diagonal, which is then dealt out. */
  #matrix(names: string[], aggregate: (row: number, column: number) => Expr): Derived {
    if (new Set(names).size < names.length) throw invalid('the columns', 'all different', names)
    const cell = (row: number, column: number) => `${Math.max(row, column)},${Math.min(row, column)}`
    const aggregates = names.flatMap((_, row) =>
      names.slice(0, row + 1).map((_, column) => [cell(row, column), aggregate(row, column).node]),
    )
    const rows = names.map((_, row) => struct(Object.fromEntries(names.map((_, at) => [`c${at}`, col(cell(row, at))]))))
    const dealt = inline(list(...rows)).alias(...(names as [string]))
    return this.derive({ op: 'agg', keys: [], aggregates }).select(dealt)
  }
}
