// To wake a sleeping event loop takes about as long as a short query does, so the loop keeps turning at first.

import { setImmediate } from 'node:timers'

/** About 0.3 ms of an idle loop. Turns are counted, not timed, as tests freeze the clock. */
const VIGIL_TURNS = 100

let [latest, pending] = [0, 0]

/** Each vigil takes over from the one before. */
function turn(vigil: number, turnsLeft: number): void {
  if (vigil === latest && pending > 0 && turnsLeft > 0) setImmediate(turn, vigil, turnsLeft - 1)
}

/** Waits for `work` of the engine's threads. The loop does all its other work in the meantime. */
export async function awake<T>(work: Promise<T>): Promise<T> {
  pending++
  turn(++latest, VIGIL_TURNS)
  try {
    return await work
  } finally {
    pending--
  }
}
