import { execFile, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { type AddressInfo, connect } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { createServer } from 'node:tls'
import { promisify } from 'node:util'
import test from 'ava'
import { Context } from 'dunnart'
import { connectSpark, type RemoteContext } from 'dunnart/engines'
import { startSpark, useSpark } from '../../benchmark/services/spark.mjs'
import { tpchData } from '../../benchmark/tpch/data.mjs'
import { fails, testEngine } from '../engines/common.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { allBut, everyType } from '../support/every-type.mjs'
import { startRelay } from '../support/relay.mjs'

const server = await useSpark()
const spark = connectSpark(server.url)
const [folder, local] = [scratchFolder(), new Context()]
test.after.always(() => spark.close().then(server.stop))

const numbers = (count: number) => `select id as n from range(${count})`
const { orders } = testEngine(spark, { numbers, endless: 'select max(hash(id)) as n from range(1e15)' })

/** Eight bytes a row, in many batches. */
const inPieces = (remote: RemoteContext, count: number) =>
  remote.nativeSql(`select id as n from range(0, ${count}, 1, 40)`)

test.serial('every type that Spark has comes from it as it would from here', async (t) => {
  const path = join(folder, 'types.parquet')
  const names = allBut('clock', 'nanos', 'span', 'spans', 'far', 'u8', 'u16', 'u32', 'u64')
  await local.sql(everyType(14, names)).writeParquet(path)
  const [actual, expected] = await Promise.all([spark, local].map((ctx) => ctx.readParquet(path).collect()))
  t.deepEqual(actual!.schema, expected!.schema)
  t.deepEqual(actual!.toArray({ int64: 'bigint' }), expected!.toArray({ int64: 'bigint' }))
  const others = `select interval '1 02:00:00' day to second as a, make_interval(1, 2, 0, 3) as b,
    parse_json('{"a":1}') as c, null as d`
  t.deepEqual(await spark.nativeSql(others).toArray(), [{ a: 'PT26H', b: 'P1Y2M3D', c: '{"a":1}', d: null }])
})

test.serial('a single file is refused, and so is replacing a folder with rows that are read from it', async (t) => {
  const path = join(folder, 'own')
  await t.throwsAsync(orders.writeParquet(`${path}.parquet`).collect(), fails('UNSUPPORTED', /single file/))
  await local.sql('select 1 as n').writeParquet(path)
  const again = spark.readParquet(path).writeParquet(path, { overwrite: true })
  await t.throwsAsync(again.collect(), { message: /also being read/ })
  t.is(await local.readParquet(path).count(), 1)
})

test.serial('a result goes on where its connection was cut', async (t) => {
  const relay = await startRelay(server.url)
  const remote = connectSpark(relay.url)
  t.teardown(() => remote.close().then(relay.close))
  relay.cutEvery(1_000_000)
  const all = (await inPieces(remote, 600_000).collect()).column('n')
  t.is(all.length, 600_000)
  t.true(all.every((n, at) => n === at))
  t.true(relay.cuts >= 3)
})

test.serial('each context has a session of its own', async (t) => {
  const remote = connectSpark(server.url)
  await remote.executeNative('create temporary view mine as select 1 as n')
  await t.throwsAsync(spark.table('mine').count(), fails('UNKNOWN_TABLE'))
  t.is(await remote.table('mine').count(), 1)
  await remote.close()
  await t.throwsAsync(remote.table('mine').count(), fails('CLOSED'))
})

test.serial('the example gives the same report here and on the cluster', async (t) => {
  const args = ['--import', 'tsx', 'examples/cluster.mts', await tpchData(folder, { scale: 0.01 })]
  const run = async (...more: string[]) => (await promisify(execFile)(process.execPath, [...args, ...more])).stdout
  const here = await run()
  t.regex(here, /1992.*1993.*1994.*1995/s)
  t.is(await run(server.url), here)
})

/** Ends TLS before the server, as a gateway does. */
async function startGateway(url: string) {
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')]
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost']
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject]
  execFileSync('openssl', request, { stdio: 'ignore' })
  const options = { key: readFileSync(key), cert: readFileSync(cert), ALPNProtocols: ['h2'] }
  const gateway = createServer(options, (client) => {
    pipeline(client, connect(Number(new URL(url).port), '127.0.0.1'), client, () => {})
  })
  await once(gateway.listen(0, '127.0.0.1').unref(), 'listening')
  return { url: `sc://localhost:${(gateway.address() as AddressInfo).port}`, ca: options.cert }
}

// One server of its own serves all of this, as starting one is slow.
test.serial('a token over TLS, a session that expires, and a server that dies in mid-result', async (t) => {
  const settings = {
    'spark.connect.authenticate.token': 's3cret',
    'spark.connect.session.manager.defaultSessionTimeout': '3s',
    'spark.connect.session.manager.maintenanceInterval': '200ms',
  }
  const own = await startSpark({ master: 'local[1]', settings })
  t.teardown(own.stop)
  const { url, ca } = await startGateway(own.url)
  const count = async (remote: RemoteContext) =>
    inPieces(remote, 3)
      .count()
      .finally(() => remote.close())
  await t.throwsAsync(count(connectSpark(`${url}/;use_ssl=true;token=s3cret`)), fails('IO', /certificate/))
  await t.throwsAsync(count(connectSpark(url, { tls: { ca }, token: 'wrong' })), fails('ACCESS_DENIED'))

  const remote = connectSpark(url, { tls: { ca }, token: async () => 's3cret', reconnectMillis: 300 })
  t.teardown(() => remote.close())
  await remote.executeNative('create temporary view brief as select 1 as n')
  // Each look renews the session, so each wait is longer.
  const expiry = async () => {
    for (let millis = 3500; ; millis *= 2) await sleep(millis).then(() => remote.table('brief').schema())
  }
  await t.throwsAsync(expiry, fails('IO', /session on Spark has ended/))
  await t.throwsAsync(remote.table('brief').schema(), fails('UNKNOWN_TABLE'))

  const read = async () => {
    for await (const _ of remote.nativeSql('select id as n from range(0, 1e9, 1, 1000)')) await own.stop()
  }
  await t.throwsAsync(read, fails('IO', /connection to Spark/))
})
