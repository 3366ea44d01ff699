// What `aggBy` computes.

import { nameList, type Some } from '../arguments.js'
import { checkText } from '../check.js'
import { invalid } from '../error.js'
import { type Names, pairs } from './matches.js'

export type Reduction = 'sum' | 'avg' | 'min' | 'max' | 'first' | 'last' | 'std' | 'group'

/** One or more aggregate columns. {@link agg} makes them. */
export class Aggregation {
  /** @internal */
  constructor(
    /** @internal */
    readonly of: Reduction | 'count',
    /** @internal */
    readonly entries: readonly string[],
  ) {}
}

const reducing =
  (of: Reduction) =>
  (...columns: Names[]) =>
    new Aggregation(of, nameList(`the columns of agg.${of}`, columns))

/**
 * Each takes columns as `'Price'` or `'Total = Price'`. Types and nulls are as in SQL's aggregates.
 *
 * @example
 * ```ts
 * trades.aggBy([agg.count('Trades'), agg.sum('Volume = Size'), agg.last('Price')], 'Sym')
 * ```
 */
export const agg = {
  /** The number of rows, under this name. */
  count: (name: string) => new Aggregation('count', [checkText('the name of the count', name)]),
  sum: reducing('sum'),
  avg: reducing('avg'),
  min: reducing('min'),
  max: reducing('max'),
  /** The value of the first row, even if it is null. */
  first: reducing('first'),
  /** The value of the last row, even if it is null. */
  last: reducing('last'),
  /** The standard deviation of a sample. */
  std: reducing('std'),
  /** All values, as an array in the order of the rows. */
  group: reducing('group'),
}

/** In the form that crosses to Rust. `columns` are those of the table. */
export function aggregatesOf(given: Some<Aggregation>, columns: readonly string[]): object[] {
  return [given].flat().flatMap((item): object[] => {
    if (!(item instanceof Aggregation)) throw invalid('an aggregate', "made by agg, as agg.sum('Size') is", item)
    const { of, entries } = item
    if (of === 'count') return [{ name: entries[0], of }]
    return pairs(entries, columns).map(([name, column]) => ({ name, of: { [of]: column } }))
  })
}
