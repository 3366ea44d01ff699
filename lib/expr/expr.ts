import { inspect } from 'node:util'

import { sortKeys } from '../arguments.js'
import { checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'
import type { Deferred, Known, ReadsOf, Strict, TypeOf } from '../types/deferred.js'
import type { SqlType } from '../types/schema.js'
import type { Double, LiteralType } from '../types/values.js'
import { AggregateMethods } from './aggregates.js'
import { DateMethods } from './dates.js'
import { ListMethods } from './lists.js'
import { type Literal, tagLiteral } from './literal.js'
import { type Fields, Node } from './node.js'
import { toSql } from './print.js'
import { TextMethods } from './text.js'

/** An expression, or a plain value, which becomes a literal. A string is text here: use `col` to name a column. */
export type Operand<Reads = any> = Expr<unknown, Reads> | Literal

/** A function of a value of type `Type` and of `Others`, which is null where one of them is. */
export type Applied<Result, Type, Reads, Others = never> = Expr<
  Strict<Result, Type | TypeOf<Others>>,
  Reads | ReadsOf<Others>
>

type Computed<Type, Reads, Other> = Expr<Deferred<'arithmetic', Type, TypeOf<Other>>, Reads | ReadsOf<Other>>

/** An expression whose type the signature of its maker states. */
export type Stated = Expr<never, never, never>

/** @internal */
export function operandNode(operand: Operand): Node {
  if (operand instanceof Expr) return operand.node
  if ((operand as { node?: unknown } | undefined)?.node instanceof Node) {
    throw new QueryError('INVALID_ARGUMENT', 'a generator cannot sit inside another expression', {
      hint: 'give it to select or withColumns, and use its columns in the next step',
    })
  }
  return lit(operand).node
}

/** @internal */
export function columnNode(column: string | Expr): Node {
  return (column instanceof Expr ? column : col(column)).node
}

/**
 * Sort keys in the form that crosses to Rust.
 * @internal
 */
export function orderKeys(keys: unknown): object[] {
  return sortKeys<string | Expr>(keys).map(({ key, descending }) => ({ expr: columnNode(key), descending }))
}

/** @internal */
export function apply(name: string, ...args: Operand[]): Stated {
  return new Expr({ op: 'call', name, args: args.map(operandNode) })
}

/**
 * A value to compute for each row. Start from {@link col} or {@link lit}; each method gives a new expression.
 * Meaning is SQL's: nulls propagate, overflow is an error, and decimals are exact.
 *
 * `Type` is its type, `Reads` the columns that it needs, and `Name` what `select` calls it. A bare `Expr` fits any stream.
 *
 * @example
 * ```ts
 * const net = col('price').mul(lit(1).sub(col('discount')))
 * items.filter(net.gt(100).and(col('state').isIn(['CA', 'OR'])))
 * ```
 */
export class Expr<out Type = unknown, out Reads = any, out Name = unknown> extends AggregateMethods<Type, Reads> {
  /** For the compiler only. */
  declare readonly '~types': { type: Type; reads: Reads; name: Name }

  /** @internal */
  readonly node: Node

  /** @internal */
  constructor(fields: Fields) {
    super()
    this.node = new Node(fields)
    Object.freeze(this)
  }

  /** Functions of text. */
  get str(): TextMethods<Type, Reads> {
    return new TextMethods(this)
  }

  /** Functions of dates, times and timestamps. */
  get dt(): DateMethods<Type, Reads> {
    return new DateMethods(this)
  }

  /** Functions of lists and maps. */
  get list(): ListMethods<Type, Reads> {
    return new ListMethods(this)
  }

  /** A field of a struct. That of a null struct is null. */
  field<Field extends string>(name: Field): Expr<Deferred<'field', Type, Field>, Reads> {
    return apply('struct_extract', this, checkText('a field name', name))
  }

  /** `+`. An integer added to a date counts days. */
  add<const Other extends Operand>(other: Other): Computed<Type, Reads, Other> {
    return apply('+', this, other)
  }

  /** `-`. Two dates differ by a number of days, and two timestamps by an interval. */
  sub<const Other extends Operand>(other: Other): Computed<Type, Reads, Other> {
    return apply('-', this, other)
  }

  /** `*`. A constant such as `0.5` is a decimal, so an integer times it is an exact decimal too. */
  mul<const Other extends Operand>(other: Other): Computed<Type, Reads, Other> {
    return apply('*', this, other)
  }

  /** `/`. Gives a double, even for integers: 7 by 2 is 3.5. */
  div<const Other extends Operand>(other: Other): Applied<Double, Type, Reads, Other> {
    return apply('/', this, other)
  }

  /** The remainder, which has the sign of this value. */
  mod<const Other extends Operand>(other: Other): Computed<Type, Reads, Other> {
    return apply('%', this, other)
  }

  /** This value to a power, as a double. */
  pow<const Other extends Operand>(exponent: Other): Applied<Double, Type, Reads, Other> {
    return apply('pow', this, exponent)
  }

  /** This value with the other sign. */
  neg(): Expr<Type, Reads> {
    return apply('-', this)
  }

  /** This value without its sign. */
  abs(): Expr<Type, Reads> {
    return apply('abs', this)
  }

  /** Rounds to `digits` places after the point, halves away from zero. */
  round(digits = 0): Expr<Type, Reads> {
    return apply('round', this, digits)
  }

  /** `=`. Null equals nothing, not even null: see {@link isNull} and {@link isNotDistinctFrom}. */
  eq<const Other extends Operand>(other: Other): Applied<boolean, Type, Reads, Other> {
    return apply('=', this, other)
  }

  /** `<>` */
  ne<const Other extends Operand>(other: Other): Applied<boolean, Type, Reads, Other> {
    return apply('<>', this, other)
  }

  /** `<` */
  lt<const Other extends Operand>(other: Other): Applied<boolean, Type, Reads, Other> {
    return apply('<', this, other)
  }

  /** `<=` */
  le<const Other extends Operand>(other: Other): Applied<boolean, Type, Reads, Other> {
    return apply('<=', this, other)
  }

  /** `>` */
  gt<const Other extends Operand>(other: Other): Applied<boolean, Type, Reads, Other> {
    return apply('>', this, other)
  }

  /** `>=` */
  ge<const Other extends Operand>(other: Other): Applied<boolean, Type, Reads, Other> {
    return apply('>=', this, other)
  }

  /** As {@link eq}, but null equals null, and the result is never null. */
  isNotDistinctFrom<const Other extends Operand>(other: Other): Expr<boolean, Reads | ReadsOf<Other>> {
    return apply('is not distinct from', this, other)
  }

  /** False if any is false, or else null if any is null. */
  and<const Others extends [Operand, ...Operand[]]>(...others: Others): Applied<boolean, Type, Reads, Others[number]> {
    return apply('and', this, ...others)
  }

  /** True if any is true, or else null if any is null. */
  or<const Others extends [Operand, ...Operand[]]>(...others: Others): Applied<boolean, Type, Reads, Others[number]> {
    return apply('or', this, ...others)
  }

  /** The opposite. That of null is null. */
  not(): Applied<boolean, Type, Reads> {
    return apply('not', this)
  }

  /** Whether this value is null. */
  isNull(): Expr<boolean, Reads> {
    return apply('is null', this)
  }

  /** Whether this value is anything but null. */
  isNotNull(): Expr<boolean, Reads> {
    return apply('is not null', this)
  }

  /** SQL's `IN`. */
  isIn<const Values extends readonly Operand[]>(values: Values): Applied<boolean, Type, Reads, Values[number]> {
    if (!Array.isArray(values)) throw invalid('the values of isIn', 'an array', values)
    return new Expr({ op: 'in', input: this.node, list: Array.from(values, operandNode) })
  }

  /** Both ends are included. */
  between<const Low extends Operand, const High extends Operand>(
    low: Low,
    high: High,
  ): Applied<boolean, Type, Reads, Low | High> {
    return new Expr({ op: 'between', input: this.node, low: operandNode(low), high: operandNode(high) })
  }

  /** This value, or `other` where it is null. */
  fillNull<const Other extends Operand>(
    other: Other,
  ): Expr<Deferred<'common', Deferred<'present', Type>, TypeOf<Other>>, Reads | ReadsOf<Other>> {
    return apply('coalesce', this, other)
  }

  /** Converts to a type as SQL spells it, such as `'decimal(10, 2)'`. A value that does not fit is an error. */
  cast<To extends string>(type: To): Applied<SqlType<To>, Type, Reads> {
    return new Expr({ op: 'cast', input: this.node, to: checkText('the type', type) })
  }

  /** As {@link cast}, but a value that does not fit becomes null. */
  tryCast<To extends string>(type: To): Expr<SqlType<To> | null, Reads> {
    return new Expr({ op: 'cast', input: this.node, to: checkText('the type', type), try: true })
  }

  /** Names the column that this expression gives in `select`. */
  alias<Alias extends string>(name: Alias): Expr<Type, Reads, Alias> {
    return new Expr({ op: 'alias', input: this.node, name: checkText('the alias', name) })
  }

  /** This expression as SQL text, without its alias. There, every dot in a column's name leads into a struct. */
  sql(): string {
    return toSql(this.node)
  }

  /** @internal */
  [inspect.custom](): string {
    try {
      return `Expr ${this.sql()}`
    } catch {
      return 'Expr (too large to show)'
    }
  }

  /** `col('a') > 1` would otherwise be a plain `false`. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return '[Expr]'
    throw new QueryError(
      'INVALID_ARGUMENT',
      "JavaScript's operators do not work on an expression: use .gt, .add and so on",
    )
  }
}

/** The expression that `col(path)` gives. */
export type Column<Path> = Expr<Deferred<'column', Path>, Known<Path>, Path>

/** The column of this name, whose case matters. Where there is none, dots lead into structs: `col('item.state')`. */
export function col<Path extends string>(name: Path): Column<Path> {
  return new Expr({ op: 'col', name: checkText('a column name', name) })
}

/** A constant. It is needed only to the left of an operator: `lit(1).sub(col('discount'))`. */
export function lit<const Constant extends Literal>(value: Constant): Expr<LiteralType<Constant>, never> {
  return new Expr({ op: 'lit', value: tagLiteral('a literal', value) })
}
