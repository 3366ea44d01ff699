// patternRecognize, beside a search of every choice of rows.

import test from 'ava'
import { col } from 'dunnart'

import { Random, range } from '../benchmark/support/random.mts'
import { context, queryError, tuples } from './support/fixtures.mjs'
import { inEachSetting } from './support/settings.mjs'

const ctx = context()
const prices = (px) => ctx.fromColumns({ t: range(1, px.length), px }).assertSorted('t')

test('a match skips rows, ends as early as it can, and stays within the span', async (t) => {
  const stream = prices([10, 9, 12, 8, 20, 5, 5, 5, 30])
  for (const rise of ['px > dip.px * 1.1', col('px').gt(col('dip.px').mul(1.1))]) {
    t.deepEqual(
      await stream
        .patternRecognize(
          't',
          [
            ['dip', 'px < 10'],
            ['rise', rise],
          ],
          2,
        )
        .toArray(),
      [
        { event_number: 1, first_event_timestamp: 2, last_event_timestamp: 3 },
        { event_number: 2, first_event_timestamp: 4, last_event_timestamp: 5 },
        { event_number: 3, first_event_timestamp: 7, last_event_timestamp: 9 },
        { event_number: 4, first_event_timestamp: 8, last_event_timestamp: 9 },
      ],
    )
  }
})

test('the first candidate for an event need not be the right one', async (t) => {
  const events = [
    ['start', 'px = 0'],
    ['peak', 'px > start.px'],
    ['fall', 'px = peak.px - 1'],
  ]
  t.deepEqual(await tuples(prices([0, 5, 9, 8, 4]).patternRecognize('t', events, 10)), [[1, 1, 4]])
})

test('a step whose choice cannot matter is an as-of join', async (t) => {
  const events = [
    ['a', ''],
    ['b', 'px > 3'],
    ['c', 'px < 3'],
  ]
  const plan = await prices([1, 5, 1]).patternRecognize('t', events, 9).explain()
  t.is(plan.match(/AsOf/g).length, 2)
  t.notRegex(plan, /Aggregate/)
})

test('a conjunct that can fail stays behind its guard', async (t) => {
  const rows = ctx.fromColumns({ t: [1, 2, 3], kind: ['n', 's', 'n'], text: ['1', 'x', '2'] })
  const events = [
    ['a', "kind = 'n'"],
    ['b', 'kind = a.kind and cast(text as integer) > 1'],
  ]
  t.deepEqual(await tuples(rows.patternRecognize('t', events, 5)), [[1, 1, 3]])
})

test('times may be timestamps, and keys follow the three columns', async (t) => {
  const at = (minute) => `2024-03-01T10:${minute}:00`
  const schema = { at: 'TIMESTAMP', user: 'VARCHAR', did: 'VARCHAR' }
  const log = ctx.fromColumns(
    { at: ['00', '10', '30', '41'].map(at), user: ['ann', 'bo', 'ann', 'bo'], did: ['view', 'view', 'buy', 'buy'] },
    { schema },
  )
  const bought = log.patternRecognize(
    'at',
    [
      ['view', "did = 'view'"],
      ['buy', "did = 'buy'"],
    ],
    '30 minutes',
    'user',
  )
  t.deepEqual(await tuples(bought), [[1, at('00'), at('30'), 'ann']])
})

/** A condition as SQL and as a function of the row and of the events before it. */
function randomCondition(random, earlier) {
  const [n, at, other] = [random.integer(0, 6), random.integer(0, earlier - 1), random.integer(0, earlier - 1)]
  const local = [
    [`v >= ${n}`, ({ v }) => v >= n],
    [`v % 2 = ${n % 2}`, ({ v }) => v % 2 === n % 2],
  ]
  const dependent = [
    [`v > e${at}.v`, ({ v }, events) => v > events[at].v],
    [`v = e${at}.v`, ({ v }, events) => v === events[at].v],
    [`t > e${at}.t + 1 and v < 7`, ({ t, v }, events) => t > events[at].t + 1 && v < 7],
    [`v + e${at}.v < e${other}.v + ${n}`, ({ v }, events) => v + events[at].v < events[other].v + n],
  ]
  return random.pick(earlier > 0 && random.chance(0.6) ? dependent : local)
}

/** The least time at which some match that starts with `chosen` ends. */
function earliestEnd(chosen, later, conditions) {
  if (chosen.length === conditions.length) return chosen.at(-1).t
  const meets = conditions[chosen.length][1]
  const ends = later.map((row, at) =>
    meets(row, chosen) ? earliestEnd([...chosen, row], later.slice(at + 1), conditions) : Infinity,
  )
  return Math.min(...ends)
}

inEachSetting(test, 'every start that has a match is found, once', async (t, ctx) => {
  const random = new Random(21)
  let found = 0
  for (let round = 0; round < 40; round++) {
    const rows = range(1, random.pick([0, 20, 40, 40])).map(() => ({
      t: random.chance(0.05) ? null : random.integer(-10, 20),
      k: random.pick([1, 2, null]),
      v: random.integer(0, 9),
    }))
    const conditions = range(0, random.integer(0, 3)).map((earlier) => randomCondition(random, earlier))
    const [span, by] = [random.integer(0, 14), random.pick([[], ['k']])]

    const timed = rows.filter((row) => row.t !== null).toSorted((a, b) => a.t - b.t)
    const expected = timed
      .map((first, at) => {
        const later = timed
          .slice(at + 1)
          .filter((row) => row.t <= first.t + span && by.every((key) => row[key] === first[key]))
        return [
          first.t,
          conditions[0][1](first) ? earliestEnd([first], later, conditions) : Infinity,
          ...by.map((key) => first[key]),
        ]
      })
      .filter(([, last]) => last < Infinity)
      .map((match, at) => [at + 1, ...match])
    const events = conditions.map(([text], at) => [`e${at}`, text])
    const stream = ctx.fromRows(rows, { schema: { t: 'INTEGER', k: 'INTEGER', v: 'INTEGER' } })
    t.deepEqual(
      await tuples(stream.patternRecognize('t', events, span, by)),
      expected,
      JSON.stringify({ round, events }),
    )
    found += expected.length
  }
  t.true(found > 100)
})

test('a pattern that means nothing is refused', async (t) => {
  const find = (...events) => prices([1]).patternRecognize('t', events, 1)
  t.throws(() => find(), queryError('INVALID_ARGUMENT'))
  t.throws(() => find(['a', ''], ['b', ' ']), queryError('INVALID_ARGUMENT', /only the first/))
  await t.throwsAsync(find(['a', ''], ['A', 'px > 1']).schema(), queryError('INVALID_ARGUMENT', /twice/))
  await t.throwsAsync(find(['a', 'px > b.px'], ['b', 'px > 1']).schema(), queryError('UNKNOWN_TABLE'))
  await t.throwsAsync(find(['a', ''], ['b', 'a.pz > 1']).schema(), queryError('UNKNOWN_COLUMN'))
  await t.throwsAsync(find(['a', 'sum(px) > 1']).schema(), queryError('INVALID_QUERY'))
  const chain = (count) => find(...range(1, count).map((n) => [`e${n}`, n > 1 ? `px > e${n - 1}.px` : '']))
  t.is(await chain(100).count(), 0)
  await t.throwsAsync(chain(101).schema(), queryError('LIMIT_EXCEEDED'))
})
