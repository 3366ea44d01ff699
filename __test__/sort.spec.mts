// Sorts and top rows by keys that tie for a long way, where a row's place is not settled by its first bytes.

import test from 'ava'
import type { ContextOptions } from 'dunnart'

import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { Dunnart } from '../benchmark/engines/dunnart.mjs'
import { Random, range } from '../benchmark/support/random.mjs'

const some = (factor: number, count: number) => `(id * ${factor} % 10007 % ${count})`
const orNull = (factor: number, value: string) => `case when ${some(factor, 9)} > 0 then ${value} end`

const COLUMNS = {
  url: orNull(11, `'https://' || ${some(13, 3)} || '.example.com/a/long/path/' || ${some(17, 40)}`),
  zeros: orNull(
    19,
    `repeat('ab', ${some(23, 3)} * 6) || repeat(chr(0), ${some(29, 3)}) || repeat('é', ${some(31, 2)})`,
  ),
  deep: `repeat('x', 760 + ${some(37, 2)} * 20) || ${some(41, 5)}`,
  few: orNull(43, some(47, 4)),
  wide: orNull(53, `(${some(59, 5)} - 2)::hugeint * 1000000000000000000 * 1000000000000000`),
  real: orNull(61, `[0, -1.5, 'nan'::double, 'inf'::double][${some(67, 4)} + 1]`),
  numbers: orNull(71, `[${orNull(73, some(79, 3))}, ${some(83, 600)} - 300][1:${some(89, 3)}]`),
  texts: `[repeat('a', ${some(97, 3)}) || repeat(chr(0), ${some(101, 2)}), ${orNull(103, "'a'")}][1:${some(107, 3)}]`,
  record: orNull(109, `{'text': ${orNull(113, `repeat('a', ${some(127, 3)})`)}, 'flag': ${some(131, 2)} = 0}`),
}

test('rows are in the order that DuckDB gives, with ties as they came', async (t) => {
  const random = new Random(1)
  const duckdb = await DuckDB.open(1)
  const engines = [{}, { batchRows: 64 }, { batchRows: 64, spillBytes: 60_000 }].map(
    (testing) => new Dunnart({ threads: 3, [Symbol.for('dunnart.testing')]: testing } as ContextOptions),
  )
  const columns = Object.entries(COLUMNS).map(([name, value]) => `${value} as "${name}"`)
  for (const engine of [duckdb, ...engines]) {
    await engine.execute(`create table t as select id, ${columns} from range(3000) r(id)`)
  }
  for (const _ of range(1, 60)) {
    const keys = random
      .sample(Object.keys(COLUMNS), random.integer(1, 6))
      .map((name) => `"${name}" ${random.pick(['asc', 'desc'])} nulls ${random.pick(['first', 'last'])}`)
    const limit = random.pick(['', '', 'limit 5', 'limit 400'])
    const expected = await duckdb.answer(`select id from t order by ${keys}, id ${limit}`)
    const sql = `select id from t order by ${keys} ${limit}`
    for (const engine of engines) t.is(String((await engine.answer(sql)).rows), String(expected.rows), sql)
  }
  await duckdb.close()
})

test('the best rows are found whichever blocks are read first or skipped', async (t) => {
  const duckdb = await DuckDB.open(1)
  const engines = [1, 7].map((threads) => new Dunnart({ threads }))
  // The keys follow the blocks, and each of the best is in several.
  const wave = '(id // 700 % 150)'
  const keys = {
    word: orNull(11, `'https://example.com/' || ${wave}`),
    rising: `'k' || (1000000 + id // 3)`,
    real: orNull(13, `case when ${wave} = 77 then 'nan'::double else ${wave} * 0.5 end`),
    late: `case when id > 249990 then id::varchar end`,
  }
  const columns = Object.entries(keys).map(([name, value]) => `${value} as "${name}"`)
  for (const engine of [duckdb, ...engines]) {
    await engine.execute(`create table t as select id, ${columns} from range(250000) r(id)`)
  }
  for (const key of Object.keys(keys).flatMap((name) => [`"${name}"`, `"${name}" desc`])) {
    for (const from of ['t', 't left join (select range * 2 as even from range(500)) on id = even']) {
      const sql = (tie: string) => `select id from ${from} order by ${key} ${tie} limit 900`
      const expected = await duckdb.answer(sql(', id'))
      for (const engine of engines) t.is(String((await engine.answer(sql(''))).rows), String(expected.rows), sql(''))
    }
  }
  await duckdb.close()
})

