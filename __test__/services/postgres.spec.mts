import { setTimeout as sleep } from 'node:timers/promises'
import test from 'ava'
import { Context } from 'dunnart'
import { connectPostgres } from 'dunnart/engines'
import pg from 'pg'
import { startPostgres, usePostgres } from '../../benchmark/services/postgres.mjs'
import { testEngine } from '../engines/common.mjs'
import { queryError } from '../support/fixtures.mjs'
import { startRelay } from '../support/relay.mjs'

const server = await usePostgres()
const client = new pg.Client(server.url)
await client.connect()
const postgres = connectPostgres(client)
test.after.always(async () => {
  await postgres.close()
  await client.end()
  await server.stop()
})

const numbers = (count: number) => `select generate_series(0, ${count - 1}) as n`
const { shop } = testEngine(postgres, { numbers, endless: 'select pg_sleep(3600)::text as n' })

/** Its type, a value, and our type and spelling where they differ. */
const VALUES: [string, string, string?, string?][] = [
  ['boolean', 'false'],
  ['smallint', '-32768'],
  ['bigint', '9223372036854775807'],
  ['real', '0.1'],
  ['float8', '0.30000000000000004'],
  ['float8', '-Infinity'],
  ['float8', 'NaN'],
  ['numeric(38,10)', `-${'9'.repeat(28)}.${'9'.repeat(10)}`],
  ['numeric', '1.25', 'decimal(38,9)'],
  ['text', 'NULL, "é😀" \\ {}'],
  ['text', ''],
  ['bytea', '\\x00ff', 'blob', '\\x00\\xFF'],
  ['date', '0044-03-15 BC', 'date', '0044-03-15 (BC)'],
  ['date', 'infinity'],
  ['time', '23:59:59.999999'],
  ['timestamp', '0044-03-15 12:00:00.000001 BC', 'timestamp', '0044-03-15 (BC) 12:00:00.000001'],
  ['timestamptz', '1890-03-31 01:30:00.25+02'],
  ['interval', '-14 months 3 days -04:05:06.007'],
  ['interval', '-3 days 100:00:00'],
]

test.serial('values are exact, whatever the settings of the session, which are left as they were', async (t) => {
  const columns = (at: number, type: string, text: string) =>
    `'${text}'::${type} as v${at}, array['${text}'::${type}, null]::${type}[] as list${at}`
  const theirs = VALUES.map(([type, text], at) => columns(at, type, text))
  const ours = VALUES.map(([type, text, ourType, ourText], at) => columns(at, ourType ?? type, ourText ?? text))
  await client.query(`begin; set local timezone = 'Europe/Amsterdam'; set local datestyle = 'German';
    set local intervalstyle = 'iso_8601'; set local extra_float_digits = 0; set local bytea_output = 'escape'`)
  t.teardown(() => client.query('rollback').then(() => {}))
  const actual = await postgres.nativeSql(`select ${theirs}`).collect()
  const expected = await new Context().sql(`select ${ours}`).collect()
  t.deepEqual(actual.schema, expected.schema)
  t.deepEqual(actual.toArray({ int64: 'bigint' }), expected.toArray({ int64: 'bigint' }))
  t.deepEqual((await client.query('show timezone')).rows, [{ TimeZone: 'Europe/Amsterdam' }])
})

test.serial('finding a name in lower case leaves a transaction unharmed', async (t) => {
  await client.query(`begin; create table "It's \\" as select 1 as n; create table plain as select 2 as n`)
  t.teardown(() => client.query('rollback').then(() => {}))
  t.deepEqual(await postgres.sql('select a.n + b.n as n from "It\'s \\" a, PLAIN b').toArray(), [{ n: 3 }])
})

test.serial('a type that we lack is text, and a number that does not fit is an error', async (t) => {
  const odd = postgres.nativeSql(`select '{"a": 1}'::jsonb as doc, 'x'::char(3) as padded`)
  t.deepEqual(await odd.filterSql("doc like '{%'").toArray(), [{ doc: '{"a": 1}', padded: 'x' }])
  await t.throwsAsync(postgres.nativeSql('select 1::numeric / 3 as n').toArray(), queryError('TYPE_MISMATCH', /0\.333/))
})

