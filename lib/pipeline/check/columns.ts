// The verbs that choose and compute columns.

import { type Definition, findPart, isWindow, namesOf, newColumn, readsManyRows, type Value } from '../checked.js'
import { illegal, quoted, Refusal } from '../message.js'
import type { Step } from '../syntax.js'
import { alike, called, columnValue, sizeOf } from './kinds.js'
import { eachOnce, type Scope } from './scope.js'
import { chosen, selected } from './selectors.js'
import { checkRowValue, checkValue } from './values.js'

export function pick(scope: Scope, { choice }: Step<'pick'>): void {
  const columns = chosen(scope, choice)
  scope.emit(
    { op: 'pick', dropped: 'allBut' in choice && choice.allBut ? namesOf(choice.columns) : undefined },
    columns,
  )
}

export function rename(scope: Scope, { pairs }: Step<'rename'>): void {
  scope.columns.list(pairs.map(([, old]) => old))
  const taken = eachOnce(
    pairs.map(([renamed]) => renamed),
    'made',
  ).find(({ name }) => scope.columns.find(name))
  if (taken) {
    const advice = 'The new name comes first, as in `rename [new] as [old]`'
    throw new Refusal('ALREADY_EXISTS', taken.at, `there is a column named ${quoted(taken.name)} already. ${advice}`)
  }
  const names = new Map(pairs.map(([renamed, old]) => [old.name, renamed.name]))
  const columns = scope.columns.all.map((column) => ({ ...column, name: names.get(column.name) ?? column.name }))
  scope.emit({ op: 'rename', pairs: [...names] }, columns)
}

/** A `where` form never chooses the columns of its own `by`. */
function definitions(scope: Scope, { values, by }: Step<'add' | 'summarize'>): Definition[] {
  if (!Array.isArray(values)) {
    const columns = selected(scope, values.selector, namesOf(by))
    return columns.map((column) => [column.name, checkValue(scope, values.body, { chosen: column })])
  }
  const made = eachOnce(
    values.map(({ column }) => column),
    'made',
  )
  return values.map(({ column, value }) => [column.name, checkValue(scope, value, { made })])
}

/** A column that exists keeps its place. */
export function emitAdd(scope: Scope, values: Definition[], by: string[] = []): void {
  const { columns } = scope
  const made = new Map(values.map(([name, { type }]) => [name, newColumn(name, type)]))
  const appended = [...made.values()].filter(({ name }) => !columns.find(name))
  scope.emit({ op: 'add', values, by }, [...columns.all.map((column) => made.get(column.name) ?? column), ...appended])
}

export function add(scope: Scope, step: Step<'add' | 'summarize'>): void {
  const values = definitions(scope, step)
  const by = namesOf(scope.columns.list(step.by))
  for (const [, value] of values) {
    const ordered = findPart(value, ({ op }) => op === 'window' || op === 'rolling')
    if (ordered) scope.needSort(ordered.at, quoted(ordered.op === 'window' ? ordered.name : ordered.op))
  }
  const isGrouped = values.some(([, value]) => findPart(value, readsManyRows))
  if (by.length > 0 && !isGrouped) {
    scope.assume(step.by[0]!.at, '`by` changes nothing here, as no value reads other rows. Remove it')
  }
  emitAdd(scope, values, isGrouped ? by : [])
}

/** Refuses what does not give one value for a group. A key, being the same in all of its rows, becomes an aggregate. */
export function perGroup(value: Value, by: readonly string[], what: string): Value {
  const window = findPart(value, isWindow)
  if (window) throw illegal(window.at, `a window gives a value for each row, so ${what} cannot hold one. Use \`add\``)
  if (!findPart(value, readsManyRows)) {
    throw illegal(
      value.at,
      `${what} needs an aggregate in each value. Write one, such as \`total(...)\`, or use \`add\``,
    )
  }
  const grouped = (part: Value): Value => {
    if (part.op === 'call') return { ...part, args: part.args.map(grouped) }
    if (part.op !== 'column') return part
    if (by.includes(part.name))
      return { ...part, op: 'aggregate', name: 'smallest', args: [part], size: sizeOf([part]) }
    throw illegal(part.at, `${quoted(part.name)} has many values in a group. Put it in an aggregate, or in \`by\``)
  }
  return grouped(value)
}

export function emitSummarize(scope: Scope, values: Definition[], by: string[]): void {
  const keys = by.map((name) => scope.columns.find(name)!)
  scope.emit({ op: 'summarize', values, by }, [...keys, ...values.map(([name, { type }]) => newColumn(name, type))])
}

export function summarize(scope: Scope, step: Step<'add' | 'summarize'>): void {
  const given = definitions(scope, step)
  const keys = scope.columns.list(step.by)
  const by = namesOf(keys)
  if (Array.isArray(step.values)) eachOnce([...step.by, ...step.values.map(({ column }) => column)], 'made')
  emitSummarize(
    scope,
    given.map(([name, value]) => [name, perGroup(value, by, '`summarize`')]),
    by,
  )
  scope.emitSort(keys)
}

/** `filler` where `value` is missing. */
export function filled(value: Value, filler: Value, what: string): Value {
  const [type, args] = alike([value, filler], what)
  return called('first_present', args, type, filler.at)
}

export function fillMissing(scope: Scope, { values }: Step<'fill_missing'>): void {
  const columns = scope.columns.list(values.map(({ column }) => column))
  const fillings = values.map(({ column: { name, at }, value }, index): Definition => {
    const filler = checkRowValue(scope, value, '`fill_missing`')
    return [name, filled(columnValue(columns[index]!, at), filler, `filling ${quoted(name)}`)]
  })
  emitAdd(scope, fillings)
}
