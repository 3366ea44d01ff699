// Streams on other engines, as far as that needs no server: DuckDB, and engines that the tests make.

import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, symlinkSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import test from 'ava'
import { col, Context } from 'dunnart'
import { Cluster } from 'dunnart/cluster'
import { connect, connectDuckDb, connectPostgres, connectSpark, type Engine } from 'dunnart/engines'
import { freePort } from '../benchmark/services/server.mjs'
import { testEngine } from './engines/common.mjs'
import { scratchFolder } from './oracle/settings.mjs'
import { everyType } from './support/every-type.mjs'
import { queryError } from './support/fixtures.mjs'

const offline = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' }
const connection = await (await DuckDBInstance.create(':memory:', offline)).connect()
const duck = connectDuckDb(connection)
const local = new Context()

const { shop, orders } = testEngine(duck, {
  numbers: (count) => `select range as n from range(${count})`,
  endless: 'select max(hash(range)) as n from range(10000000000000)',
})

test.serial('every run of a remote stream refuses a cluster, and takes an engine that is undefined', async (t) => {
  await using cluster = new Cluster({ name: 'idle', async *run() {} })
  await using own = connectDuckDb(':memory:')
  const stream = own.sql('select 1 as n')
  const runs: ((options: { engine?: Cluster }) => Promise<unknown>)[] = [
    (options) => stream.collect(options),
    (options) => stream.compute(options),
    (options) => stream.explain(options),
    (options) => stream.writeCsv(join(scratchFolder(), 'n.csv')).collect(options),
  ]
  for (const run of runs) {
    await t.notThrowsAsync(run({ engine: undefined }))
    await t.throwsAsync(run({ engine: cluster }), queryError('UNSUPPORTED', /runs there, as SQL/))
  }
})

test.serial('every type comes from DuckDB as it would from here', async (t) => {
  const [actual, expected] = [await duck.nativeSql(everyType(14)).collect(), await local.sql(everyType(14)).collect()]
  t.deepEqual(actual.schema, expected.schema)
  t.deepEqual(actual.toArray({ int64: 'bigint' }), expected.toArray({ int64: 'bigint' }))
})

test.serial('a type that we lack is text, and members may have any name', async (t) => {
  const id = '123e4567-e89b-12d3-a456-426614174000'
  const stream = duck.nativeSql(`select '${id}'::uuid as id, 'b'::enum('b', 'a') as e, {'a "b", c': 1} as s;`)
  t.deepEqual(await stream.filterSql("e > 'a'").toArray(), [{ id, e: 'b', s: { 'a "b", c': 1 } }])
  t.deepEqual(await duck.sql('select [] as none').toArray(), [{ none: [] }])
})

test.serial('text compares by its bytes, whatever its collation in DuckDB', async (t) => {
  const words = ['A', 'B', 'a', 'e', 'e\u0301', '\u00e9']
  for (const collation of ['nocase', 'noaccent', 'nfc']) {
    await duck.executeNative(`create or replace table words (n int, word text collate ${collation})`)
    await duck.executeNative(`insert into words values ${words.map((word) => `(1, '${word}')`)}`)
    t.deepEqual((await duck.sql('select distinct word from words order by word').collect()).column('word'), words)
    t.is(await duck.table('words').filterSql("word in ('a', 'e', '\u00e9')").count(), 3)
  }
})

test.serial('a DuckDB that sorts downwards by default is refused', async (t) => {
  await duck.executeNative("set default_order = 'desc'")
  t.teardown(() => duck.executeNative('reset default_order'))
  await t.throwsAsync(duck.nativeSql('select 1 as n').count(), queryError('UNSUPPORTED', /descending/))
})

test.serial('a name may have three parts', async (t) => {
  await duck.executeNative(`attach ':memory:' as "a.b"; create table "a.b".main.t as select 7 as n`)
  t.deepEqual(await duck.table('"a.b".main.t').toArray(), [{ n: 7 }])
  t.deepEqual(await duck.sql('from "a.b".main.t').toArray(), [{ n: 7 }])
  await t.throwsAsync(duck.table('a..b').count(), queryError('UNKNOWN_TABLE'))
})

