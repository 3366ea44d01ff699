// The functions of `dunnart/pipeline`, `stream.pipe`, and the plans that pipelines come to.

import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { tableFromArrays } from 'apache-arrow'
import test from 'ava'
import { col, Context, DataStream, Table } from 'dunnart'
import { connectDuckDb } from 'dunnart/engines'
import { run, showAs, showSteps, type Target, useEngine } from 'dunnart/pipeline'
import { objectsOf, SCHEMAS, streamsIn, TABLES } from './pipeline/tables.mjs'

const ctx = new Context()
const tables = streamsIn(ctx)
const stream = tables.t!
const rows = objectsOf(TABLES.t!)
const valuesOf = async (piped: DataStream, name: string) => (await piped.collect()).column(name)

test('a table is a stream, a Table, an Arrow table or an array of objects', async (t) => {
  const arrow = tableFromArrays({ d: Int32Array.of(1, 2, 3, 4, 5) })
  for (const table of [stream, await stream.collect(), arrow, rows]) {
    const answer = await run('shop.t then summarize [s] as total([d])', { 'shop.t': table })
    t.true(answer instanceof Table)
    t.deepEqual(await answer.toArray(), [{ s: 15 }])
  }
  const mixed = await run('t then join u by [d] unmatched "none" then pick [g, n]', { t: stream, u: [{ d: 4, n: 1 }] })
  t.deepEqual(await mixed.toArray(), [{ g: 'a', n: 1 }])
})

test('bad arguments are refused', async (t) => {
  const code = 'INVALID_ARGUMENT'
  await t.throwsAsync(run(5 as never), { code })
  await t.throwsAsync(run('t', { t: 'rows' as never }), { code, message: /the table "t" must be a DataStream/ })
  await t.throwsAsync(run('t', { t: SCHEMAS.t as never }), { code })
  await t.throwsAsync(run('t', { t: rows }, { onAssume: () => {} } as never), { code, message: /unknown option/ })
  await t.throwsAsync(run('t then add_rows u', { t: stream, u: new Context().fromRows(rows) }), {
    message: /another context/,
  })
  await t.throwsAsync(showAs('t', 'excel' as Target, SCHEMAS), {
    message: /'sql', 'spark', 'dplyr', 'pandas', 'polars', 'pyspark', 'god', not 'excel'/,
  })
  await t.throwsAsync(run('t', { t: rows }, { signal: AbortSignal.abort(new Error('enough')) }), { message: 'enough' })
  t.throws(() => useEngine({} as never), { code })
})

test('the rows that a run copies are gone after it', async (t) => {
  const small = new Context({ memoryLimit: '16MB' })
  const big = { d: Float64Array.from({ length: 500_000 }, (_, at) => at + 0.5) }
  const given = { t: small.sql('select 1.5::double as d'), big }
  for (let round = 0; round < 8; round++) {
    t.deepEqual(await (await run('big then keep where matching(t, by [d])', given)).toArray(), [{ d: 1.5 }])
  }
  await t.throwsAsync(small.table('big').count(), { code: 'UNKNOWN_TABLE' })
})

test.serial('without onAssumption, an assumption is a warning', async (t) => {
  const warned = once(process, 'warning')
  await run('t then add [x] as 1 by [g]', { t: rows })
  t.like((await warned)[0], { code: 'DUNNART_ASSUMPTION' })
})

test('pipe applies steps to a stream, among its other methods', async (t) => {
  const piped = stream.filter(col('d').gt(1)).pipe('sort [v] descending then take 2').select('d')
  t.deepEqual(await valuesOf(piped, 'd'), [4, 3])
  t.deepEqual(await valuesOf(piped.pipe('sort [d]'), 'd'), [3, 4])
  t.is(await ctx.sql`select * from ${piped} join ${stream} using (d)`.count(), 2)
})

test('pipe parses at once, and checks when the stream runs', async (t) => {
  t.throws(() => stream.pipe('sort by [d]'), { code: 'SYNTAX', message: /\n1 \| sort by \[d\]\n {2}\| {6}\^\^$/ })
  const piped = ctx.readParquet('absent.parquet').pipe('sort [nothing]')
  await t.throwsAsync(piped.count(), { code: 'FILE_NOT_FOUND' })
  await t.throwsAsync(stream.pipe('sort [nothing]').schema(), { code: 'UNKNOWN_COLUMN' })
})

