// Scans of one file share a reading where few keys are wanted of each. No join may then lose a row that it keeps.

import { join } from 'node:path'
import test from 'ava'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { Random, range } from '../benchmark/support/random.mjs'
import { scratchFolder } from './oracle/settings.mjs'
import { context, tuples, writeParquet } from './support/fixtures.mjs'

const [folder, ctx] = [scratchFolder(), context()]
const file = (name) => `'${join(folder, name)}'`
const FACTS = 'select nullif(range * 7 % 401, 5) as k, nullif(range * 13 % 397, 6) as v from range(1200)'
const FEW = `(select id as k, id + tag as v from ${file('keys.parquet')} where tag = 0)`

await writeParquet(join(folder, 'facts.parquet'), FACTS)
await writeParquet(join(folder, 'keys.parquet'), 'select nullif(range, 0) as id, range % 100 as tag from range(500)')
await ctx.sql(FACTS).writeCsv(join(folder, 'facts.csv'))

const isShared = async (sql) => /Join semi[^\n]*\n +Scan [^\n]*\n +Read \$/.test(await ctx.sql(sql).explain())
const dearest = (facts) => `
  select k, a.v from ${facts} a join ${FEW} few using (k) where a.v = (select max(v) from ${facts} b where b.k = few.k)`

test('a subquery of the same file is read with it', async (t) => {
  for (const facts of ['facts.parquet', 'facts.csv'].map(file)) {
    const plan = await ctx.sql(dearest(facts)).explain()
    t.is(plan.match(/Scan \S*facts/g).length, 1, plan)
    t.is((await tuples(ctx.sql(dearest(facts)))).length, 4)
  }
})

test('scans stay apart if many keys are wanted, if blocks could be skipped, or if nothing is decoded', async (t) => {
  t.false(await isShared(dearest(file('facts.parquet')).replace('tag = 0', 'tag < 50')))
  const sorted = 'select range % 401 as k, range as v from range(8192)'
  await writeParquet(join(folder, 'sorted.parquet'), sorted, 'row_group_size 2048')
  t.false(await isShared(dearest(file('sorted.parquet'))))
  await ctx.execute(`create table held as ${FACTS}`)
  t.false(await isShared(dearest('held')))
})

test('a cell that the filter of a scan leaves out is not read', async (t) => {
  const rows = `select k, if(k = 100, 'note', 'number') as kind, if(k = 100, 'n/a', '1') as v from (${FACTS})`
  await ctx.sql(rows).writeCsv(join(folder, 'notes.csv'))
  const sql = `
    with notes as not materialized (from read_csv(${file('notes.csv')}, types = {'v': 'bigint'}))
    select distinct k::int, (a.v + b.v)::int from notes a join ${FEW} few using (k) join notes b using (k)
    where a.kind = 'number' and b.kind = 'number' order by 1`
  t.is((await tuples(ctx.sql(sql))).join(' '), '200,2 300,2 400,2')
})

test('each round of a recursion draws its own keys', async (t) => {
  const [facts, drawn] = [file('facts.parquet'), FEW.replace('tag = 0', 'tag = 0 and random() < 0.5')]
  const total = `select coalesce(sum(a.v + b.v), 0)::int as v from ${facts} a join ${drawn} few using (k) join ${facts} b using (k)`
  const sql = `
    with recursive rounds(round, v) as (select 0, 0 union all select round + 1, total.v from rounds, (${total}) total where round < 40)
    select count(distinct v) > 1 from rounds where round > 0`
  t.deepEqual(await tuples(ctx.sql(sql)), [[true]])
})

/** Each has the columns `k` and `v`. */
const STEPS = [
  (a) => `select * from ${a} where v % 3 > 0`,
  (a) => `select k, min(v) as v from ${a} group by k`,
  (a) => `select v as k, count(*) as v from ${a} group by 1`,
  (a) => `select k + 1 as k, v from ${a}`,
  (a) => `select v as k, k as v from ${a}`,
  (a) => `select coalesce(k, 100) as k, v from ${a}`,
  (a) => `select max(k) as k, count(*) as v from ${a}`,
  (a) => `select k, count(*) as v from ${a} group by rollup (k)`,
  (a) => `select k, rank() over (order by v) as v from ${a}`,
  (a) => `select * from ${a} order by v, k limit 500`,
]

function joined(random, a, b) {
  const on = random.chance(0.85) ? 'a.k = b.k' : random.pick(['a.v = b.k', 'a.k is not distinct from b.k'])
  const [k, v] = [random.pick(['a.k', 'b.k']), random.pick(['a.v', 'b.v'])]
  if (random.chance(0.7)) {
    const kind = random.chance(0.6) ? 'inner' : random.pick(['left', 'right', 'full'])
    return `select ${k} as k, ${v} as v from ${a} a ${kind} join ${b} b on ${on}`
  }
  return random.pick([
    `select * from ${a} a where exists (from ${b} b where ${on})`,
    `select * from ${a} a where not exists (from ${b} b where ${on})`,
    `select k, (exists (from ${b} b where ${on}))::bigint as v from ${a} a`,
    `select k, (k in (select k from ${b}))::bigint as v from ${a} a`,
    `select k, (select max(v) from ${b} b where ${on}) as v from ${a} a`,
    `select * from ${a} union all select * from ${b}`,
  ])
}

function randomQuery(random) {
  const stepped = (input) => (random.chance(0.25) ? `(${random.pick(STEPS)(input)})` : input)
  const facts = file(random.chance(0.8) ? 'facts.parquet' : 'facts.csv')
  const parts = [FEW, ...range(0, random.integer(1, 2)).map(() => `(from ${facts})`)].map(stepped)
  const taken = () => parts.splice(random.integer(0, parts.length - 1), 1)[0]
  while (parts.length > 1) parts.push(stepped(`(${joined(random, taken(), taken())})`))
  return `select count(*) as n, count(k) as keys, sum(k)::bigint as k, sum(v * coalesce(k, 7))::bigint as v from ${parts[0]}`
}

test('random joins of a file with itself give the answers of DuckDB', async (t) => {
  const [duckdb, count] = [await DuckDB.open(), 500]
  let shared = 0
  for (const seed of range(1, count)) {
    const sql = randomQuery(new Random(seed))
    shared += Number(await isShared(sql))
    t.is(String(await tuples(ctx.sql(sql))), String((await duckdb.answer(sql)).rows), sql)
  }
  await duckdb.close()
  t.true(shared > count / 10, `${shared} were shared`)
})
