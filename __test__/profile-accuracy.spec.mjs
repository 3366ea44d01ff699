// Profiles of more rows than the sketches hold, against DuckDB: counters exactly, and the rest within their errors.

import { join } from 'node:path'
import test from 'ava'
import { profile } from 'dunnart/profile'

import { DuckDB } from '../benchmark/engines/duckdb.mts'
import { scratchFolder } from './oracle/settings.mts'
import { context } from './support/fixtures.mjs'
import { near, viewIn } from './support/profiles.mjs'

const random = (salt) => `((hash(i, '${salt}') % 1000000) / 1e6)`
const COLUMNS = {
  ascending: 'i',
  narrow: `nullif((${random('a')} * 9)::tinyint, 3)`,
  skewed: `(1 / (${random('b')} + 1e-6))::bigint * 1000003`,
  price: `(${random('c')} ** 3 * 500)::decimal(9,2)`,
  drifting: `case when i % 50 = 0 then 'nan'::double when i % 7 > 0 then i / 100 + ${random('d')} end`,
  flag: `case when i % 11 > 0 then ${random('e')} < 0.3 end`,
  kind: `'kind ' || (${random('f')} * 20)::int`,
  word: `case when i % 5 = 0 then 'w' || i % 15 when i % 5 > 1 then 'word ' || i end`,
}
const KEYS = { few: 'i % 3', runs: 'i // 150', scattered: 'hash(i) % 40' }

const file = join(scratchFolder(), 'rows.parquet')
const duckdb = await DuckDB.open(1)
const selected = Object.entries({ ...COLUMNS, ...KEYS }).map(([name, sql]) => `${sql} as ${name}`)
await duckdb.execute(`create table t as select ${selected} from range(30000) t(i)`)
await duckdb.execute(`copy t to '${file}' (row_group_size 10000)`)
test.after.always(() => duckdb.close())

async function check(t, view, where = 'true') {
  for (const name of Object.keys(COLUMNS)) {
    const column = view.getColumn(name)
    const [isText, isFlag] = [/kind|word/.test(name), name === 'flag']
    const all = (await duckdb.answer(`select ${name} from t where ${where} order by 1`)).rows.map(([value]) => value)
    const values = all.filter((value) => value !== null && !Number.isNaN(value))
    const [nan, trues] = [all.filter(Number.isNaN).length, isFlag ? values.filter(Boolean).length : 0]
    t.deepEqual(column.getMetric('counts'), {
      n: all.length,
      null: all.length - values.length,
      nan,
      inf: 0,
      true: trues,
    })

    const counts = new Map()
    const itemOf = (value) => (isFlag ? (value ? 'True' : 'False') : name === 'price' ? `${value}0000` : `${value}`)
    for (const item of values.map(itemOf)) counts.set(item, (counts.get(item) ?? 0) + 1)
    near(t, column.getMetric('cardinality'), { est: counts.size }, counts.size <= 384 ? 0.006 : 0.06)
    const items = column.getMetric('frequent_items')?.frequent_strings
    if (items) {
      const error = counts.size <= 768 ? 0 : values.length / 300
      const isWrong = ({ value, lower, upper }) =>
        counts.get(value) < lower || counts.get(value) > upper || upper - lower > error
      t.deepEqual(items.filter(isWrong), [], name)
      const listed = new Set(items.map(({ value }) => value))
      t.deepEqual(
        [...counts].filter(([item, count]) => count > 2 * error && !listed.has(item)),
        [],
        name,
      )
    }
    if (isText) continue

    const number = `nullif(${name}::double, 'nan')`
    const figures = `count(${number})::int as n, min(${number}) as min, max(${number}) as max, avg(${number}) as mean`
    const [expected] = await duckdb.run(`select ${figures}, stddev(${number}) as stddev from t where ${where}`)
    near(t, column.getMetric('distribution'), expected)
    if (column.getMetric('types').integral)
      t.deepEqual(column.getMetric('ints'), { min: expected.min, max: expected.max })
    const slack = values.length <= 1024 ? 0 : Math.ceil(0.01 * values.length)
    const at = (rank) => Number(values[Math.max(0, Math.min(values.length - 1, rank))])
    for (const fraction of [0.01, 0.25, 0.5, 0.9, 0.99]) {
      const [rank, found] = [Math.floor(fraction * values.length), column.quantile(fraction)]
      t.true(at(rank - slack) <= found && found <= at(rank + slack), `${name} at ${fraction}`)
    }
  }
}

const WAYS = {
  'one thread': context({ threads: 1 }),
  'small batches': context({ threads: 3 }, { batchRows: 700 }),
  spilling: context({}, { spillBytes: 200_000 }),
}

for (const [way, ctx] of Object.entries(WAYS)) {
  test.serial(`all rows: ${way}`, async (t) => {
    const rows = ctx.readParquet(file)
    await check(t, await profile(way === 'one thread' ? await rows.compute() : rows))
  })
}

for (const [key, way] of [
  ['few', 'one thread'],
  ['few', 'spilling'],
  ['runs', 'small batches'],
  ['scattered', 'spilling'],
]) {
  test.serial(`by ${key} keys: ${way}`, async (t) => {
    const rows = (await profile(WAYS[way].readParquet(file), { partition: { by: key } })).toArray()
    t.is(rows.length, (await duckdb.run(`select distinct ${key} from t`)).length)
    for (const row of [rows[0], rows.at(-1)]) await check(t, viewIn(row), `${key} = ${row[key]}`)
    await check(
      t,
      rows.map((row) => viewIn(row)).reduce((all, view) => all.merge(view)),
    )
  })
}

test.serial('profiles of many keys spill', async (t) => {
  const ctx = context({ memoryLimit: '12MB' })
  const profiles = ctx.sql(
    'select profile(t) as p from (select range * 7919 % 6000 as k, range as x from range(12000)) t group by k',
  )
  t.regex(await profiles.agg({ p: 'count' }).explain({ mode: 'analyze' }), /spill/i)
})
