// The files of one write to S3. Each is a multipart upload, which nobody sees until it is completed.

import type { CompletedPart } from '@aws-sdk/client-s3'

import { parseS3 } from './location.js'
import { Fault } from './protocol.js'
import type { Requests } from './retry.js'
import { Buckets } from './s3.js'
import type { Storage } from './storage.js'

/** The SDK tells nothing of a request's progress, and these may take long. */
const PATIENCE_MILLIS = 600_000

/** The metadata that says which write made an object. */
const WRITE_KEY = 'dunnart-write'

interface Upload {
  id: Promise<string>
  parts: CompletedPart[]
  /** The write that began it, if that was another process's. */
  writer?: string
}

/** Waits for all, so that nothing is still under way when one fails. */
async function all(work: Promise<unknown>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(work)) if (outcome.status === 'rejected') throw outcome.reason
}

/** Adds to a failure what it has left in the bucket. */
function leaving(error: unknown, what: string, hint: string): Fault {
  const { code, message } = Fault.of(error)
  return new Fault(code, `${message}, and so ${what}`, { hint })
}

export class Uploads {
  readonly #id = crypto.randomUUID()
  readonly #storage: Storage
  readonly #buckets: Buckets
  /** Those that are not complete, by URL. */
  readonly #uploads = new Map<string, Upload>()
  readonly #sending = new Set<Promise<unknown>>()
  #end?: Promise<void>

  constructor(storage: Storage, requests: Requests) {
    this.#storage = storage
    this.#buckets = new Buckets(storage, requests)
  }

  async sendPart(url: string, number: number, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    const object = this.#object(url)
    const upload = this.#uploads.get(url) ?? { id: this.#create(url), parts: [] }
    this.#uploads.set(url, upload)
    const input = { ...object, UploadId: await upload.id, PartNumber: number, Body: bytes }
    const sending = this.#buckets.send((sdk) => new sdk.UploadPartCommand(input), signal, PATIENCE_MILLIS)
    this.#sending.add(sending)
    const { ETag } = await sending.finally(() => this.#sending.delete(sending))
    upload.parts[number - 1] = { PartNumber: number, ETag }
  }

  /** Once begun it runs to its end, as to stop half way would be worse than either outcome. */
  commit(remove: string[]): Promise<void> {
    return (this.#end ??= this.#commit(new Set(remove)))
  }

  /** In place of a commit, gives the receipt by which another process can adopt the uploads. */
  async handOver(): Promise<string> {
    const uploads = [...this.#uploads].map(async ([url, { id, parts }]) => ({ url, id: await id, parts }))
    const receipt = JSON.stringify({ writer: this.#id, uploads: await Promise.all(uploads) })
    this.#uploads.clear()
    return receipt
  }

  adopt(receipt: string): void {
    const { writer, uploads } = JSON.parse(receipt)
    for (const { url, id, parts } of uploads) this.#uploads.set(url, { id: Promise.resolve(id), parts, writer })
  }

  /** Never rejects. After a commit it only waits for that. */
  abort(): Promise<void> {
    return (this.#end ??= this.#abort()).catch(() => {})
  }

  #object(url: string) {
    const location = parseS3(url)
    this.#storage.confinement?.check('write', location)
    if (location.key === '' || location.key.endsWith('/')) throw new Fault('INVALID_ARGUMENT', 'it names a folder')
    return { Bucket: location.bucket, Key: location.key }
  }

  /** It is not cancelled, as only its answer tells which upload to abort. */
  async #create(url: string): Promise<string> {
    const input = { ...this.#object(url), Metadata: { [WRITE_KEY]: this.#id } }
    const { UploadId } = await this.#buckets.send((sdk) => new sdk.CreateMultipartUploadCommand(input))
    return UploadId!
  }

  async #commit(old: Set<string>): Promise<void> {
    const written = new Set(this.#uploads.keys())
    try {
      await all([...this.#uploads].map(([url, upload]) => this.#complete(url, upload)))
    } catch (error) {
      const added = [...written].filter((url) => !this.#uploads.has(url) && !old.has(url))
      await all([this.#abort(), ...added.map((url) => this.#delete(url))]).catch(() => {
        throw leaving(error, 'some new files are left beside the old', 'write the folder again with `overwrite`')
      })
      throw error
    }
    await all([...old].filter((url) => !written.has(url)).map((url) => this.#delete(url))).catch((error) => {
      const hint = 'the new files are complete: delete the old ones, or write the folder again with `overwrite`'
      throw leaving(error, 'some old files are left beside the new', hint)
    })
  }

  async #complete(url: string, { id, parts, writer = this.#id }: Upload): Promise<void> {
    const input = { ...this.#object(url), UploadId: await id, MultipartUpload: { Parts: parts } }
    try {
      await this.#buckets.send((sdk) => new sdk.CompleteMultipartUploadCommand(input), undefined, PATIENCE_MILLIS)
    } catch (error) {
      // An attempt may have succeeded though its answer was lost, and the next then finds no such upload.
      if (!(await this.#isBy(url, writer).catch(() => false))) throw error
    }
    this.#uploads.delete(url)
  }

  async #isBy(url: string, writer: string): Promise<boolean> {
    const input = this.#object(url)
    const { Metadata } = await this.#buckets.send((sdk) => new sdk.HeadObjectCommand(input))
    return Metadata?.[WRITE_KEY] === writer
  }

  async #delete(url: string): Promise<void> {
    const input = this.#object(url)
    await this.#buckets.send((sdk) => new sdk.DeleteObjectCommand(input))
  }

  async #abort(): Promise<void> {
    // A part that arrived after the abort would be kept.
    await Promise.allSettled(this.#sending)
    const abortOne = async ([url, { id }]: [string, Upload]) => {
      const input = { UploadId: await id, ...this.#object(url) }
      await this.#buckets.send((sdk) => new sdk.AbortMultipartUploadCommand(input))
    }
    await Promise.allSettled([...this.#uploads].map(abortOne))
  }
}
