// windowedTransform: tumbling, hopping, sliding and session windows.

import test from 'ava'
import { col, count } from 'dunnart'

import { Random, range } from '../benchmark/support/random.mts'
import { context, queryError, tuples } from './support/fixtures.mjs'
import { inEachSetting } from './support/settings.mjs'

const ctx = context()
const series = (ctx) => ctx.fromColumns({ t: [1, 2, 5, 6, 11], v: [10, 20, 30, 40, 50] }).assertSorted('t')
const summed = (stream, shape, trigger) =>
  stream.windowedTransform({ ...shape, orderBy: 't', aggregates: { total: 'sum(v)' } }, trigger)
const text = async (stream) => (await tuples(stream)).map((row) => row.join(':')).join(' ')

inEachSetting(test, 'each window of a short series', async (t, ctx) => {
  const sums = (shape, trigger) => text(summed(series(ctx), shape, trigger))
  t.is(await sums({ type: 'tumbling', size: 5 }), '0:30 5:70 10:50')
  t.is(await sums({ type: 'tumbling', size: 5 }, 'onEvent'), '1:10 2:30 5:30 6:70 11:50')
  t.is(await sums({ type: 'hopping', size: 10, hop: 5 }), '-5:30 0:100 5:120 10:50')
  t.is(await sums({ type: 'sliding', sizeBefore: 4 }), '1:10 2:30 5:50 6:70 11:50')
  t.is(await sums({ type: 'sliding', sizeBefore: 4 }, 'onEvent'), '1:10 2:30 5:50 6:70 11:50')
  t.is(await sums({ type: 'session', timeout: 3 }), '1:100 11:50')
  t.is(await sums({ type: 'session', timeout: 3 }, 'onEvent'), '1:10 2:30 5:60 6:100 11:50')
})

/** The starts of the windows that hold the time `t`, among the ascending `times` of its key. */
function startsOf({ type, size, hop = size, timeout }, t, times) {
  if (type === 'session')
    return [times.findLast((time, at) => time <= t && (at === 0 || time - times[at - 1] > timeout))]
  return range(t - size + 1, t).filter((start) => start % hop === 0)
}

function model(rows, shape, trigger) {
  const timed = rows.filter(({ t }) => t !== null).toSorted((a, b) => a.t - b.t)
  const starts = (row) =>
    startsOf(
      shape,
      row.t,
      timed.filter(({ k }) => k === row.k).map(({ t }) => t),
    )
  const summary = (t, k, within) => {
    const held = timed.filter((row) => row.k === k && within(row))
    const values = held.map(({ v }) => v).filter((v) => v !== null)
    const spread = values.length > 0 ? Math.max(...values) - Math.min(...values) : null
    return { t, k, rows: held.length, spread, first: held[0]?.v, last: held.at(-1)?.v }
  }
  if (shape.type === 'sliding' || trigger === 'onEvent') {
    const from = (row) => (shape.type === 'sliding' ? row.t - shape.sizeBefore + 1 : starts(row)[0])
    const untimed = rows.filter(({ t }) => t === null)
    return [
      ...timed.map((row) => summary(row.t, row.k, ({ t }) => t >= from(row) && t <= row.t)),
      ...untimed.map(({ t, k }) => ({ t, k, rows: null, spread: null, first: null, last: null })),
    ]
  }
  const labels = [...new Set(timed.flatMap(starts))].toSorted((a, b) => a - b)
  const windows = labels.flatMap((t) => ['a', 'b', null].map((k) => summary(t, k, (row) => starts(row).includes(t))))
  return windows.filter((window) => window.rows > 0)
}

const AGGREGATES = { rows: count(), spread: 'max(v) - min(v)', first: col('v').first(), last: 'last(v)' }

inEachSetting(test, 'windows agree with a model, at negative, equal and null times', async (t, ctx) => {
  const random = new Random(11)
  for (let round = 0; round < 24; round++) {
    const [isSorted, isKeyed] = [random.chance(0.4), random.chance(0.7)]
    const rows = range(1, random.pick([0, 1, 12, 40, 40])).map(() => ({
      t: !isSorted && random.chance(0.1) ? null : random.integer(-25, 25),
      k: isKeyed ? random.pick(['a', 'b', null]) : 'a',
      v: random.chance(0.2) ? null : random.integer(-9, 99),
    }))
    if (isSorted) rows.sort((a, b) => a.t - b.t)
    const plain = ctx.fromRows(rows, { schema: { t: 'TINYINT', k: 'VARCHAR', v: 'INTEGER' } })
    const size = random.integer(1, 9)
    for (const [shape, trigger] of [
      [{ type: 'tumbling', size }, random.pick(['onCompletion', 'onEvent'])],
      [{ type: 'hopping', size, hop: random.integer(1, 7) }, 'onCompletion'],
      [{ type: 'sliding', sizeBefore: size }, 'onEvent'],
      [{ type: 'session', timeout: size - 1 }, random.pick(['onCompletion', 'onEvent'])],
    ]) {
      const window = { ...shape, orderBy: 't', partitionBy: isKeyed ? 'k' : [], aggregates: AGGREGATES }
      const actual = await (isSorted ? plain.assertSorted('t') : plain).windowedTransform(window, trigger).toArray()
      const keyed = actual.map((row) => ({ k: 'a', ...row }))
      t.deepEqual(keyed, model(rows, shape, trigger), JSON.stringify({ round, shape, trigger }))
    }
  }
})

