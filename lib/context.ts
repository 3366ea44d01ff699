import { checkChoice, checkName, checkText } from './check.js'
import { invalid } from './error.js'
import { type Literal, tagLiteral, tagParameters } from './expr/literal.js'
import type { Fields } from './expr/node.js'
import { isTemplate, templateParts } from './expr/template.js'
import { unwrap } from './failure.js'
import { csvFields, type CsvOptions, type DetectedCsv, toDetected } from './files/csv.js'
import { type DetectedJson, jsonFields, type JsonOptions } from './files/json.js'
import {
  type FileInput,
  columnarFields,
  type FileOptions,
  type ParquetOptions,
  wholeFileFields,
} from './files/source.js'
import type { Feed } from './host/iterable.js'
import { type FunctionOptions, namedFunction } from './host/register.js'
import { arrowBatches, type ArrowLike, columnBatches, type Columns, rowBatches } from './input/batches.js'
import { Session, type SessionOptions } from './native.js'
import { type Config, CONFIG_KEYS, type ContextOptions, reconfigured, sessionOptions } from './options.js'
import type { Row as AnyRow } from './result/objects.js'
import { Table } from './result/table.js'
import { Confinement } from './storage/confinement.js'
import type { Path } from './storage/path.js'
import { Storage } from './storage/storage.js'
import { Builder, checkStream, type Streaming } from './stream/builder.js'
import { Dataset, DataStream } from './stream/data-stream.js'
import { type InputOptions, inputStep } from './stream/input-step.js'
import { Job, type RunOptions } from './stream/job.js'
import { flatten, type FlatPlan, Step } from './stream/node.js'
import type { OrderedStream } from './stream/ordered.js'
import { isLate, Resolution, standIn } from './stream/resolution.js'
import { Runtime } from './stream/runtime.js'
import type { Name } from './types/rows.js'
import type { RowOf, Schema } from './types/schema.js'
import type { ImportedColumns, ImportedRow } from './types/values.js'

/**
 * Named tables, a memory budget, and the start of every stream. While idle it does not keep the process alive.
 *
 * @example
 * ```ts
 * const ctx = new Context({ threads: 4, memoryLimit: '2GB' })
 * ctx.register('orders', ctx.readParquet('orders/*.parquet'))
 * await ctx.sql('select count(*) as n from orders where total > $1', [1000]).toArray()
 * ```
 */
export class Context {
  readonly #runtime: Runtime
  #options: SessionOptions

  constructor(options: ContextOptions = {}) {
    const checked = sessionOptions(options)
    const confinement = options.allowedPaths === undefined ? undefined : new Confinement(options.allowedPaths)
    this.#options = { ...checked, allowed: confinement?.folders }
    this.#runtime = new Runtime(new Session(this.#options), new Storage(options.s3, checked.tempDir, confinement))
    this.#runtime.timeZone = checked.timeZone
  }

  /** @internal */
  get runtime(): Runtime {
    return this.#runtime
  }

