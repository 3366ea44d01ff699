import * as arrow from 'apache-arrow'
import test from 'ava'

import { context, queryError, runNode, tuples } from './support/fixtures.mjs'

const ctx = context()
const typesOf = async (stream) => Object.fromEntries((await stream.schema()).map(({ name, type }) => [name, type]))
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index))
/** More rows than are encoded at once. */
const LATE = 40_000
const late = (usual, last) => [...many(LATE, () => ({ x: usual })), { x: last }]

test('each kind of value has a type, and comes back as it went in', async (t) => {
  const row = {
    whole: -(2 ** 53 - 1),
    real: 0.1,
    text: 'żółć 😀',
    flag: true,
    at: new Date('1969-12-31T23:59:59.123Z'),
    bytes: Uint8Array.of(0, 255),
    list: [[1], [], null],
    struct: { a: 'x', b: { c: [false] } },
    none: null,
  }
  const blank = Object.fromEntries(Object.keys(row).map((name) => [name, null]))
  const stream = ctx.fromRows([{}, row, { whole: undefined }])
  t.deepEqual(await typesOf(stream), {
    whole: 'BIGINT',
    real: 'DOUBLE',
    text: 'VARCHAR',
    flag: 'BOOLEAN',
    at: 'TIMESTAMP WITH TIME ZONE',
    bytes: 'BLOB',
    list: 'BIGINT[][]',
    struct: 'STRUCT(a VARCHAR, b STRUCT(c BOOLEAN[]))',
    none: 'NULL',
  })
  t.deepEqual(await stream.toArray({ timestamp: 'date' }), [blank, row, blank])
})

test('bigints, Maps, typed arrays and odd numbers keep their values', async (t) => {
  const stream = ctx.fromRows([
    { long: -(2n ** 63n), huge: -(2n ** 100n), map: new Map([['k', 1.5]]), vector: Float32Array.of(0.5), odd: -0 },
    { long: 7, huge: 1, map: new Map(), vector: [2], odd: NaN },
  ])
  t.like(await typesOf(stream), { long: 'BIGINT', huge: 'HUGEINT', map: 'MAP(VARCHAR, DOUBLE)', vector: 'DOUBLE[]' })
  t.deepEqual(await tuples(stream, { int64: 'bigint' }), [
    [-(2n ** 63n), -(2n ** 100n), [{ key: 'k', value: 1.5 }], [0.5], -0],
    [7n, 1n, [], [2], NaN],
  ])
})

test('the last row has as much say in the types as the first', async (t) => {
  for (const [usual, last, type, first = usual] of [
    [1, 1.75, 'DOUBLE'],
    [null, 'a', 'VARCHAR'],
    [[], [{ a: 0.5 }], 'STRUCT(a DOUBLE)[]'],
    [{ a: 1 }, { a: null, b: true }, 'STRUCT(a BIGINT, b BOOLEAN)', { a: 1, b: null }],
  ]) {
    const stream = ctx.fromRows(late(usual, last))
    const rows = await stream.toArray()
    t.deepEqual([await typesOf(stream), rows[0].x, rows[LATE].x], [{ x: type }, first, last])
  }
  const rows = await ctx.fromRows([...many(LATE, (a) => ({ a })), { b: 'new', a: -1 }]).toArray()
  t.deepEqual(rows.slice(-2), [
    { a: LATE - 1, b: null },
    { a: -1, b: 'new' },
  ])
})

test('values that share no type are refused by row and column, near or far apart', (t) => {
  for (const [usual, last, path] of [
    [1, '1', 'x'],
    [new Date(0), '1970-01-01', 'x'],
    [true, 1, 'x'],
    [0.5, 2n ** 53n + 1n, 'x'],
    [{ tags: [1, 2] }, { tags: [3, 'four'] }, 'x.tags[]'],
    [[{ key: 'a', value: 1 }], new Map([['a', 1]]), 'x'],
  ]) {
    for (const row of [1, 8192, LATE]) {
      const rows = [...many(row, () => ({ x: usual })), { x: last }]
      const { message } = t.throws(() => ctx.fromRows(rows), queryError('TYPE_MISMATCH'))
      t.true(message.startsWith(`row ${row}, column "${path}"`), message)
    }
  }
})

