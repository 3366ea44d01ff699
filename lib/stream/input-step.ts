// The steps that read data from JavaScript.

import { checkOptions, checkSchema, isAsyncIterable } from '../check.js'
import { QueryError } from '../error.js'
import { unwrap } from '../failure.js'
import { Callable } from '../host/callable.js'
import { type Feed, type InputForm, IterableReader } from '../host/iterable.js'
import { anyBatches, type BatchLike } from '../input/batches.js'
import { importing } from '../input/importer.js'
import type { InputBatch } from '../native.js'
import { datasetStep, Step } from './node.js'
import { mixedTables } from './remote.js'
import { Runnable } from './runnable.js'
import type { Runtime } from './runtime.js'

export interface InputOptions<Schema = Readonly<Record<string, string>>> {
  /** The columns, with types as SQL spells them. Without it they follow from all of the values. */
  schema?: Schema
}

function schemaOf(options: InputOptions<object>): [string, string][] | undefined {
  checkOptions(options, ['schema'])
  return options.schema === undefined ? undefined : checkSchema(options.schema)
}

const isFeed = (data: unknown): data is Feed<never> => typeof data === 'function' || isAsyncIterable(data)

function checkLocal({ remote }: Runtime): void {
  if (remote) throw mixedTables('the data', undefined, remote)
}

function load(runtime: Runtime, batches: Iterable<InputBatch>, schema?: [string, string][]): Step {
  const { session } = runtime
  return datasetStep(importing(batches, (importer) => unwrap(session.load(importer, schema))))
}

/** Those that have been read, and so might quietly give nothing a second time. */
const used = new WeakSet<object>()

function iterableSource<Data>(feed: Feed<unknown>, form: InputForm<Data>, names: readonly string[]): Callable {
  return new Callable('the async iterable', () => {
    const iterable = typeof feed === 'function' ? feed() : feed
    // Each loop over a stream is a run of its own.
    if (used.has(iterable) && !(iterable instanceof Runnable)) {
      throw new QueryError('CLOSED', 'an earlier run has read it', {
        hint: 'pass a function that makes a new iterable for each run, or keep the rows with compute()',
      })
    }
    const reader = new IterableReader(iterable, form, names)
    used.add(iterable)
    return reader
  })
}

/** Copies the data now. */
export function memoryStep(runtime: Runtime, data: BatchLike): Step {
  checkLocal(runtime)
  return load(runtime, anyBatches(data))
}

export function inputStep<Data>(
  runtime: Runtime,
  form: InputForm<Data>,
  data: unknown,
  options: InputOptions<object>,
): Step {
  checkLocal(runtime)
  const schema = schemaOf(options)
  const names = schema?.map(([name]) => name)
  if (!isFeed(data)) return load(runtime, form.batches(data as Data, 0, names), schema)
  if (!names) {
    throw new QueryError(
      'INVALID_ARGUMENT',
      'an async iterable needs a schema, as its types must be known before it is read',
      {
        hint: "pass one such as { schema: { id: 'BIGINT', name: 'VARCHAR' } }",
      },
    )
  }
  return new Step({ op: 'host', id: iterableSource(data, form, names), inputs: [], schema })
}
