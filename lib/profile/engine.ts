// Chooses where a call runs, and brings its input there.

import { checkCallback, checkOptions } from '../check.js'
import { Context } from '../context.js'
import { invalid } from '../error.js'
import type { ArrowLike } from '../input/batches.js'
import type { Row } from '../result/objects.js'
import { Table } from '../result/table.js'
import { RUN_OPTIONS } from '../run-options.js'
import type { Path } from '../storage/path.js'
import { DataStream } from '../stream/data-stream.js'
import type { RunOptions } from '../stream/job.js'
import { checkEngine, enclosingEngine, localContext, runnerOn } from './runner.js'
import type { ProfileEngine, ProfileRunner } from './runner.js'

/** A stream, rows or a table in memory, or Parquet: a file, a folder, a pattern or a URL. */
export type ProfileInput = DataStream | ArrowLike | readonly object[] | Path

export interface SaveOptions extends RunOptions {
  /** By default, that of the enclosing {@link engineContext}, or else the input's own. */
  engine?: ProfileEngine
  /** Replaces the data that a folder holds. One file is replaced unless this is false. */
  overwrite?: boolean
}

const isPath = (input: unknown): input is Path => typeof input === 'string' || input instanceof URL

/**
 * Calls `work`. Within it, and whatever it awaits, `load`, `profile` and `save` use `engine`.
 *
 * @example
 * ```ts
 * await engineContext(ctx, async () => save(await profile(load('sales'), { partition: { by: 'shop' } }), 'profiles'))
 * ```
 */
export function engineContext<T>(engine: ProfileEngine, work: () => T): T {
  checkCallback('the work', work)
  return enclosingEngine.run(checkEngine(engine), work)
}

/** A stream of Parquet files, on the engine of the enclosing {@link engineContext}. */
export function load(path: Path): DataStream<Row> {
  return runnerOf(enclosingEngine.getStore()).context.readParquet(path)
}

/** Writes a table or a stream as Parquet, and gives the path. One with an extension is a file, and any other a folder. */
export async function save<Target extends Path>(
  rows: Exclude<ProfileInput, Path>,
  path: Target,
  options: SaveOptions = {},
): Promise<Target> {
  checkOptions(options, ['engine', 'overwrite', ...RUN_OPTIONS])
  const { engine, ...placement } = options
  await onEngine(rows, engine, options.signal, (stream, runner) => runner.save(stream, path, placement))
  return path
}

function runnerOf(engine: ProfileEngine = localContext()): ProfileRunner {
  return engine instanceof Context ? runnerOn(engine) : engine
}

/**
 * Hands `work` the input as a stream that the chosen engine can run. What was copied for that is freed afterwards.
 * @internal
 */
export async function onEngine<T>(
  input: ProfileInput,
  chosen: ProfileEngine | undefined,
  signal: AbortSignal | undefined,
  work: (stream: DataStream, runner: ProfileRunner) => Promise<T>,
): Promise<T> {
  const engine = chosen === undefined ? enclosingEngine.getStore() : checkEngine(chosen)
  const runner = runnerOf(engine)
  const { context } = runner
  if (isPath(input)) return await work(context.readParquet(input), runner)
  if (input instanceof DataStream) {
    // A cluster takes any stream, and a context only its own.
    const runsAsItIs = engine instanceof Context ? input.runtime === engine.runtime : engine || !input.runtime.remote
    return await work(runsAsItIs ? input : await fedTo(context, input, signal), runner)
  }
  if (!Array.isArray(input) && !(input instanceof Table) && !(input as { schema?: unknown } | undefined)?.schema)
    throw invalid('the input', 'a path, a stream, a table or an array of rows', input)
  const copy: DataStream = Array.isArray(input) ? context.fromRows(input) : context.fromArrow(input as ArrowLike)
  try {
    return await work(copy, runner)
  } finally {
    copy.step.rows?.dispose()
  }
}

/** The type `NULL` cannot be declared. A `BLOB` that is always null has the same profile. */
const declarable = (type: string) => type.replaceAll(/\bNULL(?=$|[,)[])/g, 'BLOB')

/** The rows of a stream of another context, a batch at a time. */
async function fedTo(context: Context, stream: DataStream, signal?: AbortSignal): Promise<DataStream> {
  const fields = await stream.schema({ signal })
  const schema = Object.fromEntries(fields.map(({ name, type }) => [name, declarable(type)]))
  return context.fromArrow(() => stream.batches({ signal }), { schema })
}
