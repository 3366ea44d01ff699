// What `windowedTransform` and `patternRecognize` take, and the columns that they give.

import { optionalNames, type Some } from '../arguments.js'
import { checkChoice, checkEntries, checkInteger, checkOptions, checkText } from '../check.js'
import { invalid } from '../error.js'
import { Expr } from '../expr/expr.js'
import { type Fields, Node } from '../expr/node.js'
import type { At, Resolve, Typed } from '../types/deferred.js'
import type { FromPairs, Items, Name, PairsOf, Path } from '../types/rows.js'
import type { Int64, KindOf, NullOf, Option, Present, Timestamp } from '../types/values.js'

/** A length of time: an integer for integers and dates, or a duration such as `'90 seconds'` for dates and timestamps. */
export type Span = number | bigint | string

const SPANS = {
  tumbling: ['size'],
  hopping: ['size', 'hop'],
  sliding: ['sizeBefore'],
  session: ['timeout'],
} as const
type Kind = keyof typeof SPANS

const TRIGGERS = ['onCompletion', 'onEvent'] as const

/** Whether a row comes out for each window, or for each row of the input. */
export type Trigger = (typeof TRIGGERS)[number]

export type TimeWindow<Row = Record<string, unknown>> = {
  [Each in Kind]: { type: Each } & Record<(typeof SPANS)[Each][number], Span>
}[Kind] & {
  /** The time: an integer, a date or a timestamp. */
  orderBy: Name<Row>
  partitionBy?: Some<Name<Row>>
  /** Each is an expression, or SQL such as `'sum(price * size)'`. */
  aggregates: Readonly<Record<string, string | Expr<unknown, Path<Row>>>>
}

/** A window may start before the least value of a narrow integer. */
type Start<Time> = unknown extends Time ? unknown : 'timestamp' extends KindOf<Time> ? Timestamp : Int64

type Values<Row, Aggregates, Missing> = {
  [Column in keyof Aggregates]: [
    Column,
    Aggregates[Column] extends Typed<infer Type> ? Resolve<Type, Row, never> | Missing : unknown,
  ]
}[keyof Aggregates]

export type Windowed<Row, Window, When, Time = At<Row, Option<Window, 'orderBy'>>> = FromPairs<
  | PairsOf<Row, Items<Option<Window, 'partitionBy'>>>
  | ('onEvent' extends When | (Window extends { type: 'sliding' } ? 'onEvent' : never)
      ? [Option<Window, 'orderBy'>, Time] | Values<Row, Option<Window, 'aggregates'>, NullOf<Time>>
      : [Option<Window, 'orderBy'>, Start<Time>] | Values<Row, Option<Window, 'aggregates'>, never>)
>

/** A name, and the condition that its row meets. That may read an earlier event's row, as in `dip.price`. */
export type PatternEvent<Reads = any> = readonly [name: string, condition: string | Expr<unknown, Reads>]

/** The columns of a row, and the same after the name of an event. */
export type EventPath<Row> = Path<Row> | `${string}.${Path<Row>}`

export type Matches<Row, Time, By> = FromPairs<
  | ['event_number', Int64]
  | ['first_event_timestamp', Present<At<Row, Time>>]
  | ['last_event_timestamp', Present<At<Row, Time>>]
  | PairsOf<Row, By>
>

export function spanFields(what: string, span: unknown): object {
  if (typeof span === 'string') return { duration: checkText(what, span) }
  if (typeof span !== 'bigint') return { count: String(checkInteger(what, span, 0)) }
  if (span < 0n || span >= 2n ** 63n) throw invalid(what, 'from 0 to 2^63 - 1', span)
  return { count: String(span) }
}

function exprOrSql(what: string, given: unknown): Node {
  if (given instanceof Expr) return given.node
  if (typeof given !== 'string') throw invalid(what, 'an expression, or SQL text', given)
  return new Node({ op: 'sql', text: checkText(what, given) })
}

export function timeWindowFields(window: TimeWindow, trigger: Trigger): Fields {
  const type = checkChoice('the type of the window', window?.type, Object.keys(SPANS) as Kind[])
  checkOptions(window, ['type', ...SPANS[type], 'orderBy', 'partitionBy', 'aggregates'])
  if (checkChoice('the trigger', trigger, TRIGGERS) === 'onEvent' && type === 'hopping') {
    throw invalid('the trigger of a hopping window', "'onCompletion', as a row is in several windows", trigger)
  }
  const spans = SPANS[type].map((name) => [name, spanFields(name, Reflect.get(window, name))])
  const aggregates = checkEntries('the aggregates', window.aggregates)
  if (aggregates.length === 0) throw invalid('the aggregates', 'at least one', window.aggregates)
  return {
    op: 'windowed',
    shape: { type, ...Object.fromEntries(spans) },
    time: checkText('orderBy', window.orderBy),
    keys: optionalNames(window.partitionBy),
    aggregates: aggregates.map(([name, given]) => [name, exprOrSql(`the aggregate "${name}"`, given)]),
    onEvent: trigger === 'onEvent' || type === 'sliding',
  }
}

export function eventNodes(events: readonly PatternEvent[]): [string, Node | null][] {
  if (!Array.isArray(events) || events.length === 0) throw invalid('the events', 'an array of at least one', events)
  return Array.from(events, (event, at) => {
    if (!Array.isArray(event) || event.length !== 2) throw invalid('an event', '[name, condition]', event)
    const [name, condition] = [checkText('the name of an event', event[0]), event[1]]
    const what = `the condition of "${name}"`
    if (typeof condition !== 'string' || condition.trim() !== '') return [name, exprOrSql(what, condition)]
    if (at > 0) throw invalid(what, 'given, as only the first may be empty', condition)
    return [name, null]
  })
}
