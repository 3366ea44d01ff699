// CSV as people save it: what is detected, and what is refused.

import test from 'ava'

import { context, inFolder, queryError, tuples } from './support/fixtures.mjs'

const ctx = context()
const read = (text, options) => ctx.readCsv(Buffer.from(text), options)
const column = async (values, options) => {
  const table = await read(`k|v\n${values.map((value) => `1|${value}\n`).join('')}`, options).collect()
  return [table.schema[1].type, ...table.toArray({ int64: 'bigint' }).map(({ v }) => v)]
}

const CLEAN = [
  { id: 1, name: 'Ann, A', price: 1.5, day: '2024-03-13' },
  { id: 2, name: 'Bo', price: 1200.25, day: '2024-03-01' },
]
const PLAIN = 'id,name,price,day\n1,"Ann, A",1.5,2024-03-13\n2,Bo,1200.25,2024-03-01\n'

for (const [name, text] of Object.entries({
  plain: PLAIN,
  'no last line break': PLAIN.trimEnd(),
  CRLF: PLAIN.replaceAll('\n', '\r\n'),
  CR: PLAIN.replaceAll('\n', '\r'),
  'a byte order mark': `\uFEFF${PLAIN}`,
  'blank lines': `\n${PLAIN.replaceAll('\n', '\n\n')}`,
  'a hundred blank lines first': `${'\n'.repeat(100)}${PLAIN}`,
  'a title': `Sales, March\n${PLAIN}`,
  'a title as a spreadsheet saves it': `Sales,,,\nPrinted,2024-04-01,,\n,,,\n${PLAIN}`,
  'a line that names the separator': 'sep=:\nid:name:price:day\n1:Ann, A:1.5:2024-03-13\n2:Bo:1200.25:2024-03-01',
  tabs: 'id\tname\tprice\tday\n1\tAnn, A\t1.5\t2024-03-13\n2\tBo\t1200.25\t2024-03-01\n',
  German: 'id;name;price;day\n1;Ann, A;1,5;13.03.2024\n2;Bo;1.200,25;01.03.2024\n',
  American: 'id,name,price,day\n1,"Ann, A",1.50,3/13/2024\n2,Bo,"1,200.25",3/1/2024\n',
  'named months': 'id,name,price,day\n1,"Ann, A",1.5,13-Mar-2024\n2,Bo,1200.25,"March 1, 2024"\n',
  padding: 'id, name, price, day\n1, "Ann, A", 1.5, 2024-03-13\n2, Bo , 1200.25, 2024-03-01\n',
  'single quotes': "id,name,price,day\n1,'Ann, A',1.5,2024-03-13\n2,'Bo',1200.25,2024-03-01\n",
  'a last separator on every line': PLAIN.replaceAll('\n', ',\n'),
  'a last separator on rows only': PLAIN.replaceAll(/(\d)\n/g, '$1,\n'),
  'an empty first column': PLAIN.replaceAll(/^(?=.)/gm, ','),
})) {
  test(`a file with ${name} gives the same rows`, async (t) => t.deepEqual(await read(text).toArray(), CLEAN))
}

test('what was detected can be seen', async (t) => {
  const found = await ctx.sniffCsv(Buffer.from('\uFEFFReport\n\nday;sum\n13.03.2024;1,5\n', 'utf16le'))
  t.like(found, { sep: ';', hasHeader: true, skip: 2, encoding: 'UTF-16LE', decimalSeparator: ',', dateOrder: 'dmy' })
  t.deepEqual(found.columns, [
    { name: 'day', type: 'DATE' },
    { name: 'sum', type: 'DOUBLE' },
  ])
})