const timed = (type, times) =>
  ctx.fromColumns({ t: times, v: times.map((_, at) => 2 ** at) }, { schema: { t: type, v: 'INTEGER' } })

test('dates are measured in days, from 1970', async (t) => {
  const days = timed('DATE', ['1969-12-31', '1970-01-01', '1970-01-07', '1970-01-08'])
  for (const size of [7, 7n, '7 days', '1 week']) {
    t.is(await text(summed(days, { type: 'tumbling', size })), '1969-12-25:1 1970-01-01:6 1970-01-08:8')
  }
  t.is(await text(summed(days, { type: 'sliding', sizeBefore: '7 days' }).select('total')), '1 3 6 12')
  t.is(await text(summed(days, { type: 'session', timeout: '24 hours' })), '1969-12-31:3 1970-01-07:12')
})

test('timestamps keep their type, and are measured to their last digit', async (t) => {
  for (const [type, fraction, zone] of [
    ['TIMESTAMP', '.999999', ''],
    ['TIMESTAMPTZ', '.999999', 'Z'],
    ['TIMESTAMP_NS', '.999999999', ''],
  ]) {
    const times = ['1969-12-31T23:59:59' + fraction, '1970-01-01T00:00:00', '1970-01-01T00:01:29' + fraction]
    const rows = timed(
      type,
      times.map((time) => time + zone),
    )
    const tumbling = summed(rows, { type: 'tumbling', size: '90 seconds' })
    t.deepEqual(await tuples(tumbling), [
      [`1969-12-31T23:58:30${zone}`, 1],
      [`1970-01-01T00:00:00${zone}`, 6],
    ])
    t.deepEqual((await tumbling.schema())[0], (await rows.schema())[0])
    t.is(await text(summed(rows, { type: 'sliding', sizeBefore: '90 seconds' }).select('total')), '1 3 6')
    t.is(await text(summed(rows, { type: 'hopping', size: '2 minutes', hop: '1 minute' }).select('total')), '1 3 6 4')
  }
})

test('times at the ends of their type do not overflow', async (t) => {
  const far = timed('BIGINT', [-(2n ** 63n), 2n ** 63n - 1n])
  t.is(await text(summed(far, { type: 'sliding', sizeBefore: 2n ** 63n - 1n }).select('total')), '1 2')
  t.is(await text(summed(far, { type: 'session', timeout: 5 }).select('total')), '1 2')
  t.is(await text(summed(timed('TINYINT', [-128, 127]), { type: 'tumbling', size: 100 })), '-200:1 100:2')
})

test('an aggregate reads the time of its rows, and the result is ordered', async (t) => {
  const window = {
    type: 'session',
    timeout: 3,
    orderBy: 't',
    aggregates: { until: 'max(t)', n: '(select count(*) from range(7)) + count(*)' },
  }
  t.is(await text(series(ctx).windowedTransform(window).shift(-1, { columns: 'until' })), '1:11:11 11::8')
  t.is(await text(series(ctx).windowedTransform(window, 'onEvent').select('n')), '8 9 10 11 8')
})

test('a window that means nothing is refused', async (t) => {
  const [integers, days, moments] = [
    series(ctx),
    timed('DATE', ['2024-01-01']),
    timed('TIMESTAMP', ['2024-01-01T00:00:00']),
  ]
  const refused = (stream, shape, ...error) => t.throwsAsync(summed(stream, shape).schema(), queryError(...error))
  await refused(integers, { type: 'tumbling', size: 0 }, 'INVALID_ARGUMENT', /size must be more than zero/)
  await refused(integers, { type: 'tumbling', size: '1 day' }, 'INVALID_ARGUMENT', /an integer/)
  await refused(moments, { type: 'tumbling', size: 5 }, 'INVALID_ARGUMENT', /a duration/)
  await refused(moments, { type: 'session', timeout: '-1 second' }, 'INVALID_ARGUMENT', /zero or more/)
  await refused(moments, { type: 'tumbling', size: '1 month' }, 'INVALID_ARGUMENT', /fixed length/)
  await refused(moments, { type: 'tumbling', size: 'a while' }, 'CONVERSION')
  await refused(days, { type: 'sliding', sizeBefore: '36 hours' }, 'INVALID_ARGUMENT', /whole days/)
  await refused(timed('DOUBLE', [0.5]), { type: 'tumbling', size: 1 }, 'TYPE_MISMATCH')
  await refused(integers, { type: 'hopping', size: 10_001, hop: 1 }, 'LIMIT_EXCEEDED')
  await refused(integers, { type: 'tumbling', size: 1, partitionBy: 't' }, 'INVALID_ARGUMENT', /"t" twice/)
  t.is(await summed(integers, { type: 'hopping', size: 10_000, hop: 1 }).count(), 10_010)
  t.throws(() => summed(integers, { type: 'hopping', size: 2, hop: 1 }, 'onEvent'), queryError('INVALID_ARGUMENT'))
  t.throws(() => summed(integers, { type: 'tumbling', size: 2, hop: 1 }), queryError('INVALID_ARGUMENT'))
  t.throws(() => summed(integers, { type: 'tumbling', size: 1.5 }), queryError('INVALID_ARGUMENT'))
})
