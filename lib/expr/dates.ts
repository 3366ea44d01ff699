import { checkChoice, checkInteger } from '../check.js'
import type { Int64, Timestamp } from '../types/values.js'
import { type Applied, apply, Expr, type Operand } from './expr.js'

const INTERVALS = {
  ms: 'to_milliseconds',
  s: 'to_seconds',
  m: 'to_minutes',
  h: 'to_hours',
  d: 'to_days',
  M: 'to_months',
  y: 'to_years',
}
type Unit = keyof typeof INTERVALS

const EPOCHS = { ms: 'epoch_ms', us: 'epoch_us', ns: 'epoch_ns' }

const PERIODS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second', 'millisecond'] as const

/** The functions of `expr.dt`. An instant is read in the context's `timeZone`. */
export class DateMethods<out Type, out Reads> {
  readonly #time: Expr

  /** @internal */
  constructor(time: Expr) {
    this.#time = time
  }

  /** The calendar year. */
  year(): Applied<Int64, Type, Reads> {
    return apply('year', this.#time)
  }

  /** From 1 to 4. */
  quarter(): Applied<Int64, Type, Reads> {
    return apply('quarter', this.#time)
  }

  /** From 1 to 12. */
  month(): Applied<Int64, Type, Reads> {
    return apply('month', this.#time)
  }

  /** The ISO week, from 1 to 53. */
  week(): Applied<Int64, Type, Reads> {
    return apply('week', this.#time)
  }

  /** The day of the month, from 1. */
  day(): Applied<Int64, Type, Reads> {
    return apply('day', this.#time)
  }

  /** From 1 to 366. */
  dayOfYear(): Applied<Int64, Type, Reads> {
    return apply('dayofyear', this.#time)
  }

  /** The year that the ISO {@link week} belongs to. */
  isoYear(): Applied<Int64, Type, Reads> {
    return apply('isoyear', this.#time)
  }

  /** The ISO day of the week: Monday is 1 and Sunday 7. */
  weekday(): Applied<Int64, Type, Reads> {
    return apply('isodow', this.#time)
  }

  /** From 0 to 23. */
  hour(): Applied<Int64, Type, Reads> {
    return apply('hour', this.#time)
  }

  /** From 0 to 59. */
  minute(): Applied<Int64, Type, Reads> {
    return apply('minute', this.#time)
  }

  /** From 0 to 59. */
  second(): Applied<Int64, Type, Reads> {
    return apply('second', this.#time)
  }

  /** Within the second: from 0 to 999. */
  millisecond(): Applied<Int64, Type, Reads> {
    return apply('%', apply('millisecond', this.#time), 1000)
  }

  /** Within the second: from 0 to 999,999. */
  microsecond(): Applied<Int64, Type, Reads> {
    return apply('%', apply('microsecond', this.#time), 1_000_000)
  }

  /**
   * The timestamp `count` units later. `m` is minutes and `M` months; a month after 31 March is 30 April.
   *
   * @example
   * ```ts
   * col('placed').dt.offsetBy(-45, 'd')
   * ```
   */
  offsetBy<Count extends number | Expr>(count: Count, unit: Unit): Applied<Timestamp, Type, Reads, Count> {
    const interval = INTERVALS[checkChoice('the unit', unit, Object.keys(INTERVALS) as Unit[])]
    if (!(count instanceof Expr)) checkInteger('the offset', count, Number.MIN_SAFE_INTEGER)
    return apply('+', this.#time, apply(interval, count))
  }

  /** The start of the period that holds this time. Weeks start on Monday. */
  truncate(period: (typeof PERIODS)[number]): Applied<Timestamp, Type, Reads> {
    return apply('date_trunc', checkChoice('the period', period, PERIODS), this.#time)
  }

  /** The milliseconds, microseconds or nanoseconds since 1970. */
  epoch(unit: keyof typeof EPOCHS = 'ms'): Applied<Int64, Type, Reads> {
    return apply(EPOCHS[checkChoice('the unit', unit, ['ms', 'us', 'ns'])], this.#time)
  }

  /** How many periods start after `earlier`, up to this time: from 31 January to 1 February is one month. */
  since<Earlier extends Operand>(
    earlier: Earlier,
    period: (typeof PERIODS)[number],
  ): Applied<Int64, Type, Reads, Earlier> {
    return apply('date_diff', checkChoice('the period', period, PERIODS), earlier, this.#time)
  }

  /** SQL's `AT TIME ZONE`: the time that clocks in `zone` show at this instant, or the instant when they show this time. */
  atTimeZone<Zone extends string | Expr>(zone: Zone): Applied<Timestamp, Type, Reads, Zone> {
    return apply('timezone', zone, this.#time)
  }

  /** As text in a `strftime` format, by default `YYYY-MM-DD hh:mm:ss.ffffff`. */
  strftime(format = '%Y-%m-%d %H:%M:%S.%f'): Applied<string, Type, Reads> {
    return apply('strftime', this.#time, format)
  }
}
