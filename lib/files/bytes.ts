// Buffers and streams of bytes as input. The engine looks at the start of one, and then reads it from the start again.

import { types } from 'node:util'

import { checkText, isAsyncIterable } from '../check.js'
import { invalid, QueryError } from '../error.js'
import { abandon, type Answer, Callable, type Instance } from '../host/callable.js'
import { columnBatches } from '../input/batches.js'

type Chunks = AsyncIterable<Uint8Array | string>

/** A buffer, which is copied now; a stream, which can be read once; or a function that makes a stream for each run. */
export type Bytes = Uint8Array | ArrayBuffer | Chunks | (() => Chunks)

const BLOCK_BYTES = 256 * 1024
/** How long a short block waits for more. */
const PATIENCE_MILLIS = 5

const TEXT = 'the text of the stream'

export function isBytes(input: unknown): input is Bytes {
  return (
    isAsyncIterable(input) || typeof input === 'function' || types.isUint8Array(input) || types.isArrayBuffer(input)
  )
}

/** Gathers the chunks of a stream into blocks. */
class Blocks {
  readonly #iterator: AsyncIterator<unknown>
  /** A call of `next` whose result has not been taken. */
  #next?: Promise<IteratorResult<unknown>>
  #isDone = false
  /** The first half of a surrogate pair, if the last chunk was text that ended in one. */
  #half = ''

  constructor(chunks: Chunks) {
    if (typeof chunks?.[Symbol.asyncIterator] !== 'function') throw invalid('the source', 'a stream', chunks)
    this.#iterator = chunks[Symbol.asyncIterator]()
  }

  async next(): Promise<Uint8Array | undefined> {
    const parts: Buffer[] = []
    let [length, isLate] = [0, false]
    let timer: NodeJS.Timeout | undefined
    let wake = () => {}
    try {
      while (!this.#isDone && length < BLOCK_BYTES && !isLate) {
        const next = (this.#next ??= Promise.resolve(this.#iterator.next()))
        const result = await new Promise<IteratorResult<unknown> | void>((resolve, reject) => {
          wake = resolve
          next.then(resolve, reject)
        })
        if (!result) break
        this.#next = undefined
        this.#isDone ||= Boolean(result.done)
        if (result.done) {
          checkText(TEXT, this.#half)
          break
        }
        parts.push(this.#bytesOf(result.value))
        length += parts.at(-1)!.length
        if (length === 0) continue
        timer ??= setTimeout(() => {
          isLate = true
          wake()
        }, PATIENCE_MILLIS)
      }
    } finally {
      clearTimeout(timer)
    }
    return length > 0 ? Buffer.concat(parts) : undefined
  }

  close(): void {
    if (!this.#isDone) abandon(this.#iterator)
    this.#isDone = true
  }

  /** A copy, as the stream may use its buffer again. */
  #bytesOf(chunk: unknown): Buffer {
    if (types.isUint8Array(chunk)) {
      checkText(TEXT, this.#half)
      return Buffer.from(chunk)
    }
    if (typeof chunk !== 'string') throw invalid('a chunk of the stream', 'bytes or text', chunk)
    const text = this.#half + chunk
    this.#half = /[\ud800-\udbff]/.exec(text.slice(-1))?.[0] ?? ''
    return Buffer.from(checkText(TEXT, this.#half ? text.slice(0, -1) : text))
  }
}

function reader(next: () => Promise<Uint8Array | undefined>, close?: () => void): Instance {
  async function finish(): Promise<Answer> {
    const block = await next()
    return block && (() => columnBatches({ bytes: [block] }))
  }
  return { finish, close }
}

/** A stream that can be read once. What has been peeked at is kept, so a look at the schema does not use it up. */
class OnePass {
  readonly #chunks: Chunks
  #blocks?: Blocks
  readonly #kept: Promise<Uint8Array | undefined>[] = []
  #isTaken = false

  constructor(chunks: Chunks) {
    this.#chunks = chunks
  }

  peek(): Instance {
    this.#checkUnread()
    let at = 0
    return reader(async () => {
      this.#checkUnread()
      return (this.#kept[at++] ??= this.#pull())
    })
  }

  read(): Instance {
    this.#checkUnread()
    this.#isTaken = true
    return reader(
      () => this.#kept.shift() ?? this.#pull(),
      () => this.#blocks?.close(),
    )
  }

  #pull(): Promise<Uint8Array | undefined> {
    return (this.#blocks ??= new Blocks(this.#chunks)).next()
  }

  #checkUnread(): void {
    if (!this.#isTaken) return
    throw new QueryError('CLOSED', 'it has been read before', {
      hint: 'pass a function that makes a new stream each time, or keep the rows with compute()',
    })
  }
}

const streams = new WeakMap<object, OnePass>()

/** What the engine calls for the bytes. */
export function feedOf(input: Bytes): { peek: Callable; read: Callable; isRepeatable: boolean } {
  const callable = (start: () => Instance) => new Callable('the stream', start)
  const repeatable = (start: () => Instance) => ({ peek: callable(start), read: callable(start), isRepeatable: true })
  if (typeof input === 'function') {
    return repeatable(() => {
      const blocks = new Blocks(input())
      return reader(
        () => blocks.next(),
        () => blocks.close(),
      )
    })
  }
  if (types.isUint8Array(input) || types.isArrayBuffer(input)) {
    const copy = new Uint8Array(types.isArrayBuffer(input) ? input.slice(0) : input)
    return repeatable(() => {
      let at = 0
      return reader(async () => (at < copy.length ? copy.subarray(at, (at += BLOCK_BYTES)) : undefined))
    })
  }
  const stream = streams.get(input) ?? new OnePass(input)
  streams.set(input, stream)
  return { peek: callable(() => stream.peek()), read: callable(() => stream.read()), isRepeatable: false }
}
