// Finds, lists and reads the objects of S3.

import { addAbortSignal, type Readable } from 'node:stream'

import type * as Sdk from '@aws-sdk/client-s3'

import type { Access } from './confinement.js'
import { parseRange } from './http.js'
import { parseS3, type S3Location } from './location.js'
import { Fault, type RemoteFile } from './protocol.js'
import type { Requests } from './retry.js'
import { rethrow } from './s3-client.js'
import type { Storage } from './storage.js'

interface Described {
  size?: number
  etag?: string
  modified?: Date
}

/** The buckets, as one run sees them. */
export class Buckets {
  readonly #storage: Storage
  readonly #requests: Requests

  constructor(storage: Storage, requests: Requests) {
    this.#storage = storage
    this.#requests = requests
  }

  /** Sends a command, and again after a passing fault. `patience` is as for {@link Requests.make}. */
  async send<Output extends Sdk.ServiceOutputTypes>(
    command: (sdk: typeof Sdk) => Sdk.$Command<any, Output, any, any, any>,
    signal?: AbortSignal,
    patience?: number,
  ): Promise<Output> {
    const { sdk, client } = await this.#storage.s3()
    return await this.#requests.make(
      signal,
      (abortSignal) => client.send(command(sdk), { abortSignal }).catch(rethrow),
      patience,
    )
  }

  async find(url: string, signal: AbortSignal): Promise<RemoteFile | undefined> {
    const location = parseS3(url)
    this.#storage.confinement?.check('read', location)
    if (location.key === '' || location.key.endsWith('/')) return undefined
    const input = { Bucket: location.bucket, Key: location.key }
    try {
      const head = await this.send((sdk) => new sdk.HeadObjectCommand(input), signal)
      return this.#file('', location, { size: head.ContentLength, etag: head.ETag, modified: head.LastModified })
    } catch (error) {
      const { code } = Fault.of(error)
      if (code === 'FILE_NOT_FOUND') return undefined
      // Those who may list only some folders are refused the key of such a folder.
      const isFolder = async () => (await this.list(`${url}/`, 'read', true, signal).catch(() => [])).length > 0
      if (code === 'ACCESS_DENIED' && (await isFolder())) return undefined
      throw error
    }
  }

  /** The objects whose URLs start with `url`, less the markers of folders. */
  async list(url: string, access: Access, deep: boolean, signal: AbortSignal): Promise<RemoteFile[]> {
    const { bucket, key: prefix } = parseS3(url)
    if (!url.endsWith(`/${prefix}`)) throw new Fault('INVALID_ARGUMENT', 'the name of a bucket cannot have a wildcard')
    this.#storage.confinement?.check(access, { bucket, key: prefix }, true)
    // Some servers refuse a prefix whose last name is a dot.
    const listed = { Bucket: bucket, Prefix: prefix.replace(/(?<=^|\/)\.$/, ''), Delimiter: deep ? undefined : '/' }
    const files = []
    let token: string | undefined
    do {
      const input = { ...listed, ContinuationToken: token }
      const page = await this.send((sdk) => new sdk.ListObjectsV2Command(input), signal)
      for (const { Key: key = '', Size: size, ETag: etag, LastModified: modified } of page.Contents ?? []) {
        if (key.endsWith('/') || !key.startsWith(prefix)) continue
        this.#storage.confinement?.check(access, { bucket, key })
        files.push(this.#file(key.slice(prefix.length), { bucket, key }, { size, etag, modified }))
      }
      if (page.IsTruncated && [undefined, '', token].includes(page.NextContinuationToken))
        throw new Fault('IO', 'the server gave a part of the listing, and no way to the rest')
      token = page.IsTruncated ? page.NextContinuationToken : undefined
    } while (token)
    return files
  }

  #file(name: string, { bucket, key }: S3Location, { size, etag, modified }: Described): RemoteFile {
    if (size === undefined) throw new Fault('IO', 'the server does not tell its size')
    const storage = this.#storage
    return {
      name,
      size,
      // Only a listing has fractions of a second.
      modified: Math.floor(Number(modified ?? 0) / 1000) * 1000,
      tag: `${storage.id} ${etag}`,
      async *read(start, end, abortSignal) {
        const { sdk, client } = await storage.s3()
        const input = { Bucket: bucket, Key: key, Range: `bytes=${start}-${end - 1}`, IfMatch: etag }
        const answer = await client.send(new sdk.GetObjectCommand(input), { abortSignal }).catch(rethrow)
        const body = answer.Body as Readable
        try {
          const range = parseRange(answer.ContentRange) ?? { start: 0, size: answer.ContentLength }
          if (range.size !== size || unquoted(answer.ETag ?? etag) !== unquoted(etag)) throw Fault.changed()
          if (range.start !== start) throw Fault.passing('the server sent the wrong range')
          yield* addAbortSignal(abortSignal, body)
        } finally {
          body.destroy()
        }
      },
    }
  }
}

const unquoted = (etag?: string) => etag?.replaceAll('"', '')
