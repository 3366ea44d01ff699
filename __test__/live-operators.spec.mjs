// Joins, aggregates and groups of live tables. live-model.spec.mts tries them at random.

import test from 'ava'
import { agg, merge } from 'dunnart/live'

import { queryError, tuples } from './support/fixtures.mjs'
import { column, manual, names, objects, record, tableOf } from './support/live.mjs'

const LEFT = { K: 'VARCHAR', T: 'INTEGER' }
const RIGHT = { K: 'VARCHAR', U: 'INTEGER', V: 'VARCHAR' }
const KV = { K: 'VARCHAR', V: 'INTEGER' }

const LEFT_ROWS = objects(LEFT, [5, 7, 1, null].map((stamp) => ['a', stamp]).concat([['b', 5]]))
const RIGHT_ROWS = objects(RIGHT, [
  ['a', 5, 'p'],
  ['a', 5, 'q'],
  ['a', 8, 'r'],
  ['a', 2, 's'],
])

for (const [method, stamp, expected] of [
  ['aj', 'T >= U', ['q', 'q', null, null, null]],
  ['aj', 'T > U', ['s', 'q', null, null, null]],
  ['raj', 'T <= U', ['p', 'r', 's', 's', null]],
  ['raj', 'T < U', ['r', 'r', 's', 's', null]],
]) {
  test(`${method} on ${stamp}, of static tables and of rows that come one by one`, async (t) => {
    const graph = manual(t)
    const [left, right] = await Promise.all([LEFT_ROWS, RIGHT_ROWS].map((rows) => graph.fromStream(rows)))
    t.deepEqual(await column(left[method](right, ['K', stamp]), 'V'), expected)

    const [liveLeft, liveRight] = [graph.inputTable(LEFT), graph.inputTable(RIGHT)]
    const joined = liveLeft[method](liveRight, ['K', stamp])
    for (const [at, row] of LEFT_ROWS.entries()) {
      liveLeft.add([row])
      liveRight.add(RIGHT_ROWS.slice(at, at + 1))
      await graph.step()
    }
    t.deepEqual(await column(joined, 'V'), expected)
  })
}

test('a late right row modifies only the left rows that it now matches', async (t) => {
  const graph = manual(t)
  const right = graph.inputTable(RIGHT)
  right.add(RIGHT_ROWS)
  await graph.step()
  const updates = record((await graph.fromStream(LEFT_ROWS)).aj(right, ['K', 'T >= U']).view('T', 'V'))
  right.add([{ K: 'a', U: 6, V: 'late' }])
  await graph.step()
  t.deepEqual(updates, [{ modified: { T: [7], V: ['late'] }, modifiedPrev: { T: [7], V: ['q'] } }])
})

test('as a stamp, null is below everything and NaN above, and null keys match', async (t) => {
  const graph = manual(t)
  const rowsOf = (stamps) => stamps.map((stamp) => [null, stamp, String(stamp)])
  const schema = { K: 'VARCHAR', T: 'DOUBLE', V: 'VARCHAR' }
  const left = (await tableOf(graph, schema, rowsOf([null, -Infinity, Infinity, NaN]))).view('K', 'T')
  const right = await tableOf(graph, schema, rowsOf([NaN, 1, null]))
  t.deepEqual(await column(left.aj(right, ['K', 'T']), 'V'), ['null', 'null', '1', 'NaN'])
  t.deepEqual(await column(left.raj(right, 'T', 'V'), 'V'), ['null', '1', 'NaN', 'NaN'])
})

test('which columns a join brings', (t) => {
  const graph = manual(t)
  const left = graph.inputTable(LEFT)
  const right = graph.inputTable({ V: 'VARCHAR', W: 'VARCHAR', K: 'VARCHAR', U: 'INTEGER' })
  t.deepEqual(names(left.aj(right, ['K', 'T >= U'])), ['K', 'T', 'U', 'V', 'W'])
  t.deepEqual(names(left.aj(right, ['K = W', 'T >= U'], 'New = V')), ['K', 'T', 'W', 'U', 'New'])
  t.deepEqual(names(left.naturalJoin(right, 'K', ['W'])), ['K', 'T', 'W'])
  t.throws(() => left.aj(right, 'T >= U'), queryError('AMBIGUOUS_NAME', /"K"/))
  t.throws(() => left.aj(right, ['K', 'T <= U']), queryError('INVALID_ARGUMENT', /aj compares/))
  t.throws(() => left.raj(right, ['K', 'T > U']), queryError('INVALID_ARGUMENT', /raj compares/))
  t.throws(() => left.aj(right, ['T >= U', 'K']), queryError('INVALID_ARGUMENT'))
  t.throws(() => left.naturalJoin(right, 'K', 'Z'), queryError('UNKNOWN_COLUMN'))
  t.throws(() => left.naturalJoin([], 'K'), queryError('INVALID_ARGUMENT'))
})

