// Turns messages into the rows of a table, and finds those that do not parse.

import { checkOptions, checkText } from '../../check.js'
import { type ErrorCode, QueryError } from '../../error.js'
import type { Columns } from '../../input/batches.js'
import type { Decoder, Faults } from './decoder.js'
import type { Message } from './messages.js'

/** The names of the columns that describe a message. Null leaves one out. */
export interface MessageColumns {
  /** `KafkaPartition` by default. */
  partition?: string | null
  /** `KafkaOffset` by default. */
  offset?: string | null
  /** `KafkaTimestamp` by default. */
  timestamp?: string | null
  /** When this process took the message in. Like the two sizes, it is left out by default. */
  receiveTime?: string | null
  keyBytes?: string | null
  valueBytes?: string | null
}

type Detail = [name: string | null, type: string, read: (message: Message, now: Date) => unknown]

const DETAILS: Record<keyof MessageColumns, Detail> = {
  partition: ['KafkaPartition', 'INTEGER', ({ partition }) => partition],
  offset: ['KafkaOffset', 'BIGINT', ({ offset }) => offset],
  timestamp: ['KafkaTimestamp', 'TIMESTAMPTZ', ({ timestamp }) => (timestamp < 0 ? null : new Date(timestamp))],
  receiveTime: [null, 'TIMESTAMPTZ', (_, now) => now],
  keyBytes: [null, 'INTEGER', ({ key }) => key?.length ?? null],
  valueBytes: [null, 'INTEGER', ({ value }) => value?.length ?? null],
}

/** The errors that the contents of a message can cause. */
const DATA_ERRORS: ErrorCode[] = ['TYPE_MISMATCH', 'CONVERSION', 'OVERFLOW', 'CORRUPT_FILE', 'LIMIT_EXCEEDED']

export interface Details {
  columns: Decoder['columns']
  of(messages: Message[]): Columns
}

export function messageDetails(names: MessageColumns): Details {
  checkOptions(names, Object.keys(DETAILS))
  const kept = Object.entries(DETAILS).flatMap(([key, [usual, type, read]]) => {
    const { [key as keyof MessageColumns]: name = usual } = names
    return name === null ? [] : [{ name: checkText(`the name of the ${key} column`, name), type, read }]
  })
  return {
    columns: kept.map(({ name, type }) => [name, type]),
    of(messages) {
      const now = new Date()
      return Object.fromEntries(kept.map(({ name, read }) => [name, messages.map((message) => read(message, now))]))
    },
  }
}

export interface BadMessage {
  message: Message
  reason: string
}

export interface Intake {
  details: Details
  key: Decoder
  value: Decoder
  /** Takes rows, or throws and takes none. */
  add(rows: Columns): void
  /** Whether the messages after a bad one are wanted. */
  goesOn: boolean
}

/** Adds all of the messages, or none. Gives their faults, or else an error that one or more of them caused. */
async function tryAll(intake: Intake, messages: Message[]): Promise<Faults | QueryError> {
  const faults: Faults = new Map()
  try {
    const rows = { ...intake.details.of(messages) }
    for (const part of ['key', 'value'] as const) {
      const decoded = await intake[part].decode(messages.map((message) => message[part]))
      if (!(decoded instanceof Map)) Object.assign(rows, decoded)
      else for (const [at, reason] of decoded) faults.set(at, `its ${part} does not parse: ${reason}`)
    }
    if (faults.size === 0) intake.add(rows)
    return faults
  } catch (error) {
    if (error instanceof QueryError && DATA_ERRORS.includes(error.code)) return error
    throw error
  }
}

/** Adds the good messages in order, and gives the bad ones. Unless it goes on, it stops at the first of those. */
export async function takeIn(intake: Intake, messages: Message[]): Promise<BadMessage[]> {
  if (messages.length === 0) return []
  const faults = await tryAll(intake, messages)
  if (faults instanceof QueryError) {
    if (messages.length === 1) return [{ message: messages[0]!, reason: faults.message }]
    // Halving finds the messages at fault.
    const half = messages.length >> 1
    const bad = await takeIn(intake, messages.slice(0, half))
    return bad.length > 0 && !intake.goesOn ? bad : bad.concat(await takeIn(intake, messages.slice(half)))
  }
  if (faults.size === 0) return []
  const places = [...faults.keys()].sort((a, b) => a - b)
  const bad = places.map((at) => ({ message: messages[at]!, reason: faults.get(at)! }))
  const rest = intake.goesOn ? messages.filter((_, at) => !faults.has(at)) : messages.slice(0, places[0])
  return (await takeIn(intake, rest)).concat(bad)
}
