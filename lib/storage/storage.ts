// What the runs of one context share to reach remote files.

import type { Confinement } from './confinement.js'
import { checkS3Options, connect, type Connection, type S3Options } from './s3-client.js'

export class Storage {
  readonly #options: S3Options
  #connection?: Promise<Connection>
  #id?: string

  constructor(
    options: S3Options | undefined,
    readonly tempDir: string,
    readonly confinement?: Confinement,
  ) {
    this.#options = checkS3Options(options)
  }

  /** The same URL may name another object in another context. */
  get id(): string {
    return (this.#id ??= crypto.randomUUID())
  }

  /** A worker takes that of its driver, so that both know an object's versions by the same tags. */
  set id(id: string) {
    this.#id = id
  }

  get s3Options(): S3Options {
    return this.#options
  }

  /** @internal */
  s3(): Promise<Connection> {
    return (this.#connection ??= connect(this.#options))
  }

  close(): void {
    if (!this.#options.client) this.#connection?.then(({ client }) => client.destroy()).catch(() => {})
  }
}
