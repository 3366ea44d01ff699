// What is written reads back equal, here and in DuckDB.

import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { tableFromIPC } from 'apache-arrow'
import test from 'ava'

import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { allBut, asText, COLUMNS, everyType } from './support/every-type.mjs'
import { context, inFolder, queryError, tuples } from './support/fixtures.mjs'

const duckdb = await DuckDB.open(1)
const ctx = context({}, { batchRows: 300 })

const declared = (names) => `columns = {id: 'BIGINT', ${names.map((name) => `${name}: '${COLUMNS[name][0]}'`)}}`

/** Runs `sql` in both engines, and expects what DuckDB gives for `original`. */
async function bothGive(t, sql, original, theirs = sql) {
  const expected = await duckdb.run(original)
  t.deepEqual(await ctx.sql(sql).toArray(), expected)
  t.deepEqual(await duckdb.run(theirs), expected)
}

// With few rows values are stored plainly, and with many in dictionaries.
for (const [rows, compression] of [
  [13, 'zstd'],
  ...['none', 'snappy', 'gzip', 'zstd', 'lz4', 'brotli'].map((name) => [700, name]),
]) {
  test(`Parquet keeps every type: ${rows} rows, ${compression}`, (t) =>
    inFolder(async (path) => {
      await ctx.sql(everyType(rows)).writeParquet(path('a.parquet'), { compression, rowGroupSize: 500 })
      const file = `'${path('a.parquet')}'`
      await bothGive(t, asText(file), asText(`(${everyType(rows)})`))
      const { columns } = await duckdb.answer(`select * replace (huge::decimal(38, 0) as huge) from (${everyType(0)})`)
      t.deepEqual((await duckdb.answer(`from ${file} limit 0`)).columns, columns)
      t.deepEqual(
        await ctx.sql(`select * exclude (huge) from ${file}`).schema(),
        await ctx.sql(everyType(0, allBut('huge'))).schema(),
      )
    }))
}

for (const [name, compression] of [
  ['a.arrow', 'none'],
  ['a.feather', 'lz4'],
  ['a.arrows', 'zstd'],
]) {
  test(`Arrow keeps every type: ${name}, ${compression}`, (t) =>
    inFolder(async (path) => {
      await ctx.sql(everyType(700)).writeArrow(path(name), { compression })
      t.deepEqual(await ctx.sql(asText(`'${path(name)}'`)).toArray(), await duckdb.run(asText(`(${everyType(700)})`)))
    }))
}

test('apache-arrow reads both forms of Arrow', (t) =>
  inFolder(async (path) => {
    for (const name of ['a.arrow', 'a.arrows']) {
      await ctx.sql("select i::int as i, 'x' || i as s from range(70000) t(i)").writeArrow(path(name))
      const table = tableFromIPC(readFileSync(path(name)))
      t.deepEqual([table.batches.length, table.get(69_999).toJSON()], [2, { i: 69_999, s: 'x69999' }])
      t.is(readFileSync(path(name)).subarray(0, 6).toString() === 'ARROW1', name === 'a.arrow')
    }
  }))

for (const name of ['a.csv', 'a.tsv.gz', 'a.csv.zst']) {
  test(`CSV keeps every type: ${name}`, (t) =>
    inFolder(async (path) => {
      await ctx.sql(everyType(700)).writeCsv(path(name))
      const read = (options) => asText(`read_csv('${path(name)}', all_varchar = true${options})`)
      await bothGive(t, read(''), asText(`(${everyType(700)})`), read(', allow_quoted_nulls = false'))
    }))
}

for (const [name, array] of [
  ['a.ndjson', false],
  ['a.json', true],
  ['a.json.gz', true],
  ['a.jsonl.zst', false],
]) {
  test(`JSON keeps every type: ${name}`, (t) =>
    inFolder(async (path) => {
      await ctx.sql(everyType(700)).writeJson(path(name), { array })
      // DuckDB reads a long number by way of a double.
      const theirs = allBut('huge', 'medium', 'large', 'bytes')
      t.deepEqual(
        await duckdb.run(asText(`read_json('${path(name)}', ${declared(theirs)})`, theirs)),
        await duckdb.run(asText(`(${everyType(700)})`, theirs)),
      )
    }))
}

