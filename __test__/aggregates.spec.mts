// Aggregates against DuckDB, on seeded values, under settings that make workers merge partial results.

import { join } from 'node:path'
import test, { type ExecutionContext } from 'ava'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { quote } from '../benchmark/engines/engine.mjs'
import { type Check, faults } from './oracle/check.mjs'
import { openDunnart, scratchFolder, type Settings } from './oracle/settings.mjs'

const SEED = Number(process.env.SEED ?? 1)
const WAYS: Settings[] = [{ threads: 1 }, { threads: 7, batchRows: 50 }, { threads: 2, batchRows: 7, optimize: false }]

const noise = (salt: number, count: number) => `(hash(i, ${salt + 100 * SEED}) % ${count})::int`
const orNull = (salt: number, value: string) => `case when ${noise(salt, 7)} > 0 then ${value} end`
const oneOf = (salt: number, values: string[]) => orNull(salt + 50, `[${values}][1 + ${noise(salt, values.length)}]`)
const TABLE = `
  select i as id, ${noise(0, 3)} as few, ${noise(1, 400)} as many, i // 6 as run,
    ${orNull(2, `${noise(3, 200)} - 100`)} as n,
    ${orNull(4, `${noise(5, 100_000)} / 64`)} as x,
    ${orNull(6, `(${noise(7, 999)} / 100)::decimal(9, 2)`)} as price,
    ${oneOf(
      8,
      ['0', '-1', '9223372036854775807', '-9223372036854775808', '4611686018427387904'].map((n) => `'${n}'::bigint`),
    )} as edge,
    ${orNull(9, `((${noise(10, 9)} - 4)::hugeint * 20000000000000000000000000000000000000)::decimal(38, 0)`)} as huge,
    ${oneOf(
      11,
      ['nan', 'inf', '-inf', '0', '1.5', '-3'].map((x) => `'${x}'::double`),
    )} as odd,
    ${orNull(12, `['', 'é', 'a start of more than sixteen bytes '][1 + ${noise(13, 3)}] || repeat('z', ${noise(14, 5)})`)} as word,
    ${orNull(15, `date '2024-01-25' + ${noise(16, 70)}`)} as day,
    ${orNull(17, `timestamp '1969-12-31' + to_minutes(${noise(18, 9000)})`)} as moment,
    ${orNull(19, `${noise(20, 2)} = 0`)} as flag,
    ${orNull(21, `[${noise(22, 3)}, nullif(${noise(23, 3)}, 1)]`)} as xs
  from range(6000) as r(i)`

const duckdb = await DuckDB.open(1)
const engines = WAYS.map(openDunnart)
const file = join(scratchFolder(), 't.parquet')
await duckdb.execute(`copy (${TABLE}) to ${quote(file)} (row_group_size 2048)`)
for (const engine of [duckdb, ...engines]) await engine.addTable('t', file, 'memory')

const SHAPES = [
  (calls: string) => `select ${calls} from t`,
  (calls: string) => `select ${calls} from t where id < 0`,
  ...['few', 'many', 'run'].map((key) => (calls: string) => `select ${key}, ${calls} from t group by ${key}`),
]

/** DuckDB answers the second of a pair, where it lacks a name or has to be told what we promise. */
async function compare(t: ExecutionContext, calls: (string | [string, string])[], shapes = SHAPES) {
  const checks: Check[] = []
  for (const call of calls) {
    const [ours, theirs] = typeof call === 'string' ? [call, call] : call
    for (const shape of shapes) {
      checks.push({ name: ours, sql: shape(ours), expected: await duckdb.answer(shape(theirs)), noise: 1e-7 })
    }
  }
  for (const [i, engine] of engines.entries()) t.deepEqual(await faults(engine, checks), [], JSON.stringify(WAYS[i]))
}

const VALUES = ['n', 'edge', 'huge', 'odd', 'word', 'flag', 'xs']
const WHERE = 'filter (where n > 50)'

test.serial('first, last and lists follow input order', (t) =>
  compare(t, [
    ...VALUES.map(
      (v) => `first(${v}), last(${v}), any_value(${v}), list(${v}), last(${v}) ${WHERE}, list(${v}) ${WHERE}`,
    ),
    `string_agg(word), string_agg(n, ' | '), group_concat(day, '') ${WHERE}, string_agg(word, null)`,
    ['collect_list(n)', 'coalesce(list(n) filter (where n is not null), [])'],
  ]),
)

test.serial('ORDER BY comes before input order', (t) => {
  const calls = (order: string) =>
    `first(id ${order}), any_value(word ${order}), list(id ${order}), string_agg(word, '/' ${order}) ${WHERE}`
  const orders = [
    ...VALUES.flatMap((key) => [key, `${key} desc nulls first`]),
    'flag desc, edge nulls first',
    'n, odd desc',
    'to_days(n) desc',
  ]
  const pairs = orders.map((keys): [string, string] => [calls(`order by ${keys}`), calls(`order by ${keys}, id`)])
  return compare(
    t,
    [...pairs, ['last(id order by word, n desc)', 'last(id order by word, n desc, id)']],
    SHAPES.slice(2),
  )
})

