// Window functions, ordered aggregates, subtotals, set operations and joins by a condition, beside DuckDB's SQL.

import test from 'ava'
import { call, col, count, cumeDist, denseRank, lit, ntile, percentRank, rank, rowNumber, sql } from 'dunnart'

import { DuckDB } from '../benchmark/engines/duckdb.mts'
import { Random, range } from '../benchmark/support/random.mts'
import { context, queryError, tuples, withFiles } from './support/fixtures.mjs'
import { inEachSetting } from './support/settings.mjs'

const random = new Random(8)
const maybe = (value) => (random.chance(0.15) ? 'null' : value)
const row = (id) =>
  `(${id}, ${maybe(random.pick(["'a'", "'b'", "'c'"]))}, ${maybe(random.integer(0, 9))}, ${maybe(random.integer(-20, 20))})`
const TABLE = `from (values ${range(1, 48).map(row)}) as t(id, g, n, v)`

const ctx = context()
const duckdb = await DuckDB.open(1)
await duckdb.run(`create table t as ${TABLE}`)
test.after(() => duckdb.close())

const [id, g, n, v] = ['id', 'g', 'n', 'v'].map((name) => col(name))
const plain = (rows) =>
  JSON.stringify(rows, (_, value) =>
    ['number', 'bigint'].includes(typeof value) ? Number(Number(value).toFixed(9)) : value,
  )
const expected = async (query) => plain((await duckdb.answer(query)).rows)
const actual = async (stream) => plain(await tuples(stream))
const sorted = (stream) => ctx.sql`from ${stream} order by all`

const [tied, total] = [
  { partitionBy: 'g', orderBy: 'n' },
  { partitionBy: [g], orderBy: [['n', 'desc'], 'id'] },
]
const [TIED, TOTAL] = ['partition by g order by n', 'partition by g order by n desc, id']
const WINDOWS = [
  [rowNumber().over(total), `row_number() over (${TOTAL})`],
  [rank().over(tied), `rank() over (${TIED})`],
  [denseRank().over(tied), `dense_rank() over (${TIED})`],
  [percentRank().over(tied), `percent_rank() over (${TIED})`],
  [cumeDist().over(tied), `cume_dist() over (${TIED})`],
  [ntile(4).over(total), `ntile(4) over (${TOTAL})`],
  [v.lag().over(total), `lag(v) over (${TOTAL})`],
  [v.lead(2, { fillValue: id.neg() }).over(total), `lead(v, 2, -id) over (${TOTAL})`],
  [v.lag(1, { ignoreNulls: true }).over(total), `lag(v ignore nulls) over (${TOTAL})`],
  [v.firstValue({ ignoreNulls: true }).over(total), `first_value(v ignore nulls) over (${TOTAL})`],
  [
    v.lastValue().over({ ...total, frame: { rows: [0, 2] } }),
    `last_value(v) over (${TOTAL} rows between current row and 2 following)`,
  ],
  [v.nthValue(3).over(total), `nth_value(v, 3) over (${TOTAL})`],
  [count().over(), 'count(*) over ()'],
  [v.sum().over(tied), `sum(v) over (${TIED})`],
  [
    v
      .sub(v.avg())
      .div(v.std())
      .over({ partitionBy: n.mod(2) }),
    '(v - avg(v) over (partition by n % 2)) / stddev(v) over (partition by n % 2)',
  ],
  [v.max().sub(v.max().over()).over({ partitionBy: 'g' }), 'max(v) over (partition by g) - max(v) over ()'],
  [
    v
      .sum()
      .where(n.gt(3))
      .over({ ...total, frame: { rows: [-3, -1] } }),
    `sum(v) filter (n > 3) over (${TOTAL} rows between 3 preceding and 1 preceding)`,
  ],
  [
    v.min().over({ ...tied, frame: { range: [-2, 1.5] } }),
    `min(v) over (${TIED} range between 2 preceding and 1 following)`,
  ],
  [
    v.countDistinct().over({ ...tied, frame: { groups: [1, null] } }),
    `count(distinct v) over (${TIED} groups between 1 following and unbounded following)`,
  ],
  [v.median().over({ ...total, frame: { rows: [null, 0] } }), `median(v) over (${TOTAL} rows unbounded preceding)`],
  [call('bit_xor', v).over(tied), `bit_xor(v) over (${TIED})`],
  [
    count().over({
      orderBy: sql`timestamp '2024-01-01' + to_minutes(n)`,
      frame: { range: ['-2 minutes', '30 seconds'] },
    }),
    'count(*) over (order by n range 2 preceding)',
  ],
]

inEachSetting(test, 'over gives what OVER does, in the order of the input', async (t, ctx) => {
  for (const [expr, text] of WINDOWS) {
    t.is(await actual(ctx.sql(TABLE).select('id', expr)), await expected(`select id, ${text} from t order by id`), text)
  }
})

test('the SQL of a window means the same', async (t) => {
  for (const [expr, text] of WINDOWS) {
    const printed = ctx.sql(`select id, ${expr.sql()} ${TABLE}`)
    t.is(await actual(printed), await expected(`select id, ${text} from t order by id`), expr.sql())
  }
})

