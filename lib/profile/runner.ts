// Where a profile is made. All that differs between this process and a cluster lies behind `ProfileRunner`.

import { AsyncLocalStorage } from 'node:async_hooks'

import { Context } from '../context.js'
import { invalid, QueryError } from '../error.js'
import type { Table } from '../result/table.js'
import { runOptions } from '../run-options.js'
import type { Path } from '../storage/path.js'
import type { DataStream } from '../stream/data-stream.js'
import { MOST_THREADS, type RunOptions } from '../stream/job.js'

export interface Placement extends RunOptions {
  /** Into how many parts, at most, to cut the work. It changes no result. */
  partitions?: number
  /** The user's `engineConf`. What the runner cannot honour, it must refuse. */
  conf?: object
  /** If the stream is a profile: the rows that it is of, and how to make the same profile of others. */
  profiling?: { rows: DataStream; of(rows: DataStream): DataStream }
}

/** Runs streams somewhere else. That of a profile ends in an aggregation, with or without keys, by `profile`. */
export interface ProfileRunner {
  /** Makes streams of paths and of tables in memory. */
  readonly context: Context
  /** Brings the rows here. */
  collect(stream: DataStream, placement: Placement): Promise<Table>
  /** Leaves the rows there, and gives a stream that reads them. */
  keep(stream: DataStream, placement: Placement): Promise<DataStream>
  /** Writes the rows as Parquet. */
  save(stream: DataStream, path: Path, placement: Placement & { overwrite?: boolean }): Promise<unknown>
}

export type ProfileEngine = Context | ProfileRunner

function local({ partitions, conf, ...options }: Placement): RunOptions {
  if (conf !== undefined) {
    const hint = 'set its options where the context is made'
    throw new QueryError('INVALID_ARGUMENT', 'engineConf cannot change a context that exists', { hint })
  }
  return { ...runOptions(options), [MOST_THREADS]: partitions } as RunOptions
}

/** Runs each stream in its own context. */
export const runnerOn = (context: Context): ProfileRunner => ({
  context,
  collect: (stream, placement) => stream.collect(local(placement)),
  keep: (stream, placement) => stream.compute(local(placement)),
  save: (stream, path, { overwrite, ...placement }) =>
    stream.writeParquet(path, { overwrite }).collect(local(placement)),
})

export function checkEngine(engine: ProfileEngine): ProfileEngine {
  if (engine instanceof Context && engine.runtime.remote) {
    const { name } = engine.runtime.remote
    const hint = 'give its stream as the input, and its rows are profiled here; or run on a cluster'
    throw new QueryError('UNSUPPORTED', `${name} cannot make a profile in its own SQL`, { hint })
  }
  if (engine instanceof Context) return engine
  const methods = [engine?.collect, engine?.keep, engine?.save]
  if (engine?.context instanceof Context && methods.every((method) => typeof method === 'function')) return engine
  throw invalid('the engine', 'a Context or a cluster', engine)
}

export const enclosingEngine = new AsyncLocalStorage<ProfileEngine>()

let fallback: Context | undefined

/** That of the enclosing engine if it runs here, or else one that is shared. */
export function localContext(): Context {
  const engine = enclosingEngine.getStore()
  return engine instanceof Context ? engine : (fallback ??= new Context())
}
