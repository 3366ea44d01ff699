// What depends on the order of the input: numbered rows, long limits, order-dependent aggregates and sorted streams.

import test from 'ava'
import { Context } from 'dunnart'

const ROWS = 2000
const ids = Array.from({ length: ROWS }, (_, i) => i)

const contexts = () =>
  [
    [1, {}],
    [2, { batchRows: 16, optimize: false }],
    [7, { batchRows: 3 }],
    [3, { batchRows: 16, spillBytes: 500 }],
  ].map(([threads, testing]) => new Context({ threads, [Symbol.for('dunnart.testing')]: testing }))

const values = async (query) => (await query.toArray()).map(({ v }) => v)

/** A union, whose second half is sorted and has long gaps. */
const UNEVEN = `(select i from range(900) t(i) union all
  (select * from (select i from range(900, ${ROWS}) t(i) order by i desc) where i // 100 % 2 = 1))`
const uneven = [
  ...ids.slice(0, 900),
  ...ids
    .slice(900)
    .filter((i) => Math.floor(i / 100) % 2 === 1)
    .toReversed(),
]

test('rows are numbered as they come, whatever is done with them after', async (t) => {
  const numbered = `(select i, row_number() over () as n from ${UNEVEN})`
  for (const ctx of contexts()) {
    const column = (sql) => values(ctx.sql(sql))
    const expected = uneven.map((i, at) => i * ROWS + at + 1)
    const v = `i * ${ROWS} + n as v`
    t.deepEqual(await column(`select ${v} from ${numbered}`), expected)
    t.deepEqual(await column(`select ${v} from ${numbered} where n <= 1000`), expected.slice(0, 1000))
    t.deepEqual(await column(`select ${v} from ${numbered} limit 300 offset 800`), expected.slice(800, 1100))
    t.deepEqual(await column(`select list(i * ${ROWS} + n) as v from ${numbered}`), [expected])
    t.deepEqual(await column(`select n as v from ${numbered} order by i desc limit 2`), [901, 902])
    t.deepEqual(await column(`select n as v from ${numbered} where n < 3 union all select 7`), [1, 2, 7])
    t.deepEqual(await column(`select row_number() over () as v from ${UNEVEN} where i < 0`), [])
  }
})

test('a whole result keeps its order where full batches and thin ones take turns', async (t) => {
  const isKept = (n) => n % 150_000 < 70_000 || n % 97 === 0
  const expected = Array.from({ length: 900_000 }, (_, n) => n).filter(isKept)
  // Under the lower limit, only the first full batches are converted as they come.
  for (const memoryLimit of ['1GB', '12MB']) {
    const ctx = new Context({ threads: 3, memoryLimit })
    const stream = ctx.sql('select range as n from range(900000) where n % 150000 < 70000 or n % 97 = 0')
    for (const rows of [(await stream.collect()).toArray(), await stream.toArray(), JSON.parse(await stream.toJson())])
      t.true(rows.length === expected.length && rows.every(({ n }, row) => n === expected[row]))
  }
})

test('numbering rows holds none of them, and stops at the last that is wanted', async (t) => {
  const ctx = new Context({ threads: 2, memoryLimit: '2MB', tempDir: 'no such folder' })
  const numbered = (rows) => `(select i, row_number() over () as n from range(${rows}) t(i))`
  t.deepEqual(await values(ctx.sql(`select sum(n - i) as v from ${numbered(2e6)}`)), [2e6])
  t.deepEqual(await values(ctx.sql(`select i as v from ${numbered(1e12)} where n <= 2`)), [0, 1])
})

test('a failure beneath numbered rows or a long limit is reported as itself', async (t) => {
  const failing = `(select (case when i = 1500 then 'x' else '1' end)::integer as x from range(${ROWS}) t(i))`
  for (const ctx of contexts()) {
    for (const rows of [`select x + row_number() over () as x from ${failing}`, `from ${failing} limit 1900`]) {
      const sql = `select count(*) from (${rows}), range(300) b(y) where (x + y) % 7 = 0`
      await t.throwsAsync(ctx.sql(sql).collect(), { code: 'CONVERSION' })
    }
  }
})

test('aggregates see the rows of each group in order', async (t) => {
  const groups = ids.slice(0, 50).map((group) => uneven.filter((i) => i % 50 === group))
  const sql = `select first(i) as first, last(i) as last, list(i) as "all" from ${UNEVEN} group by i % 50 order by 1`
  for (const ctx of contexts()) {
    t.deepEqual(
      await ctx.sql(sql).toArray(),
      groups.map((all) => ({ first: all[0], last: all.at(-1), all })),
    )
  }
})

test('a key that falls is found wherever it does, also across a gap', async (t) => {
  for (const ctx of contexts()) {
    const keys = (key, kept = 'true') =>
      values(ctx.sql(`select ${key} as v from (from range(200) t(i) order by i) where ${kept}`).assertSorted('v'))
    t.deepEqual(
      await keys('i // 7'),
      ids.slice(0, 200).map((i) => Math.floor(i / 7)),
    )
    for (const at of [1, 3, 16, 47, 48, 64, 96, 199]) {
      const falls = `case when i < ${at} then i + 1000 else i end`
      const error = { code: 'CONSTRAINT', message: new RegExp(`"v".* comes after`) }
      await t.throwsAsync(keys(falls), error)
      await t.throwsAsync(keys(`(${falls} + 1000)::varchar`), error)
      await t.throwsAsync(keys(falls, 'i in (0, 199)'), error)
      await t.throwsAsync(keys(`nullif(i, ${at})`), { code: 'CONSTRAINT', message: /null key/ })
    }
  }
})

test('lists that are too long for the cache keep every value, in order', async (t) => {
  const [rows, groups] = [300_000, 7]
  const expected = Array.from({ length: groups }, (_, group) => {
    const all = Array.from({ length: Math.ceil((rows - group) / groups) }, (_, at) => group + at * groups)
    return { all, texts: all.filter((i) => i % 5 > 0).join(','), n: all.length }
  })
  const sql = `select list(i) as "all", string_agg(i::varchar) filter (where i % 5 > 0) as texts, count(*) as n
    from range(${rows}) t(i) group by i % ${groups} order by min(i)`
  for (const threads of [1, 3]) t.deepEqual(await new Context({ threads }).sql(sql).toArray(), expected)
})
