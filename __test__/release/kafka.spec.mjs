// Kafka with two brokers, whose partitions change leaders while they are read.

import { setTimeout as sleep } from 'node:timers/promises'

import test from 'ava'
import { consume, kafkaSpec, UpdateGraph } from 'dunnart/live'

import { startKafka } from '../../benchmark/kafka/broker.mts'

const PARTITIONS = 4
const ROUND = 400

test('leaders that move lose and repeat nothing', async (t) => {
  const cluster = await startKafka()
  t.teardown(cluster.stop)
  const second = await cluster.addNode(2)
  t.teardown(second.stop)
  const topic = 'numbers'
  await cluster.createTopic(topic, PARTITIONS, 2)
  const graph = new UpdateGraph({ cycleMillis: 20 })
  t.teardown(() => graph.close())

  const places = () =>
    cluster.admin(async (it) => (await it.metadata({ topics: [topic] })).topics.get(topic).partitions)
  async function until(holds) {
    while (
      !(await places()
        .catch(() => [])
        .then((all) => all.length > 0 && all.every(holds)))
    )
      await sleep(200)
  }
  let sent = 0
  async function round(table) {
    const numbers = Array.from({ length: ROUND }, () => sent++)
    const messages = numbers.map((n) => ({ topic, partition: n % PARTITIONS, value: Buffer.from(String(n)) }))
    await cluster.produce((producer) => producer.send({ messages, acks: -1 }))
    while ((await table.size()) < sent) await sleep(20)
  }

  t.deepEqual(new Set((await places()).map(({ leader }) => leader)), new Set([1, 2]))
  const table = await consume(cluster.config, topic, {
    graph,
    offsets: 'beginning',
    tableType: 'append',
    keySpec: kafkaSpec.ignore,
  })
  await round(table)
  await second.down('SIGKILL')
  await until(({ leader, isr }) => leader === 1 && isr.length === 1)
  await round(table)
  await second.up()
  await until(({ isr }) => isr.length === 2)
  await round(table)

  const rows = await table.toArray()
  t.true(rows.every((row) => Number(row.KafkaValue) === PARTITIONS * row.KafkaOffset + row.KafkaPartition))
  t.deepEqual([rows.length, new Set(rows.map((row) => row.KafkaValue)).size], [sent, sent])
})
