// What `agg` takes, and the columns that it gives.

import type { Some } from '../arguments.js'
import { checkChoice, checkEntries } from '../check.js'
import { invalid } from '../error.js'
import { apply, col, Expr } from '../expr/expr.js'
import type { Node } from '../expr/node.js'
import type { At, Known, Resolve, Typed } from '../types/deferred.js'
import type { FromPairs, Items, Name, OrMissing, PairsOf, Path } from '../types/rows.js'
import type { Double, Int64, NullOf, Sum } from '../types/values.js'

const AGGREGATES = ['min', 'max', 'sum', 'avg', 'mean', 'count'] as const

export type Aggregate = (typeof AGGREGATES)[number]

/**
 * A column with one aggregate or several gives `<column>_<aggregate>`, and `'*': 'count'` gives `count`.
 * Any name with an expression, such as `revenue: col('price').mul(col('quantity')).sum()`, gives that name.
 */
export type AggSpec<Row = Record<string, unknown>> = Readonly<
  Record<string, Some<Aggregate> | Expr<unknown, Path<Row>>>
>

/** Refuses an aggregate of what is not a column. */
export type OfColumns<Row, Spec> = {
  readonly [Key in keyof Spec]: Spec[Key] extends Typed ? unknown : Known<Key> extends Name<Row> ? unknown : OfRows<Key>
}
type OfRows<Key> = Key extends '*' ? Some<'count'> : never

/** The type of the aggregate `Function` of a `Type`. `Empty` is `null` where it may get no rows. */
export type AggregateType<Function, Type, Empty> = Function extends 'count'
  ? Int64
  : Empty | (Function extends 'sum' ? Sum<Type> : Function extends 'avg' | 'mean' ? Double | NullOf<Type> : Type)

type Outputs<Row, Key, Given, Empty> =
  Given extends Typed<infer Type>
    ? [Key, Resolve<Type, Row, Empty>]
    : Key extends '*'
      ? ['count', Int64]
      : [string extends Key ? string : `${Key & string}_${Given & string}`, AggregateType<Given, At<Row, Key>, Empty>]

/** Without keys there is one row, even of no input. `Missing` is `null` where some rows lack keys, as subtotals do. */
export type Aggregated<Row, Keys, Spec, Missing = never> = FromPairs<
  | OrMissing<PairsOf<Row, Keys>, Missing>
  | { [Key in keyof Spec]: Outputs<Row, Key, Items<Spec[Key]>, [Keys] extends [never] ? null : Missing> }[keyof Spec]
>

export function aggregateOf(column: string, name: unknown): Expr {
  if (column === '*') return apply(checkChoice("the aggregate of '*'", name, ['count']))
  return apply(checkChoice(`the aggregate of "${column}"`, name, AGGREGATES), col(column))
}

export function aggregates(spec: AggSpec): [string, Node][] {
  const named = checkEntries('the aggregates', spec).flatMap(([key, given]): [string, Node][] => {
    if (given instanceof Expr) return [[key, given.node]]
    return [given].flat().map((name) => {
      const { node } = aggregateOf(key, name)
      return [key === '*' ? name : `${key}_${name}`, node]
    })
  })
  if (named.length === 0) throw invalid('the aggregates', 'at least one', spec)
  return named
}
