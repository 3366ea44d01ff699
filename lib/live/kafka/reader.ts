// Reads a topic by offsets of its own, outside any group. So no rebalance and no restart of a broker can make it skip or
// repeat a message, and while nobody asks for more, it fetches nothing.

import { setTimeout as sleep } from 'node:timers/promises'

import type * as Kafka from '@platformatic/kafka' with { 'resolution-mode': 'import' }

import { QueryError } from '../../error.js'
import { type Client, isPassing, kafkaError } from './client.js'
import { type Message, takeMessages } from './messages.js'
import { type Positions, type Start, startingPositions } from './offsets.js'

/** How long a broker holds a fetch for which it has nothing. */
const WAIT_MILLIS = 250
const FIRST_RETRY_MILLIS = 100
const LAST_RETRY_MILLIS = 2000
/** An outage that lasts longer is warned of. */
const QUIET_MILLIS = 10_000
/** Stands for a broker where the failure was in asking about the cluster. */
const CLUSTER = -2

/** What one fetch gave, and where its partitions go on. */
export interface Fetched {
  messages: Message[]
  positions: Positions
}

type Outcome = { leader: number } & (Fetched | { error: unknown })

async function describe({ consumer }: Client, topic: string): Promise<Kafka.ClusterTopicMetadata> {
  return (await consumer.metadata({ topics: [topic] })).topics.get(topic)!
}

/** @internal */
export class TopicReader {
  readonly #client: Client
  readonly #topic: string
  readonly #id: string
  readonly #api: typeof Kafka.fetchV17.api
  readonly #takesNewPartitions: boolean
  readonly positions: Positions
  /** At most one fetch from each broker is under way, or waits to be taken. */
  readonly #fetches = new Map<number, { partitions: number[]; outcome: Promise<Outcome> }>()
  /** Since when each broker has been failing. */
  readonly #outages = new Map<number, { since: number; isTold: boolean }>()
  #turn = 0

  /** Without `chosen` it reads all partitions, and from their beginning those that are added later. */
  static async open(
    client: Client,
    topic: string,
    chosen: readonly number[] | undefined,
    [startOf, named]: [(partition: number) => Start | number, number[]],
  ): Promise<TopicReader> {
    const { id, partitions } = await describe(client, topic)
    const read = chosen ?? [...partitions.keys()]
    const stray = read.find((it) => it >= partitions.length) ?? named.find((it) => !read.includes(it))
    if (stray !== undefined) {
      const problem = stray < partitions.length ? 'is not among the partitions to read' : 'does not exist'
      throw new QueryError('INVALID_ARGUMENT', `partition ${stray} of "${topic}" ${problem}`)
    }
    const positions = await startingPositions(client, topic, new Map(read.map((it) => [it, startOf(it)])))
    const { maxVersion = 0 } = (await client.consumer.listApis()).find(({ name }) => name === 'Fetch') ?? {}
    // From version 13 a topic goes by its id, which tells it from a later one of the same name.
    const { api } = maxVersion >= 13 ? client.kafka.fetchV13 : client.kafka.fetchV12
    return new TopicReader(client, topic, id, api, positions, chosen === undefined)
  }

  private constructor(
    client: Client,
    topic: string,
    id: string,
    api: typeof Kafka.fetchV17.api,
    positions: Positions,
    takesNewPartitions: boolean,
  ) {
    this.#client = client
    this.#topic = topic
    this.#id = id
    this.#api = api
    this.positions = positions
    this.#takesNewPartitions = takesNewPartitions
  }

