// The engine's errors, as JavaScript gets them.

import { sep } from 'node:path'

import { type ErrorCode, QueryError } from './error.js'
import type { Failure } from './native.js'
import type { Step } from './stream/node.js'

/** The frames of a stack, from the first that lies outside this package. */
function userFrames({ stack = '' }: Error): string[] {
  const frames = stack.split('\n').slice(1)
  const first = frames.findIndex((frame) => !frame.includes(__dirname + sep))
  return frames.slice(Math.max(0, first))
}

function toQueryError({ code, message, hint, cause, position, file, step }: Failure, steps: Step[]): QueryError {
  const details = { hint, cause: cause === undefined ? undefined : new Error(cause), position, file }
  const error = new QueryError(code as ErrorCode, message, details)
  // A cause comes from Rust, and a JavaScript stack would say nothing of it.
  if (details.cause) details.cause.stack = String(details.cause)
  const origin = step === undefined ? undefined : steps[step]?.origin
  if (origin) error.stack = [String(error), ...userFrames(origin)].join('\n')
  return error
}

/** The addon gives a failure as a value, since N-API errors carry nothing but a message. */
export function isFailure(outcome: unknown): outcome is Failure {
  return typeof outcome === 'object' && outcome !== null && 'code' in outcome
}

export function unwrap<T>(outcome: T | Failure, steps: Step[] = []): T {
  if (isFailure(outcome)) throw toQueryError(outcome, steps)
  return outcome
}
