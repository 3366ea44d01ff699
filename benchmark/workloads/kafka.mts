// JSON and Avro messages into a live table, beside the Kafka client alone.

import { strictEqual } from 'node:assert'
import { randomUUID } from 'node:crypto'
import { Consumer } from '@platformatic/kafka'
import avsc from 'avsc'
import { consume, type KafkaConfig, type KafkaSpec, kafkaSpec, UpdateGraph } from 'dunnart/live'
import { startKafka } from '../kafka/broker.mjs'
import type { Options } from '../options.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { time } from '../support/timing.mjs'

const PARTITIONS = 4
const MESSAGES_PER_SEND = 4000

const COLUMNS = {
  id: 'BIGINT',
  symbol: 'VARCHAR',
  price: 'DOUBLE',
  size: 'INTEGER',
  venue: 'VARCHAR',
  isBuy: 'BOOLEAN',
}
const AVRO_TYPES = { id: 'long', symbol: 'string', price: 'double', size: 'int', venue: 'string', isBuy: 'boolean' }
const SCHEMA = {
  type: 'record' as const,
  name: 'Trade',
  fields: Object.entries(AVRO_TYPES).map(([name, type]) => ({ name, type })),
}

const trade = (id: number) => ({
  id,
  symbol: `SYM${(id * 7919) % 500}`,
  price: ((id * 104_729) % 100_000) / 100,
  size: 1 + (id % 997),
  venue: ['XNYS', 'XNAS', 'BATS'][id % 3]!,
  isBuy: id % 2 === 0,
})

/** Gives the sum of what `measure` gives for each message. */
async function byClient(config: KafkaConfig, topic: string, count: number, measure: (value: Buffer) => number) {
  const consumer = new Consumer({
    bootstrapBrokers: [...config.bootstrapBrokers],
    clientId: 'bare',
    groupId: randomUUID(),
    maxWaitTime: 100,
  })
  const stream = await consumer.consume({ topics: [topic], mode: 'earliest', autocommit: false })
  let [seen, sum] = [0, 0]
  await new Promise<void>((resolve, reject) => {
    stream.on('error', reject).on('data', ({ value }) => {
      sum += measure(value)
      if (++seen === count) resolve()
    })
  })
  return { sum, close: () => consumer.close(true) }
}

/** Gives the sum of the sizes, as a live aggregate has it once every message has ticked. */
async function byTable(config: KafkaConfig, topic: string, count: number, valueSpec: KafkaSpec) {
  const graph = new UpdateGraph()
  const trades = await consume(config, topic, { graph, valueSpec, offsets: 'beginning' })
  const totals = trades.view(['size', 'one = 1']).sumBy()
  const sum = await new Promise<number>((resolve, onError) => {
    const check = async () => {
      const [total] = await totals.toArray()
      if (Number(total?.one) === count) resolve(Number(total!.size))
    }
    totals.watch({ onTick: () => void check().catch(onError), onError })
  })
  return { sum, close: () => graph.close() }
}

export async function kafka({ scale, runs, out }: Options) {
  const count = Math.ceil((scale * 1e6) / MESSAGES_PER_SEND) * MESSAGES_PER_SEND
  const avro = avsc.Type.forSchema(SCHEMA)
  const encoders = {
    json: (row: object) => Buffer.from(JSON.stringify(row)),
    avro: (row: object) => avro.toBuffer(row),
  }
  let sizes = 0
  for (let id = 0; id < count; id++) sizes += trade(id).size

  const broker = await startKafka()
  try {
    for (const [topic, encode] of Object.entries(encoders)) {
      await broker.createTopic(topic, PARTITIONS)
      await broker.produce(async (producer) => {
        for (let first = 0; first < count; first += MESSAGES_PER_SEND) {
          const messages = Array.from({ length: MESSAGES_PER_SEND }, (_, at) => {
            const row = trade(first + at)
            return { topic, partition: at % PARTITIONS, key: Buffer.from(row.symbol), value: encode(row) }
          })
          await producer.send({ messages })
        }
      })
    }
    const { config } = broker
    const readers = [
      ['The client, not parsing', count, () => byClient(config, 'json', count, () => 1)],
      ['The client and JSON.parse', sizes, () => byClient(config, 'json', count, (it) => JSON.parse(String(it)).size)],
      ['Dunnart, JSON', sizes, () => byTable(config, 'json', count, kafkaSpec.json(COLUMNS))],
      ['The client and avsc', sizes, () => byClient(config, 'avro', count, (it) => avro.fromBuffer(it).size)],
      ['Dunnart, Avro', sizes, () => byTable(config, 'avro', count, kafkaSpec.avro(SCHEMA))],
    ] as const
    const rates: number[] = []
    for (const [title, expected, read] of readers) {
      // Closing is not waited for, as the client takes its time to leave a group.
      const closings: unknown[] = []
      const times = await time(title, runs, async () => {
        const { sum, close } = await read()
        closings.push(close())
        strictEqual(sum, expected)
      })
      await Promise.all(closings)
      rates.push(count / Math.min(...times))
    }
    const rows = readers.map(([title], at) => [title, figure(rates[at]!), ratio(rates[at]! / rates[0]!)])
    publish(out, 'kafka', [
      `## ${count.toLocaleString('en')} messages from Kafka`,
      `The best of ${runs} runs, from connecting to the last message. The broker shares the machine.`,
      table(['Reader', 'Thousands a second', 'Against the bare client'], rows),
    ])
  } finally {
    await broker.stop()
  }
}
