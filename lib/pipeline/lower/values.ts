// From checked values to the nodes that the expressions of the stream API are made of.

import { Node } from '../../expr/node.js'
import type { AggregateName, WindowName } from '../check/functions.js'
import {
  type Aggregate,
  type Key,
  type Literal,
  readsOrder,
  type RowFunction,
  type Type,
  type Value,
} from '../checked.js'

const SQL_TYPES: Record<Type, string | undefined> = {
  integer: 'INTEGER',
  number: 'DOUBLE',
  text: 'VARCHAR',
  truth: 'BOOLEAN',
  date: 'DATE',
  timestamp: undefined,
  other: undefined,
}

export const column = (name: string) => new Node({ op: 'col', name })
export const call = (name: string, ...args: Node[]) => callAll(name, args)
export const callAll = (name: string, args: Node[]) => new Node({ op: 'call', name, args })
export const text = (value: string) => new Node({ op: 'lit', value: { type: 'string', value } })
export const number = (value: string) => new Node({ op: 'lit', value: { type: 'number', value } })
export const NULL = new Node({ op: 'lit', value: { type: 'null' } })
export const alias = (input: Node, name: string) => new Node({ op: 'alias', input, name })
export const choice = (test: Node, yes: Node, no: Node) =>
  new Node({ op: 'case', branches: [[test, yes]], otherwise: no })

const cast = (input: Node, to: string) => new Node({ op: 'cast', input, to })

export const sortKeys = (keys: readonly Key[]) =>
  keys.map((key) => ({ expr: column(key.column.name), descending: key.descending, nullsFirst: key.missingFirst }))

export function over(input: Node, by: readonly string[], order: object[], frame?: object): Node {
  return new Node({ op: 'over', input, window: { partition: by.map(column), order, frame } })
}

const rowsFrom = (offset?: Node) => ({ unit: 'rows', start: { side: 'preceding', offset }, end: { side: 'current' } })
const SO_FAR = rowsFrom()
const ALL_ROWS = { ...SO_FAR, end: { side: 'following' } }

/** As a tree of the least depth, since a chain of many would nest too deeply. */
function concatenated(parts: Node[]): Node {
  const half = Math.ceil(parts.length / 2)
  return parts.length === 1
    ? parts[0]!
    : call('||', concatenated(parts.slice(0, half)), concatenated(parts.slice(half)))
}

/** The divisor is added only where the signs differ, so the sum cannot overflow, and a float keeps its digits. */
function remainder([a, b]: Node[], [dividend, divisor]: Value[]): Node {
  const isByCount = divisor!.op === 'literal' && divisor!.type === 'integer' && Number(divisor!.value) > 0
  if (isByCount && dividend!.type === 'integer') return call('pmod', a!, b!)
  const rest = call('%', a!, b!)
  return choice(call('<', call('*', call('sign', rest), call('sign', b!)), number('0')), call('+', rest, b!), rest)
}

/** The short form, which is how the language spells it in SQL. */
const printedRemainder = ([a, b]: Node[]) => call('%', call('+', call('%', a!, b!), b!), b!)

/** The engine's name for each function, or how to make it from others. */
const CALLS: Record<RowFunction, string | ((args: Node[], values: Value[]) => Node)> = {
  '+': '+',
  '-': '-',
  '*': '*',
  '/': '/',
  negate: '-',
  is: '=',
  'is not': '<>',
  '<': '<',
  '<=': '<=',
  '>': '>',
  '>=': '>=',
  and: 'and',
  or: 'or',
  not: 'not',
  'is missing': 'is null',
  'is not missing': 'is not null',
  in: ([input, ...list]) => new Node({ op: 'in', input, list }),
  between: ([input, low, high]) => new Node({ op: 'between', input, low, high }),
  when: (args) => {
    const branches = Array.from({ length: args.length >> 1 }, (_, pair) => args.slice(2 * pair, 2 * pair + 2))
    return new Node({ op: 'case', branches, otherwise: args.at(-1) })
  },
  first_present: 'coalesce',
  starts: 'starts_with',
  ends: 'ends_with',
  contains: 'contains',
  join_text: concatenated,
  lower: 'lower',
  upper: 'upper',
  trim: 'trim',
  characters: 'length',
  replace_text: 'replace',
  split_text: 'split_part',
  to_number: ([input]) => cast(input!, 'DOUBLE'),
  to_text: ([input]) => cast(input!, 'VARCHAR'),
  to_date: ([input]) => cast(input!, 'DATE'),
  round_below: ([input], [value]) => (value!.type === 'integer' ? input! : cast(call('floor', input!), 'BIGINT')),
  round_above: ([input], [value]) => (value!.type === 'integer' ? input! : cast(call('ceil', input!), 'BIGINT')),
  remainder,
  year: 'year',
  month: 'month',
  day: 'day',
  weekday: 'isodow',
  hour: 'hour',
}