test('types are the narrowest that lose nothing', async (t) => {
  t.deepEqual(await column(['TRUE', 'no', '']), ['BOOLEAN', true, false, null])
  t.deepEqual(await column(['-1', ' +2 ', '""']), ['BIGINT', -1n, 2n, null])
  t.deepEqual(await column(['9223372036854775808', '1']), ['HUGEINT', 2n ** 63n, 1n])
  t.deepEqual(await column(['1', '1e3', '.5', 'NaN']), ['DOUBLE', 1, 1000, 0.5, NaN])
  t.deepEqual(await column(['−1', '(2.50)', '1,000.5-', '４２']), ['DOUBLE', -1, -2.5, -1000.5, 42])
  t.deepEqual(await column(['1,234', '1,234,567']), ['BIGINT', 1234n, 1234567n])
  t.deepEqual(await column(['9:05', '1:00:01 PM']), ['TIME', '09:05:00', '13:00:01'])
  t.deepEqual(await column(['2024-02-29', '2024/3/1 10:00']), [
    'TIMESTAMP',
    '2024-02-29T00:00:00',
    '2024-03-01T10:00:00',
  ])
  t.deepEqual(await column(['2024-03-01 10:00:00.123456789']), ['TIMESTAMP_NS', '2024-03-01T10:00:00.123456789'])
  t.deepEqual(await column(['2024-03-01T10:00:00+01:30']), ['TIMESTAMP WITH TIME ZONE', '2024-03-01T08:30:00Z'])
  for (const values of [
    ['007', '7', '07'],
    ['+4930123456'],
    ['9007199254740993', '1.5'],
    ['1'.repeat(40)],
    ['2023-02-29'],
    ['2024-03-01 10:00:00', '2024-03-01 10:00:00Z'],
    ['13/01/2024', '01/13/2024'],
    ['NO'],
    ['(12)'],
  ])
    t.deepEqual(await column(values), ['VARCHAR', ...values])
})

test('a value that could be read two ways is an error, until something settles it', async (t) => {
  await t.throwsAsync(
    column(['01/02/2024']),
    queryError('CONVERSION', /:2: "01\/02\/2024" in column "v" could be day-first/),
  )
  await t.throwsAsync(column(['01/02/2024'], { types: { v: 'DATE' } }), queryError('CONVERSION', /day-first/))
  await t.throwsAsync(column(['12', '1,234']), queryError('CONVERSION', /:3: "1,234"/))
  await t.throwsAsync(read('k;v\n1;1.234\n').toArray(), queryError('CONVERSION', /"1.234"/))
  t.deepEqual(await column(['01/02/24'], { dateOrder: 'mdy' }), ['DATE', '2024-01-02'])
  t.deepEqual(await column(['2024.02'], { dateFormat: '%Y.%m', types: { v: 'DATE' } }), ['DATE', '2024-02-01'])
  t.deepEqual(await column(['1,234'], { decimalSeparator: ',' }), ['DOUBLE', 1.234])
  t.deepEqual(await tuples(read('a,b\n01/02/2024,13/02/2024\n')), [['2024-02-01', '2024-02-13']])
  t.deepEqual(await tuples(read('a,b\n1,01/02/2024\n').select('a')), [[1]])
  const late = read(`k,v\n${'1,01/02/2024\n'.repeat(100_000)}1,01/13/2024\n`)
  t.deepEqual(await tuples(late.limit(1)), [[1, '2024-01-02']])
})

test('declared types are checked, and decimals are exact', async (t) => {
  const as = (type, ...values) => column(values, { types: { v: type } })
  t.deepEqual(await as('DECIMAL(5,2)', '1.005', '-3', '2e1'), ['DECIMAL(5,2)', '1.01', '-3.00', '20.00'])
  t.deepEqual(await as('INTEGER', '007'), ['INTEGER', 7])
  // Just over halfway between two singles. The nearest double is exactly halfway, and would round down.
  t.deepEqual(await as('FLOAT', '1.00000005960464477539062500001'), ['FLOAT', 1 + 2 ** -23])
  await t.throwsAsync(as('FLOAT', '1e39'), queryError('CONVERSION'))
  t.deepEqual(await as('DATE', '2024-03-01', 'infinity'), ['DATE', '2024-03-01', 'infinity'])
  t.deepEqual(await as('TIMESTAMP', '-infinity', 'epoch'), ['TIMESTAMP', '-infinity', '1970-01-01T00:00:00'])
  t.deepEqual(await column(['2024-03-01', 'infinity']), ['VARCHAR', '2024-03-01', 'infinity'])
  await t.throwsAsync(
    as('TINYINT', '1', '128'),
    queryError('CONVERSION', '<stream>:3: cannot read "128" in column "v" as TINYINT'),
  )
  await t.throwsAsync(as('INTEGER', '1.5'), queryError('CONVERSION'))
  await t.throwsAsync(column(['1'], { types: { w: 'INT' } }), queryError('UNKNOWN_COLUMN'))
})

