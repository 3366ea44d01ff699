// Kafka, against a real broker. Each test has a topic and a graph of its own.

import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { inspect } from 'node:util'

import test from 'ava'
import avsc from 'avsc'
import { badMessageTable, consume, consumeToPartitionedTable, kafkaSpec, listen, UpdateGraph } from 'dunnart/live'

import { ACCOUNT, startKafka } from '../../benchmark/kafka/broker.mts'
import { queryError, runNode } from '../support/fixtures.mjs'

const broker = await startKafka()
test.after.always(broker.stop)

const { ignore, json, simple } = kafkaSpec
const NO_DETAILS = { partition: null, offset: null, timestamp: null }
const NUMBERS = { keySpec: ignore, valueSpec: json({ n: 'INTEGER' }) }

const range = (start, end) => Array.from({ length: end - start }, (_, at) => start + at)
const numbers = (start, end, partitions = 1) =>
  range(start, end).map((n) => ({ value: `{"n":${n}}`, partition: n % partitions }))
const bytes = (given) => (given === undefined || given === null ? undefined : Buffer.from(given))

async function topicOf(t, partitions = 1, graphOptions = { cycleMillis: 20 }) {
  const [topic, graph] = [randomUUID(), new UpdateGraph(graphOptions)]
  t.teardown(() => graph.close())
  await broker.createTopic(topic, partitions)
  const messagesOf = (given) =>
    given
      .map((it) => (typeof it === 'string' || it instanceof Buffer ? { value: it } : it))
      .map((it) => ({ topic, partition: 0, ...it, key: bytes(it.key), value: bytes(it.value) }))
  const usual = { graph, offsets: 'beginning', tableType: 'append' }
  return {
    topic,
    graph,
    messagesOf,
    send: (given, options) => broker.produce((producer) => producer.send({ messages: messagesOf(given) }), options),
    read: (options, config) => consume({ ...broker.config, ...config }, topic, { ...usual, ...options }),
    split: (options) => consumeToPartitionedTable(broker.config, topic, { ...usual, ...options }),
  }
}

async function rowsOf(table, count, options) {
  while ((await table.size()) < count) await sleep(10)
  return await table.toArray(options)
}

const sorted = async (table, count) => (await rowsOf(table, count)).map(({ n }) => n).sort((a, b) => a - b)
const failureOf = (table) => new Promise((onError) => table.watch({ onTick() {}, onError }))

test('by default a blink table gets the text of what comes from now on', async (t) => {
  const { topic, graph, send } = await topicOf(t, 2)
  await send(['before'])
  const table = await consume(broker.config, topic, { graph })
  const added = new Promise((resolve) => listen(table, (update) => resolve(update.added())))
  await send([{ key: 'k', value: 'naïve', partition: 1, timestamp: 1_700_000_000_123n }])
  t.true(table.isBlink)
  t.deepEqual(await added, {
    KafkaPartition: [1],
    KafkaOffset: [0],
    KafkaTimestamp: ['2023-11-14T22:13:20.123Z'],
    KafkaKey: ['k'],
    KafkaValue: ['naïve'],
  })
})

test('simple values are big-endian, and columns can be renamed, left out and added', async (t) => {
  const { send, read } = await topicOf(t)
  await send([{ key: [0x7f, 0, 0, 0, 0, 0, 0, 1], value: [0x3f, 0xf8, 0, 0, 0, 0, 0, 0] }, {}])
  const columns = { ...NO_DETAILS, offset: 'At', valueBytes: 'Size', receiveTime: 'Seen' }
  const before = new Date()
  const table = await read({ keySpec: simple('Id', 'BIGINT'), valueSpec: simple('Price', 'DOUBLE'), columns })
  const rows = await rowsOf(table, 2, { int64: 'bigint', timestamp: 'date' })
  t.deepEqual(
    rows.map((row) => ({ ...row, Seen: row.Seen >= before })),
    [
      { At: 0n, Seen: true, Size: 8, Id: 0x7f00000000000001n, Price: 1.5 },
      { At: 1n, Seen: true, Size: null, Id: null, Price: null },
    ],
  )
})

