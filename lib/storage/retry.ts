// Tries a request again after a passing fault, and keeps the number of those under way within a limit.

import { setTimeout as sleep } from 'node:timers/promises'

import { Fault, type RemoteFile } from './protocol.js'

const MOST_ATTEMPTS = 6
const FIRST_WAIT_MILLIS = 50
const LONGEST_WAIT_MILLIS = 20_000
const PATIENCE_MILLIS = 30_000
const MOST_UNDER_WAY = 64

/** `progressed` puts off the time limit. */
type Attempt<T> = (signal: AbortSignal, progressed: () => void) => Promise<T>

/** The requests of one run. */
export class Requests {
  #free = MOST_UNDER_WAY
  readonly #waiting = new Set<() => void>()

  /** An attempt is given up once it has made no progress for `patience` milliseconds. */
  async make<T>(signal: AbortSignal | undefined, attempt: Attempt<T>, patience = PATIENCE_MILLIS): Promise<T> {
    if (this.#free > 0) this.#free--
    else await new Promise<void>((resolve) => this.#waiting.add(resolve))
    try {
      for (let attempts = 1; ; attempts++) {
        try {
          return await once(signal, attempt, patience)
        } catch (error) {
          const { code, message, details } = Fault.of(error)
          if (!details.isPassing) throw error
          if (attempts === MOST_ATTEMPTS) throw new Fault(code, `${message}, at the last of ${attempts} attempts`)
          const backoff = FIRST_WAIT_MILLIS * 2 ** attempts * (0.5 + Math.random() / 2)
          await sleep(Math.min(details.waitMillis || backoff, LONGEST_WAIT_MILLIS), undefined, { signal })
        }
      }
    } finally {
      const [next] = this.#waiting
      if (next && this.#waiting.delete(next)) next()
      else this.#free++
    }
  }

  /** Gives each byte once: after a body that is cut short, the next attempt asks only for the rest. */
  read(file: RemoteFile, start: number, end: number, signal: AbortSignal, take: (bytes: Uint8Array) => void) {
    return this.make(signal, async (ownSignal, progressed) => {
      while (start < end) {
        const before = start
        for await (const bytes of file.read(start, end, ownSignal)) {
          if (start + bytes.length > end) throw new Fault('IO', 'the server sent more than was asked for')
          take(bytes)
          start += bytes.length
          progressed()
        }
        if (start === before) throw Fault.passing('the server sent nothing')
      }
    })
  }
}

async function once<T>(signal: AbortSignal | undefined, attempt: Attempt<T>, patience: number): Promise<T> {
  signal?.throwIfAborted()
  const controller = new AbortController()
  const stop = () => controller.abort(signal?.reason)
  const timer = setTimeout(() => controller.abort(Fault.passing('the server took too long')), patience).unref()
  signal?.addEventListener('abort', stop)
  try {
    return await attempt(controller.signal, () => timer.refresh())
  } catch (error) {
    controller.signal.throwIfAborted()
    // Lets go of a body that was not read.
    controller.abort()
    throw error
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', stop)
  }
}
