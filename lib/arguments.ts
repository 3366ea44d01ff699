// Lists of columns and of sort keys, as the methods of streams, expressions and live tables take them.

import { checkChoice, checkText } from './check.js'
import { invalid } from './error.js'
import type { Expr } from './expr/expr.js'

/** One item, or an array of them. */
export type Some<Item> = Item | readonly Item[]

/** Items may be given one by one, or in an array. */
export type Many<Item> = Some<Item>[]

export function nameList(what: string, names: unknown): string[] {
  const list = [names].flat(2).map((name) => checkText('a column name', name))
  if (list.length === 0) throw invalid(what, 'at least one column', names)
  return list
}

/** As {@link nameList}, where it is fine to name nothing. */
export function optionalNames(names: unknown): string[] {
  return names === undefined ? [] : [names].flat().map((name) => checkText('a column name', name))
}

const DIRECTIONS = ['asc', 'desc'] as const

/** Ascending unless paired with `'desc'`. Nulls come last either way. */
export type SortKey<Key = string | Expr> = Key | readonly [Key, (typeof DIRECTIONS)[number]]

export function sortKeys<Key>(keys: unknown): { key: Key; descending: boolean }[] {
  const isPair = (item: unknown) => Array.isArray(item) && item.length === 2 && DIRECTIONS.includes(item[1])
  const items: unknown[] = Array.isArray(keys) && !isPair(keys) ? keys : [keys]
  return items.map((item) => {
    const [key, direction] = Array.isArray(item) && item.length === 2 ? item : [item, 'asc']
    return { key, descending: checkChoice('a sort direction', direction, DIRECTIONS) === 'desc' }
  })
}
