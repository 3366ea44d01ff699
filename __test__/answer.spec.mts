// The comparison that the other tests and the benchmark rest on must itself tell right from wrong.

import test from 'ava'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { type Answer, difference } from '../benchmark/support/answer.mjs'
import { checksum } from '../benchmark/support/checksum.mjs'
import { sortedAnswer } from '../benchmark/support/ordering.mjs'

const answer = (type: string, ...rows: unknown[][]): Answer => ({
  columns: [
    { name: 'key', type: 'INTEGER' },
    { name: 'value', type },
  ],
  rows,
})
const pairs = (text: string) => answer('VARCHAR', ...text.split(' ').map(([key, value]) => [Number(key), value]))

test('unordered rows are compared as multisets', (t) => {
  t.is(difference(pairs('2b 1a 1a'), pairs('1a 1a 2b')), undefined)
  t.truthy(difference(pairs('1a 2b 2b'), pairs('1a 1a 2b')))
  t.truthy(difference(pairs('1a'), pairs('1a 1a')))
})

test('only rows that tie may change places', (t) => {
  t.is(difference(pairs('1b 1a 2c'), pairs('1a 1b 2c'), { orderBy: ['key'] }), undefined)
  t.truthy(difference(pairs('1a 2c 1b'), pairs('1a 1b 2c'), { orderBy: ['key'] }))
  t.truthy(difference(pairs('1b 1a 2c'), pairs('1a 1b 2c'), { orderBy: true }))
})

test('a limit may keep any of the rows that tie at the cut, but no other', (t) => {
  const rules = { orderBy: ['key'], limit: 2 }
  const expected = pairs('1a 2b 2c 3d')
  t.is(difference(pairs('1a 2c'), expected, rules), undefined)
  for (const wrong of ['1a 2x', '1a 3d', '2b 2c', '1a']) t.truthy(difference(pairs(wrong), expected, rules), wrong)
})

test('only floats have a tolerance', (t) => {
  const differ = (type: string, a: unknown, b: unknown) => !!difference(answer(type, [1, a]), answer(type, [1, b]))
  t.false(differ('DOUBLE', 0.1 + 0.2, 0.3))
  t.false(differ('DOUBLE', NaN, NaN))
  t.true(differ('DOUBLE', 1.000001, 1))
  t.true(differ('DOUBLE', 1, Infinity))
  t.true(differ('DOUBLE', null, 0))
  t.true(differ('BIGINT', 2n ** 60n, 2n ** 60n + 1n))
  t.true(differ('DECIMAL(38,2)', '100000000000000000.01', '100000000000000000.02'))
  t.true(differ('VARCHAR', 'null', null))
})

test('sort keys that are not columns settle which rows tie, and floats tie when they are near', (t) => {
  const expected = { ...pairs('1a 2b 3c'), sortKeys: [[0.3], [0.1 + 0.2], [0.4]] }
  t.is(difference(pairs('2b 1a 3c'), expected), undefined)
  t.truthy(difference(pairs('1a 3c 2b'), expected))
})

test("the oracle's answer to a sorted query runs to the last row that ties at its limit", async (t) => {
  const duckdb = await DuckDB.open()
  t.teardown(() => duckdb.close())
  const sql = "select i as key, ')' as value from range(100) t(i) order by least(i // 2, 1) desc, value limit 1"
  const { expected, limit } = await sortedAnswer(duckdb, sql)
  const differs = (key: number) => !!difference(pairs(`${key})`), expected, { limit })
  t.deepEqual([0, 1, 2, 9].map(differs), [true, true, false, false])
  t.is(expected.rows.length, 100)
})

test('a checksum sees a changed value, a float in the wrong row, and order where that counts', async (t) => {
  const duckdb = await DuckDB.open()
  t.teardown(() => duckdb.close())
  async function sumUp(text: string, float: string, order = 'i', isOrdered = false) {
    await duckdb.execute(
      `create or replace table t as select ${text} as a, ${float} as b from range(999) r(i) order by ${order}`,
    )
    return checksum(duckdb, 't', isOrdered ? '()' : undefined)
  }
  const expected = await sumUp("'k' || i", 'i / 7')
  t.is(difference(await sumUp("'k' || i", 'i / 7', '-i'), expected), undefined)
  t.truthy(difference(await sumUp("nullif('k' || i, 'k5')", 'i / 7'), expected))
  t.truthy(difference(await sumUp("'k' || i", '(998 - i) / 7'), expected))
  t.truthy(difference(await sumUp('i', 'i / 7', '-i', true), await sumUp('i', 'i / 7', 'i', true)))
})
