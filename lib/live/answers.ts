// Answers the calls that a graph's formulas make to JavaScript.

import type { Callable } from '../host/callable.js'
import { Calls } from '../host/calls.js'
import type { Call } from '../native.js'
import { checkIn } from './failure.js'

/** The engine holds this for as long as a table can call, so it must not refer to the graph. */
export class Answers {
  /** Each fails one call that is under way. */
  readonly #pending = new Set<(error: Error) => void>()
  #end?: Error

  /** These functions keep no state, so each call stands alone. A throw fails only the table that made the call. */
  answerer(callables: Callable[]): (call: Call) => void {
    return async (call) => {
      const fail = (error: Error) => {
        calls.close()
        call.reply.fail(...checkIn(error))
      }
      const calls: Calls = new Calls(callables, fail)
      if (this.#end) return fail(this.#end)
      this.#pending.add(fail)
      await calls.answer(call)
      this.#pending.delete(fail)
    }
  }

  /** Gives up on the calls under way, which might never end, and refuses later ones. */
  close(error: Error): void {
    this.#end = error
    for (const fail of this.#pending) fail(error)
    this.#pending.clear()
  }
}
