import { execFile, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { type AddressInfo, connect, type Socket } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { createServer } from 'node:tls'
import { promisify } from 'node:util'
import test from 'ava'
import { Context } from 'dunnart'
import { connectSpark, type RemoteContext, type SparkOptions } from 'dunnart/engines'
import { FOR_TESTS, startSpark, useSpark } from '../../benchmark/services/spark.mjs'
import { tpchData } from '../../benchmark/tpch/data.mjs'
import { testEngine } from '../engines/common.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { allBut, everyType } from '../support/every-type.mjs'
import { queryError } from '../support/fixtures.mjs'
import { startRelay } from '../support/relay.mjs'

const server = await useSpark()
const spark = connectSpark(server.url)
const [folder, local] = [scratchFolder(), new Context()]
test.after.always(() => spark.close().then(server.stop))

const numbers = (count: number) => `select id as n from range(${count})`
const endless = `select id as n from range(0, 3, 1, 3)
  where case when id > 0 then java_method('java.lang.Thread', 'sleep', 600000L) end is null`
const { orders } = testEngine(spark, { numbers, endless, rowsFirst: 1 })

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

test.serial('a single file is refused', async (t) => {
  await t.throwsAsync(
    orders.writeParquet(join(folder, 'one.parquet')).collect(),
    queryError('UNSUPPORTED', /single file/),
  )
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
  await t.throwsAsync(spark.table('mine').count(), queryError('UNKNOWN_TABLE'))
  t.is(await remote.table('mine').count(), 1)
  await remote.close()
  await t.throwsAsync(remote.table('mine').count(), queryError('CLOSED'))
})

test.serial('the example gives the same report here and on the cluster', async (t) => {
  const args = ['--import', 'tsx', 'examples/cluster.mts', await tpchData(folder, { scale: 0.01 })]
  const run = async (...more: string[]) => (await promisify(execFile)(process.execPath, [...args, ...more])).stdout
  const here = await run()
  t.regex(here, /1992.*1993.*1994.*1995/s)
  t.is(await run(server.url), here)
})

/** Ends TLS before the server, as a gateway does. */
async function startGateway(target: string) {
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')]
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost']
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject]
  execFileSync('openssl', request, { stdio: 'ignore' })
  const options = { key: readFileSync(key), cert: readFileSync(cert), ALPNProtocols: ['h2'] }
  const clients: Socket[] = []
  const gateway = createServer(options, (client) => {
    clients.push(client)
    pipeline(client, connect(Number(new URL(target).port), '127.0.0.1'), client, () => {})
  })
  await once(gateway.listen(0, '127.0.0.1').unref(), 'listening')
  function switchTo(other: string) {
    target = other
    for (const client of clients.splice(0)) client.destroy()
  }
  return { url: `sc://localhost:${(gateway.address() as AddressInfo).port}`, ca: options.cert, switchTo }
}

// One server of its own serves all of this, as starting one is slow.
test.serial('a session that is lost, a token over TLS, and a server that dies in mid-result', async (t) => {
  const settings = { ...FOR_TESTS, 'spark.connect.authenticate.token': 's3cret' }
  const own = await startSpark({ master: 'local[1]', settings })
  t.teardown(own.stop)
  const { url, ca, switchTo } = await startGateway(server.url)
  const open = (more: string, options: SparkOptions) => {
    const remote = connectSpark(url + more, options)
    t.teardown(() => remote.close())
    return remote
  }
  const options = { tls: { ca }, token: async () => 's3cret', reconnectMillis: 3000 }
  const [plain, altered] = [open('', options), open('', options)]
  await inPieces(plain, 3).schema()
  await altered.executeNative('create temporary view mine as select 1 as n')

  // To its clients, that is a server that has restarted.
  switchTo(own.url)
  t.is(await inPieces(plain, 3).count(), 3)
  await t.throwsAsync(altered.table('mine').count(), queryError('IO', /session on Spark has ended/))
  await t.throwsAsync(altered.table('mine').count(), queryError('UNKNOWN_TABLE'))

  await t.throwsAsync(inPieces(open('/;use_ssl=true;token=s3cret', {}), 3).count(), queryError('IO', /certificate/))
  await t.throwsAsync(inPieces(open('', { ...options, token: 'wrong' }), 3).count(), queryError('ACCESS_DENIED'))

  const read = async () => {
    for await (const _ of plain.nativeSql('select id as n from range(0, 1e9, 1, 1000)')) await own.stop()
  }
  await t.throwsAsync(read, queryError('IO', /connection to Spark/))
})
