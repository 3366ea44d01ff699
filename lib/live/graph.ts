import { nameList } from '../arguments.js'
import { checkChoice, checkFlag, checkInteger, checkOptions, checkSchema, checkText, isPlainObject } from '../check.js'
import { Context } from '../context.js'
import { invalid, QueryError } from '../error.js'
import type { CsvOptions } from '../files/csv.js'
import type { FileInput } from '../files/source.js'
import type { FunctionOptions } from '../host/register.js'
import { type BatchLike, columnBatches } from '../input/batches.js'
import { importing } from '../input/importer.js'
import { Builder, type Streaming } from '../stream/builder.js'
import { DataStream } from '../stream/data-stream.js'
import { memoryStep } from '../stream/input-step.js'
import type { Job, RunOptions } from '../stream/job.js'
import type { FlatPlan } from '../stream/node.js'
import type { Schema } from '../types/schema.js'
import { Driver } from './driver.js'
import { unwrap } from './failure.js'
import { planOf } from './formula/index.js'
import { checkDuration, checkInstant, type Duration, type Instant, MOST_NANOS } from './formula/time.js'
import { InputTable, KeyedTable, PartitionedInputTable, type TableType } from './input.js'
import type { Names } from './matches.js'
import { checkContext } from './snapshot.js'
import { LiveTable } from './table.js'

export interface GraphOptions {
  /** The time from the start of one cycle to that of the next, at least. By default, 100. */
  cycleMillis?: number
  /** With a manual clock, only `step()` runs a cycle. */
  manual?: boolean
  /** What a manual clock shows at first. By default, the start of 1970. */
  startTime?: Instant
  /** Whose threads, memory limit and functions the tables use. Closing it closes the graph. By default, a new one. */
  context?: Context
}

export interface TimeTableOptions {
  /** The time of the first row. By default, that of the first cycle, rounded down to a multiple of the period. */
  startTime?: Instant
  /** Keeps only the rows of the latest cycle. */
  blink?: boolean
}

export interface BackpressureOptions {
  /** How many rows may wait for the next cycle before `add` says to stop. By default, a million. */
  maxPendingRows?: number
}

export interface InputTableOptions extends BackpressureOptions {
  /** By default, `'append'`. */
  type?: TableType
}

export interface PartitionedInputOptions extends InputTableOptions {
  /** The column whose value says which constituent a row goes to. */
  key: string
  /** What the key table calls that column. By default, the same. */
  keyColumn?: string
  constituentColumn?: string
  /** Keys that have a constituent from the start. */
  knownKeys?: readonly unknown[]
}

const DEFAULT_CYCLE_MILLIS = 100
const DEFAULT_PENDING_ROWS = 1_000_000
const LONGEST_TIMER_MILLIS = 2 ** 31 - 1

const mostPending = ({ maxPendingRows = DEFAULT_PENDING_ROWS }: BackpressureOptions) =>
  checkInteger('maxPendingRows', maxPendingRows, 1)

function retentionOf({ type = 'append' }: InputTableOptions): TableType {
  if (!isPlainObject(type)) return checkChoice('type, unless it is { ring: rows },', type, ['append', 'blink'])
  checkOptions(type, ['ring'])
  return { ring: checkInteger('the capacity of a ring', type.ring, 1) }
}

/**
 * Live tables that change together, a cycle at a time. Cycles run off the event loop, and a graph keeps the process
 * alive only while something listens.
 *
 * @example
 * ```ts
 * const graph = new UpdateGraph({ manual: true })
 * const seconds = graph.timeTable('PT1s')
 * await graph.step()
 * ```
 */
export class UpdateGraph {
  /** The context that snapshots belong to. */
  readonly context: Context
  /** @internal */
  readonly driver: Driver
  readonly #ownsContext: boolean
  /** What a manual clock shows. */
  #now?: bigint

  constructor(options: GraphOptions = {}) {
    checkOptions(options, ['cycleMillis', 'manual', 'startTime', 'context'])
    const { cycleMillis, manual = false, startTime, context } = options
    const unused = checkFlag('manual', manual) ? 'cycleMillis' : 'startTime'
    if (options[unused] !== undefined) {
      throw new QueryError('INVALID_ARGUMENT', `${unused} is for a graph ${manual ? 'without' : 'with'} a manual clock`)
    }
    const millis = checkInteger('cycleMillis', cycleMillis ?? DEFAULT_CYCLE_MILLIS, 1, LONGEST_TIMER_MILLIS)
    this.#ownsContext = context === undefined
    this.context = checkContext(context ?? new Context())
    this.driver = new Driver(this.context.runtime, manual ? undefined : millis)
    if (manual) this.#now = this.#nanos(startTime ?? 0n)
  }

