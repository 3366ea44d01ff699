import { nameList, type Some, type SortKey, sortKeys } from '../../arguments.js'
import { checkFlag, checkOptions, checkText, isPlainObject } from '../../check.js'
import type { Table } from '../../result/table.js'
import { RUN_OPTIONS } from '../../run-options.js'
import type { AnyRow, Flat, Name } from '../../types/rows.js'
import type { Int64, Option } from '../../types/values.js'
import type { Aggregate, Aggregated, AggSpec, OfColumns } from '../aggregates.js'
import type { Derived } from '../builder.js'
import type { DataStream } from '../data-stream.js'
import { GroupedStream } from '../grouped.js'
import type { RunOptions } from '../job.js'
import { JoinMethods } from './joins.js'

export interface GroupOptions<Keys = string> {
  /** Sorts the groups by some of their keys. */
  orderBy?: readonly SortKey<Keys>[]
}

export interface ShortcutOptions extends RunOptions {
  /** True, the default, runs at once and gives a `Table`. False gives a stream. */
  collect?: boolean
}

type Collected<Result extends object, Collect> = Collect extends false ? DataStream<Result> : Promise<Table<Result>>

type Shortcut<Row, Column extends string, Function, Options> = Collected<
  Aggregated<Row, never, Record<Column, Function>>,
  Option<Options, 'collect', true>
>

/** The methods of `DataStream` that aggregate it. */
export abstract class GroupMethods<in out Row extends object> extends JoinMethods<Row> {
  /**
   * Chooses the keys for an aggregation.
   *
   * @example
   * ```ts
   * sales.groupBy(['shop', 'day'], { orderBy: ['shop', ['day', 'desc']] }).agg({ total: 'sum' })
   * ```
   */
  groupBy<Key extends Name<Row>>(...keys: Key[]): GroupedStream<Row, Key>
  groupBy<Key extends Name<Row>>(keys: Some<Key>, options?: GroupOptions<NoInfer<Key>>): GroupedStream<Row, Key>
  groupBy(...args: unknown[]): unknown {
    return this.#grouped(args)
  }

  /**
   * As {@link groupBy}, with subtotals: also by all keys but the last, and so on to none. A key left out is null.
   *
   * @example
   * ```ts
   * sales.rollup('country', 'city').agg({ total: 'sum', level: call('grouping', col('country'), col('city')) })
   * ```
   */
  rollup<Key extends Name<Row>>(...keys: Key[]): GroupedStream<Row, Key, null>
  rollup<Key extends Name<Row>>(keys: Some<Key>, options?: GroupOptions<NoInfer<Key>>): GroupedStream<Row, Key, null>
  rollup(...args: unknown[]): unknown {
    return this.#grouped(args, 'rollup')
  }

  /** As {@link rollup}, by every subset of the keys. */
  cube<Key extends Name<Row>>(...keys: Key[]): GroupedStream<Row, Key, null>
  cube<Key extends Name<Row>>(keys: Some<Key>, options?: GroupOptions<NoInfer<Key>>): GroupedStream<Row, Key, null>
  cube(...args: unknown[]): unknown {
    return this.#grouped(args, 'cube')
  }

  /**
   * Aggregates all rows into one.
   *
   * @example
   * ```ts
   * sales.agg({ total: ['min', 'max'], '*': 'count' }) // total_min, total_max, count
   * ```
   */
  agg<const Spec extends AggSpec<Row>>(spec: Spec & OfColumns<Row, Spec>): DataStream<Aggregated<Row, never, Spec>> {
    return this.#whole().agg<Spec>(spec)
  }

  /** The same as {@link agg}. */
  aggregate<const Spec extends AggSpec<Row>>(
    spec: Spec & OfColumns<Row, Spec>,
  ): DataStream<Aggregated<Row, never, Spec>> {
    return this.agg<Spec>(spec)
  }

  /** Aggregates all rows into one by SQL expressions, each with an alias: `'sum(price * quantity) as revenue'`. */
  aggSql<New extends object = AnyRow>(text: string): DataStream<New> {
    return this.#whole().aggSql(text) as Derived
  }

  /** The exact number of different values, nulls aside, under the name of the column. */
  countDistinct<Column extends Name<Row>>(column: Column): DataStream<Flat<Record<Column, Int64>>> {
    return this.#whole().countDistinct(column) as Derived
  }

  /** Runs `agg` with `'sum'` for each of `columns`. */
  sum<Column extends Name<Row>, const Options extends ShortcutOptions = {}>(
    columns: Some<Column>,
    options?: Options,
  ): Shortcut<Row, Column, 'sum', Options> {
    return this.#shortcut('sum', columns, options)
  }

  /** Runs `agg` with `'min'` for each of `columns`. */
  min<Column extends Name<Row>, const Options extends ShortcutOptions = {}>(
    columns: Some<Column>,
    options?: Options,
  ): Shortcut<Row, Column, 'min', Options> {
    return this.#shortcut('min', columns, options)
  }

  /** Runs `agg` with `'max'` for each of `columns`. */
  max<Column extends Name<Row>, const Options extends ShortcutOptions = {}>(
    columns: Some<Column>,
    options?: Options,
  ): Shortcut<Row, Column, 'max', Options> {
    return this.#shortcut('max', columns, options)
  }

  /** Runs `agg` with `'mean'` for each of `columns`. */
  mean<Column extends Name<Row>, const Options extends ShortcutOptions = {}>(
    columns: Some<Column>,
    options?: Options,
  ): Shortcut<Row, Column, 'mean', Options> {
    return this.#shortcut('mean', columns, options)
  }

  #grouped(args: unknown[], subtotals?: 'rollup' | 'cube'): unknown {
    const hasOptions = args.at(-1) === undefined || isPlainObject(args.at(-1))
    const options = ((hasOptions && args.pop()) || {}) as GroupOptions
    checkOptions(options, ['orderBy'])
    const order = sortKeys(options.orderBy ?? [])
    const orderBy = order.map(({ key, descending }) => ({ name: checkText('a key of orderBy', key), descending }))
    return new GroupedStream(this, nameList('the group keys', args), orderBy, subtotals)
  }

  #whole(): GroupedStream<Row, never> {
    return new GroupedStream(this)
  }

  #shortcut<Result>(aggregate: Aggregate, columns: Some<string>, options: ShortcutOptions = {}): Result {
    checkOptions(options, ['collect', ...RUN_OPTIONS])
    const { collect = true, ...run } = options
    const spec = Object.fromEntries(nameList('the columns', columns).map((name) => [name, aggregate]))
    if (!checkFlag('collect', collect)) checkOptions(options, ['collect'])
    const stream = this.agg(spec as never)
    return (collect ? stream.collect(run) : stream) as Result
  }
}