test('a bad value does not hide how the others of a declared type are spelt', async (t) => {
  const kept = async (type, rows) => {
    const stream = read(`k;v\n${rows}`, { types: { v: type }, ignoreErrors: true })
      .select('v')
      .distinct()
      .orderBy('v')
    let skipped
    const values = await tuples(stream, { onSkippedRows: ({ count }) => (skipped = count) })
    return [values.flat(), skipped]
  }
  t.deepEqual(await kept('DOUBLE', 'a;1.234\nb;zz\nc;2,5\n'), [[2.5, 1234], 1])
  t.deepEqual(await kept('DATE', 'a;zz\nb;13.02.2024\n'), [['2024-02-13'], 1])
  t.deepEqual(await kept('DOUBLE', `${'a;1\n'.repeat(100_000)}b;zz\nc;2,5\n`), [[1, 2.5], 1])
  t.deepEqual(await kept('INTEGER', `${'a;1\n'.repeat(100_000)}c;2,5\n`), [[1], 1])
  await t.throwsAsync(
    column(['1,5', 'zz'], { types: { v: 'DOUBLE' } }),
    queryError('CONVERSION', /:3: cannot read "zz"/),
  )
})

test('digits that fit a given format are a date', async (t) => {
  const options = { dateFormat: '%Y%m%d' }
  t.deepEqual(await column(['20240313'], options), ['DATE', '2024-03-13'])
  t.deepEqual(await column(['20240313', '20249999'], options), ['BIGINT', 20240313n, 20249999n])
  await t.throwsAsync(column(['1'], { dateFormat: '%Q' }), queryError('INVALID_ARGUMENT', /"%Q"/))
})

test('numbers are names if they are years in a row, or if we wrote them so', async (t) => {
  t.deepEqual(await read('country,2023,2024\nNZ,5,6\n').toArray(), [{ country: 'NZ', 2023: 5, 2024: 6 }])
  for (const text of [
    'Ann,1990,1995\nBo,1980,1985\n',
    'Ann,2000,1900\nBo,5,6\n',
    '7,2023,2024\n8,5,6\n',
    '"1",2\n"3",4\n',
  ])
    t.is(await read(text).count(), 2, text)
  await inFolder(async (path) => {
    for (const row of [{ 1: 5, 2: 6 }, { '01': 'x' }, { 'sep=x': 'y' }]) {
      await ctx.fromRows([row]).writeCsv(path('a.csv'))
      t.deepEqual(await ctx.readCsv(path('a.csv')).toArray(), [row])
    }
  })
})

test('columns are named by the header, the schema or their place', async (t) => {
  t.deepEqual(await read('1,x\n2,y\n').limit(1).toArray(), [{ column0: 1, column1: 'x' }])
  t.deepEqual(await read('1|x|\n').toArray(), [{ column0: 1, column1: 'x', column2: null }])
  t.deepEqual(await read('1|x|\n', { schema: ['a', 'b'] }).toArray(), [{ a: 1, b: 'x' }])
  t.deepEqual(await read('p,q\n', { schema: ['a', 'b'] }).toArray(), [{ a: 'p', b: 'q' }])
  t.deepEqual(await read('p,q\n1,2\n', { schema: ['a', 'b'], hasHeader: true }).toArray(), [{ a: 1, b: 2 }])
  const schema = { b: 'VARCHAR', a: 'DOUBLE' }
  t.deepEqual(await read('a,b\n1,2\n', { schema }).toArray(), [{ a: 1, b: '2' }])
  t.deepEqual(await read('1,2\n', { schema }).toArray(), [{ b: '1', a: 2 }])
  t.deepEqual(await read(',a,A\n0,1,2\n').toArray(), [{ column0: 0, a: 1, A_1: 2 }])
  t.deepEqual(await read('a,b\n').toArray(), [])
  t.deepEqual(await read('', { schema }).toArray(), [])
  await t.throwsAsync(read('').toArray(), queryError('CORRUPT_FILE', /is empty/))
})

test('only an unquoted field is null', async (t) => {
  const text = 'id,s\n1,""\n2,\n3,NULL\n4,"NULL"\n'
  t.deepEqual((await read(text).collect()).column('s'), ['', null, 'NULL', 'NULL'])
  t.deepEqual((await read(text, { nullValues: 'NULL' }).collect()).column('s'), ['', null, null, 'NULL'])
  t.deepEqual(await tuples(read('v\n1\n\n3\n')), [[1], [null], [3]])
  t.is(await read('a,b\n1,2\n,\n').count(), 2)
  t.is(await read('a,b\n1,2\n,\n', { skipEmptyRows: true }).count(), 1)
})

