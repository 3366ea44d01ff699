import { type Many, nameList, optionalNames } from '../../arguments.js'
import { checkEntries, checkOptions, checkText } from '../../check.js'
import { invalid } from '../../error.js'
import { col, columnNode, type Expr, lit } from '../../expr/expr.js'
import { when } from '../../expr/functions.js'
import { RowGenerator } from '../../expr/generators.js'
import type { Literal } from '../../expr/literal.js'
import { checkValueOptions, VALUE_OPTIONS } from '../../result/values.js'
import type { At } from '../../types/deferred.js'
import type { AnyRow, Flat, GeneratorKind, Items, Merge, Name, NoOthers, Path } from '../../types/rows.js'
import type { Renamed, Selected, Without } from '../../types/rows.js'
import type { Common, LiteralType } from '../../types/values.js'
import type { DataStream } from '../data-stream.js'
import { type Added, type ColumnOptions, type Definition, definitionNode } from '../definitions.js'
import { RowMethods } from './rows.js'

/** What `select` takes from a stream that has the columns `Paths`. */
export type Selectable<Paths = string> =
  Paths | Expr<unknown, Paths> | RowGenerator<GeneratorKind, unknown, null, Paths>

/** The least and the greatest value. `null` leaves that end open. */
export type Range = readonly [low: Literal, high: Literal]

export type Clipped<Row, Ranges> = {
  [Column in keyof Ranges]: Common<At<Row, Column>, LiteralType<NonNullable<Items<Ranges[Column]>>>>
}

function clamp(name: string, range: Range): Expr {
  if (!Array.isArray(range) || range.length !== 2) throw invalid(`the range of "${name}"`, '[low, high]', range)
  const [value, low, high] = [col(name), lit(range[0]), lit(range[1])]
  // Text may stand for a value of any type, so its order is not known here.
  const isReversed = range.every((end) => end !== null && typeof end !== 'string') && range[0]! > range[1]!
  if (isReversed) throw invalid(`the range of "${name}"`, 'in ascending order', range)
  // One end after the other keeps the order of the values, whichever end is the greater.
  const raised = when(value.lt(low), low).otherwise(value)
  return when(raised.gt(high), high).otherwise(raised)
}

/** The methods of `DataStream` that choose and compute columns. */
export abstract class ColumnMethods<in out Row extends object> extends RowMethods<Row> {
  /**
   * Gives these columns, expressions and at most one generator, in this order.
   *
   * @example
   * ```ts
   * orders.select('id', col('total').mul(2).alias('doubled'), explode('items').alias('item'))
   * ```
   */
  select<const Columns extends Many<Selectable<Path<Row>>>>(
    ...columns: Columns
  ): DataStream<Selected<Row, Items<Columns[number]>>> {
    const list = (columns as Many<Selectable>).flat()
    if (list.length === 0) throw invalid('the selection', 'at least one column', list)
    const nodes = list.map((item) => (item instanceof RowGenerator ? item.node : columnNode(item)))
    return this.derive({ op: 'select', columns: nodes })
  }

  /** Gives all columns but these. An unknown name is an error. */
  drop<Dropped extends Name<Row>>(...columns: Many<Dropped>): DataStream<Flat<Without<Row, Dropped>>> {
    return this.derive({ op: 'drop', columns: nameList('what to drop', columns) })
  }

  /**
   * Renames columns in place. It is an error if an old name is absent, or a new one is taken.
   *
   * @example
   * ```ts
   * orders.rename({ total: 'amount' })
   * ```
   */
  rename<const Names extends { readonly [Old in Name<Row>]?: string }>(
    names: Names & NoOthers<Names, keyof Row>,
  ): DataStream<Renamed<Row, Names>> {
    const pairs = checkEntries<unknown>('the names', names)
    return this.derive({ op: 'rename', names: pairs.map(([old, name]) => [old, checkText('a new name', name)]) })
  }

  /**
   * Appends columns, or replaces in place those whose names exist. Each reads this stream's columns, and is an
   * expression, a constant, a generator of one column, or a JavaScript function.
   *
   * @example
   * ```ts
   * items.withColumns({ net: col('price').mul(lit(1).sub(col('discount'))), source: 'web' })
   * users.withColumns(
   *   { host: { returns: 'VARCHAR', perRow: (row) => new URL(row.site).host } },
   *   { requiredColumns: ['site'] },
   * )
   * ```
   */
  withColumns<
    const Columns extends Readonly<Record<string, Definition<Row, Options>>>,
    const Options extends ColumnOptions<Name<Row>> = {},
  >(columns: Columns, options?: Options): DataStream<Merge<Row, Added<Row, Columns>>> {
    const settings: ColumnOptions = options ?? {}
    checkOptions(settings, ['requiredColumns', ...VALUE_OPTIONS])
    const { requiredColumns, ...values } = settings
    checkValueOptions(values)
    const args = requiredColumns === undefined ? undefined : optionalNames(requiredColumns).map(columnNode)
    const pairs = checkEntries<unknown>('the columns', columns)
    return this.derive({
      op: 'withColumns',
      columns: pairs.map(([name, definition]) => [name, definitionNode(name, definition, args, values)]),
    })
  }

  /**
   * As {@link withColumns}, from SQL expressions that each have an alias. The result is untyped, unless `New` states
   * their types.
   *
   * @example
   * ```ts
   * items.withColumnsSql<{ doubled: number }>('coalesce(quantity, 0) * 2 as doubled')
   * ```
   */
  withColumnsSql<New extends object = AnyRow>(text: string): DataStream<Merge<Row, New>> {
    return this.derive({ op: 'withColumnsSql', text: checkText('the columns', text) })
  }

  /**
   * Brings the values of columns into ranges, whose ends are included. Null stays null.
   *
   * @example
   * ```ts
   * readings.clip({ percent: [0, 100], depth: [0, null] })
   * ```
   */
  clip<const Ranges extends { readonly [Column in Name<Row>]?: Range }>(
    ranges: Ranges & NoOthers<Ranges, keyof Row>,
  ): DataStream<Merge<Row, Clipped<Row, Ranges>>> {
    const pairs = checkEntries('the ranges', ranges as Record<string, Range>)
    const columns = pairs.map(([name, range]) => [name, clamp(name, range).node])
    return this.derive({ op: 'withColumns', columns, monotone: true })
  }
}
