import test from 'ava'
import { agg, fromConstituentTables, fromPartitionedTable, listen } from 'dunnart/live'

import { queryError, tuples } from './support/fixtures.mjs'
import { column, manual, names, record } from './support/live.mjs'

const KV = { K: 'VARCHAR', V: 'INTEGER' }
const ROWS = { K: ['y', 'x', null, 'y'], V: [1, 2, 3, 4] }

async function fed(t, rows = ROWS, graph = manual(t)) {
  const input = graph.inputTable(KV)
  input.add(rows)
  await graph.step()
  return [graph, input]
}

test('keys are in order of first appearance, and merge stacks their constituents', async (t) => {
  const [graph, input] = await fed(t)
  const partitioned = input.partitionBy('K')
  const [keys, merged, x] = [partitioned.keys(), partitioned.merge(), await partitioned.getConstituent('x')]
  t.deepEqual(await column(keys, 'K'), ['y', 'x', null])
  t.deepEqual(await column(await partitioned.getConstituent('y'), 'V'), [1, 4])
  t.deepEqual(await column(await partitioned.getConstituent(null), 'V'), [3])
  t.is(await partitioned.getConstituent('z'), null)
  t.deepEqual(await column(merged, 'V'), [1, 4, 2, 3])

  const [ofMerged, ofKeys] = [record(merged), record(partitioned.table)]
  input.add([{ K: 'x', V: 5 }])
  await graph.step()
  t.deepEqual(await column(merged, 'V'), [1, 4, 2, 5, 3])
  t.deepEqual(await column(x, 'V'), [2, 5])
  t.deepEqual([ofMerged, ofKeys], [[{ added: { K: ['x'], V: [5] } }], []])
  t.is((await partitioned.constituentTables()).length, 3)
  t.like(partitioned, {
    keyColumns: ['K'],
    uniqueKeys: true,
    constituentColumn: '__CONSTITUENT__',
    constituentSchema: input.schema,
    constituentChangesPermitted: true,
    isRefreshing: true,
  })
})

test('a key that goes and returns fills the same table, at its old place', async (t) => {
  const graph = manual(t)
  const input = graph.keyedTable({ Id: 'INTEGER', K: 'VARCHAR' }, 'Id')
  const partitioned = input.partitionBy('K', { dropKeys: true })
  const keys = partitioned.keys()
  input.upsert({ Id: [1, 2], K: ['a', 'b'] })
  await graph.step()
  const [a, b] = await partitioned.constituentTables()
  const updates = [record(a), record(b)]
  input.upsert([{ Id: 1, K: 'b' }])
  await graph.step()
  t.deepEqual(updates, [[{ removed: { Id: [1] } }], [{ added: { Id: [1] } }]])
  t.deepEqual([await column(keys, 'K'), await a.size(), await partitioned.getConstituent('a')], [['b'], 0, null])
  input.upsert([{ Id: 3, K: 'a' }])
  await graph.step()
  t.deepEqual([await column(keys, 'K'), await a.toArray()], [['a', 'b'], [{ Id: 3 }]])
})

test('getConstituent takes a value for each key, as rows give them', async (t) => {
  const graph = manual(t)
  const table = graph.emptyTable(4).update("At = '2025-01-06T09:30:00.5Z' + ii % 2", 'Big = 9007199254740993 + ii')
  const partitioned = table.partitionBy(['At', 'Big'])
  const keys = await tuples(partitioned.keys(), { int64: 'bigint' })
  t.deepEqual(await tuples(await partitioned.getConstituent(keys[1]), { int64: 'bigint' }), [keys[1]])
  t.false(partitioned.isRefreshing)
  await t.throwsAsync(partitioned.getConstituent(keys[0][0]), queryError('INVALID_ARGUMENT', /At, Big/))
  await t.throwsAsync(partitioned.getConstituent([keys[0][0], 'text']), queryError('TYPE_MISMATCH'))
})

test('a transform reaches constituents that come later, in their first cycle', async (t) => {
  const [graph, input] = await fed(t)
  const rates = graph.keyedTable({ K: 'VARCHAR', Rate: 'INTEGER' }, 'K')
  let calls = 0
  const build = (table) => (calls++, table.update('N = ii').naturalJoin(rates, 'K'))
  const merged = input.partitionBy('K').transform(build, [rates]).merge()
  const callsAtFirst = calls
  input.add([{ K: 'new', V: 9 }])
  rates.upsert({ K: ['new', 'x'], Rate: [7, 8] })
  await graph.step()
  t.deepEqual(await tuples(merged), [
    ['y', 1, 0, null],
    ['y', 4, 1, null],
    ['x', 2, 0, 8],
    [null, 3, 0, null],
    ['new', 9, 0, 7],
  ])
  t.is(calls, callsAtFirst)
})