for (const format of ['csv', 'json', 'parquet', 'arrow']) {
  test(`COPY FROM fills a table with what COPY TO wrote: ${format}`, (t) =>
    inFolder(async (path) => {
      // Text is read only within the years 1 to 9999.
      const [own, names] = [context(), ['csv', 'json'].includes(format) ? allBut('far') : allBut()]
      await own.execute(`create table a as ${everyType(40, names)}; create table b as from a limit 0`)
      await own.execute(`copy a to $1 (format ${format}); copy b from $1 (format ${format})`, [path('data')])
      t.deepEqual(await own.sql(asText('b', names)).toArray(), await duckdb.run(asText(`(${everyType(40)})`, names)))
    }))
}

test('Parquet of many pages and runs reads back', (t) =>
  inFolder(async (path) => {
    const rows = `select i, i * 2654435761 % 1000003 as scattered, i // 1000 as runs, (i % 5000) * 1000003 as sparse,
      case when i // 700 % 2 = 0 then i / 7 end as gaps, i % 3 = 0 as third, 'row ' || i as text,
      case when i % 11 > 0 then range(i % 4) end as xs from range(150000) t(i)`
    await ctx.sql(rows).writeParquet(path('a.parquet'))
    const file = `from '${path('a.parquet')}'`
    const difference = `select count(*)::int as n from ((${file} except all ${rows}) union all (${rows} except all ${file}))`
    await bothGive(t, difference, 'select 0 as n')
    const chunks = await duckdb.run(`select path_in_schema as name, row_group_num_rows::int as size
      from parquet_metadata('${path('a.parquet')}') where row_group_id = 0 and encodings like '%DICTIONARY%'`)
    t.deepEqual(
      chunks,
      ['runs', 'sparse', 'xs, list, element'].map((name) => ({ name, size: 131_072 })),
    )
  }))

test('statistics bound the values, and are left out where there is NaN', (t) =>
  inFolder(async (path) => {
    const file = path('a.parquet')
    await ctx.execute(`copy (from (values (1::double, 0::double, 1::uinteger, 'a${'é'.repeat(40)}', -5), ('nan', 0, 4294967295,
      '${'z'.repeat(70)}', null), (1, 0, 2, 'm', 3)) t(x, zero, u, s, n)) to '${file}'`)
    const { rows } = await duckdb.answer(
      `select stats_min_value, stats_max_value, stats_null_count::int from parquet_metadata('${file}')`,
    )
    t.deepEqual(rows, [
      [null, null, 0],
      ['-0.0', '0.0', 0],
      ['1', '4294967295', 0],
      [`a${'é'.repeat(31)}`, `${'z'.repeat(63)}{`, 0],
      ['-5', '3', 1],
    ])
    await bothGive(t, `select count(*)::int as n from '${file}' where x > 5`, 'select 1 as n')
  }))

test('what a format cannot hold is refused by name', (t) =>
  inFolder(async (path) => {
    const huge = `'${10n ** 38n}'::hugeint`
    for (const [value, name] of [
      [huge, 'a.parquet'],
      [`[{x: ${huge}}]`, 'a.arrow'],
      ['-interval 1 day', 'a.parquet'],
      ['[interval 1 microsecond]', 'a.parquet'],
    ]) {
      const copy = ctx.execute(`copy (select ${value} as odd) to '${path(name)}'`)
      await t.throwsAsync(copy, queryError('CONVERSION', /column "odd"/))
    }
  }))

