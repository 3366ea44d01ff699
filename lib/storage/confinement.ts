// The option `allowedPaths`. URLs are judged here, as they will be requested; the engine judges local paths.

import { resolve } from 'node:path'
import { unescape } from 'node:querystring'

import { checkOptions, isPlainObject } from '../check.js'
import { invalid, QueryError } from '../error.js'
import { parseHttp, parseS3, type S3Location, schemeOf } from './location.js'
import { type Path, pathList } from './path.js'
import { Fault } from './protocol.js'

export type AllowedPaths = readonly Path[] | { read?: readonly Path[]; write?: readonly Path[] }

export type Access = 'read' | 'write'

interface Place {
  /** A server or a bucket. */
  root: string
  path: string
}

const isUrl = (path: string) => schemeOf(path) !== undefined

const placeOf = (location: URL | S3Location): Place =>
  location instanceof URL
    ? { root: location.origin, path: location.pathname.slice(1) }
    : { root: `s3://${location.bucket}`, path: location.key }

function prefixOf(url: string): Place {
  try {
    const location = schemeOf(url) === 's3' ? parseS3(url) : parseHttp(url)
    if (location instanceof URL && (location.search || location.username || location.password))
      throw new Error('it has a query or credentials')
    const { root, path } = placeOf(location)
    return { root, path: path.replace(/\/$/, '') }
  } catch (error) {
    throw new QueryError('INVALID_ARGUMENT', `a URL in allowedPaths will not do: ${(error as Error).message}`)
  }
}

/** Servers differ in how often they decode a path, and in what they take for a slash or for the end of a name. */
function mayClimb(path: string): boolean {
  for (let turn = 0; turn < 4; turn++) {
    if (/(^|[/\\])\.\.([/\\;?#\s]|$)/.test(path) || path.includes('\0')) return true
    const decoded = unescape(path)
    if (decoded === path) return false
    path = decoded
  }
  return true
}

function checkPaths(what: string, paths: unknown = []): string[] {
  if (!Array.isArray(paths)) throw invalid(what, 'an array of folders and URLs', typeof paths)
  return paths.length === 0 ? [] : pathList(paths)
}

export class Confinement {
  /** The local ones: those to read, and those to write. */
  readonly folders: [string[], string[]]
  /** All of them, as an option that means the same in any folder. */
  readonly paths: Record<Access, string[]>
  readonly #prefixes: Record<Access, Place[]>

  constructor(allowed: AllowedPaths) {
    const lists = isPlainObject(allowed) ? allowed : { read: allowed, write: allowed }
    checkOptions(lists, ['read', 'write'])
    const [read, write] = [checkPaths('allowedPaths', lists.read), checkPaths('allowedPaths', lists.write)]
    const folders = (paths: string[]) => paths.filter((path) => !isUrl(path)).map((path) => resolve(path))
    this.folders = [folders(read), folders(write)]
    const [readable, writable] = this.folders
    this.paths = { read: [...readable, ...read.filter(isUrl)], write: [...writable, ...write.filter(isUrl)] }
    this.#prefixes = { read: read.filter(isUrl).map(prefixOf), write: write.filter(isUrl).map(prefixOf) }
  }

  /** `isStart` means that whatever starts with the location will be reached, and not just itself. */
  check(access: Access, location: URL | S3Location, isStart = false): void {
    const { root, path } = placeOf(location)
    const holds = (own: Place) =>
      own.root === root && (own.path === '' || path.startsWith(`${own.path}/`) || (path === own.path && !isStart))
    if (mayClimb(path) || !this.#prefixes[access].some(holds))
      throw new Fault('ACCESS_DENIED', 'it leads outside the allowed paths')
  }
}
