import { checkText } from '../check.js'
import { invalid } from '../error.js'
import type { GeneratorKind } from '../types/rows.js'
import { apply } from './expr.js'
import { type ReadsOfSource, type Source, sourceExpr, type TypeOfSource } from './lambdas.js'
import { type Fields, Node } from './node.js'

/**
 * Makes a row of each element of a list, in order, null elements included. One may be given to a `select` or a
 * `withColumns`, beside other columns, whose values it repeats.
 */
export class RowGenerator<
  out Kind = GeneratorKind,
  out List = unknown,
  out Missing = null,
  out Reads = any,
  out Names = readonly string[],
> {
  /** For the compiler only. */
  declare readonly '~generates': { kind: Kind; list: List; missing: Missing; reads: Reads; names: Names }

  /** @internal */
  readonly node: Node

  /** @internal */
  constructor(fields: Fields) {
    this.node = new Node(fields)
    Object.freeze(this)
  }

  /** Names the columns, all of them in order. */
  alias<const Aliases extends [string, ...string[]]>(
    ...names: Aliases
  ): RowGenerator<Kind, List, Missing, Reads, Aliases> {
    if (names.length === 0) throw invalid('the aliases', 'at least one name', names)
    const input = this.node.fields.input ?? this.node
    return new RowGenerator({ op: 'aliases', input, names: names.map((name) => checkText('an alias', name)) })
  }
}

type Maker<Kind, Missing> = <List extends Source>(
  list: List,
) => RowGenerator<Kind, TypeOfSource<List>, Missing, ReadsOfSource<List>, []>

function maker<Kind, Missing>(name: string): Maker<Kind, Missing> {
  return (list) => new RowGenerator(apply(name, sourceExpr(list)).node.fields)
}

/**
 * A row for each element, in the column `col`; a map gives `key` and `value`. A null or empty list gives no row.
 *
 * @example
 * ```ts
 * orders.select('id', explode('items').alias('item')).filter(col('item.state').eq('CA'))
 * ```
 */
export const explode: Maker<'explode', never> = maker('explode')

/** As {@link explode}, but a null or empty list gives one row of null. */
export const explodeOuter: Maker<'explode', null> = maker('explode_outer')

/** As {@link explode}, after the column `pos`, which counts from 0. */
export const posexplode: Maker<'posexplode', never> = maker('posexplode')

/** As {@link posexplode}, but a null or empty list gives one row of nulls. */
export const posexplodeOuter: Maker<'posexplode', null> = maker('posexplode_outer')

/** A row for each struct of a list, with a column for each field. A null or empty list gives no row. */
export const inline: Maker<'inline', never> = maker('inline')

/** As {@link inline}, but a null or empty list gives one row of nulls. */
export const inlineOuter: Maker<'inline', null> = maker('inline_outer')