test.serial('an array starts at one, whatever its bounds', async (t) => {
  const arrays = postgres.nativeSql("select '[5:6]={7,8}'::int[] as a, '{}'::int[] as empty, null::int[] as absent")
  const expected = { a: [7, 8], empty: [], absent: null, first: 7, same: true }
  t.deepEqual(await arrays.withColumnsSql('a[1] as first, a = [7, 8] as same').toArray(), [expected])
})

test.serial('the owner of the client may use it within a loop over its rows', async (t) => {
  let rows = 0
  for await (const batch of postgres.nativeSql(`select n, repeat('x', 500) as pad from (${numbers(200_000)}) t`)) {
    if (rows === 0) await sleep(500)
    rows += (await client.query('select $1::int as n', [batch.numRows])).rows[0].n
  }
  t.is(rows, 200_000)
})

test.serial('rows are streamed, and leaving the loop stops the query', async (t) => {
  for await (const batch of postgres.nativeSql(numbers(10 ** 12))) {
    t.is(batch.column('n')[0], 0)
    break
  }
  t.is(await postgres.nativeSql(numbers(3)).count(), 3)
})

test.serial('a pool gets its clients back, and refuses to keep rows', async (t) => {
  const pool = new pg.Pool({ connectionString: server.url, max: 2 })
  const orders = connectPostgres(pool).table(`${shop}.orders`).filterSql('id <= 5')
  await t.throwsAsync(orders.withColumnsSql('country::int as n').toArray(), queryError('CONVERSION'))
  t.deepEqual(await Promise.all([orders.count(), orders.count(), orders.count()]), [5, 5, 5])
  await t.throwsAsync(orders.compute(), queryError('UNSUPPORTED', /pool/))
  t.is(pool.idleCount, pool.totalCount)
  await pool.end()
})

test.serial('a client that was never connected is refused', async (t) => {
  const idle = connectPostgres(new pg.Client(server.url))
  await t.throwsAsync(idle.sql('select 1').count(), queryError('INVALID_ARGUMENT', /not connected/))
})

test.serial("a client's query_timeout leaves no timer behind", async (t) => {
  const timed = new pg.Client({ connectionString: server.url, query_timeout: 600_000 })
  await timed.connect()
  t.teardown(() => timed.end())
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length
  const before = timers()
  for (let runs = 0; runs < 10; runs++) await connectPostgres(timed).sql('select 1').count()
  t.true(timers() < before + 10)
})

test.serial('files are refused by name', async (t) => {
  t.throws(() => postgres.readParquet('a.parquet'), queryError('UNSUPPORTED', /reading files/))
  await t.throwsAsync(postgres.sql('select 1').writeCsv('out').collect(), queryError('UNSUPPORTED', /writing files/))
})

test.serial('a cut connection is an error, and the next run connects again', async (t) => {
  const relay = await startRelay(server.url)
  const remote = connectPostgres(relay.url)
  t.teardown(() => remote.close().then(relay.close))
  relay.cutEvery(1_000_000)
  await t.throwsAsync(remote.nativeSql(numbers(500_000)).toArray(), queryError('IO', /connection to PostgreSQL/))
  t.is(await remote.nativeSql(numbers(3)).count(), 3)

  await remote.executeNative(`set search_path = ${shop}`)
  await t.throwsAsync(remote.nativeSql(numbers(500_000)).toArray(), queryError('IO'))
  await t.throwsAsync(remote.table('orders').count(), queryError('IO', /session on PostgreSQL has ended/))
  await t.throwsAsync(remote.table('orders').count(), queryError('UNKNOWN_TABLE'))
})

test.serial('a server that dies in mid-result is an error', async (t) => {
  const own = await startPostgres()
  const remote = connectPostgres(own.url)
  let stopped: Promise<void> | undefined
  const read = async () => {
    for await (const _ of remote.nativeSql(numbers(10 ** 12))) stopped ??= own.stop()
  }
  await t.throwsAsync(read, queryError('IO', /PostgreSQL/))
  await stopped
  await remote.close()
})