test('pipe sees the columns that a table has at each run, however it is stored', async (t) => {
  const own = new Context()
  const piped = own.table('T').pipe('drop_missing [a]')
  await own.execute('create table t as select 1 as a, 2 as b')
  t.deepEqual(await piped.toArray(), [{ a: 1, b: 2 }])
  const kept = await own.sql("select 'x' as a, 3 as c").compute()
  own.register('t', kept)
  t.deepEqual(await piped.toArray(), [{ a: 'x', c: 3 }])
  await own.execute('create or replace view t as select 4 as d')
  await t.throwsAsync(piped.count(), { code: 'UNKNOWN_COLUMN' })
  await own.execute('drop view t')
  await t.throwsAsync(piped.count(), { code: 'UNKNOWN_TABLE' })
  kept.dispose()
  await t.throwsAsync(kept.pipe('take 1').count(), { code: 'CLOSED' })
})

test('pipe finds other tables among those given, or in the context', async (t) => {
  ctx.register('shop.labels', tables.labels!)
  const assumptions: unknown[] = []
  const piped = stream.pipe(
    'keep where matching(shop.labels) then add_rows extra',
    { extra: rows.slice(0, 1) },
    {
      onAssumption: (assumption) => assumptions.push(assumption),
    },
  )
  t.deepEqual(await valuesOf(piped, 'd'), [2, 4, 1])
  t.is(await piped.count(), 3)
  t.is(assumptions.length, 1)
  await t.throwsAsync(stream.pipe('join nowhere').count(), { code: 'UNKNOWN_TABLE', message: /Pass it among/ })
})

test('the language is loaded only when it is used', (t) => {
  const script = `
    const loaded = () => Object.keys(require.cache).some((path) => /dist.pipeline/.test(path))
    const stream = new (require('dunnart').Context)().sql('select 1 as x')
    const before = loaded()
    stream.pipe('take 1')
    console.log(before, loaded(), typeof require('dunnart/pipeline').run)`
  t.is(
    execFileSync(process.execPath, ['--eval', script], { encoding: 'utf8', env: { NO_COLOR: '1' } }),
    'false true function\n',
  )
})

test('a sort runs only where its order shows, and once', async (t) => {
  const sorts = async (text: string) => (await stream.pipe(text, tables).explain()).match(/\b(Sort|TopK)\b/g) ?? []
  t.deepEqual(await sorts('sort [d] then keep where [v] > 1 then pick [g] then take 2'), ['TopK'])
  t.deepEqual(await sorts('sort [d] then sort [v]'), ['Sort'])
  t.deepEqual(await sorts('sort [d] then summarize [n] as row_count()'), [])
  t.deepEqual(await sorts('drop_duplicates then join labels by [g]'), [])
  t.deepEqual(
    await sorts('lengthen [d, v] then keep where matching(labels, by [g]) then summarize [n] as total([value])'),
    [],
  )
  t.deepEqual(await sorts('summarize [n] as row_count() by [g] then sort [n] then take 1'), ['TopK'])
  t.deepEqual(await sorts('sort [d] then add [x] as running_total([v]) then add [y] as previous([x])'), ['Sort'])
  t.is(
    await stream.pipe('keep where [d] > 1 then sort [v] descending then take 2').explain(),
    await stream.filter(col('d').gt(1)).topK('v', 2, true).explain(),
  )
})

test('rows that tie keep their order, over many batches', async (t) => {
  const many = ctx.sql('select range as n, range % 3 as k, range % 2 as g from range(60000)')
  t.deepEqual(await valuesOf(many.pipe('sort [k] then take_last 2'), 'n'), [59996, 59999])
  t.deepEqual(await valuesOf(many.pipe('sort [k] descending then take 2'), 'n'), [2, 5])
  t.deepEqual(await valuesOf(many.pipe('sort [k] then take_last 1 by [g]'), 'n'), [59996, 59999])
  t.deepEqual(await valuesOf(many.pipe('sort [k] then take 50000 then take_last 1 by [g]'), 'n'), [29996, 29999])
  t.deepEqual(await valuesOf(many.pipe('sort [k] then summarize [l] as last([n]) by [g]'), 'l'), [59996, 59999])
  t.deepEqual(await valuesOf(many.pipe('sort [g] then sort [k] then add [p] as previous([n]) then take 3'), 'p'), [
    null,
    0,
    6,
  ])
})