test('what has no SQL value is refused', (t) => {
  const cycle = []
  cycle.push(cycle, cycle)
  for (const [x, code] of [
    [() => 1, 'TYPE_MISMATCH'],
    [new Set([1]), 'TYPE_MISMATCH'],
    [new Map([[null, 1]]), 'TYPE_MISMATCH'],
    [new Date(NaN), 'CONVERSION'],
    ['\ud83d', 'CONVERSION'],
    [2n ** 127n, 'OVERFLOW'],
    [cycle, 'LIMIT_EXCEEDED'],
  ]) {
    t.throws(() => ctx.fromRows([{ x: null }, { x }]), queryError(code, /^row 1, column "x/))
  }
  t.throws(() => ctx.fromRows([{ x: '\ud83d' }, { x: '\ude00' }]), queryError('CONVERSION'))
  t.throws(() => ctx.fromRows([{ x: 1 }, [2]]), queryError('INVALID_ARGUMENT', /row 1 must be an object/))
  t.throws(() => ctx.fromRows([]), queryError('INVALID_ARGUMENT', /no columns/))
})

test('objects whose keys are data are refused before they fill the memory', (t) => {
  for (const rowsPerKey of [1, 8]) {
    const rows = many(LATE, (row) => ({ counts: { [`key ${Math.floor(row / rowsPerKey)}`]: true } }))
    t.throws(() => ctx.fromRows(rows), queryError('LIMIT_EXCEEDED', /4096 different keys/))
  }
})

test('a schema gives the types and the order, and reads the text that rows are given as', async (t) => {
  const schema = {
    day: 'DATE',
    price: 'DECIMAL(9,2)',
    rate: 'DECIMAL(38,20)',
    at: 'TIMESTAMP',
    n: 'TINYINT',
    map: 'MAP(VARCHAR, INTEGER)',
    absent: 'DOUBLE',
  }
  const row = {
    n: 5,
    day: '2024-02-29',
    price: '1.50',
    at: '2024-03-01T10:00:00.123456',
    map: [{ key: 'a', value: 1 }],
  }
  const stream = ctx.fromRows([{ ...row, rate: 0.07 }], { schema })
  t.deepEqual(Object.entries(await typesOf(stream)), Object.entries(schema))
  t.deepEqual(await stream.toArray(), [{ ...row, rate: '0.07000000000000000000', absent: null }])
  t.deepEqual(await typesOf(ctx.fromRows([], { schema })), schema)
  t.is(await ctx.fromRows([], { schema }).count(), 0)
})

test('a schema never rounds, cuts or drops a value', (t) => {
  const entry = { key: 'a', value: 1 }
  for (const [x, type] of [
    [1.5, 'INTEGER'],
    [128, 'TINYINT'],
    [2n ** 53n + 1n, 'DOUBLE'],
    [1e300, 'FLOAT'],
    [1.005, 'DECIMAL(9,2)'],
    ['1.005', 'DECIMAL(9,2)'],
    ['1', 'INTEGER'],
    [1, 'VARCHAR'],
    ['2024-02-30', 'DATE'],
    ['2024-03-01T10:00:00', 'DATE'],
    [new Date(1), 'DATE'],
    ['2024-03-01T10:00:00+02:00', 'TIMESTAMP'],
    ['2024-03-01 10:00:00', 'TIME'],
    ['2024-03-01T10:00:00.1234567', 'TIMESTAMP'],
    [{ a: 1, b: 2 }, 'STRUCT(a INTEGER)'],
    [[entry, entry], 'MAP(VARCHAR, INTEGER)'],
  ]) {
    const load = () => ctx.fromRows([{}, { x }], { schema: { x: type } })
    t.throws(load, queryError('TYPE_MISMATCH', /^row 1, column "x/), type)
  }
  t.throws(() => ctx.fromRows([{ y: 1 }], { schema: { x: 'INT' } }), queryError('TYPE_MISMATCH', /row 0, column "y"/))
})

test('columns are typed arrays, arrays or Arrow vectors, copied when given', async (t) => {
  const columns = {
    small: Int16Array.of(9, -1, 2).subarray(1),
    byte: Buffer.from([200, 0]),
    long: BigUint64Array.of(5n, 6n),
    float: Float32Array.of(0.5, NaN),
    text: ['a', undefined],
    vector: arrow.vectorFromArray([true]).concat(arrow.vectorFromArray([false])),
  }
  const stream = ctx.fromColumns(columns)
  columns.small.fill(0)
  columns.text[0] = 'b'
  t.deepEqual(Object.values(await typesOf(stream)), ['SMALLINT', 'UTINYINT', 'UBIGINT', 'FLOAT', 'VARCHAR', 'BOOLEAN'])
  t.deepEqual(await tuples(stream), [
    [-1, 200, 5, 0.5, 'a', true],
    [2, 0, 6, NaN, null, false],
  ])
  t.throws(() => ctx.fromColumns({ a: [1], b: [] }), queryError('INVALID_ARGUMENT', /"b" has 0 values/))
  t.throws(() => ctx.fromColumns({ a: 'text' }), queryError('INVALID_ARGUMENT'))
})

test('data counts against the memory limit', (t) => {
  const small = context({ memoryLimit: '1MB' })
  t.throws(() => small.fromColumns({ x: new Float64Array(200_000) }), queryError('OUT_OF_MEMORY'))
})

test('Arrow tables may be sliced, chunked, dictionary-coded and nested', async (t) => {
  const field = (name, type) => new arrow.Field(name, type, true)
  const item = new arrow.Struct([field('n', new arrow.Int32()), field('ok', new arrow.Bool())])
  const types = {
    id: new arrow.Int32(),
    flag: new arrow.Bool(),
    text: new arrow.Utf8(),
    large: new arrow.LargeUtf8(),
    view: new arrow.Utf8View(),
    coded: new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()),
    item,
    items: new arrow.List(field('item', item)),
    pair: new arrow.FixedSizeList(2, field('item', new arrow.Float64())),
  }
  const rows = many(50, (id) => {
    const unless = (period, value) => (id % period === 0 ? null : value)
    const one = { n: unless(4, id), ok: id % 3 === 0 }
    const text = 'é'.repeat(id % 11)
    const texts = { text: unless(3, text), large: unless(4, text), view: unless(5, text), coded: unless(6, text) }
    const nested = {
      item: unless(7, one),
      items: unless(
        5,
        many(id % 3, () => one),
      ),
      pair: [id, 0.5],
    }
    return { id: unless(9, id), flag: unless(5, id % 2 === 0), ...texts, ...nested }
  })
  const vector = ([name, type]) => [
    name,
    arrow.vectorFromArray(
      rows.map((row) => row[name]),
      type,
    ),
  ]
  const table = new arrow.Table(Object.fromEntries(Object.entries(types).map(vector)))
  const pieces = table.slice(3, 21).concat(table.slice(37, 38), table.slice(11))
  const expected = [...rows.slice(3, 21), rows[37], ...rows.slice(11)]
  t.deepEqual(await ctx.fromArrow(pieces).toArray(), expected)
  t.deepEqual(await ctx.fromArrow(arrow.tableFromIPC(arrow.tableToIPC(table))).toArray(), rows)
  t.deepEqual(await ctx.fromArrow(pieces.batches[0]).toArray(), rows.slice(3, 21))
  t.deepEqual(await typesOf(ctx.fromArrow(new arrow.Table(table.schema))), await typesOf(ctx.fromArrow(table)))
})

test('every type goes out and comes in again, as a Table and as Arrow', async (t) => {
  const stream = ctx.sql(
    `select 255::utinyint a, 18446744073709551615::ubigint b, 0.5::float c, -1.50 d, date '0001-02-03' e,
         time '10:00:00.000001' f, timestamp '2024-03-01 10:00:00.123456' g, '2024-03-01 10:00:00.123456789'::timestamp_ns h,
         timestamptz '2024-03-01 10:00:00+02' i, interval '1 month 2 days 3 seconds' j, 'a'::blob k, [{'x': [1]}, null] l,
         map(['a'], [1]) m, null::integer n from range(3)`,
  )
  const table = await stream.collect()
  for (const given of [table, table.toArrow()]) {
    const again = await context().fromArrow(given).collect()
    t.deepEqual([again.schema, again.toArray({ int64: 'bigint' })], [table.schema, table.toArray({ int64: 'bigint' })])
  }
})

test('malformed Arrow buffers are refused', (t) => {
  const text = (valueOffsets, data) => ({
    type: new arrow.Utf8(),
    length: 2,
    valueOffsets,
    data: Uint8Array.from(data),
  })
  const dictionary = arrow.vectorFromArray(['a'], new arrow.Utf8())
  const child = arrow.makeData({ type: new arrow.Int8(), data: Int8Array.of(1) })
  for (const parts of [
    text([0, 1, 9], [97, 98]),
    text([0, 2, 1], [97, 98]),
    text([-1, 0, 1], [97, 98]),
    text([0, 1], [97, 98]),
    text([0, 1, 2], [0xc3, 0xa9]),
    { type: new arrow.Int32(), length: 2, data: Int32Array.of(1) },
    { type: new arrow.Int8(), length: 9, data: new Int8Array(9), nullCount: 1, nullBitmap: Uint8Array.of(1) },
    { type: new arrow.Dictionary(dictionary.type, new arrow.Int8()), data: Int8Array.of(1), dictionary },
    { type: new arrow.List(new arrow.Field('item', child.type)), length: 1, valueOffsets: [0, 2], child },
  ]) {
    const x = new arrow.Vector([arrow.makeData(parts)])
    t.throws(() => ctx.fromColumns({ x }), queryError('INVALID_ARGUMENT', /column "x": malformed Arrow data/))
  }
  const nanos = arrow.makeData({ type: new arrow.TimestampNanosecond('UTC'), data: BigInt64Array.of(1n) })
  t.throws(() => ctx.fromColumns({ x: new arrow.Vector([nanos]) }), queryError('CONVERSION'))
})

test('taking data in does not load apache-arrow', async (t) => {
  const { stdout } = await runNode(`
    const ctx = new (require('dunnart').Context)()
    ctx.fromRows([{ a: 1 }]).collect().then((table) => ctx.fromArrow(table).count()).then((count) => {
      console.log(String(count), String(Object.keys(require.cache).some((path) => path.includes('apache-arrow'))))
    })`)
  t.is(stdout, '1 false\n')
})

const schema = { x: 'INTEGER' }

async function* feed(...items) {
  yield* items
}

test('an async iterable gives rows, arrays of rows, columns or tables', async (t) => {
  const table = arrow.tableFromArrays({ x: Int32Array.of(1, 2) })
  for (const stream of [
    ctx.fromRows(feed({ x: 1 }, [{ x: 2 }], [], { x: 3 }), { schema }),
    ctx.fromColumns(feed({ x: [1, 2] }, { x: Float64Array.of(3) }), { schema }),
    ctx.fromArrow(feed(table, await ctx.sql('select 3 as x').collect()), { schema }),
    ctx.fromArrow(ctx.sql('select range as x from range(1, 4)'), { schema }),
  ]) {
    t.deepEqual(await tuples(stream), [[1], [2], [3]])
  }
  t.throws(() => ctx.fromRows(feed()), queryError('INVALID_ARGUMENT', /needs a schema/))
})

test('a single row is not held back until others come', async (t) => {
  const source = (async function* () {
    yield { x: 1 }
    await new Promise(() => {})
  })()
  for await (const batch of ctx.fromRows(source, { schema })) return t.deepEqual(batch.toArray(), [{ x: 1 }])
})

test('an iterable is read once, even by a self-join, and a function gives each run a new one', async (t) => {
  const once = ctx.fromRows(feed({ x: 1 }, { x: 2 }), { schema })
  await once.schema()
  await once.explain()
  t.is(await once.join(once, { on: 'x' }).count(), 2)
  await t.throwsAsync(once.count(), queryError('CLOSED', /an earlier run has read it/))
  const afresh = ctx.fromRows(() => feed({ x: 1 }), { schema })
  t.deepEqual([await afresh.count(), await afresh.count()], [1, 1])
})

test("an iterable's throw is the cause, and its bad row is counted from the start", async (t) => {
  const cause = new Error('the line went down')
  const failing = async function* () {
    yield { x: 1 }
    throw cause
  }
  t.is((await t.throwsAsync(ctx.fromRows(failing, { schema }).toArray(), queryError('FUNCTION_FAILED'))).cause, cause)
  const odd = ctx.fromRows(feed([{ x: 1 }, { x: 2 }], [{ x: 3 }, { x: 0.5 }]), { schema })
  await t.throwsAsync(odd.toArray(), queryError('TYPE_MISMATCH', /row 3, column "x"/))
})

test('a row whose getter throws fails the run, wherever it stands among single rows', async (t) => {
  const cause = new Error('not loaded')
  const bad = {
    get x() {
      throw cause
    },
  }
  for (const rows of [feed(bad, { x: 1 }), feed({ x: 1 }, bad, { x: 3 })]) {
    t.is((await t.throwsAsync(ctx.fromRows(rows, { schema }).toArray(), queryError('FUNCTION_FAILED'))).cause, cause)
  }
})

test('an endless iterable is read only as far as it is wanted, and then closed', async (t) => {
  let [pulls, closes] = [0, 0]
  const endless = async function* () {
    try {
      for (; ; pulls++) yield { x: new Float64Array(10_000) }
    } finally {
      closes++
    }
  }
  const stream = context({ memoryLimit: '8MB' }).fromColumns(endless, { schema: { x: 'DOUBLE' } })
  t.is(await stream.limit(5).count(), 5)
  for await (const _ of stream) {
    await new Promise((resolve) => setTimeout(resolve, 100))
    break
  }
  await new Promise(setImmediate)
  t.is(closes, 2)
  t.true(pulls < 50, `${pulls} batches were pulled`)
})

test('a dataset is read again, in its own context only', async (t) => {
  const dataset = await ctx.sql('select 1 as x').compute()
  t.deepEqual(await ctx.readDataset(dataset).toArray(), [{ x: 1 }])
  t.throws(() => context().readDataset(dataset), queryError('INVALID_ARGUMENT', /another context/))
})

test('settings are read and changed by name', async (t) => {
  const own = context({ memoryLimit: '1MB' })
  const sorted = own.sql('select range * 1e0 from range(1000000) order by 1 desc')
  await t.throwsAsync(sorted.collect(), queryError('OUT_OF_MEMORY'))
  own.setConfig('memoryLimit', '1GB')
  own.setConfig('threads', 3)
  t.is((await sorted.collect()).numRows, 1_000_000)
  t.deepEqual([own.getConfig('memoryLimit'), own.getConfig('threads'), own.getConfig('optimize')], [1e9, 3, true])
  const top = sorted.limit(1)
  t.regex(await top.explain(), /TopK/)
  own.setConfig('optimize', false)
  t.notRegex(await top.explain(), /TopK/)
  t.throws(() => own.setConfig('speed', 11), queryError('INVALID_ARGUMENT'))
  t.throws(() => own.getConfig('speed'), queryError('INVALID_ARGUMENT'))
  t.throws(() => own.setConfig('threads', 0), queryError('INVALID_ARGUMENT'))
})

test('a declared column may be a getter', async (t) => {
  class Point {
    #x = 1
    y = 2
    get x() {
      return this.#x
    }
  }
  async function* points() {
    yield new Point()
    yield [new Point()]
  }
  const schema = { x: 'INTEGER', y: 'INTEGER' }
  t.deepEqual(await tuples(ctx.fromRows([new Point()], { schema })), [[1, 2]])
  t.deepEqual(
    await tuples(ctx.fromRows(points, { schema })),
    many(2, () => [1, 2]),
  )
})

test('a source or a function may fill the same objects again for each row', async (t) => {
  const row = { list: [0], bytes: Buffer.of(0), at: new Date(0) }
  const fill = (n) => ((row.list[0] = row.bytes[0] = n), row.at.setTime(n), row)
  async function* reused() {
    for (const n of [0, 1, 2]) yield fill(n)
  }
  const stream = ctx.fromRows(reused, { schema: { list: 'INTEGER[]', bytes: 'BLOB', at: 'TIMESTAMPTZ' } })
  t.deepEqual(
    await stream.toArray({ timestamp: 'date' }),
    many(3, (n) => ({ list: [n], bytes: Uint8Array.of(n), at: new Date(n) })),
  )

  const perRow = ({ range }) => fill(range).list
  const mapped = ctx.sql('from range(3)').withColumns({ list: { returns: 'INTEGER[]', perRow } })
  t.deepEqual(
    await tuples(mapped),
    many(3, (n) => [n, [n]]),
  )
})
