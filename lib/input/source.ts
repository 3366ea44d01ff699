// The steps that read data from JavaScript.

import { checkOptions, checkSchema } from '../check.js'
import { QueryError } from '../error.js'
import { iterableSource } from '../host/iterable.js'
import type { InputBatch } from '../native.js'
import { unwrap } from '../stream/failure.js'
import { Step } from '../stream/node.js'
import { mixedTables } from '../stream/remote.js'
import type { Runtime } from '../stream/runtime.js'
import { anyBatches, type BatchLike } from './batches.js'
import { importing } from './importer.js'

/** An async iterable, which can be read once, or a function that gives each run a new one. */
export type Feed<T> = AsyncIterable<T> | (() => AsyncIterable<T>)

export interface InputOptions<Schema = Readonly<Record<string, string>>> {
  /** The columns, with types as SQL spells them. Without it they follow from all of the values. */
  schema?: Schema
}

/** How one of the `from` methods reads what it is given. */
export interface InputForm<Data> {
  batches: (data: Data, firstRow?: number, names?: readonly string[]) => Iterable<InputBatch>
  /** Whether an iterable may also give one row at a time. */
  takesSingleRows?: boolean
}

function schemaOf(options: InputOptions<object>): [string, string][] | undefined {
  checkOptions(options, ['schema'])
  return options.schema === undefined ? undefined : checkSchema(options.schema)
}

const isFeed = (data: unknown): data is Feed<never> =>
  typeof data === 'function' || (typeof data === 'object' && data !== null && Symbol.asyncIterator in data)

function checkLocal({ remote }: Runtime): void {
  if (remote) throw mixedTables('the data', undefined, remote)
}

function load(runtime: Runtime, batches: Iterable<InputBatch>, schema?: [string, string][]): Step {
  const { session } = runtime
  const rows = importing(batches, (importer) => unwrap(session.load(importer, schema)))
  return new Step({ op: 'dataset', id: rows.id }, rows)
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