test('the columns that a pipeline makes for itself never meet those of a table', async (t) => {
  const table = [2, 1].map((n) => ({ n, _order1: 'a', _order_1: 'b', _place: 'c' }))
  const answer = await run('t then sort [n] then add [n] as 0 - [n] then take_last 1', { t: table })
  t.deepEqual(answer.toArray(), [{ ...table[0], n: -2 }])
})

test('the longest pipeline runs', async (t) => {
  const steps = Array.from({ length: 200 }, (_, at) => (at % 2 ? 'add [d] as [d] + 1' : 'sort [d] descending'))
  t.deepEqual(await valuesOf(stream.pipe(steps.join(' then ')), 'd'), [105, 104, 103, 102, 101])
})

test('SQL has a CTE for the source and for each step', async (t) => {
  const text = 'depot.stock then sort [qty] descending then take 2'
  t.is(
    await showAs(text, 'spark', SCHEMAS),
    [
      'WITH step0 AS (SELECT * FROM `depot`.`stock`),',
      '     step1 AS (SELECT * FROM step0 ORDER BY `qty` DESC),',
      '     step2 AS (SELECT * FROM step1 LIMIT 2)',
      'SELECT * FROM step2',
    ].join('\n'),
  )
  t.regex(await showAs(text, 'sql', tables), /FROM "depot"\."stock"\),\n.* ORDER BY "qty" DESC NULLS LAST\)/)
  t.regex(await showAs('a.b.c', 'spark', { 'a.b.c': [{ x: 1, y: null }] }), /FROM `a`\.`b`\.`c`/)
})

test('each dialect of SQL has its own spellings', async (t) => {
  const spellings = [
    ['odd then pick [a.b, tick`s, say "hi"]', '"a.b", "tick`s", "say ""hi"""', '`a.b`, `tick``s`, `say "hi"`'],
    ['t then add [x] as "a\\b"', "'a\\b'", "'a\\\\b'"],
    ['odd then pick all_but [then]', '* EXCLUDE ("then")', '* EXCEPT (`then`)'],
    ['t then widen name [g], value [v] by [d] giving [a]', 'error(', 'raise_error('],
    ['depot.stock then add [x] as weekday([due])', 'isodow("due")', 'extract(DAYOFWEEK_ISO FROM `due`)'],
    ['t then sort [d] then add [x] as latest([v])', 'last_value("v" IGNORE NULLS)', 'last_value(`v`, true)'],
    ['t then sort [d] then add [x] as rolling(median([v]), 2)', 'median("v") OVER', 'percentile(`v`, 0.5) OVER'],
    ['t then summarize [x] as join_rows([g], "-")', `string_agg("g", '-')`, "array_join(collect_list(`g`), '-')"],
    ['t then keep where [g] starts "5%"', `LIKE '5\\%%'`, "LIKE '5\\\\%%'"],
    ['t then add [x] as remainder([v], 3)', '(("v" % 3) + 3) % 3', '((`v` % 3) + 3) % 3'],
  ] as const
  for (const [text, ...parts] of spellings) {
    for (const [at, target] of (['sql', 'spark'] as const).entries()) {
      const sql = await showAs(text, target, SCHEMAS)
      t.true(sql.includes(parts[at]!), sql)
    }
  }
  const open = 't then widen name [g], value [v] by [d]'
  t.regex(await showAs(open, 'sql', SCHEMAS), /PIVOT/)
  await t.throwsAsync(showAs(open, 'spark', SCHEMAS), { code: 'UNSUPPORTED', message: /^not built yet: .*giving/ })
})

test('a remainder neither overflows nor loses digits', async (t) => {
  const numbers = ctx.sql(`from (values
    (1999999999, 2000000000, 0.1::double, 1.25), (-8, 3, -2.5, -0.75), (8, -3, 1e-20, 3.00), (-6, -3, null, null)) as v(a, b, x, m)`)
  const values = `[c] as remainder([a], 2000000000), [r] as remainder([a], [b]), [x] as remainder([x], 360),
    [m] as remainder([m], -1)`
  const answer = await numbers.pipe(`add ${values}`).collect()
  t.deepEqual(answer.column('c'), [1999999999, 1999999992, 8, 1999999994])
  t.deepEqual(answer.column('r'), [1999999999, 1, -1, 0])
  t.deepEqual(answer.column('x'), [0.1, 357.5, 1e-20, null])
  t.deepEqual(answer.column('m'), ['-0.75', '-0.75', '0.00', null])
})

