// When a graph runs its cycles.

import { NANOS } from './formula/time.js'

/** A timer holds its clock weakly, so that a graph that nothing uses is collected. These are in use. */
const held = new Set<Clock>()

const wake = (clock: WeakRef<Clock>) => void clock.deref()?.tick()

/** Starts a cycle every so often, and never before the last has ended. It keeps the process alive only while held. */
export class Clock {
  readonly #millis: number
  readonly #cycle: (now: bigint) => Promise<void>
  readonly #self = new WeakRef(this)
  #timer?: NodeJS.Timeout
  #latest = 0
  #isStopped = false

  /** `cycle` never rejects. */
  constructor(millis: number, cycle: (now: bigint) => Promise<void>) {
    this.#millis = millis
    this.#cycle = cycle
    this.#schedule(millis)
  }

  hold(isHeld: boolean): void {
    if (isHeld && !this.#isStopped) held.add(this)
    else held.delete(this)
    this.#timer?.[held.has(this) ? 'ref' : 'unref']()
  }

  async tick(): Promise<void> {
    const start = performance.now()
    // The system's clock may be set back.
    this.#latest = Math.max(this.#latest, Date.now())
    await this.#cycle(BigInt(this.#latest) * NANOS.MILLI)
    if (!this.#isStopped) this.#schedule(Math.max(1, Math.round(this.#millis - (performance.now() - start))))
  }

  stop(): void {
    this.#isStopped = true
    clearTimeout(this.#timer)
    held.delete(this)
  }

  #schedule(millis: number): void {
    this.#timer = setTimeout(wake, millis, this.#self)
    this.hold(held.has(this))
  }
}