inEachSetting(test, 'a window in a filter sees the rows that the filter drops', async (t, ctx) => {
  const best = await expected(`from t qualify v > 0 and row_number() over (${TOTAL}) <= 3 order by id`)
  t.is(await actual(ctx.sql(TABLE).filter(v.gt(0).and(rowNumber().over(total).le(3)))), best)
  t.is(await actual(ctx.sql(TABLE).filterSql(`v > 0 and row_number() over (${TOTAL}) <= 3`)), best)
})

test('a window may be over the groups of an aggregation', async (t) => {
  const shares = ctx
    .sql(TABLE)
    .groupBy('g', { orderBy: ['g'] })
    .agg({ all: count().sum().over() })
  t.is(await actual(shares), await expected('select g, sum(count(*)) over () from t group by g order by g'))
})

test('a window that means nothing is refused', async (t) => {
  const rows = ctx.sql(TABLE)
  await t.throwsAsync(rows.select(v.add(1).over()).schema(), queryError('INVALID_ARGUMENT', /needs an aggregate/))
  await t.throwsAsync(rows.select(rank()).schema(), { name: 'QueryError', message: /over/i })
  await t.throwsAsync(rows.select(v.sum().over({ frame: { rows: [1, -1] } })).schema(), queryError('INVALID_QUERY'))
  for (const frame of [
    {},
    { rows: [0.5, 1] },
    { rows: [0] },
    { rows: [0, 1], range: [0, 1] },
    { rows: ['-1 day', 0] },
  ]) {
    t.throws(() => v.sum().over({ frame }), queryError('INVALID_ARGUMENT'))
  }
  t.throws(() => v.sum().over({ partition: 'g' }), queryError('INVALID_ARGUMENT'))
  t.throws(() => v.orderBy('n'), queryError('INVALID_ARGUMENT'))
})

inEachSetting(test, 'aggregates follow their own order, or else that of the input', async (t, ctx) => {
  const aggregates = [
    [v.first(), 'first(v order by id)'],
    [v.last().orderBy(['n', 'desc'], 'id'), 'last(v order by n desc, id)'],
    [v.toList().where(n.lt(5)), 'list(v order by id) filter (n < 5)'],
    [n.toList().distinct().orderBy(n), 'list(distinct n order by n)'],
    [v.stringAgg('|').orderBy(id.neg()), "string_agg(v, '|' order by -id)"],
    [v.argMin(id), 'arg_min(v, id)'],
    [v.argMax(id), 'arg_max(v, id)'],
    [id.lt(9).mode(), 'mode(id < 9)'],
    [n.add(1).product(), 'product(n + 1)'],
    [v.gt(17).any(), 'bool_or(v > 17)'],
    [v.lt(18).all(), 'bool_and(v < 18)'],
    [v.corr(n), 'corr(v, n)'],
    [v.sum().distinct(), 'sum(distinct v)'],
    [lit(1).approxCountDistinct(), '1'],
  ]
  for (const [value, text] of aggregates) {
    const grouped = ctx
      .sql(TABLE)
      .groupBy('g', { orderBy: ['g'] })
      .agg({ value })
    t.is(await actual(grouped), await expected(`select g, ${text} from t group by g order by g`), text)
  }
})

test('rollup and cube add subtotals', async (t) => {
  for (const kind of ['rollup', 'cube']) {
    const totals = ctx
      .sql(TABLE)
      [kind]('g', 'n')
      .agg({ v: 'sum', level: call('grouping', g, n) })
    t.is(
      await actual(sorted(totals)),
      await expected(`select g, n, sum(v), grouping(g, n) from t group by ${kind} (g, n) order by all`),
    )
  }
  const none = ctx
    .sql(TABLE)
    .filter(id.lt(0))
    .rollup(['g'], { orderBy: ['g'] })
  t.deepEqual(await tuples(none.aggSql('count(*) as rows')), [[null, 0]])
})

test('intersect and except compare whole rows', async (t) => {
  const side = (condition) => ctx.sql(TABLE).filterSql(condition).select('g', n.mod(3).alias('n'))
  for (const kind of ['intersect', 'except']) {
    for (const all of [false, true]) {
      const query = `select g, n % 3 from t where id > 9 ${kind} ${all ? 'all' : ''} select g, n % 3 from t where id < 16`
      t.is(
        await actual(sorted(side('id > 9')[kind](side('id < 16'), { all }))),
        await expected(`${query} order by all`),
      )
    }
    await t.throwsAsync(side('true')[kind](ctx.sql(TABLE)).schema(), queryError('INVALID_QUERY', /same columns/))
  }
})

test('a join takes a condition, with or without keys', async (t) => {
  const [left, right] = [ctx.sql(TABLE).select('id', 'g', 'v'), ctx.sql(TABLE).select('g', 'v', 'n')]
  const where = v.between(col('v_2'), col('v_2').add(n))
  for (const how of ['inner', 'left', 'right', 'full', 'semi', 'anti']) {
    const columns = ['id', ...(['semi', 'anti'].includes(how) ? [] : ['n'])]
    const query = (keys) =>
      `select ${columns} from (select id, g, v from t) a ${how} join (select g, v, n from t) b on ${keys} a.v between b.v and b.v + n order by all`
    t.is(await actual(sorted(left.join(right, { how, where }).select(columns))), await expected(query('')))
    t.is(
      await actual(sorted(left.join(right, { how, where, on: 'g' }).select(columns))),
      await expected(query('a.g = b.g and')),
    )
  }
  t.throws(() => left.join(right, { how: 'cross', where }), queryError('INVALID_ARGUMENT'))
})

