// The kinds of values, which never convert by themselves, and the makers of checked values.

import { type Column, type Kind, kindOf, type Literal, type RowFunction, type Type, type Value } from '../checked.js'
import { mistyped, type Span } from '../message.js'

const TYPES: [RegExp, Type][] = [
  [/^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/, 'integer'],
  [/^(FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$/, 'number'],
  [/^VARCHAR$/, 'text'],
  [/^BOOLEAN$/, 'truth'],
  [/^DATE$/, 'date'],
  [/^TIMESTAMP[A-Z_ ]*$/, 'timestamp'],
]

/** Of a type as a stream's schema spells it. */
export const typeOfSql = (sql: string): Type => TYPES.find(([pattern]) => pattern.test(sql))?.[1] ?? 'other'

const KIND_PHRASES = { number: 'a number', text: 'text', truth: 'a truth', date: 'a date', other: 'of another type' }
const CONVERSIONS = {
  number: 'Convert it with `to_number`',
  text: 'Convert it with `to_text`',
  truth: 'Write a test, such as `[price] > 0`',
  date: 'Convert text with `to_date`, as in `to_date("2024-03-01")`',
  other: '',
}

export const phraseOf = (type: Type) => KIND_PHRASES[kindOf(type)]

const isMissing = (value: Value) => value.op === 'literal' && value.value === null

/** A `missing` takes the type of its place, which some targets have to be told. */
const placed = (value: Value, type: Type): Value => (isMissing(value) ? { ...value, type } : value)

/** `what` is the subject of "needs a number". */
export function ofKind(value: Value, kind: Kind, what: string): Value {
  if (value.type === 'other' || kindOf(value.type) === kind) return placed(value, kind === 'number' ? 'integer' : kind)
  const found = phraseOf(value.type)
  throw mistyped(value.at, `${what} needs ${KIND_PHRASES[kind]}, but this is ${found}. ${CONVERSIONS[kind]}`)
}

/** The type that holds all of `parts`, which have to be of one kind. `what` is the subject of "mixes". */
export function commonType(parts: readonly { type: Type; at: Span }[], what: string): Type {
  let common: Type = 'other'
  for (const { type, at } of parts) {
    if (common === 'other') common = type
    else if (type === 'other' || type === common) continue
    else if (kindOf(type) === kindOf(common)) common = kindOf(type) === 'number' ? 'number' : 'timestamp'
    else {
      const kinds = [kindOf(common), kindOf(type)]
      const advice = kinds.includes('date') && kinds.includes('text') ? CONVERSIONS.date : undefined
      const mixed = `${what} mixes ${phraseOf(common)} and ${phraseOf(type)}`
      throw mistyped(at, `${mixed}. ${advice ?? 'Convert one of them with `to_number` or `to_text`'}`)
    }
  }
  return common
}

/** As {@link commonType}, and the values with their `missing`s typed. */
export function alike(values: Value[], what: string): [Type, Value[]] {
  const type = commonType(values, what)
  return [type, values.map((value) => placed(value, type))]
}

export const sizeOf = (args: readonly Value[]) => args.reduce((sum, arg) => sum + arg.size, 1)

export function literal(value: Literal['value'], type: Type, at: Span): Literal {
  return { op: 'literal', value, type, at, size: 1 }
}

export const columnValue = ({ name, type }: Column, at: Span): Value => ({ op: 'column', name, type, at, size: 1 })

export function called(name: RowFunction, args: Value[], type: Type, at: Span): Value {
  return { op: 'call', name, args, type, at, size: sizeOf(args) }
}

/** `and` or `or` of any number of tests but none. */
export function chained(name: 'and' | 'or', tests: Value[], at: Span): Value {
  return tests.length === 1 ? tests[0]! : called(name, tests, 'truth', at)
}
