import test from 'ava'
import { callInChild } from '../benchmark/support/child.mjs'
import type soak from './live/soak.mjs'

test('rings that are fed, and tables that are released, keep flat memory', async (t) => {
  const module = new URL('live/soak.mts', import.meta.url)
  const samples = await callInChild<typeof soak>(module, { rounds: 9, cycles: 40, millis: 0 })
  t.log(`resident megabytes after each round: ${samples.map((bytes) => Math.round(bytes / 1e6)).join(', ')}`)
  // The first rounds warm up the heaps. Between these, 120 cycles feed 70 MB, and the tables that are released hold twice that.
  t.true(Math.min(...samples.slice(-2)) - Math.min(...samples.slice(4, 6)) < 30e6)
})