test.serial('nothing is moved between here and there, and JavaScript stays here', async (t) => {
  const mine = local.fromRows([{ id: 1 }])
  const mixed = queryError('UNSUPPORTED', /never moved unasked/)
  t.throws(() => orders.join(mine, { on: 'id' }), mixed)
  t.throws(() => mine.union(orders as never), mixed)
  t.throws(() => orders.join([{ id: 1 }], { on: 'id' }), mixed)
  t.throws(() => duck.fromRows([{ id: 1 }]), mixed)
  t.throws(() => duck.readCsv(Buffer.from('a\n1')), mixed)
  t.throws(() => local.register('orders', orders), mixed)
  t.throws(() => local.sql`from ${orders}`, mixed)
  await t.throwsAsync(duck.sql("from 'package.json'").count(), queryError('UNSUPPORTED', /package\.json/))
  const doubled = orders.withColumns({ twice: (batch) => batch.column('id') })
  await t.throwsAsync(doubled.toArray(), queryError('UNSUPPORTED', /twice/))
  t.throws(() => duck.registerFunction('f'), queryError('UNSUPPORTED', /"f"/))
  await t.throwsAsync(orders.compute({ onProgress() {} }), queryError('UNSUPPORTED', /onProgress/))
  await t.throwsAsync(duck.execute(), queryError('UNSUPPORTED'))
})

test.serial('DuckDB writes single files too', async (t) => {
  const path = join(scratchFolder(), 'one.csv')
  t.deepEqual((await duck.sql("select 1 as n, 'x' as text").writeCsv(path)).column('filename'), [path])
  t.deepEqual(await local.readCsv(path).toArray(), [{ n: 1, text: 'x' }])
})

test.serial('closing drops what was kept, and leaves the connection to its owner', async (t) => {
  const temporary = async () => (await connection.runAndReadAll('from duckdb_tables() where temporary')).currentRowCount
  const other = connectDuckDb(connection)
  const kept = await other.table(`${shop}.orders`).compute()
  t.is(await temporary(), 1)
  await other.close()
  t.is(await temporary(), 0)
  await t.throwsAsync(kept.count(), queryError('CLOSED'))
})

/** Has one table, of the column `n`, whatever is asked. */
const engineOf = (query: Engine['query']): Engine => ({
  name: 'Mine',
  dialect: 'postgres',
  describe: async () => [{ name: 'n', type: 'BIGINT' }],
  query,
})

const sending = (...rows: unknown[][]) =>
  connect(
    engineOf(async function* () {
      yield rows
    }),
  ).table('t')

test('an engine of your own needs two methods, and may send numbers as text', async (t) => {
  const stream = sending(['9007199254740993'], [null], ['-2'])
  t.deepEqual((await stream.collect()).column('n', { int64: 'bigint' }), [9007199254740993n, null, -2n])
  await t.throwsAsync(stream.compute(), queryError('UNSUPPORTED', /compute\(\) is not supported on Mine/))
  await t.throwsAsync(stream.writeCsv('out').collect(), queryError('UNSUPPORTED', /writing files/))
  t.throws(() => connect({ name: 'Mine' } as Engine), queryError('INVALID_ARGUMENT'))
})

test('an answer that does not fit its columns is an error', async (t) => {
  await t.throwsAsync(sending(['1.5']).toArray(), queryError('TYPE_MISMATCH', /the answer of Mine/))
  await t.throwsAsync(sending([1, 2]).toArray(), queryError('IO', /2 columns/))
})

test('an engine that fails half way gives no short result', async (t) => {
  const cause = new Error('gone')
  const remote = connect(
    engineOf(async function* () {
      yield [[1]]
      throw cause
    }),
  )
  t.is((await t.throwsAsync(remote.table('t').toArray(), queryError('IO', /Mine: gone/))).cause, cause)
})

