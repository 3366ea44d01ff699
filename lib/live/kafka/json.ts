// JSON messages. A batch of them is laid out as lines, which the engine's own reader parses on its threads.

import { isUtf8 } from 'node:buffer'

import type { Context } from '../../context.js'
import { QueryError } from '../../error.js'
import { col } from '../../expr/expr.js'
import type { SkippedRows } from '../../files/skipped.js'
import type { Columns } from '../../input/batches.js'
import { structType } from '../../quote.js'
import type { Decoder, Faults, Payload } from './decoder.js'

const [TAB, NEWLINE, RETURN, SPACE, OPEN_BRACE] = Buffer.from('\t\n\r {') as unknown as number[]
const NO_VALUES = Buffer.from('{}')

export interface JsonColumn {
  name: string
  type: string
  /** The keys that lead to it. */
  path: string[]
}

/** The types of the keys at `depth`, with structs for those that lead on. */
function typesAt(columns: JsonColumn[], depth: number): [key: string, type: string][] {
  return [...new Set(columns.map(({ path }) => path[depth]!))].map((key) => {
    const below = columns.filter(({ path }) => path[depth] === key)
    const ending = below.find(({ path }) => path.length === depth + 1)
    if (!ending) return [key, structType(typesAt(below, depth + 1))]
    const other = below.find((column) => column !== ending)
    if (!other) return [key, ending.type]
    throw new QueryError('INVALID_ARGUMENT', `"${ending.name}" and "${other.name}" read the same part of the JSON`)
  })
}

function isObject(payload: Buffer): boolean {
  const isBlank = (byte: number) => byte === SPACE || byte === NEWLINE || byte === TAB || byte === RETURN
  return payload[0] === OPEN_BRACE || payload.find((byte) => !isBlank(byte)) === OPEN_BRACE
}

/** A line for each payload, whatever it holds. */
function toLines(payloads: Payload[], faults: Faults): Buffer {
  const records = payloads.map((payload, at) => {
    if (payload === null || isObject(payload)) return payload ?? NO_VALUES
    faults.set(at, 'it is not a JSON object')
    return NO_VALUES
  })
  const text = Buffer.allocUnsafe(records.reduce((sum, record) => sum + record.length + 1, 0))
  const ends: number[] = []
  let end = 0
  for (const record of records) {
    text.set(record, end)
    ends.push((end += record.length))
    text[end++] = SPACE!
  }
  // A tab is as good as a line break between values, and as bad within a string.
  for (const byte of [NEWLINE!, RETURN!]) for (let at = -1; (at = text.indexOf(byte, at + 1)) >= 0;) text[at] = TAB!
  for (const at of ends) text[at] = NEWLINE!
  return text
}

export async function jsonDecoder(context: Context, columns: JsonColumn[]): Promise<Decoder> {
  const schema = Object.fromEntries(typesAt(columns, 0))
  const chosen = columns.map(({ name, path: [key, ...members] }) =>
    members.reduce((value, member) => value.field(member), col(key!) as any).alias(name),
  )
  const options = { schema, format: 'newline_delimited', encoding: 'utf-8', ignoreErrors: true } as const
  const parse = (text: Buffer) => context.readJson(text, options).select(...chosen)

  async function decode(payloads: Payload[]): Promise<Columns | Faults> {
    const faults: Faults = new Map()
    function onSkippedRows({ count, rows }: SkippedRows) {
      if (count > rows.length) throw new QueryError('CONVERSION', 'too many messages are bad to be listed')
      for (const { line, reason } of rows) faults.set(line - 1, reason)
    }
    const lines = toLines(payloads, faults)
    if (!isUtf8(lines)) throw new QueryError('CONVERSION', 'its JSON is not UTF-8')
    const table = await parse(lines).toArrow({ onSkippedRows })
    if (faults.size > 0) return faults
    if (table.numRows > payloads.length) throw new QueryError('CONVERSION', 'it holds more than one JSON object')
    return Object.fromEntries(columns.map(({ name }, at) => [name, table.getChildAt(at)!]))
  }
  const fields = await parse(NO_VALUES).schema()
  return { columns: fields.map(({ name, type }) => [name, type]), decode }
}
