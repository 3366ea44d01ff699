// Live tables that end early, and matches that would lose precision.

import test from 'ava'
import { Context } from 'dunnart'
import { UpdateGraph } from 'dunnart/live'

import { pump } from '../dist/live/kafka/pump.js'
import { column, manual, tableOf } from './support/live.mjs'

test('instants of two precisions are matched to the nanosecond', async (t) => {
  const graph = manual(t)
  const left = graph.emptyTable(3).update("T = '2025-01-06T09:30 ET' + ii - 1")
  const right = await tableOf(graph, { T: 'TIMESTAMPTZ', V: 'INTEGER' }, [[new Date('2025-01-06T14:30Z'), 1]])
  t.deepEqual(await column(left.aj(right, 'T'), 'V'), [null, 1, 1])
  t.deepEqual(await column(left.raj(right, 'T'), 'V'), [1, 1, null])
  t.deepEqual(await column(left.naturalJoin(right, 'T'), 'V'), [null, 1, null])
  t.is(await left.whereIn(right, 'T').size(), 1)
})

test('the row key is the position, and is refused where rows do not keep theirs', async (t) => {
  const graph = manual(t)
  t.deepEqual(await column(graph.emptyTable(3).update('X = k * 2'), 'X'), [0, 2, 4])
  const ring = graph.inputTable({ A: 'INTEGER' }, { type: { ring: 2 } })
  t.throws(() => ring.update('X = k'), { code: 'INVALID_ARGUMENT', message: /append-only/ })
})

test('a formula neither stops the clock nor does arithmetic on text', (t) => {
  const table = manual(t).emptyTable(1)
  for (const formula of ['X = now()', 'X = year(current_date())', "X = now() > '2020-01-01T00:00 UTC'"])
    t.throws(() => table.update(formula), { code: 'UNSUPPORTED', message: /present time/ })
  t.throws(() => table.update('X = `2` * 3'), { code: 'TYPE_MISMATCH' })
})

test('rows that their table had no memory for are not taken', async (t) => {
  const graph = new UpdateGraph({ manual: true, context: new Context({ memoryLimit: '1MB' }) })
  t.teardown(() => graph.close())
  const table = graph.inputTable({ X: 'DOUBLE' })
  const taken = async () => {
    table.add({ X: new Float64Array(50_000).map(Math.random) })
    await Promise.all([table.taken(), graph.step()])
  }
  await taken()
  await t.throwsAsync(taken().then(taken), { code: 'OUT_OF_MEMORY' })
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
