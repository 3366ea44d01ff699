// Files on web servers. They are read by ranges, or else copied once to a temporary file.

import { type FileHandle, open, unlink } from 'node:fs/promises'
import { join } from 'node:path'
import { unescape } from 'node:querystring'

import { parseHttp } from './location.js'
import { Fault, type RemoteFile } from './protocol.js'
import type { Requests } from './retry.js'
import type { Storage } from './storage.js'

const MOST_REDIRECTS = 10
const REDIRECTS = [301, 302, 303, 307, 308]

/** What a `Content-Range` says. */
export function parseRange(header?: string | null): { start: number; size: number } | undefined {
  const [, start, size] = /^bytes (\d+)-\d+\/(\d+)$/.exec(header ?? '') ?? []
  return size === undefined ? undefined : { start: Number(start), size: Number(size) }
}

const versionOf = ({ headers }: Response) => headers.get('etag') ?? headers.get('last-modified')

const isEncoded = ({ headers }: Response) => (headers.get('content-encoding') ?? 'identity') !== 'identity'

const faultOf = ({ status, headers }: Response) =>
  Fault.ofStatus(status, undefined, Number(headers.get('retry-after')) * 1000)

/** The web, as one run sees it. */
export class Web {
  readonly #storage: Storage
  readonly #requests: Requests
  readonly #copies: FileHandle[] = []

  constructor(storage: Storage, requests: Requests) {
    this.#storage = storage
    this.#requests = requests
  }

  /** It asks for the first byte, since a URL that is signed for GET refuses HEAD. */
  find(text: string, signal: AbortSignal): Promise<RemoteFile | undefined> {
    const url = parseHttp(text)
    return this.#requests.make(signal, async (ownSignal, progressed) => {
      let response = await this.#get(url, { range: 'bytes=0-0' }, ownSignal)
      const range = parseRange(response.headers.get('content-range'))
      if (response.status === 206 && range && !isEncoded(response)) {
        await response.arrayBuffer()
        return this.#ranged(url, response, range.size)
      }
      // An empty file has no first byte.
      if (response.status === 206 || response.status === 416) {
        await response.body?.cancel()
        response = await this.#get(url, {}, ownSignal)
      }
      if (response.status === 200) return await this.#copied(response, progressed)
      if (response.status !== 404) throw faultOf(response)
      await response.body?.cancel()
      return undefined
    })
  }

  close(): void {
    for (const copy of this.#copies.splice(0)) copy.close().catch(() => {})
  }

  /** Follows redirects itself, so that each is checked before it is requested. */
  async #get(first: URL, given: Record<string, string>, signal: AbortSignal): Promise<Response> {
    for (let url = first, redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      this.#storage.confinement?.check('read', url)
      const headers: Record<string, string> = { ...given, 'accept-encoding': 'identity' }
      if (url.origin === first.origin && (first.username || first.password))
        headers.authorization = `Basic ${Buffer.from(unescape(`${first.username}:${first.password}`)).toString('base64')}`
      const response = await fetch(url.origin + url.pathname + url.search, { headers, signal, redirect: 'manual' })
      const next = REDIRECTS.includes(response.status) && response.headers.get('location')
      if (!next) return response
      await response.body?.cancel()
      url = parseHttp(next, url)
    }
    throw new Fault('IO', `it redirects more than ${MOST_REDIRECTS} times`)
  }

  #ranged(url: URL, first: Response, size: number): RemoteFile {
    const version = versionOf(first)
    const etag = first.headers.get('etag')
    const pin: Record<string, string> = etag?.startsWith('"') ? { 'if-match': etag } : {}
    const get = (range: string, signal: AbortSignal) => this.#get(url, { ...pin, range }, signal)
    return {
      name: '',
      size,
      modified: Date.parse(first.headers.get('last-modified') ?? '') || 0,
      tag: version === null ? crypto.randomUUID() : `${url.href} ${version}`,
      async *read(start, end, signal) {
        const response = await get(`bytes=${start}-${end - 1}`, signal)
        if (response.status === 416) throw Fault.changed()
        if (response.status !== 200 && response.status !== 206) throw faultOf(response)
        // A server may ignore any one request for a range.
        const whole = { start: 0, size: Number(response.headers.get('content-length') ?? size) }
        const range = response.status === 200 ? whole : parseRange(response.headers.get('content-range'))
        if (!range || range.start > start || isEncoded(response)) throw Fault.passing('the server sent the wrong range')
        if (versionOf(response) !== version || range.size !== size) throw Fault.changed()
        let at = range.start
        for await (const bytes of response.body ?? []) {
          if (at + bytes.length > start && at < end) yield bytes.subarray(Math.max(start - at, 0), end - at)
          at += bytes.length
          if (at > end) return
        }
      },
    }
  }

  /** The copy has no name once it is open, so nothing is left of it however the process ends. */
  async #copied(response: Response, progressed: () => void): Promise<RemoteFile> {
    const path = join(this.#storage.tempDir, `dunnart-${crypto.randomUUID()}`)
    const copy = await open(path, 'wx+', 0o600).catch(cannotCopy)
    let size = 0
    try {
      await unlink(path)
      for await (const bytes of response.body ?? []) {
        await copy.appendFile(bytes).catch(cannotCopy)
        size += bytes.length
        progressed()
      }
    } catch (error) {
      await copy.close()
      throw error
    }
    this.#copies.push(copy)
    return {
      name: '',
      size,
      modified: Date.parse(response.headers.get('last-modified') ?? '') || 0,
      tag: path,
      async *read(start, end) {
        const { buffer, bytesRead } = await copy.read(Buffer.allocUnsafe(end - start), 0, end - start, start)
        yield buffer.subarray(0, bytesRead)
      },
    }
  }
}

function cannotCopy({ code }: NodeJS.ErrnoException): never {
  throw new Fault('IO', `the server gives no ranges, and a temporary copy failed with ${code}`, {
    hint: 'set `tempDir` to a folder that has room for it',
  })
}