test('a second match fails a natural join', async (t) => {
  const graph = manual(t)
  const right = graph.inputTable(KV)
  const joined = (await graph.fromStream([{ K: 'a' }, { K: 'b' }])).naturalJoin(right, 'K')
  right.add([{ K: 'a', V: 1 }])
  await graph.step()
  t.deepEqual(await column(joined, 'V'), [1, null])
  right.add([{ K: 'a', V: 2 }])
  await graph.step()
  await t.throwsAsync(joined.size(), { name: 'QueryError' })
})

test('each shortcut aggregates every column but the keys', async (t) => {
  const table = await manual(t).fromStream({ K: ['y', 'x', 'y', 'y'], V: [1, 9, 5, 3] })
  for (const [method, expected] of Object.entries({
    sumBy: [9, 9],
    avgBy: [3, 9],
    minBy: [1, 9],
    maxBy: [5, 9],
    firstBy: [1, 9],
    lastBy: [3, 9],
    stdBy: [2, null],
    groupBy: [[1, 5, 3], [9]],
  })) {
    t.deepEqual(
      await table[method]('K').toArray(),
      objects(KV, [
        ['y', expected[0]],
        ['x', expected[1]],
      ]),
      method,
    )
  }
  t.deepEqual(await table.countBy('N').toArray(), [{ N: 4 }])
  t.deepEqual(await tuples(table.aggBy([agg.max('K', 'Most = V'), agg.count('N')])), [['y', 9, 4]])
  t.deepEqual(await column(table.selectDistinct('K'), 'K'), ['y', 'x'])
  t.throws(() => table.sumBy(), queryError('TYPE_MISMATCH'))
  t.throws(() => table.aggBy(agg.max('K'), 'K'), queryError('AMBIGUOUS_NAME'))
  t.throws(() => table.aggBy('sum'), queryError('INVALID_ARGUMENT'))
})

test('a sum recovers when an infinity or a huge value leaves', async (t) => {
  const graph = manual(t)
  const input = graph.keyedTable({ K: 'INTEGER', V: 'DOUBLE' }, 'K')
  const sum = input.view('V').sumBy()
  input.upsert({ K: [1, 2, 3, 4], V: [0.5, Infinity, NaN, 1e300] })
  await graph.step()
  input.delete({ K: [2, 3, 4] })
  await graph.step()
  t.deepEqual(await tuples(sum), [[0.5]])
})

test('ungroup expands arrays side by side', async (t) => {
  const schema = { K: 'VARCHAR', A: 'INTEGER[]', B: 'VARCHAR[]' }
  const table = await tableOf(manual(t), schema, [
    ['empty', [], []],
    ['uneven', [1, 2], ['x']],
  ])
  await t.throwsAsync(table.ungroup().toArray(), { name: 'QueryError', message: /length/ })
  t.deepEqual(await tuples(table.ungroup(undefined, { nullFill: true })), [
    ['uneven', 1, 'x'],
    ['uneven', 2, null],
  ])
  t.deepEqual(await tuples(table.ungroup('B')), [['uneven', [1, 2], 'x']])
  t.throws(() => table.ungroup('K'), queryError('TYPE_MISMATCH'))
})

test('merge needs the same columns', (t) => {
  const graph = manual(t)
  t.throws(() => merge(graph.inputTable(KV), graph.inputTable(LEFT)), { name: 'QueryError' })
  t.throws(() => merge([]), queryError('INVALID_ARGUMENT'))
})

test('grouping amplifies ticks, and partitioning does not', async (t) => {
  const graph = manual(t)
  let calls = 0
  graph.registerFunction('twice', (value) => (calls++, 2 * value), { returns: 'BIGINT' })
  const source = graph.timeTable('PT1s').view('G = ii % 3', 'V = ii')
  const grouped = source.groupBy('G').update('W = V * 2').ungroup()
  const partitioned = source.partitionBy('G').proxy().update('W = twice(V)').target.merge()
  const updates = [source, grouped, partitioned].map((table) => record(table))
  for (let cycle = 0; cycle < 30; cycle++) await graph.step()

  const counts = updates.map((all) =>
    all.map(({ added, modified }) => (added?.V.length ?? 0) + (modified?.V.length ?? 0)),
  )
  const cycles = Array.from({ length: 30 }, (_, at) => at + 1)
  t.deepEqual(counts, [cycles.map(() => 1), cycles.map((n) => Math.ceil(n / 3)), cycles.map(() => 1)])
  t.deepEqual(await partitioned.toArray(), await grouped.toArray())
  t.is(calls, 30)
})

test('each argument of sort is a key, a key with its direction, or a list of those', async (t) => {
  const rows = { id: [1, 2, 1], desc: ['y', 'x', 'x'], n: [0, 1, 2] }
  const table = await manual(t).fromStream(rows)
  t.deepEqual(await column(table.sort('id', 'desc'), 'n'), [2, 0, 1])
  t.deepEqual(await column(table.sort(['id', 'desc']), 'n'), [1, 0, 2])
  t.deepEqual(await column(table.sort(['desc', 'id'], 'n'), 'n'), [2, 1, 0])
})
