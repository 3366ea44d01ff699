import { optionalNames, type Some } from '../arguments.js'
import { checkFlag, checkInteger, checkOptions, checkText, givenEntries } from '../check.js'
import { Context } from '../context.js'
import { QueryError } from '../error.js'
import type { Row } from '../result/objects.js'
import type { Table } from '../result/table.js'
import { RUN_OPTIONS, runOptions } from '../run-options.js'
import type { Path } from '../storage/path.js'
import { DataStream } from '../stream/data-stream.js'
import { onEngine, type ProfileInput, type SaveOptions } from './engine.js'
import { profileOf, type ProfileSettings, SETTINGS } from './expression.js'
import { enclosingEngine } from './runner.js'
import { DatasetProfileView } from './view.js'

export interface ProfileOptions extends ProfileSettings, SaveOptions {
  /** Only these columns. By default all, the keys too. */
  profileCols?: Some<string>
  partition?: {
    /** Gives a profile for each tuple of these keys, null among them. */
    by?: Some<string>
    /** Into how many parts, at most, the work is cut: here, the threads. It changes no result. */
    num?: number
  }
  /** The column of the profiles by key: `'__whylogs_df_profile_view'` by default. */
  profileField?: string
  /** For a cluster, its settings. With no engine, the options of the context that reads a path or a table. */
  engineConf?: object
  /** False leaves the profiles by key in the engine, and gives a stream of them. */
  asLocal?: boolean
  /** Writes the profiles by key as Parquet, and gives this path. */
  savePath?: Path
}

type ByKey<Field = string> = ProfileOptions & { partition: { by: Some<string> }; profileField?: Field }

/** The keys, and the bytes of their profile. */
type Keyed<Field extends string> = Row & Record<Field, Uint8Array>

const DEFAULT_FIELD = '__whylogs_df_profile_view'
const BY_KEY = ['profileField', 'asLocal', 'savePath', 'overwrite']
const OPTIONS = ['profileCols', 'partition', 'engine', 'engineConf', ...BY_KEY, ...SETTINGS, ...RUN_OPTIONS]

/** Writes a profile for each key as Parquet, and gives the path. */
export function profile<Target extends Path>(
  input: ProfileInput,
  options: ByKey & { savePath: Target },
): Promise<Target>
/** A stream of the keys and the bytes of their profiles, which stay in the engine. */
export function profile<Field extends string = typeof DEFAULT_FIELD>(
  input: ProfileInput,
  options: ByKey<Field> & { asLocal: false },
): Promise<DataStream<Keyed<Field>>>
/**
 * A table of the keys and the bytes of their profiles, which `DatasetProfileView.deserialize` reads.
 *
 * @example
 * ```ts
 * const shops = await profile('sales.parquet', { partition: { by: 'shop' }, profileField: 'profile' })
 * ```
 */
export function profile<Field extends string = typeof DEFAULT_FIELD>(
  input: ProfileInput,
  options: ByKey<Field>,
): Promise<Table<Keyed<Field>>>
/**
 * The profile of all rows.
 *
 * @example
 * ```ts
 * console.log((await profile('sales.parquet', { profileCols: ['price', 'buyer'] })).toTable())
 * ```
 */
export function profile(input: ProfileInput, options?: ProfileOptions): Promise<DatasetProfileView>
export async function profile(input: ProfileInput, options: ProfileOptions = {}): Promise<unknown> {
  checkOptions(options, OPTIONS)
  const { engine, engineConf, ...rest } = options
  const hasEngine = engine ?? enclosingEngine.getStore() ?? (input instanceof DataStream && !input.runtime.remote)
  if (engineConf === undefined || hasEngine) return await run(input, options)
  const context = new Context(engineConf)
  let result
  try {
    return (result = await run(input, { ...rest, engine: context }))
  } finally {
    if (!(result instanceof DataStream)) await context.close()
  }
}

function checkByKey(options: ProfileOptions, keys: string[], field: string): void {
  const refuse = (message: string, hint: string) => new QueryError('INVALID_ARGUMENT', message, { hint })
  const { profileField, savePath, asLocal, overwrite } = options
  const [needless] = givenEntries({ savePath, profileField, asLocal: asLocal === false || undefined })[0] ?? []
  if (keys.length === 0 && needless)
    throw refuse(`${needless} is only for profiles by key`, 'give partition: { by }, or call write() on the profile')
  if (overwrite !== undefined && savePath === undefined) throw refuse('overwrite is only for savePath', 'leave it out')
  if (keys.includes(field)) throw refuse(`profileField is the key "${field}"`, 'give the profiles another name')
}

async function run(input: ProfileInput, options: ProfileOptions): Promise<unknown> {
  const { profileCols, partition = {}, profileField = DEFAULT_FIELD, asLocal = true, savePath, overwrite } = options
  checkOptions(partition, ['by', 'num'])
  checkFlag('asLocal', asLocal)
  const [keys, field] = [optionalNames(partition.by), checkText('profileField', profileField)]
  checkByKey(options, keys, field)
  const partitions = partition.num === undefined ? undefined : checkInteger('partition.num', partition.num, 1, 2 ** 31)
  const { signal } = options
  const given = { ...runOptions(options), partitions, conf: options.engineConf }
  // Every worker is to give the same times.
  const now = new Date()
  const { schema, metadata, datasetTimestamp = now, creationTimestamp = now } = options

  return await onEngine(input, options.engine, signal, async (rows, runner) => {
    const columns = profileCols ?? (await rows.schema({ signal })).map(({ name }) => name)
    const aggregate = { [field]: profileOf(columns, { schema, metadata, datasetTimestamp, creationTimestamp }) }
    const of = (all: DataStream): DataStream =>
      keys.length > 0 ? all.groupBy(keys).agg(aggregate) : all.agg(aggregate)
    const [profiles, placement] = [of(rows), { ...given, profiling: { rows, of } }]
    if (keys.length === 0) {
      const [bytes] = (await runner.collect(profiles, placement)).column(field)
      return DatasetProfileView.deserialize(bytes as Uint8Array)
    }
    if (savePath === undefined) return await runner[asLocal ? 'collect' : 'keep'](profiles, placement)
    await runner.save(profiles, savePath, { ...placement, overwrite })
    return savePath
  })
}
