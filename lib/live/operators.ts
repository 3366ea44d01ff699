// The methods that a table and a proxy share. Each gives a new one at once, and throws at once for a bad name or type.

import { type Many, nameList, optionalNames, type Some, type SortKey, sortKeys } from '../arguments.js'
import { checkFlag, checkInteger, checkOptions } from '../check.js'
import { agg, Aggregation, aggregatesOf, type Reduction } from './aggregations.js'
import type { Operation } from './driver.js'
import { conditionPlan, definitionPlans, type Definitions, type Formula } from './formula/index.js'
import { Held } from './held.js'
import { asOfJoin, type Names, naturalJoin, pairs, type Sides } from './matches.js'

export interface UngroupOptions {
  /** Pads the shorter arrays of a row with nulls. Otherwise they are an error. */
  nullFill?: boolean
}

/** `Result` is what each method gives, and `Right` what it takes as a second table. */
export abstract class Operators<Result, Right> extends Held {
  /**
   * Of the columns.
   * @internal
   */
  abstract get names(): readonly string[]
  /** @internal */
  abstract checkRight(right: unknown): Operators<unknown, unknown>
  /** @internal */
  abstract derive(operation: Operation, right?: Right): Result

  /**
   * Adds columns, or replaces them in place. Each formula sees those before it. A value is computed once, and stored.
   *
   * @example
   * ```ts
   * trades.update('Value = Price * Size', 'IsLarge = Value > 1e6')
   * trades.update({ Value: col('Price').mul(col('Size')) })
   * ```
   */
  update(...formulas: Definitions[]): Result {
    return this.derive({ op: 'select', formulas: definitionPlans(formulas, this.names), keep: true })
  }

  /** As {@link update}, but with only the columns that it names or defines. With no formulas, all columns. */
  select(...formulas: Definitions[]): Result {
    const plans = definitionPlans(formulas, this.names)
    return this.derive({ op: 'select', formulas: plans, keep: plans.length === 0 })
  }

  /** The same as {@link select}. */
  view(...formulas: Definitions[]): Result {
    return this.select(...formulas)
  }

  /**
   * The rows for which every condition is true.
   *
   * @example
   * ```ts
   * trades.where('Sym == `AAPL`', 'Size >= 100')
   * ```
   */
  where(...conditions: Many<Formula>): Result {
    return this.derive({ op: 'where', condition: conditionPlan(conditions, this.names) })
  }

  /** The rows whose `columns` are among those of `set`. Null matches null. */
  whereIn(set: Right, columns: Names): Result {
    return this.#whereIn(set, columns, false)
  }

  /** The rows that {@link whereIn} leaves out. */
  whereNotIn(set: Right, columns: Names): Result {
    return this.#whereIn(set, columns, true)
  }

  /** The first `rows` rows. */
  head(rows: number): Result {
    return this.derive({ op: 'head', rows: checkInteger('the number of rows', rows, 0) })
  }

  /** The last `rows` rows. */
  tail(rows: number): Result {
    return this.derive({ op: 'tail', rows: checkInteger('the number of rows', rows, 0) })
  }

  /**
   * A stable sort, with nulls last.
   *
   * @example
   * ```ts
   * trades.sort('Sym', ['Price', 'desc'])
   * ```
   */
  sort(...columns: Many<SortKey<string>>): Result {
    const keys = columns.flatMap(sortKeys<string>)
    const names = nameList(
      'the columns to sort by',
      keys.map(({ key }) => key),
    )
    return this.derive({ op: 'sort', by: names.map((name, at) => [name, keys[at]!.descending]) })
  }

  /** As {@link sort}, with every column descending. */
  sortDescending(...columns: Names[]): Result {
    return this.derive({ op: 'sort', by: nameList('the columns to sort by', columns).map((name) => [name, true]) })
  }

  /** Each combination of these columns, by default all, once. They are in order of first appearance. */
  selectDistinct(...columns: Names[]): Result {
    return this.aggBy([], columns.length > 0 ? nameList('the columns', columns) : this.names)
  }

