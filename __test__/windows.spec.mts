// Windows, range joins and recursion: seeded random queries, whose answers must be DuckDB's under any settings.

import { join } from 'node:path'
import test, { type ExecutionContext } from 'ava'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { Dunnart } from '../benchmark/engines/dunnart.mjs'
import { quote } from '../benchmark/engines/engine.mjs'
import type { Rules } from '../benchmark/support/answer.mjs'
import { Random } from '../benchmark/support/random.mjs'
import { type Check, faults } from './oracle/check.mjs'
import { openDunnart, scratchFolder, type Settings } from './oracle/settings.mjs'

const SEED = Number(process.env.SEED ?? 1)

const WAYS: Settings[] = [
  { threads: 1 },
  { threads: 7, batchRows: 3 },
  { threads: 2, batchRows: 16, optimize: false },
  { threads: 3, batchRows: 16, spillBytes: 6000 },
]

/** A number below `count` that is fixed by the row. */
const noise = (salt: number, count: number) => `cast(hash(i * 31 + ${salt + 100 * SEED}) % ${count} as integer)`
const orNull = (salt: number, value: string) => `case when ${noise(salt, 7)} > 0 then ${value} end`
const table = (rows: number, salt: number) => `
  select i as id, ${noise(salt, 4)} as small,
    ${orNull(salt + 1, noise(salt + 2, 3))} as few,
    ${orNull(salt + 3, noise(salt + 4, 40))} as many,
    ${orNull(salt + 5, `${noise(salt + 6, 200)} - 100`)} as n,
    i // 3 as rising,
    ${orNull(salt + 7, `(${noise(salt + 8, 50)} - 25)::hugeint * 10000000000000000000`)} as huge,
    ${orNull(salt + 9, `(${noise(salt + 10, 999)} / 100)::decimal(9, 2)`)} as price,
    ${orNull(salt + 11, `${noise(salt + 12, 400)} / 4 - 50`)} as x,
    ${orNull(salt + 13, `['nan', 'inf', '-inf', '0', '1.5', '2', '-3', '7', '8'][${noise(salt + 14, 9)} + 1]::double`)} as odd,
    ${orNull(salt + 15, `'a long common start ' || ${noise(salt + 16, 30)}`)} as word,
    ${orNull(salt + 17, `date '2024-01-25' + ${noise(salt + 18, 70)}`)} as day,
    ${orNull(salt + 19, `timestamp '2024-01-01' + to_minutes(${noise(salt + 20, 900)})`)} as moment,
    ${orNull(salt + 21, `${noise(salt + 22, 2)} = 0`)} as flag
  from range(${rows}) as r(i)`

const duckdb = await DuckDB.open(1)
const engines = WAYS.map(openDunnart)
const folder = scratchFolder()
for (const [name, rows, salt] of [
  ['t', 300, 0],
  ['u', 130, 50],
] as const) {
  // Parquet has no integers of 128 bits.
  const file = join(folder, `${name}.parquet`)
  await duckdb.execute(
    `copy (select * replace (huge::decimal(38, 0) as huge) from (${table(rows, salt)})) to ${quote(file)}`,
  )
  for (const engine of [duckdb, ...engines]) await engine.addTable(name, file, 'memory')
}

/** DuckDB answers `oracle`, where it has to be told what we promise. */
async function compare(t: ExecutionContext, queries: (string | { sql: string; oracle: string })[], rules: Rules = {}) {
  const checks: Check[] = []
  for (const [i, query] of queries.entries()) {
    const { sql, oracle } = typeof query === 'string' ? { sql: query, oracle: query } : query
    checks.push({ name: `query ${i}`, sql, expected: await duckdb.answer(oracle), noise: 1e-9, ...rules })
  }
  for (const [i, engine] of engines.entries()) t.deepEqual(await faults(engine, checks), [], JSON.stringify(WAYS[i]))
}

const times = <T,>(count: number, make: () => T) => Array.from({ length: count }, make)
/** Windows keep the order of their input. */
const inOrder = (sql: string) => ({ sql, oracle: `${sql} order by id` })

const PARTITIONS = ['', '', 'few', 'many', 'word', 'odd', 'rising', 'few, flag', 'id']
const KEYS = ['n', 'few', 'rising', 'x', 'odd', 'word', 'day', 'huge', 'flag']
const OFFSETS: Record<string, string[]> = {
  n: ['0', '3', '40', '2.5', 'small'],
  rising: ['1', '9'],
  price: ['0.25', '2'],
  x: ['0.25', '10'],
  odd: ['1', '6'],
  huge: ['10000000000000000000', '35000000000000000000'],
  day: ['3', 'interval 5 day', 'interval 1 month'],
  'moment::time': ['interval 3 hour'],
  moment: ['interval 45 minute', 'to_hours(small)'],
}

