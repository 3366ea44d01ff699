// What each SQL type becomes in rows, JSON and Arrow.

import { inspect } from 'node:util'

import * as arrow from 'apache-arrow'
import test from 'ava'

import { context, inFolder, queryError, runNode, tuples, writeParquet } from './support/fixtures.mjs'

const ctx = context()
const valueOf = async (sql, options) => (await ctx.sql(`select ${sql} as v`).toArray(options))[0].v

const CASES = [
  ['null', null],
  ['true', true],
  ['(-128)::tinyint', -128],
  ['255::utinyint', 255],
  ['(-32768)::smallint', -32768],
  ['65535::usmallint', 65535],
  ['(-2147483648)::integer', -2147483648],
  ['4294967295::uinteger', 4294967295],
  ['4294967295::bigint', 4294967295],
  ['(-4294967297)::bigint', -4294967297],
  ['9007199254740992::bigint', 2 ** 53],
  ['(-9007199254740992)::hugeint', -(2 ** 53)],
  ['2147483648::ubigint', 2147483648],
  ['5::integer', 5, { int64: 'bigint' }],
  ['18446744073709551615::ubigint', 2n ** 64n - 1n, { int64: 'bigint' }],
  ["'-18446744073709551617'::hugeint", -(2n ** 64n) - 1n, { int64: 'bigint' }],
  ['0.5::float', 0.5],
  ["'nan'::double", NaN],
  ['1.50', '1.50'],
  ['-0.05', '-0.05'],
  ['0::decimal(5, 3)', '0.000'],
  ['7::decimal(5, 0)', '7'],
  ["'-1234567890123456789012345678.0123456789'::decimal(38, 10)", '-1234567890123456789012345678.0123456789'],
  ['0.07', 0.07, { decimal: 'number' }],
  ["'0.3'::decimal(38, 30)", 0.3, { decimal: 'number' }],
  ["date '2024-02-29'", '2024-02-29'],
  ["date '1969-12-31'", '1969-12-31'],
  ["date '0001-01-01'", '0001-01-01'],
  ["date '9999-12-31' + 1", '+010000-01-01'],
  ["date '2024-02-29'", new Date('2024-02-29T00:00:00Z'), { timestamp: 'date' }],
  ["time '23:59:59.00025'", '23:59:59.00025'],
  ["timestamp '2024-03-01 10:00:00'", '2024-03-01T10:00:00'],
  ["timestamp '1969-12-31 23:59:59.999999'", '1969-12-31T23:59:59.999999'],
  ["timestamp '9999-12-31 23:59:59.999999'", '9999-12-31T23:59:59.999999'],
  ["timestamp '0001-01-01 00:00:00.000001'", '0001-01-01T00:00:00.000001'],
  ["timestamptz '2024-03-01 10:00:00.5+02'", '2024-03-01T08:00:00.5Z'],
  ["timestamp '1969-12-31 23:59:59.9999'", new Date(-1), { timestamp: 'date' }],
  ["interval '14 months 3 days 04:05:06.5'", 'P1Y2M3DT4H5M6.5S'],
  ["interval '1 month' - interval '1 day' - interval '250 milliseconds'", 'P1M-1DT-0.25S'],
  ["interval '0 days'", 'PT0S'],
  ["''", ''],
  ["'naïve 🐭'", 'naïve 🐭'],
  ["'ab'::blob", new Uint8Array([97, 98])],
  ['[[1, null], [], null]', [[1, null], [], null]],
  ["{'price': 1.50, 'tags': ['a']}", { price: '1.50', tags: ['a'] }],
]

for (const [sql, expected, options] of CASES) {
  test(`${sql} ${options ? inspect(options) : 'by default'}`, async (t) =>
    t.deepEqual(await valueOf(sql, options), expected))
}

test('an integer beyond 2^53 is an error that names the column and the option', async (t) => {
  for (const sql of ['9007199254740993', '-9007199254740993', '18446744073709551615::ubigint', '[9007199254740993]']) {
    const error = await t.throwsAsync(valueOf(sql), queryError('OVERFLOW', /column "v"/))
    t.regex(error.hint, /int64: 'bigint'/)
  }
})

test('a null is no error, whatever lies in its slot', async (t) => {
  const sql = 'select nullif(x, 9007199254740993) from (values (1), (9007199254740993)) t(x)'
  t.deepEqual(await tuples(ctx.sql(sql)), [[1], [null]])
})