test.serial('DISTINCT keeps the first of each value', (t) =>
  compare(t, [
    ...VALUES.map((v) => `list(distinct ${v} order by ${v} desc), histogram(distinct ${v})`),
    'string_agg(distinct n order by n), corr(distinct n, n + few), product(distinct few + 2), bit_xor(distinct n)',
    'min(distinct n, 3), entropy(distinct word), avg(distinct to_days(n))::varchar, skewness(distinct n), fsum(distinct x)',
    [
      'collect_set(n)',
      'coalesce(list_filter(list(n), lambda v, i: v is not null and list_position(list(n), v) = i), [])',
    ],
  ]),
)

test.serial('the rows with the least and greatest keys', (t) =>
  compare(t, [
    ...VALUES.map((v) => `min(${v}), max(${v}), min(${v}, 3), max(${v}, 1) ${WHERE}`),
    ...VALUES.map(
      (key) => `arg_min(word, ${key}), arg_max(id, ${key}), arg_min_null(n, ${key}), arg_max_null(xs, ${key})`,
    ),
    'arg_min(word, id * 7919 % 6007, 4), arg_max(n, id, 100), arg_max_nulls_last(word, nullif(id, 5), 2)',
    `min(to_days(n) + to_seconds(x))::varchar, (max(to_months(few) + to_seconds(n)) ${WHERE})::varchar`,
    ['arg_min(id, n, 3)', '(list(id order by n, id) filter (where n is not null))[:3]'],
  ]),
)

/** DuckDB's own does not always give the first of those that tie. */
const firstMode = (v: string, order: string) =>
  `list_filter(list(${v} order by ${order}), lambda it: histogram(${v})[it] = list_max(map_values(histogram(${v}))))[1]`

test.serial('frequencies', (t) =>
  compare(t, [
    ...VALUES.map((v) => `histogram(${v}), entropy(${v})`),
    ...['n', 'word', 'day', 'flag'].map((v): [string, string] => [`mode(${v})`, firstMode(v, 'id')]),
    ['mode(n order by x, id desc)', firstMode('n', 'x, id desc')],
    ['approx_count_distinct(word), approx_count_distinct(xs)', 'count(distinct word), count(distinct xs)'],
    ['abs(approx_count_distinct(x) - count(distinct x)) <= count(x) / 20', 'true or count(*) > 0'],
  ]),
)

test.serial('sums, products and statistics', (t) =>
  compare(t, [
    'bit_and(n), bit_or(edge), bit_xor(edge), bit_and(abs(n)::utinyint), product(1 + n / 1000), fsum(x), favg(x)',
    'geomean(x + 1), weighted_avg(x, few + 1), sem(x), skewness(x), kurtosis(x), kurtosis_pop(x), count_if(flag)',
    ...['count', 'avgx', 'avgy', 'sxx', 'syy', 'sxy', 'slope', 'intercept', 'r2'].map((it) => `regr_${it}(x + n, x)`),
    // DuckDB's mean of intervals is off by some microseconds.
    'round(epoch(avg(to_days(n) + to_months(few) + to_seconds(x))) + 0.123), epoch_ms(avg(moment)) // 10, avg(moment::time) is null',
    [
      'every(flag), some(flag), sum(to_days(n))::varchar',
      'bool_and(flag), bool_or(flag), to_days(sum(n)::int)::varchar',
    ],
  ]),
)

test.serial('quantiles', (t) =>
  compare(t, [
    ...['n', 'x', 'day'].map((v) => `median(${v}), quantile_cont(${v}, [0.75, 0, 0.25, 1]), mad(${v})::varchar`),
    ...VALUES.map((v) => `quantile_disc(${v}, [0.5, 0.125]), quantile(${v}, 1)`),
    'percentile_cont(0.25) within group (order by x desc), percentile_disc(0.5) within group (order by n desc)',
    'reservoir_quantile(n, 0.75), quantile_disc(n, -0.25), median(price), median(word)',
    ['abs(approx_quantile(x, 0.5) - median(x)) < 20', 'median(x) > -1'],
  ]),
)

test.serial('an aggregate of no rows in a correlated subquery', (t) =>
  compare(
    t,
    ['entropy(n)', 'regr_count(n, x)', 'approx_count_distinct(few + 0 * run) > 0', 'list(n)', 'first(n)'],
    [(call) => `select id, (select ${call} from t where t.many = o.id) from t o where id < 500`],
  ),
)

test.serial('aggregates of lists', (t) =>
  compare(
    t,
    [
      'list_first(ys), list_last(ys), list_mode(ys), list_histogram(ys), list_entropy(ys), list_product(ys), list_mad(ys)',
      "list_aggregate(ys, 'string_agg', '+'), list_aggregate(ys, 'quantile_cont', 0.25), list_aggregate(ys, 'list')",
    ],
    [(calls) => `select id, ${calls} from (select id, (xs || [n, few])[:id % 5] as ys from t where id < 500)`],
  ),
)

test.serial('arguments that cannot be are refused', async (t) => {
  const refused = {
    'list(distinct n order by x)': 'INVALID_ARGUMENT',
    'min(n, 0)': 'INVALID_ARGUMENT',
    'max(n, few)': 'INVALID_ARGUMENT',
    'string_agg(word, word)': 'INVALID_ARGUMENT',
    'quantile(n, [0.5, 2])': 'INVALID_ARGUMENT',
    'quantile(n, null)': 'INVALID_ARGUMENT',
    'bit_and(x)': 'TYPE_MISMATCH',
    'approx_quantile(word, 0.5)': 'TYPE_MISMATCH',
  }
  for (const [call, code] of Object.entries(refused)) {
    await t.throwsAsync(engines[0]!.answer(`select ${call} from t`), { code }, call)
  }
})
