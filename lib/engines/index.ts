// `dunnart/engines`: the same streams, run by Spark, PostgreSQL, DuckDB or an engine of your own.

import { RemoteContext } from './context.js'
import { type DuckDbConnection, DuckDbEngine } from './duckdb/engine.js'
import type { Engine } from './engine.js'
import type { PostgresClient } from './postgres/connection.js'
import { PostgresEngine } from './postgres/engine.js'
import { SparkEngine } from './spark/engine.js'
import type { SparkOptions } from './spark/options.js'

export { RemoteContext }
export type { DuckDbConnection, PostgresClient, SparkOptions }
export type { Dialect } from '../stream/remote.js'
export type { Engine, EngineBatch, EngineField, Held } from './engine.js'
export type { EngineFiles, EngineFileSource, EngineFileTarget } from './engine.js'

/** A context whose streams run on an engine of your own. */
export function connect(engine: Engine): RemoteContext {
  return new RemoteContext(engine)
}

/**
 * A context whose streams run on a Spark Connect server. The first run connects.
 *
 * @example
 * ```ts
 * await using spark = connectSpark('sc://spark.example.com:443/;use_ssl=true', { token })
 * ```
 */
export function connectSpark(url: string, options: SparkOptions = {}): RemoteContext {
  return connect(new SparkEngine(url, options))
}

/** A context whose streams run on PostgreSQL: through a connected `pg` client or a pool, which stay yours, or a URL. */
export function connectPostgres(client: PostgresClient | string): RemoteContext {
  return connect(new PostgresEngine(client))
}

/** A context whose streams run on DuckDB: through a connection, which stays yours, or the path of a database. */
export function connectDuckDb(connection: DuckDbConnection | string): RemoteContext {
  return connect(new DuckDbEngine(connection))
}
