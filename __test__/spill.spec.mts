// Queries that do not fit in memory give the same rows as those that do, and leave nothing behind.

import { execFile } from 'node:child_process'
import { mkdtemp, readdir, readlink, realpath, rm, stat } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'

import test, { type ExecutionContext } from 'ava'
import { Context, type ContextOptions, type QueryError } from 'dunnart'

import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { Dunnart } from '../benchmark/engines/dunnart.mjs'
import { difference } from '../benchmark/support/answer.mjs'
import { Random, range } from '../benchmark/support/random.mjs'

const testing = (settings: object, options: ContextOptions = {}) =>
  ({ ...options, [Symbol.for('dunnart.testing')]: { validate: true, ...settings } }) as ContextOptions

/** From everything on disk, down to single rows and blocks, to a few parts that each fit. */
const SETTINGS = [
  testing({ spillBytes: 1, batchRows: 16 }, { threads: 2 }),
  testing({ spillBytes: 2500, batchRows: 3 }, { threads: 7 }),
  testing({ spillBytes: 2500, optimize: false }, { threads: 1 }),
]

/** `id` is unique, half of `k` is one value, and the other columns have nulls and repeats. */
function table(random: Random, rows: number): string {
  const maybe = (value: string | number, type: string) => `cast(${random.chance(0.15) ? 'null' : value} as ${type})`
  const text = () => `'${random.pick(['', 'a', 'é', 'a long and common start '])}${'xy'.repeat(random.integer(0, 3))}'`
  const row = (id: number) => [
    id,
    maybe(random.chance(0.5) ? 7 : random.integer(0, 30), 'integer'),
    maybe(`'${BigInt(random.integer(-3, 3)) * 10n ** BigInt(random.pick([0, 4, 9, 18, 30]))}'`, 'decimal(38, 0)'),
    maybe(random.pick(["'nan'", "'inf'", '0', '1.5', '-2.25', '1e300']), 'double'),
    maybe(text(), 'varchar'),
    maybe(String(random.chance(0.5)), 'boolean'),
    maybe(`[${range(1, random.integer(0, 2)).map(() => maybe(text(), 'varchar'))}]`, 'varchar[]'),
    `{'n': ${maybe(random.integer(0, 2), 'integer')}, 'm': [${random.integer(0, 1)}]}`,
  ]
  return `select * from (values ${range(1, rows).map((id) => `(${row(id)})`)}) t(id, k, wide, x, s, b, l, r)`
}

const JOINS = ['join', 'left join', 'right join', 'full join', 'semi join', 'anti join']
const CONDITIONS = [
  'a.k = c.k',
  'a.s = c.s and a.wide = c.wide',
  'a.k is not distinct from c.k and a.x is not distinct from c.x',
  'a.k = c.k and a.id % 5 > c.id % 7',
  'a.id + 50 < c.id * 2 and a.k <> c.k',
]

/** Each with whether the order of its rows is fixed. */
const QUERIES: [string, boolean?][] = [
  ['select k, count(*) n, sum(wide) w, min(s) s, max(x) x, count(distinct s) d, median(id) m from a group by k'],
  ['select s, b, list_sort(list(id)) ids, avg(id) mean, stddev(id) spread from a group by s, b'],
  ['select distinct k, wide, x, s, b, l, r from a'],
  ['select id // 2 half, count(*) n, max(s) s from a group by 1'],
  ['select s, k from a union select s, k from c'],
  ['select k, s from a except select k, s from c'],
  ...JOINS.flatMap((kind) =>
    CONDITIONS.flatMap((on): [string][] => {
      const given = /semi|anti/.test(kind) ? 'a.id, a.l' : 'a.id, a.r, c.id other, c.s, c.l'
      return [[`select ${given} from a ${kind} c on ${on}`], [`select ${given} from c a ${kind} a c on ${on}`]]
    }),
  ),
  ['select count(*) n from a, c'],
  ['select id, k in (select k from c) yes from a'],
  ['select id, k in (select k from c where k > 9) yes, s not in (select s from c where s is not null) nope from a'],
  ['select id, exists (select 1 from c where c.k = a.k and c.id > a.id) yes from a'],
  ['select id, exists (select 1 from a where c.k = a.k and c.id > a.id) yes from c'],
  ['select id, (select s from c where c.k = a.k and c.id = a.id + a.k - c.k) s from a'],
  ['select a.id, c.id other from a asof left join c on a.k = c.k and a.id >= c.id'],
  ['select a.id, c.l from a asof join c on a.s = c.s and a.id < c.id'],
  ['with n as (select k, s, count(*) n from a group by k, s) select x.s, y.n from n x join n y using (k)'],
  ...['k desc nulls first', 's, x desc', 'wide, b', 'l desc, r'].flatMap((keys): [string, boolean][] => [
    [`select * from a order by ${keys}, id`, true],
    [`select * from a order by ${keys}, id limit 40 offset 3`, true],
  ]),
]

