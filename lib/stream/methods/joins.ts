import { nameList, type Some } from '../../arguments.js'
import { checkChoice, checkFlag, checkInteger, checkOptions, checkText } from '../../check.js'
import { invalid, QueryError } from '../../error.js'
import { Expr } from '../../expr/expr.js'
import type { Fields } from '../../expr/node.js'
import type { BatchLike } from '../../input/batches.js'
import type { Table } from '../../result/table.js'
import type { Joined, JoinedAsof, RightName, SideBySide } from '../../types/join.js'
import type { AnyRow, Name, NoOthers, Path } from '../../types/rows.js'
import type { ImportedColumns, ImportedRow, Option } from '../../types/values.js'
import { Builder, checkStream, type Derived, type Streaming } from '../builder.js'
import type { DataStream } from '../data-stream.js'
import { memoryStep } from '../input-step.js'
import { Step } from '../node.js'
import type { Keyed, Ordering } from '../ordered.js'
import { ColumnMethods } from './columns.js'

/** A stream, or rows in memory, which are copied. */
export type Joinable = Streaming | Table<any> | BatchLike

type RowOfSide<Side> =
  Side extends Streaming<infer Row>
    ? Row
    : Side extends readonly (infer Item)[]
      ? ImportedRow<Item>
      : Side extends Table<infer Row>
        ? Row
        : Side extends { numRows: number }
          ? AnyRow
          : ImportedColumns<Side>

const JOIN_KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti', 'cross'] as const

export interface JoinOptions<Left = string, Right = string, Reads = any> {
  /** Keys that have the same names on both sides. */
  on?: Some<Left & Right>
  leftOn?: Some<Left>
  rightOn?: Some<Right>
  /** What else a pair of rows must meet, with or without keys. It names columns as the result of an inner join does. */
  where?: Expr<unknown, Reads>
  /** Gives the rows in the order of this side, which must be one that is never padded with nulls. */
  maintainSortOrder?: 'left' | 'right'
  /** `'inner'` by default. */
  how?: (typeof JOIN_KINDS)[number]
  /** Added to a right column whose name is taken. `'_2'` by default. */
  suffix?: string
}

type JoinPath<Left, Right> = Path<Left> | Path<Right> | `${Name<Right>}${string}`

/** The result is ordered if the side whose order it maintains is. */
type Maintained<Result extends object, Left, Right, Options> = Options extends { maintainSortOrder: infer Side }
  ? (Side extends 'left' ? Left : Right) extends Ordering<infer Key, infer Asserted>
    ? Keyed<
        Result,
        Side extends 'left' ? Key : RightName<Left extends Streaming<infer Row> ? Row : never, Key, Options>,
        Asserted
      >
    : DataStream<Result>
  : DataStream<Result>

export interface AsofOptions<Left = string, Right = string> {
  /** The time, or any other ordered column, if it has the same name on both sides. */
  on?: Left & Right
  leftOn?: Left
  rightOn?: Right
  /** Keys that have to be equal, if they have the same names on both sides. */
  by?: Some<Left & Right>
  leftBy?: Some<Left>
  rightBy?: Some<Right>
  /** `'backward'`, the default, takes the latest right row up to the left row's time; `'forward'` the earliest from it. */
  direction?: 'backward' | 'forward'
  /** Whether a right row at the very same time is passed over. False by default. */
  strict?: boolean
  /** `'left'`, the default, gives nulls to a left row with no match; `'inner'` drops it. */
  how?: 'left' | 'inner'
  /** Added to a right column whose name is taken. `'_2'` by default. */
  suffix?: string
}

export interface NearestOptions<Left = string, Probe = string> {
  /** The column of vectors, if it has the same name on both sides. */
  vecColumn?: Left & Probe
  vecColumnLeft?: Left
  vecColumnRight?: Probe
  /** How many rows to find for each probe. 1 by default. */
  k?: number
  /** Added to a probe column whose name is taken. `'_probe'` by default. */
  suffix?: string
}

/** The values for the left and the right side, from one option for both or from one for each. */
function sides<Options>(options: Options, ...names: (keyof Options & string)[]): [unknown, unknown] {
  const [both, left, right] = names.map((name) => options[name])
  if (both !== undefined && left === undefined && right === undefined) return [both, both]
  if (both === undefined && left !== undefined && right !== undefined) return [left, right]
  throw new QueryError(
    'INVALID_ARGUMENT',
    `a join takes either \`${names[0]}\`, or both \`${names[1]}\` and \`${names[2]}\``,
  )
}

/** As {@link sides}, for lists of keys. There are none if no option is given. */
function keyLists<Options>(options: Options, ...names: (keyof Options & string)[]): string[][] {
  if (names.every((name) => options[name] === undefined)) return [[], []]
  return sides(options, ...names).map((keys) => nameList('the join keys', keys))
}

/** The kinds of join in which every row of the result has a row of that side. */
const ORDERABLE = { left: ['inner', 'cross', 'left', 'semi', 'anti'], right: ['inner', 'cross', 'right'] }

function maintainedSide(given: unknown, how: string): string | undefined {
  if (given === undefined) return undefined
  const side = checkChoice('maintainSortOrder', given, ['left', 'right'])
  if (ORDERABLE[side].includes(how)) return side
  throw new QueryError('INVALID_ARGUMENT', `a ${how} join cannot maintain the order of its ${side} side`, {
    hint: 'some of its rows have no row of that side: sort the result with orderBy',
  })
}

const columnName = (name: unknown) => checkText('a column name', name)