const AGGREGATES: Record<AggregateName, string> = {
  total: 'sum',
  average: 'avg',
  median: 'median',
  standard_deviation: 'stddev_samp',
  smallest: 'min',
  largest: 'max',
  first: 'first',
  last: 'last',
  row_count: 'count',
  unique_count: 'count',
  join_rows: 'string_agg',
}

const WINDOWS: Record<WindowName, { name: string; frame?: object; ignoreNulls?: true }> = {
  row_number: { name: 'row_number' },
  running_total: { name: 'sum', frame: SO_FAR },
  previous: { name: 'lag' },
  following: { name: 'lead' },
  latest: { name: 'last_value', frame: SO_FAR, ignoreNulls: true },
}

/** The rows that a value sees. */
interface Place {
  by: readonly string[]
  order: readonly Key[]
  /** Whether each group becomes one row. Otherwise an aggregate is repeated on every row of its group. */
  isSummary: boolean
}

const ONE_ROW: Place = { by: [], order: [], isSummary: false }

function constant({ value, type }: Literal): Node {
  if (value === null) return SQL_TYPES[type] ? cast(NULL, SQL_TYPES[type]) : NULL
  if (typeof value === 'boolean') return new Node({ op: 'lit', value: { type: 'boolean', value } })
  return type === 'text' ? text(value) : number(value)
}

function aggregated(value: Aggregate, args: Node[], { by, order, isSummary }: Place): Node {
  const [{ name }, isOrdered] = [value, readsOrder(value)]
  const fields = { op: 'call', name: AGGREGATES[name], args, distinct: name === 'unique_count' }
  if (isSummary) return new Node({ ...fields, order: isOrdered ? sortKeys(order) : [] })
  if (!isOrdered) return over(new Node(fields), by, [])
  return over(name === 'join_rows' ? new Node(fields) : callAll(`${name}_value`, args), by, sortKeys(order), ALL_ROWS)
}

export function lowerValue(value: Value, isPrinted: boolean, place = ONE_ROW): Node {
  if (value.op === 'column') return column(value.name)
  if (value.op === 'literal') return constant(value)
  const args = value.args.map((arg) => lowerValue(arg, isPrinted, place))
  // The median of decimals would be cut to their own places.
  if ('name' in value && value.name === 'median' && value.args[0]!.type === 'number') args[0] = cast(args[0]!, 'DOUBLE')
  const framed = (input: Node, frame?: object) => over(input, place.by, sortKeys(place.order), frame)
  switch (value.op) {
    case 'call': {
      const lowering = isPrinted && value.name === 'remainder' ? printedRemainder : CALLS[value.name]
      return typeof lowering === 'string' ? callAll(lowering, args) : lowering(args, value.args)
    }
    case 'aggregate':
      return aggregated(value, args, place)
    case 'window': {
      const { frame, ...fields } = WINDOWS[value.name]
      return framed(new Node({ op: 'call', args, ...fields }), frame)
    }
    case 'rank':
      return over(call('rank'), place.by, [{ expr: args[0], descending: value.descending }])
    case 'rolling': {
      const frame = rowsFrom(number(String(Number(value.rows) - 1)))
      const isFull = call('=', framed(callAll('count', args), frame), number(value.rows))
      return new Node({ op: 'case', branches: [[isFull, framed(callAll(AGGREGATES[value.name], args), frame)]] })
    }
  }
}
