import test from 'ava'
import { col, explode, sql } from 'dunnart'
import { emptyTable, ringTable } from 'dunnart/live'

import { context, queryError, tuples } from './support/fixtures.mjs'
import { column, manual, names, record } from './support/live.mjs'

const value = async (formula) => (await column(emptyTable(1).update(`X = ${formula}`), 'X'))[0]

for (const [formula, expected] of [
  ['1 + 2 * 3 - 7 % 4', 4],
  ['(1 + 2) * -3', -9],
  ['10 - 3 - 2', 5],
  ['7 / 2', 3.5],
  ['0.1 + .2', 0.1 + 0.2],
  ['1_000 * 3000000L', 3e9],
  ['(int) -2.7', -2],
  ['(byte) 100 * (byte) 100', 10_000],
  ['1 < 2 && 2 <= 2 && !(3 >= 4) || false', true],
  ['`oak` == `oak` && `oak` != `elm`', true],
  ['null == null', true],
  ['1 == null', false],
  ['1 > 2 ? `a` : 2 > 1 ? `b` : `c`', 'b'],
  ['`row ` + ii + `\\``', 'row 0`'],
  ['`"); process.exit(1); ("`', '"); process.exit(1); ("'],
  ['sin(0) + cos(0)', 1],
  ['min(log(1), 2)', 0],
  ['upper(`oak`)', 'OAK'],
  ['SECOND', 1e9],
  ['DAY / HOUR * (HOUR / MINUTE)', 1440],
  ["'2025-01-06T09:30:00.25 ET'", '2025-01-06T14:30:00.25'],
  ["'2025-07-06T09:30 ET'", '2025-07-06T13:30:00'],
  ["'2025-01-06T09:30:00.000000001Z' + 2 * SECOND + 1", '2025-01-06T09:30:02.000000002'],
  ["'2025-01-06T09:30 Asia/Tokyo' - 'PT30m'", '2025-01-06T00:00:00'],
  ["'2025-01-06T09:30:01 UTC' - '2025-01-06T10:30+01:00'", 1e9],
  ['list_value(1, 2, 3) * 2 + 1', [3, 5, 7]],
  ['10 - list_value(1, 2)', [9, 8]],
  ['list_value(4, 5)[1]', 5],
  ['list_value(4, 5)[-1]', null],
]) {
  test(`the formula ${formula}`, async (t) => t.deepEqual(await value(formula), expected))
}

test('i and ii are positions of 32 and 64 bits, and later formulas see earlier ones', async (t) => {
  const table = emptyTable(3).update(['A = i', 'B = ii', 'A = A + 10'], 'C = A * 2')
  t.deepEqual(
    table.schema.map(({ type }) => type),
    ['INTEGER', 'BIGINT', 'INTEGER'],
  )
  t.deepEqual((await tuples(table))[2], [12, 2, 24])
  t.deepEqual(names(table.view('D = A', 'E = D + C', 'B')), ['D', 'E', 'B'])
  t.deepEqual(await column(table.where('ii > 0', 'C < 24'), 'B'), [1])
})

test('a column hides a constant of its name', async (t) => {
  t.deepEqual(await tuples(emptyTable(1).update('i = 5', 'DAY = 6').view('X = i * DAY')), [[30]])
})

test('positions are refused on a table whose rows can move', (t) => {
  const graph = manual(t)
  const [append, blink] = [graph.timeTable('PT1s'), graph.timeTable('PT1s', { blink: true })]
  for (const table of [append, blink]) t.notThrows(() => table.update('X = i'))
  for (const table of [ringTable(append, 3), append.sortDescending('Timestamp'), append.tail(2)]) {
    t.throws(() => table.update('X = ii'), { name: 'QueryError', message: /ii|position/ })
  }
})

test('X_[i-1] is the value of a neighbouring row, on any kind of table', async (t) => {
  const numbers = emptyTable(3).update('X = ii', 'A = X_[i-1]', 'X = X * 10', 'B = X_[i-1]', 'C = B_[i+1] + X_[i]')
  t.deepEqual(await tuples(numbers), [
    [0, null, null, 0],
    [10, 0, 0, 20],
    [20, 1, 10, null],
  ])
  t.deepEqual(await tuples(numbers.view('X').where('X_[i+1] > 10')), [[10]])
  t.throws(() => numbers.update('Y = X_[i-X]'), queryError('SYNTAX', /constant offset/))
  t.throws(() => numbers.update('Y = Z_[i-1]'), queryError('UNKNOWN_COLUMN', /"Z"/))

  const graph = manual(t)
  const input = graph.inputTable({ X: 'INTEGER' })
  input.add({ X: [10, 30, 40] })
  await graph.step()
  const updates = record(input.sort('X').update('Gap = X - X_[i-1]'))
  input.add({ X: [25] })
  await graph.step()
  t.like(updates, [{ added: { X: [25], Gap: [15] }, modified: { X: [30], Gap: [5] } }])
})

test("the API's expressions serve as formulas", async (t) => {
  const table = emptyTable(3)
    .update({ A: col('ii').add(1), B: 'A * 2' }, col('B').neg().alias('C'))
    .where(col('A').gt(1), sql`C > -6`)
  t.deepEqual(await table.toArray(), [{ A: 2, B: 4, C: -4 }])
})