test('the median of decimals interpolates past their places', async (t) => {
  const prices = ctx.sql('from (values (0.1), (0.4)) as v(p)')
  t.deepEqual(await valuesOf(prices.pipe('summarize [m] as median([p])'), 'm'), [0.25])
  t.deepEqual(await valuesOf(prices.pipe('sort [p] then add [m] as rolling(median([p]), 2)'), 'm'), [null, 0.25])
})

test('a pattern stacks thousands of columns', async (t) => {
  const cells = Array.from({ length: 2000 }, (_, at) => ({
    site: `a|${at % 7}`,
    year: `${1000 + at}`,
    value: at || null,
  }))
  const wide = [{ _labels: 1, ...Object.fromEntries(cells.map(({ site, year, value }) => [`${site}_${year}`, value])) }]
  const long = await run('wide then lengthen all_but [_labels] as name "{site}_{year}" then sort [year]', { wide })
  t.deepEqual(
    long.toArray(),
    cells.map((cell) => ({ _labels: 1, ...cell })),
  )
})

test('a printout refuses names that its library would misread', async (t) => {
  const refused = (text: string, target: Target, message: RegExp) =>
    t.throwsAsync(showAs(text, target, { 'a.b': { n: 'INT' }, a_b: { n: 'INT' } }), { code: 'UNSUPPORTED', message })
  await refused('a.b then add_rows a_b', 'pandas', /both be the variable `a_b`/)
  await refused('a.b then keep where matching(a_b, by [n])', 'polars', /both be the variable `a_b`/)
  await refused('a_b then add [.by] as [n]', 'dplyr', /dplyr takes `.by`/)
  await refused('a_b then add [*] as [n]', 'polars', /Polars takes `\*`/)
})

test('the printouts are chains in the idiom of each library', async (t) => {
  const text = 'depot.stock then keep where [qty] > 1 then add [sum] as [qty] * [price] then take 2'
  const printed = (target: Target) => showAs(text, target, { 'depot.stock': { qty: 'int', price: 'double' } })
  const python = (imports: string, ...lines: string[]) => `${imports}\n\n(\n    ${lines.join('\n    .')}\n)`
  t.is(
    await printed('dplyr'),
    'library(dplyr)\n\ndepot.stock |>\n  filter(qty > 1) |>\n  mutate(sum = qty * price) |>\n  slice_head(n = 2)',
  )
  t.is(
    await printed('pandas'),
    python(
      'import pandas as pd',
      'depot_stock.astype({"qty": "Int64", "price": "Float64"})',
      'loc[lambda d: d["qty"] > 1]',
      'assign(sum=lambda d: d["qty"] * d["price"])',
      'head(2)',
    ),
  )
  t.is(
    await printed('polars'),
    python(
      'import polars as pl',
      'depot_stock',
      'filter(pl.col("qty") > 1)',
      'with_columns(sum=pl.col("qty") * pl.col("price"))',
      'head(2)',
    ),
  )
  t.is(
    await printed('pyspark'),
    python(
      'from pyspark.sql import Window, functions as F',
      'spark.table("depot.stock")',
      'filter(F.col("qty") > 1)',
      'withColumns({"sum": F.col("qty") * F.col("price")})',
      'limit(2)',
    ),
  )
  await t.throwsAsync(showAs('t then add [*] as 1', 'polars', SCHEMAS), { code: 'UNSUPPORTED' })
})

test('the canonical text has a step a line, and only the parentheses that matter', async (t) => {
  const text =
    't# all\nthen keep where((([ v ])+007)*2>1)or(not[g]is(missing))then sort[d]missing last then join labels by[g]unmatched"this"'
  t.is(
    await showAs(text, 'god', SCHEMAS),
    't\n  then keep where ([v] + 7) * 2 > 1 or not [g] is (missing)\n  then sort [d]\n  then join labels by [g]',
  )
})

test('showSteps draws the columns after each step, as far as the pipeline checks', async (t) => {
  const text = 't then add [v] as [v] > 1 then join labels then summarize [n] as row_count() by [label] then sort [m]'
  const lines = (await showSteps(text, SCHEMAS)).split('\n')
  t.deepEqual(lines.slice(0, 10), [
    't',
    '    d (number), g (text), v (number)',
    'then add [v] as [v] > 1',
    '    d (number), g (text), +v (truth)',
    'then join labels',
    '    d (number), g (text), v (truth), +label (text)',
    '    assumption: rows are matched on the names that both tables have: g. To say so, write `by [g]`',
    'then summarize [n] as row_count() by [label]',
    '    label (text), +n (number), -d, -g, -v',
    'illegal: no column is named `m`. Did you mean `n`? The table has: label, n',
  ])
  t.regex(await showSteps('t then take 1 then take = 2', SCHEMAS), /^then take 1\n.*\nillegal: `=`/m)
})

