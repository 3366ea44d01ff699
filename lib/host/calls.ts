// Answers the calls that one run makes to JavaScript.

import { messageOf, QueryError } from '../error.js'
import { importing } from '../input/importer.js'
import type { Call } from '../native.js'
import type { Callable, Instance } from './callable.js'

function thrownBy({ name }: Callable, cause: unknown): QueryError {
  return new QueryError('FUNCTION_FAILED', `${name} threw: ${messageOf(cause)}`, { cause })
}

export class Calls {
  readonly #callables: Map<number, Callable>
  readonly #instances = new Map<number, Instance>()
  readonly #fail: (error: QueryError) => void
  /** The engine gives up on a call whose reply is collected as garbage. */
  readonly #unanswered = new Set<Call>()
  #isClosed = false

  /** `fail` has to stop the run, as the call that failed gets no answer. */
  constructor(callables: readonly Callable[], fail: (error: QueryError) => void) {
    this.#callables = new Map(callables.map((callable) => [callable.id, callable]))
    this.#fail = fail
  }

  /** Never rejects. Nothing blocks meanwhile, so the function may run queries of its own. */
  async answer(call: Call): Promise<void> {
    if (this.#isClosed) return
    const callable = this.#callables.get(call.function)!
    // A `QueryError` is ours, unless it comes out of the user's function.
    let isUsersTurn = false
    this.#unanswered.add(call)
    try {
      const instance = this.#instances.get(call.instance) ?? callable.start(this.#check)
      this.#instances.set(call.instance, instance)
      isUsersTurn = true
      const batches = await (call.input ? instance.call?.(call.input, call.side, call.columns) : instance.finish?.())
      isUsersTurn = false
      if (this.#isClosed) return
      if (batches) importing(batches(), (importer) => call.reply.send(importer))
      else call.reply.send()
      this.#unanswered.delete(call)
    } catch (error) {
      if (this.#isClosed) return
      if (isUsersTurn && callable.isOwn && error instanceof QueryError) return this.#fail(error)
      if (isUsersTurn || !(error instanceof QueryError)) return this.#fail(thrownBy(callable, error))
      this.#fail(new QueryError(error.code, `${callable.name}: ${error.message}`, { hint: error.hint }))
    }
  }

  close(): void {
    this.#isClosed = true
    for (const instance of this.#instances.values()) instance.close?.()
    this.#instances.clear()
    this.#unanswered.clear()
  }

  readonly #check = (): void => {
    if (this.#isClosed) throw new QueryError('ABORTED', 'the run has ended')
  }
}
