import { inspect } from 'node:util'

/** What kind of thing went wrong. */
export type ErrorCode =
  | 'SYNTAX'
  | 'UNKNOWN_COLUMN'
  | 'UNKNOWN_TABLE'
  | 'UNKNOWN_FUNCTION'
  | 'AMBIGUOUS_NAME'
  | 'ALREADY_EXISTS'
  | 'TYPE_MISMATCH'
  | 'INVALID_QUERY'
  | 'INVALID_ARGUMENT'
  | 'UNSUPPORTED'
  | 'LIMIT_EXCEEDED'
  | 'OVERFLOW'
  | 'CONVERSION'
  | 'TOO_MANY_ROWS'
  | 'CONSTRAINT'
  | 'FILE_NOT_FOUND'
  | 'ACCESS_DENIED'
  | 'CORRUPT_FILE'
  | 'IO'
  | 'OUT_OF_MEMORY'
  | 'FUNCTION_FAILED'
  | 'ABORTED'
  | 'CLOSED'
  | 'INTERNAL'

/** A place in SQL text, counted from one. */
export interface Position {
  line: number
  column: number
}

/** Columns count characters, as the engine's do. */
export function positionIn(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split('\n')
  return { line: lines.length, column: Array.from(lines.at(-1)!).length + 1 }
}

export interface ErrorDetails {
  hint?: string
  cause?: unknown
  position?: Position
  file?: string
}

/**
 * Every failure of a query, and every refused argument. Match on `code`; the message is for people.
 *
 * @example
 * ```ts
 * const error = await ctx.sql('select nme from (values (1)) t(name)').toArray().catch((error) => error)
 * error.code // 'UNKNOWN_COLUMN'
 * error.hint // 'did you mean "name"?'
 * ```
 */
export class QueryError extends Error {
  readonly code: ErrorCode
  /** What to try next. */
  declare readonly hint?: string
  /** Where in the SQL text the fault lies. */
  declare readonly position?: Position
  /** The file that could not be read. */
  declare readonly file?: string

  constructor(code: ErrorCode, message: string, { cause, ...details }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause })
    this.code = code
    Object.assign(this, Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined)))
  }

  static {
    Object.defineProperty(this.prototype, 'name', { value: 'QueryError', writable: true, configurable: true })
  }
}

/** As much of a value as a message needs. */
export const show = (value: unknown) =>
  inspect(value, { depth: 1, maxArrayLength: 5, maxStringLength: 60, breakLength: Infinity })

/** Refuses an argument: "`what` must be `expected`, not ...". */
export function invalid(what: string, expected: string, given: unknown): QueryError {
  return new QueryError('INVALID_ARGUMENT', `${what} must be ${expected}, not ${show(given)}`)
}

export const hasCode = (error: unknown, code: ErrorCode) => error instanceof QueryError && error.code === code

/** Of whatever was thrown. A failed connection to several addresses has a code, but no message. */
export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message || ((error as NodeJS.ErrnoException).code ?? error.name) : inspect(error)

export function unknownColumn(name: string, columns: readonly { name: string }[]): QueryError {
  const hint = `the columns are ${columns.map((column) => `"${column.name}"`).join(', ')}`
  return new QueryError('UNKNOWN_COLUMN', `unknown column "${name}"`, { hint })
}