function over(random: Random, order: string[], frame = '') {
  const partition = random.pick(PARTITIONS)
  const keys = order.map((key) => `${key} ${random.pick(['asc', 'desc'])} nulls ${random.pick(['first', 'last'])}`)
  return `over (${partition && `partition by ${partition}`} ${keys.length > 0 ? `order by ${keys}` : ''} ${frame})`
}

function frame(random: Random, unit: string, offsets: string[]) {
  const bounds = ['unbounded preceding', '? preceding', 'current row', '? following', 'unbounded following']
  const start = random.pick([0, 0, 1, 1, 1, 2, 3])
  const end = random.pick([1, 2, 2, 3, 3, 4].filter((bound) => bound >= start))
  const [from, to] = [start, end].map((bound) => bounds[bound]!.replace('?', random.pick(offsets)))
  const exclude = random.chance(0.3) ? `exclude ${random.pick(['current row', 'group', 'ties'])}` : ''
  return `${unit} between ${from} and ${to} ${exclude}`
}

/** A window whose frames do not depend on how ties are settled, nor, if `isTotal`, does the order within them. */
function framed(random: Random, isTotal: boolean) {
  const [key, unit] = [random.pick(KEYS), random.pick(['rows', 'rows', 'groups', 'range', 'none'])]
  const order = isTotal || unit === 'rows' ? [key, 'id'] : [key]
  if (unit === 'none') return over(random, isTotal || random.chance(0.5) ? order : [])
  if (unit !== 'range') return over(random, order, frame(random, unit, ['0', '1', '2', '7', '70', 'small', 'id % 50']))
  const [measured, offsets] = isTotal ? ['id', ['1', '20']] : random.pick(Object.entries(OFFSETS))
  return over(random, [measured], frame(random, unit, offsets))
}

test('rankings', (t) => {
  const random = new Random(SEED)
  const call = () =>
    random.chance(0.5)
      ? `${random.pick(['row_number()', 'ntile(4)', 'ntile(500)'])} ${over(random, [random.pick(KEYS), 'id'])}`
      : `${random.pick(['rank', 'dense_rank', 'percent_rank', 'cume_dist'])}() ${over(random, random.sample(KEYS, random.integer(0, 2)))}`
  return compare(
    t,
    times(40, () => inOrder(`select id, word, ${call()} as a, ${call()} as b from t`)),
    { orderBy: true },
  )
})

test('aggregates that keep values', (t) => {
  const random = new Random(SEED + 7000)
  const query = () => {
    const [value, window] = [random.pick(['few', 'many', 'word', 'odd', 'huge']), framed(random, true)]
    const filter = random.pick(['', '', 'filter (flag)', 'filter (id = 77)'])
    const of = (call: string) => `${call} ${filter} ${window}`
    const values = of(`list(${value})`)
    // DuckDB settles the ties of a mode as its frames happen to move, so it is given the rule.
    const counts = `list_transform(${values}, lambda a: {'n': -len(list_filter(${values}, lambda b: a = b))})`
    const mode = `${values}[list_position(${counts}, list_min(${counts}))]`
    const others = [
      of(`entropy(${value})`),
      `list_sort(${of(`list(distinct ${value})`)})`,
      of(`max(${value}, 3)`),
      of(`sum(distinct ${random.pick(['n', 'price', 'huge'])})`),
      of('string_agg(word)'),
    ]
    const sql = (first: string) => `select id, ${first}, ${others} from t where id < 120`
    return { sql: sql(of(`mode(${value})`)), oracle: sql(mode.replace(values, `(${values})`)) }
  }
  return compare(t, times(30, query))
})

test('a running aggregate with a small result does not go over its frame again for each row', async (t) => {
  // Otherwise each would take hours.
  const sums = {
    'mode(i // 3) over running': 0,
    'len(list(distinct i % 2) over running)': 599_999,
    'min(i, 2) over running [1]': 0,
    'len(list(i) filter (i = 0) over running)': 300_000,
    'sum(distinct i % 2) over (order by i rows 200000 preceding)': 299_999,
  }
  for (const [call, sum] of Object.entries(sums)) {
    const rows = `select ${call} as v from range(300000) t(i) window running as (order by i)`
    t.deepEqual((await engines[0]!.answer(`select sum(v) from (${rows})`)).rows, [[BigInt(sum)]], call)
  }
})