for (const seed of [1, 2]) {
  test(`spilled operators agree with DuckDB, seed ${seed}`, async (t) => {
    const random = new Random(seed)
    const duckdb = await DuckDB.open(1)
    const engines = [testing({}), ...SETTINGS].map((options) => new Dunnart(options))
    for (const statement of [`create table a as ${table(random, 70)}`, `create table c as ${table(random, 45)}`]) {
      for (const engine of [duckdb, ...engines]) await engine.execute(statement)
    }
    for (const [sql, isOrdered] of QUERIES) {
      const expected = await duckdb.answer(sql)
      for (const [at, engine] of engines.entries()) {
        t.is(difference(await engine.answer(sql), expected, { orderBy: isOrdered || [] }), undefined, `${at}: ${sql}`)
      }
    }
    await duckdb.close()
  })
}

test('ties and as-of joins keep the order of the input', async (t) => {
  const ids = range(0, 299)
  const byKey = ids.toSorted((a, b) => ((a * 7) % 5) - ((b * 7) % 5))
  for (const options of SETTINGS) {
    const ctx = new Context(options)
    const column = async (sql: string) => (await ctx.sql(sql).toArray()).map(({ i }) => i)
    t.deepEqual(await column('select i from range(300) t(i) order by i * 7 % 5'), byKey)
    t.deepEqual(await column('select i from range(300) t(i) order by i * 7 % 5 limit 130'), byKey.slice(0, 130))
    // The right rows of one key all have one time, so the last of them wins.
    const asOf = 'from range(300) a(x) asof join range(300) b(y) on x % 20 = y % 20 and x >= y * 0'
    t.deepEqual(
      await column(`select x * 1000 + y as i ${asOf}`),
      ids.map((x) => x * 1000 + 280 + (x % 20)),
    )
  }
})

test('a second match of a scalar subquery is an error in whichever block it is', async (t) => {
  const sql = 'select (select y from range(40) b(y) where y * 0 = x * 0 and y % 39 = x) from range(400) a(x)'
  for (const options of SETTINGS)
    await t.throwsAsync(new Context(options).sql(sql).collect(), { code: 'TOO_MANY_ROWS' })
})

const ROWS = 1_000_000
const SORT = `select i from range(${ROWS}) t(i) order by 'key ' || (i * 7919 % ${ROWS} + ${ROWS})`

/** Each needs several times 8 MB, and gives one value. */
const HUNGRY: Record<string, [string, number]> = {
  Aggregate: [`select count(*) n from (select distinct 'key ' || i % 700000 from range(${ROWS}) t(i))`, 700_000],
  Join: [`select count(*) n from range(${ROWS}) a(x) join range(${ROWS}) b(y) on x * 2000006 = y * 1000003`, ROWS / 2],
  'Join of one key': [`select count(y) n from range(3) a(x) full join range(${ROWS}) b(y) on x = y * 0`, ROWS],
  Sort: [`select i * 7919 % ${ROWS} n from (${SORT} offset 765432) limit 1`, 765_432],
}

test('a small limit is shared by queries that each outgrow it', async (t) => {
  const ctx = new Context({ threads: 2, memoryLimit: '8MB' })
  const queries = Object.values(HUNGRY)
  t.deepEqual(
    await Promise.all(queries.map(([sql]) => ctx.sql(sql).toArray())),
    queries.map(([, n]) => [{ n }]),
  )
})

test('an analyzed plan says what spilled', async (t) => {
  for (const name of ['Aggregate', 'Join']) {
    const plan = (memoryLimit: string) =>
      new Context({ memoryLimit }).sql(HUNGRY[name]![0]).explain({ mode: 'analyze' })
    t.regex(await plan('8MB'), new RegExp(`${name}.* spilled=[\\d.]+MB`))
    t.notRegex(await plan('2GB'), /spilled/)
  }
})

test('a sorted result that cannot be collected can be streamed', async (t) => {
  const sorted = new Context({ threads: 2, memoryLimit: '4MB' }).sql<{ i: number }>(SORT)
  await t.throwsAsync(sorted.collect(), { code: 'OUT_OF_MEMORY', message: /for the result/ })
  let inPlace = 0
  for await (const batch of sorted) for (const { i } of batch.toArray()) inPlace += +((i * 7919) % ROWS === inPlace)
  t.is(inPlace, ROWS)
})

