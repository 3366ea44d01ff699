// Queries that are cut into fragments must give what they give whole.

import { join } from 'node:path'
import test from 'ava'
import { col } from 'dunnart'
import { profile } from 'dunnart/profile'
import { answerOf } from '../benchmark/engines/dunnart.mjs'
import { difference } from '../benchmark/support/answer.mjs'
import { pastTheLimit, TABLES, tpchQueries } from '../benchmark/tpch/queries.mjs'
import { assertAsHere, assertSameProfile, assertSameProfiles, SALES, SHOPS } from './cluster/compare.mjs'
import { inProcess } from './cluster/in-process.mjs'
import { scratchFolder } from './oracle/settings.mjs'
import { everyType } from './support/every-type.mjs'
import { context, queryError } from './support/fixtures.mjs'

const folder = scratchFolder()
const [files, memory, texts] = [context(), context(), context()]
for (const [name, sql] of Object.entries({ sales: SALES, shops: SHOPS })) {
  const path = join(folder, name)
  await files.sql(sql).writeParquet(path, { outputLineLimit: 2500, rowGroupSize: 700 })
  await files.sql(sql).writeJson(`${path}-json`, { outputLineLimit: 1300 })
  files.register(name, files.readParquet(path))
  texts.register(name, texts.readJson(`${path}-json`))
  await memory.execute(`create table ${name} as ${sql}`)
}

/** These fix the place of every row. */
const IN_ORDER = [
  'from sales',
  'select id, id as again, price * 2 as twice, pair.b from sales where shop > 4',
  'from sales where id > 5990',
  'from sales where id < 0',
  'select id, unnest(tags) as tag from sales',
  'select id from sales limit 10 offset 2495',
  'select id from sales offset 5990',
  'select 1 as one from sales limit 3',
  'select id, kind from sales order by shop desc limit 700 offset 3',
  'select id + 1 as next from (from sales order by price, day desc) limit 5',
  'select id from sales where shop = 1 union all select shop from shops union all select 7 union all select -id from sales',
  'select shop, sum(price) as total, rank() over (order by sum(price)) as place from sales group by 1 order by 1',
  'select id, opened from sales asof left join shops on day >= opened',
  'select count(*), first(id), last(id), string_agg(shop::text) from sales where id % 97 = 0',
  'select list(id) from (select id from sales where id % 500 = 0 union all select shop from shops)',
  'select id from sales limit (select count(*) from shops)',
]

const IN_ANY_ORDER = [
  'select count(*) from sales',
  'select count(*), sum(id), min(kind), list(id), median(score) from sales where id < 0',
  'select shop, count(*), count(tags), sum(price), avg(price), min(day), max(kind), min(tags) from sales group by all',
  'select kind, stddev(score), corr(score, id), skewness(score), product(1 + score / 1e4), fsum(score) from sales group by 1',
  'select shop, median(price), quantile_cont(score, [0.1, 0.9]), mode(day), entropy(kind) from sales group by 1',
  'select shop, arg_max(id, price), min(id, 3), first(id order by day desc), list(id), histogram(kind) from sales group by 1',
  'select bool_and(id > 0), bit_xor(id), approx_count_distinct(day), count(*) filter (shop = 2) from sales',
  'select kind, count(distinct shop), sum(price) from sales group by 1',
  'select kind, count(distinct shop), sum(distinct price), count(*) from sales group by 1',
  'select distinct tags, pair from sales',
  'select score - score as zero, to_days(shop) as span, count(*) from sales group by all',
  'select kind, shop, grouping(kind, shop), sum(price), median(id) from sales group by cube (kind, shop)',
  'select tag, sum(pair.a) from sales, unnest(tags) t(tag) group by 1 having count(*) > 5',
  'select town, sum(price) from sales, shops where sales.shop = shops.shop group by 1',
  'select id, town from shops join sales using (shop) where id % 50 = 0',
  'select town, count(*) from sales left join shops using (shop) group by 1',
  'select town, count(id) from shops left join sales using (shop) group by 1',
  'select town, total from shops left join (select shop, sum(price) as total from sales group by 1) using (shop)',
  'select count(*) from sales where shop not in (select shop from shops where shop > 5)',
  'select count(*) from sales s where exists (from shops where shop = s.shop and opened < day)',
  'select id, (select max(town) from shops where shop <= s.shop) from sales s where id % 100 = 0',
  'select count(*) from sales where price > (select avg(price) from sales)',
  'select count(*) from sales s where price > (select avg(price) from sales where shop = s.shop)',
  'select count(*) from sales join (from shops order by town limit 5) using (shop)',
  'with totals as (select shop, sum(price) as total from sales group by 1) from totals a join totals b on a.total < b.total',
  'select shop from sales union select shop from shops',
  'select shop from shops except select shop from sales',
  'pivot (select kind, shop, price from sales) on kind using sum(price)',
  'with recursive r(n) as (select max(shop) from sales union all select n - 1 from r where n > 0) from r',
  'select count(*), sum(i) from range(300000) t(i) join shops on i % 20 = shop',
]

