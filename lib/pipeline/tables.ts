// Finds the tables that a pipeline names, and with them the engine that runs it.

import { checkChoice, checkEntries, checkSchema, isPlainObject } from '../check.js'
import { Context } from '../context.js'
import { RemoteContext } from '../engines/context.js'
import type { Engine } from '../engines/engine.js'
import { hasCode, invalid, QueryError } from '../error.js'
import type { BatchLike } from '../input/batches.js'
import type { Field } from '../result/table.js'
import { Builder, checkStream, type Streaming } from '../stream/builder.js'
import { DataStream } from '../stream/data-stream.js'
import { memoryStep } from '../stream/input-step.js'
import { Step } from '../stream/node.js'
import { mixedTables } from '../stream/remote.js'
import type { Runtime } from '../stream/runtime.js'
import type { Schema } from '../types/schema.js'
import type { Schemas } from './check/scope.js'
import type { Pipeline, TableName } from './syntax.js'

/** The tables of a pipeline, by the names that it has for them. A dotted name is one key. */
export type Tables<Source = Streaming | BatchLike> = Readonly<Record<string, Source>>

/** Where only the columns matter, an object of SQL types will do for a table. */
export type Described = Tables<Streaming | BatchLike | Schema>

/** A context of `dunnart/engines`, or an engine to make one of. */
export type Connection = RemoteContext | Engine

let inUse: { connection: Connection; context: RemoteContext } | undefined
let ownContext: Context | undefined

/** Where rows from JavaScript are read. It holds nothing between runs. */
export const localContext = () => (ownContext ??= new Context())

export const engineInUse = () => inUse?.context

/**
 * Has later pipelines look up the tables that they are not given on `connection`, and run there. Without one, they run
 * here again. It gives the connection that was in use, and closes none. A connection knows its own dialect, so
 * `dialect` only checks it.
 *
 * @example
 * ```ts
 * useEngine(connectSpark('sc://localhost:15002'))
 * await run('shop.orders then summarize [n] as row_count()')
 * ```
 */
export function useEngine(connection?: Connection, dialect?: 'sql' | 'spark'): Connection | undefined {
  const context =
    connection instanceof RemoteContext ? connection : connection === undefined ? undefined : adopted(connection)
  const own = context?.engine.dialect === 'spark' ? 'spark' : 'sql'
  if (dialect !== undefined && checkChoice('the dialect', dialect, ['sql', 'spark']) !== own) {
    throw invalid(`the dialect of ${context?.engine.name ?? 'the local engine'}`, `'${own}'`, dialect)
  }
  const previous = inUse?.connection
  inUse = context && { connection: connection!, context }
  return previous
}

function adopted(engine: Engine): RemoteContext {
  if (typeof engine?.describe === 'function') return new RemoteContext(engine)
  throw new QueryError('INVALID_ARGUMENT', 'useEngine takes a remote context, or an engine of your own', {
    hint: 'make one with connectSpark, connectPostgres or connectDuckDb of dunnart/engines',
  })
}

const whatOf = (name: string) => `the table "${name}"`

const isSchema = (source: unknown): source is Schema =>
  isPlainObject(source) && Object.values(source).every((type) => typeof type === 'string')

/** A table that has columns and no rows. */
export const outline = ({ parts }: TableName, schema: [string, string][]) =>
  new Step({ op: 'remote', table: parts, schema })

/** A table of a context's catalog, which need not be there. */
async function lookedUp(schema: Promise<Field[]>): Promise<Field[] | undefined> {
  try {
    return await schema
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_TABLE')) return undefined
    throw error
  }
}

/**
 * The tables that one pipeline names.
 * @internal
 */
export class Named {
  readonly #keys: string[]
  /** Those that the caller gave. */
  readonly given = new Map<string, { table: TableName; source: unknown }>()
  readonly others: string[]
  readonly #copies: Step[] = []

  constructor({ tables: mentions }: Pipeline, tables: Tables<unknown>) {
    const all = new Map(checkEntries('the tables', tables))
    for (const table of mentions)
      if (all.has(table.name)) this.given.set(table.name, { table, source: all.get(table.name) })
    this.#keys = [...all.keys()]
    this.others = [...new Set(mentions.map(({ name }) => name).filter((name) => !all.has(name)))]
  }

  /** The first that is a stream, and if any is remote, such a one. */
  get stream(): Builder<object> | undefined {
    const streams = [...this.given.values()].flatMap(({ source }) => (source instanceof Builder ? [source] : []))
    return streams.find(({ runtime }) => runtime.remote) ?? streams[0]
  }

  /** The step of each table that was given, for a run on `runtime`. Rows from JavaScript are copied now. */
  steps(runtime: Runtime): Map<string, Step> {
    const step = (name: string, source: unknown) => {
      if (source instanceof Builder) return checkStream(whatOf(name), source, runtime).step
      if (runtime.remote) throw mixedTables(whatOf(name), undefined, runtime.remote)
      return this.#copied(runtime, name, source)
    }
    return new Map([...this.given].map(([name, { source }]) => [name, step(name, source)]))
  }

  /** Reads the schemas of `steps` side by side. Those of the `others` may turn out not to exist. */
  async schemas(steps: ReadonlyMap<string, Step>, schemaOf: (step: Step) => Promise<Field[]>): Promise<Schemas> {
    return await this.#gathered([...steps].map(([name, step]) => [name, schemaOf(step)]))
  }

  /** As {@link schemas}, where nothing is to run, so that the tables may lie anywhere. */
  async described(signal?: AbortSignal): Promise<Schemas> {
    const [local, remote] = [localContext(), engineInUse()]
    const describe = async (name: string, table: TableName, source: unknown) => {
      if (source instanceof Builder) return await source.schema({ signal })
      const step = isSchema(source) ? outline(table, checkSchema(source)) : this.#copied(local.runtime, name, source)
      return await new DataStream(local.runtime, step).schema({ signal })
    }
    try {
      return await this.#gathered([
        ...[...this.given].map(([name, { table, source }]) => [name, describe(name, table, source)] as const),
        ...(remote ? this.others.map((name) => [name, remote.table(name).schema({ signal })] as const) : []),
      ])
    } finally {
      this.release()
    }
  }

  /** Frees the copies. */
  release(): void {
    for (const { rows } of this.#copies.splice(0)) rows?.dispose()
  }

  #copied(runtime: Runtime, name: string, source: unknown): Step {
    if (typeof source !== 'object' || source === null || isSchema(source)) {
      throw invalid(whatOf(name), 'a DataStream, a Table, an Arrow table or an array of objects', source)
    }
    this.#copies.push(memoryStep(runtime, source as BatchLike))
    return this.#copies.at(-1)!
  }

  async #gathered(reads: (readonly [string, Promise<Field[]>])[]): Promise<Schemas> {
    const schemas = await Promise.all(reads.map(([name, read]) => (this.others.includes(name) ? lookedUp(read) : read)))
    const found = reads.flatMap(([name], index) => (schemas[index] ? [[name, schemas[index]] as const] : []))
    return new Map<string, Field[] | undefined>([...this.#keys.map((name) => [name, undefined] as const), ...found])
  }
}
