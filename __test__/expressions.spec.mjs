// Each expression gives the value that its description promises, and so does the SQL that it prints as.

import { inspect } from 'node:util'

import test from 'ava'
import { call, coalesce, col, count, list, lit, sql, struct, when } from 'dunnart'

import { context, queryError } from './support/fixtures.mjs'

const ctx = context()
const row = ctx.sql(`select 7 as x, null::integer as nothing, ' Añb,c ' as s, [3, null, 1, 3] as xs,
  timestamp '2021-01-03 04:05:06.789012' as at, date '2021-03-31' as day, {'a': {'b': 1}} as nest,
  map(['k'], [5]) as m, '{"a": {"b": 2}, "c": "d"}' as json, 1 as "odd ""name"`)
const [x, nothing, s, xs, at, day, m] = ['x', 'nothing', 's', 'xs', 'at', 'day', 'm'].map(col)

const CASES = {
  add: [x.add(2), 9],
  sub: [lit(1).sub(x).sub(-1), -5],
  mul: [x.add(1).mul(0.5), '4.0'],
  div: [x.div(2), 3.5],
  mod: [x.neg().mod(4), -3],
  pow: [x.pow(2), 49],
  abs: [x.neg().abs(), 7],
  round: [x.div(3).round(2), 2.33],
  eq: [x.eq(7), true],
  'eq null': [x.eq(null), null],
  isNotDistinctFrom: [nothing.isNotDistinctFrom(null), true],
  ne: [x.ne(7), false],
  lt: [x.lt(7), false],
  le: [x.le(7), true],
  gt: [x.gt(7), false],
  ge: [x.ge(7), true],
  and: [x.gt(1).and(null), null],
  or: [x.gt(9).or(false, x.eq(7)), true],
  'and within or': [x.eq(7).or(false).and(false), false],
  not: [x.gt(9).not(), true],
  isNull: [x.isNull(), false],
  isNotNull: [x.isNotNull(), true],
  isIn: [x.isIn([1, 7]), true],
  'isIn nothing': [x.isIn([]), false],
  between: [x.between(7, 8), true],
  cast: [x.cast('decimal(4, 2)'), '7.00'],
  tryCast: [s.tryCast('integer'), null],
  fillNull: [nothing.fillNull(x), 7],
  coalesce: [coalesce(nothing, null, 2), 2],
  when: [when(x.gt(9), 'large').when(x.gt(5), 'medium').otherwise('small'), 'medium'],
  'when, with no branch taken': [when(nothing.gt(0), 1), null],
  'when guards its branch': [when(x.lt(0), s.cast('integer')).otherwise(0), 0],
  list: [list(x, null, 1), [7, null, 1]],
  struct: [struct({ a: x, "b'": 'text' }), { a: 7, "b'": 'text' }],
  field: [col('nest').field('a').field('b'), 1],
  'a path': [col('nest.a.b'), 1],
  'a name with quotes': [col('odd "name'), 1],
  call: [call('greatest', x, 9, 1), 9],
  template: [sql`${x.add(1)} * ${2} + length('\d') -- a comment`, 18],
  'template escapes': [sql`'\`\${a}\$'`, '`${a}\\$'],
  'text constant': [lit("it's"), "it's"],
  'date constant': [lit(new Date(1501)), '1970-01-01T00:00:01.501Z'],
  'bytes constant': [lit(Uint8Array.of(0, 39, 255)), Uint8Array.of(0, 39, 255)],
  'list constant': [lit([[1n], []]), [[1], []]],
  'infinite constant': [lit(-Infinity), -Infinity],

  'str.toUpperCase': [s.str.toUpperCase(), ' AÑB,C '],
  'str.toLowerCase': [s.str.toLowerCase(), ' añb,c '],
  'str.length': [s.str.length(), 7],
  'str.contains': [list(s.str.contains('ñb'), s.str.contains('%'), s.str.contains('.')), [true, false, false]],
  'str.startsWith': [list(s.str.startsWith(' A'), s.str.startsWith('_')), [true, false]],
  'str.endsWith': [list(s.str.endsWith('c '), s.str.endsWith('c')), [true, false]],
  'str.like': [list(s.str.like('_A%'), s.str.like('_a%'), s.str.ilike('_a%')), [true, false, true]],
  'str.matches': [s.str.matches('b,[a-z]'), true],
  'str.extract': [s.str.extract('(\\w),(\\w)', 2), 'c'],
  'str.replaceAll': [s.str.replaceAll(' ', '.'), '.Añb,c.'],
  'str.trim': [list(s.str.trim(), s.str.trim(' Ac')), ['Añb,c', 'ñb,']],
  'str.split': [s.str.split(','), [' Añb', 'c ']],
  'str.concat': [list(s.str.concat('!', s), s.str.concat(lit(null))), [' Añb,c ! Añb,c ', null]],
  'str.jsonExtract': [list(...['c', '$.a.b', 'z'].map((path) => col('json').str.jsonExtract(path))), ['d', '2', null]],
  'str.strptime datetime': [lit('2021-01-03T04:05:06').str.strptime('datetime'), '2021-01-03T04:05:06'],
  'str.strptime offset': [lit('2021-01-03T04:05:06+02:00').str.strptime(), '2021-01-03T02:05:06'],
  'str.strptime date': [lit('2021-01-03').str.strptime('date').dt.day(), 3],
  'str.strptime time': [lit('04:05:06').str.strptime('time').dt.minute(), 5],
  'str.hash': [list(s.str.hash().eq(lit(' Añb,c ').str.hash()), s.str.hash().eq(lit('').str.hash())), [true, false]],

  // 3 January 2021 is a Sunday, in the last ISO week of 2020.
  'dt parts': [
    list(...['year', 'quarter', 'month', 'day', 'week', 'weekday'].map((part) => at.dt[part]())),
    [2021, 1, 1, 3, 53, 7],
  ],
  'dt parts of the day': [
    list(...['hour', 'minute', 'second', 'millisecond', 'microsecond'].map((part) => at.dt[part]())),
    [4, 5, 6, 789, 789_012],
  ],
  'dt.offsetBy': [
    ['ms', 's', 'm', 'h', 'd', 'M', 'y'].reduce((time, unit) => time.dt.offsetBy(1, unit), at).dt.strftime(),
    '2022-02-04 05:06:07.790012',
  ],
  'dt.offsetBy to a shorter month': [day.dt.offsetBy(-1, 'M').cast('date'), '2021-02-28'],
  'dt.offsetBy a column': [day.dt.offsetBy(x, 'd').cast('date'), '2021-04-07'],
  'dt.truncate': [at.dt.truncate('week').cast('date'), '2020-12-28'],
  'dt.strftime': [list(day.dt.strftime(), at.dt.strftime('%d/%m')), ['2021-03-31 00:00:00.000000', '03/01']],

  'list.length': [xs.list.length(), 4],
  'list.at': [list(...[0, 1, 2, -2, 4, -5].map((index) => xs.list.at(index))), [3, null, 1, 1, null, null]],
  'list.contains': [list(xs.list.contains(1), xs.list.contains(x)), [true, false]],
  'list.sort': [xs.list.sort(), [1, 3, 3, null]],
  'list.reverse': [xs.list.reverse(), [3, 1, null, 3]],
  'list.distinct': [xs.list.distinct().list.sort(), [1, 3]],
  'list.join': [xs.list.join('-'), '3-1-3'],
  'list summaries': [list(xs.list.sum(), xs.list.min(), xs.list.max()), [7, 1, 3]],
  'list.get': [list(m.list.get('k'), m.list.get('z')), [5, null]],
  'list.keys and values': [struct({ k: m.list.keys(), v: m.list.values() }), { k: ['k'], v: [5] }],
}

