// The text that says which columns a join matches, and which it brings.

import { optionalNames, type Some } from '../arguments.js'
import { invalid, QueryError } from '../error.js'
import type { Operation } from './driver.js'

/** Column names. In a join `'Left = Right'` matches two names, and elsewhere `'New = Old'` renames one. */
export type Names = Some<string>

type Pair = [string, string]

/** An entry that is the whole name of one of `columns` is never taken apart. */
function parts(entry: string, columns: readonly string[]): [left: string, right: string, operator?: string] {
  const found = columns.includes(entry) ? null : /[<>=]=?/.exec(entry)
  if (!found) return [entry, entry]
  return [entry.slice(0, found.index).trim(), entry.slice(found.index + found[0].length).trim(), found[0]]
}

export function pairs(entries: unknown, columns: readonly string[]): Pair[] {
  return optionalNames(entries).map((entry) => {
    const [left, right, operator = '='] = parts(entry, columns)
    if (operator.startsWith('=')) return [left, right]
    throw invalid('an entry', "a name, or two with = between them (only an as-of join's last may compare)", entry)
  })
}

/** `ahead` come first, whatever `joins` says. */
function brought(joins: unknown, on: Pair[], [left, right]: Sides, ahead: string[] = []): Pair[] {
  const asNamed = (name: string): Pair => [name, name]
  const unmatched = () => right.filter((name) => !on.some(([own]) => own === name)).map(asNamed)
  const asked = joins === undefined ? unmatched() : pairs(joins, right)
  const all = [...ahead.map(asNamed), ...asked.filter(([name, of]) => name !== of || !ahead.includes(name))]
  const clashes = all.map(([name]) => name).filter((name, at, names) => left.includes(name) || names.indexOf(name) < at)
  if (clashes.length === 0) return all
  throw new QueryError('AMBIGUOUS_NAME', `the join would have two columns named "${clashes.join('", "')}"`, {
    hint: `list the right columns to bring, and rename them there: ['New${clashes[0]} = ${clashes[0]}']`,
  })
}

/** The names of the columns on each side. */
export type Sides = [left: readonly string[], right: readonly string[]]

export function naturalJoin(entries: unknown, joins: unknown, sides: Sides): Operation {
  if (entries === undefined) throw invalid('on', 'the columns to match', entries)
  const on = pairs(entries, sides[0])
  return { op: 'naturalJoin', on, brought: brought(joins, on, sides) }
}

export function asOfJoin(method: 'aj' | 'raj', entries: unknown, joins: unknown, sides: Sides): Operation {
  const [left] = sides
  const exact = optionalNames(entries)
  const last = exact.pop()
  if (last === undefined) throw invalid('on', 'at least one column, the stamp', entries)
  const facing = method === 'aj' ? '>' : '<'
  const [leftStamp, rightStamp, comparison = `${facing}=`] = parts(last, left)
  if (!comparison.startsWith(facing)) {
    throw new QueryError(
      'INVALID_ARGUMENT',
      `${method} compares its stamps by ${facing}= or ${facing}, not "${last}"`,
      {
        hint: 'aj looks back, with >= or >, and raj looks ahead, with <= or <',
      },
    )
  }
  const on = pairs(exact, left)
  const matched: Pair[] = [...on, [leftStamp, rightStamp]]
  const ahead = [...new Set(matched.map(([, name]) => name))].filter((name) => !left.includes(name))
  return { op: 'asOfJoin', on, stamp: matched.at(-1), comparison, brought: brought(joins, matched, sides, ahead) }
}