test('limits and streams of wide rows need room for next to none of them', async (t) => {
  const wide = `(select i, lpad(i::varchar, 600, '0') as w from range(40000) t(i))`
  for (const threads of [1, 7]) {
    const ctx = new Context({ threads, memoryLimit: '4MB' })
    const least = (rows: string) => ctx.sql(`select count(*) n, min(w)::integer w from (${rows})`).toArray()
    t.deepEqual(await least(`from ${wide} order by w desc limit 3`), [{ n: 3, w: 39_997 }])
    t.deepEqual(await least(`from ${wide} order by w desc limit 30000 offset 5`), [{ n: 30_000, w: 9995 }])
    let rows = 0
    for await (const batch of ctx.sql(`select w[:300] from ${wide}`)) rows += batch.numRows
    t.is(rows, 40_000)
  }
})

test('partitions that each fit are kept apart, even if they hash alike', async (t) => {
  const ctx = new Context({ threads: 1, memoryLimit: '2MB' })
  for (const key of range(1, 16)) {
    const halves = `select ntile(2) over (partition by i % 2 * ${key} order by -i) as half from range(80000) t(i)`
    t.deepEqual(await ctx.sql(`select sum(half) n from (${halves})`).toArray(), [{ n: 120_000 }])
  }
})

async function folderFor(t: ExecutionContext): Promise<string> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'dunnart-')))
  t.teardown(() => rm(folder, { recursive: true }))
  return folder
}

/** The permissions of each file that this process has open in `folder`. Only Linux lists files that have no name. */
async function openFiles(folder: string): Promise<number[]> {
  const modes = []
  for (const descriptor of process.platform === 'linux' ? await readdir('/proc/self/fd') : []) {
    const path = `/proc/self/fd/${descriptor}`
    const file = (await readlink(path).catch(() => '')).startsWith(folder) && (await stat(path).catch(() => undefined))
    if (file) modes.push(file.mode & 0o777)
  }
  return modes
}

test('a query has one private file, which is gone however it ends', async (t) => {
  const tempDir = await folderFor(t)
  const ctx = new Context({ threads: 2, memoryLimit: '8MB', tempDir })
  const midway = async (end: (controller: AbortController) => 'break' | void) => {
    const controller = new AbortController()
    for await (const _ of ctx.sql(SORT).batches({ signal: controller.signal })) {
      t.deepEqual(await openFiles(tempDir), process.platform === 'linux' ? [0o600] : [])
      if (end(controller)) break
    }
  }
  const endings = [
    () => ctx.sql(HUNGRY.Join![0]).collect(),
    () => t.throwsAsync(ctx.sql(`${SORT}, (i * 2200)::integer`).collect(), { code: 'CONVERSION' }),
    () => midway(() => 'break'),
    async () => t.is(await midway((controller) => controller.abort()).catch(({ name }) => name), 'AbortError'),
  ]
  for (const ending of endings) {
    await ending()
    // Workers stop at their next batch. If the file stays, the test times out.
    while ((await openFiles(tempDir)).length > 0) await sleep(5)
    t.deepEqual(await readdir(tempDir), [])
  }
})

test('a folder that is missing is named, but only once it is needed', async (t) => {
  const tempDir = join(await folderFor(t), 'missing')
  const ctx = new Context({ memoryLimit: '8MB', tempDir })
  t.deepEqual(await ctx.sql('select i from range(2) t(i) order by i desc').toArray(), [{ i: 1 }, { i: 0 }])
  const error = await t.throwsAsync<QueryError>(ctx.sql(HUNGRY.Join![0]).collect(), { code: 'IO' })
  t.true(error.message.includes(tempDir))
  t.regex(error.hint!, /tempDir/)
  for (const bad of ['', 1, null]) t.throws(() => new Context({ tempDir: bad as string }), { code: 'INVALID_ARGUMENT' })
})

// A limit on the size of files stands in for the disk, and Windows has none.
if (process.platform !== 'win32') {
  test('a full disk is a clear error, and the context works on', async (t) => {
    const tempDir = await folderFor(t)
    const script = `const ctx = new (require('dunnart').Context)(${JSON.stringify({ memoryLimit: '8MB', tempDir })})
      ctx.sql(${JSON.stringify(SORT)}).collect().catch(async ({ code, message, hint }) =>
        console.log(JSON.stringify({ code, message, hint, after: await ctx.sql('select 1 as x').toArray() })))`
    const command = ['-c', 'ulimit -f 2000 && exec "$0" --eval "$1"', process.execPath, script]
    const { stdout } = await promisify(execFile)('sh', command, { cwd: new URL('..', import.meta.url) })
    const { code, message, hint, after } = JSON.parse(stdout)
    t.deepEqual([code, after], ['IO', [{ x: 1 }]])
    t.true(message.endsWith(`${tempDir}: the disk is full`))
    t.regex(hint, /tempDir/)
    t.deepEqual(await readdir(tempDir), [])
  })
}
