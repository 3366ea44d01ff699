// A pipeline as the checker leaves it: every name resolved, every value typed, and every verb a few plain operations.

import type { Span } from './message.js'
import type { AggregateName, ScalarName, WindowName } from './check/functions.js'
import type { Operator, Step, TableName } from './syntax.js'

/** Finer than a kind, as the printouts and `hour` need. `other` passes every check. */
export type Type = 'integer' | 'number' | 'text' | 'truth' | 'date' | 'timestamp' | 'other'

export const KINDS = ['number', 'text', 'truth', 'date'] as const
export type Kind = (typeof KINDS)[number] | 'other'

export const kindOf = (type: Type): Kind => (type === 'integer' ? 'number' : type === 'timestamp' ? 'date' : type)

export interface Column {
  name: string
  type: Type
  /** Stays the same while the values do, whatever the column is called. */
  id: symbol
}

export const newColumn = (name: string, type: Type): Column => ({ name, type, id: Symbol() })

export const namesOf = (columns: readonly { name: string }[]) => columns.map(({ name }) => name)

/** A name for a column of our own, or the start of several: `stem`, made longer until none of `taken` starts with it. */
export function unusedPrefix(stem: string, taken: readonly { name: string }[]): string {
  const longest = taken.reduce(
    (most, { name }) =>
      name.toLowerCase().startsWith(stem) ? Math.max(most, /^_*/.exec(name.slice(stem.length))![0].length) : most,
    -1,
  )
  return stem + '_'.repeat(longest + 1)
}

/** What is computed from one row. The arguments of `when` are pairs, and then the value for `otherwise`. */
export type RowFunction = Exclude<Operator, 'not in'> | ScalarName | 'when'

interface Traits {
  type: Type
  at: Span
  /** The number of its parts, with those that are used twice counted twice. */
  size: number
}

/** A number is its digits. */
export type Literal = Traits & { op: 'literal'; value: string | boolean | null }
export type Aggregate = Traits & { op: 'aggregate'; name: AggregateName; args: Value[] }
type Window = Traits & { op: 'window'; name: WindowName; args: Value[] }

export type Value =
  | Literal
  | Aggregate
  | Window
  | (Traits & { op: 'column'; name: string })
  | (Traits & { op: 'call'; name: RowFunction; args: Value[] })
  | (Traits & { op: 'rank'; descending: boolean; args: [Value] })
  | (Traits & { op: 'rolling'; name: AggregateName; rows: string; args: [Value] })

/** The first part of `value` that passes, outermost first. */
export function findPart(value: Value, passes: (part: Value) => boolean): Value | undefined {
  if (passes(value)) return value
  for (const arg of 'args' in value ? value.args : []) {
    const found = findPart(arg, passes)
    if (found) return found
  }
  return undefined
}

export const isWindow = ({ op }: Value) => op === 'window' || op === 'rank' || op === 'rolling'
export const readsManyRows = (value: Value) => value.op === 'aggregate' || isWindow(value)

export function readsOrder(value: Value): boolean {
  if (value.op !== 'aggregate') return value.op === 'window' || value.op === 'rolling'
  return value.name === 'first' || value.name === 'last' || value.name === 'join_rows'
}

export interface Key {
  column: Column
  descending: boolean
  missingFirst: boolean
}

export type Definition = [name: string, value: Value]

export interface Other {
  table: TableName
  columns: Column[]
}

export interface Linked extends Other {
  links: [own: string, other: string][]
}

export type Action =
  | { op: 'keep'; test: Value }
  | { op: 'matching'; other: Linked; isNegated: boolean; keepsOrder: boolean }
  /** `dropped` is there if the columns are best named by those that go. */
  | { op: 'pick'; dropped?: string[] }
  | { op: 'add' | 'summarize'; values: Definition[]; by: string[] }
  | { op: 'sort'; keys: Key[] }
  /** With ties, `keys` are those of the sort in force. */
  | { op: 'take'; count: string; fromEnd: boolean; by: string[]; keys?: Key[] }
  | { op: 'join'; other: Linked; how: 'left' | 'inner' | 'full' }
  | { op: 'add_rows'; other: Other }
  | { op: 'add_combinations'; names: string[]; by: string[] }
  | { op: 'drop_duplicates' }
  | { op: 'drop_missing'; names: string[] }
  | { op: 'rename'; pairs: [old: string, renamed: string][] }
  /** Each of `rows` has a text for each of `labels`, and a column to take each of `values` from. */
  | { op: 'lengthen'; kept: string[]; labels: string[]; values: string[]; rows: StackedRow[] }
  /** Without `giving`, only the data tells the new columns. `isUnique` if no two rows can share a cell. */
  | { op: 'widen'; by: string[]; name: string; value: string; giving?: string[]; isUnique: boolean }

/** The verbs, and the operations of the same names, after which no earlier sort is in force. */
export const FORGET_ORDER = new Set(['summarize', 'join', 'add_rows', 'drop_duplicates', 'lengthen', 'widen'])

export interface StackedRow {
  labels: string[]
  sources: string[]
}

export type Operation<Op extends Action['op'] = Action['op']> = Action & {
  op: Op
  /** The columns that it gives. */
  columns: Column[]
  /** The order in which it is to take its rows. It is empty or absent where they come in that order already. */
  order?: Key[]
}

/** A step, and what it comes to. */
export interface Stage {
  step: Step
  operations: Operation[]
  columns: Column[]
}

export interface Checked {
  head: Other
  stages: Stage[]
}

/** Whether a `lengthen` gives just the old names and their values. */
export function isPlainStack({ labels, values, rows }: Operation<'lengthen'>): boolean {
  return labels.length === 1 && values.length === 1 && rows.every((row) => row.labels[0] === row.sources[0])
}
