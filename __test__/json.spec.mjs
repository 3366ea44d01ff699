// Reading JSON: layouts, types, and bad input.

import test from 'ava'

import { context, queryError, tuples } from './support/fixtures.mjs'

const ctx = context()
const read = (text, options) => ctx.readJson(Buffer.from(text), options)
const lines = (values) => values.map((value) => `{"v":${value}}\n`).join('')
const types = async (stream) => (await stream.schema()).map(({ type }) => type)

test('every layout gives the same rows', async (t) => {
  const rows = [
    { a: 1, b: 'x]},{"' },
    { a: 2, b: '\\' },
  ]
  const [first, second] = rows.map((row) => JSON.stringify(row))
  const layouts = {
    newline_delimited: [`${first}\n${second}`, `\uFEFF\r\n${first}\r\n \t\r\n\uFEFF${second}\r\n\r\n`],
    array: [JSON.stringify(rows), `\n ${JSON.stringify(rows, null, 2)}\n\n`, `[\n${first},\n${second},\n]`],
    unstructured: [first + second, rows.map((row) => JSON.stringify(row, null, '\t')).join('\n')],
  }
  for (const [format, texts] of Object.entries(layouts)) {
    for (const text of texts) {
      t.deepEqual(await read(text).toArray(), rows, text)
      t.deepEqual(await read(text, { format }).toArray(), rows, text)
      t.like(await ctx.sniffJson(Buffer.from(text)), { format, records: true, encoding: 'UTF-8', compression: null })
    }
  }
  t.deepEqual(await read(JSON.stringify(rows[0], null, 2)).toArray(), [rows[0]])
  for (const empty of ['', '\n', '[]', ' [\n] '])
    for (const options of [{}, { format: 'array' }]) t.deepEqual(await read(empty, options).toArray(), [])
})

test('records that are not objects make one column', async (t) => {
  t.deepEqual(await read('[1, null, 3]').toArray(), [{ json: 1 }, { json: null }, { json: 3 }])
  t.deepEqual(await tuples(read('[1,2]\n[3]\n')), [[[1, 2]], [[3]]])
  t.deepEqual(await tuples(read('{"a":1}\n', { records: false })), [[{ a: 1 }]])
  t.deepEqual(await tuples(read('{"a":1}\nnull\n{}\n')), [[1], [null], [null]])
  await t.throwsAsync(read('{"a":1}\n5\n').count(), queryError('CONVERSION', /^<stream>:2: expected an object/))
})

test('a column gets the narrowest type that loses nothing', async (t) => {
  const cases = [
    [['true', 'null', 'false'], 'BOOLEAN', ['true', null, 'false']],
    [['1', '-9223372036854775808'], 'BIGINT', ['1', '-9223372036854775808']],
    [['1', '18446744073709551617'], 'HUGEINT', ['1', '18446744073709551617']],
    [['1', '2.5', '-1E+2', 'NaN', '-Infinity'], 'DOUBLE', ['1.0', '2.5', '-100.0', 'nan', '-inf']],
    [['0.5', '9007199254740993'], 'VARCHAR', ['0.5', '9007199254740993']],
    [[`1${'0'.repeat(40)}1`, '1e999'], 'VARCHAR', [`1${'0'.repeat(40)}1`, '1e999']],
    [['"2024-02-29"'], 'DATE', ['2024-02-29']],
    [['"2024-03-01"', '"2024-03-01T10:00:00.5"'], 'TIMESTAMP', ['2024-03-01 00:00:00', '2024-03-01 10:00:00.5']],
    [['"2024-03-01T10:00:00.123456789"'], 'TIMESTAMP_NS', ['2024-03-01 10:00:00.123456789']],
    [['"2024-03-01T10:00:00+02:00"'], 'TIMESTAMP WITH TIME ZONE', ['2024-03-01 08:00:00+00']],
    [['"2024-03-01"', '""'], 'VARCHAR', ['2024-03-01', '']],
    [['"2023-02-29"'], 'VARCHAR', ['2023-02-29']],
    [['"01/02/2024"', '"13 Mar 2024"'], 'VARCHAR', ['01/02/2024', '13 Mar 2024']],
    [['"007"', '"12"'], 'VARCHAR', ['007', '12']],
    [['1', '"1"', '[ 1, {"a b": null} ]', 'null'], 'VARCHAR', ['1', '"1"', '[1,{"a b":null}]', null]],
    [['null'], 'VARCHAR', [null]],
  ]
  for (const [values, type, texts] of cases) {
    const stream = read(lines(values))
    t.deepEqual(await types(stream), [type], values.join())
    const shown = await tuples(stream.withColumnsSql('v::varchar as text').select('text'))
    t.deepEqual(shown.flat(), texts, values.join())
  }
})

