import { type Client, kafkaError } from './client.js'
import type { Positions } from './offsets.js'

const INTERVAL_MILLIS = 1000

/**
 * Tells the group how far the table has got, about once a second. A commit that fails costs only some messages being
 * read again by the next process, so it is a warning.
 * @internal
 */
export class Committer {
  readonly #client: Client
  readonly #topic: string
  readonly #positions: Positions = new Map()
  /** One of its own, so that a commit never waits behind a fetch. */
  #consumer?: Client['consumer']
  #timer?: NodeJS.Timeout
  #last = Promise.resolve()
  #isBehind = false
  #isFailing = false
  #isOver = false

  constructor(client: Client, topic: string) {
    this.#client = client
    this.#topic = topic
  }

  record(positions: Positions): void {
    if (this.#isOver) return
    for (const [partition, position] of positions) {
      this.#positions.set(partition, Math.max(position, this.#positions.get(partition) ?? 0))
    }
    this.#isBehind = true
    this.#schedule()
  }

  /** Commits for the last time. */
  async finish(): Promise<void> {
    this.#isOver = true
    clearTimeout(this.#timer)
    await this.#last
    await this.#commit()
    await this.#disconnect()
  }

  #schedule(): void {
    if (this.#timer || this.#isOver || !this.#isBehind) return
    this.#timer = setTimeout(async () => {
      await (this.#last = this.#commit())
      this.#timer = undefined
      this.#schedule()
    }, INTERVAL_MILLIS)
  }

  async #commit(): Promise<void> {
    if (!this.#isBehind) return
    this.#isBehind = false
    const topic = this.#topic
    const offsets = [...this.#positions].map(([partition, at]) => ({
      topic,
      partition,
      offset: BigInt(at),
      leaderEpoch: -1,
    }))
    try {
      // This is how Kafka knows a consumer that is no member of the group.
      this.#consumer ??= Object.assign(this.#client.another(), { generationId: -1, memberId: '' })
      await this.#consumer.commit({ offsets })
      this.#isFailing = false
    } catch (error) {
      const { message } = kafkaError(topic, error, 'commit the offsets of')
      if (!this.#isFailing) process.emitWarning(message, { code: 'DUNNART_KAFKA_COMMIT' })
      this.#isBehind = this.#isFailing = true
      // It would go on asking a coordinator that has moved.
      await this.#disconnect()
    }
  }

  async #disconnect(): Promise<void> {
    await this.#consumer?.close().catch(() => {})
    this.#consumer = undefined
  }
}