  /** It waits out any failure that may pass, for as long as that takes. Closing the client ends it. */
  async *fetches(signal: AbortSignal): AsyncGenerator<Fetched, never> {
    await this.#startFetches(signal)
    for (;;) {
      const outcome = await Promise.race([...this.#fetches.values()].map((fetch) => fetch.outcome))
      signal.throwIfAborted()
      this.#fetches.delete(outcome.leader)
      if ('error' in outcome) this.#note(outcome.leader, outcome.error)
      else {
        this.#outages.delete(outcome.leader)
        for (const [partition, position] of outcome.positions) this.positions.set(partition, position)
      }
      // The next fetch is under way while this one is decoded, but an outage must not hold this one back.
      const next = this.#startFetches(signal)
      next.catch(() => {})
      if ('messages' in outcome && outcome.positions.size > 0) yield outcome
      await next
    }
  }

  async #startFetches(signal: AbortSignal): Promise<void> {
    for (; ; await this.#backOff(CLUSTER, signal)) {
      try {
        const { id, partitions } = await describe(this.#client, this.#topic)
        if (id !== this.#id) throw new QueryError('IO', `the Kafka topic "${this.#topic}" was deleted and made again`)
        if (this.#takesNewPartitions && partitions.length > this.positions.size) await this.#add(partitions.length)
        this.#outages.delete(CLUSTER)
        return this.#fetchFromIdle(partitions, signal)
      } catch (error) {
        signal.throwIfAborted()
        this.#note(CLUSTER, error)
      }
    }
  }

  async #add(partitionCount: number): Promise<void> {
    const starts = new Map<number, Start>()
    for (let partition = this.positions.size; partition < partitionCount; partition++)
      starts.set(partition, 'beginning')
    for (const [partition, position] of await startingPositions(this.#client, this.#topic, starts)) {
      this.positions.set(partition, position)
    }
  }

  #fetchFromIdle(places: Kafka.ClusterPartitionMetadata[], signal: AbortSignal): void {
    const busy = new Set([...this.#fetches.values()].flatMap(({ partitions }) => partitions))
    const idle = [...this.positions.keys()].filter((partition) => !busy.has(partition))
    const leaderOf = (partition: number) => places[partition]?.leader ?? -1
    for (const leader of new Set(idle.map(leaderOf))) {
      if (this.#fetches.has(leader)) continue
      const partitions = idle.filter((partition) => leaderOf(partition) === leader)
      const outcome = this.#fetch(leader, partitions, signal).then(
        (fetched) => ({ leader, ...fetched }),
        (error) => ({ leader, error }),
      )
      this.#fetches.set(leader, { partitions, outcome })
    }
  }

  async #fetch(leader: number, partitions: number[], signal: AbortSignal): Promise<Fetched> {
    const { kafka, consumer, maxBytes, isolationLevel } = this.#client
    await this.#backOff(leader, signal)
    const connection = (await consumer.connectToBrokers([leader])).get(leader)
    if (!connection) throw new kafka.ProtocolError('LEADER_NOT_AVAILABLE')
    // A broker fills its answer in the order asked, so the partitions take turns at being first.
    const first = this.#turn++ % partitions.length
    const asked = [...partitions.slice(first), ...partitions.slice(0, first)].map((partition) => ({
      partition,
      fetchOffset: BigInt(this.positions.get(partition)!),
      partitionMaxBytes: maxBytes,
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
    }))
    const topics = [{ topicId: this.#api.version >= 13 ? this.#id : this.#topic, partitions: asked }]
    const { responses } = await this.#api
      .async(connection, WAIT_MILLIS, 1, maxBytes, isolationLevel, 0, -1, topics, [], '')
      .catch(async (error) => {
        // After a timeout the connection would go on waiting for the answer.
        if (error instanceof kafka.TimeoutError) await connection.close()
        throw this.#explained(error)
      })
    const fetched: Fetched = { messages: [], positions: new Map() }
    for (const answer of responses[0]?.partitions ?? []) {
      const from = this.positions.get(answer.partitionIndex)!
      const to = takeMessages(answer, from, fetched.messages)
      if (to > from) fetched.positions.set(answer.partitionIndex, to)
    }
    return fetched
  }

  #explained(error: { response?: Kafka.fetchV17.FetchResponse }): unknown {
    const { code } = this.#client.kafka.protocolErrors.OFFSET_OUT_OF_RANGE!
    const lost = error.response?.responses[0]?.partitions.find(({ errorCode }) => errorCode === code)
    if (!lost) return error
    const { partitionIndex: partition } = lost
    const message = `offset ${this.positions.get(partition)} is no longer in partition ${partition} of "${this.#topic}"`
    return new QueryError('IO', message, { hint: 'the broker deleted messages before they were read' })
  }

  /** Throws `error` unless it may pass. */
  #note(broker: number, error: unknown): void {
    if (!isPassing(error)) throw error
    this.#client.consumer.clearMetadata()
    const outage = this.#outages.get(broker) ?? { since: performance.now(), isTold: false }
    this.#outages.set(broker, outage)
    if (outage.isTold || performance.now() - outage.since < QUIET_MILLIS) return
    outage.isTold = true
    process.emitWarning(`${kafkaError(this.#topic, error).message} (still trying)`, { code: 'DUNNART_KAFKA_OUTAGE' })
  }

  async #backOff(broker: number, signal: AbortSignal): Promise<void> {
    const outage = this.#outages.get(broker)
    if (!outage) return
    await sleep(Math.min(LAST_RETRY_MILLIS, FIRST_RETRY_MILLIS + performance.now() - outage.since), null, { signal })
  }
}