test('instants compare in UTC, whatever the zone of the context', async (t) => {
  const graph = manual(t, { context: context({ timeZone: 'Asia/Tokyo' }) })
  const table = await graph.fromStream([{ At: new Date('2025-01-06T14:30:00Z') }])
  const result = table.view("Same = At == '2025-01-06T09:30 ET'", 'Later = At + HOUR', 'Back = Later - HOUR <= At')
  t.deepEqual(await tuples(result), [[true, '2025-01-06T15:30:00', true]])
})

test('random values keep to their bounds, and stay put', async (t) => {
  const table = emptyTable(2000).update('A = random()', 'B = randomInt(-1, 2)', 'C = randomDouble(5, 6)', 'D = A')
  const rows = await table.toArray()
  t.deepEqual(await table.toArray(), rows)
  t.true(rows.every(({ A, C, D }) => A >= 0 && A < 1 && C >= 5 && C < 6 && D === A))
  t.deepEqual([...new Set(rows.map(({ B }) => B))].toSorted(), [-1, 0, 1])
  t.true(new Set(rows.map(({ C }) => C)).size > 1900)
  await t.throwsAsync(value('randomInt(2, 2)'), { message: /low bound/ })
})

test('a function is called once for each row that reaches it, and not for changes to other columns', async (t) => {
  const [graph, calls] = [manual(t), []]
  graph.registerFunction('tagOf', async (...args) => (calls.push(args), args.join('')), { returns: 'VARCHAR' })
  const input = graph.keyedTable({ K: 'INTEGER', A: 'VARCHAR', B: 'INTEGER' }, 'K')
  const tagged = input.update('Tag = K > 1 ? tagOf(A, K * 10) : `none`')
  input.upsert({ K: [1, 2], A: ['x', 'y'], B: [0, 0] })
  await graph.step()
  input.upsert([{ K: 2, A: 'y', B: 1 }])
  await graph.step()
  t.deepEqual([await column(tagged, 'Tag'), calls], [['none', 'y20'], [['y', 20]]])
})

test('a function that throws fails its own table alone', async (t) => {
  const [graph, cause] = [manual(t), new Error('too large')]
  const small = (n) => {
    if (n > 0) throw cause
    return true
  }
  graph.registerFunction('small', small, { returns: 'BOOLEAN' })
  const clock = graph.timeTable('PT1s').view('N = ii')
  const updates = record(clock.where('small(N)'))
  for (let cycle = 0; cycle < 3; cycle++) await graph.step()
  t.like(updates, [{ added: { N: [0] } }, { code: 'FUNCTION_FAILED', message: 'small threw: too large' }])
  t.deepEqual([updates.length, updates[1].cause, await clock.size()], [2, cause, 3])
})

test('a bad formula is refused at once', (t) => {
  const table = emptyTable(1).update('Price = 1')
  for (const [formula, code, message] of [
    ['X = Prise', 'UNKNOWN_COLUMN', /Prise/],
    ['X = sine(1)', 'UNKNOWN_FUNCTION', /sine/],
    ['X = true * 2', 'TYPE_MISMATCH'],
    ['X = Price ? 1 : 2', 'TYPE_MISMATCH', /BOOLEAN/],
    ['X = 1 +', 'SYNTAX', /expected a value, but found the end/],
    ['X = (1', 'SYNTAX', /expected \)/],
    ['X = "oak"', 'SYNTAX', /unexpected "/],
    ["X = 'oak'", 'SYNTAX', /not an instant/],
    ["X = '2025-01-06T09:30'", 'SYNTAX', /not an instant/],
    ['X = 12q', 'SYNTAX', /not a number/],
    ['X = process.exit(1)', 'SYNTAX'],
    ['Price + 1', 'SYNTAX', /expected a name/],
    ['X = sum(Price)', 'UNSUPPORTED', /aggregate/],
    [sql`(select 1)`.alias('X'), 'UNSUPPORTED', /subquery/],
    [explode('Price'), 'INVALID_ARGUMENT'],
    [col('Price').add(1), 'INVALID_ARGUMENT', /alias/],
    [`X = ${'('.repeat(5000)}1${')'.repeat(5000)}`, 'LIMIT_EXCEEDED', /200 levels/],
    [`X = ${'!'.repeat(5000)}true`, 'LIMIT_EXCEEDED', /200 levels/],
    [`X = 1${' + Price'.repeat(5000)}`, 'LIMIT_EXCEEDED', /1000 levels/],
    [`X = ${' '.repeat(100_000)}1`, 'LIMIT_EXCEEDED', /characters/],
  ]) {
    t.throws(() => table.update(formula), queryError(code, message), String(formula).slice(0, 40))
  }
  t.like(
    t.throws(() => table.where('Price = 1')),
    { code: 'SYNTAX', position: { line: 1, column: 7 }, hint: 'to compare two values, write ==' },
  )
  t.deepEqual(t.throws(() => table.where('`😀` = 1')).position, { line: 1, column: 5 })
  t.throws(() => table.where('true', 'Price'), queryError('TYPE_MISMATCH'))
})

test('a formula just within the limits works', async (t) => {
  t.is(await value(`ii${' + 1'.repeat(900)}`), 900)
  t.is(await value(`${'('.repeat(190)}1${')'.repeat(190)}`), 1)
  t.true(await value(Array.from({ length: 3000 }, (_, n) => `ii == ${n}`).join(' || ')))
})
