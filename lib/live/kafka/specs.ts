import { checkChoice, checkEntries, checkFlag, checkOptions, checkSchema, checkText } from '../../check.js'
import { invalid, QueryError } from '../../error.js'
import type { Schema } from '../../types/schema.js'
import { avroDecoder } from './avro.js'
import { eachMessage, KafkaSpec, readText } from './decoder.js'
import { jsonDecoder } from './json.js'

/** The names of columns, by what they are read from. */
export type Mapping = Readonly<Record<string, string>>

export interface AvroOptions {
  /** Columns for fields. The others keep their names. */
  mapping?: Mapping
  /** Leaves out the fields that `mapping` lacks. */
  mappedOnly?: boolean
}

const sized = (size: number, read: (bytes: Buffer) => unknown) => (bytes: Buffer) => {
  if (bytes.length !== size) throw new Error(`it has ${bytes.length} bytes, not ${size}`)
  return read(bytes)
}

/** As Kafka's own serializers write them. */
const SIMPLE = {
  VARCHAR: readText,
  BLOB: (bytes: Buffer) => bytes,
  SMALLINT: sized(2, (bytes) => bytes.readInt16BE()),
  INTEGER: sized(4, (bytes) => bytes.readInt32BE()),
  BIGINT: sized(8, (bytes) => bytes.readBigInt64BE()),
  FLOAT: sized(4, (bytes) => bytes.readFloatBE()),
  DOUBLE: sized(8, (bytes) => bytes.readDoubleBE()),
}

export type SimpleType = keyof typeof SIMPLE

const checkMapping = (mapping: Mapping) =>
  new Map(
    checkEntries('the mapping', mapping).map(([from, name]) => [from, checkText(`the column of "${from}"`, name)]),
  )

function pathOf(source: string): string[] {
  if (!source.startsWith('/')) return [source]
  return source
    .slice(1)
    .split('/')
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
}

function parseSchema(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw invalid('the Avro schema', 'an object, or the JSON text of one', text)
  }
}

/** How the keys or the values of messages become columns. A message that lacks one gives nulls. */
export const kafkaSpec = Object.freeze({
  /** One column. Text is UTF-8 and numbers are big-endian. */
  simple(name: string, type: SimpleType = 'VARCHAR'): KafkaSpec {
    const read = SIMPLE[checkChoice('the type', type, Object.keys(SIMPLE) as SimpleType[])]
    const decoder = eachMessage([[checkText('the name', name), type]], (payload) => [read(payload)])
    return new KafkaSpec(() => decoder)
  },

  /**
   * A JSON object. Each column is read from the key of its name, unless `mapping` leads to it from another key, or
   * from a JSON pointer through nested objects.
   *
   * @example
   * ```ts
   * kafkaSpec.json({ Symbol: 'VARCHAR', Bid: 'DOUBLE' }, { sym: 'Symbol', '/quote/bid': 'Bid' })
   * ```
   */
  json(columns: Schema, mapping: Mapping = {}): KafkaSpec {
    const declared = checkSchema(columns)
    const sources = new Map<string, string>()
    for (const [source, name] of checkMapping(mapping)) {
      if (!Object.hasOwn(columns, name)) throw new QueryError('UNKNOWN_COLUMN', `"${name}" is not among the columns`)
      if (sources.has(name)) throw new QueryError('INVALID_ARGUMENT', `the mapping leads to "${name}" twice`)
      sources.set(name, source)
    }
    const read = declared.map(([name, type]) => ({
      name,
      type,
      path: sources.has(name) ? pathOf(sources.get(name)!) : [name],
    }))
    return new KafkaSpec((context) => jsonDecoder(context, read))
  },

  /** One Avro record with no header, written with exactly this schema. Each field is a column. */
  avro(schema: object | string, options: AvroOptions = {}): KafkaSpec {
    checkOptions(options, ['mapping', 'mappedOnly'])
    const { mapping = {}, mappedOnly = false } = options
    checkFlag('mappedOnly', mappedOnly)
    const decoder = avroDecoder(
      typeof schema === 'string' ? parseSchema(schema) : schema,
      checkMapping(mapping),
      mappedOnly,
    )
    return new KafkaSpec(() => decoder)
  },

  /** No columns. */
  ignore: new KafkaSpec(() => ({ columns: [], decode: () => ({}) })),
})
