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

/** Refuses an argument: "`what` must be `expected`, not ...". */
export function invalid(what: string, expected: string, given: unknown): QueryError {
  const shown = inspect(given, { depth: 1, maxArrayLength: 5, maxStringLength: 60, breakLength: Infinity })
  return new QueryError('INVALID_ARGUMENT', `${what} must be ${expected}, not ${shown}`)
}