async function textOf(sql, options, name = 'a.csv') {
  return await inFolder(async (path) => {
    await ctx.sql(sql)[name.includes('json') ? 'writeJson' : 'writeCsv'](path(name), options)
    return (name.endsWith('.gz') ? gunzipSync(readFileSync(path(name))) : readFileSync(path(name))).toString()
  })
}

test('CSV tells empty text from null', async (t) => {
  const rows = "from (values (1, ''), (2, null), (3, 'NULL')) t(id, s)"
  t.is(await textOf(rows), 'id,s\n1,""\n2,\n3,NULL\n')
  t.is(await textOf(rows, {}, 'a.csv.gz'), 'id,s\n1,""\n2,\n3,NULL\n')
  t.is(await textOf(rows, { nullValue: 'NULL', hasHeader: false }), '1,""\n2,NULL\n3,"NULL"\n')
  t.is(await textOf("from (values ('a;b'), (null), ('')) t(s)"), 's\n"a;b"\n\n""\n')
})

test('the options of CSV', async (t) => {
  const row = `select 1.5 as n, 'a"\\b' as "s;", date '2024-03-01' as d, timestamp '2024-03-01 09:30' as m`
  t.is(
    await textOf(row, { sep: ';', escape: '\\', newLine: '\r\n', dateFormat: '%d;%m', timestampFormat: '%H:%M' }),
    'n;"s;";d;m\r\n1.5;"a\\"\\\\b";"01;03";09:30\r\n',
  )
  t.is(await textOf('select 1.5 as n, 2 as m', { sep: '.' }), 'n.m\n"1.5".2\n')
  t.is(await textOf('select 1 as n, 2 as m', { forceQuote: 'm', quote: "'" }), "n,m\n1,'2'\n")
  t.is(await textOf('select 1 as n, null as m', { forceQuote: '*' }), 'n,m\n"1",\n')
})

test('spreadsheetSafe keeps formulas as text, and numbers as numbers', async (t) => {
  const rows = `select -1 as "=n", unnest(['=1+1', '+x', '-x', '@x', e'\\tx', ' =x', 'a;=x', 'a=b']) as s`
  const cells = ['=1+1', '+x', '-x', '@x', '\tx', ' =x'].map((text) => `"'${text}"`).concat('"a;=x"', 'a=b')
  t.is(await textOf(rows, { spreadsheetSafe: true }), `"'=n",s\n${cells.map((cell) => `-1,${cell}\n`).join('')}`)
  t.regex(await textOf(rows), /^=n,s\n-1,=1\+1\n/)
})

test('JSON has numbers as numbers, and an array that parses however many groups it has', async (t) => {
  const row = "select 1.50 as d, 2::double as f, 'nan'::double as n, map {1: 'a'} as m, 9007199254740993 as i"
  t.is(await textOf(row, {}, 'a.json'), '{"d":1.50,"f":2.0,"n":"NaN","m":{"1":"a"},"i":9007199254740993}\n')
  t.deepEqual(JSON.parse(await textOf('from range(0)', { array: true }, 'a.json')), [])
  t.deepEqual(
    JSON.parse(await textOf('from range(70000)', { array: true }, 'a.json.gz')),
    Array.from({ length: 70_000 }, (_, range) => ({ range })),
  )
})

test('an empty result gives a file with its columns', (t) =>
  inFolder(async (path) => {
    const empty = ctx.sql("select 1 as n, 'a' as s where false")
    for (const [method, read] of [
      ['writeParquet', 'readParquet'],
      ['writeArrow', 'readArrow'],
      ['writeCsv', 'readCsv'],
    ]) {
      for (const options of [{}, { partitionBy: 's' }]) {
        const folder = path(method + Object.keys(options))
        t.is((await empty[method](folder, options)).numRows, 1)
        t.deepEqual(await tuples(ctx[read](folder).select('n', 's')), [])
      }
    }
    const { columns } = await duckdb.answer(`from '${path('writeParquet', '*.parquet')}'`)
    t.deepEqual(columns, await empty.schema())
  }))