test('the drawing in SVG keeps names as text', async (t) => {
  const svg = await showSteps('t then add [<script>&"] as 1 then pick [nope]', SCHEMAS, { format: 'svg' })
  t.deepEqual(new Set(svg.match(/(?<=<)\w+/g)), new Set(['svg', 'title', 'rect', 'line', 'circle', 'text']))
  t.true(svg.includes('>&#60;script&#62;&#38;&#34;</text>'))
  t.regex(svg, /illegal: no column is named `nope`/)
})

async function remoteWithTable(t: { teardown(cleanup: () => unknown): void }) {
  const remote = connectDuckDb(':memory:')
  t.teardown(async () => {
    useEngine()
    await remote.close()
  })
  await remote.executeNative('create schema shop; create table shop.orders as select range::int as id from range(4)')
  return remote
}

const LAST = 'shop.orders then sort [id] descending then take 1'

test.serial('useEngine sends later pipelines to a connection, and gives the one before', async (t) => {
  const remote = await remoteWithTable(t)
  t.is(useEngine(remote, 'sql'), undefined)
  const answer = await run(LAST)
  t.true(answer instanceof Table)
  t.deepEqual(answer.toArray(), [{ id: 3 }])
  t.regex(await showAs(LAST, 'dplyr'), /arrange\(desc\(id\)\)/)
  await t.throwsAsync(run('shop.nothing'), { code: 'UNKNOWN_TABLE', message: /Pass it among the tables/ })
  t.throws(() => useEngine(remote, 'spark'), { code: 'INVALID_ARGUMENT' })
  t.is(useEngine(), remote)
  await t.throwsAsync(run(LAST), { code: 'UNKNOWN_TABLE' })
})

test.serial('an engine of your own is asked for a schema, and then for one query', async (t) => {
  const { engine } = await remoteWithTable(t)
  const asked: string[] = []
  useEngine({
    name: 'mine',
    dialect: 'duckdb',
    describe: (sql, signal) => (asked.push('describe'), engine.describe(sql, signal)),
    query: (sql, signal) => (asked.push(sql), engine.query(sql, signal)),
  })
  t.deepEqual((await run(LAST)).toArray(), [{ id: 3 }])
  t.is(asked.length, 2)
  t.regex(asked[1]!, /FROM "shop"\."orders".* LIMIT 1/s)
})

test.serial('a remote stream picks its engine, and gives a remote stream', async (t) => {
  const remote = await remoteWithTable(t)
  const answer = await run<DataStream>('mine then join shop.orders by [id] then sort [id]', {
    mine: remote.table('shop.orders').filter(col('id').gt(2)),
  })
  t.true(answer instanceof DataStream)
  await remote.executeNative('insert into shop.orders values (9)')
  t.deepEqual(await answer.toArray(), [{ id: 3 }, { id: 9 }])
  t.deepEqual(await remote.table('shop.orders').pipe('sort [id] then take_last 1').toArray(), [{ id: 9 }])
  await t.throwsAsync(remote.table('mine').count(), { code: 'UNKNOWN_TABLE' })
})

test.serial('local and remote tables are never mixed', async (t) => {
  const remote = await remoteWithTable(t)
  const [text, orders] = ['ids then join shop.orders by [id]', remote.table('shop.orders')]
  const refusal = { code: 'UNSUPPORTED', message: /never moved/ }
  await t.throwsAsync(run(text, { ids: [{ id: 1 }], 'shop.orders': orders }), refusal)
  await t.throwsAsync(run(text, { ids: ctx.sql('select 1 as id'), 'shop.orders': orders }), refusal)
  t.throws(() => stream.pipe('add_rows orders', { orders }), refusal)
  useEngine(remote)
  await t.throwsAsync(run(text, { ids: [{ id: 1 }] }), refusal)
  t.deepEqual((await run('ids then take 1', { ids: [{ id: 1 }] })).toArray(), [{ id: 1 }])
})
