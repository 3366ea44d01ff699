import { checkInteger, checkOptions, checkText } from '../../check.js'
import { invalid, QueryError } from '../../error.js'
import { defaultGraph, UpdateGraph } from '../graph.js'
import type { InputTable, TableType } from '../input.js'
import type { PartitionedTable } from '../partitioned.js'
import type { LiveTable } from '../table.js'
import { type KafkaConfig, kafkaError, openClient } from './client.js'
import { KafkaSpec } from './decoder.js'
import { checkOffsets, type Offsets } from './offsets.js'
import { BAD_MESSAGES, pump, type Sink } from './pump.js'
import { TopicReader } from './reader.js'
import { type MessageColumns, messageDetails } from './rows.js'
import { kafkaSpec } from './specs.js'

export interface ConsumeOptions {
  /** By default all, also those that are added later. */
  partitions?: readonly number[]
  /** Where to start. It is `'current'` by default. */
  offsets?: Offsets
  /** By default the text column `KafkaKey`. */
  keySpec?: KafkaSpec
  /** By default the text column `KafkaValue`. */
  valueSpec?: KafkaSpec
  /** `'blink'` by default. In a partitioned table it holds for each constituent. */
  tableType?: TableType
  columns?: MessageColumns
  /** A {@link badMessageTable}, which gets the messages that do not parse. Without it the first fails the table. */
  badMessages?: InputTable
  /** Reading pauses while so many rows wait for a cycle. */
  maxPendingRows?: number
  graph?: UpdateGraph
}

const OPTIONS = [
  'partitions',
  'offsets',
  'keySpec',
  'valueSpec',
  'tableType',
  'columns',
  'badMessages',
  'maxPendingRows',
  'graph',
]

const badMessageTables = new WeakSet<InputTable>()

function checkGraph(graph: UpdateGraph = defaultGraph()): UpdateGraph {
  if (graph instanceof UpdateGraph) return graph
  throw invalid('graph', 'an UpdateGraph', graph)
}

/** A table for the `badMessages` of any number of topics: where each was, its bytes, and why it does not parse. */
export function badMessageTable(options: Pick<ConsumeOptions, 'tableType' | 'graph'> = {}): InputTable {
  checkOptions(options, ['tableType', 'graph'])
  const table = checkGraph(options.graph).inputTable(BAD_MESSAGES, { type: options.tableType ?? 'append' })
  badMessageTables.add(table)
  return table
}

function checkPartitions(partitions: readonly number[]): number[] {
  if (!Array.isArray(partitions) || partitions.length === 0)
    throw invalid('partitions', 'an array of numbers', partitions)
  return [...new Set(partitions.map((partition) => checkInteger('a partition', partition, 0)))]
}

function checkSpec(what: string, spec: KafkaSpec): KafkaSpec {
  if (spec instanceof KafkaSpec) return spec
  throw invalid(what, 'made by kafkaSpec', spec)
}

function schemaOf(columns: [string, string][]): Record<string, string> {
  const twice = columns.find(([name], at) => columns.findIndex(([other]) => other === name) < at)
  if (!twice) return Object.fromEntries(columns)
  throw new QueryError('ALREADY_EXISTS', `two columns are named "${twice[0]}"`, { hint: 'rename one of them' })
}

type MakeTable<T> = (
  graph: UpdateGraph,
  schema: Record<string, string>,
  settings: { type: TableType; maxPendingRows?: number },
) => T

async function start<T extends Sink>(config: KafkaConfig, topic: string, options: ConsumeOptions, make: MakeTable<T>) {
  checkText('the topic', topic)
  const { keySpec = kafkaSpec.simple('KafkaKey'), valueSpec = kafkaSpec.simple('KafkaValue') } = options
  const { offsets = 'current', tableType: type = 'blink', columns = {}, badMessages, maxPendingRows } = options
  const graph = checkGraph(options.graph)
  const partitions = options.partitions === undefined ? undefined : checkPartitions(options.partitions)
  const starts = checkOffsets(offsets)
  if (badMessages !== undefined && !badMessageTables.has(badMessages)) {
    throw invalid('badMessages', 'made by badMessageTable', badMessages)
  }
  const details = messageDetails(columns)
  const key = await checkSpec('keySpec', keySpec).open(graph.context)
  const value = await checkSpec('valueSpec', valueSpec).open(graph.context)
  if (key.columns.length + value.columns.length === 0) {
    throw new QueryError('INVALID_ARGUMENT', 'the key and the value cannot both be ignored')
  }
  const schema = schemaOf([...details.columns, ...key.columns, ...value.columns])

  const client = await openClient(config)
  let table: T | undefined
  try {
    table = make(graph, schema, { type, maxPendingRows })
    const reader = await TopicReader.open(client, topic, partitions, starts)
    void pump({ client, topic, reader, table, badMessages, details, key, value })
    return table
  } catch (error) {
    table?.release()
    await client.consumer.close()
    throw kafkaError(topic, error)
  }
}

/**
 * A live table of a topic's messages, in order within each partition. The promise resolves once it is settled where
 * reading starts. It reads until the table is released or fails, or its graph closes.
 *
 * @example
 * ```ts
 * const trades = await consume({ bootstrapBrokers: ['localhost:9092'] }, 'trades', {
 *   valueSpec: kafkaSpec.json({ Symbol: 'VARCHAR', Price: 'DOUBLE' }),
 *   tableType: { ring: 100_000 },
 * })
 * ```
 */
export async function consume(config: KafkaConfig, topic: string, options: ConsumeOptions = {}): Promise<LiveTable> {
  checkOptions(options, OPTIONS)
  return await start(config, topic, options, (graph, schema, settings) => graph.inputTable(schema, settings))
}

/** As {@link consume}, with a constituent for each Kafka partition that has rows. Its key column is `Partition`. */
export async function consumeToPartitionedTable(
  config: KafkaConfig,
  topic: string,
  options: ConsumeOptions = {},
): Promise<PartitionedTable> {
  checkOptions(options, OPTIONS)
  const { partition: key = 'KafkaPartition' } = options.columns ?? {}
  if (key === null) throw invalid('the partition column of a partitioned table', 'named', key)
  return await start(config, topic, options, (graph, schema, settings) =>
    graph.partitionedInputTable(schema, { ...settings, key, keyColumn: 'Partition', constituentColumn: 'Table' }),
  )
}
