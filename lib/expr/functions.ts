// Expressions that are made of several others.

import { checkEntries, checkText } from '../check.js'
import type { CommonOf, Deferred, ReadsOf, TypeOf, TypesOf } from '../types/deferred.js'
import type { Int64 } from '../types/values.js'
import { apply, Expr, type Operand, operandNode } from './expr.js'
import type { Fields, Node } from './node.js'

/** SQL's `CASE`. Until {@link otherwise}, it is null where no condition is true. */
export class Case<out Type, out Reads> extends Expr<Type | null, Reads> {
  /** Adds a branch, for rows that no earlier one took. */
  when<Other, const Result extends Operand>(
    condition: Expr<unknown, Other>,
    result: Result,
  ): Case<Deferred<'common', Type, TypeOf<Result>>, Reads | Other | ReadsOf<Result>> {
    return new Case(withBranch(this.node.fields.branches as Node[][], condition, result))
  }

  /** The result for rows that no branch took. */
  otherwise<const Result extends Operand>(
    result: Result,
  ): Expr<Deferred<'common', Type, TypeOf<Result>>, Reads | ReadsOf<Result>> {
    return new Expr({ ...this.node.fields, otherwise: operandNode(result) })
  }
}

function withBranch(branches: Node[][], condition: Expr, result: Operand): Fields {
  return { op: 'case', branches: [...branches, [operandNode(condition), operandNode(result)]] }
}

/**
 * `result` where `condition` is true. A branch is computed only for the rows that take it.
 *
 * @example
 * ```ts
 * when(col('total').gt(1000), 'large').when(col('total').gt(100), 'medium').otherwise('small')
 * ```
 */
export function when<Reads, const Result extends Operand>(
  condition: Expr<unknown, Reads>,
  result: Result,
): Case<TypeOf<Result>, Reads | ReadsOf<Result>> {
  return new Case(withBranch([], condition, result))
}

type FirstPresent<Types extends readonly unknown[]> = Types extends readonly [
  infer First,
  ...infer Rest extends [unknown, ...unknown[]],
]
  ? Deferred<'common', Deferred<'present', First>, FirstPresent<Rest>>
  : CommonOf<Types>

/** The first of `values` that is not null. */
export function coalesce<const Values extends Operand[]>(
  ...values: Values
): Expr<FirstPresent<TypesOf<Values>>, ReadsOf<Values[number]>> {
  return apply('coalesce', ...values)
}

/** The number of rows, for `agg`. */
export function count(): Expr<Int64, never> {
  return apply('count')
}

/** A list of these values, brought to one type. */
export function list<const Values extends Operand[]>(
  ...values: Values
): Expr<Deferred<'list', CommonOf<TypesOf<Values>>>, ReadsOf<Values[number]>> {
  return apply('list_value', ...values)
}

/** A struct of these fields: `struct({ x: col('a'), y: 1 })`. */
export function struct<const Members extends Readonly<Record<string, Operand>>>(
  fields: Members,
): Expr<Deferred<'struct', { [Name in keyof Members]: TypeOf<Members[Name]> }>, ReadsOf<Members[keyof Members]>> {
  const members = checkEntries<Operand>('the fields', fields)
  return new Expr({ op: 'struct', fields: members.map(([name, value]) => [name, operandNode(value)]) })
}

/**
 * Any SQL function or aggregate by its name, registered ones included. `cast` gives the result a type.
 *
 * @example
 * ```ts
 * call('greatest', col('a'), col('b'), 0)
 * ```
 */
export function call<const Args extends Operand[]>(name: string, ...args: Args): Expr<unknown, ReadsOf<Args[number]>> {
  return apply(checkText('a function name', name), ...args)
}
