// Moves messages from a topic into a table, no faster than its graph takes them.

import { QueryError } from '../../error.js'
import type { Columns } from '../../input/batches.js'
import type { InputTable } from '../input.js'
import { type Client, kafkaError } from './client.js'
import { Committer } from './committer.js'
import type { TopicReader } from './reader.js'
import { type BadMessage, type Intake, messageDetails, takeIn } from './rows.js'

const ignore = () => {}
const WHERE = messageDetails({})

export const BAD_MESSAGES = {
  KafkaTopic: 'VARCHAR',
  ...Object.fromEntries(WHERE.columns),
  KafkaKey: 'BLOB',
  KafkaValue: 'BLOB',
  Error: 'VARCHAR',
}

/** @internal */
export type Sink = Pick<InputTable, 'add' | 'ready' | 'taken' | 'fail' | 'onRelease' | 'release'>

/** @internal */
export interface Plumbing extends Pick<Intake, 'details' | 'key' | 'value'> {
  client: Client
  topic: string
  reader: TopicReader
  table: Sink
  badMessages?: InputTable
}

const byPlace = ({ message: a }: BadMessage, { message: b }: BadMessage) =>
  a.partition - b.partition || a.offset - b.offset

function badRows(topic: string, bad: BadMessage[]): Columns {
  const messages = bad.map(({ message }) => message)
  return {
    KafkaTopic: bad.map(() => topic),
    ...WHERE.of(messages),
    KafkaKey: messages.map(({ key }) => key),
    KafkaValue: messages.map(({ value }) => value),
    Error: bad.map(({ reason }) => reason.toWellFormed()),
  }
}

function parseError(topic: string, { message: { partition, offset }, reason }: BadMessage): QueryError {
  const text = `the message at offset ${offset} in partition ${partition} of "${topic}" is bad: ${reason}`
  const hint = 'pass badMessages: badMessageTable() to set such messages aside and go on'
  return Object.assign(new QueryError('CONVERSION', text, { hint }), { partition, offset })
}

/**
 * Never rejects: an error fails the table.
 *
 * Memory: the table's backlog, the fetch that is being decoded, and one more from each broker.
 * @internal
 */
export async function pump({ client, topic, reader, table, badMessages, ...decoders }: Plumbing): Promise<void> {
  const stopping = new AbortController()
  const committer = client.hasGroup ? new Committer(client, topic) : undefined
  async function stop() {
    if (stopping.signal.aborted) return
    stopping.abort()
    await Promise.allSettled([committer?.finish(), client.consumer.close()])
  }
  const intake: Intake = { ...decoders, add: (rows) => table.add(rows), goesOn: badMessages !== undefined }
  try {
    table.onRelease(stop)
    // A group that starts at the end must not skip what arrives while it is away.
    committer?.record(new Map(reader.positions))
    for await (const { messages, positions } of reader.fetches(stopping.signal)) {
      const bad = await takeIn(intake, messages)
      if (bad.length > 0) {
        if (!badMessages) throw parseError(topic, bad[0]!)
        badMessages.add(badRows(topic, bad.sort(byPlace)))
        await badMessages.ready()
      }
      if (committer) void table.taken().then(() => committer.record(positions), ignore)
      await table.ready()
    }
  } catch (error) {
    try {
      if (!stopping.signal.aborted) table.fail(kafkaError(topic, error))
    } catch {
      // The table has ended by itself: its graph may have closed while the client was connecting.
    }
    await stop()
  }
}
