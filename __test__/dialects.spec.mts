import test from 'ava'
import { col, Context } from 'dunnart'
import { connectDuckDb } from 'dunnart/engines'
import { testMeanings } from './dialects/cases.mjs'
import { duckDbPeer, randomFindings } from './dialects/random.mjs'
import { spellingFaults } from './dialects/spellings.mjs'

const ctx = new Context()
await ctx.execute(`
  create schema shop;
  create table shop.orders (id bigint, "unit price" decimal(9, 2), country varchar, placed timestamptz);
  create table lines (id bigint, n integer, tags varchar[], at time)`)
const duckdb = connectDuckDb(':memory:')
test.after.always(() => duckdb.close())

testMeanings(test, duckdb)

test('every spelling gives our answers on DuckDB', async (t) => {
  const { faults, checked } = await spellingFaults(duckdb)
  t.deepEqual(faults, [])
  t.true(checked > 800, String(checked))
})

test('random queries give our answers on DuckDB, and few are refused', async (t) => {
  const { agreed, refused, failed, wrong } = await randomFindings(duckDbPeer, [0, 1, 2], 400)
  t.deepEqual([...wrong, ...failed], [])
  t.true(refused.length < 0.02 * agreed, refused.join('\n'))
})

test('clauses share a SELECT, and tables have their registered names', async (t) => {
  const stream = ctx.sql('from shop.orders where country = $1 order by "unit price" desc limit 5', ["it's \\"])
  t.is(
    await stream.toSql('spark'),
    "SELECT * FROM `shop`.`orders` WHERE (`country` = 'it''s \\\\') ORDER BY `unit price` DESC LIMIT 5",
  )
  t.is(
    await stream.toSql('postgres'),
    `SELECT * FROM "shop"."orders" WHERE ("country" = E'it''s \\\\') ORDER BY "unit price" DESC NULLS LAST LIMIT 5`,
  )
  t.is(await ctx.table('lines').drop('tags').toSql('duckdb'), 'SELECT * EXCLUDE ("tags") FROM "lines"')
})

test('a subquery stays a subquery', async (t) => {
  const stream = ctx.sql('select country from shop.orders as o where not exists (from lines where lines.id = o.id)')
  t.is(
    await stream.toSql('spark'),
    'SELECT `country` FROM `shop`.`orders` WHERE (NOT EXISTS (SELECT 1 AS one FROM `lines` WHERE (`id` = `orders`.`id`)))',
  )
})

test('a name that the writer makes up hides no table', async (t) => {
  const own = new Context()
  for (const name of ['t1', 'shared1']) own.register(name, own.fromRows([{ n: 1 }]))
  const sql = await own.sql('with w as (select max(n) as n from t1) from w, w as v, shared1').toSql('duckdb')
  t.regex(sql, /^WITH shared2 AS/)
})

for (const [dialect, sql, message] of [
  ['spark', 'select "at" from lines', /a value of type TIME cannot be written for Spark/],
  ['spark', 'select sum(n) over (order by id groups 1 preceding) from lines', /a GROUPS frame/],
  ['spark', "select regexp_matches(country, '\\pL') from shop.orders", /regexp_matches\(VARCHAR, /],
  ['postgres', 'select {a: n} from lines', /a value of type STRUCT\(a INTEGER\) cannot be written for PostgreSQL/],
  ['postgres', `select id as ${'x'.repeat(64)} from lines`, /the name "x{64}"/],
  ['postgres', 'select country || chr(0) from shop.orders', /text with a NUL character/],
  ['duckdb', 'select hash(n) from lines', /hash\(INTEGER\) cannot be written for DuckDB/],
  ['duckdb', "from tpch('nation', 1)", /the source "tpch"/],
  ['duckdb', 'explain select 1', /only a query/],
] as const) {
  test(`${dialect} refuses ${sql}`, async (t) => {
    await t.throwsAsync(ctx.sql(sql).toSql(dialect), { code: 'UNSUPPORTED', message })
  })
}

test('a JavaScript function, a table with no name and an unknown dialect are refused', async (t) => {
  const own = new Context()
  own.registerFunction('twice', (n) => 2 * Number(n), { returns: 'DOUBLE' })
  await t.throwsAsync(own.sql('select twice(range) from range(3)').toSql('spark'), {
    code: 'UNSUPPORTED',
    message: /twice/,
  })
  const error = await t.throwsAsync(
    own
      .fromRows([{ n: 1 }])
      .filter(col('n').gt(0))
      .toSql('duckdb'),
    { code: 'UNSUPPORTED' },
  )
  t.regex((error as { hint?: string }).hint!, /register it/)
  await t.throwsAsync(ctx.table('lines').toSql('mysql' as never), { message: /duckdb.*spark.*postgres/ })
})

test('SQL that would grow past its limit is refused', async (t) => {
  const doubled = Array.from({ length: 40 }).reduce((inner) => `sqrt(${inner})`, 'sum(n)')
  await t.throwsAsync(ctx.sql(`select ${doubled} from lines`).toSql('postgres'), { code: 'LIMIT_EXCEEDED' })
})
