// The update model, sources, listeners and the life of a graph.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'

import test from 'ava'
import * as live from 'dunnart/live'
import { addOnlyToBlink, blinkToAppendOnly, listen, merge, ringTable, scoped, snapshot } from 'dunnart/live'

import { listen as serve } from '../benchmark/support/loopback.mts'
import { context, queryError, runNode, tuples, withFiles } from './support/fixtures.mjs'
import { column, manual, record, tableOf } from './support/live.mjs'

const X = { X: 'INTEGER' }
const KV = { K: 'VARCHAR', V: 'INTEGER' }

test('all that arrives between two cycles is one update, and a quiet cycle has none', async (t) => {
  const graph = manual(t)
  const input = graph.inputTable(X)
  const updates = record(input)
  input.add([{ X: 1 }])
  input.add({ X: Int32Array.of(2, 3) })
  input.add(await graph.context.sql('select 4 as X').collect())
  input.add(await graph.context.sql('select 5 as X').toArrow())
  t.is(await input.size(), 0)
  await graph.step()
  await graph.step()
  t.deepEqual(updates, [{ added: { X: [1, 2, 3, 4, 5] } }])
})

test('a result is live if any input is, and a static table goes with any graph', async (t) => {
  const graph = manual(t)
  const [fixed, input] = [live.emptyTable(1).update('X = 7'), graph.inputTable(X)]
  const both = merge(fixed, input)
  t.deepEqual([fixed.isRefreshing, both.isRefreshing, both.graph === graph], [false, true, true])
  input.add([{ X: 8 }])
  await graph.step()
  t.deepEqual(await column(both, 'X'), [7, 8])
  t.throws(() => merge(input, manual(t).inputTable(X)), queryError('INVALID_ARGUMENT', /graph/))
})

test('an update has the old values, stays readable, and has no keys for a part without rows', async (t) => {
  const graph = manual(t)
  const input = graph.keyedTable(KV, 'K')
  const updates = []
  listen(input, (update) => updates.push(update))
  input.upsert({ K: ['a', 'b'], V: [1, 2] })
  await graph.step()
  input.delete([{ K: 'a' }, { K: 'absent' }])
  input.upsert({ K: ['b', 'c', 'b'], V: [3, 4, 5] })
  await graph.step()
  await graph.step()
  const [first, second] = updates
  t.deepEqual([first.added(), first.removed(), first.modified()], [{ K: ['a', 'b'], V: [1, 2] }, {}, {}])
  t.deepEqual(second.removed(), { K: ['a'], V: [1] })
  t.deepEqual(second.added(), { K: ['c'], V: [4] })
  t.deepEqual(second.modified(), { K: ['b'], V: [5] })
  t.deepEqual(second.modifiedPrev(), { K: ['b'], V: [2] })
  t.true(second.modifiedColumns.includes('V'))
})

test('a row that goes into a sorted table is one add, whatever it displaces', async (t) => {
  const graph = manual(t)
  const input = graph.inputTable(X)
  const sorted = input.sort('X')
  input.add({ X: [30, 10, 40] })
  await graph.step()
  const updates = record(sorted)
  input.add([{ X: 20 }])
  await graph.step()
  t.deepEqual(updates, [{ added: { X: [20] } }])
  t.deepEqual(await column(sorted, 'X'), [10, 20, 30, 40])
})

test('a join of two descendants of one source never sees one ahead of the other', async (t) => {
  const graph = manual(t)
  const input = graph.inputTable(X)
  const far = input.update('Y = X + 1').update('Y = Y * 2').sort('Y').lastBy('X')
  const updates = record(input.naturalJoin(far, 'X'))
  for (const value of [1, 2]) {
    input.add([{ X: value }])
    await graph.step()
  }
  t.deepEqual(updates, [{ added: { X: [1], Y: [4] } }, { added: { X: [2], Y: [6] } }])
})

test('a failing operator fails its descendants, and other tables go on', async (t) => {
  const graph = manual(t)
  const input = graph.inputTable(X)
  const child = input.update('Y = X * 1000000000').where('Y > 0')
  const [failures, sums] = [record(child), input.sumBy()]
  for (const value of [5, 1]) {
    input.add([{ X: value }])
    await graph.step()
  }
  t.deepEqual(
    failures.map(({ code }) => code),
    ['OVERFLOW'],
  )
  await t.throwsAsync(child.toArray(), queryError('OVERFLOW'))
  t.deepEqual(await tuples(sums), [[6]])
})