test('an engine is read only as fast as its rows are taken, and is stopped by leaving the loop', async (t) => {
  let [sent, signal] = [0, undefined as AbortSignal | undefined]
  const batch = Array.from({ length: 10_000 }, (_, n) => [n * 1e10])
  const remote = connect(
    engineOf(async function* (_, given) {
      for (signal = given; sent < 5000; sent++) yield batch
    }),
  )
  for await (const _ of remote.table('t').filter(col('n').gt(0))) break
  t.true(signal!.aborted)
  t.true(sent < 5000)
})

test('closing stops a run that waits for its engine', async (t) => {
  const describe: Engine['describe'] = (_, signal) => new Promise((_, fail) => signal.addEventListener('abort', fail))
  const remote = connect({ ...engineOf(async function* () {}), describe })
  const stopped = t.throwsAsync(remote.table('t').count(), queryError('CLOSED'))
  await new Promise(setImmediate)
  await remote.close()
  await stopped
})

test('a server that is down is an error that shows no secret', async (t) => {
  const port = await freePort()
  const urls = { Spark: `sc://127.0.0.1:${port}/;token=s3cret`, PostgreSQL: `postgres://me:s3cret@127.0.0.1:${port}` }
  for (const remote of [connectSpark(urls.Spark), connectPostgres(urls.PostgreSQL)]) {
    const error = await t.throwsAsync(
      remote.table('t').count(),
      queryError('IO', new RegExp(`connection to .*${port}`)),
    )
    t.false(`${error.stack}${error.cause}`.includes('s3cret'))
    await remote.close()
  }
})

test('text that is no URL of PostgreSQL is refused at once, and not shown', (t) => {
  t.throws(
    () => connectPostgres('host=127.0.0.1 password=s3cret'),
    queryError('INVALID_ARGUMENT', /^the URL .* malformed$/),
  )
})

test('bad URLs and options of Spark are refused at once, and not shown', (t) => {
  const refusals: [string, object?][] = [
    ['http://127.0.0.1/;token=s3cret'],
    ['sc://127.0.0.1:99999/;token=s3cret'],
    ['sc://127.0.0.1/path;token=s3cret'],
    ['sc://127.0.0.1/;token=s3cret%'],
    ['sc://127.0.0.1/;token=s3cret%0A'],
    ['sc://127.0.0.1/;use_ssl=maybe'],
    ['sc://127.0.0.1/;session_id=1'],
    ['sc://spark.invalid/;token=s3cret;use_ssl=false'],
    ['sc://127.0.0.1', { tokn: 's3cret' }],
    ['sc://127.0.0.1', { tls: { key: 's3cret' } }],
    ['sc://127.0.0.1', { config: { 'spark.sql.ansi.enabled': false } }],
  ]
  for (const [url, options] of refusals) {
    t.false(t.throws(() => connectSpark(url, options), queryError('INVALID_ARGUMENT'), url).message.includes('s3cret'))
  }
})

test('`require` gives the same classes, and a missing driver is named with its install line', (t) => {
  t.is(createRequire(import.meta.url)('dunnart/engines').connect, connect)
  const project = scratchFolder()
  cpSync('dist', join(project, 'dist'), { recursive: true })
  for (const name of readdirSync('.').filter((it) => /^index\.js$|\.node$/.test(it)))
    symlinkSync(resolve(name), join(project, name))
  const script = `
    require('./dist')
    console.log(Object.keys(require.cache).filter((path) => path.includes('dist/engines')).length)
    const engines = require('./dist/engines')
    for (const name of ['connectSpark', 'connectPostgres', 'connectDuckDb'])
      try { engines[name]('sc://127.0.0.1') } catch (error) { console.log(error.message.split('\`')[1]) }`
  const env = { ...process.env, NODE_PATH: '' }
  t.deepEqual(execFileSync(process.execPath, ['-e', script], { cwd: project, env, encoding: 'utf8' }).split('\n'), [
    '0',
    'npm install @grpc/grpc-js protobufjs',
    'npm install pg',
    'npm install @duckdb/node-api',
    '',
  ])
})