/** The methods of `DataStream` that join it to other rows. */
export abstract class JoinMethods<in out Row extends object> extends ColumnMethods<Row> {
  /**
   * Joins on equal keys; a null key matches nothing. Gives the left columns, then the right ones without their keys.
   * Semi and anti joins give only the left columns. In right and full joins the keys hold whichever side is present.
   *
   * @example
   * ```ts
   * orders.join(customers, { leftOn: 'customer', rightOn: 'id', how: 'left' })
   * orders.join(bands, { where: col('total').between(col('low'), col('high')) })
   * ```
   */
  join<
    Right extends Joinable,
    const Options extends JoinOptions<Name<Row>, Name<RowOfSide<Right>>, JoinPath<Row, RowOfSide<Right>>>,
    Left = unknown,
  >(
    this: Left,
    right: Right,
    options: Options & NoOthers<Options, keyof JoinOptions>,
  ): Maintained<Joined<Row, RowOfSide<Right>, Options>, Left, Right, Options>
  join(right: Joinable, options: JoinOptions): unknown {
    checkOptions(options, ['on', 'leftOn', 'rightOn', 'where', 'how', 'suffix', 'maintainSortOrder'])
    const how = checkChoice('how', options.how ?? 'inner', JOIN_KINDS)
    const [leftOn, rightOn] = keyLists(options, 'on', 'leftOn', 'rightOn')
    const { where, maintainSortOrder } = options
    if (where !== undefined && !(where instanceof Expr)) throw invalid('where', 'an expression', where)
    if ((how === 'cross') !== (leftOn!.length === 0 && !where)) {
      const rule =
        how === 'cross'
          ? 'a cross join takes no keys and no `where`'
          : 'a join needs `on`, or `leftOn` and `rightOn`, or `where`'
      throw new QueryError('INVALID_ARGUMENT', rule)
    }
    const suffix = checkText('suffix', options.suffix ?? '_2')
    return this.#joined({
      op: 'join',
      right: this.#side(right),
      how,
      leftOn,
      rightOn,
      condition: where?.node,
      suffix,
      maintained: maintainedSide(maintainSortOrder, how),
    })
  }

  /**
   * Gives each left row the last right row that has equal `by` keys and a time no later than its own, or nulls.
   * Neither side need be sorted. The right time and keys are left out.
   *
   * @example
   * ```ts
   * trades.joinAsof(quotes, { on: 'time', by: 'symbol' })
   * ```
   */
  joinAsof<
    Right extends Joinable,
    const Options extends AsofOptions<Name<Row>, Name<RowOfSide<Right>>>,
    Left = unknown,
  >(
    this: Left,
    right: Right,
    options: Options & NoOthers<Options, keyof AsofOptions>,
  ): Maintained<JoinedAsof<Row, RowOfSide<Right>, Options>, Left, Right, { maintainSortOrder: 'left' }>
  joinAsof(right: Joinable, options: AsofOptions): unknown {
    checkOptions(options, [
      'on',
      'leftOn',
      'rightOn',
      'by',
      'leftBy',
      'rightBy',
      'direction',
      'strict',
      'how',
      'suffix',
    ])
    const { direction = 'backward', strict = false, how = 'left', suffix = '_2' } = options
    const [leftOn, rightOn] = sides(options, 'on', 'leftOn', 'rightOn').map(columnName)
    const [leftBy, rightBy] = keyLists(options, 'by', 'leftBy', 'rightBy')
    const order = checkChoice('direction', direction, ['backward', 'forward']) === 'backward' ? '>' : '<'
    return this.#joined({
      op: 'joinAsof',
      leftOn,
      rightOn,
      leftBy,
      rightBy,
      comparison: checkFlag('strict', strict) ? order : `${order}=`,
      keepUnmatched: checkChoice('how', how, ['left', 'inner']) === 'left',
      suffix: checkText('suffix', suffix),
      right: this.#side(right),
    })
  }

  /**
   * For each row of `probe`, the `k` rows of this stream whose vectors are nearest by cosine, nearest first.
   * Gives this stream's columns, then the probe's. The search is exact.
   *
   * @example
   * ```ts
   * pages.vectorNnJoin([{ query: 'tea', embedding: [0.1, 0.9] }], { vecColumn: 'embedding', k: 3 })
   * ```
   */
  vectorNnJoin<Probe extends Joinable, const Options extends NearestOptions<Name<Row>, Name<RowOfSide<Probe>>>>(
    probe: Probe,
    options: Options & NoOthers<Options, keyof NearestOptions>,
  ): DataStream<SideBySide<Row, RowOfSide<Probe>, Option<Options, 'suffix', '_probe'>>>
  vectorNnJoin(probe: Joinable, options: NearestOptions): unknown {
    checkOptions(options, ['vecColumn', 'vecColumnLeft', 'vecColumnRight', 'k', 'suffix'])
    const [leftVector, probeVector] = sides(options, 'vecColumn', 'vecColumnLeft', 'vecColumnRight').map(columnName)
    return this.#joined({
      op: 'nearest',
      leftVector,
      probeVector,
      k: checkInteger('k', options.k ?? 1, 1, 2 ** 32 - 1),
      suffix: checkText('suffix', options.suffix ?? '_probe'),
      probe: this.#side(probe),
    })
  }

  #side(rows: Joinable): Step {
    if (rows instanceof Builder) return checkStream('the right side', rows, this.runtime).step
    return memoryStep(this.runtime, rows as BatchLike)
  }

  #joined(fields: Fields): Derived {
    return this.streamOf(new Step({ left: this.step, ...fields }))
  }
}