test('ties go by the order of the input', (t) => {
  const query = (tie: string) => `select id, row_number() over (partition by few order by flag desc ${tie}) from t`
  return compare(t, [{ sql: query(''), oracle: query(', id') }])
})

test('the first rows of each partition', (t) => {
  const random = new Random(SEED + 1000)
  const query = () => {
    const name = random.pick(['row_number', 'rank', 'dense_rank'])
    const window = over(random, random.sample([...KEYS, 'id'], random.integer(1, 2)))
    const sql = `select id, ${name}() ${window} as place from t qualify place <= ${random.pick([1, 1, 2, 5, 40])}`
    return {
      sql,
      oracle: `${name === 'row_number' ? sql.replace(/ *\) as place/, ', id) as place') : sql} order by id`,
    }
  }
  return compare(t, times(60, query), { orderBy: true })
})

test('the values of other rows', (t) => {
  const random = new Random(SEED + 2000)
  const call = () => {
    const [value, nulls] = [random.pick(['n', 'word', 'odd', 'flag', 'day']), random.pick(['', 'ignore nulls'])]
    if (random.chance(0.5)) {
      const rest = random.pick(['', ', 0', ', 2', ', -3', ', small', ', few', `, 1, ${value}`, `, 500, ${value}`])
      return `${random.pick(['lag', 'lead'])}(${value}${rest} ${nulls}) ${over(random, [random.pick(KEYS), 'id'])}`
    }
    const start = random.pick(['first_value(?', 'last_value(?', 'nth_value(?, 3', 'nth_value(?, few'])
    return `${start.replace('?', value)} ${nulls}) ${framed(random, true)}`
  }
  return compare(
    t,
    times(120, () => inOrder(`select id, ${call()} as a from t`)),
    { orderBy: true },
  )
})

const AGGREGATES = [
  ...['*', 'n', 'distinct many', 'distinct word'].map((arg) => `count(${arg})`),
  ...['n', 'price', 'huge', 'x', 'odd', 'distinct many', 'distinct x'].map((arg) => `sum(${arg})`),
  ...['n', 'odd', 'word', 'huge', 'flag', '[few, n]'].flatMap((arg) => [`min(${arg})`, `max(${arg})`]),
  ...['n', 'x', 'price', 'word', 'distinct many'].map((arg) => `median(${arg})`),
  'avg(n)',
  'avg(distinct few)',
  'var_pop(x)',
  'covar_pop(x, n)',
  'bool_or(flag)',
  'bit_xor(many)',
  'quantile_disc(x, 0.25)',
  'quantile_cont(x, [0.25, 0.75])',
  'arg_max(word, id * 7 % 300)',
  'list(n order by x, id)',
  "string_agg(word, '|' order by id desc)",
  'list(distinct few order by few)',
]
const ORDERED_AGGREGATES = ['list(n)', "string_agg(word, '|')", 'any_value(n)']

test('aggregates over frames', (t) => {
  const random = new Random(SEED + 3000)
  const query = (call: string) => {
    const filter = random.chance(0.2) ? 'filter (where flag)' : ''
    return inOrder(`select id, ${call} ${filter} ${framed(random, ORDERED_AGGREGATES.includes(call))} as a from t`)
  }
  const calls = [...AGGREGATES, ...ORDERED_AGGREGATES].flatMap((call) => times(6, () => call))
  return compare(t, calls.map(query), { orderBy: true })
})

test('a sum of floats owes nothing to values outside its frame', async (t) => {
  const sql = `select sum(x::double) over (order by i rows 1 preceding)
    from (values (1, '1e300'), (2, '1'), (3, '2'), (4, 'inf'), (5, '3'), (6, '4')) as v(i, x)`
  t.deepEqual((await engines[0]!.answer(sql)).rows.flat(), [1e300, 1e300, 3, Infinity, Infinity, 7])
})

test('offsets may reach past the ends of their types', async (t) => {
  const most = '9223372036854775807'
  for (const unit of ['rows', 'groups', 'range']) {
    const sql = `select count(*) over (order by k ${unit} between ${most} preceding and ${most} following)
      from (values (-${most}), (0), (${most})) as v(k)`
    t.deepEqual((await engines[0]!.answer(sql)).rows.flat(), unit === 'range' ? [2n, 3n, 2n] : [3n, 3n, 3n])
  }
})

