// The verbs that choose, order and combine rows.

import { type Column, type Linked, namesOf, newColumn } from '../checked.js'
import { illegal, listed, quoted, Refusal } from '../message.js'
import type { Link, Step, TableName } from '../syntax.js'
import { chained, commonType, ofKind } from './kinds.js'
import { Columns, eachOnce, type Scope } from './scope.js'
import { selected } from './selectors.js'
import { checkRowValue } from './values.js'

const JOIN_KINDS = { this: 'left', none: 'inner', both: 'full' } as const

/** The other table with its links, and each key as it is once it may come from either side. */
function linked(scope: Scope, table: TableName, given: Link[] | undefined): [Linked, Map<string, Column>] {
  const other = scope.table(table)
  const theirs = new Columns(other.columns, quoted(table.name))
  const shared = () => namesOf(scope.columns.all).filter((name) => theirs.find(name))
  const links =
    given ??
    shared().map((name): Link => [
      { name, at: table.at },
      { name, at: table.at },
    ])
  if (links.length === 0) {
    const advice = 'Name the keys, as in `by [a] is [b]`'
    throw illegal(table.at, `${quoted(table.name)} shares no column with this table. ${advice}`)
  }
  const ownKeys = scope.columns.list(links.map(([own]) => own))
  const theirKeys = theirs.list(links.map(([, their]) => their))
  const keys = ownKeys.map(({ name, type }, index) => {
    const { at } = links[index]![1]
    return newColumn(
      name,
      commonType(
        [
          { type, at },
          { type: theirKeys[index]!.type, at },
        ],
        `the key ${quoted(name)}`,
      ),
    )
  })
  if (!given) {
    const names = listed(namesOf(keys))
    scope.assume(
      table.at,
      `rows are matched on the names that both tables have: ${names}. To say so, write \`by [${names}]\``,
    )
  }
  const pairs = links.map(([own, their]): [string, string] => [own.name, their.name])
  return [{ ...other, links: pairs }, new Map(keys.map((key) => [key.name, key]))]
}

export function keep(scope: Scope, step: Step<'keep'>): void {
  if ('each' in step) {
    const { selector, body } = step.each
    const tests = selected(scope, selector).map((chosen) =>
      ofKind(checkRowValue(scope, body, '`keep`', { chosen }), 'truth', '`keep`'),
    )
    return scope.emit({ op: 'keep', test: chained(step.quantifier === 'any' ? 'or' : 'and', tests, step.at) })
  }
  let [inner, isNegated] = [step.test, false]
  while (inner.form === 'operator' && inner.operator === 'not') [inner, isNegated] = [inner.args[0]!, !isNegated]
  if (inner.form === 'matching') {
    scope.emit({ op: 'matching', other: linked(scope, inner.table, inner.links)[0], isNegated, keepsOrder: true })
  } else {
    scope.emit({ op: 'keep', test: ofKind(checkRowValue(scope, step.test, '`keep`'), 'truth', '`keep`') })
  }
}

export function sort(scope: Scope, { keys, missingFirst }: Step<'sort'>): void {
  const columns = scope.columns.list(keys.map(({ column }) => column))
  scope.sort = keys.map(({ descending }, index) => ({ column: columns[index]!, descending, missingFirst }))
  scope.emit({ op: 'sort', keys: scope.sort })
}

export function take(scope: Scope, { verb, count, by, withTies, at }: Step<'take' | 'take_last'>): void {
  const names = namesOf(scope.columns.list(by))
  const ordered = withTies ? 'with ties' : by.length > 0 ? `${verb} ... by` : verb
  const keys = ordered === 'take' ? undefined : scope.needSort(at, quoted(ordered))
  scope.emit({ op: 'take', count, fromEnd: verb === 'take_last', by: names, keys: withTies ? keys : undefined })
}

export function join(scope: Scope, { table, links, unmatched }: Step<'join'>): void {
  const [other, keys] = linked(scope, table, links)
  const added = new Columns(other.columns).without(other.links.map(([, their]) => their))
  const clash = added.find(({ name }) => scope.columns.find(name))
  if (clash) {
    const advice = 'Add it to `by`, or `rename` it or leave it out before the join'
    throw new Refusal('ALREADY_EXISTS', table.at, `both tables have ${quoted(clash.name)}, which is no key. ${advice}`)
  }
  const own = scope.columns.all.map((column) => (unmatched === 'both' && keys.get(column.name)) || column)
  scope.emit({ op: 'join', other, how: JOIN_KINDS[unmatched] }, [...own, ...added])
}

export function addRows(scope: Scope, { table }: Step<'add_rows'>): void {
  const [other, { at }] = [scope.table(table), table]
  const theirs = new Columns(other.columns)
  const lacking = namesOf(scope.columns.without(namesOf(other.columns)))
  const extra = namesOf(theirs.without(namesOf(scope.columns.all)))
  if (lacking.length + extra.length > 0) {
    const faults = [lacking.length > 0 && `lacks ${listed(lacking)}`, extra.length > 0 && `also has ${listed(extra)}`]
    const advice = 'Give both tables the same columns, with `pick` or `add`'
    throw illegal(at, `${quoted(table.name)} ${faults.filter(Boolean).join(', and ')}. ${advice}`)
  }
  const columns = scope.columns.all.map(({ name, type }) =>
    newColumn(
      name,
      commonType(
        [
          { type, at },
          { type: theirs.find(name)!.type, at },
        ],
        `the column ${quoted(name)}`,
      ),
    ),
  )
  scope.emit({ op: 'add_rows', other }, columns)
}

export function addCombinations(scope: Scope, { columns, by, at }: Step<'add_combinations'>): void {
  for (const name of eachOnce([...columns, ...by])) scope.columns.get(name)
  if (columns.length < 2) throw illegal(at, 'a combination is of two columns or more. Write `add_combinations [a, b]`')
  scope.emit({ op: 'add_combinations', names: namesOf(columns), by: namesOf(by) })
}

export function dropDuplicates(scope: Scope): void {
  scope.emit({ op: 'drop_duplicates' })
  scope.emitSort(scope.columns.all)
}

export function dropMissing(scope: Scope, { columns }: Step<'drop_missing'>): void {
  scope.emit({ op: 'drop_missing', names: namesOf(columns ? scope.columns.list(columns) : scope.columns.all) })
}