  /** Moves a manual clock on, by default one second, and runs a cycle. It resolves after the cycle's listeners. */
  async step(by: Duration = 'PT1s'): Promise<void> {
    if (this.#now === undefined) {
      const hint = 'make one with new UpdateGraph({ manual: true })'
      throw new QueryError('INVALID_ARGUMENT', 'only a graph with a manual clock can be stepped', { hint })
    }
    const now = this.#now + checkDuration('the step', by, 0n)
    if (now > MOST_NANOS) throw new QueryError('OVERFLOW', 'the clock cannot go past the year 2262')
    await this.driver.advance((this.#now = now))
  }

  /** A static table of this many rows and no columns, for `update` to fill. */
  emptyTable(rows: number): LiveTable {
    return new LiveTable(this, this.driver.make({ op: 'empty', rows: checkInteger('the number of rows', rows, 0) }))
  }

  /**
   * A row for each `period`, with its time as `Timestamp`. Each cycle adds all the rows that are due.
   *
   * @example
   * ```ts
   * timeTable('PT0.5s', { startTime: '2025-01-06T09:30 ET' })
   * ```
   */
  timeTable(period: Duration, options: TimeTableOptions = {}): LiveTable {
    checkOptions(options, ['startTime', 'blink'])
    const { startTime, blink = false } = options
    const operation = {
      op: 'time',
      period: String(checkDuration('the period', period, 1n)),
      start: startTime === undefined ? undefined : String(this.#nanos(startTime)),
      blink: checkFlag('blink', blink),
    }
    return new LiveTable(this, this.driver.make(operation))
  }

  /** A static table of CSV files, which may be at URLs. The header and the types are detected. */
  async readCsv(input: FileInput, options: CsvOptions = {}): Promise<LiveTable> {
    return await this.fromStream(this.context.readCsv(input, options))
  }

  /**
   * A static table of the rows of a `DataStream` of any context, which runs now, or of rows, columns or a `Table`.
   *
   * @example
   * ```ts
   * const symbols = await fromStream(ctx.readParquet('symbols.parquet'))
   * ```
   */
  async fromStream(source: Streaming | BatchLike, options: RunOptions = {}): Promise<LiveTable> {
    const load = (job: Job, { json, datasets }: FlatPlan) =>
      job.once(
        (session, run) => this.driver.native.load(session, run, json, datasets),
        (unwanted) => unwanted.release(),
      )
    if (source instanceof Builder) return new LiveTable(this, await source.run(options, load))
    const { runtime } = this.context
    const step = memoryStep(runtime, source as BatchLike)
    try {
      return await this.fromStream(new DataStream(runtime, step), options)
    } finally {
      step.rows!.dispose()
    }
  }

  /**
   * A table that JavaScript adds rows to. `schema` has types as SQL spells them.
   *
   * @example
   * ```ts
   * const trades = inputTable({ Sym: 'VARCHAR', Price: 'DOUBLE' }, { type: { ring: 10_000 } })
   * ```
   */
  inputTable(schema: Schema, options: InputTableOptions = {}): InputTable {
    checkOptions(options, ['type', 'maxPendingRows'])
    const most = mostPending(options)
    const operation = { op: 'input', schema: checkSchema(schema), retention: retentionOf(options) }
    return new InputTable(this, this.driver.make(operation), most)
  }

  /** A table with a row for each key, which JavaScript upserts and deletes. A new key goes at the end. */
  keyedTable(schema: Schema, keys: Names, options: BackpressureOptions = {}): KeyedTable {
    checkOptions(options, ['maxPendingRows'])
    const most = mostPending(options)
    const operation = { op: 'keyedInput', schema: checkSchema(schema), keys: nameList('the keys', keys) }
    return new KeyedTable(this, this.driver.make(operation), most, operation.keys)
  }

  /** As {@link inputTable}, with a constituent for each value of one column. `type` is that of each, and keys never leave. */
  partitionedInputTable(schema: Schema, options: PartitionedInputOptions): PartitionedInputTable {
    checkOptions(options, ['key', 'keyColumn', 'constituentColumn', 'knownKeys', 'type', 'maxPendingRows'])
    const { key, keyColumn = key, constituentColumn = '__CONSTITUENT__', knownKeys = [] } = options
    if (!Array.isArray(knownKeys)) throw invalid('knownKeys', 'an array', knownKeys)
    const most = mostPending(options)
    const operation = {
      op: 'partitionedInput',
      schema: checkSchema(schema),
      retention: retentionOf(options),
      key: checkText('key', key),
      names: [checkText('keyColumn', keyColumn), checkText('constituentColumn', constituentColumn)],
    }
    const handle = importing(columnBatches({ [key]: knownKeys }), (known) => this.driver.make(operation, [], known))
    return new PartitionedInputTable(this, handle, most)
  }

  /**
   * Lets formulas call `fn` by name, once for each row. It may be async. This is `registerFunction` of the context.
   *
   * @example
   * ```ts
   * registerFunction('fee', (size) => Math.max(1, size / 100), { returns: 'DOUBLE' })
   * trades.update('Fee = fee(Size)')
   * ```
   */
  registerFunction(name: string, fn: (...args: any[]) => unknown, options: FunctionOptions): void {
    this.context.registerFunction(name, fn, options)
  }

  /** Stops the cycles and the listeners, and closes the context if the graph made it. Its tables then fail with `CLOSED`. */
  async close(): Promise<void> {
    await this.driver.close()
    if (this.#ownsContext) await this.context.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  #nanos(time: Instant): bigint {
    return unwrap(this.driver.native.integer(JSON.stringify(planOf(checkInstant('startTime', time)))))
  }
}

let current: UpdateGraph | undefined

/** The graph of the sources that are imported by name. It is made at first use, and anew after it is closed. */
export function defaultGraph(): UpdateGraph {
  if (!current || current.driver.isClosed) current = new UpdateGraph()
  return current
}
