// Text that could be meant in two ways: it is read as it stands, and the run warns.

import { setImmediate as tick } from 'node:timers/promises'
import test from 'ava'

import { context, queryError, tuples, withFiles } from './support/fixtures.mjs'

const ctx = context()
const warnings = []
process.removeAllListeners('warning').on('warning', ({ code, message }) => {
  if (code === 'DUNNART_DOUBTFUL_INPUT') warnings.push(message)
})

/** What `use` gives of a new file, and the warnings of that file without its name. */
const read = (text, options, use = tuples) =>
  withFiles({ 'a.csv': text }, async (path) => {
    const [name, rows] = [path('a.csv'), await use(ctx.readCsv(path('a.csv'), options))]
    await tick()
    const own = warnings.filter((warning) => warning.startsWith(name))
    return { rows, told: own.map((warning) => warning.slice(name.length)).join('\n') }
  })
const columnOf = (name) => async (stream) => (await stream.select(name).collect()).column(name)

test("a spreadsheet's empty rows are left out, and other rows of nulls are kept", async (t) => {
  const plain = 'a,b\n1,2\n,\n3,4\n,\n'
  for (const text of [
    plain.replaceAll('\n', '\r\n'),
    plain.replaceAll(',', ';'),
    `\uFEFF${plain}`,
    `Title\n\n${plain}`,
  ]) {
    const { rows, told } = await read(text, {}, columnOf('a'))
    t.deepEqual(rows, [1, 3])
    t.regex(told, /^:[35]: lines of nothing but separators are left out: .*`skipEmptyRows` to false$/)
    t.deepEqual(await read(text, { skipEmptyRows: false }, columnOf('a')), { rows: [1, null, 3, null], told: '' })
  }
  const { rows, told } = await read(plain, {}, columnOf('a'))
  t.deepEqual(rows, [1, null, 3, null])
  t.regex(told, /^:3: lines of nothing but separators are read as rows of nulls: .*`skipEmptyRows` to true$/)
  t.deepEqual(await read(plain, { skipEmptyRows: true }, columnOf('a')), { rows: [1, 3], told: '' })
  t.deepEqual(await read('a,b,c\n1,2,3\n,\n,,,,\n'), { rows: [[1, 2, 3]], told: '' })
})

test('a value that alone makes a column text is named', async (t) => {
  for (const [text, line, value] of [
    ['k,v\nx,kg\na,1.5\nb,2\n', 2, 'kg'],
    ['k,v\na,1\nb,n/a\nc,2\n', 3, 'n/a'],
    ['k,v\na,2024-03-13\nb,2024-03-14\nc,2024-02-30\n', 4, '2024-02-30'],
    [`k,v\n${'a,1\n'.repeat(100_000)}b,#DIV/0!\n`, 100_002, '#DIV/0!'],
  ]) {
    const { told } = await read(text, {}, (stream) => stream.max('v'))
    t.true(told.startsWith(`:${line}: column "v" is read as text because of "${value}"`), told)
  }
})

test('so it is if the query fails for it, but not if the column is unused, declared or plainly text', async (t) => {
  const text = 'k,v\na,1\nb,NA\nc,2\n'
  const failing = (stream) => t.throwsAsync(stream.sum('v'), queryError('TYPE_MISMATCH'))
  t.regex((await read(text, {}, failing)).told, /because of "NA"/)
  t.is((await read(text, {}, columnOf('k'))).told, '')
  t.is((await read(text, { types: { v: 'VARCHAR' } })).told, '')
  t.deepEqual(await read(text, { nullValues: 'NA' }, columnOf('v')), { rows: [1, null, 2], told: '' })
  for (const values of ['12 34 007', '1 2 a b c', 'yes no maybe', '1.2.10 1.3.11', 'x'])
    t.is((await read(`k,v\n${values.replaceAll(/(\S+) ?/g, '1,$1\n')}`)).told, '', values)
})

test('a row of totals, years of two digits and a column that starts late are named', async (t) => {
  t.regex((await read('item,n\nA,1\nB,2\nTotal,3\n')).told, /^:4: the row that starts with "Total" is read as data/)
  t.is((await read('sex,n\nTotal,3\nF,1\nTotal,4\n')).told, '')
  t.regex(
    (await read('k,v\n1,3/13/24\n2,13-Mar-24\n')).told,
    /^:2: .* "3\/13\/24" has a year of two digits: set `dateOrder`/,
  )
  const late = `k,v\n${`${'x'.repeat(1000)},\n`.repeat(9000)}x,9\n`
  t.regex((await read(late, {}, columnOf('v'))).told, /^:9002: column "v" is read as text, as it was empty until "9"/)
})

test('a key of JSON in another letter case than its column is named', async (t) => {
  const stream = ctx.readJson(Buffer.from('{"Name":"x"}'), { schema: { name: 'VARCHAR' } })
  t.deepEqual(await tuples(stream), [[null]])
  await tick()
  t.true(warnings.includes('<stream>:1: key "Name" is not read as column "name", as letter case counts in JSON'))
})

test('a string among the numbers of JSON is named', async (t) => {
  const prices = ctx.readJson(Buffer.from('{"price":19.9}\n{"price":"n/a"}\n{"price":100}'))
  t.deepEqual(await tuples(prices), [['19.9'], ['"n/a"'], ['100']])
  await tick()
  t.regex(warnings.join('\n'), /^<stream>:2: column "price" is read as text because of the string "n\/a" among/m)
})