test('JSON is read exactly, by key or by pointer, under any compression', async (t) => {
  const { send, read } = await topicOf(t)
  const whole = { id: 0, 'a.b': 'x\ny', quote: { bid: '1.50', 'at/utc': '2024-03-01T10:00:00Z' }, tags: ['a'], more: 1 }
  await send([` ${JSON.stringify(whole, null, 2).replace('0', '9007199254740993')}\r\n`], { compression: 'gzip' })
  await send(['{"quote":null}'], { compression: 'snappy' })
  await send([{ key: 'tombstone' }], { compression: 'lz4' })
  const columns = { id: 'BIGINT', Text: 'VARCHAR', Bid: 'DECIMAL(9,2)', At: 'TIMESTAMPTZ', tags: 'VARCHAR[]' }
  const valueSpec = json(columns, { 'a.b': 'Text', '/quote/bid': 'Bid', '/quote/at~1utc': 'At' })
  const nulls = { id: null, Text: null, Bid: null, At: null, tags: null }
  t.deepEqual(await rowsOf(await read({ keySpec: ignore, valueSpec, columns: NO_DETAILS }), 3, { int64: 'bigint' }), [
    { id: 9007199254740993n, Text: 'x\ny', Bid: '1.50', At: '2024-03-01T10:00:00Z', tags: ['a'] },
    nulls,
    nulls,
  ])
})

test('Avro that avsc wrote is read, and what is corrupt is set aside', async (t) => {
  const { graph, send, read } = await topicOf(t)
  const point = { type: 'record', name: 'Point', fields: [{ name: 'x', type: 'float' }] }
  const fields = {
    tags: [{ type: 'array', items: 'int' }, [1, -2]],
    id: ['long', -(2 ** 52), -(2 ** 52)],
    note: [['null', 'string'], 'naïve'],
    side: [{ type: 'enum', name: 'Side', symbols: ['BUY', 'SELL'] }, 'SELL'],
    from: [point, { x: 0.5 }],
    to: [['null', 'test.Point'], null],
    sizes: [{ type: 'map', values: 'double' }, { a: 0.1 }, [{ key: 'a', value: 0.1 }]],
    hash: [{ type: 'fixed', name: 'Hash', size: 2 }, Buffer.of(1, 2), Uint8Array.of(1, 2)],
    price: [{ type: 'bytes', logicalType: 'decimal', precision: 9, scale: 3 }, Buffer.of(0xff, 0xfb), '-0.005'],
    day: [{ type: 'int', logicalType: 'date' }, 19_782, '2024-02-29'],
    time: [{ type: 'int', logicalType: 'time-millis' }, 3_600_001, '01:00:00.001'],
    at: [{ type: 'long', logicalType: 'timestamp-micros' }, -1, '1969-12-31T23:59:59.999999Z'],
    isOpen: ['boolean', true],
  }
  const mapped = (change) => Object.fromEntries(Object.entries(fields).map(([name, it]) => [name, change(it)]))
  const schema = {
    type: 'record',
    name: 'Order',
    namespace: 'test',
    fields: Object.entries(fields).map(([name, [type]]) => ({ name, type })),
  }
  const encode = (changes) => avsc.Type.forSchema(schema).toBuffer({ ...mapped((it) => it[1]), ...changes })
  const good = encode()
  const endless = Buffer.of(0xfe, 0xff, 0xff, 0xff, 0xff, 0x7f)
  const tooWide = encode({ price: Buffer.of(0x7f, 0, 0, 0, 0) })
  await send([good.subarray(0, -1), Buffer.concat([good, good]), endless, tooWide, good])

  const badMessages = badMessageTable({ graph })
  const table = await read({ keySpec: ignore, valueSpec: kafkaSpec.avro(schema), columns: NO_DETAILS, badMessages })
  t.deepEqual(await rowsOf(table, 1), [mapped((it) => it.at(-1))])
  const reasons = (await rowsOf(badMessages, 4)).map((row) => row.Error)
  t.regex(reasons.join('\n'), /ends too soon\n.*bytes follow.*\n.*count of items.*\n.*price/)

  const valueSpec = kafkaSpec.avro(JSON.stringify(schema), { mapping: { side: 'Side' }, mappedOnly: true })
  const some = await read({ keySpec: ignore, valueSpec, columns: NO_DETAILS, offsets: { 0: 4 } })
  t.deepEqual(await rowsOf(some, 1), [{ Side: 'SELL' }])
})

test('a message that does not parse fails the table, after the rows before it', async (t) => {
  const { topic, send, read } = await topicOf(t, 3)
  const table = await read(NUMBERS)
  const seen = []
  const failure = new Promise((onError) => listen(table, (update) => void seen.push(...update.added().n), { onError }))
  await send(['{"n":1}', '{"n":2}', '{"n":"three"}', '{"n":4}', '{'].map((value) => ({ value, partition: 2 })))
  const error = await failure
  t.like(error, { code: 'CONVERSION', partition: 2, offset: 2 })
  t.regex(error.message, new RegExp(`offset 2 in partition 2 of "${topic}".*three`))
  t.deepEqual(seen, [1, 2])
})

