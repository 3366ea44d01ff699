// What `consume` refuses before it connects. The rest needs a broker, and is in services/kafka.spec.mjs.

import test from 'ava'
import { consume, consumeToPartitionedTable, inputTable, kafkaSpec } from 'dunnart/live'

import { queryError } from './support/fixtures.mjs'

const { avro, ignore, json, simple } = kafkaSpec
/** It is checked last, so no test gets as far as a connection. */
const NO_BROKERS = { bootstrapBrokers: [] }

const record = (type) => ({
  type: 'record',
  name: 'R',
  fields: [
    { name: 'a', type: 'int' },
    { name: 'b', type },
  ],
})

test('bad options are refused', async (t) => {
  const refused = (options, message, code = 'INVALID_ARGUMENT', config = NO_BROKERS) =>
    t.throwsAsync(consume(config, 'topic', options), queryError(code, message))
  await refused({}, /bootstrapBrokers must be/)
  await refused({}, /unknown option "bootstrap.servers"/, undefined, { 'bootstrap.servers': '' })
  await refused({ keySpec: ignore, valueSpec: ignore }, /cannot both be ignored/)
  await refused({ valueSpec: 'json' }, /made by kafkaSpec/)
  await refused({ offsets: 'earliest' }, /offsets must be one of/)
  await refused({ offsets: { first: 0 } }, /number of a partition/)
  await refused({ partitions: [] }, /partitions must be/)
  await refused({ columns: { headers: 'H' } }, /unknown option "headers"/)
  await refused({ badMessages: inputTable({ a: 'INTEGER' }) }, /badMessageTable/)
  await refused({ valueSpec: simple('KafkaKey') }, /two columns are named "KafkaKey"/, 'ALREADY_EXISTS')
  await refused({ valueSpec: json({ a: 'VARCHAR', B: 'INTEGER' }, { '/a/b': 'B' }) }, /the same part/)
  await t.throwsAsync(consume(NO_BROKERS, 'topic', { valueSpec: json({ a: 'WORD' }) }), { message: /WORD/i })
  const unkeyed = consumeToPartitionedTable(NO_BROKERS, 'topic', { columns: { partition: null } })
  await t.throwsAsync(unkeyed, queryError('INVALID_ARGUMENT', /partition column/))
})

test('bad specs are refused', (t) => {
  t.throws(() => simple('a', 'DATE'), queryError('INVALID_ARGUMENT'))
  t.throws(() => json({ a: 'INTEGER' }, { x: 'b' }), queryError('UNKNOWN_COLUMN'))
  t.throws(() => json({ a: 'INTEGER' }, { x: 'a', y: 'a' }), queryError('INVALID_ARGUMENT', /twice/))
  t.throws(() => avro('trades-value'), queryError('INVALID_ARGUMENT', /JSON text/))
  t.throws(() => avro('"string"'), queryError('INVALID_ARGUMENT', /of a record/))
  t.throws(() => avro(record({ type: 'enum', name: 'E' })), queryError('INVALID_ARGUMENT', /complete/))
  t.throws(() => avro(record('int'), { mapping: { c: 'C' } }), queryError('UNKNOWN_COLUMN'))
  t.throws(() => avro(record(['null', 'R'])), queryError('UNSUPPORTED', /holds itself/))
  t.throws(() => avro(record(['int', 'string'])), queryError('UNSUPPORTED', /union of INTEGER and VARCHAR/))
  t.notThrows(() => avro(record(['int', 'string']), { mapping: { a: 'A' }, mappedOnly: true }))
})