test('rows, JSON and Arrow can each deliver large values exactly', async (t) => {
  const stream = ctx.sql(`select cast(9007199254740993 as bigint) as i,
    cast('12345678901234567.89' as decimal(20, 2)) as d, timestamp '2024-03-01 10:00:00.123456' as ts`)
  const [d, ts] = ['12345678901234567.89', '2024-03-01T10:00:00.123456']
  t.deepEqual(await stream.toArray({ int64: 'bigint' }), [{ i: 9007199254740993n, d, ts }])
  t.is(await stream.toJson(), `[{"i":9007199254740993,"d":"${d}","ts":"${ts}"}]`)
  const table = await stream.toArrow()
  t.is(table.getChild('i').get(0), 9007199254740993n)
  t.is(String(table.getChild('d').get(0)), '1234567890123456789')
  t.is(table.getChild('ts').data[0].values[0], BigInt(Date.UTC(2024, 2, 1, 10)) * 1000n + 123456n)
})

test('dates agree with the calendar of Date', async (t) => {
  const rows = await tuples(
    ctx.sql("select range, date '1970-01-01' + range::integer from range(-800000, 3000000, 97)"),
  )
  t.is(rows.length, 39176)
  t.deepEqual(
    rows.filter(([days, text]) => text !== new Date(days * 86_400_000).toISOString().split('T')[0]),
    [],
  )
})

test('text is intact where ASCII and other rows mix', async (t) => {
  const sql = "select case when range % 1000 = 999 then 'é' else 'row ' end || range as s from range(50000)"
  const expected = Array.from({ length: 50000 }, (_, n) => (n % 1000 === 999 ? 'é' : 'row ') + n)
  t.deepEqual((await ctx.sql(sql).collect()).column('s'), expected)
})

test('JSON spells out floats that are not finite, and binary as base64', async (t) => {
  const sql = `select 'nan'::double as a, '-inf'::double as b, 'hi'::blob as c, [1, null] as d, 'say "x"' as "e\\"`
  t.deepEqual(JSON.parse(await ctx.sql(sql).toJson()), [
    { a: 'NaN', b: '-Infinity', c: 'aGk=', d: [1, null], 'e\\': 'say "x"' },
  ])
  t.is(await ctx.sql('from range(0)').toJson(), '[]')
  t.is(await ctx.sql('from range(2)').toJson(), '[{"range":0},{"range":1}]')
})

test('any column name is just a name', async (t) => {
  const [row] = await ctx
    .sql(`select {'__proto__': 1} as "__proto__", 2 as constructor, 3 as "}); throw 1 //"""`)
    .toArray()
  t.is(Object.getPrototypeOf(row), Object.prototype)
  t.is(JSON.stringify(row), '{"__proto__":{"__proto__":1},"constructor":2,"}); throw 1 //\\"":3}')
})

test('duplicate column names get suffixes', async (t) => {
  t.deepEqual(await ctx.sql('select 1 as a, 2 as a, 3 as a').toArray(), [{ a: 1, a_1: 2, a_2: 3 }])
  t.deepEqual(await tuples(ctx.sql('select 1 as a, 2 as a, 3 as a_1')), [[1, 2, 3]])
})

test('rows are made where code may not be made from strings', async (t) => {
  const script = `new (require('dunnart').Context)().sql('select 1 as "__proto__"').toArray()
    .then((rows) => console.log(JSON.stringify(rows)))`
  t.is((await runNode(script, ['--disallow-code-generation-from-strings'])).stdout, '[{"__proto__":1}]\n')
})

test('maps are arrays of entries', (t) =>
  inFolder(async (path) => {
    const stream = ctx.readParquet(await writeParquet(path('m.parquet'), "values (map {'a': 1, 'b': null}), (null)"))
    t.deepEqual(await tuples(stream), [
      [
        [
          { key: 'a', value: 1 },
          { key: 'b', value: null },
        ],
      ],
      [null],
    ])
    t.deepEqual((await stream.toArrow()).getChildAt(0).get(0).toJSON(), { a: 1, b: null })
  }))

test('Arrow has the standard types, and survives IPC', async (t) => {
  const stream = ctx.sql(`select range as n, range % 2 = 0 as even, nullif(range % 3, 0)::varchar as s, [range] as xs,
    {'x': range::double} as p, 1.50 as d, date '1970-01-02' as day, null::integer as nothing from range(100000)`)
  const table = await stream.toArrow()
  t.true(table instanceof arrow.Table)
  t.deepEqual(
    table.schema.fields.map((field) => String(field.type)),
    ['Int64', 'Bool', 'Utf8', 'List<Int64>', 'Struct<{x:Float64}>', 'Decimal[3e+2]', 'Date32<DAY>', 'Int32'],
  )
  const copy = arrow.tableFromIPC(arrow.tableToIPC(table))
  t.is(copy.numRows, 100000)
  const { n, even, s, xs, p, day, nothing } = copy.get(99998)
  t.deepEqual([n, even, s, [...xs], p.x, day, nothing], [99998n, true, '2', [99998n], 99998, 86_400_000, null])
  t.is(copy.getChild('s').nullCount, 33334)
})

