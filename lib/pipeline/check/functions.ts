// The signature of every function that is called by name. Whatever lowers or prints one has a table with these keys.

import type { Kind, Type } from '../checked.js'

/** `same` is of any kind, but of one with the others that are `same`. */
type Parameter = Kind | 'any' | 'same'

export interface Signature {
  example: string
  takes: readonly Parameter[]
  /** How many may be given, if not as many as it `takes`. Further ones are like the last. */
  counts?: readonly [least: number, most: number]
  /** `same` is the common type of the arguments, and `first` the type of the first. */
  gives: Type | 'same' | 'first'
}

const of = (example: string, takes: Parameter[], gives: Signature['gives'], counts?: [number, number]): Signature => ({
  example,
  takes,
  gives,
  counts,
})

export const AGGREGATES = {
  total: of('[price]', ['number'], 'first'),
  average: of('[price]', ['number'], 'number'),
  median: of('[price]', ['number'], 'number'),
  standard_deviation: of('[price]', ['number'], 'number'),
  smallest: of('[price]', ['any'], 'first'),
  largest: of('[price]', ['any'], 'first'),
  first: of('[price]', ['any'], 'first'),
  last: of('[price]', ['any'], 'first'),
  row_count: of('', [], 'integer'),
  unique_count: of('[item]', ['any'], 'integer'),
  join_rows: of('[item], ", "', ['text', 'text'], 'text'),
}

export const WINDOWS = {
  row_number: of('', [], 'integer'),
  running_total: of('[price]', ['number'], 'first'),
  previous: of('[price], 1', ['any', 'number'], 'first', [1, 2]),
  following: of('[price], 1', ['any', 'number'], 'first', [1, 2]),
  latest: of('[price]', ['any'], 'first'),
}

export const SCALARS = {
  first_present: of('[price], 0', ['same'], 'same', [2, Infinity]),
  join_text: of('[city], ", ", [state]', ['text'], 'text', [2, Infinity]),
  lower: of('[item]', ['text'], 'text'),
  upper: of('[item]', ['text'], 'text'),
  trim: of('[item]', ['text'], 'text'),
  characters: of('[item]', ['text'], 'integer'),
  replace_text: of('[item], "old", "new"', ['text', 'text', 'text'], 'text'),
  split_text: of('[item], "-", 1', ['text', 'text', 'number'], 'text'),
  starts: of('[item], "a"', ['text', 'text'], 'truth'),
  ends: of('[item], "a"', ['text', 'text'], 'truth'),
  contains: of('[item], "a"', ['text', 'text'], 'truth'),
  to_number: of('[code]', ['any'], 'number'),
  to_text: of('[code]', ['any'], 'text'),
  to_date: of('"2024-03-01"', ['any'], 'date'),
  round_below: of('[price]', ['number'], 'integer'),
  round_above: of('[price]', ['number'], 'integer'),
  remainder: of('[count], 3', ['number', 'number'], 'same'),
  between: of('[price], 1, 5', ['same', 'same', 'same'], 'truth'),
  year: of('[placed]', ['date'], 'integer'),
  month: of('[placed]', ['date'], 'integer'),
  day: of('[placed]', ['date'], 'integer'),
  weekday: of('[placed]', ['date'], 'integer'),
  hour: of('[placed]', ['date'], 'integer'),
}

export type AggregateName = keyof typeof AGGREGATES
export type WindowName = keyof typeof WINDOWS
export type ScalarName = keyof typeof SCALARS

/** The aggregates that `rolling` takes. */
export const ROLLING = ['total', 'average', 'median', 'smallest', 'largest', 'standard_deviation']

export const FUNCTION_NAMES = [
  ...[AGGREGATES, WINDOWS, SCALARS].flatMap(Object.keys),
  'rank',
  'rolling',
  'when',
  'look_up',
  'matching',
].toSorted()
