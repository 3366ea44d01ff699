// What the engine asks of remote stores. crates/formats/src/store/remote/protocol.rs is the other side.

import type { ErrorCode } from '../error.js'

export type Request =
  | { op: 'find'; url: string }
  | { op: 'list'; url: string; deep: boolean }
  | { op: 'read'; file: number; start: number; end: number }
  | { op: 'contents'; url: string }
  | { op: 'part'; transaction: number; url: string; number: number }
  | { op: 'commit'; transaction: number; remove: string[] }
  | { op: 'handOver'; transaction: number }
  | { op: 'adopt'; transaction: number; receipt: string }
  | { op: 'abort'; transaction: number }

/** One version of a file. */
export interface RemoteFile {
  /** What follows the URL that was asked for. */
  name: string
  size: number
  /** In milliseconds since 1970. */
  modified: number
  /** Differs between versions, and between files. */
  tag: string
  /** Makes one attempt at the bytes from `start` up to `end`. */
  read(start: number, end: number, signal: AbortSignal): AsyncIterable<Uint8Array>
}

/**
 * Why a request failed: it completes "cannot read the file: ...". It is in our own words and has no cause, since the
 * errors of servers and libraries may quote credentials and signed URLs.
 */
export class Fault extends Error {
  constructor(
    readonly code: ErrorCode,
    reason: string,
    readonly details: { hint?: string; isPassing?: boolean; waitMillis?: number } = {},
  ) {
    super(reason)
  }

  static passing(reason: string): Fault {
    return new Fault('IO', reason, { isPassing: true })
  }

  static changed(): Fault {
    return new Fault('IO', 'it changed while it was being read', { hint: 'run the query again once it is written' })
  }

  /** `name` is the server's own for the error. */
  static ofStatus(status: number, name?: string, waitMillis?: number): Fault {
    if (status === 412) return Fault.changed()
    const reason = `the server answered ${status}${name ? ` (${name})` : ''}`
    if (status === 401 || status === 403) return new Fault('ACCESS_DENIED', reason, { hint: 'check the credentials' })
    if (status === 404 || status === 410) return new Fault('FILE_NOT_FOUND', reason)
    return new Fault('IO', reason, { isPassing: PASSING_STATUSES.includes(status), waitMillis })
  }

  /** Of any other error, only a code such as `ECONNRESET` is told. */
  static of(error: unknown): Fault {
    if (error instanceof Fault) return error
    const { code, cause, name } = Object(error)
    const word = [code, cause?.code, name].find(isWord) ?? 'an unknown error'
    return new Fault('IO', `the request failed with ${word}`, { isPassing: PASSING_CODES.test(word) })
  }
}

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504]
const PASSING_CODES = /^(ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|E\w+UNREACH|UND_ERR_|ERR_STREAM_PREMATURE|TimeoutError)/

export const isWord = (value: unknown): value is string => typeof value === 'string' && /^[\w.]{1,60}$/.test(value)
