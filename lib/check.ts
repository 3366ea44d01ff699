// Checks of arguments, for callers whom no compiler has checked.

import { invalid, QueryError } from './error.js'

export function checkText(what: string, value: unknown): string {
  if (typeof value !== 'string') throw invalid(what, 'a string', value)
  // UTF-8 has no form for half a surrogate pair, so it would be replaced on the way in.
  if (!value.isWellFormed()) throw invalid(what, 'well-formed Unicode', value)
  return value
}

export function checkName(what: string, name: unknown): string {
  if (name === '') throw invalid(what, 'at least one character long', name)
  return checkText(what, name)
}

export function checkInteger(what: string, value: unknown, least: number, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`
  throw invalid(what, `an integer ${range}`, value)
}

export function checkFlag(what: string, value: unknown): boolean {
  if (typeof value !== 'boolean') throw invalid(what, 'true or false', value)
  return value
}

export function checkFraction(what: string, value: unknown): number {
  if (typeof value === 'number' && value >= 0 && value <= 1) return value
  throw invalid(what, 'a number from 0 to 1', value)
}

export function checkChoice<T extends string>(what: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T
  throw invalid(what, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`, value)
}

export function checkCallback(what: string, callback: unknown): void {
  if (typeof callback !== 'function') throw invalid(what, 'a function', callback)
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

export const isAsyncIterable = (value: unknown): value is AsyncIterable<unknown> =>
  typeof value === 'object' && value !== null && Symbol.asyncIterator in value

export function checkEntries<T>(what: string, value: Readonly<Record<string, T>>): [string, T][] {
  if (!isPlainObject(value)) throw invalid(what, 'a plain object', value)
  return Object.entries(value).map(([key, item]) => [checkText('a name', key), item])
}

/** Gives each column's name and type. */
export function checkSchema(schema: object): [string, string][] {
  const entries = checkEntries('the schema', schema as Record<string, unknown>)
  if (entries.length === 0) throw invalid('the schema', 'at least one column', schema)
  return entries.map(([name, type]) => [name, checkText(`the type of "${name}"`, type)])
}

/** A misspelt option would otherwise do nothing, in silence. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (!isPlainObject(options)) throw invalid('options', 'a plain object', options)
  const unknown = Object.keys(options).find((key) => !known.includes(key))
  if (unknown === undefined) return
  throw new QueryError('INVALID_ARGUMENT', `unknown option "${unknown}"`, {
    hint: `the options are ${known.join(', ')}`,
  })
}

/** An option that is undefined is as good as left out. */
export const givenEntries = (options: object) => Object.entries(options).filter(([, value]) => value !== undefined)