test('nulls stay at their own depth', async (t) => {
  const stream = read('{"s":{"a":null},"xs":[]}\n{"s":null,"xs":null}\n{"s":{"a":5},"xs":[null,[{"b":1.5}]]}\n{"s":{}}')
  t.deepEqual(await types(stream), ['STRUCT(a BIGINT)', 'STRUCT(b DOUBLE)[][]'])
  t.deepEqual(await tuples(stream), [
    [{ a: null }, []],
    [null, null],
    [{ a: 5 }, [null, [{ b: 1.5 }]]],
    [{ a: null }, null],
  ])
})

test('escapes, and keys that repeat or differ only in spelling, are as JSON.parse has them', async (t) => {
  const text = String.raw`{"a":"\"\\\/\b\f\n\r\t\u0000\u00e9\ud834\udd1e","\u0062":1,"s":{"k":"x","k":2},"b":2,"B":3,"":4}`
  t.deepEqual(await read(text).toArray(), [JSON.parse(text)])
})

test('objects whose keys are data are maps', async (t) => {
  const users = Array.from({ length: 40_000 }, (_, i) => `{"u${i}":{"n":0},"all":{"n":1},"u${i}":{"n":${i}}}`)
  const stream = read(lines(users))
  t.deepEqual(await types(stream), ['MAP(VARCHAR, STRUCT(n BIGINT))'])
  const totals = await tuples(stream.aggSql(`sum(cardinality(v)) as n, max(v['u39999'].n) as last`))
  t.deepEqual(totals, [[80_000, 39_999]])
  t.deepEqual(await types(read(users.join('\n'))), ['MAP(VARCHAR, STRUCT(n BIGINT))'])
  const wide = JSON.stringify(Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`c${i}`, i])))
  t.is((await types(read(`${wide}\n${wide}`))).length, 5000)
})

test('rare members keep their rows, and too many nulls for them are refused at once', async (t) => {
  const items = Array.from({ length: 60 }, (_, at) => (at % 7 ? { [`k${at % 10}`]: { n: at, s: [`${at}`] } } : null))
  const filled = (item) => item && { ...Object.fromEntries([...'0123456789'].map((key) => [`k${key}`, null])), ...item }
  t.deepEqual(await read(JSON.stringify({ items })).toArray(), [{ items: items.map(filled) }])

  const many = Array.from({ length: 30_000 }, (_, at) => ({ [`k${at % 150}`]: { [`j${Math.floor(at / 200)}`]: 1 } }))
  const stream = (options) => context({ memoryLimit: '256MB' }).readJson(Buffer.from(JSON.stringify({ many })), options)
  const error = await t.throwsAsync(stream().collect(), queryError('OUT_OF_MEMORY'))
  t.regex(error.hint, /mapInferenceThreshold/)
  t.deepEqual(await tuples(stream({ mapInferenceThreshold: 10 }).withColumnsSql('len(many) as n').select('n')), [
    [30_000],
  ])
})

test('a schema chooses keys and types', async (t) => {
  const text =
    '{"id":"7","p":12345678901234567.89,"t":"x","j":"x","o":{"a":[1],"z":0},"m":{"1":true},"x":0}\n{"t":[ 1 ]}'
  const schema = { p: 'DECIMAL(19,2)', id: 'SMALLINT', t: 'VARCHAR', j: 'JSON', o: 'STRUCT(a INT[])', no: 'DATE' }
  t.deepEqual(await tuples(read(text, { schema })), [
    ['12345678901234567.89', 7, 'x', '"x"', { a: [1] }, null],
    [null, null, '[1]', null, null, null],
  ])
  t.deepEqual(await tuples(read(lines(['1.0', '-1e3', '250e-1']), { schema: { v: 'INT' } })), [[1], [-1000], [25]])
  for (const keys of ['{"1":0,"01":0}', '{"":0}'])
    await t.throwsAsync(read(lines([keys]), { schema: { v: 'MAP(INT, INT)' } }).toArray(), queryError('CONVERSION'))
  t.deepEqual(await types(read('{"a":1,"b":2}', { types: { a: 'DOUBLE' } })), ['DOUBLE', 'BIGINT'])
  t.deepEqual(await tuples(read('{"a":{"b":[1]}}', { maximumDepth: 2 })), [[{ b: '[1]' }]])
  t.deepEqual(await tuples(read('{"d":"13/03/2024"}', { dateFormat: '%d/%m/%Y' })), [['2024-03-13']])
  await t.throwsAsync(
    read('{"o":{"a":[1]}}\n{"o":{"a":[2,1.5]}}', { schema }).toArray(),
    queryError('CONVERSION', '<stream>:2: cannot read "1.5" at key "o.a[]" as INTEGER'),
  )
})

