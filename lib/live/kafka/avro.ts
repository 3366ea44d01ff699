// Avro messages, each one record of a known schema. The schema becomes SQL types, and a function that reads each.

import { isPlainObject } from '../../check.js'
import { invalid, QueryError } from '../../error.js'
import { MOST_NESTING } from '../../input/values.js'
import { structType } from '../../quote.js'
import { formatDecimal } from '../../result/numbers.js'
import { formatDate, formatTime, formatTimestamp } from '../../result/temporal.js'
import { AvroBytes } from './avro-bytes.js'
import { type Decoder, eachMessage } from './decoder.js'

type Read = (bytes: AvroBytes) => unknown
type Schema = Record<string, any>

interface AvroType {
  /** Throws if SQL has no such type, which matters only for a field that is kept. */
  sql(): string
  read: Read
  fields?: [name: string, type: AvroType][]
}

const plain = (sql: string, read: Read): AvroType => ({ sql: () => sql, read })
const readInt = (bytes: AvroBytes) => bytes.within('an int', -(2 ** 31), 2 ** 31 - 1)

const PRIMITIVES = new Map([
  ['null', plain('VARCHAR', () => null)],
  ['boolean', plain('BOOLEAN', (bytes) => bytes.boolean())],
  ['int', plain('INTEGER', readInt)],
  ['long', plain('BIGINT', (bytes) => bytes.long())],
  ['float', plain('FLOAT', (bytes) => bytes.float())],
  ['double', plain('DOUBLE', (bytes) => bytes.double())],
  ['bytes', plain('BLOB', (bytes) => bytes.bytes())],
  ['string', plain('VARCHAR', (bytes) => bytes.string())],
])

function ticks(sql: string, perSecond: number, format: (seconds: number, nanos: number) => string): AvroType {
  const unit = BigInt(perSecond)
  return plain(sql, (bytes) => {
    const count = BigInt(bytes.long())
    const part = ((count % unit) + unit) % unit
    return format(Number((count - part) / unit), Number(part) * (1e9 / perSecond))
  })
}

const formatInstant = (seconds: number, nanos: number) => `${formatTimestamp(seconds, nanos)}Z`

/** By the type beneath, and the logical type. Avro has any other read as the type beneath. */
const LOGICAL = new Map([
  ['int date', plain('DATE', (bytes) => formatDate(readInt(bytes)))],
  ['int time-millis', ticks('TIME', 1e3, formatTime)],
  ['long time-micros', ticks('TIME', 1e6, formatTime)],
  ['long timestamp-millis', ticks('TIMESTAMPTZ', 1e3, formatInstant)],
  ['long timestamp-micros', ticks('TIMESTAMPTZ', 1e6, formatInstant)],
  ['long timestamp-nanos', ticks('TIMESTAMP_NS', 1e9, formatTimestamp)],
  ['long local-timestamp-millis', ticks('TIMESTAMP', 1e3, formatTimestamp)],
  ['long local-timestamp-micros', ticks('TIMESTAMP', 1e6, formatTimestamp)],
  ['long local-timestamp-nanos', ticks('TIMESTAMP_NS', 1e9, formatTimestamp)],
])

/** `size` is that of a `fixed`. */
function decimal({ precision, scale = 0 }: Schema, size?: number): AvroType {
  return plain(`DECIMAL(${Number(precision)},${Number(scale)})`, (bytes) => {
    const digits = bytes.bytes(size)
    if (digits.length > 64) throw new Error(`a decimal has ${digits.length} bytes`)
    const value = BigInt.asIntN(8 * digits.length, BigInt(`0x0${digits.toString('hex')}`))
    return formatDecimal(value, scale)
  })
}

function union(branches: AvroType[]): AvroType {
  function sql() {
    const types = new Set(branches.filter((it) => it !== PRIMITIVES.get('null')).map((it) => it.sql()))
    if (types.size <= 1) return [...types][0] ?? 'VARCHAR'
    const hint = 'leave its field out, with mapping and mappedOnly'
    throw new QueryError('UNSUPPORTED', `no column can hold an Avro union of ${[...types].join(' and ')}`, { hint })
  }
  return { sql, read: (bytes) => branches[bytes.within('the branch of a union', 0, branches.length - 1)]!.read(bytes) }
}