test('a listener that throws is stopped, and no other', async (t) => {
  const graph = manual(t)
  const [input, thrown, errors] = [graph.inputTable(X), new Error('no'), []]
  listen(input, () => Promise.reject(thrown), { onError: (error) => errors.push(error) })
  listen(input, () => JSON.parse('{'), { description: 'parser' })
  const [updates, warned] = [record(input), once(process, 'warning')]
  for (const value of [1, 2]) {
    input.add([{ X: value }])
    await graph.step()
  }
  t.deepEqual([errors, updates.length], [[thrown], 2])
  t.regex((await warned)[0].message, /the listener "parser" has stopped/)
})

test('a listener replays, stops and starts again, and outlives garbage collection', async (t) => {
  const graph = manual(t)
  const input = graph.inputTable(X)
  const add = (value) => (input.add([{ X: value }]), graph.step())
  await add(1)
  const [replayed, heard] = [record(input.update('X = X * 10'), { doReplay: true }), []]
  const listener = listen(input, (update) => heard.push(...update.added().X))
  globalThis.gc()
  await add(2)
  listener.stop()
  await add(3)
  listener.start()
  await add(4)
  t.deepEqual(heard, [2, 4])
  t.deepEqual(replayed.slice(0, 2), [{ added: { X: [10] }, isReplay: true }, { added: { X: [20] } }])
  t.throws(() => listener.start(), queryError('INVALID_ARGUMENT'))
})

test('a listener reads its dependencies as they are in its own cycle', async (t) => {
  const graph = manual(t)
  const clock = graph.timeTable('PT1s')
  const [count, seen] = [clock.countBy('N'), []]
  const read = async () => (await sleep(5), seen.push(...(await column(count, 'N'))))
  listen(clock, read, { dependencies: [count] })
  await Promise.all([graph.step(), graph.step(), graph.step()])
  t.deepEqual(seen, [1, 2, 3])
  t.throws(() => listen(clock, read, { dependencies: manual(t).inputTable(X) }), queryError('INVALID_ARGUMENT'))
})

test('a watcher hears of ticks and of failure, and a read gives rows by position', async (t) => {
  const graph = manual(t)
  const [input, heard, failure] = [graph.inputTable(KV), [], new Error('the feed broke')]
  input.watch({ onTick: () => heard.push('tick'), onError: (error) => heard.push(error) })
  input.add({ K: ['a', 'b', 'c'], V: [1, 2, 3] })
  await graph.step()
  await graph.step()
  const { rows, ...rest } = await input.read({ start: 1, end: 9, columns: ['V'] })
  t.deepEqual([rows.toArray(), rest], [[{ V: 2 }, { V: 3 }], { start: 1, size: 3, cycle: 2 }])
  t.like(await input.read({ last: 1 }), { start: 2, rows: { numRows: 1 } })
  input.fail(failure)
  t.throws(() => input.add([]), queryError('CLOSED'))
  await graph.step()
  await t.throwsAsync(input.size(), { is: failure })
  t.deepEqual(heard, ['tick', failure])
})

test('a blink table holds one cycle, and its aggregates cover all of them', async (t) => {
  const graph = manual(t)
  const blink = graph.inputTable(X, { type: 'blink' })
  const tables = [blink, blink.sumBy(), blink.removeBlink().sumBy(), blinkToAppendOnly(blink), ringTable(blink, 2)]
  const seen = []
  for (const values of [[2, 3], [], [4]]) {
    blink.add({ X: values })
    await graph.step()
    seen.push((await Promise.all(tables.map((table) => column(table, 'X')))).map(String))
  }
  t.deepEqual(seen, [
    ['2,3', '5', '5', '2,3', '2,3'],
    ['', '5', '', '2,3', '2,3'],
    ['4', '9', '4', '2,3,4', '3,4'],
  ])
  t.throws(() => blink.groupBy(), { message: /blink/ })
  t.throws(() => blink.partitionBy('X'), { message: /blink/ })
  t.throws(() => blink.partitionedAggBy([], { by: 'X' }), { message: /blink/ })
})