test('an empty result keeps its schema', async (t) => {
  const table = await ctx.sql("select range as n, 'x' as s from range(0)").collect()
  t.like(table, {
    numRows: 0,
    schema: [
      { name: 'n', type: 'BIGINT' },
      { name: 's', type: 'VARCHAR' },
    ],
  })
  t.deepEqual(table.toArray(), [])
  t.deepEqual(table.toArrow().schema.names, ['n', 's'])
})

test("writing to a result's buffers changes neither a stored table nor another column", async (t) => {
  const sql = 'select range + 0.5::double as x, range + 5000000000 as n, range::varchar as s from range(3000)'
  const dataset = await ctx.sql(sql).compute()
  const before = await dataset.toArray()
  for (const data of (await dataset.toArrow()).data[0].children) new Uint8Array(data.values.buffer).fill(0)
  t.deepEqual(await dataset.toArray(), before)

  const twice = await ctx.sql(`select x, x as y, s, s as z from (${sql})`).toArrow()
  twice.getChild('x').set(0, -1)
  twice.getChild('s').set(0, '!')
  t.deepEqual([twice.getChild('y').get(0), twice.getChild('z').get(0)], [0.5, '0'])
})

test('a table gives a column by name', async (t) => {
  const table = await ctx.sql('select range as n from range(3)').collect()
  t.deepEqual(table.column('n', { int64: 'bigint' }), [0n, 1n, 2n])
  t.throws(() => table.column('m'), queryError('UNKNOWN_COLUMN'))
  t.throws(() => table.toArray({ decimal: 'float' }), queryError('INVALID_ARGUMENT', /'string', 'number'/))
})

test('a table prints as a grid', async (t) => {
  const table = await ctx.sql("from (values (1, 'two\nlines'), (9007199254740993, null)) t(id, note)").collect()
  t.deepEqual(inspect(table).split('\n'), [
    'Table: 2 rows, 2 columns',
    '┌──────────────────┬────────────┐',
    '│               id │ note       │',
    '│           BIGINT │ VARCHAR    │',
    '├──────────────────┼────────────┤',
    '│                1 │ two\\nlines │',
    '│ 9007199254740993 │ null       │',
    '└──────────────────┴────────────┘',
  ])
  t.regex(inspect(await ctx.sql('from range(2000)').collect()), /19 │\n.*\n… and 1,980 more rows$/)
  t.is(inspect(await ctx.execute('drop table if exists t')), 'Table: 0 rows, 0 columns')
})

test('parameters keep their values', async (t) => {
  const params = [
    null,
    true,
    7,
    0.1,
    1e300,
    NaN,
    2n ** 63n - 1n,
    "it's; --",
    new Date(1),
    new Uint8Array([0, 255]),
    [1, null],
  ]
  const sql = `select ${params.map((_, index) => `$${index + 1}`)}`
  const [row] = await tuples(ctx.sql(sql, params), { int64: 'bigint', decimal: 'number', timestamp: 'date' })
  t.deepEqual(row, params)
})

test('a number binds as the literal that it prints as', async (t) => {
  t.deepEqual(await tuples(ctx.sql('select ? + ? = ?', [0.1, 0.2, 0.3])), [[true]])
})

test('a parameter keeps its value, or is refused', async (t) => {
  t.deepEqual(await tuples(ctx.sql('select ? = 1152921504606846976, ?', [2 ** 60, [1n, 2, null]])), [
    [true, [1, 2, null]],
  ])
  for (const mixed of [
    ['01', 2],
    [2n ** 53n + 1n, NaN],
    [[1], ['1']],
    [true, 2],
  ]) {
    t.throws(() => ctx.sql('select ?', [mixed]), queryError('INVALID_ARGUMENT', /mixes/))
  }
})

test('parameters are copied when they are given', async (t) => {
  const list = [1, 2]
  const stream = ctx.sql('select $1', [list])
  list.push(3)
  t.deepEqual(await tuples(stream), [[[1, 2]]])
})

test('a value that SQL cannot hold is refused at once', (t) => {
  for (const value of [undefined, {}, new Date(NaN), () => 1, '\ud800', new Float64Array(1), [undefined]]) {
    t.throws(() => ctx.sql('select $1', [value]), queryError('INVALID_ARGUMENT', /parameter \$1/))
  }
  const cycle = []
  cycle.push(cycle)
  t.throws(() => ctx.sql('select $1', [cycle]), queryError('LIMIT_EXCEEDED'))
})