test('the namespaces reach formats, zones, regular expressions, JSON and lists', async (t) => {
  const [moment, json] = [lit('2021-01-03 23:30:00').cast('timestamp'), lit('{"tags": ["a", "b"]}')]
  const cases = [
    [lit('03/01/2021').str.strptime('%d/%m/%Y'), '2021-01-03T00:00:00'],
    [moment.dt.atTimeZone('Asia/Tokyo'), '2021-01-03T14:30:00Z'],
    [moment.dt.isoYear(), 2020],
    [moment.dt.dayOfYear(), 3],
    [moment.dt.epoch(), Date.UTC(2021, 0, 3, 23, 30)],
    [moment.dt.since(lit('2020-12-31').cast('date'), 'month'), 1],
    [lit('a1 b22').str.extractAll('[a-z](\\d+)', 1), ['1', '22']],
    [lit('a1 b22').str.replaceMatches('([a-z])\\d+', '\\1!'), 'a! b!'],
    [json.str.jsonExtractAll('$.tags[*]'), ['a', 'b']],
    [json.str.slice(1).str.isJson(), false],
    [
      lit([[1], [2, 6]])
        .list.flatten()
        .list.concat([7])
        .list.mean(),
      4,
    ],
  ]
  for (const [expr, value] of cases) t.deepEqual(await tuples(ctx.sql('select 1').select(expr)), [[value]], expr.sql())
})

test('instants are read in the time zone of the context', async (t) => {
  const hour = (ctx) => tuples(ctx.sql('select 1').select(lit(new Date('2024-07-01T12:00:00Z')).dt.hour()))
  const berlin = context({ timeZone: 'Europe/Berlin' })
  t.deepEqual([await hour(ctx), await hour(berlin)], [[[12]], [[14]]])
  t.throws(() => context({ timeZone: 'Mars/Olympus' }), queryError('INVALID_ARGUMENT'))
})

test('a time without an offset from JavaScript is in the time zone of the context', async (t) => {
  const berlin = context({ timeZone: 'Europe/Berlin' })
  const [noon, instant] = ['2024-07-01 12:00', [['2024-07-01T10:00:00Z']]]
  berlin.registerFunction('noon', () => noon, { parameters: ['INTEGER'], returns: 'TIMESTAMPTZ' })
  const feed = async function* () {
    yield [{ noon }]
  }
  for (const rows of [[{ noon }], feed]) {
    t.deepEqual(await tuples(berlin.fromRows(rows, { schema: { noon: 'TIMESTAMPTZ' } })), instant)
  }
  t.deepEqual(await tuples(berlin.sql('select noon(1)')), instant)
})

test('a limit above a filter ends a recursion that has no end of its own', async (t) => {
  const sevens = 'with recursive r(n) as (select 1 union all select n + 1 from r) from r where n % 7 = 0 limit 2'
  t.deepEqual(await tuples(ctx.sql(sevens)), [[7], [14]])
})

test('files are found wherever a subquery can name them', (t) =>
  withFiles({ 'one.csv': 'n\n1\n' }, async (path) => {
    const own = context()
    await own.execute(`create schema s; create view s.one as from '${path('one.csv')}'`)
    await own.execute('create view s.same as from one')
    const [times, one] = [own.fromColumns({ t: [1, 2] }), '(from s.same)']
    const window = { type: 'tumbling', size: 5, orderBy: 't', aggregates: { n: `count(*) + ${one}` } }
    t.deepEqual(await tuples(times.windowedTransform(window)), [[0, 3]])
    t.deepEqual(await tuples(times.patternRecognize('t', [['start', `t = ${one}`]], 5)), [[1, 1, 1]])
  }))

test('what grouping sets and distinct aggregates expand to is counted', async (t) => {
  const list = (each) => range(1, 3000).map(each).join(', ')
  for (const wide of [
    `select ${list((i) => `count(distinct range + ${i})`)} from range(1)`,
    `select 1 from range(1) group by grouping sets (${list((i) => `range + ${i}`)})`,
  ]) {
    await t.throwsAsync(ctx.sql(wide).schema(), queryError('LIMIT_EXCEEDED'))
  }
})

test('a computed fraction is a double, and a written one exact', async (t) => {
  const scaled = lit(21)
    .mul(1 / 3)
    .mul(1 / 7)
    .mul(2 / 3)
  const values = ctx.sql('select 1').select(scaled, lit(0.1).add(0.2), lit(0.123456789012345), lit(0.1 + 0.2))
  t.deepEqual(await tuples(values), [[21 * (1 / 3) * (1 / 7) * (2 / 3), '0.3', '0.123456789012345', 0.1 + 0.2]])
})