for (const [place, ctx] of Object.entries({ files, memory })) {
  for (const sql of [...IN_ORDER, ...IN_ANY_ORDER]) {
    test(`from ${place}: ${sql}`, async (t) => {
      const { engine, stages } = inProcess({ fragments: 3 })
      await assertAsHere(t, ctx.sql(sql), engine, { orderBy: IN_ORDER.includes(sql) || [] })
      t.true(stages.length > 0)
    })
  }
}

test('text is dealt out by file, and the driver reads that of the other side', async (t) => {
  const { engine, stages } = inProcess({ fragments: 9 })
  await assertAsHere(t, texts.sql('from sales'), engine, { orderBy: true })
  await assertAsHere(t, texts.sql('select list(id) from (from sales union all from sales) where id % 400 = 0'), engine)
  await assertAsHere(
    t,
    texts.sql('select town, list(id order by id) from sales join shops using (shop) group by 1'),
    engine,
  )
  t.deepEqual(stages, [5, 9, 5])
})

test('all queries of TPC-H but the one that sorts rows which nothing has reduced', async (t) => {
  const [ctx, scale] = [context(), 0.003]
  for (const name of TABLES) {
    const path = join(folder, `${name}.parquet`)
    await ctx.sql(`from tpch('${name}', ${scale})`).writeParquet(path, { rowGroupSize: 1000 })
    ctx.register(name, ctx.readParquet(path))
  }
  const { engine } = inProcess({ fragments: 2 })
  for (const query of tpchQueries(scale)) {
    if (query.number === 20) {
      await t.throwsAsync(ctx.sql(query.sql).collect({ engine }), queryError('UNSUPPORTED', /without a shuffle/))
      continue
    }
    const [there, here] = [await answerOf(ctx.sql(query.sql), { engine }), await answerOf(ctx.sql(pastTheLimit(query)))]
    t.is(difference(there, here, query), undefined, `query ${query.number}`)
  }
})

test('every type goes to the workers and comes back', async (t) => {
  const rows = await memory.sql(`select *, null as nothing from (${everyType(30)})`).compute()
  await assertAsHere(t, rows, inProcess().engine, { orderBy: true })
  await assertAsHere(t, memory.sql`select min(columns(* exclude (lookup, nothing))) from ${rows}`, inProcess().engine)
})

test('every way to run a stream takes an engine', async (t) => {
  const { engine, stages } = inProcess()
  const rows = files.table('sales').filter(col('shop').eq(2)).select('id', 'kind')
  const expected = await rows.toArray()
  const batches = []
  for await (const batch of rows.batches({ engine })) batches.push(...batch.toArray())
  t.deepEqual(batches, expected)
  t.deepEqual(await rows.toArray({ engine }), expected)
  t.deepEqual(JSON.parse(await rows.toJson({ engine })), expected)
  t.deepEqual(await (await rows.compute({ engine })).toArray(), expected)
  t.is((await rows.toArrow({ engine })).numRows, expected.length)
  t.is(await rows.count({ engine }), expected.length)
  t.deepEqual(stages, [4, 4, 4, 4, 4, 4])
  t.deepEqual(await rows.toArray({ engine: undefined }), expected)
  t.regex(await rows.groupBy('kind').agg({ id: 'sum' }).explain({ engine }), /^In each fragment:\n.*On the driver:\n/s)
  await t.throwsAsync(rows.collect({ engine: files as never }), queryError('INVALID_ARGUMENT', /a cluster/))
})

