import type {
  Destination,
  Write,
  WriteArrowOptions,
  WriteCsvOptions,
  WriteJsonOptions,
  WriteParquetOptions,
} from '../files/write.js'
import type { CheckOptions } from '../pipeline/run.js'
import type { Tables } from '../pipeline/tables.js'
import type { Table } from '../result/table.js'
import type { AnyRow, Name } from '../types/rows.js'
import type { Derived } from './builder.js'
import type { RunOptions } from './job.js'
import { SeriesMethods } from './methods/series.js'
import type { Step } from './node.js'
import type { PlacedOptions } from './placement.js'
import type { Kept } from './runnable.js'
import type { Runtime } from './runtime.js'

/** Only those who use pipelines pay for loading them. */
let language: typeof import('../pipeline/run.js') | undefined

/**
 * A query that has not run. Each method gives a new stream at once, with no I/O, and leaves this one as it is.
 * Names and types are checked when it is run, explained or asked for its schema, before any row is read.
 * `Row` follows each method. A bare `DataStream` stands for a stream of any rows.
 *
 * @example
 * ```ts
 * const large = ctx.readParquet('orders/*.parquet').filter(col('total').gt(100))
 * await large.groupBy('country').agg({ total: 'sum' }).toArray()
 * ```
 */
export class DataStream<
  /** @ts-ignore A stream with more columns serves as one with fewer, which the compiler cannot prove. */
  out Row extends object = any,
> extends SeriesMethods<Row> {
  /**
   * Runs the stream, and keeps its rows in the engine, in the form that is fastest to query.
   *
   * @example
   * ```ts
   * ctx.register('orders', await ctx.readParquet('orders.parquet').compute())
   * ```
   */
  async compute(options: PlacedOptions = {}): Promise<Dataset<Row>> {
    return new Dataset(this.runtime, await this.store(options))
  }

  /**
   * Applies steps of the pipeline language. They are parsed now, and checked when the stream runs. A table that they
   * name is taken from `tables`, or else from the context.
   *
   * @example
   * ```ts
   * orders.pipe('sort [total] descending then take 3 by [country]')
   * ```
   */
  pipe<Result extends object = AnyRow>(
    text: string,
    tables: Tables = {},
    options: CheckOptions = {},
  ): DataStream<Result> {
    language ??= require('../pipeline/run.js')
    return this.streamOf(language!.pipeStep(this, text, tables, options))
  }

  /**
   * A write of Parquet, which runs when it is awaited. A path with an extension is one file, and any other a folder.
   *
   * @example
   * ```ts
   * await orders.writeParquet('orders', { partitionBy: 'country', overwrite: true })
   * ```
   */
  writeParquet(to: Destination, options: WriteParquetOptions<Name<Row>> = {}): Write {
    return this.write('parquet', to, options)
  }

  /**
   * As {@link writeParquet}, of CSV. A null is an empty field, and empty text is `""`.
   *
   * @example
   * ```ts
   * await orders.writeCsv('orders.csv.gz', { spreadsheetSafe: true })
   * ```
   */
  writeCsv(to: Destination, options: WriteCsvOptions<Name<Row>> = {}): Write {
    return this.write('csv', to, options)
  }

  /** As {@link writeParquet}, of JSON: an object a line, or with `array` one array. */
  writeJson(to: Destination, options: WriteJsonOptions<Name<Row>> = {}): Write {
    return this.write('json', to, options)
  }

  /** As {@link writeParquet}, of Arrow IPC. */
  writeArrow(to: Destination, options: WriteArrowOptions<Name<Row>> = {}): Write {
    return this.write('arrow', to, options)
  }

  /** @internal */
  streamOf(step: Step): Derived {
    return new DataStream(this.runtime, step)
  }
}

/**
 * A stream over rows that the engine holds. They count against the memory limit until `dispose()`, until the context
 * closes, or until nothing uses them any more: neither this object, a stream made from it, nor a registered name.
 */
export class Dataset<out Row extends object = any> extends DataStream<Row> {
  readonly #rows: Kept['rows']

  /** @internal */
  constructor(runtime: Runtime, { step, rows }: Kept) {
    super(runtime, step)
    this.#rows = rows
  }

  /** The number of rows. */
  length(): number {
    return this.#rows.length
  }

  /** The same as {@link collect}. */
  toTable(options?: RunOptions): Promise<Table<Row>> {
    return this.collect(options)
  }

  /** Frees the rows. Runs of this stream that have started still finish; later ones fail with `CLOSED`. */
  dispose(): void {
    this.#rows.dispose()
  }

  [Symbol.dispose](): void {
    this.dispose()
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.dispose()
  }
}
