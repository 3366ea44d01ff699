// `profile` and its options, its engines, and the aggregate in SQL and under `groupBy`.

import { readdirSync } from 'node:fs'
import test from 'ava'
import { DataStream, Table } from 'dunnart'
import { connectDuckDb } from 'dunnart/engines'
import { DatasetProfileView, engineContext, load, profile, profileOf, save } from 'dunnart/profile'

import { context, ENDLESS, inFolder, queryError, runNode } from './support/fixtures.mjs'
import { ctx, summaries, viewIn } from './support/profiles.mjs'

const ROWS = [
  { a: 1, b: 'x', c: 0.5 },
  { a: 1, b: 'x', c: 1.5 },
  { a: 1, b: null, c: 2.5 },
  { a: null, b: 'y', c: null },
]
const rows = ctx.fromRows(ROWS)
const whole = summaries(await profile(ROWS))
const rowsIn = (view) => view.getColumns()[0].getMetric('counts').n
const byKey = (table, field) =>
  Object.fromEntries(table.toArray().map((row) => [`${row.a} ${row.b}`, rowsIn(viewIn(row, field))]))
const BY_KEY = { '1 x': 2, '1 null': 1, 'null y': 1 }
const partition = { by: ['a', 'b'] }

test('every kind of input gives the same profile', (t) =>
  inFolder(async (path) => {
    await rows.writeParquet(path('one.parquet'))
    await rows.writeParquet(path('folder'), { outputLineLimit: 2 })
    const inputs = [
      rows,
      await rows.compute(),
      await rows.collect(),
      await rows.toArrow(),
      path('one.parquet'),
      path('folder'),
    ]
    for (const input of inputs) {
      t.deepEqual(summaries(await profile(input)), whole)
      t.deepEqual(summaries(await profile(input, { engine: context(), partition: { num: 1 } })), whole)
    }
  }))

test('profileCols chooses the columns, keys among them or not', async (t) => {
  t.deepEqual(summaries(await profile(rows, { profileCols: ['c', 'a'] })), { a: whole.a, c: whole.c })
  const namesIn = async (options) => Object.keys(summaries(viewIn((await profile(rows, options)).toArray()[0])))
  t.deepEqual(await namesIn({ partition }), ['a', 'b', 'c'])
  t.deepEqual(await namesIn({ partition, profileCols: 'c' }), ['c'])
})

test('any name is a name', async (t) => {
  const names = ['', '?', '?4', '__proto__', 'a.b', 'é"\'', '7', 'a', 'A']
  const view = await profile([Object.fromEntries(names.map((name) => [name, 1]))], {
    schema: { conditions: { '?': { one: (x) => x === 1 } } },
  })
  t.deepEqual(
    view.getColumns().map(({ name }) => name),
    names.sort(),
  )
})

test('by key it is a table of keys and bytes, null keys included', async (t) => {
  const table = await profile(rows, { partition: { ...partition, num: 3 } })
  t.true(table instanceof Table)
  t.deepEqual(
    table.schema.map(({ name }) => name),
    ['a', 'b', '__whylogs_df_profile_view'],
  )
  t.is(table.schema[2].type, 'BLOB')
  t.deepEqual(byKey(table), BY_KEY)
  t.deepEqual(byKey(await profile(ROWS, { partition, profileField: 'p' }), 'p'), BY_KEY)
  t.is((await profile(rows.limit(0), { partition })).numRows, 0)
})

test('asLocal: false leaves the profiles in the engine', async (t) => {
  for (const engineConf of [undefined, { threads: 1 }]) {
    const kept = await profile(ROWS, { partition, asLocal: false, engineConf })
    t.true(kept instanceof DataStream)
    t.deepEqual(byKey(await kept.collect()), BY_KEY)
  }
})

test('savePath writes Parquet and gives the path, as the three calls do', (t) =>
  inFolder(async (path) => {
    await rows.writeParquet(path('rows.parquet'))
    t.is(await profile(path('rows.parquet'), { partition, savePath: path('one.parquet') }), path('one.parquet'))
    for (const asLocal of [true, false]) {
      const composed = async () =>
        save(await profile(load(path('rows.parquet')), { partition, asLocal }), path('three'), { overwrite: true })
      t.is(await engineContext(context(), composed), path('three'))
      t.deepEqual(byKey(await load(path('three')).collect()), BY_KEY)
    }
    t.deepEqual(byKey(await load(path('one.parquet')).collect()), BY_KEY)
    await t.throwsAsync(profile(rows, { partition, savePath: path('three') }), queryError('ALREADY_EXISTS'))
  }))

