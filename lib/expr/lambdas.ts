// The higher-order functions. A lambda is called once, here, to build an expression, which may read other columns too.

import { checkCallback } from '../check.js'
import type { Deferred, ElementOf, ReadsOf, Strict, TypeOf } from '../types/deferred.js'
import type { Int64 } from '../types/values.js'
import { apply, col, type Column, Expr, type Operand, operandNode } from './expr.js'

/** A list, or the name of a column that holds one. */
export type Source = string | Expr

type AsExpr<List> = List extends string ? Column<List> : List
export type TypeOfSource<List> = TypeOf<AsExpr<List>>
export type ReadsOfSource<List> = ReadsOf<AsExpr<List>>

type Item<List> = Expr<ElementOf<TypeOfSource<List>>, never>
type Index = Expr<Int64, never>
type Over<List, Result, Body> = Expr<Strict<Result, TypeOfSource<List>>, ReadsOfSource<List> | ReadsOf<Body>>

/** @internal */
export const sourceExpr = (list: Source): Expr => (typeof list === 'string' ? col(list) : list)

/** No two parameters share an id, so one that is used outside its lambda is an error, and never another's value. */
let lastId = 0

/** Parameters past `least` are declared only if `build` takes them, as the engine has to compute them. */
function lambda(build: (...params: never[]) => Operand, least: number, most = least): Expr {
  checkCallback('the lambda', build)
  const ids = Array.from({ length: most }, () => (lastId = (lastId + 1) >>> 0))
  const body = operandNode(build(...(ids.map((id) => new Expr({ op: 'param', id })) as never[])))
  return new Expr({ op: 'lambda', params: build.length === least ? ids.slice(0, least) : ids, body })
}

/**
 * The elements for which `predicate` is true. `index` counts from 0.
 *
 * @example
 * ```ts
 * filter('items', (item) => item.field('price').gt(col('limit')))
 * ```
 */
export function filter<List extends Source, const Body extends Operand>(
  list: List,
  predicate: (element: Item<List>, index: Index) => Body,
): Expr<TypeOfSource<List>, ReadsOfSource<List> | ReadsOf<Body>> {
  return apply('filter', sourceExpr(list), lambda(predicate, 1, 2))
}

/** The list of what `map` gives for each element. `index` counts from 0. */
export function transform<List extends Source, const Body extends Operand>(
  list: List,
  map: (element: Item<List>, index: Index) => Body,
): Over<List, Deferred<'list', TypeOf<Body>>, Body> {
  return apply('transform', sourceExpr(list), lambda(map, 1, 2))
}

/** True if `predicate` is true for any element, or else null if it is null for any. False for an empty list. */
export function exists<List extends Source, const Body extends Operand>(
  list: List,
  predicate: (element: Item<List>) => Body,
): Over<List, Strict<boolean, TypeOf<Body>>, Body> {
  return apply('exists', sourceExpr(list), lambda(predicate, 1))
}

/** False if `predicate` is false for any element, or else null if it is null for any. True for an empty list. */
export function forall<List extends Source, const Body extends Operand>(
  list: List,
  predicate: (element: Item<List>) => Body,
): Over<List, Strict<boolean, TypeOf<Body>>, Body> {
  return apply('forall', sourceExpr(list), lambda(predicate, 1))
}

type Total<Initial, Body> = Deferred<'common', TypeOf<Initial>, TypeOf<Body>>

/**
 * Folds the elements from first to last, starting with `initial`, and gives the total to `finish`.
 *
 * @example
 * ```ts
 * aggregate('prices', 0, (total, price) => total.add(price))
 * ```
 */
export function aggregate<
  List extends Source,
  const Initial extends Operand,
  const Body extends Operand,
  const Result extends Operand = Expr<Total<Initial, Body>, never>,
>(
  list: List,
  initial: Initial,
  step: (total: Expr<TypeOf<Initial>, never>, element: Item<List>) => Body,
  finish?: (total: Expr<Total<Initial, Body>, never>) => Result,
): Over<List, TypeOf<Result>, Initial | Body | Result> {
  const last = finish === undefined ? [] : [lambda(finish, 1)]
  return apply('aggregate', sourceExpr(list), initial, lambda(step, 2), ...last)
}
