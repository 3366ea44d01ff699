// Single gRPC calls to a Spark Connect server, and what their failures mean.

import type * as Grpc from '@grpc/grpc-js'
import type * as Protobuf from 'protobufjs'

import { type ErrorCode, messageOf, QueryError } from '../../error.js'
import { codeOfState, drivers } from '../failures.js'
import { checkHeader, type Endpoint } from './options.js'
import { ANSWERS, messages, type Method } from './protocol.js'

const CHANNEL_OPTIONS = {
  'grpc.max_receive_message_length': -1,
  'grpc.use_local_subchannel_pool': 1,
  'grpc.service_config_disable_resolution': 1,
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 1000,
  // Finds a connection that went silent. Servers hang up on clients that ask much more often.
  'grpc.keepalive_time_ms': 60_000,
  'grpc.keepalive_timeout_ms': 20_000,
}

/** Spark's error classes whose SQLSTATE says too little. */
const CLASSES: [RegExp, ErrorCode][] = [
  [/^(SCHEMA|CATALOG)_NOT_FOUND|^REQUIRES_SINGLE_PART_NAMESPACE/, 'UNKNOWN_TABLE'],
  [/^UNABLE_TO_INFER_SCHEMA/, 'FILE_NOT_FOUND'],
  [/^AMBIGUOUS_/, 'AMBIGUOUS_NAME'],
]

/** A call that failed. */
export class Fault extends Error {
  constructor(
    readonly error: QueryError,
    /** Spark's name for it, such as `INVALID_HANDLE.OPERATION_NOT_FOUND`. */
    readonly errorClass = '',
    /** Whether it was the connection that failed, so that the server may or may not have acted. */
    readonly isPassing = false,
  ) {
    super(error.message)
  }
}

export class Channel {
  readonly #endpoint: Endpoint
  readonly #grpc: typeof Grpc
  readonly #messages: Protobuf.Root
  readonly #client: Grpc.Client
  /** The one last sent, which a server or a proxy may quote back. */
  #token?: string

  constructor(endpoint: Endpoint) {
    const [grpc, protobuf] = drivers<[typeof Grpc, typeof Protobuf]>('Spark', '@grpc/grpc-js', 'protobufjs')
    this.#endpoint = endpoint
    this.#grpc = grpc
    this.#messages = messages(protobuf)
    const { tls } = endpoint
    try {
      const pems = [tls?.ca, tls?.key, tls?.cert].map((pem) => (pem === undefined ? null : Buffer.from(pem)))
      const credentials = tls ? grpc.credentials.createSsl(...(pems as [])) : grpc.credentials.createInsecure()
      this.#client = new grpc.Client(`dns:${endpoint.address}`, credentials, CHANNEL_OPTIONS)
    } catch (cause) {
      throw new QueryError('INVALID_ARGUMENT', 'tls must hold PEM text, with `cert` and `key` together', { cause })
    }
  }

  /** A call that has one answer. */
  async ask<Answer>(method: Method, request: object, signal?: AbortSignal, millis = Infinity): Promise<Answer> {
    let last: Answer | undefined
    for await (const answer of this.answers<Answer>(method, request, signal, millis)) last = answer
    if (last) return last
    throw new Fault(new QueryError('IO', `Spark at ${this.#endpoint.address} gave no answer`))
  }

  /** The server waits for a slow reader. Whatever arrived before a failure is given before it. */
  async *answers<Answer>(method: Method, request: object, signal?: AbortSignal, millis = Infinity) {
    const metadata = await this.#metadata()
    signal?.throwIfAborted()
    const [asking, answering] = [`${method}Request`, ANSWERS[method]].map((name) => this.#messages.lookupType(name))
    const call = this.#client.makeServerStreamRequest(
      `/spark.connect.SparkConnectService/${method}`,
      (message: object) => asking!.encode(message).finish() as Buffer,
      (bytes) => answering!.decode(bytes) as Answer,
      request,
      metadata,
      { deadline: Date.now() + millis },
    )
    let status: Grpc.StatusObject | undefined
    let wake: (() => void) | undefined
    const cancel = () => call.cancel()
    signal?.addEventListener('abort', cancel)
    call.on('error', () => {}).on('readable', () => wake?.())
    call.on('status', (last) => {
      status = last
      wake?.()
    })
    try {
      for (;;) {
        signal?.throwIfAborted()
        const answer: Answer | null = call.read()
        if (answer) yield answer
        else if (!status) await new Promise<void>((resolve) => (wake = resolve))
        else if (status.code === this.#grpc.status.OK) return
        else throw this.#faultOf(status)
      }
    } finally {
      signal?.removeEventListener('abort', cancel)
      if (!status) cancel()
    }
  }

  close(): void {
    this.#client.close()
  }

  async #metadata(): Promise<Grpc.Metadata> {
    const { headers, token } = this.#endpoint
    const metadata = new this.#grpc.Metadata()
    for (const [name, value] of headers) metadata.set(name, value)
    if (token === undefined) return metadata
    try {
      this.#token = checkHeader('the token', typeof token === 'function' ? await token() : token)
    } catch (cause) {
      throw new QueryError('ACCESS_DENIED', `no token for Spark could be had: ${messageOf(cause)}`, { cause })
    }
    metadata.set('authorization', `Bearer ${this.#token}`)
    return metadata
  }

  /** What Spark adds to an error of its own. */
  #facts({ metadata }: Grpc.StatusObject): Partial<Record<string, string>> | undefined {
    const [bytes] = metadata.get('grpc-status-details-bin') as Buffer[]
    const decode = (name: string, from: Uint8Array) => this.#messages.lookupType(name).decode(from) as any
    const details: { type: string; value: Uint8Array }[] = bytes ? decode('Status', bytes).details : []
    const info = details.find(({ type }) => type.endsWith('.ErrorInfo'))
    return info && decode('Status.Facts', info.value).facts
  }

  #faultOf(status: Grpc.StatusObject): Fault {
    const said = this.#token ? status.details.replaceAll(this.#token, '***') : status.details
    const cause = new Error(said)
    const facts = this.#facts(status)
    if (facts) {
      const { errorClass = '', sqlState } = facts
      const code = CLASSES.find(([pattern]) => pattern.test(errorClass))?.[1] ?? codeOfState(sqlState)
      // After that come a place in SQL that the user did not write, a plan, or a Java stack.
      const message = said.split(/\s*SQLSTATE: |\n\tat /)[0]
      return new Fault(new QueryError(code, `Spark: ${message}`, { cause }), errorClass)
    }
    const { UNAUTHENTICATED, PERMISSION_DENIED, UNAVAILABLE, CANCELLED, INTERNAL } = this.#grpc.status
    const place = `Spark at ${this.#endpoint.address}`
    if (status.code === UNAUTHENTICATED || status.code === PERMISSION_DENIED)
      return new Fault(new QueryError('ACCESS_DENIED', `${place} refused us: ${said}`, { hint: 'check the token' }))
    const error = new QueryError('IO', `the connection to ${place} failed: ${said}`, { cause })
    return new Fault(error, '', [UNAVAILABLE, CANCELLED, INTERNAL].includes(status.code))
  }
}
