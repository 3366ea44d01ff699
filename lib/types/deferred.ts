// `col('x')` is written before it meets a stream, so an expression's type is a recipe, which a row type resolves.

import type { Arithmetic, Common, LiteralType, NullOf, Present, Sum } from './values.js'

/** A type to be worked out by the rule of this name, in {@link Rules}. */
export interface Deferred<Rule extends string, A, B = never> {
  readonly '~rule': Rule
  readonly a: A
  readonly b: B
}

/** `Result`, or null where one of `Inputs` is. */
export type Strict<Result, Inputs> = Deferred<'strict', Result, Inputs>

export type ElementOf<List> = Deferred<'element', List>

/** The one type that all of `Types` are brought to. */
export type CommonOf<Types extends readonly unknown[]> = Types extends readonly [infer Only]
  ? Only
  : Types extends readonly [infer First, ...infer Rest]
    ? Deferred<'common', First, CommonOf<Rest>>
    : Deferred<'common', Types[number], Types[number]>

/** What the compiler knows of an expression. */
export interface Typed<Type = unknown, Reads = any, Name = unknown> {
  readonly '~types': { type: Type; reads: Reads; name: Name }
}

export type TypeOf<Operand> = Operand extends Typed ? Operand['~types']['type'] : LiteralType<Operand>
export type TypesOf<Operands extends readonly unknown[]> = { [At in keyof Operands]: TypeOf<Operands[At]> }
export type ReadsOf<Operand> = Operand extends Typed ? Operand['~types']['reads'] : never

/** A name that is not known until run time is checked then. */
export type Known<Name> = string extends Name ? never : Name

type Member<Struct, Name> = unknown extends Struct
  ? unknown
  : Struct extends null | undefined
    ? null
    : Name extends keyof Struct
      ? Present<Struct[Name]> | NullOf<Struct[Name]>
      : unknown

/** The type of the column `Path` of `Row`, where dots lead into structs. */
export type At<Row, Path> = Path extends `${infer Head}.${infer Rest}`
  ? Path extends keyof Row
    ? Member<Row, Path>
    : At<Member<Row, Head>, Rest>
  : Member<Row, Path>

export type Element<List> = unknown extends List ? unknown : List extends readonly (infer Item)[] ? Item : never

interface Rules<A, B, Empty> {
  strict: A | NullOf<B>
  present: Present<A>
  common: Common<A, B>
  arithmetic: Arithmetic<A, B>
  field: Member<A, B>
  element: Element<A>
  list: A[]
  sum: Sum<A>
  aggregate: A | Empty
}

/** The compiler gives up on deep recursion with an error, so a recipe that is nested further than this is `unknown`. */
type MostDepth = 24

/** The type that `Type` has over `Row`. `Empty` is `null` where an aggregate may get no rows. */
export type Resolve<Type, Row, Empty = null, Depth extends 0[] = []> =
  Type extends Deferred<infer Rule, infer A, infer B>
    ? Rule extends 'column'
      ? At<Row, A>
      : Depth['length'] extends MostDepth
        ? unknown
        : Rule extends 'filtered' | 'inhabited'
          ? Resolve<A, Row, Rule extends 'filtered' ? null : never, [...Depth, 0]>
          : Rule extends 'struct'
            ? { -readonly [Name in keyof A]: Resolve<A[Name], Row, Empty, [...Depth, 0]> }
            : Rules<Resolve<A, Row, Empty, [...Depth, 0]>, Resolve<B, Row, Empty, [...Depth, 0]>, Empty>[Rule &
                keyof Rules<A, B, Empty>]
    : Type