test('views, bytes, late steps and the time zone reach the workers', async (t) => {
  const ctx = context({ timeZone: 'Asia/Tokyo' })
  ctx.register('sales', ctx.readParquet(join(folder, 'sales')))
  ctx.register('names', ctx.readCsv(Buffer.from('shop,name\n1,one\n2,two\n')))
  await ctx.execute('create schema s; create view s.cheap(k, s) as select kind, shop from sales where price < $1', [9])
  const { engine } = inProcess()
  const hour = "hour(timestamptz '2024-01-01 00:00:00Z')"
  await assertAsHere(
    t,
    ctx.sql(`select k, name, ${hour}, count(*) from s.cheap join names on s = shop group by all`),
    engine,
  )
  ctx.register('late', ctx.table('sales').pipe('keep where [shop] > 5'))
  await assertAsHere(t, ctx.sql('select id from late'), engine, { orderBy: true })
})

test('all workers have the same moment, and the same draw of the other side', async (t) => {
  const sql = `select count(distinct (now() + to_days((id * 0)::int), drawn)) as n, max(now()) = now() as same
    from sales, (select random() as drawn from shops where shop = 1)`
  t.deepEqual(await files.sql(sql).toArray({ engine: inProcess().engine }), [{ n: 1, same: true }])
})

test('a large table is aggregated in a stage of its own before it is joined', async (t) => {
  const { engine, stages } = inProcess({ broadcastRows: 100 })
  const sql =
    'select count(*) from sales join (select shop, avg(price) as mean from sales group by 1) using (shop) where price > mean'
  await assertAsHere(t, files.sql(sql), engine)
  t.deepEqual(stages, [4, 4])
})

const SHUFFLES = {
  'select count(distinct r) from shops, lateral (select random() + shop as r), sales': /random values/,
  'from sales order by price': /a sort that no limit follows needs the rows of/,
  'select sum(id) over (partition by shop) from sales': /a window/,
  'from sales full join shops using (shop)': /a full join/,
  'from shops left join sales using (shop)': /each worker would need all 6000 rows|outer join/,
  'from sales a join sales b using (id)': /each worker would need all 6000 rows of .*, and `broadcastRows` is 100/,
  'from sales join (select id from sales group by 1) using (id)': /all 6000 rows of a subquery/,
}

for (const [sql, reason] of Object.entries(SHUFFLES)) {
  test(`needs a shuffle: ${sql}`, async (t) => {
    const { engine } = inProcess({ broadcastRows: 100 })
    const error = await t.throwsAsync<any>(files.sql(sql).collect({ engine }), queryError('UNSUPPORTED', reason))
    t.regex(error.hint, /Spark SQL/)
  })
}

test('a JavaScript function is refused by its name', async (t) => {
  const [ctx, { engine, stages }] = [context(), inProcess()]
  ctx.registerFunction('twice', (n) => 2 * n, { parameters: ['BIGINT'], returns: 'BIGINT' })
  const run = ctx.sql('select twice(range) from range(5)').collect({ engine })
  await t.throwsAsync(run, queryError('UNSUPPORTED', /function "twice" cannot run on a cluster/))
  t.deepEqual(stages, [])
})

test('profiles of paths, streams and tables, whole and by key', async (t) => {
  const { engine, stages } = inProcess()
  const path = join(folder, 'sales')
  const table = await files.table('sales').collect()
  for (const input of [path, files.table('sales'), table])
    assertSameProfile(t, await profile(input, { engine }), await profile(path))
  const partition = { by: ['kind', 'shop'], num: 7 }
  const expected = await profile(path, { partition })
  assertSameProfiles(t, await profile(path, { engine, partition }), expected)
  assertSameProfiles(t, await (await profile(table, { engine, partition, asLocal: false })).collect(), expected)
  const savePath = join(folder, 'profiles')
  await profile(path, { engine, partition: { by: partition.by }, savePath, engineConf: { fragments: 2 } })
  assertSameProfiles(t, await files.readParquet(savePath).collect(), expected)
  t.deepEqual(stages, [4, 4, 4, 7, 7, 2])
  const three = inProcess({ fragments: 3 })
  await profile(path, { engine: three.engine, engineConf: { fragments: undefined } })
  t.deepEqual(three.stages, [3])
  await t.throwsAsync(profile(path, { engine, engineConf: { cores: 2 } }), queryError('INVALID_ARGUMENT', /cores/))
})
