// To wake a sleeping event loop takes about as long as a short query does, so the loop keeps turning at first.

import { setImmediate } from 'node:timers'

const VIGIL_MILLIS = 0.3

let [deadline, pending, isTurning] = [0, 0, false]

function turn(): void {
  isTurning = pending > 0 && performance.now() < deadline
  if (isTurning) setImmediate(turn)
}

/** Waits for `work` of the engine's threads. The loop does all its other work in the meantime. */
export async function awake<T>(work: Promise<T>): Promise<T> {
  deadline = performance.now() + VIGIL_MILLIS
  pending++
  if (!isTurning) turn()
  try {
    return await work
  } finally {
    pending--
  }
}
