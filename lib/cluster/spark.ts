// On Spark, partial profiles meet by key in its shuffle. So they need not pass through this process, and neither need the
// rows of a table that Spark has.

import type { RemoteContext } from '../engines/context.js'
import { SparkEngine } from '../engines/spark/engine.js'
import type { Relation } from '../engines/spark/protocol.js'
import { apply, col } from '../expr/expr.js'
import { isFile } from '../files/write.js'
import type { Tasks } from '../native.js'
import type { Placement } from '../profile/runner.js'
import type { Field, Table } from '../result/table.js'
import { runOptions } from '../run-options.js'
import { schemeOf } from '../storage/location.js'
import { type Path, pathList } from '../storage/path.js'
import { DataStream } from '../stream/data-stream.js'
import { memoryStep } from '../stream/input-step.js'
import type { Resolution } from '../stream/resolution.js'
import { Cluster } from './cluster.js'
import type { ClusterOptions } from './options.js'
import type { TaskSet } from './runner.js'
import { fitsOneRequest, named, type SparkRunner } from './spark-runner.js'

/** Of a table's rows, to be profiled at a time. */
const ATTACHED_BYTES = 64 << 20

const SAME_TYPES = /^(BOOLEAN|TINYINT|SMALLINT|INTEGER|BIGINT|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)|DATE)$/
const OTHER_TYPES: Record<string, string> = {
  VARCHAR: 'STRING',
  BLOB: 'BINARY',
  TIMESTAMP: 'TIMESTAMP_NTZ',
  'TIMESTAMP WITH TIME ZONE': 'TIMESTAMP',
}

const sparkType = ({ type }: Field) => (SAME_TYPES.test(type) ? type : OTHER_TYPES[type])

/** Between the workers, columns are named by their positions. */
const positional = (columns: Field[]) => columns.map(({ type }, at) => ({ name: `c${at}`, type }))

/** Makes the relation of the partial profiles, whose columns are `rows`. */
type Partials = (rows: string) => Relation

export class SparkCluster extends Cluster {
  readonly #spark: RemoteContext
  readonly #runner: SparkRunner

  constructor(spark: RemoteContext, runner: SparkRunner, options: ClusterOptions) {
    super(runner, options)
    this.#spark = spark
    this.#runner = runner
  }

