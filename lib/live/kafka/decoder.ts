// What turns the keys, or the values, of messages into columns.

import type { Context } from '../../context.js'
import type { Columns } from '../../input/batches.js'

export type Payload = Buffer | null

/** Why messages do not parse, by their positions. */
export type Faults = Map<number, string>

export interface Decoder {
  /** The names and SQL types of its columns. */
  columns: [name: string, type: string][]
  /** Gives the columns, or else every fault. It may also throw, if it cannot tell which messages are at fault. */
  decode(payloads: Payload[]): Columns | Faults | Promise<Columns | Faults>
}

/** How keys or values are read, made by one of the members of `kafkaSpec`. */
export class KafkaSpec {
  readonly #open: (context: Context) => Decoder | Promise<Decoder>

  /** @internal */
  constructor(open: (context: Context) => Decoder | Promise<Decoder>) {
    this.#open = open
  }

  /** @internal */
  async open(context: Context): Promise<Decoder> {
    return await this.#open(context)
  }
}

/** A decoder of one message at a time. `read` gives a value for each column, or throws. No payload is all nulls. */
export function eachMessage(columns: Decoder['columns'], read: (payload: Buffer) => unknown[]): Decoder {
  function decode(payloads: Payload[]): Columns | Faults {
    const faults: Faults = new Map()
    const rows = payloads.map((payload, at) => {
      try {
        return payload && read(payload)
      } catch (error) {
        faults.set(at, (error as Error).message)
        return null
      }
    })
    if (faults.size > 0) return faults
    return Object.fromEntries(columns.map(([name], column) => [name, rows.map((row) => row && row[column])]))
  }
  return { columns, decode }
}

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** Throws if it is not UTF-8. */
export function readText(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString('utf8', start, end)
  // The fast decoder replaces what it cannot read, so only then need the strict one look.
  return text.includes('\ufffd') ? UTF8.decode(bytes.subarray(start, end)) : text
}