test('a ring may start empty, ignores removals, and refuses modifications', async (t) => {
  const graph = manual(t)
  const input = graph.inputTable(X)
  input.add({ X: [1, 2, 3] })
  await graph.step()
  const tables = [ringTable(input, 2), ringTable(input, 2, false), addOnlyToBlink(input)]
  input.add({ X: [4] })
  await graph.step()
  t.deepEqual(await Promise.all(tables.map((table) => column(table, 'X'))), [[3, 4], [4], [4]])

  const keyed = graph.keyedTable(KV, 'K')
  const ring = ringTable(keyed, 5)
  keyed.upsert({ K: ['a', 'b'], V: [1, 2] })
  await graph.step()
  keyed.delete({ K: ['a'] })
  await graph.step()
  t.deepEqual(await column(ring, 'V'), [1, 2])
  keyed.upsert({ K: ['b'], V: [3] })
  await graph.step()
  await t.throwsAsync(ring.size(), { message: /ring/ })
})

test('a time table adds all the rows that are due', async (t) => {
  const graph = manual(t, { startTime: '2025-01-06T09:30:04.3 ET' })
  const [even, blink] = [graph.timeTable('pt2S'), graph.timeTable(500_000_000, { blink: true })]
  const past = graph.timeTable('PT1M', { startTime: new Date('2025-01-06T14:28:00Z') })
  await graph.step()
  await graph.step('PT3s')
  const times = async (table) => (await column(table, 'Timestamp')).map((time) => time.slice('2025-01-06T14:'.length))
  t.deepEqual(await times(even), ['30:04', '30:06', '30:08'])
  t.deepEqual(await times(blink), ['30:05.5', '30:06', '30:06.5', '30:07', '30:07.5', '30:08'])
  t.deepEqual(await times(past), ['28:00', '29:00', '30:00'])
  t.deepEqual([even.kind, blink.kind], ['appendOnly', 'blink'])
  for (const period of ['PT0s', 'P', '2s', -1, 0.5])
    t.throws(() => graph.timeTable(period), queryError('INVALID_ARGUMENT'))
})

test('an empty table copes with millions of rows', async (t) => {
  const table = live.emptyTable(3_000_000)
  t.deepEqual([await table.size(), table.schema, await live.emptyTable(2).toArray()], [3_000_000, [], [{}, {}]])
  t.deepEqual(await tuples(table.update('X = ii').tail(1)), [[2_999_999]])
})

test('readCsv takes a path or a URL', async (t) => {
  const text = 'K,V\noak,1.5\nelm,2\n'
  const { origin, close } = await serve(createServer((_, response) => response.end(text)))
  t.teardown(close)
  for (const table of [
    await withFiles({ 'a.csv': text }, (path) => live.readCsv(path('a.csv'))),
    await live.readCsv(`${origin}/a.csv`),
  ]) {
    t.deepEqual(await table.where('V > 1.5').toArray(), [{ K: 'elm', V: 2 }])
  }
})

test('SQL queries one cycle of several tables, in any context', async (t) => {
  const [graph, ctx] = [manual(t), context()]
  const clock = graph.timeTable('PT1s')
  const count = clock.countBy('N')
  const [, taken] = await Promise.all([
    graph.step(),
    graph.step().then(() => snapshot({ clock, count }, { context: ctx })),
  ])
  await graph.step()
  t.deepEqual(await tuples(ctx.sql`select count(*), (from ${taken.count}) from ${taken.clock}`), [[2, 2]])
  t.is(await (await clock.snapshot()).count(), 3)
  t.deepEqual(await tuples(await graph.fromStream(taken.count.select('N'))), [[2]])
  t.deepEqual(await tuples(await graph.fromStream([{ a: 'x' }])), [['x']])
})

