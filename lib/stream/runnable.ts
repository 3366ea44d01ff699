import type * as Arrow from 'apache-arrow'

import { checkChoice, checkOptions, givenEntries } from '../check.js'
import { QueryError } from '../error.js'
import {
  type Destination,
  isWritable,
  Write,
  type WriteFormat,
  type WriteOptions,
  writeTarget,
} from '../files/write.js'
import type { Chunks, ExplainMode, Output, RowForm, StoredRows } from '../native.js'
import { toArrow } from '../result/arrow.js'
import { importArrow } from '../result/arrow-module.js'
import { toJson, toOutput, toRows } from '../result/rows.js'
import { type Field, Table, toFields } from '../result/table.js'
import { rowForm, VALUE_OPTIONS, type ValueOptions } from '../result/values.js'
import type { Value } from '../types/values.js'
import { checkRunOptions, Job, type RunOptions } from './job.js'
import { datasetStep, type FlatPlan, flatten, Step } from './node.js'
import { type PlacedOptions, type PlacedRun, type Placer, placerOf } from './placement.js'
import { type Dialect, DIALECTS } from './remote.js'
import { isReady, Resolution } from './resolution.js'
import type { Runtime } from './runtime.js'

export interface ExplainOptions extends PlacedOptions {
  /**
   * `'text'`, the default, gives an operator a line, `'graph'` gives Graphviz, and `'codegen'` lists the fused stages and
   * their loops. Only `'analyze'` runs the plan: it adds rows and time to each operator.
   */
  mode?: 'text' | 'graph' | 'codegen' | 'analyze'
}

/** What `compute` keeps, and the step that reads it. */
export interface Kept {
  step: Step
  rows: Pick<StoredRows, 'length' | 'dispose'>
}

const close = (unwanted: { close(): void }) => unwanted.close()

/** The half of a `DataStream` that runs it. Each call is a run of its own, which reads files afresh. */
export abstract class Runnable<Row extends object> {
  readonly #runtime: Runtime
  readonly #step: Step
  #plan?: FlatPlan

  /** @internal */
  constructor(runtime: Runtime, step: Step) {
    this.#runtime = runtime
    this.#step = step
  }

  /** @internal */
  get runtime(): Runtime {
    return this.#runtime
  }

  /** @internal */
  get step(): Step {
    return this.#step
  }

