import test from 'ava'
import { playRound } from './live/round.mjs'

for (const [size, seeds] of [
  [6, 24],
  [300, 3],
] as const) {
  test(`random graphs of up to ${size} rows a cycle equal the batch engine, and their own updates`, async (t) => {
    let compared = 0
    for (let seed = 0; seed < seeds; seed++) compared += await playRound({ seed, size, steps: 7, cycles: 6 })
    t.true(compared > 100 * size)
  })
}