test('on request bad messages go to a table of their own, however many there are', async (t) => {
  const { topic, graph, send, read } = await topicOf(t)
  const odd = [
    '',
    ' ',
    'null',
    '[1]',
    '{"n":1',
    '{"n":1}{"n":2}',
    '{"n":1}\n{"n":2}',
    '{"s":"a\nb"}',
    '{"n":1.5}',
    '{"n":3e9}',
  ]
  const bad = [...odd, Buffer.from('{"s":"\xff"}', 'latin1'), ...range(0, 250).map(() => '{n}')]
  await send([...bad.flatMap((value, n) => [value, `{"n":${n}}`]), { key: [0xff], value: '{}' }])
  const badMessages = badMessageTable({ graph })
  const table = await read({ valueSpec: json({ n: 'INTEGER', s: 'VARCHAR' }), badMessages })
  const aside = await rowsOf(badMessages, bad.length + 1)
  t.deepEqual(
    (await rowsOf(table, bad.length)).map(({ KafkaOffset, n }) => [KafkaOffset, n]),
    bad.map((_, n) => [2 * n + 1, n]),
  )
  t.like(aside.pop(), { KafkaTopic: topic, KafkaPartition: 0, KafkaKey: Uint8Array.of(0xff) })
  t.deepEqual(
    aside.map(({ KafkaOffset, KafkaValue }) => [KafkaOffset, Buffer.from(KafkaValue)]),
    bad.map((value, n) => [2 * n, Buffer.from(value)]),
  )
})

test('a partitioned table has a constituent for each Kafka partition, and a ring holds for each', async (t) => {
  const { send, split } = await topicOf(t, 3)
  await send(numbers(0, 30, 3))
  const table = await split({ ...NUMBERS, tableType: { ring: 2 } })
  t.deepEqual([table.keyColumns, table.constituentColumn], [['Partition'], 'Table'])
  t.deepEqual(await sorted(table.merge(), 6), range(24, 30))
  t.deepEqual(await sorted(await table.getConstituent(1), 2), [25, 28])
  t.deepEqual(table.keys().schema, [{ name: 'Partition', type: 'INTEGER' }])
})

test('partitions and offsets can be chosen, and a new partition is read from its beginning', async (t) => {
  const { topic, send, read } = await topicOf(t, 4)
  await send(numbers(0, 12, 4))
  const some = await read({ ...NUMBERS, partitions: [0, 1, 2], offsets: { 0: 'beginning', 1: 2, 2: 'end' } })
  const all = await read({ ...NUMBERS, offsets: 'end' }, { metadataMaxAge: 50 })
  await broker.admin((admin) => admin.createPartitions({ topics: [{ name: topic, count: 5, assignments: null }] }))
  while ((await broker.admin((it) => it.metadata({ topics: [topic] }))).topics.get(topic).partitionsCount < 5)
    await sleep(20)
  await send(numbers(20, 25, 5))
  t.deepEqual(await sorted(all, 5), range(20, 25))
  t.deepEqual(await sorted(some, 7), [0, 4, 8, 9, 20, 21, 22])
})

test('a group goes on from the rows that had ticked', async (t) => {
  const { topic, send, read } = await topicOf(t, 2)
  const config = { groupId: randomUUID(), retries: 100, retryDelay: 200 }
  await send(numbers(0, 4, 2))
  const first = await read({ ...NUMBERS, offsets: 'current' }, config)
  await send(numbers(4, 8, 2))
  t.deepEqual(await sorted(first, 4), range(4, 8))
  async function committed() {
    const [{ topics }] = await broker.admin((admin) => admin.listConsumerGroupOffsets({ groups: [config.groupId] }))
    return topics.find(({ name }) => name === topic)?.partitions.map(({ committedOffset }) => committedOffset)
  }
  while (String(await committed()) !== '4,4') await sleep(100)
  first.release()

  // This graph never runs a cycle, so what is read for it does not count.
  await send(numbers(8, 10, 2))
  const stalled = new UpdateGraph({ manual: true })
  await read({ ...NUMBERS, offsets: 'current', graph: stalled }, config)
  await sleep(1500)
  await stalled.close()
  t.deepEqual(await sorted(await read({ ...NUMBERS, offsets: 'current' }, config), 2), [8, 9])
})

test('aborted transactions are left out, also where a fetch ends within one', async (t) => {
  const { messagesOf, read } = await topicOf(t)
  const transact = async (producer) => {
    for (const [at, end] of ['abort', 'commit', 'abort', 'commit'].entries()) {
      const transaction = await producer.beginTransaction()
      for (const n of [2 * at, 2 * at + 1]) await transaction.send({ messages: messagesOf(numbers(n, n + 1)) })
      await transaction[end]()
    }
  }
  await broker.produce(transact, { transactionalId: randomUUID() })
  for (const maxBytes of [1, 1e6]) t.deepEqual(await sorted(await read(NUMBERS, { maxBytes }), 4), [2, 3, 6, 7])
  t.deepEqual(await sorted(await read(NUMBERS, { isolationLevel: 'uncommitted' }), 8), range(0, 8))
})