test('bad offsets and counts are refused', async (t) => {
  const frames = ['rows -1 preceding', 'rows few preceding', 'groups -1 preceding', 'range -1 preceding']
  for (const call of [...frames.map((text) => `count(*) over (order by n ${text})`), 'ntile(0) over ()']) {
    await t.throwsAsync(engines[0]!.answer(`select ${call} from t`), { code: 'INVALID_ARGUMENT' }, call)
  }
})

test('a partition need not fit in memory, unless a call needs all of it', async (t) => {
  const small = new Dunnart({ threads: 2, memoryLimit: '8MB' })
  const query = (call: string) => `select sum(a * (i % 1000))
    from (select i, ${call} as a from (select i, i * 7919 % 100003 as v from range(400000) as r(i)))`
  const calls = [
    'dense_rank() over (order by v)',
    'lead(v, 3) over (partition by i % 2 order by v, i)',
    'sum(v) over (order by v)',
    'max(i) over (order by v, i rows between 2 preceding and 5 following)',
    'min(v) over (partition by i % 3)',
    'nth_value(v, 2) over (partition by v % 999 order by i)',
  ]
  for (const sql of calls.map(query)) t.deepEqual((await small.answer(sql)).rows, (await duckdb.answer(sql)).rows, sql)
  const refusal = { code: 'OUT_OF_MEMORY', message: /whole partition/ }
  await t.throwsAsync(small.answer(query('median(i) over (order by v)')), refusal)
})

test('range joins and nested loops', (t) => {
  const random = new Random(SEED + 4000)
  const inequality = () => {
    const column = random.pick(['n', 'x', 'odd', 'word', 'day', 'huge', 'price', 'few'])
    return `t.${column} ${random.pick(['<', '<=', '>', '>='])} u.${column}`
  }
  const bands = ['t.n between u.n and u.n + u.many', 'u.x > t.x - 2 and u.x < t.x + 1', 't.n between u.x and u.price']
  const unindexed = ['abs(t.n - u.n) < 3', '(t.word = u.word or t.day = u.day)']
  const query = () => {
    const tests = random.chance(0.5) ? [random.pick([...bands, ...unindexed])] : times(random.integer(1, 3), inequality)
    const others = ['true', 'true', 't.few = u.few', 't.flag is not distinct from u.flag', '(t.id + u.id) % 5 = 0']
    const on = random.sample([...tests, random.pick(others)], tests.length + 1).join(' and ')
    const [left, right] = random.sample(['t', 'u'], 2)
    const kind = random.pick(['inner', 'left', 'full'])
    return random.pick([
      `select t.id, count(*), count(u.id), sum(u.id * u.id) from ${left} ${kind} join ${right} on ${on} group by t.id`,
      `select id from ${left} where ${random.pick(['', 'not'])} exists (select 1 from ${right} where ${on})`,
      `select id, exists (select 1 from ${right} where ${on}) from ${left}`,
    ])
  }
  return compare(t, times(90, query))
})

test('a limit of a range join that fails only for rows that never meet is no error', async (t) => {
  const sql = `select count(*) from t join u on t.id + u.small < 0 and t.id < cast(u.word as integer)`
  for (const engine of engines) t.deepEqual((await engine.answer(sql)).rows, [[0n]])
})

test('recursion', (t) => {
  const steps = [
    'union all select k + 1, d + 1 from r where d < 300',
    'union select (k * 7 + 1) % 101, 0 from r',
    'union select t.many, 0 from r join t on t.n = r.k',
    'union select u.many, d + 1 from r left join u on u.n = r.k where d < 4',
    'union select u.many, d + 1 from u join r on r.k between u.n and u.n + 1 where d < 3',
    'union select u.many, 0 from u where exists (select 1 from r where r.k = u.id)',
    'union all select max(t.many), max(d) + 1 from r join t on t.few = r.k % 3 where d < 5 having count(*) > 0',
    'union select (a.k + b.k) % 50, 0 from r as a, r as b',
    'union select v.k + 1, 0 from r join (select many as k, count(*) from t group by many) as v using (k)',
    'union all (select k + 1, d + 1 from r where d < 3 union all select k + 2, d + 1 from r where d < 3)',
  ]
  const seeds = ['select 1, 0', 'select many, 0 from u where id < 20', 'select 1, 0 from u where id < 0']
  return compare(
    t,
    seeds.flatMap((seed) => steps.map((step) => `with recursive r(k, d) as (${seed} ${step}) select * from r`)),
  )
})
