import { QueryError } from '../../error.js'
import type { GridWindow, Update } from '../protocol.js'

/** A view rests so many times as long as its last frame took, so that watching never takes most of the process. */
const REST_FACTOR = 2

/** The page, as its views see it. */
export interface Channel {
  readonly views: Map<string, View>
  /** Gives a new number each time. */
  next(): number
  send(update: Update): void
}

export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  return error instanceof QueryError && error.hint ? `${error.message} (${error.hint})` : error.message
}

/**
 * Something on a page that changes.
 *
 * Memory: changes only set a flag, and a frame is made when the page has drawn the one before. So a page that is slow,
 * hidden or gone holds one frame for each view, however fast its tables tick.
 */
export abstract class View<Frame = unknown> {
  readonly id: string
  protected readonly channel: Channel
  readonly #closing = new AbortController()
  #isWanted = false
  #isStale = true
  #isBusy = false
  /** The revision that the page has yet to draw. */
  #undrawn?: number

  constructor(channel: Channel, id = String(channel.next())) {
    this.channel = channel
    this.id = id
    channel.views.set(id, this)
  }

  protected get closed(): AbortSignal {
    return this.#closing.signal
  }

  protected abstract frame(revision: number): Promise<Frame>

  readonly changed = (): void => {
    this.#isStale = true
    // Changes come in bunches, and from within the callbacks of a cycle.
    if (!this.#isBusy) this.#resumeAfter(0)
  }

  want(_window?: GridWindow): void {
    this.#isWanted = true
    this.changed()
  }

  drawn(revision: number): void {
    if (revision !== this.#undrawn) return
    this.#undrawn = undefined
    if (!this.#isBusy) this.#resumeAfter(0)
  }

  choose(_revision: number, _index: number): void {}

  close(): void {
    this.channel.views.delete(this.id)
    this.#closing.abort()
  }

  #resumeAfter(millis: number): void {
    this.#isBusy = true
    setTimeout(() => void this.#send(), millis).unref()
  }

  async #send(): Promise<void> {
    this.#isBusy = this.#isWanted && this.#isStale && this.#undrawn === undefined && !this.closed.aborted
    if (!this.#isBusy) return
    this.#isStale = false
    const [revision, before] = [this.channel.next(), performance.eventLoopUtilization()]
    const outcome = await this.frame(revision).then(
      (frame) => ({ frame }),
      (error) => ({ error: describeError(error) }),
    )
    if (this.closed.aborted) return
    this.#undrawn = revision
    this.channel.send({ type: 'update', view: this.id, revision, ...outcome })
    this.#resumeAfter(Math.min(1000, REST_FACTOR * performance.eventLoopUtilization(before).active))
  }
}