  /** @internal */
  get plan(): FlatPlan {
    return (this.#plan ??= flatten(this.#step))
  }

  /**
   * Checks every name and type, and lists the columns. It reads the footers of files, but no rows.
   *
   * @example
   * ```ts
   * await ctx.sql('select 1.5 as x').schema() // [{ name: 'x', type: 'DECIMAL(2,1)' }]
   * ```
   */
  async schema(options: RunOptions = {}): Promise<Field[]> {
    checkRunOptions(options)
    if (!isReady(this.#runtime, this.plan)) return await this.resolving(options, (it) => it.schemaOf(this.#step))
    return toFields(
      await this.run(options, (job, { json, datasets }) =>
        job.once((session, run) => session.schema(run, json, datasets)),
      ),
    )
  }

  /**
   * The optimized plan, an operator a line.
   *
   * @example
   * ```ts
   * console.log(await orders.filterSql('total > 100').explain({ mode: 'analyze' }))
   * ```
   */
  async explain(options: ExplainOptions = {}): Promise<string> {
    const mode: ExplainMode = checkChoice('mode', options?.mode ?? 'text', ['text', 'graph', 'codegen', 'analyze'])
    if (options?.engine !== undefined) {
      checkChoice('the mode, with an engine,', mode, ['text'])
      const [job, , text] = await this.#placed(options, ['mode'], this.#step, (placer, run) => placer.explain(run))
      job.end()
      return text
    }
    const { remote } = this.#runtime
    if (remote) return await this.resolving(options, (it) => remote.explain(this.#step, mode, it), ['mode', 'engine'])
    const explain = (job: Job, { json, datasets }: FlatPlan) =>
      job.once((session, run) => session.explain(run, json, datasets, mode))
    return await this.run(options, explain, ['mode'])
  }

  /**
   * The stream as one query in the SQL of another engine, which gives the same rows there. Tables are written by their
   * registered names. What the engine cannot do with the same meaning is refused.
   *
   * @example
   * ```ts
   * await ctx.sql('select id from orders where total > $1', [100]).toSql('spark')
   * ```
   */
  async toSql(dialect: Dialect, options: RunOptions = {}): Promise<string> {
    checkChoice('the dialect', dialect, DIALECTS)
    return (await this.resolving(options, (it) => it.sqlOf(this.#step, { dialect }))).sql
  }

  /**
   * Runs the stream, and gives all of its rows as a {@link Table}.
   *
   * @example
   * ```ts
   * console.log(await orders.limit(5).collect({ signal: AbortSignal.timeout(1000) }))
   * ```
   */
  async collect(options: PlacedOptions = {}): Promise<Table<Row>> {
    return new Table(await this.run(options, collect))
  }

  /**
   * Runs the stream, and gives an object per row. The event loop goes on turning while they are made.
   *
   * @example
   * ```ts
   * await ctx.sql('select 2::bigint as n, 1.50 as price').toArray() // [{ n: 2, price: '1.50' }]
   * await ctx.sql('select 2::bigint as n').toArray({ int64: 'bigint' }) // [{ n: 2n }]
   * ```
   */
  async toArray<const Options extends PlacedOptions & ValueOptions = {}>(
    options: Options = {} as Options,
  ): Promise<Value<Row, Options>[]> {
    const rows = async (job: Job, plan: FlatPlan) =>
      toRows(await chunks(job, plan, rowForm(options)), options, job.check)
    return (await this.run(options, rows, VALUE_OPTIONS)) as Value<Row, Options>[]
  }

  /** Runs the stream, and gives an apache-arrow table over the buffers that the engine made. */
  async toArrow(options: PlacedOptions = {}): Promise<Arrow.Table> {
    const [output, arrow] = await Promise.all([this.run(options, collect), importArrow()])
    return toArrow(arrow, output)
  }

  /**
   * Runs the stream, and gives a JSON array of objects. Integers have their exact digits, floats that are not finite
   * are strings, and binary values are base64.
   *
   * @example
   * ```ts
   * await ctx.sql('select 9007199254740993 as id').toJson() // '[{"id":9007199254740993}]'
   * ```
   */
  async toJson(options: PlacedOptions = {}): Promise<string> {
    return await this.run(options, async (job, { json, datasets }) =>
      toJson(await job.once((session, run) => session.json(run, json, datasets), close), job.check),
    )
  }

  /** Runs the stream, and gives its number of rows. Columns that the count does not need are not read. */
  async count(options: PlacedOptions = {}): Promise<number> {
    const output = await this.run(options, collect, [], new Step({ op: 'count', input: this.#step }))
    return new Table<{ count: number }>(output).column('count')[0]!
  }

  /**
   * Runs the stream, and gives its rows in order, a {@link Table} at a time. The engine waits for a slow consumer, and
   * leaving the loop stops it. `for await (const batch of stream)` does the same without options.
   *
   * @example
   * ```ts
   * for await (const batch of orders.batches({ signal })) send(batch.toArray())
   * ```
   */
  async *batches(options: PlacedOptions = {}): AsyncGenerator<Table<Row>, void, undefined> {
    const [job, { json, datasets }] = await this.run(options, async (...started) => started)
    try {
      const cursor = await job.wait((session, run) => session.open(run, json, datasets), close)
      job.holdOpen(() => cursor.close())
      for (let output; (output = await job.wait(() => cursor.next()));) yield new Table(output)
    } finally {
      job.end()
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<Table<Row>, void, undefined> {
    return this.batches()
  }

  /** @internal */
  protected async store(options: PlacedOptions): Promise<Kept> {
    const { remote } = this.#runtime
    if (remote && options?.engine === undefined)
      return await this.#remotely(options, (it) => remote.keep(this.#step, it))
    const rows = await this.run(options, (job, { json, datasets }) =>
      job.once(
        (session, run) => session.compute(run, json, datasets),
        (unwanted) => unwanted.dispose(),
      ),
    )
    return { step: datasetStep(rows), rows }
  }

  /** @internal */
  protected write(format: WriteFormat, to: Destination, options: WriteOptions): Write {
    const [target, given] = writeTarget(format, to, options)
    const write = async (job: Job, { json, datasets }: FlatPlan) => {
      try {
        if (isWritable(to)) job.pipeTo(to)
        return await job.commit((session, run) => session.write(run, json, datasets, target))
      } finally {
        job.end()
      }
    }
    return new Write(async (more) => {
      checkOptions(more, Object.keys(given))
      const all: PlacedOptions = { ...given, ...Object.fromEntries(givenEntries(more)) }
      const { remote } = this.#runtime
      if (remote && !isWritable(to) && all.engine === undefined)
        return await this.#remotely(all, (it) => remote.write(this.#step, target, it))
      return new Table(await this.run(all, write, [], this.#step, target))
    })
  }

  /**
   * Gives `work` a job, and a plan of the stream's rows that this process can run. That is before it returns, unless
   * something has to be resolved first. `others` are as for a `Job`, and `target` is what `work` is going to write.
   * @internal
   */
  run<T>(
    options: PlacedOptions,
    work: (job: Job, plan: FlatPlan) => Promise<T>,
    others: readonly string[] = [],
    root = this.#step,
    target?: string,
  ): Promise<T> {
    if (options?.engine !== undefined) {
      const prepared = this.#placed(options, others, root, (placer, run) => placer.prepare({ ...run, target }))
      return prepared.then(([job, plan]) => work(job, plan))
    }
    if ('engine' in Object(options)) others = [...others, 'engine']
    const plan = root === this.#step ? this.plan : flatten(root)
    if (isReady(this.#runtime, plan)) return work(new Job(this.#runtime, plan, options, others), plan)
    const start = async (resolution: Resolution) => {
      const ready = await resolution.planOf((await this.#runtime.remote?.download(root, resolution)) ?? root)
      return [resolution.handOver(new Job(this.#runtime, ready, options, others)), ready] as const
    }
    return this.resolving(options, start, others).then((started) => work(...started))
  }

  /** Hands `work` the cluster that `options` name, and a job that stays open unless it fails. */
  async #placed<T>(
    options: PlacedOptions,
    known: readonly string[],
    root: Step,
    work: (placer: Placer, run: PlacedRun) => Promise<T>,
  ): Promise<[Job, FlatPlan, T]> {
    const [runtime, placer, others] = [this.#runtime, placerOf(options.engine), [...known, 'engine']]
    if (runtime.remote) {
      const hint = 'leave out `engine`, or read the files through a Context'
      throw new QueryError('UNSUPPORTED', `a stream of ${runtime.remote.name} runs there, as SQL`, { hint })
    }
    let job: Job | undefined
    const start = async (resolution: Resolution): Promise<[Job, FlatPlan, T]> => {
      const plan = await resolution.planOf(root)
      job = resolution.handOver(new Job(runtime, plan, options, others))
      return [job, plan, await work(placer, { runtime, job, plan, signal: resolution.signal })]
    }
    try {
      return await this.resolving(options, start, others)
    } catch (error) {
      job?.end()
      await job?.settled()
      throw error
    }
  }

  /** For work of which no row comes this way. */
  #remotely<T>(options: RunOptions, work: (resolution: Resolution) => Promise<T>): Promise<T> {
    if (!options?.onProgress) return this.resolving(options, work, ['engine'])
    throw new QueryError('UNSUPPORTED', `onProgress can count no rows that stay on ${this.#runtime.remote?.name}`)
  }

  /** @internal */
  resolving<T>(options: RunOptions, work: (resolution: Resolution) => Promise<T>, others?: readonly string[]) {
    return Resolution.during(this.#runtime, options, work, others)
  }
}

async function collect(job: Job, plan: FlatPlan): Promise<Output> {
  return toOutput(await chunks(job, plan), job.check)
}

function chunks(job: Job, { json, datasets }: FlatPlan, form?: RowForm): Promise<Chunks> {
  return job.once((session, run) => session.collect(run, json, datasets, form), close)
}