  override async collect(stream: DataStream, placement: Placement): Promise<Table> {
    const table = await this.#shuffled(stream, placement, (profiles) => profiles.collect(runOptions(placement)))
    if (table?.numRows !== 0 || table.schema.length > 1) return table ?? (await super.collect(stream, placement))
    // Spark calls no function for a table without rows, which still has a profile.
    const { rows, of } = placement.profiling!
    return await of(this.#empty(await rows.schema())).collect()
  }

  override async keep(stream: DataStream, placement: Placement): Promise<DataStream> {
    const kept = await this.#shuffled(stream, placement, (profiles) => profiles.compute(runOptions(placement)))
    return kept ?? (await super.keep(stream, placement))
  }

  /**
   * Spark writes a folder itself. One file, or an `s3://` URL, which most of its installations lack, is ours to write. So
   * is anything under `allowedPaths`, which Spark would not heed.
   */
  override async save(stream: DataStream, path: Path, placement: Placement & { overwrite?: boolean }) {
    const [text, { overwrite }] = [pathList([path])[0]!, placement]
    const write = async (profiles: DataStream) => {
      const here = stream.runtime.remote ? this.context.runtime : stream.runtime
      const isOurs = isFile(text) || schemeOf(text) === 's3' || here.storage.confinement !== undefined
      const rows = isOurs
        ? new DataStream(here, memoryStep(here, await profiles.collect(runOptions(placement))))
        : profiles
      return await rows.writeParquet(path, { overwrite }).collect(runOptions(placement))
    }
    return (await this.#shuffled(stream, placement, write)) ?? (await super.save(stream, path, placement))
  }

  /** Hands `finish` the profiles as a stream of Spark's. Gives nothing if they are to be merged here instead. */
  async #shuffled<T>(stream: DataStream, placement: Placement, finish: (profiles: DataStream) => Promise<T>) {
    const { profiling, signal } = placement
    const spark = stream.runtime.remote?.context ?? this.#spark
    if (!profiling || !(spark.engine instanceof SparkEngine)) return undefined
    // Spark's SQL has no profiles, so that of its table is bound as the same profile of no rows.
    const bound = stream.runtime.remote ? profiling.of(this.#empty(await profiling.rows.schema({ signal }))) : stream
    const [engine, fields] = [spark.engine, await bound.schema({ signal })]
    const columns = positional(fields)
    if (!columns.every(sparkType) || (columns.length === 1 && !stream.runtime.remote)) return undefined
    const rows = columns.map((column) => `${column.name} ${sparkType(column)}`).join(', ')
    const keys = columns.slice(0, -1).map(({ name }) => name)

    const work = async (resolution: Resolution) => {
      const partials = await (stream.runtime.remote
        ? this.#ofTable(bound, placement, resolution)
        : this.#ofFragments(stream, placement))
      if (!partials) return undefined
      const last = columns.at(-1)!.name
      const [states, merge] = [this.#empty(columns), { [last]: apply('merge_profiles', col(last)) }]
      const { set } = (await this.#unmerged(
        keys.length > 0 ? states.groupBy(keys).agg(merge) : states.agg(merge),
        placement,
      ))!
      return await this.#runner.attempt(async () => {
        const input = partials(rows)
        const shuffled: Relation =
          keys.length > 0
            ? { byKey: { input, keys: named(keys), partitions: placement.partitions } }
            : { gather: { input, partitions: 1, shuffles: true } }
        const merged = this.#runner.map({ relation: shuffled, columns: [...keys, last] }, set, {
          rows,
          attachedBytes: Number.MAX_SAFE_INTEGER,
        })
        const view = await engine.view(merged, resolution.signal)
        try {
          const names = Object.fromEntries(fields.map(({ name }, at) => [columns[at]!.name, name]))
          return await finish(spark.nativeSql(view.query).rename(names))
        } finally {
          await view.release().catch(() => {})
        }
      })
    }
    return await stream.resolving({ signal }, work)
  }

  async #ofFragments(stream: DataStream, placement: Placement): Promise<Partials | undefined> {
    const { tasks, set } = (await this.#unmerged(stream, placement)) ?? {}
    // What is skipped or doubted in text has no way back through a shuffle.
    if (!set || tasks!.readsText || !fitsOneRequest(set)) return undefined
    const input = await this.#runner.tasks(set)
    return (rows) => this.#runner.map(input, set, { rows })
  }

  /** The task is that of `bound`, which has no rows. Spark attaches those of each partition in their place. */
  async #ofTable(bound: DataStream, placement: Placement, resolution: Resolution): Promise<Partials> {
    const table = placement.profiling!.rows
    const { tasks, set } = (await this.#unmerged(bound, placement))!
    const names = tasks.dealt[0]!.map(({ name }) => name)
    const columns = names.map((_, at) => `c${at}`)
    const read = table.select(names).rename(Object.fromEntries(names.map((name, at) => [name, columns[at]!])))
    const input = { relation: { sql: { text: await table.runtime.remote!.sql(read.step, resolution) } }, columns }
    return (rows) => this.#runner.map(input, set, { rows, attachedBytes: ATTACHED_BYTES })
  }

  /** The tasks that each aggregate a share of the rows, if the stream comes down to such. */
  async #unmerged(stream: DataStream, placement: Placement) {
    let found: { tasks: Tasks; set: TaskSet } | undefined
    const engine = this.engineFor(placement, (tasks, set) => (found = { tasks, set }))
    await stream.run({ signal: placement.signal, onSkippedRows() {}, engine }, async (job) => job.end())
    return found
  }

  #empty(columns: Field[]): DataStream {
    return this.context.fromRows([], { schema: Object.fromEntries(columns.map(({ name, type }) => [name, type])) })
  }
}
