// Live tables that end early, and matches that would lose precision.

import test from 'ava'

import { pump } from '../dist/live/kafka/pump.js'
import { column, manual, tableOf } from './support/live.mjs'

test('instants of two precisions are matched only once they have one type', async (t) => {
  const graph = manual(t)
  const left = graph.emptyTable(3).update("T = '2025-01-06T09:30 ET' + ii - 1")
  const right = await tableOf(graph, { T: 'TIMESTAMPTZ', V: 'INTEGER' }, [[new Date('2025-01-06T14:30Z'), 1]])
  for (const method of ['aj', 'raj', 'naturalJoin', 'whereIn']) {
    t.throws(() => left[method](right, 'T'), { code: 'TYPE_MISMATCH' })
    t.throws(() => right.partitionBy('V').proxy()[method](left, 'T'), { code: 'TYPE_MISMATCH' })
  }
  t.deepEqual(await column(left.aj(right.update('T = T + 0'), 'T'), 'V'), [null, 1, 1])
})

test('releasing a proxy stops what feeds its table', (t) => {
  const table = manual(t).partitionedInputTable({ K: 'INTEGER' }, { key: 'K' })
  let releases = 0
  table.onRelease(() => releases++)
  table.proxy().release()
  t.is(releases, 1)
})

test('a graph that closes while Kafka connects closes the client, and rejects nothing', async (t) => {
  const graph = manual(t)
  const table = graph.inputTable({ X: 'INTEGER' })
  await graph.close()
  let closings = 0
  await pump({ client: { consumer: { close: () => closings++ } }, topic: 'trades', table })
  t.is(closings, 1)
})