test("a declared instant with no offset is in the context's time zone, in CSV too", async (t) => {
  const berlin = context({ timeZone: 'Europe/Berlin' })
  const [values, schema] = [
    ['2024-07-01 12:00:00', '2024-01-01T12:00:00', '2024-07-01T12:00:00Z'],
    { v: 'TIMESTAMPTZ' },
  ]
  const streams = [
    berlin.readJson(Buffer.from(lines(values.map((value) => `"${value}"`))), { schema }),
    berlin.readCsv(Buffer.from(['v', ...values].join('\n')), { schema }),
  ]
  const expected = [Date.UTC(2024, 6, 1, 10), Date.UTC(2024, 0, 1, 11), Date.UTC(2024, 6, 1, 12)]
  for (const stream of streams)
    t.deepEqual((await tuples(stream.withColumnsSql('epoch_ms(v) as ms').select('ms'))).flat(), expected)
})

test('malformed JSON is an error with its line, even in a value that is not read', async (t) => {
  const values = ['01', '1.', '-', '1e', '+1', 'tru', 'nulll', "'a'", '"a', '"\t"', '"\\x"', '"\\u12"', '"\\ud800"']
  for (const value of [...values, '', '[1,]', '[1 2]', '[1}', '{"a"}', '{a:1}', '{"a":1,}', '1,', '{"a":{"b":[}}']) {
    const records = ['{"id":1,"v":1}', `{"id":2,"v":${value}}`, '{"id":3,"v":1}']
    for (const text of [records.join('\n'), `[${records.join(',\n')}]`]) {
      const stream = read(text, { schema: { id: 'BIGINT' } })
      await t.throwsAsync(stream.toArray(), queryError('CORRUPT_FILE', /^<stream>:2: malformed JSON: expected/), text)
    }
  }
  for (const text of ['[{"a":1},\n{"a":2}', '[{"a":1},\n{"a":2},\n', '[{"a":1}\n{"a":2}]', '{\n "a":1\n'])
    await t.throwsAsync(read(text).count(), queryError('CORRUPT_FILE', /^<stream>:2: /), text)
  await t.throwsAsync(read('a,b\n1,2\n').schema(), queryError('CORRUPT_FILE', /^<stream>:1: .*found "a,b"/))
})

test('a stray line before a document is the error, and not the columns that it hides', async (t) => {
  const document = JSON.stringify([{ id: 1, tags: ['a'] }], null, 2)
  for (const text of [`// exported today\n${document}`, `\`\`\`json\n${document}\n\`\`\``])
    await t.throwsAsync(read(text).select('id').toArray(), queryError('CORRUPT_FILE', /^<stream>:1: malformed JSON/))
})

test('bad rows are dropped only on request, and reported whichever columns are read', async (t) => {
  const text = '{"a":1}\n{"a":2,"lost":\n{"a":"x"}\n7\n{"a":5} oops\n{"a":6}\n'
  const [stream, skipped] = [read(text, { ignoreErrors: true, types: { a: 'BIGINT' } }), []]
  const onSkippedRows = ({ count, rows }) => skipped.push([count, rows.map((row) => row.line)])
  t.deepEqual(await stream.toArray({ onSkippedRows }), [{ a: 1 }, { a: 6 }])
  t.is(await stream.count({ onSkippedRows }), 2)
  const oneLine = JSON.stringify(Array.from({ length: 1000 }, (_, a) => ({ a: a % 10 ? a : 'x' })))
  const tiny = context({}, { batchRows: 2 })
  await tiny.readJson(Buffer.from(oneLine), { ignoreErrors: true, schema: { a: 'INT' } }).count({ onSkippedRows })
  t.deepEqual(skipped, [
    [4, [2, 3, 4, 5]],
    [4, [2, 3, 4, 5]],
    [100, Array(100).fill(1)],
  ])
})

test('input past a limit is refused', async (t) => {
  const nested = (depth) => `{"v":${'['.repeat(depth)}${']'.repeat(depth)}}`
  t.deepEqual(await types(read(nested(1023))), [`VARCHAR${'[]'.repeat(31)}`])
  t.is((await read(nested(1023)).toArray()).length, 1)
  for (const depth of [1024, 1_000_000])
    await t.throwsAsync(read(nested(depth)).count(), queryError('LIMIT_EXCEEDED', /more than 1024 levels/))
  const long = `{"v":"${'x'.repeat(33 << 20)}"}`
  for (const text of [long, `[${long}]`])
    await t.throwsAsync(read(text).count(), queryError('LIMIT_EXCEEDED', /longer than 32 MiB/))
  const keys = Array.from({ length: 17_000 }, (_, i) => `{"k${i}":1}`).join('\n')
  await t.throwsAsync(read(keys, { records: true }).count(), queryError('LIMIT_EXCEEDED', /more than 16384 keys/))
})
