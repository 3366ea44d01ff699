// Answers the requests that one run makes for remote files.

import type { Answer, Transfer } from '../native.js'
import { Web } from './http.js'
import { schemeOf } from './location.js'
import type { Outlet } from './outlet.js'
import { Fault, type RemoteFile, type Request } from './protocol.js'
import { Requests } from './retry.js'
import { Buckets } from './s3.js'
import type { Storage } from './storage.js'
import { Uploads } from './uploads.js'

export class Transfers {
  readonly #storage: Storage
  readonly #requests = new Requests()
  readonly #web: Web
  readonly #buckets: Buckets
  readonly #underWay = new Map<number, AbortController>()
  /** The engine knows each by its position. */
  readonly #files: RemoteFile[] = []
  readonly #transactions = new Map<number, Uploads>()
  readonly #endings = new Set<Promise<void>>()
  #outlet?: Outlet
  #isClosed = false

  constructor(storage: Storage) {
    this.#storage = storage
    this.#web = new Web(storage, this.#requests)
    this.#buckets = new Buckets(storage, this.#requests)
  }

  /** The run's write goes there. */
  pipeTo(outlet: Outlet): void {
    this.#outlet = outlet
  }

  /** Never throws. */
  readonly take = ({ id, start }: Transfer): void => {
    if (!start) return this.#underWay.get(id)?.abort()
    const { request, body = new Uint8Array(), answer } = start
    if (this.#isClosed) return answer.fail('ABORTED', 'the run has ended')
    const controller = new AbortController()
    this.#underWay.set(id, controller)
    this.#serve(JSON.parse(request), body, answer, controller.signal)
      .then((value) => {
        if (value !== undefined) answer.write(Buffer.from(JSON.stringify(value)))
        answer.end()
      })
      .catch((error) => {
        const { code, message, details } = Fault.of(error)
        answer.fail(controller.signal.aborted ? 'ABORTED' : code, message, details.hint)
      })
      .finally(() => this.#underWay.delete(id))
  }

  /** Cancels what is under way, and aborts the uploads that were not committed. */
  close(): void {
    this.#isClosed = true
    for (const controller of this.#underWay.values()) controller.abort()
    for (const transaction of this.#transactions.keys()) this.#abort(transaction)
    this.#web.close()
    this.#outlet?.close()
    this.#files.length = 0
  }

  /** Resolves once the uploads that have been aborted are gone. */
  async settled(): Promise<void> {
    for (const ending of this.#endings) await ending
  }

  async #serve(request: Request, body: Uint8Array, answer: Answer, signal: AbortSignal): Promise<unknown> {
    switch (request.op) {
      case 'find': {
        const file = await (schemeOf(request.url) === 's3' ? this.#buckets : this.#web).find(request.url, signal)
        return file ? this.#found(file) : null
      }
      case 'list':
        return (await this.#buckets.list(request.url, 'read', request.deep, signal)).map((file) => this.#found(file))
      case 'read': {
        const { file, start, end } = request
        return await this.#requests.read(this.#files[file]!, start, end, signal, (bytes) => answer.write(bytes))
      }
      case 'contents':
        return (await this.#buckets.list(request.url, 'write', true, signal)).map(({ name }) => request.url + name)
      case 'part':
        if (this.#outlet) return await this.#outlet.sendPart(body)
        return await this.#uploads(request.transaction).sendPart(request.url, request.number, body, signal)
      case 'commit':
        if (this.#outlet) return
        return await this.#uploads(request.transaction).commit(request.remove)
      case 'handOver':
        return await this.#uploads(request.transaction).handOver()
      case 'adopt':
        return this.#uploads(request.transaction).adopt(request.receipt)
      case 'abort':
        return this.#abort(request.transaction)
    }
  }

  #found(file: RemoteFile) {
    const { name, size, modified, tag } = file
    return { file: this.#files.push(file) - 1, name, size, modified: Math.max(modified, 0), tag }
  }

  #uploads(transaction: number): Uploads {
    const uploads = this.#transactions.get(transaction) ?? new Uploads(this.#storage, this.#requests)
    this.#transactions.set(transaction, uploads)
    return uploads
  }

  #abort(transaction: number): void {
    const ending = this.#transactions.get(transaction)?.abort()
    if (ending) this.#endings.add(ending)
  }
}