test('rows that come in order are passed on, and those that only seem to are sorted', async (t) => {
  const duckdb = await DuckDB.open(1)
  const engines = [{}, { batchRows: 500 }, { batchRows: 500, spillBytes: 300_000 }].map(
    (testing) => new Dunnart({ threads: 3, [Symbol.for('dunnart.testing')]: testing } as ContextOptions),
  )
  const rises = '(id // 9000)'
  const keys = {
    tied: rises,
    falls: `-${rises}`,
    dent: `case when id = 40123 then 0 else ${rises} end`,
    seam: `case when id = 65536 then id - 2 else id end`,
    hole: `case when id <> 40123 then ${rises} end`,
    head: `nullif(${rises}, 0)`,
    tail: `case when id < 65536 then ${rises} end`,
    real: `case when id < 60000 then ${rises} * 0.5::double when id < 69000 then 'nan'::double end`,
    word: `repeat('x', 20) || case when id = 40123 then 0 else ${rises} end`,
    list: `[1, nullif(${rises}, 7)]`,
    span: `case when id < 65536 then interval 40 days else interval 1 month end`,
  }
  const columns = Object.entries(keys).map(([name, value]) => `${value} as "${name}"`)
  for (const engine of [duckdb, ...engines]) {
    await engine.execute(`create table t as select id, ${columns} from range(70000) r(id)`)
  }
  const orders = Object.keys(keys).flatMap((name) => ['', 'desc', 'nulls first'].map((way) => `"${name}" ${way}`))
  // The sum changes if any two rows change places.
  const digest = (order: string) =>
    `select sum(id * place) from (select id, row_number() over () as place from (select id from t order by ${order}))`
  for (const order of [...orders, 'tied, seam', 'tied, id desc', 'tied, hole nulls first']) {
    const expected = await duckdb.answer(digest(`${order}, id`))
    for (const engine of engines) t.deepEqual((await engine.answer(digest(order))).rows, expected.rows, order)
  }
  await duckdb.close()
})

test('nulls come first among the best rows, wherever they arise', async (t) => {
  const [duckdb, dunnart] = [await DuckDB.open(1), new Dunnart({ threads: 3 })]
  // Its own top-k skips rows beneath a full join, which makes their partners seem unmatched.
  await duckdb.execute("set disabled_optimizers = 'top_n'")
  for (const engine of [duckdb, dunnart]) await engine.execute('create table t as from range(150000) r(id)')
  for (const from of [
    'select id as k, id from t',
    'select nullif(id, 140000) as k, id from t',
    'select b.id as k, a.id from t a left join t b on a.id + 2 = b.id',
    'select a.id as k, b.id from t a right join t b on a.id = b.id + 2',
    'select a.id as k, b.id from t a full join t b on a.id = b.id + 2',
    'select b.id as k, a.id from t a asof left join t b on a.id + 2 <= b.id',
    'select id as k, id from t union all select null, 7',
    'select id as k, count(*) as id from t group by rollup (t.id)',
    'select lead(id) over (order by id) as k, id from t',
    'select try_cast(id - 149000 as tinyint) as k, id from t where id > 148900',
    "select {'a': nullif(id, 140000)} as k, id from t",
  ]) {
    for (const way of ['asc', 'desc']) {
      const sql = `select id from (${from}) order by k ${way} nulls first, id limit 4`
      t.is(String((await dunnart.answer(sql)).rows), String((await duckdb.answer(sql)).rows), sql)
    }
  }
  await duckdb.close()
})
