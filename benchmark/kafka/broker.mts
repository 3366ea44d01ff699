// A Kafka broker of our own, on loopback. Maven installs it in the cache, and its data goes when it stops.

import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Admin, Producer, type ProducerOptions } from '@platformatic/kafka'
import { CACHE, cachedFolder } from '../support/cache.mjs'
import { javaEnvironment } from '../support/java.mjs'
import { listen } from '../support/loopback.mjs'

const VERSION = '4.4.0'
const ARTIFACTS = [`org.apache.kafka:kafka_2.13:${VERSION}`, 'org.slf4j:slf4j-simple:1.7.36']
const COPY = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies'
const CLUSTER_ID = 'AAAAAAAAQACAAAAAAAAAAQ'

/** The one account of the listener that asks for a password. */
export const ACCOUNT = { mechanism: 'PLAIN', username: 'dunnart', password: 'dunnart-secret' } as const

const run = promisify(execFile)

async function install(folder: string) {
  console.error(`Installing Kafka ${VERSION} with Maven`)
  const named = (artifact: string) => {
    const [group, name, version] = artifact.split(':')
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`
  }
  const dependencies = ARTIFACTS.map((artifact) => `<dependency>${named(artifact)}</dependency>`).join('')
  const pom = `<modelVersion>4.0.0</modelVersion>${named('dunnart:broker:1')}<dependencies>${dependencies}</dependencies>`
  writeFileSync(join(folder, 'pom.xml'), `<project>${pom}</project>`)
  await run('mvn', ['--batch-mode', '--quiet', COPY, '-DoutputDirectory=.'], { cwd: folder, env: javaEnvironment() })
}

async function freeAddresses(count: number): Promise<string[]> {
  const servers = await Promise.all(Array.from({ length: count }, () => listen(createServer())))
  for (const { close } of servers) await close()
  return servers.map(({ origin }) => new URL(origin).host)
}

const properties = (id: number, folder: string, { open, guarded, controller }: Record<string, string>) => `
process.roles=broker${id === 1 ? ',controller' : ''}
node.id=${id}
controller.quorum.voters=1@${controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://${open},SASL_PLAINTEXT://${guarded}${id === 1 ? `,CONTROLLER://${controller}` : ''}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule \
required user_${ACCOUNT.username}="${ACCOUNT.password}";
log.dirs=${join(folder, 'data')}
log.cleaner.dedupe.buffer.size=2097152
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
`

/** The first node is the controller too, and any other is given that one's address. */
async function startNode(id: number, controller?: string) {
  const libraries = await cachedFolder(join(CACHE, `kafka-${VERSION}`), install)
  const folder = mkdtempSync(join(tmpdir(), 'dunnart-kafka-'))
  const [open, guarded, own] = (await freeAddresses(3)) as [string, string, string]
  const addresses = { open, guarded, controller: controller ?? own }
  const settings = join(folder, 'server.properties')
  writeFileSync(settings, properties(id, folder, addresses))
  const java = ['-Xmx512m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', join(libraries, '*')]
  const env = javaEnvironment()
  await run('java', [...java, 'kafka.tools.StorageTool', 'format', '-t', CLUSTER_ID, '-c', settings], { env })

  let server: ChildProcess
  process.on('exit', () => server?.kill('SIGKILL'))
  function up(): Promise<void> {
    server = spawn('java', [...java, 'kafka.Kafka', settings], { env, stdio: ['ignore', 'ignore', 'pipe'] })
    let log = ''
    return new Promise((resolve, reject) => {
      server.stderr!.on('data', (text) => {
        if ((log = log.slice(-4000) + text).includes('Kafka Server started')) resolve()
      })
      server.on('error', reject).on('exit', () => reject(new Error(`Kafka did not start:\n${log}`)))
    })
  }
  async function down(signal: NodeJS.Signals) {
    if (server.kill(signal)) await once(server, 'exit')
  }
  async function stop() {
    await down('SIGKILL')
    rmSync(folder, { recursive: true, force: true })
  }
  await up()
  return { addresses, up, down, stop }
}

export async function startKafka() {
  const { addresses, ...node } = await startNode(1)
  const config = { bootstrapBrokers: [addresses.open] }
  const client = { ...config, clientId: 'setup', retries: 100, retryDelay: 200 }
  /** Each use has a client of its own, as one that has seen the broker go down is slow to trust it again. */
  async function using<C extends Admin | Producer, T>(made: C, work: (client: C) => Promise<T>): Promise<T> {
    try {
      return await work(made)
    } finally {
      await made.close()
    }
  }
  const admin = <T,>(work: (admin: Admin) => Promise<T>) => using(new Admin(client), work)
  return {
    config,
    ...node,
    guardedAddress: addresses.guarded,
    addNode: (id: number) => startNode(id, addresses.controller),
    admin,
    /** One that is not idempotent may write a message twice. */
    produce: <T,>(
      work: (producer: Producer) => Promise<T>,
      options: Partial<ProducerOptions<Buffer, Buffer, Buffer, Buffer>> = {},
    ) => using(new Producer({ ...client, idempotent: true, ...options }), work),
    createTopic: (topic: string, partitions: number, replicas = 1) =>
      admin(async (admin) => {
        await admin.createTopics({ topics: [topic], partitions, replicas })
        // The broker learns of it a moment after the controller.
        while (!(await admin.listTopics()).includes(topic)) await sleep(50)
      }),
  }
}