test('rows that do not fit are refused whole, and a full queue says so', async (t) => {
  const graph = manual(t)
  const input = graph.inputTable(X, { maxPendingRows: 3 })
  t.throws(() => input.add([{ X: 1 }, { X: 1.5 }]), queryError('TYPE_MISMATCH', /row 1, column "X"/))
  t.throws(() => input.add([{ Y: 1 }]), queryError('TYPE_MISMATCH', /"Y"/))
  t.deepEqual([input.add({ X: [1, 2] }), input.add({ X: [3] })], [true, false])
  const ready = input.ready().then(() => 'ready')
  t.is(await Promise.race([ready, input.size()]), 0)
  await graph.step()
  t.is(await ready, 'ready')
  t.deepEqual(await column(input, 'X'), [1, 2, 3])
})

test('a released table refuses work, while what derives from it goes on', async (t) => {
  const graph = manual(t)
  let calls = 0
  graph.registerFunction('counted', () => ++calls, { returns: 'INTEGER' })
  const clock = graph.timeTable('PT1s')
  const last = scoped(() => clock.update('N = counted(ii)').tail(1))
  clock.release()
  t.throws(() => clock.head(1), queryError('CLOSED', /released/))
  await graph.step()
  const read = column(last, 'N')
  last.release()
  t.deepEqual(await read, [1])
  await graph.step()
  t.is(calls, 1)
})

test('closing a context closes its graph, and ends what waits', async (t) => {
  const ctx = context()
  const graph = manual(t, { context: ctx })
  const [input, ended] = [graph.inputTable(X, { maxPendingRows: 1 }), []]
  const fixed = await tableOf(graph, X, [[1]])
  input.onRelease(() => ended.push('hook'))
  input.watch({ onTick() {}, onError: ({ code }) => ended.push(code) })
  input.add([{ X: 1 }])
  const waiting = t.throwsAsync(input.ready(), queryError('CLOSED'))
  await ctx.close()
  await waiting
  t.deepEqual(ended, ['hook', 'CLOSED'])
  await t.throwsAsync(graph.step(), queryError('CLOSED'))
  await t.throwsAsync(fixed.toArray(), queryError('CLOSED'))
})

test('closing a graph gives up on a function that never answers', async (t) => {
  const graph = manual(t)
  const called = new Promise((resolve) => {
    graph.registerFunction('never', () => new Promise(() => resolve()), { returns: 'INTEGER' })
  })
  const table = graph.timeTable('PT1s').update('X = never(ii)')
  const waits = [graph.step(), called.then(() => table.size())].map((it) => t.throwsAsync(it, queryError('CLOSED')))
  await called
  await graph.close()
  await Promise.all(waits)
})

test('a graph that nothing uses is collected, though its clock runs', async (t) => {
  const abandon = () => {
    const graph = new live.UpdateGraph({ cycleMillis: 20 })
    graph.registerFunction('same', Number, { returns: 'BIGINT' })
    graph.timeTable('PT0.01s').update('X = same(ii)')
    return new WeakRef(graph.driver)
  }
  const driver = abandon()
  for (let tries = 0; tries < 200 && driver.deref(); tries++) await sleep(25).then(() => globalThis.gc())
  t.is(driver.deref(), undefined)
})

test('options that would do nothing are refused', async (t) => {
  for (const options of [{ manual: true, cycleMillis: 5 }, { startTime: 0n }, { cycleMilis: 5 }, { cycleMillis: 0 }]) {
    t.throws(() => new live.UpdateGraph(options), queryError('INVALID_ARGUMENT'))
  }
  await t.throwsAsync(live.defaultGraph().step(), queryError('INVALID_ARGUMENT', /manual/))
  t.throws(() => live.inputTable(X, { type: 'ring' }), queryError('INVALID_ARGUMENT'))
})

test('the default graph keeps the process alive only while something listens', async (t) => {
  const { stdout } = await runNode(`
    require('dunnart')
    console.log(Object.keys(require.cache).some((path) => path.includes('dist/live')))
    const { listen, timeTable } = require('dunnart/live')
    globalThis.ticking = timeTable('PT0.01s').update('X = ii')
    let updates = 0
    const listener = listen(ticking, () => ++updates === 3 && listener.stop())
    process.on('exit', () => console.log(updates))`)
  t.deepEqual(stdout.replaceAll(/\W\[\d+m/g, '').split('\n'), ['false', '3', ''])
})
