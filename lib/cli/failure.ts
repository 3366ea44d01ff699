// Errors and warnings as a person reads them: no stack, and a caret where there is a place to point to.

import { QueryError } from '../error.js'
import { pointAt } from '../pipeline/message.js'
import { harmless } from './terminal.js'

const excerpts = new WeakMap<object, string>()

/** Notes where in `script` the error lies. Its position counts from `start`. */
export function blame(script: string, start: number, error: unknown): unknown {
  if (!(error instanceof QueryError) || !error.position || error.file) return error
  const lines = script.slice(start).split('\n', error.position.line)
  const before = [...lines.slice(0, -1), [...lines.at(-1)!].slice(0, error.position.column - 1).join('')].join('\n')
  const at = start + before.length
  const word = /^(?:[\p{L}\p{N}_]+|"[^"\n]*"|'[^'\n]*')/u.exec(script.slice(at))?.[0] ?? ''
  excerpts.set(error, pointAt(script, { start: at, end: at + word.length }).excerpt)
  return error
}

export function describeFailure(error: unknown): string {
  const { message = String(error), hint } = Object(error)
  return harmless(
    [`error: ${message}`, excerpts.get(Object(error)), hint && `hint: ${hint}`].filter(Boolean).join('\n'),
  )
}

export const describeWarning = ({ message }: Error) => harmless(`warning: ${message}`)
