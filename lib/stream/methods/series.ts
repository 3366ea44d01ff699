import { nameList, optionalNames, type Some } from '../../arguments.js'
import { checkEntries, checkInteger, checkOptions, checkText, isPlainObject } from '../../check.js'
import { lit } from '../../expr/expr.js'
import type { Literal } from '../../expr/literal.js'
import type { Name, NoOthers } from '../../types/rows.js'
import type { Option } from '../../types/values.js'
import type { Derived } from '../builder.js'
import type { OrderedStream, ShiftOptions } from '../ordered.js'
import { eventNodes, spanFields, timeWindowFields } from '../time-windows.js'
import type { EventPath, Matches, PatternEvent, Span, TimeWindow, Trigger, Windowed } from '../time-windows.js'
import { TransformMethods } from './transforms.js'

type WindowOption = 'type' | 'size' | 'hop' | 'sizeBefore' | 'timeout' | keyof TimeWindow

/** The methods of `DataStream` that take its rows as a series in time. */
export abstract class SeriesMethods<in out Row extends object> extends TransformMethods<Row> {
  /**
   * The same rows, known to ascend by `key`. Nothing is sorted: a run fails if the key ever falls or is null.
   *
   * @example
   * ```ts
   * ticks.assertSorted('time').shift(1, { by: 'symbol' })
   * ```
   */
  assertSorted<Key extends Name<Row>>(key: Key): OrderedStream<Row, Key, true> {
    return this.derive({ op: 'assertSorted', key: checkText('the sort key', key) }) as never
  }

  /**
   * Only an `OrderedStream` declares it.
   * @internal
   */
  shift(count: number, options: ShiftOptions = {}): Derived {
    checkOptions(options, ['by', 'columns', 'fillValue'])
    const { by, columns, fillValue = null } = options
    const each = isPlainObject(fillValue) && checkEntries('fillValue', fillValue as Record<string, Literal>)
    return this.derive({
      op: 'shift',
      count: checkInteger('the shift', count, Number.MIN_SAFE_INTEGER),
      by: optionalNames(by),
      columns: columns === undefined ? undefined : nameList('what to shift', columns),
      fill: lit(each ? null : (fillValue as Literal)).node.fields.value,
      fills: (each || []).map(([name, value]) => [name, lit(value).node.fields.value]),
    })
  }

  /**
   * Aggregates windows of time. Gives the time, the `partitionBy` keys and the aggregates, in order of time: for each
   * window that has rows, at its start, or with `'onEvent'` for each row, over its window so far.
   *
   * @example
   * ```ts
   * trades.windowedTransform({
   *   type: 'tumbling', size: '5 minutes', orderBy: 'time', partitionBy: 'symbol',
   *   aggregates: { open: col('price').first(), volume: 'sum(size)' },
   * })
   * ```
   */
  windowedTransform<
    const Window extends TimeWindow<Row>,
    When extends (Window['type'] extends 'hopping' ? 'onCompletion' : Trigger) = 'onCompletion',
  >(
    window: Window & NoOthers<Window, WindowOption>,
    trigger?: When,
  ): OrderedStream<Windowed<Row, Window, When>, Option<Window, 'orderBy'> & string, false>
  windowedTransform(window: TimeWindow, trigger: Trigger = 'onCompletion'): unknown {
    return this.derive(timeWindowFields(window, trigger))
  }

  /**
   * Finds rows with equal `by` keys that are `events` in turn, with any others between them, and the last at most
   * `maxSpan` after the first. Of the matches that start at one row, it gives the one that ends first.
   *
   * @example
   * ```ts
   * quotes.patternRecognize('time', [['dip', 'price < 10'], ['rise', 'price > dip.price * 1.1']], '1 hour', 'symbol')
   * ```
   */
  patternRecognize<Time extends Name<Row>, By extends Name<Row> = never>(
    time: Time,
    events: readonly PatternEvent<EventPath<Row>>[],
    maxSpan: Span,
    by?: Some<By>,
  ): OrderedStream<Matches<Row, Time, NoInfer<By>>, 'first_event_timestamp', false> {
    return this.derive({
      op: 'pattern',
      time: checkText('the time column', time),
      events: eventNodes(events),
      maxSpan: spanFields('maxSpan', maxSpan),
      keys: optionalNames(by),
    }) as never
  }
}
