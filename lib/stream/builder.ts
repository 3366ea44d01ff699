// `DataStream` is one class to its users. Here it is a chain of classes in methods/, each with one family of methods.

import { invalid, QueryError } from '../error.js'
import type { Fields } from '../expr/node.js'
import type { DataStream } from './data-stream.js'
import { Step } from './node.js'
import { mixedTables } from './remote.js'
import { Runnable } from './runnable.js'
import type { Runtime } from './runtime.js'

/** A stream of `Row`, as a parameter. The compiler reads the row type off it without comparing every method. */
export interface Streaming<Row = object> {
  readonly '~row': Row
}

/** A stream whose row type the signature of its maker states. */
export type Derived = DataStream<any>

export abstract class Builder<in out Row extends object> extends Runnable<Row> {
  /** For the compiler only. */
  declare readonly '~row': Row

  /** @internal */
  abstract streamOf(step: Step): Derived

  /**
   * The stream that a step gives whose input is this one.
   * @internal
   */
  derive(fields: Fields): Derived {
    return this.streamOf(new Step({ ...fields, input: this.step }))
  }
}

/** @internal */
export function checkStream(what: string, stream: unknown, runtime: Runtime): Builder<object> {
  if (!(stream instanceof Builder)) throw invalid(what, 'a DataStream', stream)
  if (stream.runtime === runtime) return stream
  if (stream.runtime.remote?.name !== runtime.remote?.name)
    throw mixedTables(what, stream.runtime.remote, runtime.remote)
  throw new QueryError('INVALID_ARGUMENT', `${what} belongs to another context`)
}
