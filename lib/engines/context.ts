import { checkChoice, checkText } from '../check.js'
import { Context } from '../context.js'
import { invalid } from '../error.js'
import type { Config } from '../options.js'
import type { Row as AnyRow } from '../result/objects.js'
import { DataStream } from '../stream/data-stream.js'
import type { RunOptions } from '../stream/job.js'
import { DIALECTS } from '../stream/remote.js'
import { Resolution } from '../stream/resolution.js'
import type { Engine } from './engine.js'
import { refusal } from './failures.js'
import { Runner } from './runner.js'

/**
 * A context whose tables and files are another engine's, and whose streams run there. Their SQL is ours, and their
 * results have the types and values that they would have here. `close()` ends what it opened.
 *
 * @example
 * ```ts
 * const spark = connectSpark('sc://localhost:15002')
 * await spark.table('shop.orders').groupBy('country').agg({ total: 'sum' }).toArray()
 * ```
 */
export class RemoteContext extends Context {
  readonly engine: Engine
  readonly #runner: Runner

  /** @internal */
  constructor(engine: Engine) {
    if (typeof engine?.describe !== 'function' || typeof engine.query !== 'function')
      throw invalid('the engine', 'an object with the methods `describe` and `query`', typeof engine)
    checkText("the engine's name", engine.name)
    checkChoice("the engine's dialect", engine.dialect, DIALECTS)
    // No path in a query means a file of this machine.
    super({ allowedPaths: [] })
    this.engine = engine
    this.runtime.remote = this.#runner = new Runner(engine, this)
  }

  /**
   * A stream of one query in the engine's own SQL, which is sent as it is.
   *
   * @example
   * ```ts
   * spark.nativeSql('select * from shop.orders version as of 12').filter(col('total').gt(100))
   * ```
   */
  nativeSql<Row extends object = AnyRow>(text: string): DataStream<Row> {
    const query = checkText('the SQL', text).trimEnd().replace(/;$/, '')
    return new DataStream(this.runtime, this.#runner.native(query))
  }

  /** Runs a statement in the engine's own SQL, which is sent as it is. */
  async executeNative(text: string, options: RunOptions = {}): Promise<void> {
    checkText('the SQL', text)
    await Resolution.during(this.runtime, options, ({ signal }) => this.#runner.execute(text, signal))
  }

  /** Refused, as only queries are translated. See {@link executeNative}. */
  override async execute(): Promise<never> {
    throw refusal('execute()', this.engine.name, 'executeNative() runs a statement in its own SQL')
  }

  /** Refused, as the engine cannot call JavaScript. */
  override registerFunction(name: string): never {
    throw refusal(`the JavaScript function "${name}"`, this.engine.name, 'write it in SQL, or apply it after collect()')
  }

  /** Only `memoryLimit`, which bounds the answers that are being downloaded, has any meaning here. */
  override setConfig<Key extends keyof Config>(key: Key, value: Config[Key]): void {
    if (key !== 'memoryLimit') throw refusal(`the setting "${key}"`, this.engine.name)
    super.setConfig(key, value)
  }
}