test('quotes, escapes and comments', async (t) => {
  t.deepEqual(await tuples(read('a,b\n5" disk,1\n7" disk,2\n').select('a')), [['5" disk'], ['7" disk']])
  t.deepEqual(await tuples(read('a,b\n"x \\"y\\", z",1\n')), [['x "y", z', 1]])
  t.deepEqual(await tuples(read('a\tb\n"Al" Y\t1\n')), [['"Al" Y', 1]])
  t.deepEqual(await tuples(read('#x,"\na,b\n1,2\n#3,"4\n5,6\n', { comment: '#' }).select('a')), [[1], [5]])
  await t.throwsAsync(
    read('a,b\n1,2\n"x"y,3\n').count(),
    queryError('CORRUPT_FILE', /:3: text follows a closing quote/),
  )
  await t.throwsAsync(read('a,b\n1,"2\n"\n3,"4\n5,6\n').count(), queryError('CORRUPT_FILE', /:4: .* never closed/))
})

test('a ragged row is an error, and is dropped only on request', async (t) => {
  const text = 'a,b\n1,2\n3,4,5\n6,7\n8\nx,9\n'
  await t.throwsAsync(read(text).count(), queryError('CORRUPT_FILE', '<stream>:3: expected 2 fields, but found 3'))
  await t.throwsAsync(read('a,b\n1,2,3\n').count(), queryError('CORRUPT_FILE', /:2: expected 2/))
  await t.throwsAsync(read('1\n2,3\n4,5\n').count(), queryError('CORRUPT_FILE', /:2: expected 1/))
  let skipped
  const kept = read(text, { ignoreErrors: true, types: { a: 'INT' } }).select('b')
  t.deepEqual(await tuples(kept, { onSkippedRows: (report) => (skipped = report) }), [[2], [7]])
  t.deepEqual([skipped.count, skipped.rows.map(({ line }) => line)], [3, [3, 5, 6]])
  t.deepEqual(await tuples(read('a,b,c\r\n1,x\r\n2,y,z\r\n', { nullPadding: true })), [
    [1, 'x', null],
    [2, 'y', 'z'],
  ])
})

test('the fields that short rows lack take no memory', async (t) => {
  const text = `${Array.from({ length: 3000 }, (_, at) => `c${at}`)}\n${'1\n2,3\r\n'.repeat(20_000)}`
  const options = { nullPadding: true, hasHeader: true, skip: 0, sep: ',', allText: true }
  const stream = context({ memoryLimit: '32MB' }).readCsv(Buffer.from(text), options)
  t.deepEqual(await tuples(stream.aggSql('count(c0) as a, max(c1) as b, count(c2999) as c')), [[40_000, '3', 0]])
})

test('text is UTF-8 unless told otherwise', async (t) => {
  const bytes = Buffer.from('name\nCafé\nCafè\n', 'latin1')
  const error = await t.throwsAsync(read(bytes).count(), queryError('CONVERSION', '<stream>:2: the text is not UTF-8'))
  t.regex(error.hint, /`encoding`/)
  t.deepEqual(await tuples(read(bytes, { encoding: 'latin-1' })), [['Café'], ['Cafè']])
  await t.throwsAsync(read(Buffer.from('a\n1\n', 'utf16le')).count(), queryError('CONVERSION', /zero bytes/))
  await t.throwsAsync(read('a\n1\n', { encoding: 'klingon' }).count(), queryError('INVALID_ARGUMENT'))
})

test('lines and columns have limits', async (t) => {
  const long = 'x'.repeat(33 << 20)
  await t.throwsAsync(read(long).count(), queryError('LIMIT_EXCEEDED', /:1: /))
  await t.throwsAsync(read(`a\n${'x\n'.repeat(9)}"${long}`).count(), queryError('LIMIT_EXCEEDED', /:11: /))
  await t.throwsAsync(read(`${'a,'.repeat(16_384)}a\n`).count(), queryError('LIMIT_EXCEEDED', /16384/))
  t.is(await read(`a,b\n1,${long.slice(-3e6)}\n2,y\n`).count(), 2)
})