test('a transform only derives tables, and announces live ones', async (t) => {
  const [graph, input] = await fed(t)
  const fixed = (await graph.fromStream({ K: ['x', 'y'] })).partitionBy('K')
  const build = (table) => table.naturalJoin(input.lastBy('K'), 'K')
  t.throws(() => fixed.transform(build), queryError('INVALID_ARGUMENT', /static/))
  const merged = fixed.transform(build, input).merge()
  input.add([{ K: 'x', V: 5 }])
  await graph.step()
  t.deepEqual(await column(merged, 'V'), [5, 4])
  t.throws(() => fixed.transform(async (table) => table), queryError('INVALID_ARGUMENT'))
  t.throws(() => input.partitionBy('K').transform((table) => (listen(table, () => {}), table)), { name: 'QueryError' })
  let size
  fixed.transform((table) => ((size = table.size()), table))
  await t.throwsAsync(size, { name: 'QueryError' })
})

test('pairing is an inner join of the keys, in left order', async (t) => {
  const [graph, left] = await fed(t, { K: ['a', 'b'], V: [1, 2] })
  const [, right] = await fed(t, { K: ['b', 'c'], V: [3, 4] }, graph)
  const join = (a, b) => a.naturalJoin(b, [], 'W = V')
  const paired = left.partitionBy('K').partitionedTransform(right.view('Other = K', 'V').partitionBy('Other'), join)
  const merged = paired.merge()
  t.deepEqual(await tuples(merged), [['b', 2, 3]])
  right.add([{ K: 'a', V: 5 }])
  await graph.step()
  t.deepEqual(await column(merged, 'W'), [5, 3])

  const byBoth = left.partitionBy(['K', 'V'])
  t.is(
    await byBoth
      .partitionedTransform(left.partitionBy(['V', 'K']), join)
      .merge()
      .size(),
    2,
  )
  t.throws(() => byBoth.partitionedTransform(right.partitionBy('K'), join), { name: 'QueryError' })
  t.throws(() => left.partitionBy('K').partitionedTransform(right.partitionBy('V'), join), queryError('TYPE_MISMATCH'))
})

test('a proxy applies each method to every constituent, and keeps its options', async (t) => {
  const [graph, input] = await fed(t, { K: ['y', 'x', 'y', 'y'], V: [1, 2, 3, 4] })
  const proxy = input.partitionBy('K').proxy({ sanityCheckJoins: false }).update('N = ii').head(2)
  t.deepEqual(await column(proxy.target.merge(), 'N'), [0, 1, 0])
  t.like(proxy, { requireMatchingKeys: true, sanityCheckJoins: false })
  const whole = await graph.fromStream({ V: [2, 3] })
  t.deepEqual(await column(proxy.whereIn(whole, 'V').target.merge(), 'V'), [3, 2])
  t.deepEqual(await column(proxy.sumBy('K').target.merge(), 'V'), [4, 2])
  const checked = input.partitionBy('K').proxy()
  t.deepEqual(await column(checked.aj(checked, 'V > V', 'Before = V').target.merge(), 'Before'), [null, 1, 3, null])
  t.throws(() => proxy.update('X = Missing'), queryError('UNKNOWN_COLUMN'))
})

test('requireMatchingKeys fails on a key that one side gets a cycle early', async (t) => {
  const [graph, left] = await fed(t, { K: ['a'], V: [1] })
  const [, right] = await fed(t, { K: ['a'], V: [2] }, graph)
  const joined = (options) =>
    left.partitionBy('K').proxy(options).naturalJoin(right.partitionBy('K').proxy(), 'K', 'W = V').target.merge()
  const [checked, unchecked] = [joined(), joined({ requireMatchingKeys: false })]
  t.deepEqual(await tuples(checked), [['a', 1, 2]])
  left.add([{ K: 'early', V: 3 }])
  await graph.step()
  for (const table of [checked, joined()]) await t.throwsAsync(table.size(), { message: /early.*requireMatchingKeys/s })
  t.deepEqual(await tuples(unchecked), [['a', 1, 2]])
})

test('sanityCheckJoins fails on a join key that is in two constituents', async (t) => {
  const [graph, left] = await fed(t, { K: ['a', 'b'], V: [1, 2] })
  const [, right] = await fed(t, { K: ['a', 'b'], V: [1, 3] }, graph)
  const kept = (options) =>
    left.partitionBy('K').proxy(options).whereIn(right.partitionBy('K').proxy(), 'V').target.merge()
  const [checked, unchecked] = [kept(), kept({ sanityCheckJoins: false })]
  t.deepEqual(await column(checked, 'V'), [1])
  left.add([{ K: 'b', V: 1 }])
  await graph.step()
  for (const table of [checked, kept()]) await t.throwsAsync(table.size(), { message: /sanityCheckJoins/ })
  t.deepEqual(await column(unchecked, 'V'), [1])
})

