// The errors that all engines share.

import { type ErrorCode, QueryError } from '../error.js'

/** By the whole SQLSTATE, or else by its class. Spark and PostgreSQL agree on these. */
const STATES: Record<string, ErrorCode> = {
  '08': 'IO',
  '0A': 'UNSUPPORTED',
  '21': 'TOO_MANY_ROWS',
  '22': 'CONVERSION',
  '22003': 'OVERFLOW',
  '22008': 'OVERFLOW',
  '22015': 'OVERFLOW',
  '22012': 'INVALID_ARGUMENT',
  '22023': 'INVALID_ARGUMENT',
  '23': 'CONSTRAINT',
  '25': 'INVALID_QUERY',
  '25006': 'ACCESS_DENIED',
  '28': 'ACCESS_DENIED',
  '3F': 'UNKNOWN_TABLE',
  '42': 'INVALID_QUERY',
  '42501': 'ACCESS_DENIED',
  '42601': 'SYNTAX',
  '42702': 'AMBIGUOUS_NAME',
  '42703': 'UNKNOWN_COLUMN',
  '42704': 'INVALID_QUERY',
  '42804': 'TYPE_MISMATCH',
  '42846': 'TYPE_MISMATCH',
  '42883': 'UNKNOWN_FUNCTION',
  '42K03': 'FILE_NOT_FOUND',
  '42K04': 'ALREADY_EXISTS',
  '42K09': 'TYPE_MISMATCH',
  '42P01': 'UNKNOWN_TABLE',
  '42P06': 'ALREADY_EXISTS',
  '42P07': 'ALREADY_EXISTS',
  '53200': 'OUT_OF_MEMORY',
  '54': 'LIMIT_EXCEEDED',
  '57014': 'ABORTED',
  HY008: 'ABORTED',
  KD001: 'CORRUPT_FILE',
  P0: 'INVALID_ARGUMENT',
}

export const codeOfState = (state = ''): ErrorCode => STATES[state] ?? STATES[state.slice(0, 2)] ?? 'IO'

export function refusal(what: string, engine: string, hint?: string): QueryError {
  return new QueryError('UNSUPPORTED', `${what} is not supported on ${engine}`, { hint })
}

/** A statement may have changed what names mean, so a new session must not take the place of its own unnoticed. */
export function lostSession(engine: string): QueryError {
  const message = `the session on ${engine} has ended, and with it whatever executeNative() had set`
  return new QueryError('IO', message, { hint: 'the next run starts a new session' })
}

/** What `known` makes of each option. One that it lacks, or for which it gives nothing, is refused. */
export function translated<T>(
  options: Record<string, unknown>,
  known: Record<string, (value: unknown) => T | undefined>,
  engine: string,
): T[] {
  return Object.entries(options).map(([name, value]) => {
    const theirs = known[name]?.(value)
    if (theirs !== undefined) return theirs
    const what = name in known ? `the value ${JSON.stringify(value)} of "${name}"` : `the option "${name}"`
    throw refusal(what, engine, `there, the options for this format are ${Object.keys(known).join(', ')}`)
  })
}

/** Loads optional peer dependencies. */
export function drivers<Modules extends unknown[]>(engine: string, ...names: string[]): Modules {
  try {
    for (const name of names) require.resolve(name)
  } catch (cause) {
    const message = `connecting to ${engine} needs ${names.join(' and ')}: run \`npm install ${names.join(' ')}\``
    throw new QueryError('UNSUPPORTED', message, { cause })
  }
  return names.map((name) => require(name)) as Modules
}