test('the engine is the one given, else the enclosing one, else that of the input', (t) =>
  inFolder(async (path) => {
    await rows.writeParquet(path('a.parquet'))
    const [file, confined, denied] = [path('a.parquet'), context({ allowedPaths: [] }), queryError('ACCESS_DENIED')]
    await t.throwsAsync(profile(file, { engineConf: { allowedPaths: [] } }), denied)
    await t.throwsAsync(profile(confined.readParquet(file)), denied)
    await engineContext(confined, async () => {
      t.is(rowsIn(await profile(file, { engine: ctx })), 4)
      await t.throwsAsync(profile(file), denied)
      await t.throwsAsync(load(file).count(), denied)
      await t.throwsAsync(save(rows, path('b.parquet')), denied)
    })
    t.is(rowsIn(await profile(file)), 4)
  }))

test('columns with nothing but nulls reach another context', async (t) => {
  const nulls = ctx.sql('select null as a, [] as b, {x: null, y: [null]} as c from range(3)')
  const figures = async (engine) => (await profile(nulls, { engine })).getColumns().map((it) => it.toSummary())
  const found = await figures(context())
  t.like(found, [{ 'counts/null': 3 }, { 'types/object': 3 }, { 'types/object': 3 }])
  t.deepEqual(found, await figures(ctx))
})

test('the rows of another database are profiled here', async (t) => {
  const duckdb = connectDuckDb(':memory:')
  const remote = duckdb.nativeSql('select range % 7 as x from range(5000)')
  t.like((await profile(remote)).getColumn('x').toSummary(), { 'counts/n': 5000, 'ints/max': 6 })
  t.is((await profile(remote, { partition: { by: 'x' } })).numRows, 7)
  await t.throwsAsync(profile(remote, { engine: duckdb }), queryError('UNSUPPORTED', /cannot make a profile/))
  await duckdb.close()
})

test('a runner is handed the stream to run', async (t) => {
  const calls = []
  const note = (name, stream, { partitions, conf }) => calls.push([name, partitions, conf]) && stream
  const engine = {
    context: ctx,
    collect: (stream, placement) => note('collect', stream, placement).collect(),
    keep: async (stream, placement) => note('keep', stream, placement),
    save: async (stream, path, placement) => note(`save ${path}`, stream, placement),
  }
  t.deepEqual(summaries(await profile(ROWS, { engine, partition: { num: 8 }, engineConf: { size: 2 } })), whole)
  t.deepEqual(byKey(await (await profile(rows, { engine, partition, asLocal: false })).collect()), BY_KEY)
  t.is(await engineContext(engine, () => profile(rows, { partition, savePath: 'there' })), 'there')
  t.deepEqual(calls, [
    ['collect', 8, { size: 2 }],
    ['keep', undefined, undefined],
    ['save there', undefined, undefined],
  ])
})

test('timestamps are now, unless they are given', async (t) => {
  const [before, view] = [Date.now(), await profile(rows)]
  for (const time of [view.datasetTimestamp, view.creationTimestamp]) t.true(before <= time && time <= Date.now())
  const datasetTimestamp = new Date('2024-01-01')
  t.deepEqual(
    viewIn((await profile(rows, { partition, datasetTimestamp })).toArray()[0]).datasetTimestamp,
    datasetTimestamp,
  )
})

test('a view is written and read', (t) =>
  inFolder(async (path) => {
    const view = await profile(rows, { metadata: { owner: 'é', 'whylogs.tag.shop': 'a' } })
    await view.write(path('new', 'a.bin'))
    t.deepEqual(readdirSync(path('new')), ['a.bin'])
    const read = await DatasetProfileView.read(path('new', 'a.bin'))
    t.deepEqual(
      [summaries(read), read.metadata, read.creationTimestamp],
      [whole, view.metadata, view.creationTimestamp],
    )
    await rows.writeParquet(path('a.parquet'))
    await t.throwsAsync(DatasetProfileView.read(path('a.parquet')), queryError('CORRUPT_FILE', /a\.parquet.*WHY1/))
    await t.throwsAsync(DatasetProfileView.read(path('none.bin')), queryError('FILE_NOT_FOUND'))
    await t.throwsAsync(view.write(path('new')), queryError('IO'))
    await t.throwsAsync(view.write('s3://bucket/a.bin'), queryError('UNSUPPORTED'))
  }))