test('filter and sort choose and order whole constituents', async (t) => {
  const [graph, input] = await fed(t)
  const partitioned = input.partitionedAggBy(agg.sum('Total = V'), { by: 'K' })
  const [large, sorted] = [partitioned.filter('Total > 2').merge(), partitioned.sort('Total', 'desc').merge()]
  t.deepEqual(await column(large, 'V'), [1, 4, 3])
  t.deepEqual(await column(sorted, 'V'), [1, 4, 3, 2])
  input.add([{ K: 'x', V: 9 }])
  await graph.step()
  t.deepEqual(await column(large, 'V'), [1, 4, 2, 9, 3])
  t.deepEqual(await column(sorted, 'V'), [2, 9, 1, 4, 3])
  t.throws(() => partitioned.filter('__CONSTITUENT__ > 0'), queryError('INVALID_ARGUMENT', /constituent column/))
  t.throws(() => partitioned.sort('__CONSTITUENT__'), queryError('INVALID_ARGUMENT', /constituent column/))
})

test('initialGroups fixes the order of keys, and preserveEmpty keeps empty ones', async (t) => {
  const [graph, input] = await fed(t)
  const initialGroups = await graph.fromStream({ Other: [1, 2], K: ['z', 'x'] })
  const counted = (preserveEmpty) => input.partitionedAggBy(agg.count('N'), { by: 'K', preserveEmpty, initialGroups })
  t.deepEqual(await column(counted(false).table, 'K'), ['x', 'y', null])
  t.deepEqual(await column(counted(true).table, 'N'), [0, 1, 2, 1])
  t.is(await (await counted(true).getConstituent('z')).size(), 0)
})

test('fromConstituentTables has no keys, and fixed members', async (t) => {
  const [graph, input] = await fed(t, { K: ['a'], V: [1] })
  const other = graph.emptyTable(1).update('K = `b`', 'V = 2')
  const partitioned = fromConstituentTables([input, other], { K: 'text', V: 'int' })
  t.like(partitioned, { isRefreshing: true, constituentChangesPermitted: false })
  t.deepEqual(partitioned.keyColumns, [])
  const merged = partitioned.proxy().update('V = V * 10').target.merge()
  input.add([{ K: 'c', V: 3 }])
  await graph.step()
  t.deepEqual(await column(merged, 'V'), [10, 30, 20])
  t.throws(() => fromConstituentTables([]), queryError('INVALID_ARGUMENT'))
  t.throws(() => fromConstituentTables([input, other.view('K')]), { name: 'QueryError' })
  t.throws(() => fromConstituentTables([input], { K: 'text' }), queryError('TYPE_MISMATCH'))
})

test('fromPartitionedTable wraps a table of tables, whose keys may repeat', async (t) => {
  const [, input] = await fed(t)
  const table = input.partitionBy('K').table.view('Known = K != null', '__CONSTITUENT__')
  const wrapped = fromPartitionedTable(table)
  t.like(wrapped, { keyColumns: ['Known'], uniqueKeys: false })
  t.deepEqual(await column(wrapped.keys(), 'Known'), [true, false])
  t.deepEqual(await column(await wrapped.getConstituent(false), 'V'), [3])
  await t.throwsAsync(wrapped.getConstituent(true), { name: 'QueryError' })

  const options = { keyColumns: [], uniqueKeys: false, constituentColumn: 'Table', constituentSchema: input.schema }
  const renamed = table.view('Table = __CONSTITUENT__')
  t.is(
    await fromPartitionedTable(renamed, { ...options, constituentChangesPermitted: true })
      .merge()
      .size(),
    4,
  )
  t.throws(() => fromPartitionedTable(renamed, options), queryError('INVALID_ARGUMENT', /constituentChangesPermitted/))
  t.throws(() => fromPartitionedTable(input), queryError('INVALID_ARGUMENT', /no column of tables/))
})

test('each constituent of a fed partitioned table is a ring of its own', async (t) => {
  const graph = manual(t)
  const options = { key: 'K', keyColumn: 'Key', constituentColumn: 'Table', knownKeys: ['x'], type: { ring: 1 } }
  const input = graph.partitionedInputTable(KV, options)
  const [x, merged] = [await input.getConstituent('x'), input.merge()]
  input.add(ROWS)
  await graph.step()
  t.deepEqual([names(input.table), await column(merged, 'V'), await x.size()], [['Key', 'Table'], [2, 4, 3], 1])
})
