// What stream methods do to a row type. A row type with an index signature is untyped: it accepts any name.

import type { Row as AnyRow } from '../result/objects.js'
import type { At, Element, Known, Resolve, Typed } from './deferred.js'
import type { Common, Int64, MarkOf, Present } from './values.js'

export type { AnyRow }

/** A column of `Row`. */
export type Name<Row> = keyof Row & string

type Leaf = string | number | bigint | boolean | Date | ArrayBufferView | readonly unknown[] | null | undefined

type Nested<Column extends string, Type, Depth extends 0[]> = Type extends Leaf
  ? never
  : `${Column}.${unknown extends Type ? string : Depth['length'] extends 4 ? string : Path<Type, [...Depth, 0]>}`

/** A column of `Row`, or a field within one, such as `'item.state'`. */
export type Path<Row, Depth extends 0[] = []> = string extends keyof Row
  ? string
  : { [Column in Name<Row>]: Column | Nested<Column, Row[Column], Depth> }[Name<Row>]

export type Pair = [name: string, type: unknown]

export type PairsOf<Row, Names = Name<Row>> = Names extends string ? PairOf<Names, At<Row, Names>> : never
type PairOf<Column, Type> = [Column, Type]

/** A column whose name is not known here makes the row untyped. */
export type FromPairs<Pairs> = [Pairs] extends [infer All extends Pair]
  ? string extends All[0]
    ? AnyRow
    : { [Each in All as Each[0]]: Each[1] }
  : never

/**
 * The same row type, made anew from its names and types. Otherwise each step's type would hold the one before it, and
 * the compiler would go through the whole chain at every step.
 */
export type Flat<Row> = FromPairs<PairsOf<Row>>

export type Without<Row, Names> = string extends keyof Row ? AnyRow : Omit<Row, Names & string>

export type Only<Row, Names> = FromPairs<PairsOf<Row, Names>>

export type Nullable<Row> = { [Column in keyof Row]: Row[Column] | null }

/** `Row` with the columns of `Added`, which replace those of the same names. */
export type Merge<Row, Added> = FromPairs<PairsOf<Row, Exclude<Name<Row>, Known<keyof Added>>> | PairsOf<Added>>

export type Renamed<Row, Names> = string extends keyof Names
  ? AnyRow
  : FromPairs<
      | PairsOf<Without<Row, keyof Names>>
      | { [Old in keyof Names]: PairOf<Names[Old] & string, At<Row, Old>> }[keyof Names]
    >

/** Refuses the keys of `Given` that are not `Allowed`, which a generic parameter would let through. */
export type NoOthers<Given, Allowed> = { readonly [Key in Exclude<Known<Name<Given>>, Allowed>]: never }

/** The items of one name or a list of them. */
export type Items<Given> = Given extends readonly (infer Item)[] ? Item : Given

export type GeneratorKind = 'explode' | 'posexplode' | 'inline'

/** What the compiler knows of a generator. `Missing` is `null` for the outer ones. */
export interface Generating<
  Kind = GeneratorKind,
  List = unknown,
  Missing = null,
  Reads = any,
  Names = readonly string[],
> {
  readonly '~generates': { kind: Kind; list: List; missing: Missing; reads: Reads; names: Names }
}

type Exploded<List> =
  MarkOf<List, 'list'> extends 'map'
    ? [['key', At<Element<List>, 'key'>], ['value', At<Element<List>, 'value'>]]
    : [['col', Element<List>]]

type Aliased<Pairs extends Pair[], Names extends readonly string[]> = Names extends readonly []
  ? Pairs[number]
  : { [At in keyof Names]: [Names[At], At extends keyof Pairs ? (Pairs[At] & Pair)[1] : unknown] }[number]

type Fields<Struct> = unknown extends Struct
  ? [string, unknown]
  : { [Field in Name<Present<Struct>>]: [Field, At<Struct, Field>] }[Name<Present<Struct>>]

/** The order of a struct's fields is not known here, nor whether an untyped column is a list or a map. */
type Outputs<Kind, List, Names extends readonly string[]> = Kind extends 'inline'
  ? Names extends readonly []
    ? Fields<Element<List>>
    : Aliased<[], Names>
  : [unknown, Names] extends [List, readonly []]
    ? [string, unknown]
    : Aliased<Kind extends 'posexplode' ? [['pos', Int64], ...Exploded<List>] : Exploded<List>, Names>

export type OrMissing<Pairs, Missing> = Pairs extends Pair ? [Pairs[0], Pairs[1] | Missing] : never

/** The name and type of each column that a generator gives. */
export type Generated<Generator, Row> =
  Generator extends Generating<infer Kind, infer List, infer Missing, any, infer Names extends readonly string[]>
    ? OrMissing<Outputs<Kind, Present<Resolve<List, Row>>, Names>, Missing>
    : never

type Output<Item, Row> = Item extends string
  ? [Item, At<Row, Item>]
  : Item extends Typed<infer Type, any, infer Name>
    ? [Name & string, Resolve<Type, Row>]
    : Generated<Item, Row>

export type Selected<Row, Item> = FromPairs<Output<Item, Row>>

export type United<Row, Other> = string extends keyof Row
  ? AnyRow
  : Flat<{ [Column in keyof Row]: Common<Row[Column], At<Other, Column>> }>

/** What a JavaScript function gets of `Row`: the columns `Names`, or all if there are none. */
export type Needed<Row, Names> = [Names] extends [never] ? Row : Only<Row, Names & string>