test('what cannot be honoured is refused', async (t) => {
  for (const [options, message] of [
    [{ savePath: 'x.parquet' }, /savePath is only for profiles by key/],
    [{ asLocal: false }, /asLocal is only/],
    [{ profileField: 'p' }, /profileField is only/],
    [{ partition, profileField: 'a' }, /is the key/],
    [{ partition, overwrite: true }, /only for savePath/],
    [{ partition: { num: 0 } }, /partition.num/],
    [{ partition: { key: 'a' } }, /unknown option/],
    [{ profileCols: [] }, /at least one/],
    [{ engine: 'spark' }, /the engine/],
    [{ engineConf: { threads: 1 } }, /engineConf/],
    [{ datasetTimestamp: '2024' }, /Date/],
  ]) {
    await t.throwsAsync(profile(rows, options), queryError('INVALID_ARGUMENT', message))
  }
  await t.throwsAsync(profile(7), queryError('INVALID_ARGUMENT', /the input/))
  await t.throwsAsync(profile(rows, { profileCols: ['d'] }), queryError('UNKNOWN_COLUMN'))
  await t.throwsAsync(profile(rows, { partition: { by: 'd' } }), queryError('UNKNOWN_COLUMN'))
})

test('a profile can be aborted', async (t) => {
  const endless = ctx.sql(ENDLESS.replace('sum', ''))
  await t.throwsAsync(profile(endless, { signal: AbortSignal.timeout(30) }), { any: true, name: 'TimeoutError' })
})

test('it is an ordinary aggregate', async (t) => {
  const counts = async (stream) => (await stream.toArray()).map((row) => row.p && rowsIn(viewIn(row, 'p')))
  t.deepEqual(summaries(viewIn((await ctx.sql`select profile(t) as p from ${rows} t`.toArray())[0], 'p')), whole)
  t.deepEqual(await counts(rows.groupBy('a', { orderBy: ['a'] }).agg({ p: profileOf('c') })), [3, 1])
  t.deepEqual(
    await counts(ctx.sql`select profile({c: c}) filter (c > 1) as p from ${rows} group by a order by a`),
    [2, 0],
  )
  t.deepEqual(await counts(ctx.sql`select profile(distinct {b: b}) as p from ${rows}`), [3])
  t.deepEqual(
    await counts(ctx.sql`select profile(t) as p from ${rows} t group by rollup(a) order by count(*)`),
    [1, 3, 4],
  )
  t.deepEqual(
    await counts(ctx.sql`select profile(t) over (order by c rows 1 preceding) as p from ${rows} t order by c`),
    [1, 2, 2, 2],
  )
  const parts = ctx.sql`select profile(t) as p from ${rows} t group by b union all select null`
  t.deepEqual(await counts(ctx.sql`select merge_profiles(p) as p from ${parts}`), [4])
  t.deepEqual(await counts(ctx.sql`select merge_profiles(p) as p from ${parts} where p is null`), [null])
  for (const [call, code] of [
    ['profile(c)', 'TYPE_MISMATCH'],
    ['profile(t, b)', 'INVALID_ARGUMENT'],
    [`profile(t, '{"largeK": 1}')`, 'INVALID_ARGUMENT'],
    ['merge_profiles(c)', 'TYPE_MISMATCH'],
    ['merge_profiles(b::blob)', 'CORRUPT_FILE'],
  ]) {
    ctx.register('t', rows)
    await t.throwsAsync(ctx.sql(`select ${call} from t`).toArray(), queryError(code))
  }
})

test('it loads by require too, and the main entry point does not load it', async (t) => {
  const loaded = 'Object.keys(require.cache).some((path) => /dist.profile/.test(path))'
  const { stdout } = await runNode(`require('dunnart'); console.log(${loaded})`)
  t.is(stdout, 'false\n')
  const alone = await runNode(
    "require('dunnart/profile').profile([{ x: 1 }]).then((it) => console.log(it.getColumns()[0].name))",
  )
  t.is(alone.stdout, 'x\n')
})