function record(fields: [string, AvroType][]): AvroType {
  return {
    sql: () => structType(fields.map(([name, type]) => [name, type.sql()])),
    read: (bytes) => Object.fromEntries(fields.map(([name, type]) => [name, type.read(bytes)])),
    fields,
  }
}

/** `named` has the types that are whole by now, so one that holds itself is not found. */
function compile(schema: unknown, named: Map<string, AvroType>, namespace: string, depth: number): AvroType {
  if (depth > MOST_NESTING) throw new QueryError('LIMIT_EXCEEDED', `the Avro schema nests over ${MOST_NESTING} deep`)
  const inner = (part: unknown) => compile(part, named, namespace, depth + 1)
  const fullName = (name: string) => (name.includes('.') || !namespace ? name : `${namespace}.${name}`)
  if (Array.isArray(schema)) return union(schema.map(inner))
  if (typeof schema === 'string') {
    const found = PRIMITIVES.get(schema) ?? named.get(fullName(schema)) ?? named.get(schema)
    if (found) return found
    throw new QueryError('UNSUPPORTED', `the Avro type "${schema}" is unknown, or holds itself`)
  }
  if (!isPlainObject(schema)) throw invalid('an Avro type', 'a name, an array or an object', schema)

  const { type, name, logicalType, items, values, symbols, size, fields } = schema as Schema
  if (type === 'array' || type === 'map') {
    const { sql, read } = inner(type === 'map' ? values : items)
    if (type === 'array') return { sql: () => `${sql()}[]`, read: (bytes) => bytes.items(read) }
    const entry = (bytes: AvroBytes) => [bytes.string(), read(bytes)] as const
    return { sql: () => `MAP(VARCHAR, ${sql()})`, read: (bytes) => new Map(bytes.items(entry)) }
  }
  if (type === 'bytes' && logicalType === 'decimal') return decimal(schema)
  if (type !== 'record' && type !== 'enum' && type !== 'fixed')
    return LOGICAL.get(`${type} ${logicalType}`) ?? inner(type)

  const isWhole = { record: Array.isArray(fields), enum: Array.isArray(symbols), fixed: size >= 0 }[type as 'enum']
  if (typeof name !== 'string' || !isWhole) throw invalid(`an Avro ${type}`, 'named and complete', schema)
  namespace = name.includes('.') ? name.replace(/\.[^.]*$/, '') : String(schema.namespace ?? namespace)
  let made: AvroType
  if (type === 'record') made = record(fields.map((field: Schema) => [String(field?.name), inner(field?.type)]))
  else if (type === 'enum') made = plain('VARCHAR', (bytes) => symbols[bytes.within('a symbol', 0, symbols.length - 1)])
  else made = logicalType === 'decimal' ? decimal(schema, size) : plain('BLOB', (bytes) => bytes.bytes(size))
  named.set(fullName(name), made)
  return made
}

/** `mapping` names the columns of fields. With `mappedOnly` the other fields are left out. */
export function avroDecoder(schema: unknown, mapping: Map<string, string>, mappedOnly: boolean): Decoder {
  const { fields } = compile(schema, new Map(), '', 0)
  if (!fields) throw invalid('the Avro schema', 'that of a record', schema)
  const unknown = [...mapping.keys()].find((name) => !fields.some(([field]) => field === name))
  if (unknown !== undefined) throw new QueryError('UNKNOWN_COLUMN', `the Avro record has no field "${unknown}"`)
  const isKept = fields.map(([name]) => !mappedOnly || mapping.has(name))
  const kept = fields.filter((_, at) => isKept[at])
  return eachMessage(
    kept.map(([name, type]) => [mapping.get(name) ?? name, type.sql()]),
    (payload) => {
      const bytes = new AvroBytes(payload)
      const values = fields.map(([, type]) => type.read(bytes))
      if (bytes.remaining > 0) throw new Error(`${bytes.remaining} bytes follow the Avro record`)
      return mappedOnly ? values.filter((_, at) => isKept[at]) : values
    },
  )
}
