// The Kafka client, which is loaded when it is first needed, and what its errors mean to us.

import type { ConnectionOptions as TlsOptions } from 'node:tls'

import type * as Kafka from '@platformatic/kafka' with { 'resolution-mode': 'import' }

import { checkChoice, checkInteger, checkOptions, checkText, givenEntries } from '../../check.js'
import { invalid, QueryError } from '../../error.js'

/** How to reach Kafka. The names are those of @platformatic/kafka. */
export interface KafkaConfig {
  /** Each as `'host:port'`. */
  bootstrapBrokers: readonly string[]
  /** The group whose offsets are read and committed. It is not joined, so partitions are never shared out. */
  groupId?: string
  clientId?: string
  tls?: TlsOptions
  tlsServerName?: string | boolean
  sasl?: { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512' | 'OAUTHBEARER'; [setting: string]: unknown }
  /** By default only what transactions have committed is read. */
  isolationLevel?: 'committed' | 'uncommitted'
  /** About the most that one fetch takes from a broker. It is 1 MiB by default. */
  maxBytes?: number
  connectTimeout?: number
  requestTimeout?: number
  retries?: number
  retryDelay?: number
  /** How many milliseconds may pass until a new partition is seen. */
  metadataMaxAge?: number
}

const COUNTS = ['connectTimeout', 'requestTimeout', 'retries', 'retryDelay', 'metadataMaxAge'] as const
const OTHERS = ['bootstrapBrokers', 'groupId', 'clientId', 'tls', 'tlsServerName', 'sasl', 'isolationLevel', 'maxBytes']
const MOST_INT32 = 2 ** 31 - 1

/** @internal */
export interface Client {
  kafka: typeof Kafka
  consumer: Kafka.Consumer
  another(): Kafka.Consumer
  hasGroup: boolean
  isolationLevel: number
  maxBytes: number
}

async function loadKafka(): Promise<typeof Kafka> {
  try {
    return await import('@platformatic/kafka')
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw cause
    const hint = 'run npm install @platformatic/kafka'
    throw new QueryError('UNSUPPORTED', 'reading from Kafka needs the package @platformatic/kafka', { hint, cause })
  }
}

/** @internal */
export async function openClient(config: KafkaConfig): Promise<Client> {
  // Unlike `invalid`, this does not show the value, which may hold a password.
  if (typeof config !== 'object' || config === null)
    throw new QueryError('INVALID_ARGUMENT', 'config must be an object')
  checkOptions({ ...config }, [...OTHERS, ...COUNTS])
  const given = Object.fromEntries(givenEntries(config))
  const { bootstrapBrokers, groupId, isolationLevel = 'committed', maxBytes = 1 << 20, ...rest } = given
  if (!Array.isArray(bootstrapBrokers) || bootstrapBrokers.length === 0) {
    throw invalid('bootstrapBrokers', "an array such as ['localhost:9092']", bootstrapBrokers)
  }
  for (const name of COUNTS) if (name in rest) checkInteger(name, rest[name], 0, MOST_INT32)
  const levels = ['uncommitted', 'committed']
  const settings = {
    isolationLevel: levels.indexOf(checkChoice('isolationLevel', isolationLevel, levels)),
    maxBytes: checkInteger('maxBytes', maxBytes, 1, MOST_INT32),
  }
  const options = {
    clientId: 'dunnart',
    ...rest,
    ...settings,
    bootstrapBrokers: bootstrapBrokers.map((broker) => checkText('a broker', broker)),
    groupId: checkText('groupId', groupId ?? 'unused'),
  }
  const kafka = await loadKafka()
  const another = () => new kafka.Consumer(options)
  return { kafka, consumer: another(), another, hasGroup: groupId !== undefined, ...settings }
}

type ClientError = NodeJS.ErrnoException & { errors?: unknown[]; canRetry?: boolean; apiId?: string }

/** The client wraps and gathers errors. These are the ones that started it. */
function roots(error: unknown): ClientError[] {
  const { errors, cause } = error as ClientError
  const inner = (errors ?? [cause]).filter((it) => it instanceof Error)
  return inner.length === 0 ? [error as ClientError] : inner.flatMap(roots)
}

/** Whether it may pass: a broker is away, or a partition is between leaders. */
export const isPassing = (error: unknown) =>
  !(error instanceof QueryError) &&
  roots(error).every(
    ({ canRetry, code, syscall }) => canRetry || code === 'PLT_KFK_NETWORK' || code === 'ECONNRESET' || syscall,
  )

export function kafkaError(topic: string, cause: unknown, action = 'read'): QueryError {
  if (cause instanceof QueryError) return cause
  const found = roots(cause)
  const reasons = [...new Set(found.map(({ message }) => message))].join(' ')
  const isDenied = found.some(({ code, apiId }) => /AUTHENTICATION|AUTHORIZATION/.test(`${code} ${apiId}`))
  const code = isDenied ? 'ACCESS_DENIED' : reasons.startsWith('Unknown topic') ? 'UNKNOWN_TABLE' : 'IO'
  return new QueryError(code, `cannot ${action} the Kafka topic "${topic}": ${reasons}`, { cause })
}