  /**
   * A stream of one SQL query. `$1`, `$2` or `?` stand for `params`. Statements go to {@link execute}.
   *
   * @example
   * ```ts
   * await ctx.sql("select * from 'orders.parquet' where status = $1", ['open']).toArray()
   * ```
   */
  sql<Row extends object = AnyRow>(text: string, params?: readonly Literal[]): DataStream<Row>
  /**
   * As a template tag. In `${...}` a stream is a table, and any other value a parameter, never text.
   *
   * @example
   * ```ts
   * ctx.sql`select country, sum(total) as total from ${orders} where total > ${least} group by all`
   * ```
   */
  sql<Row extends object = AnyRow>(text: TemplateStringsArray, ...values: (Streaming | Literal)[]): DataStream<Row>
  sql(text: string | TemplateStringsArray, ...args: unknown[]): DataStream {
    if (!isTemplate(text)) {
      const [params = []] = args as [Literal[]?]
      return this.#source({ op: 'sql', text: checkText('the SQL', text), params: tagParameters(params) })
    }
    const values = args.map((value, at) => {
      const what = `value ${at + 1} of the template`
      if (value instanceof Builder) return { stream: checkStream(what, value, this.#runtime).step }
      return { literal: tagLiteral(what, value) }
    })
    return this.#source({ op: 'template', parts: templateParts(text), values })
  }

  /**
   * Runs statements in turn, each of them wholly or not at all, and stops at the first that fails.
   * If the last is a query, the table holds its rows.
   *
   * @example
   * ```ts
   * await ctx.execute('create table notes (id integer not null, body varchar)')
   * await ctx.execute('insert into notes values ($1, $2)', [1, 'hello'])
   * ```
   */
  async execute(text: string, params: readonly Literal[] = [], options: RunOptions = {}): Promise<Table> {
    checkText('the SQL', text)
    const json = JSON.stringify(tagParameters(params))
    const jobOf = (reads?: Partial<FlatPlan>) => new Job(this.#runtime, { steps: [], callables: [], ...reads }, options)
    const resolve = async (it: Resolution) => it.handOver(jobOf(await it.scriptReads(text, json)))
    const job = this.#runtime.lateStreams.size > 0 ? await Resolution.during(this.#runtime, options, resolve) : jobOf()
    try {
      return new Table(await job.commit((session, run) => session.execute(run, text, json)))
    } finally {
      job.end()
    }
  }

  /**
   * A stream of Parquet files, which each run reads afresh. Of a folder, only `*.parquet` is read.
   * Files are matched by column name, and their types widened. A buffer or a stream of bytes is held in memory whole.
   *
   * @example
   * ```ts
   * ctx.readParquet('sales/2024-*.parquet', { nameColumn: 'month' })
   * ```
   */
  readParquet<Row extends object = AnyRow>(input: FileInput, options: ParquetOptions = {}): DataStream<Row> {
    return this.#source(columnarFields('parquet', input, options))
  }

  /**
   * A stream of Arrow IPC files, in the file format (Feather) or the stream format. They are matched by column name.
   * A buffer or a stream of bytes is held in memory whole.
   *
   * @example
   * ```ts
   * ctx.readArrow('events/*.arrow')
   * ```
   */
  readArrow<Row extends object = AnyRow>(input: FileInput, options: FileOptions = {}): DataStream<Row> {
    return this.#source(columnarFields('arrow', input, options))
  }

  /** As {@link readCsv}, of rows that ascend by `sortedBy`, from one file to the next too. A run checks that. */
  readSortedCsv<const Declared extends Schema, Key extends Name<Declared>>(
    input: FileInput,
    sortedBy: Key,
    options: CsvOptions & { schema: Declared },
  ): OrderedStream<RowOf<Declared>, Key, true>
  /** As {@link readCsv}, of rows that ascend by `sortedBy`, from one file to the next too. A run checks that. */
  readSortedCsv<Row extends object = AnyRow, Key extends Name<Row> = Name<Row>>(
    input: FileInput,
    sortedBy: Key,
    options?: CsvOptions,
  ): OrderedStream<Row, Key, true>
  readSortedCsv(input: FileInput, sortedBy: string, options?: CsvOptions): unknown {
    return this.readCsv(input, options).assertSorted(sortedBy)
  }

  /** As {@link readParquet}, of files whose rows ascend by `sortedBy`, from one file to the next too. A run checks that. */
  readSortedParquet<Row extends object = AnyRow, Key extends Name<Row> = Name<Row>>(
    paths: Path | readonly Path[],
    sortedBy: Key,
    options?: ParquetOptions,
  ): OrderedStream<Row, Key, true> {
    return this.readParquet<Row>(paths, options).assertSorted(sortedBy)
  }

  /**
   * A stream of CSV files, or of a buffer or a stream of bytes. Of a folder, only `*.csv` is read, compressed or not.
   * The separator, the header and the types are detected, and files are matched by column name.
   *
   * @example
   * ```ts
   * ctx.readCsv('sales/*.csv.gz', { types: { price: 'DECIMAL(9,2)' } })
   * ctx.readCsv(process.stdin, { schema: { id: 'BIGINT', name: 'VARCHAR' } })
   * ```
   */
  readCsv<const Declared extends Schema>(
    input: FileInput,
    options: CsvOptions<Declared> & { schema: Declared },
  ): DataStream<RowOf<Declared>>
  /** A stream of CSV files, or of a buffer or a stream of bytes, whose types are inferred. */
  readCsv<Row extends object = AnyRow>(input: FileInput, options?: CsvOptions): DataStream<Row>
  readCsv(input: FileInput, options: CsvOptions = {}): DataStream {
    return this.#source(csvFields(input, options))
  }

  /**
   * What {@link readCsv} would detect. It reads only a sample.
   *
   * @example
   * ```ts
   * const { sep, hasHeader, columns } = await ctx.sniffCsv('export.csv')
   * ```
   */
  async sniffCsv(input: FileInput, options: CsvOptions = {}, run: RunOptions = {}): Promise<DetectedCsv> {
    return toDetected((await this.#source(csvFields(input, options, true)).toArray(run))[0]!)
  }

  /**
   * A stream of JSON files, or of a buffer or a stream of bytes: a record on each line, an array of records, or records
   * one after another. Of a folder, `*.json`, `*.jsonl` and `*.ndjson` are read, compressed or not.
   *
   * @example
   * ```ts
   * ctx.readJson('events/*.ndjson.gz', { schema: { id: 'BIGINT', tags: 'VARCHAR[]' } })
   * ```
   */
  readJson<const Declared extends Schema>(
    input: FileInput,
    options: JsonOptions<Declared> & { schema: Declared },
  ): DataStream<RowOf<Declared>>
  /** A stream of JSON files, or of a buffer or a stream of bytes, whose columns and types are inferred. */
  readJson<Row extends object = AnyRow>(input: FileInput, options?: JsonOptions): DataStream<Row>
  readJson(input: FileInput, options: JsonOptions = {}): DataStream {
    return this.#source(jsonFields(input, options))
  }

  /** What {@link readJson} would detect. It reads only a sample. */
  async sniffJson(input: FileInput, options: JsonOptions = {}, run: RunOptions = {}): Promise<DetectedJson> {
    return (await this.#source<DetectedJson>(jsonFields(input, options, true)).toArray(run))[0]!
  }

  /**
   * A row for each file, with its path and its bytes. A file is read only when a query needs its `object`.
   *
   * @example
   * ```ts
   * ctx.readFiles('photos/*.jpg')
   * ```
   */
  readFiles(paths: Path | readonly Path[]): DataStream<{ filename: string; object: Uint8Array }> {
    const files = this.#source<{ filename: string; content: Uint8Array }>(wholeFileFields(paths))
    return files.select('filename', 'content').rename({ content: 'object' })
  }

  /**
   * A stream of objects, which are copied now. Types follow from all of the rows, or from `schema`; a value that would
   * have to change is an error that names its row and column. An async iterable may give rows or arrays of them.
   *
   * @example
   * ```ts
   * ctx.fromRows([{ id: 1, tags: ['new'] }, { id: 2, tags: [] }])
   * ctx.fromRows([{ day: '2024-03-01', price: '1.50' }], { schema: { day: 'DATE', price: 'DECIMAL(9,2)' } })
   * ```
   */
  fromRows<const Declared extends Schema>(
    rows: readonly object[] | Feed<object | readonly object[]>,
    options: { schema: Declared },
  ): DataStream<RowOf<Declared>>
  /** A stream of objects, which are copied now. Types follow from all of the rows. */
  fromRows<Item extends object>(rows: readonly Item[], options?: InputOptions<never>): DataStream<ImportedRow<Item>>
  fromRows(rows: unknown, options: InputOptions = {}): DataStream {
    const form = { batches: rowBatches, takesSingleRows: true }
    return new DataStream(this.#runtime, inputStep(this.#runtime, form, rows, options))
  }

  /**
   * A stream of columns of one length, which are copied now: typed arrays, arrays or Arrow vectors.
   *
   * @example
   * ```ts
   * ctx.fromColumns({ x: Float64Array.of(0.5, 1.5), label: ['a', null] })
   * ```
   */
  fromColumns<const Declared extends Schema>(
    columns: Columns | Feed<Columns>,
    options: { schema: Declared },
  ): DataStream<RowOf<Declared>>
  /** A stream of columns of one length, which are copied now. Types follow from all of the values. */
  fromColumns<Given extends Columns>(columns: Given, options?: InputOptions<never>): DataStream<ImportedColumns<Given>>
  fromColumns(columns: unknown, options: InputOptions = {}): DataStream {
    return new DataStream(this.#runtime, inputStep(this.#runtime, { batches: columnBatches }, columns, options))
  }

  /**
   * A stream of an apache-arrow table or record batch, or of a {@link Table} from any context. It is copied now.
   *
   * @example
   * ```ts
   * ctx.fromArrow(await ctx.sql('select 1 as n').toArrow())
   * ```
   */
  fromArrow<const Declared extends Schema>(
    table: ArrowLike | Feed<ArrowLike>,
    options: { schema: Declared },
  ): DataStream<RowOf<Declared>>
  /** A stream of an apache-arrow table or record batch, or of a {@link Table}, with its own types. It is copied now. */
  fromArrow<Row extends object = AnyRow>(table: Table<Row> | ArrowLike, options?: InputOptions<never>): DataStream<Row>
  fromArrow(table: unknown, options: InputOptions = {}): DataStream {
    return new DataStream(this.#runtime, inputStep(this.#runtime, { batches: arrowBatches }, table, options))
  }

  /** A stream of what `compute()` kept. A dataset is a stream itself, so this only leaves out `dispose` and its kin. */
  readDataset<Row extends object>(dataset: Dataset<Row>): DataStream<Row> {
    if (!(dataset instanceof Dataset)) throw invalid('the dataset', 'a result of compute()', dataset)
    return new DataStream(this.#runtime, checkStream('the dataset', dataset, this.#runtime).step)
  }

  /** A stream of whatever has this name when the stream runs: a registered stream, a table or a view. */
  table<Row extends object = AnyRow>(name: string): DataStream<Row> {
    return this.#source({ op: 'table', name: checkName('a table name', name) })
  }

  /**
   * Names a stream for SQL and {@link table}, in place of whatever had the name. Case does not matter.
   * Each query runs the stream afresh: to keep its rows in memory, register the result of `compute()`.
   *
   * @example
   * ```ts
   * ctx.register('open_orders', ctx.table('orders').filterSql("status = 'open'"))
   * ```
   */
  register(name: string, stream: Streaming): void {
    const { plan, step } = checkStream('the stream to register', stream, this.#runtime)
    const key = checkName('a table name', name).toLowerCase()
    const { json, datasets, steps, callables } = isLate(plan) ? flatten(standIn(key)) : plan
    const { session, streamCallables, lateStreams } = this.#runtime
    unwrap(session.register(name, json, datasets), steps)
    if (callables.length > 0) streamCallables.set(key, callables)
    else streamCallables.delete(key)
    if (isLate(plan)) lateStreams.set(key, step)
    else lateStreams.delete(key)
  }

  /**
   * Lets SQL call `fn`, in place of whatever had been registered under the name. It may be async, and gets nulls too.
   *
   * @example
   * ```ts
   * ctx.registerFunction('host_of', (url) => url && new URL(url).host, { parameters: ['VARCHAR'], returns: 'VARCHAR' })
   * await ctx.sql("select host_of('https://example.com/a') as host").toArray() // [{ host: 'example.com' }]
   * ```
   */
  registerFunction(name: string, fn: (...args: any[]) => unknown, options: FunctionOptions): void {
    this.#runtime.checkOpen()
    this.#runtime.functions.set(checkName('a function name', name).toLowerCase(), namedFunction(name, fn, options))
  }

  /**
   * Changes a setting for the runs to come. A lower `memoryLimit` also binds those that are under way.
   *
   * @example
   * ```ts
   * ctx.setConfig('memoryLimit', '1GB')
   * ctx.getConfig('memoryLimit') // 1000000000
   * ```
   */
  setConfig<Key extends keyof Config>(key: Key, value: Config[Key]): void {
    const options = reconfigured(this.#options, key, value)
    this.#runtime.session.configure(options)
    this.#options = options
  }

  /** A setting as it is in force. `memoryLimit` is in bytes. */
  getConfig<Key extends keyof Config>(key: Key): Exclude<Config[Key], string> {
    const { memoryLimit, optimize = true } = this.#options
    const config: Config = { threads: this.#runtime.session.threads, memoryLimit, optimize }
    return config[checkChoice('the key', key, CONFIG_KEYS) as Key] as Exclude<Config[Key], string>
  }

  /** Frees all tables and datasets. Runs that have not finished, and later ones, fail with `CLOSED`. */
  close(): Promise<void> {
    return this.#runtime.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  #source<Row extends object>(fields: Fields): DataStream<Row> {
    return new DataStream(this.#runtime, this.#runtime.remote?.source(fields) ?? new Step(fields))
  }
}
