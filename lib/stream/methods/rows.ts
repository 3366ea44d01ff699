import { type Many, nameList, type Some, type SortKey } from '../../arguments.js'
import { checkFlag, checkFraction, checkInteger, checkOptions, checkText } from '../../check.js'
import { invalid, QueryError } from '../../error.js'
import { columnNode, Expr, orderKeys } from '../../expr/expr.js'
import type { Name, Only, Path, United } from '../../types/rows.js'
import { Builder, checkStream, type Derived, type Streaming } from '../builder.js'
import type { DataStream } from '../data-stream.js'
import { Step } from '../node.js'
import type { OrderedStream } from '../ordered.js'

export type SampleOptions = ({ fraction: number; count?: never } | { count: number; fraction?: never }) & {
  /** Picks the same rows each time that the input is the same. Without it, each run picks anew. */
  seed?: number
}

export interface SetOptions {
  /** Whether rows count one for one, so that duplicates may stay. False by default. */
  all?: boolean
}

const MOST_SEED = 2 ** 32 - 1

/** A stream with the columns of `Row`, of any types, or an untyped one. */
type Alike<Row, Other> = string extends keyof Row | keyof Other
  ? unknown
  : Streaming<Record<keyof Row, unknown> & Record<Exclude<keyof Other, keyof Row>, never>>

/** The methods of `DataStream` that choose and order rows. */
export abstract class RowMethods<in out Row extends object> extends Builder<Row> {
  /**
   * Keeps the rows where `predicate` is true, and so drops those where it is null.
   *
   * @example
   * ```ts
   * orders.filter(col('total').gt(100).and(col('status').eq('open')))
   * ```
   */
  filter(predicate: Expr<unknown, Path<Row>>): DataStream<Row> {
    if (!(predicate instanceof Expr)) {
      throw invalid('the predicate', 'an expression (for SQL, use filterSql)', predicate)
    }
    return this.derive({ op: 'filter', predicate: predicate.node })
  }

  /**
   * Keeps the rows where a SQL condition is true.
   *
   * @example
   * ```ts
   * orders.filterSql("placed >= date '2024-03-31' - interval '1' month")
   * ```
   */
  filterSql(condition: string): DataStream<Row> {
    return this.derive({ op: 'filterSql', text: checkText('the condition', condition) })
  }

  /** Gives only the `keys`, which are all columns by default, and each of their combinations once. */
  distinct(): DataStream<Row>
  distinct<Key extends Name<Row>>(...keys: Many<Key>): DataStream<Only<Row, Key>>
  distinct(...keys: Many<string>): unknown {
    return this.derive({ op: 'distinct', keys: keys.length > 0 ? nameList('the keys', keys) : null })
  }

  /** The rows of both streams, duplicates included. They must have the same names in the same order. */
  union<Other>(other: Streaming<Other> & Alike<Row, Other>): DataStream<United<Row, Other>> {
    const inputs = [this.step, checkStream('the other stream', other, this.runtime).step]
    return this.streamOf(new Step({ op: 'union', inputs }))
  }

  /** The different rows that `other` has too. Null equals null here. The names are as for {@link union}. */
  intersect<Other>(other: Streaming<Other> & Alike<Row, Other>, options?: SetOptions): DataStream<United<Row, Other>> {
    return this.#compared('intersect', other, options)
  }

  /** The different rows that `other` lacks. Null equals null here. The names are as for {@link union}. */
  except<Other>(other: Streaming<Other> & Alike<Row, Other>, options?: SetOptions): DataStream<United<Row, Other>> {
    return this.#compared('except', other, options)
  }

  /**
   * Sorts the rows. Ties keep their order, and nulls come last. If a column ascends first, it is the stream's key.
   *
   * @example
   * ```ts
   * orders.orderBy(['total', 'desc'], 'id')
   * ```
   */
  orderBy<Key extends Name<Row>>(
    first: Key | readonly [Key, 'asc'],
    ...others: SortKey<Path<Row> | Expr<unknown, Path<Row>>>[]
  ): OrderedStream<Row, Key, false>
  /** Sorts the rows. Ties keep their order, and nulls come last. */
  orderBy(...keys: Many<SortKey<Path<Row> | Expr<unknown, Path<Row>>>>): DataStream<Row>
  orderBy(...keys: Many<SortKey>): unknown {
    const list = keys.flatMap(orderKeys)
    if (list.length === 0) throw invalid('the sort keys', 'at least one column', keys)
    return this.derive({ op: 'orderBy', keys: list })
  }

  /** Keeps `count` rows, after skipping `offset`. */
  limit(count: number, offset = 0): DataStream<Row> {
    const fetch = checkInteger('the limit', count, 0)
    return this.derive({ op: 'limit', fetch, skip: checkInteger('the offset', offset, 0) })
  }

  /**
   * The first `k` rows in the order of `columns`. `descending` is one flag for all of them, or a flag for each.
   *
   * @example
   * ```ts
   * orders.topK(['total', 'id'], 10, [true, false])
   * ```
   */
  topK(columns: Some<Path<Row>>, k: number, descending: Some<boolean> = false): DataStream<Row> {
    const names = nameList('the sort keys', columns)
    const flags: unknown[] = Array.isArray(descending) ? descending : names.map(() => descending)
    if (flags.length !== names.length) throw invalid('descending', 'one flag for each column', descending)
    const keys = names.map((name, at) => ({ expr: columnNode(name), descending: checkFlag('descending', flags[at]) }))
    return this.derive({ op: 'orderBy', keys }).limit(checkInteger('k', k, 1))
  }

  /**
   * Rows picked at random, none twice: each with the chance `fraction`, or exactly `count` if there are that many.
   *
   * @example
   * ```ts
   * orders.sample({ fraction: 0.01, seed: 7 })
   * ```
   */
  sample(options: SampleOptions): DataStream<Row> {
    checkOptions(options, ['fraction', 'count', 'seed'])
    const { fraction, count, seed } = options
    if ((fraction === undefined) === (count === undefined)) {
      throw new QueryError('INVALID_ARGUMENT', 'sample takes either `fraction` or `count`')
    }
    return this.derive({
      op: 'sample',
      size:
        count === undefined
          ? { fraction: checkFraction('fraction', fraction) }
          : { count: checkInteger('count', count, 0) },
      seed: seed === undefined ? undefined : checkInteger('seed', seed, 0, MOST_SEED),
    })
  }

  #compared(op: string, other: unknown, options: SetOptions = {}): Derived {
    checkOptions(options, ['all'])
    const { step } = checkStream('the other stream', other, this.runtime)
    return this.derive({ op, other: step, all: checkFlag('all', options.all ?? false) })
  }
}