for (const [name, [expr, expected]] of Object.entries(CASES)) {
  test(name, async (t) => {
    t.deepEqual(await row.select(expr.alias('v')).toArray(), [{ v: expected }])
    t.deepEqual(await row.withColumnsSql(`${expr.sql()} as v`).select('v').toArray(), [{ v: expected }], expr.sql())
  })
}

test("slice is JavaScript's, for text and for lists", async (t) => {
  const ends = [-9, -4, -2, -1, 0, 1, 3, 4, 9]
  const ranges = ends.flatMap((start) => [...ends, undefined].map((end) => [start, end]))
  const [text, numbers] = ['añbc', [1, 2, 3, 4]]
  const sliced = ctx.fromRows([{ text, numbers }]).withColumns({
    text: list(...ranges.map((range) => col('text').str.slice(...range))),
    numbers: list(...ranges.map((range) => col('numbers').list.slice(...range))),
  })
  t.deepEqual(await sliced.toArray(), [
    { text: ranges.map((range) => text.slice(...range)), numbers: ranges.map((range) => numbers.slice(...range)) },
  ])
})

const v = col('v')
const AGGREGATES = {
  sum: [v.sum(), 8],
  avg: [v.mean(), 2],
  'min and max': [v.max().sub(v.min()), 3],
  counts: [list(count(), v.count(), v.countDistinct()), [5, 4, 3]],
  median: [v.median(), 1.5],
  quantile: [v.quantile(1), 4],
  variance: [v.variance().round(9), 2],
  std: [v.std().round(6), 1.414214],
  where: [list(v.sum().where(v.gt(1)), count().where(v.isNull()), v.min().where(v.gt(9))), [6, 1, null]],
}

for (const [name, [expr, expected]] of Object.entries(AGGREGATES)) {
  test(`aggregate: ${name}`, async (t) => {
    const rows = ctx.fromColumns({ v: [1, 1, 2, 4, null] })
    t.deepEqual(await rows.agg({ result: expr }).toArray(), [{ result: expected }])
    t.deepEqual(await rows.aggSql(`${expr.sql()} as result`).toArray(), [{ result: expected }], expr.sql())
  })
}

test("JavaScript's own operators refuse an expression", (t) => {
  t.throws(() => x > 1, queryError('INVALID_ARGUMENT', /\.gt/))
})

test('console.log shows an expression as SQL', (t) => {
  t.is(inspect(x.add(1)), 'Expr ("x" + 1)')
})

test('an expression that is too deep or too long to print is refused', (t) => {
  const repeated = (times, step) => Array.from({ length: times }).reduce(step, x)
  t.throws(() => repeated(50_000, (sum) => sum.add(1)).sql(), queryError('LIMIT_EXCEEDED'))
  t.throws(() => repeated(100, (product) => product.mul(product)).sql(), queryError('LIMIT_EXCEEDED'))
})

test('bad arguments are refused at the call', (t) => {
  const calls = [
    () => x.add(undefined),
    () => x.add({}),
    () => x.isIn(7),
    () => x.field(0),
    () => x.where(x.gt(1)),
    () => x.sum().where(x.gt(1)).where(x.lt(9)),
    () => x.gt(1).and(true).where(x.gt(9)),
    () => xs.list.at(0.5),
    () => s.str.slice('1'),
    () => s.str.strptime('year'),
    () => at.dt.offsetBy(1.5, 'd'),
    () => at.dt.offsetBy(1, 'days'),
    () => struct([x]),
    () => sql('x + 1'),
    () => sql`x in ${row}`,
  ]
  for (const refused of calls) t.throws(refused, queryError('INVALID_ARGUMENT'), String(refused))
})