async function backlog(t) {
  const made = await topicOf(t, 1, { manual: true })
  await broker.produce(async (producer) => {
    for (let n = 0; n < 2000; n += 100) await producer.send({ messages: made.messagesOf(numbers(n, n + 100)) })
  })
  // A fetch is then one batch of a hundred.
  return { ...made, table: await made.read({ ...NUMBERS, maxPendingRows: 150 }, { maxBytes: 1 }) }
}

test('a slow graph pauses the consumer', async (t) => {
  const { graph, table } = await backlog(t)
  await sleep(1000)
  for (let [size, before] = [0, 0]; size < 2000; before = size) {
    await graph.step()
    t.true((size = await table.size()) - before <= 200)
    await sleep(10)
  }
  t.deepEqual(await sorted(table, 2000), range(0, 2000))
})

test('messages that are deleted before they are read fail the table', async (t) => {
  const { topic, graph, table } = await backlog(t)
  const partitions = [{ partition: 0, offset: 1000n }]
  await broker.admin((admin) => admin.deleteRecords({ topics: [{ name: topic, partitions }] }))
  let error
  for (failureOf(table).then((it) => (error = it)); !error; await sleep(10)) await graph.step()
  t.regex(error.message, /^offset \d+ is no longer in partition 0/)
})

test('a topic that is deleted fails the table', async (t) => {
  const { topic, read } = await topicOf(t)
  const failure = failureOf(await read())
  await broker.admin((admin) => admin.deleteTopics({ topics: [topic] }))
  t.like(await failure, { code: 'UNKNOWN_TABLE' })
})

test('a password is checked, and appears in no error', async (t) => {
  const { send, read } = await topicOf(t)
  await send(numbers(0, 1))
  const guarded = (sasl) => read(NUMBERS, { bootstrapBrokers: [broker.guardedAddress], sasl, retries: 0 })
  t.deepEqual(await sorted(await guarded(ACCOUNT), 1), [0])
  const error = await t.throwsAsync(guarded({ ...ACCOUNT, password: 'hunter2' }), queryError('ACCESS_DENIED'))
  t.false(inspect(error, { depth: 20 }).includes('hunter2'))
})

test('what cannot be read is refused at the start', async (t) => {
  const { graph, read } = await topicOf(t, 2)
  await t.throwsAsync(consume(broker.config, 'absent', { graph }), queryError('UNKNOWN_TABLE', /"absent"/))
  await t.throwsAsync(read({ partitions: [2] }), queryError('INVALID_ARGUMENT', /partition 2 .* does not exist/))
  await t.throwsAsync(read({ partitions: [0], offsets: { 1: 0 } }), queryError('INVALID_ARGUMENT', /not among/))
  await t.throwsAsync(read({ offsets: { 1: 5 } }), queryError('INVALID_ARGUMENT', /offsets 0 to 0, not 5/))
})

test('the process ends once the table is released', async (t) => {
  const { topic } = await topicOf(t)
  const call = `consume(${JSON.stringify(broker.config)}, '${topic}')`
  await t.notThrowsAsync(
    runNode(`require('dunnart/live').${call}.then((table) => setTimeout(() => table.release(), 50))`),
  )
})

test.serial('a broker that is killed and restarted loses and repeats nothing', async (t) => {
  const { send, read } = await topicOf(t, 3)
  const table = await read(NUMBERS, { maxBytes: 1 })
  const manual = new UpdateGraph({ manual: true })
  t.teardown(() => manual.close())
  const behind = await read({ ...NUMBERS, graph: manual, maxPendingRows: 10 }, { maxBytes: 1 })
  for (let n = 0; n < 600; n += 100) await send(numbers(n, n + 100, 3))
  await rowsOf(table, 100)
  await broker.down('SIGKILL')
  await t.throwsAsync(read(NUMBERS, { retries: 0 }), queryError('IO'))
  await broker.up()
  await send(numbers(600, 900, 3))
  while ((await behind.size()) < 900) await sleep(10).then(() => manual.step())
  for (const it of [table, behind]) {
    t.true(
      (await rowsOf(it, 900)).every(({ KafkaPartition, KafkaOffset, n }) => n === 3 * KafkaOffset + KafkaPartition),
    )
    t.deepEqual(await sorted(it, 900), range(0, 900))
  }
})
