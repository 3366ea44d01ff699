// Every kind of table, as something of which a range of rows can be read.

import { unknownColumn } from '../error.js'
import { LiveTable } from '../live/table.js'
import type { Output } from '../native.js'
import { type Field, Table } from '../result/table.js'
import { Dataset, DataStream } from '../stream/data-stream.js'

/** A table that a grid, a chart or a picker can show. */
export type AnyTable = LiveTable | DataStream | Table<any>

/** `count` rows from `start`, or without that the last ones. */
interface Range {
  start?: number
  count: number
  columns: readonly string[]
}

/** Rows of one moment. */
export interface Slice {
  /** The rows of the whole table. */
  size: number
  start: number
  count: number
  /** The columns that were asked for. The rows begin after `skip` others. */
  output: Output
  skip: number
}

export interface Source {
  readonly schema: readonly Field[]
  readonly isLive: boolean
  read(range: Range): Promise<Slice>
  close(): void
}

export const isTable = (value: unknown): value is AnyTable =>
  value instanceof LiveTable || value instanceof DataStream || value instanceof Table

function clamp({ start, count }: Range, size: number) {
  const first = start === undefined ? Math.max(0, size - count) : Math.min(start, size)
  return { size, start: first, count: Math.min(count, size - first) }
}

function liveSource(table: LiveTable, onChange: () => void): Source {
  // A failure is a change too: the next read rejects with it.
  const watcher = table.watch({ onTick: onChange, onError: onChange })
  return {
    schema: table.schema,
    isLive: table.isRefreshing,
    async read({ start, count, columns }) {
      const range = start === undefined ? { last: count } : { start, end: start + count }
      const { rows, ...read } = await table.read({ ...range, columns: [...columns] })
      return { size: read.size, start: read.start, count: rows.numRows, output: rows.output, skip: 0 }
    },
    close: () => watcher.stop(),
  }
}

function resultSource(table: Table<any>): Source {
  const { columns, chunks } = table.output
  const positions = new Map(columns.map(({ name }, at) => [name, at]))
  return {
    schema: table.schema,
    isLive: false,
    async read(range) {
      const chosen = <T>(all: T[]) => range.columns.map((name) => all[positions.get(name)!]!)
      const output = {
        columns: chosen(columns),
        chunks: chunks.map((chunk) => ({ ...chunk, columns: chosen(chunk.columns) })),
      }
      const rows = clamp(range, table.numRows)
      return { ...rows, output, skip: rows.start }
    },
    close() {},
  }
}

async function streamSource(stream: DataStream, signal: AbortSignal): Promise<Source> {
  const dataset = stream instanceof Dataset ? stream : await stream.compute({ signal })
  return {
    schema: await dataset.schema({ signal }),
    isLive: false,
    async read(range) {
      const rows = clamp(range, dataset.length())
      const some = dataset.limit(rows.count, rows.start).select(...range.columns)
      return { ...rows, output: (await some.collect({ signal })).output, skip: 0 }
    },
    close: () => void (dataset === stream || dataset.dispose()),
  }
}

/** A stream runs once, unless `signal` stops it. */
export async function openSource(table: AnyTable, onChange: () => void, signal: AbortSignal): Promise<Source> {
  if (table instanceof LiveTable) return liveSource(table, onChange)
  return table instanceof Table ? resultSource(table) : await streamSource(table, signal)
}

export function fieldOf({ schema }: Source, name: string): Field {
  const field = schema.find((it) => it.name === name)
  if (field) return field
  throw unknownColumn(name, schema)
}
