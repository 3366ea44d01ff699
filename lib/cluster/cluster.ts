import { setMaxListeners } from 'node:events'

import { checkOptions, checkText, givenEntries } from '../check.js'
import { Context } from '../context.js'
import { invalid, QueryError } from '../error.js'
import type { Placement, ProfileRunner } from '../profile/runner.js'
import type { Table } from '../result/table.js'
import { runOptions } from '../run-options.js'
import type { Path } from '../storage/path.js'
import type { DataStream } from '../stream/data-stream.js'
import { type PlacedOptions, PLACER } from '../stream/placement.js'
import { Dispatch, type Interceptor } from './dispatch.js'
import { checkClusterOptions, type ClusterOptions, FRAGMENT_OPTIONS } from './options.js'
import type { Runner } from './runner.js'

/**
 * Workers that run this package. Give it as `engine` to `profile`, or to a run or a write of any stream.
 *
 * @example
 * ```ts
 * await using engine = daskCluster('tcp://scheduler:8786')
 * await ctx.readParquet('s3://shop/sales').groupBy('shop').agg({ price: 'sum' }).toArray({ engine })
 * ```
 */
export class Cluster implements ProfileRunner {
  /** Makes the streams of the paths and tables that `profile` is given. */
  readonly context: Context
  readonly [PLACER]: object
  readonly #runner: Runner
  readonly #options: ClusterOptions
  readonly #closed = new AbortController()

  /** For a runner of your own, whose workers call `runTask`. */
  constructor(runner: Runner, options: ClusterOptions = {}) {
    if (typeof runner?.run !== 'function') throw invalid('the runner', 'an object with the method `run`', typeof runner)
    checkText("the runner's name", runner.name)
    this.#runner = runner
    this.#options = checkClusterOptions(options)
    this.context = new Context({ s3: options.s3 })
    this[PLACER] = this.engineFor({})[PLACER]
    setMaxListeners(0, this.#closed.signal)
  }

  /** For `profile`, as are the next two. */
  async collect(stream: DataStream, placement: Placement): Promise<Table> {
    return await this.#placed(stream, placement, (rows, options) => rows.collect(options))
  }

  async keep(stream: DataStream, placement: Placement): Promise<DataStream> {
    return await this.#placed(stream, placement, (rows, options) => rows.compute(options))
  }

  async save(stream: DataStream, path: Path, placement: Placement & { overwrite?: boolean }): Promise<unknown> {
    const { overwrite } = placement
    return await this.#placed(stream, placement, (rows, options) =>
      rows.writeParquet(path, { overwrite }).collect(options),
    )
  }

  /** Cancels the runs that are under way, and ends the connection. The cluster itself goes on. */
  async close(): Promise<void> {
    this.#closed.abort(new QueryError('CLOSED', 'the cluster is closed'))
    await this.context.close()
    await this.#runner.close?.()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** @internal */
  protected engineFor({ partitions, conf = {} }: Placement, intercept?: Interceptor) {
    checkOptions(conf, FRAGMENT_OPTIONS)
    const given = Object.fromEntries([conf, { fragments: partitions }].flatMap(givenEntries))
    const options = checkClusterOptions({ ...this.#options, ...given })
    return { [PLACER]: new Dispatch(this.#runner, options, this.#closed.signal, intercept) }
  }

  /** The rows of another engine are fetched to be profiled. Anything else that it has, it runs itself. */
  async #placed<T>(
    stream: DataStream,
    placement: Placement,
    work: (stream: DataStream, options: PlacedOptions) => Promise<T>,
  ): Promise<T> {
    const [options, engine, { profiling }] = [runOptions(placement), this.engineFor(placement), placement]
    if (!stream.runtime.remote) return await work(stream, { ...options, engine })
    if (!profiling) return await work(stream, options)
    const rows: DataStream = this.context.fromArrow(await profiling.rows.collect({ signal: options.signal }))
    try {
      return await work(profiling.of(rows), { ...options, engine })
    } finally {
      rows.step.rows?.dispose()
    }
  }
}