  /**
   * Each row with the one row of `right` that matches it, or with nulls. A second match fails the table.
   * `joins` lists the right columns to bring: by default, all but those named like a left match column.
   */
  naturalJoin(right: Right, on: Names, joins?: Names): Result {
    return this.derive(naturalJoin(on, joins, this.#sides(right)), right)
  }

  /**
   * Each row with the right row of equal keys whose stamp is the greatest that is no later. The stamp is the last of
   * `on`, and `'T > U'` passes over equal ones. Of equal right stamps the last wins. Neither side need be sorted.
   *
   * @example
   * ```ts
   * trades.aj(quotes, ['Sym', 'Timestamp'], ['Bid', 'QuotedAt = Timestamp'])
   * ```
   */
  aj(right: Right, on: Names, joins?: Names): Result {
    return this.derive(asOfJoin('aj', on, joins, this.#sides(right)), right)
  }

  /** As {@link aj}, with the least stamp that is no earlier, or with `'T < U'` later. Of equal ones the first wins. */
  raj(right: Right, on: Names, joins?: Names): Result {
    return this.derive(asOfJoin('raj', on, joins, this.#sides(right)), right)
  }

  /** A row for each key, in which every other column is an array of its values. */
  groupBy(...keys: Names[]): Result {
    return this.#reduceAll('group', keys)
  }

  /** A row for each element of these arrays, side by side. By default they are all of the table's arrays. */
  ungroup(columns?: Names, options: UngroupOptions = {}): Result {
    checkOptions(options, ['nullFill'])
    const nullFill = checkFlag('nullFill', options.nullFill ?? false)
    return this.derive({ op: 'ungroup', columns: columns && nameList('the columns to ungroup', columns), nullFill })
  }

  /**
   * A row for each key, in order of first appearance, with these aggregates. Those of a blink table cover all its cycles.
   *
   * @example
   * ```ts
   * trades.aggBy([agg.count('Trades'), agg.avg('Mean = Price')], 'Sym')
   * ```
   */
  aggBy(aggregates: Some<Aggregation>, ...keys: Names[]): Result {
    const operation = { keys: optionalNames(keys.flat()), aggregates: aggregatesOf(aggregates, this.names) }
    return this.derive({ op: 'aggregate', ...operation })
  }

  /** The number of rows of each key, as the column `name`. */
  countBy(name: string, ...keys: Names[]): Result {
    return this.aggBy(agg.count(name), ...keys)
  }

  /** The sum of every other column, for each key. */
  sumBy(...keys: Names[]): Result {
    return this.#reduceAll('sum', keys)
  }

  /** The mean of every other column, for each key. */
  avgBy(...keys: Names[]): Result {
    return this.#reduceAll('avg', keys)
  }

  /** The least value of every other column, for each key. */
  minBy(...keys: Names[]): Result {
    return this.#reduceAll('min', keys)
  }

  /** The greatest value of every other column, for each key. */
  maxBy(...keys: Names[]): Result {
    return this.#reduceAll('max', keys)
  }

  /** The first row of each key. */
  firstBy(...keys: Names[]): Result {
    return this.#reduceAll('first', keys)
  }

  /** The last row of each key. */
  lastBy(...keys: Names[]): Result {
    return this.#reduceAll('last', keys)
  }

  /** The sample standard deviation of every other column, for each key. */
  stdBy(...keys: Names[]): Result {
    return this.#reduceAll('std', keys)
  }

  #reduceAll(reduction: Reduction, given: Names[]): Result {
    const keys = optionalNames(given.flat())
    const others = this.names.filter((name) => !keys.includes(name))
    return this.aggBy(new Aggregation(reduction, others), keys)
  }

  #whereIn(set: Right, columns: Names, negated: boolean): Result {
    const [names] = this.#sides(set)
    return this.derive({ op: 'whereIn', on: pairs(nameList('the columns to match', columns), names), negated }, set)
  }

  #sides(right: Right): Sides {
    return [this.names, this.checkRight(right).names]
  }
}
