// The types of columns, and what they become in JavaScript. Everything in this folder exists for the compiler alone.

/** A plain value is assignable to a marked one, so marks never get in the way of using a result. */
type Marked<Value, Mark> = Value & { readonly '~sql'?: Mark }

/** An integer of at most 32 bits. */
export type Int = Marked<number, 'int'>
/** An integer of 64 bits or more: a `bigint` under `{ int64: 'bigint' }`. */
export type Int64 = Marked<number, 'int64'>
/** A `FLOAT` or `DOUBLE`. */
export type Double = Marked<number, 'double'>
/** A `DECIMAL`: a `number` under `{ decimal: 'number' }`. */
export type Decimal = Marked<string, 'decimal'>
/** A `DATE` or a timestamp: a `Date` under `{ timestamp: 'date' }`. */
export type Timestamp = Marked<string, 'timestamp'>
/** A `MAP`, which JavaScript gets as an array of its entries. */
export type MapOf<Key, Value> = Marked<{ key: Key; value: Value }[], 'map'>

export type MarkOf<T, Otherwise> = '~sql' extends keyof T ? NonNullable<T['~sql' & keyof T]> : Otherwise

/** A plain `number` may be of any type that gives numbers, and a plain `string` is text. */
export type KindOf<T> = T extends number
  ? MarkOf<T, 'int' | 'int64' | 'double'>
  : T extends string
    ? MarkOf<T, 'text'>
    : T extends bigint
      ? 'int64'
      : T extends Date
        ? 'timestamp'
        : 'other'

/** The option `Name`, or `Default` where it may be absent. */
export type Option<Options, Name, Default = never> = Name extends keyof Options
  ? Exclude<Options[Name], undefined> | (undefined extends Options[Name] ? Default : never)
  : Default

interface Settings {
  number: number
  bigint: bigint
  string: string
  date: Date
}

type Chosen<Options, Name, Default> = Settings[Option<Options, Name, Default> & keyof Settings]

type Scalar<T, Kind, Options> = Kind extends 'int64'
  ? Chosen<Options, 'int64', 'number'>
  : Kind extends 'decimal'
    ? Chosen<Options, 'decimal', 'string'>
    : Kind extends 'timestamp'
      ? Chosen<Options, 'timestamp', 'string'>
      : Kind extends 'text'
        ? T
        : number

/** What JavaScript gets for a column, or a whole row, of type `T` under the value options `Options`. */
export type Value<T, Options = {}> = unknown extends T
  ? unknown
  : T extends number | string | bigint | Date
    ? Scalar<T, KindOf<T>, Options>
    : T extends undefined
      ? null
      : T extends boolean | null | Uint8Array
        ? T
        : T extends readonly (infer Element)[]
          ? Value<Element, Options>[]
          : { -readonly [Name in keyof Required<T>]: Value<T[Name], Options> }

/** `null` if a value of type `T` may be null. */
export type NullOf<T> = unknown extends T ? null : T extends null | undefined ? null : never

export type Present<T> = Exclude<T, null | undefined>

interface Numbers {
  int: Int
  int64: Int64
  decimal: Decimal
  double: Double
}

/** For each kind of number, those that it absorbs. */
interface Absorbed {
  int: never
  int64: 'int'
  decimal: 'int' | 'int64'
  double: 'int' | 'int64' | 'decimal'
}

type Wider<A, B> = A extends keyof Numbers
  ? B extends keyof Numbers
    ? Numbers[B extends Absorbed[A] ? A : B]
    : never
  : never

type AreNumbers<T> = [KindOf<T>] extends [keyof Numbers] ? true : false

/** The one type that values of `A` and of `B` are brought to. */
export type Common<A, B> = unknown extends A | B
  ? unknown
  : [Present<A>] extends [never]
    ? A | B
    : [Present<B>] extends [never]
      ? A | B
      : AreNumbers<Present<A | B>> extends true
        ? Wider<KindOf<A>, KindOf<B>> | NullOf<A | B>
        : A | B

/** The type of `A + B` and its kin. Two dates differ by a number of days, and two timestamps by an interval. */
export type Arithmetic<A, B> = unknown extends A | B
  ? unknown
  : | NullOf<A | B>
    | (AreNumbers<Present<A | B>> extends true
        ? Wider<KindOf<A>, KindOf<B>>
        : 'timestamp' extends KindOf<A> & KindOf<B>
          ? Int64 | string
          : 'timestamp' extends KindOf<A | B>
            ? Timestamp
            : unknown)

export type Sum<T> = unknown extends T ? unknown : Wider<KindOf<T>, 'int64'> | NullOf<T>

type TenCharacters = `${any}${any}${any}${any}${any}${any}${any}${any}${any}${any}${string}`

type Significant<Digits> = Digits extends `${'-' | '0'}${infer Rest}` ? Significant<Rest> : Digits

type NumberLiteral<Digits> = Digits extends `${string}e${string}`
  ? Double
  : Digits extends `${infer Whole}.${infer Fraction}`
    ? Significant<`${Whole}${Fraction}`> extends `${any}${any}${any}${any}${any}${any}${TenCharacters}`
      ? Double
      : Decimal
    : Digits extends TenCharacters
      ? Int | Int64
      : Int

/** The type of a constant. A number binds as it prints, so one that is not known here may be a decimal. */
export type LiteralType<T> = T extends number
  ? number extends T
    ? number | Decimal
    : NumberLiteral<`${T}`>
  : T extends bigint
    ? Int64
    : T extends string
      ? string
      : T extends boolean
        ? boolean
        : T extends Date
          ? Timestamp
          : T extends readonly (infer Element)[]
            ? LiteralType<Element>[]
            : T

type TypedArrayElement<T> = T extends Float32Array | Float64Array
  ? Double
  : T extends BigInt64Array | BigUint64Array
    ? Int64
    : Int

/** The type of the column that JavaScript values of type `T` make. */
export type Imported<T> = unknown extends T
  ? unknown
  : T extends undefined
    ? null
    : T extends bigint
      ? Int64
      : T extends Date
        ? Timestamp
        : T extends number | string | boolean | null | Uint8Array
          ? T
          : T extends ReadonlyMap<infer Key, infer Item>
            ? MapOf<Imported<Key>, Imported<Item>>
            : T extends ArrayBufferView
              ? TypedArrayElement<T>[]
              : T extends readonly (infer Element)[]
                ? Imported<Element>[]
                : ImportedRow<T>

type KeysOfAny<T> = T extends unknown ? keyof T : never
type ValueOfAny<T, Name> = T extends unknown ? (Name extends keyof T ? T[Name] : null) : never

/** The row type of objects of type `T`. A key that some of them lack is null there. */
export type ImportedRow<T> = [KeysOfAny<T>] extends [never]
  ? Record<string, unknown>
  : { [Name in KeysOfAny<T> & string]: Imported<ValueOfAny<T, Name>> } & {}

/** The row type of an object of arrays. */
export type ImportedColumns<Columns> = {
  -readonly [Name in keyof Columns]: Columns[Name] extends readonly (infer Element)[]
    ? Imported<Element>
    : Columns[Name] extends ArrayBufferView
      ? TypedArrayElement<Columns[Name]>
      : unknown
} & {}
