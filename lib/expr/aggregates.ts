import type { SortKey } from '../arguments.js'
import { checkFlag, checkInteger, checkOptions, checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'
import type { Deferred, ReadsOf, Strict, TypeOf } from '../types/deferred.js'
import type { NoOthers } from '../types/rows.js'
import type { Double, Int64, Option } from '../types/values.js'
import { apply, Expr, type Operand, operandNode, orderKeys, type Stated } from './expr.js'
import { type OverOptions, type ReadsOfKeys, type ReadsOfWindow, windowFields } from './windows.js'

type Aggregated<Result, Reads> = Expr<Deferred<'aggregate', Result>, Reads>

export interface NullOptions {
  /** Whether rows where the value is null are passed over. False by default. */
  ignoreNulls?: boolean
}

export interface LagOptions extends NullOptions {
  /** What a row gets that has none so far from it. It takes the type of the value. Null by default. */
  fillValue?: Operand
}

type Neighbour<Type, Reads, Options, Fill = Option<Options, 'fillValue', null>> = Expr<
  Strict<Type, TypeOf<Fill>>,
  Reads | ReadsOf<Fill>
>

/** The methods of `Expr` that read many rows: aggregates, for `agg` or `over`, and window functions, for `over`. */
export abstract class AggregateMethods<out Type, out Reads> {
  /** The sum. Like most aggregates it skips nulls. That of no values is null. */
  sum(): Aggregated<Deferred<'sum', Type>, Reads> {
    return this.#call('sum')
  }

  /** The average. */
  avg(): Aggregated<Strict<Double, Type>, Reads> {
    return this.#call('avg')
  }

  /** The same as {@link avg}. */
  mean(): Aggregated<Strict<Double, Type>, Reads> {
    return this.avg()
  }

  /** The least value. */
  min(): Aggregated<Type, Reads> {
    return this.#call('min')
  }

  /** The greatest value. */
  max(): Aggregated<Type, Reads> {
    return this.#call('max')
  }

  /** The number of values that are not null. */
  count(): Expr<Int64, Reads> {
    return this.#call('count')
  }

  /** The exact number of different values that are not null. */
  countDistinct(): Expr<Int64, Reads> {
    return this.count().distinct()
  }

  /** The exact quantile at `fraction`, from 0 to 1. Between two values it interpolates, as a double. */
  quantile(fraction: number): Aggregated<Strict<Double, Type>, Reads> {
    return apply('quantile_cont', this.#value.cast('double'), fraction)
  }

  /** The same as `quantile(0.5)`. */
  median(): Aggregated<Strict<Double, Type>, Reads> {
    return this.quantile(0.5)
  }

  /** The sample standard deviation. That of one value is null. */
  std(): Expr<Double | null, Reads> {
    return this.#call('stddev_samp')
  }

  /** The sample variance. That of one value is null. */
  variance(): Expr<Double | null, Reads> {
    return this.#call('var_samp')
  }

  /** The value of the first row, null or not: in the order of the input, or of {@link orderBy}. */
  first(): Aggregated<Type, Reads> {
    return this.#call('first')
  }

  /** As {@link first}, of the last row. */
  last(): Aggregated<Type, Reads> {
    return this.#call('last')
  }

  /** A list of the values, nulls included: in the order of the input, or of {@link orderBy}. */
  toList(): Aggregated<Deferred<'list', Type>, Reads> {
    return this.#call('list')
  }

  /** The values as one text, with `separator` between them: in the order of the input, or of {@link orderBy}. */
  stringAgg(separator = ','): Aggregated<Strict<string, Type>, Reads> {
    return this.#call('string_agg', checkText('the separator', separator))
  }

  /** The most frequent value. */
  mode(): Aggregated<Type, Reads> {
    return this.#call('mode')
  }

  /** The value of the row where `key` is least. */
  argMin<Key, Other>(key: Expr<Key, Other>): Aggregated<Strict<Type, Key>, Reads | Other> {
    return this.#call('arg_min', key)
  }

  /** The value of the row where `key` is greatest. */
  argMax<Key, Other>(key: Expr<Key, Other>): Aggregated<Strict<Type, Key>, Reads | Other> {
    return this.#call('arg_max', key)
  }

  /** The product, as a double. */
  product(): Aggregated<Strict<Double, Type>, Reads> {
    return this.#call('product')
  }

  /** Whether any value is true. */
  any(): Aggregated<Strict<boolean, Type>, Reads> {
    return this.#call('bool_or')
  }

  /** Whether every value is true. */
  all(): Aggregated<Strict<boolean, Type>, Reads> {
    return this.#call('bool_and')
  }

  /** Pearson's correlation with `other`. */
  corr<Other>(other: Expr<unknown, Other>): Expr<Double | null, Reads | Other> {
    return this.#call('corr', other)
  }

  /** An estimate of {@link countDistinct}, from a sketch of bounded size. */
  approxCountDistinct(): Expr<Int64, Reads> {
    return this.#call('approx_count_distinct')
  }

  /**
   * Gives an aggregate only the rows where `condition` is true, as SQL's `FILTER` does.
   *
   * @example
   * ```ts
   * orders.agg({ open: col('total').sum().where(col('status').eq('open')) })
   * ```
   */
  where<Other>(condition: Expr<unknown, Other>): Expr<Deferred<'filtered', Type>, Reads | Other> {
    return this.#amended('where', 'filter', operandNode(condition))
  }

  /**
   * Gives an aggregate its rows in this order.
   *
   * @example
   * ```ts
   * orders.groupBy('buyer').agg({ ids: col('id').toList().orderBy(['total', 'desc']) })
   * ```
   */
  orderBy<const Keys extends SortKey[]>(...keys: Keys): Expr<Type, Reads | ReadsOfKeys<Keys[number]>> {
    if (keys.length === 0) throw invalid('the sort keys', 'at least one column', keys)
    return this.#amended('orderBy', 'order', keys.flatMap(orderKeys))
  }

  /** Gives an aggregate each different value once. */
  distinct(): Expr<Type, Reads> {
    return this.#amended('distinct', 'distinct', true)
  }

  /** The value `offset` rows before the current one. */
  lag<const Options extends LagOptions = {}>(offset = 1, options?: Options): Neighbour<Type, Reads, Options> {
    return this.#neighbour('lag', offset, options)
  }

  /** The value `offset` rows after the current one. */
  lead<const Options extends LagOptions = {}>(offset = 1, options?: Options): Neighbour<Type, Reads, Options> {
    return this.#neighbour('lead', offset, options)
  }

  /** The value in the first row of the frame. */
  firstValue(options?: NullOptions): Aggregated<Type, Reads> {
    return this.#picked('first_value', [], options)
  }

  /** The value in the last row of the frame, which by default ends with the ties of the current row. */
  lastValue(options?: NullOptions): Aggregated<Type, Reads> {
    return this.#picked('last_value', [], options)
  }

  /** The value in the row of the frame that is `nth`, counting from 1. */
  nthValue(nth: number, options?: NullOptions): Expr<Type | null, Reads> {
    return this.#picked('nth_value', [checkInteger('the position', nth, 1)], options)
  }

  /**
   * Computes each aggregate and window function in this expression for every row, from the rows around it.
   *
   * @example
   * ```ts
   * col('total').div(col('total').sum()).over({ partitionBy: 'buyer' })
   * col('price').avg().over({ partitionBy: 'symbol', orderBy: 'day', frame: { rows: [-6, 0] } })
   * ```
   */
  over<const Options extends OverOptions = {}>(
    options?: Options & NoOthers<Options, keyof OverOptions>,
  ): Expr<Deferred<'frame' extends keyof Options ? 'filtered' : 'inhabited', Type>, Reads | ReadsOfWindow<Options>>
  over(options: OverOptions = {}): unknown {
    return new Expr({ op: 'over', input: this.#value.node, window: windowFields(options) })
  }

  get #value(): Expr {
    return this as unknown as Expr
  }

  #call(name: string, ...others: Operand[]): Stated {
    return apply(name, this.#value, ...others)
  }

  #amended(method: string, field: string, value: unknown): Stated {
    const { fields } = this.#value.node
    if (fields.op !== 'call' || fields[field] || fields.name === 'and' || fields.name === 'or') {
      throw new QueryError('INVALID_ARGUMENT', `\`${method}\` comes once, straight after an aggregate such as sum()`)
    }
    return new Expr({ ...fields, [field]: value })
  }

  #neighbour(name: string, offset: number, options: LagOptions = {}): Stated {
    checkOptions(options, ['fillValue', 'ignoreNulls'])
    const { fillValue = null, ...nulls } = options
    return this.#picked(name, [checkInteger('the offset', offset, 0), fillValue], nulls)
  }

  #picked(name: string, others: Operand[], options: NullOptions = {}): Stated {
    checkOptions(options, ['ignoreNulls'])
    const ignoreNulls = checkFlag('ignoreNulls', options.ignoreNulls ?? false)
    return new Expr({ ...this.#call(name, ...others).node.fields, ignoreNulls })
  }
}
