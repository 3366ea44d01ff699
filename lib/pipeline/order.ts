// Decides where rows are sorted, and which operations are told their order.
//
// A sort is stable and outlives its keys, so the order of the rows is a list of keys that each `sort` adds to the front
// of. A key that a step drops or replaces while it is still to be read goes on in a hidden column.

import {
  type Checked,
  type Column,
  findPart,
  FORGET_ORDER,
  type Key,
  namesOf,
  type Operation,
  readsManyRows,
} from './checked.js'
import { type Definition, readsOrder, type Stage, unusedPrefix, type Value } from './checked.js'
import { columnValue } from './check/kinds.js'
import type { Span } from './message.js'

export interface Manner {
  /** Sorts only once the order shows. So a sort may run on fewer rows, turn into a top-k, or never run. */
  isLazy: boolean
  /** Whether the target keeps rows in order by itself, and breaks ties by it. Otherwise it is told every key. */
  keepsOrder: boolean
}

const KEEP_ALL_ROWS = new Set(['add', 'pick', 'rename'])

const holds = (operation: Operation, passes: (part: Value) => boolean) =>
  'values' in operation && operation.op !== 'lengthen' && operation.values.some(([, value]) => findPart(value, passes))

/** Whether a `take` is more than a stop after so many rows. */
export const isRanked = ({ by, keys, fromEnd }: Operation<'take'>) => by.length > 0 || keys !== undefined || fromEnd

/** Whether the order of the rows that go into `later` can show in the answer. */
function orderShows(later: Operation[]): boolean {
  for (const operation of later) {
    if (operation.op === 'take' || holds(operation, readsOrder)) return true
    if (FORGET_ORDER.has(operation.op) && operation.op !== 'add_rows') return false
  }
  return true
}

function before(keys: Key[], older: Key[]): Key[] {
  const ids = new Set(keys.map(({ column }) => column.id))
  return [...keys, ...older.filter(({ column }) => !ids.has(column.id))]
}

function placeSorts({ head, stages }: Checked, { isLazy, keepsOrder }: Manner): Stage[] {
  const later = stages.flatMap(({ operations }) => operations)
  let columns = head.columns
  let order: Key[] = []
  /** What is left to sort by, for the rows to be in `order`. */
  let pending: Key[] = []
  let sortInForce = false

  return stages.map((stage) => {
    const operations: Operation[] = []
    const settle = () => {
      if (pending.length > 0) operations.push({ op: 'sort', keys: pending, columns })
      pending = []
    }
    for (const given of stage.operations) {
      later.shift()
      if (given.op === 'sort') {
        order = before(given.keys, order)
        pending = keepsOrder ? before(given.keys, pending) : order
        sortInForce = stage.step.verb === 'sort'
        continue
      }
      const operation = { ...given }
      const isRanking = operation.op === 'take' && isRanked(operation)
      const appends = operation.op === 'add_rows' || (operation.op === 'add_combinations' && !sortInForce)
      if (appends ? orderShows(later) : operation.op === 'take' && !isRanking) settle()
      if (isRanking || holds(operation, readsOrder)) {
        // If these very rows are sorted in the end, that sort may as well serve the windows.
        if (keepsOrder && operation.op === 'add' && later.every(({ op }) => KEEP_ALL_ROWS.has(op))) settle()
        operation.order = keepsOrder ? pending : order
      }
      if (operation.op === 'matching') operation.keepsOrder = keepsOrder && orderShows(later)
      operations.push(operation)
      columns = operation.columns

      const shuffles = isRanking || operation.op === 'matching' || holds(operation, readsManyRows)
      if (appends || FORGET_ORDER.has(operation.op)) [order, pending, sortInForce] = [[], [], false]
      else if (operation.op === 'add_combinations' || (shuffles && !keepsOrder)) pending = order
    }
    if (!isLazy || stage === stages.at(-1)) settle()
    return { ...stage, operations }
  })
}

const keysOf = (operation: Operation) => [
  ...(operation.order ?? []),
  ...(('keys' in operation && operation.keys) || []),
]

/** Has each key name the column that holds it at that point, and makes and drops the hidden ones. */
function carryKeys(head: Column[], stages: Stage[]): Stage[] {
  const all = stages.flatMap(({ operations }) => operations)
  const lastReader = new Map(
    all.flatMap((operation, index) => keysOf(operation).map(({ column }) => [column.id, index])),
  )
  if (lastReader.size === 0) return stages
  let [visible, hidden, index] = [head, [] as Column[], -1]
  const isReadLater = ({ id }: Column) => (lastReader.get(id) ?? -1) > index
  let [prefix, made] = ['', 0]
  const stem = () => (prefix ||= unusedPrefix('_order', [head, ...all.map(({ columns }) => columns)].flat()))

  /** A `pick` has no more use for the columns that it drops, so they are only renamed. */
  const hide = (lost: Column[], { op }: Operation, at: Span): Operation => {
    const copies = lost.map((column) => ({ ...column, name: `${stem()}${++made}` }))
    hidden = [...hidden, ...copies]
    if (op === 'pick') {
      const renamed = new Set(lost)
      const pairs = lost.map(({ name }, place): [string, string] => [name, copies[place]!.name])
      return { op: 'rename', pairs, columns: [...visible.filter((column) => !renamed.has(column)), ...hidden] }
    }
    const values = copies.map(({ name }, place): Definition => [name, columnValue(lost[place]!, at)])
    return { op: 'add', values, by: [], columns: [...visible, ...hidden] }
  }

  const carried = (operation: Operation, at: Span): Operation[] => {
    index++
    const present = new Map([...visible, ...hidden].map((column) => [column.id, column]))
    const current = (keys: Key[]) => keys.map((key) => ({ ...key, column: present.get(key.column.id)! }))
    const given = new Set(operation.columns.map(({ id }) => id))
    const lost = visible.filter((column) => isReadLater(column) && !given.has(column.id))
    const operations = lost.length > 0 ? [hide(lost, operation, at)] : []
    if (operation.op === 'summarize') hidden = []
    visible = operation.columns
    const own = { ...operation, columns: [...visible, ...hidden], order: operation.order && current(operation.order) }
    if ('keys' in own && own.keys) own.keys = current(own.keys)
    const renamed = new Set(namesOf(lost))
    if (own.op === 'pick' && own.dropped) own.dropped = own.dropped.filter((name) => !renamed.has(name))
    if (own.op !== 'pick' || own.dropped?.length !== 0) operations.push(own)
    const spent = hidden.filter((column) => !isReadLater(column))
    hidden = hidden.filter(isReadLater)
    if (spent.length > 0) operations.push({ op: 'pick', dropped: namesOf(spent), columns: [...visible, ...hidden] })
    return operations
  }
  return stages.map((stage) => ({
    ...stage,
    operations: stage.operations.flatMap((operation) => carried(operation, stage.step.at)),
  }))
}

export function arrange(checked: Checked, manner: Manner): Stage[] {
  return carryKeys(checked.head.columns, placeSorts(checked, manner))
}

export const reversed = (keys: Key[]): Key[] =>
  keys.map(({ column, descending, missingFirst }) => ({ column, descending: !descending, missingFirst: !missingFirst }))
