import { checkText } from '../check.js'
import { invalid } from '../error.js'
import { col } from '../expr/expr.js'
import type { Fields } from '../expr/node.js'
import { type Executor, executorFunction } from '../host/functions.js'
import type { AnyRow, FromPairs, Merge, Name, OrMissing, PairsOf } from '../types/rows.js'
import type { RowOf, Schema } from '../types/schema.js'
import type { Int64 } from '../types/values.js'
import { type Aggregated, aggregates, type AggSpec, type OfColumns } from './aggregates.js'
import { type Builder, checkStream, type Derived } from './builder.js'
import type { DataStream } from './data-stream.js'
import { hostStep } from './host-step.js'

type KeyColumns<Row, Keys, Missing> = FromPairs<OrMissing<PairsOf<Row, Keys>, Missing>>

/** A stream with its group keys chosen. Results hold the keys, then the aggregates; null keys form one group. */
export class GroupedStream<in out Row extends object = any, in out Keys extends string = any, out Missing = never> {
  readonly #input: Builder<Row>
  readonly #keys: string[]
  readonly #orderBy: object[]
  readonly #subtotals?: string

  /** @internal */
  constructor(input: Builder<Row>, keys: string[] = [], orderBy: object[] = [], subtotals?: 'rollup' | 'cube') {
    this.#input = input
    this.#keys = keys
    this.#orderBy = orderBy
    this.#subtotals = subtotals
  }

  /**
   * Aggregates each group. Nulls are skipped.
   *
   * @example
   * ```ts
   * sales.groupBy('shop').agg({ total: ['sum', 'avg'], '*': 'count' }) // shop, total_sum, total_avg, count
   * sales.groupBy('shop').agg({ revenue: col('price').mul(col('quantity')).sum() }) // shop, revenue
   * ```
   */
  agg<const Spec extends AggSpec<Row>>(
    spec: Spec & OfColumns<Row, Spec>,
  ): DataStream<Aggregated<Row, Keys, Spec, Missing>> {
    return this.#finish({ op: 'agg', aggregates: aggregates(spec) })
  }

  /** The same as {@link agg}. */
  aggregate<const Spec extends AggSpec<Row>>(
    spec: Spec & OfColumns<Row, Spec>,
  ): DataStream<Aggregated<Row, Keys, Spec, Missing>> {
    return this.agg<Spec>(spec)
  }

  /**
   * Aggregates each group by SQL expressions, each with an alias. The result is untyped, unless `New` states their types.
   *
   * @example
   * ```ts
   * sales.groupBy('shop').aggSql('sum(price * quantity) as revenue, count(distinct buyer) as buyers')
   * ```
   */
  aggSql<New extends object = AnyRow>(text: string): DataStream<Merge<KeyColumns<Row, Keys, Missing>, New>> {
    return this.#finish({ op: 'aggSql', text: checkText('the aggregates', text) })
  }

  /** The exact number of different values in each group, nulls aside, under the name of the column. */
  countDistinct<Column extends Name<Row>>(
    column: Column,
  ): DataStream<Merge<KeyColumns<Row, Keys, Missing>, Record<Column, Int64>>> {
    return this.#finish({ op: 'agg', aggregates: [[column, col(column).countDistinct().node]] })
  }

  /**
   * As `statefulTransform`, over two streams that are grouped by equally many keys. `execute` is told which side its
   * batches are from: 0 for this one, which comes first, and 1 for `other`.
   */
  cogroup<const Declared extends Schema>(
    other: GroupedStream,
    executor: Executor | (() => Executor),
    newSchema: Declared,
  ): DataStream<RowOf<Declared>> {
    if (!(other instanceof GroupedStream)) throw invalid('the other side', 'the result of groupBy', other)
    if (this.#subtotals || other.#subtotals) throw invalid('each side', 'the result of groupBy', 'rollup or cube')
    checkStream('the other side', other.#input, this.#input.runtime)
    const inputs = [this, other].map((side) => ({ node: side.#input.step, by: side.#keys }))
    return this.#input.streamOf(hostStep(executorFunction(executor), inputs, newSchema, true))
  }

  #finish(fields: Fields): Derived {
    return this.#input.derive({ ...fields, keys: this.#keys, orderBy: this.#orderBy, subtotals: this.#subtotals })
  }
}
