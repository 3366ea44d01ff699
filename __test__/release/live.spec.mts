import test from 'ava'
import { callInChild } from '../../benchmark/support/child.mjs'
import { playRound } from '../live/round.mjs'
import type soak from '../live/soak.mjs'

test('rings that are fed for ten minutes, and tables that are released, keep flat memory', async (t) => {
  const module = new URL('../live/soak.mts', import.meta.url)
  const samples = await callInChild<typeof soak>(module, { rounds: 20, cycles: 0, millis: 30_000 })
  t.log(`resident megabytes after each round: ${samples.map((bytes) => Math.round(bytes / 1e6)).join(', ')}`)
  // The first rounds warm up the heaps. A leak of a byte for every ten rows would show.
  t.true(Math.min(...samples.slice(-4)) - Math.min(...samples.slice(1, 5)) < 20e6)
})

for (const [size, seeds] of [
  [6, 1500],
  [60, 300],
  [1500, 20],
] as const) {
  test(`${seeds} random graphs of up to ${size} rows a cycle equal the batch engine`, async (t) => {
    let compared = 0
    for (let seed = 1000; seed < 1000 + seeds; seed++) compared += await playRound({ seed, size, steps: 10, cycles: 8 })
    t.true(compared > seeds * size)
  })
}
