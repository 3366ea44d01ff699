// The engine follows a stream's key through its steps. These types have the compiler follow it too.

import type { Many, Some } from '../arguments.js'
import type { Expr } from '../expr/expr.js'
import type { Literal } from '../expr/literal.js'
import type { At, Deferred, Known, Typed } from '../types/deferred.js'
import type { AnyRow, Flat, Items, Merge, Name, NoOthers, Path, Renamed, Selected, Without } from '../types/rows.js'
import type { Common, KindOf, LiteralType, Option } from '../types/values.js'
import type { DataStream } from './data-stream.js'
import type { Added, ColumnOptions, Definition } from './definitions.js'
import type { Clipped, Range, Selectable } from './methods/columns.js'

export interface ShiftOptions<Names extends string = string> {
  /** Values move only among rows that are equal in these. */
  by?: Some<Names>
  /** What moves. By default, every column but the stream's key and `by`. */
  columns?: Some<Names>
  /** What a row gets that has none to take from: one value for all columns, or one for each. Null by default. */
  fillValue?: Literal | { readonly [Column in Names]?: Literal }
}

type Fill<Given, Column> = Given extends Literal ? LiteralType<Given> : LiteralType<Option<Given, Column, null>>

/** Text is read as a value of the column's type. */
type Filled<Type, With> = KindOf<With> extends 'text' ? Type : Common<Type, With>

type Shifted<Row, Key, Options> = Merge<
  Row,
  {
    [
      Column in Items<Option<Options, 'columns', Exclude<Name<Row>, Key | Items<Option<Options, 'by'>>>>> & string
    ]: Filled<At<Row, Column>, Fill<Option<Options, 'fillValue', null>, Column>>
  }
>

/** What `select` calls the column `Key`, if `Item` passes it on. */
type SelectedAs<Item, Key> = Item extends string
  ? Key & Item
  : Item extends Typed<Deferred<'column', infer Column>, any, infer Alias>
    ? [Key & Column] extends [never]
      ? never
      : Alias
    : never

/** A stream that ascends by `Key`. If that is gone, it is a plain stream, or an error if the order was `Asserted`. */
export type Keyed<Row extends object, Key, Asserted> = [Key] extends [never]
  ? [Asserted] extends [true]
    ? never
    : DataStream<Row>
  : OrderedStream<Row, Key & string, Asserted & boolean>

/** What the compiler knows of a stream's order. */
export interface Ordering<Key = string, Asserted = boolean> {
  readonly '~order': { key: Key; asserted: Asserted }
}

/**
 * A stream whose rows ascend by the column `Key`, which is followed through its steps. If the order was `Asserted`, by
 * `assertSorted` or a sorted reader, it is an error to drop or replace the key. After a sort, that only ends the order.
 */
export type OrderedStream<
  Row extends object = any,
  Key extends string = string,
  Asserted extends boolean = boolean,
> = OrderedMethods<Row, Key, Asserted> & DataStream<Row>

/** `shift`, and the methods of `DataStream` that keep the order, with that in their results. */
export interface OrderedMethods<
  /** @ts-ignore As for `DataStream`. */
  out Row extends object,
  /** @ts-ignore A stream of a known key serves as one of any. */
  out Key extends string,
  /** @ts-ignore Likewise. */
  out Asserted extends boolean,
> extends Ordering<Key, Asserted> {
  /**
   * Moves values `count` rows later, or earlier if it is negative. The key and `by` stay where they are.
   *
   * @example
   * ```ts
   * ticks.withColumns({ before: col('price') }).shift(1, { columns: 'before', by: 'symbol' })
   * ```
   */
  shift<const Options extends ShiftOptions<Name<Row>> = {}>(
    count: number,
    options?: Options & NoOthers<Options, keyof ShiftOptions>,
  ): OrderedStream<Shifted<Row, Key, Options>, Key, Asserted>

  filter(predicate: Expr<unknown, Path<Row>>): OrderedStream<Row, Key, Asserted>

  filterSql(condition: string): OrderedStream<Row, Key, Asserted>

  limit(count: number, offset?: number): OrderedStream<Row, Key, Asserted>

  select<const Columns extends Many<Selectable<Path<Row>>>>(
    ...columns: Columns
  ): Keyed<Selected<Row, Items<Columns[number]>>, SelectedAs<Items<Columns[number]>, Key>, Asserted>

  drop<Dropped extends Name<Row>>(
    ...columns: Many<Dropped>
  ): Keyed<Flat<Without<Row, Dropped>>, Exclude<Key, Known<Dropped>>, Asserted>

  rename<const Names extends { readonly [Old in Name<Row>]?: string }>(
    names: Names & NoOthers<Names, keyof Row>,
  ): OrderedStream<Renamed<Row, Names>, Option<Names, Key, Key> & string, Asserted>

  withColumns<
    const Columns extends Readonly<Record<string, Definition<Row, Options>>>,
    const Options extends ColumnOptions<Name<Row>> = {},
  >(
    columns: Columns,
    options?: Options,
  ): Keyed<Merge<Row, Added<Row, Columns>>, Exclude<Key, Known<keyof Columns>>, Asserted>

  withColumnsSql<New extends object = AnyRow>(
    text: string,
  ): Keyed<Merge<Row, New>, Exclude<Key, Known<keyof New>>, Asserted>

  clip<const Ranges extends { readonly [Column in Name<Row>]?: Range }>(
    ranges: Ranges & NoOthers<Ranges, keyof Row>,
  ): Keyed<Merge<Row, Clipped<Row, Ranges>>, Key, Asserted>
}
