// An error from JavaScript fails a table, and all that derive from it. The engine carries only a ticket for it.

import { messageOf, QueryError } from '../error.js'
import { isFailure, unwrap as unwrapOwn } from '../failure.js'
import type { Failure } from '../native.js'

/** A ticket travels as the `step` of a failure, and no plan of a formula has this many. */
const FIRST_TICKET = 1000
/** Nothing tells when the last table that failed by an error is gone. Of an older one, only the message is left. */
const MOST_KEPT = 1024

const thrown = new Map<number, Error>()
let nextTicket = FIRST_TICKET

/** The ticket and the message by which the engine knows `error`. */
export function checkIn(error: Error): [number, string] {
  thrown.delete(nextTicket - MOST_KEPT)
  thrown.set(nextTicket, error)
  return [nextTicket++, String(error.message).toWellFormed()]
}

export function unwrap<T>(outcome: T | Failure): T {
  if (!isFailure(outcome) || (outcome.step ?? 0) < FIRST_TICKET) return unwrapOwn(outcome)
  throw thrown.get(outcome.step!) ?? new QueryError('FUNCTION_FAILED', outcome.message)
}

/** Hands `error` to `onError`. Without one, or if that throws too, it becomes a warning of the process. */
export function report(what: string, error: unknown, onError?: (error: any) => unknown): void {
  const warn = (cause: unknown) => {
    const message = `${what} has stopped: ${messageOf(cause)}`
    process.emitWarning(Object.assign(new Error(message, { cause }), { name: 'LiveTableWarning' }))
  }
  if (!onError) return warn(error)
  new Promise((resolve) => resolve(onError(error))).catch(warn)
}
