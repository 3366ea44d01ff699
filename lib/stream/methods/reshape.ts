import { nameList, optionalNames, type Some } from '../../arguments.js'
import { checkFlag, checkOptions, checkText } from '../../check.js'
import { invalid, QueryError } from '../../error.js'
import { col, type Expr } from '../../expr/expr.js'
import type { At } from '../../types/deferred.js'
import type { AnyRow, FromPairs, Items, Merge, Name, NoOthers, PairsOf, Without } from '../../types/rows.js'
import type { Common, Option, Present } from '../../types/values.js'
import { type Aggregate, aggregateOf, type AggregateType } from '../aggregates.js'
import type { Derived } from '../builder.js'
import type { DataStream } from '../data-stream.js'
import type { RunOptions } from '../job.js'
import { StatisticMethods } from './statistics.js'

/** A value that gets a column, which is named as it prints. */
export type PivotValue = string | number | bigint | boolean | null

export interface PivotOptions<Names = string> {
  /** The column whose values become columns. */
  on: Names
  /** The values of `on` that get a column, in order. Without it, each run first reads the input to find them all. */
  columns?: readonly PivotValue[]
  /** The column to aggregate into the cells, or `'*'` to count rows. */
  value: Names | '*'
  /** `'sum'` by default, or `'count'` for `'*'`. */
  aggregate?: Aggregate
  /** The keys of the rows. Without any there is one row. */
  groupBy?: Some<Names>
}

export interface UnpivotOptions {
  /** The column for the names, `'name'` by default. */
  name?: string
  /** The column for the values, `'value'` by default. */
  value?: string
  /** Whether a null gives a row too. False by default. */
  keepNulls?: boolean
}

const MOST_PIVOT_COLUMNS = 10_000

type Cell<Row, Options> =
  Option<Options, 'value'> extends '*'
    ? AggregateType<'count', never, never>
    : AggregateType<Option<Options, 'aggregate', 'sum'>, At<Row, Option<Options, 'value'>>, null>

type Pivoted<Row, Options> = FromPairs<
  | PairsOf<Row, Items<Option<Options, 'groupBy'>>>
  | (Items<Option<Options, 'columns', string[]>> extends infer Value extends PivotValue
      ? [number extends Value ? string : `${Value}`, Cell<Row, Options>]
      : never)
>

type Stacked<Type, Options> =
  true extends Option<Options, 'keepNulls'> ? Common<Type, Type> : Present<Common<Type, Type>>

type Unpivoted<Row, Column, Options> = Merge<
  Without<Row, Column>,
  Record<Option<Options, 'name', 'name'> & string, Column> &
    Record<Option<Options, 'value', 'value'> & string, Stacked<At<Row, Column>, Options>>
>

/** Text is read as a value of the column's type, so it may be spelt as `toArray` or as `pivotValues` gives it. */
function holds(column: string, value: PivotValue): Expr {
  if (value === null) return col(column).isNull()
  if (typeof value === 'object') throw invalid('a pivot value', 'a string, number, bigint, boolean or null', value)
  return col(column).eq(value)
}

/** The methods of `DataStream` that turn rows into columns, and back. */
export abstract class ReshapeMethods<in out Row extends object> extends StatisticMethods<Row> {
  /**
   * A row for each group, with a column for each value of `on`, or for each that `columns` lists.
   *
   * @example
   * ```ts
   * sales.pivot({ on: 'month', columns: ['jan', 'feb'], value: 'total', groupBy: 'shop' }) // shop, jan, feb
   * sales.pivot({ on: 'month', value: '*', groupBy: 'shop' }) // shop, and every month that occurs
   * ```
   */
  pivot<const Options extends PivotOptions<Name<Row>>>(
    options: Options & NoOthers<Options, keyof PivotOptions>,
  ): DataStream<Pivoted<Row, Options>>
  pivot(options: PivotOptions): unknown {
    checkOptions(options, ['on', 'columns', 'value', 'aggregate', 'groupBy'])
    const { on, columns, value, aggregate = value === '*' ? 'count' : 'sum' } = options
    const [cell, keys] = [aggregateOf(checkText('value', value), aggregate), optionalNames(options.groupBy)]
    checkText('on', on)
    if (columns === undefined) return this.derive({ op: 'pivot', on, keys, cell: cell.node })
    if (!Array.isArray(columns) || columns.length === 0) throw invalid('columns', 'at least one value of `on`', columns)
    const aggregates = Array.from(columns, (each) => [String(each), cell.where(holds(on, each)).node])
    return this.derive({ op: 'agg', keys, aggregates })
  }

  /** Runs at once, and gives the different values of a column in order, as text, for {@link pivot}. At most 10,000. */
  async pivotValues(column: Name<Row>, options?: RunOptions): Promise<(string | null)[]> {
    const values: DataStream<AnyRow> = this.distinct(column) as Derived
    const first = values.topK(column, MOST_PIVOT_COLUMNS + 1).select(col<string>(column).cast('varchar').alias('text'))
    const table = await first.collect(options)
    if (table.numRows > MOST_PIVOT_COLUMNS) {
      throw new QueryError('LIMIT_EXCEEDED', `"${column}" has more than ${MOST_PIVOT_COLUMNS} values to pivot on`)
    }
    return table.column('text')
  }

  /**
   * Turns each row into one for each of `columns`: the other columns, then its name and its value.
   *
   * @example
   * ```ts
   * sales.unpivot(['jan', 'feb'], { name: 'month', value: 'total' })
   * ```
   */
  unpivot<Column extends Name<Row>, const Options extends UnpivotOptions = {}>(
    columns: Some<Column>,
    options?: Options,
  ): DataStream<Unpivoted<Row, Column, Options>>
  unpivot(columns: Some<string>, options: UnpivotOptions = {}): unknown {
    checkOptions(options, ['name', 'value', 'keepNulls'])
    const { name = 'name', value = 'value', keepNulls = false } = options
    return this.derive({
      op: 'unpivot',
      columns: nameList('what to unpivot', columns),
      name: checkText('name', name),
      value: checkText('value', value),
      keepNulls: checkFlag('keepNulls', keepNulls),
    })
  }
}
