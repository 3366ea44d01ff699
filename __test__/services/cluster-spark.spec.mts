// It has a Spark of its own, as it ends an executor.

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { sparkCluster } from 'dunnart/cluster'
import { connectSpark } from 'dunnart/engines'
import { profile } from 'dunnart/profile'
import { FOR_TESTS, startSpark } from '../../benchmark/services/spark.mjs'
import { SALES_URL, testCluster } from '../cluster/common.mjs'
import { assertSameProfile, assertSameProfiles } from '../cluster/compare.mjs'
import { context, queryError } from '../support/fixtures.mjs'

const server = await startSpark({ settings: FOR_TESTS })
const spark = connectSpark(server.url)
const { ctx, engine, sales, folder } = await testCluster({
  connect: (options) => sparkCluster(spark, options),
  // Python's worker, its daemon, and the executor.
  generations: 3,
  stop: () => spark.close().then(server.stop),
})
const partition = { by: ['day', 'kind'] }
const profileCols = ['price', 'shop']

test.serial('profiles by key stay on Spark, or are saved by it', async (t) => {
  const expected = await profile(sales, { partition, profileCols })
  const kept = await profile(SALES_URL, { engine, partition, profileCols, asLocal: false })
  t.regex(await kept.explain(), /Physical Plan/)
  assertSameProfiles(t, await kept.collect(), expected)
  const savePath = await profile(SALES_URL, { engine, partition, profileCols, savePath: join(folder, 'profiles') })
  t.true(readdirSync(savePath).includes('_SUCCESS'))
  assertSameProfiles(t, await ctx.readParquet(savePath).collect(), expected)
})

test.serial('Spark saves nothing outside the allowed paths', async (t) => {
  const rows = context({ allowedPaths: [] }).sql('select range % 3 as k from range(10)')
  const saving = profile(rows, { engine, partition: { by: 'k' }, savePath: join(folder, 'outside') })
  await t.throwsAsync(saving, queryError('ACCESS_DENIED'))
})

test.serial('a table of Spark is profiled where it lies', async (t) => {
  const path = join(folder, 'sales')
  await sales.writeParquet(path, { outputLineLimit: 2000 })
  const table = spark.readParquet(path)
  const progress: number[] = []
  const onProgress = ({ rowsScanned }: { rowsScanned: number }) => void progress.push(rowsScanned)
  assertSameProfile(t, await profile(table, { engine, onProgress }), await profile(sales))
  t.is(progress.at(-1), 1, 'only the profile comes this way')
  const options = { partition: { by: 'shop', num: 3 }, profileCols }
  assertSameProfiles(t, await profile(table, { engine, ...options }), await profile(sales, options))
  assertSameProfile(t, await profile(table.limit(0), { engine }), await profile(sales.limit(0)))
  await t.throwsAsync(table.collect({ engine }), queryError('UNSUPPORTED', /runs there, as SQL/))
})

test.serial('instants are keys in the shuffle', async (t) => {
  const rows = ctx.sql`select make_timestamp(shop * 1000001::bigint)::timestamptz as moment, price from ${sales}`
  const options = { partition: { by: 'moment' } }
  const kept = await profile(rows, { engine, ...options, asLocal: false })
  t.regex(await kept.explain(), /Physical Plan/, 'they stay on Spark')
  assertSameProfiles(t, await kept.collect(), await profile(rows, options))
})

test.serial('keys of a type that Spark lacks are merged here', async (t) => {
  const [rows, options] = [ctx.sql`select shop::utinyint as shop, price from ${sales}`, { partition: { by: 'shop' } }]
  await using byUrl = sparkCluster(server.url)
  assertSameProfiles(t, await profile(rows, { engine: byUrl, ...options }), await profile(rows, options))
})
