// `lengthen` and `widen`, and the patterns that take names apart and put them together.

import { type Column, type Definition, findPart, namesOf, newColumn, readsManyRows } from '../checked.js'
import { type StackedRow, unusedPrefix, type Value } from '../checked.js'
import { MOST_NEW_COLUMNS, pastLimit } from '../limits.js'
import { illegal, listed, notBuilt, quoted, Refusal } from '../message.js'
import type { Name, Naming, Step } from '../syntax.js'
import { emitAdd, emitSummarize, filled, perGroup } from './columns.js'
import { called, columnValue, commonType, literal } from './kinds.js'
import { eachOnce, type Scope } from './scope.js'
import { chosen } from './selectors.js'
import { checkRowValue, checkValue } from './values.js'

/** There is a literal, which may be empty, before each piece and after the last. */
interface Pattern {
  pieces: Name[]
  literals: string[]
}

function toPattern({ name, at, isPattern }: Naming): Pattern {
  if (!isPattern) return { pieces: [{ name, at }], literals: ['', ''] }
  const parts = name.split(/\{([^{}]*)\}/)
  const pieces = parts.filter((_, index) => index % 2 === 1).map((piece) => ({ name: piece.trim(), at }))
  const literals = parts.filter((_, index) => index % 2 === 0)
  if (pieces.length === 0 || pieces.some((piece) => !piece.name) || /[{}]/.test(literals.join(''))) {
    throw illegal(
      at,
      'a pattern has names in braces. Write, for example, `"{site}_{year}"`, or `[month]` for one column',
    )
  }
  if (literals.slice(1, -1).includes('')) {
    throw illegal(
      at,
      'two pieces touch, so nothing tells where the first ends. Put text between them, as in `"{a}_{b}"`',
    )
  }
  return { pieces: [...eachOnce(pieces)], literals }
}

/** A piece is not empty, and ends where the next literal first occurs. */
function split(name: string, { literals: [first, ...others] }: Pattern): string[] | undefined {
  if (!name.startsWith(first!)) return undefined
  const pieces = []
  let start = first!.length
  for (const next of others) {
    const end = next === '' ? name.length : name.indexOf(next, start)
    if (end <= start) return undefined
    pieces.push(name.slice(start, end))
    start = end + next.length
  }
  return start === name.length ? pieces : undefined
}

function checkNew(made: readonly Name[], kept: readonly Column[], advice: string): void {
  const taken = new Set(namesOf(kept))
  for (const { name, at } of made) {
    if (taken.has(name))
      throw new Refusal('ALREADY_EXISTS', at, `two columns would be named ${quoted(name)}. ${advice}`)
    taken.add(name)
  }
}

export function lengthen(scope: Scope, step: Step<'lengthen'>): void {
  const stacked = chosen(scope, step.choice)
  const naming = step.name ?? { name: 'name', at: step.at, isPattern: false }
  const [pattern, { at }] = [toPattern(naming), naming]
  const valuePiece = naming.isPattern ? namesOf(pattern.pieces).indexOf('value') : -1
  if (valuePiece >= 0 && step.value) {
    throw illegal(step.value.at, '`{value}` names the value columns already. Remove the `value` clause')
  }
  const labelsOf = <Piece>(pieces: Piece[]) => pieces.filter((_, index) => index !== valuePiece)

  const values = new Map<string, Column[]>()
  const grid = new Map<string, { labels: string[]; sources: Map<string, string> }>()
  for (const column of stacked) {
    const pieces = split(column.name, pattern)
    if (!pieces)
      throw illegal(at, `${quoted(column.name)} does not fit this pattern. Leave it out, or change the pattern`)
    const [labels, value] = [labelsOf(pieces), pieces[valuePiece] ?? step.value?.name ?? 'value']
    const key = JSON.stringify(labels)
    if (!grid.has(key)) grid.set(key, { labels, sources: new Map() })
    if (!values.has(value)) values.set(value, [])
    grid.get(key)!.sources.set(value, column.name)
    values.get(value)!.push(column)
  }
  const rows = [...grid.values()].map(({ labels, sources }): StackedRow => {
    const absent = [...values.keys()].find((value) => !sources.has(value))
    if (absent === undefined) return { labels, sources: [...values.keys()].map((value) => sources.get(value)!) }
    throw illegal(at, `no column holds ${quoted(absent)} for ${listed(labels)}. Add one, or leave out its fellows`)
  })

  const [kept, labels] = [scope.columns.without(namesOf(stacked)), labelsOf(pattern.pieces)]
  const made = [...labels, ...[...values.keys()].map((name) => ({ name, at: step.value?.at ?? at }))]
  checkNew(made, kept, 'Choose other names, as in `as name [month], value [sales]`')
  const typed = [...values].map(([name, sources]) => {
    const parts = sources.map(({ type }) => ({ type, at: step.at }))
    return newColumn(name, commonType(parts, `stacking ${listed(namesOf(sources))}`))
  })
  const columns = [...kept, ...labels.map(({ name }) => newColumn(name, 'text')), ...typed]
  scope.emit({ op: 'lengthen', kept: namesOf(kept), labels: namesOf(labels), values: namesOf(typed), rows }, columns)
  scope.emitSort(columns)
}

/** The text that names the new column of each row. No row is lost for want of one. */
function spreadName(scope: Scope, naming: Naming): Value {
  const [{ pieces, literals }, { at }] = [toPattern(naming), naming]
  if (naming.isPattern && namesOf(pieces).includes('value')) {
    throw notBuilt(at, '`widen` fills its columns from one value. Remove `{value}`, and `widen` once for each')
  }
  const parts = literals.flatMap((text, index) => {
    const piece = pieces[index] && columnValue(scope.columns.get(pieces[index]), at)
    const spelt = piece && (piece.type === 'text' ? piece : called('to_text', [piece], 'text', at))
    return [text === '' ? [] : literal(text, 'text', at), spelt ?? []].flat()
  })
  const name = parts.length === 1 ? parts[0]! : called('join_text', parts, 'text', at)
  return filled(name, literal('missing', 'text', at), 'the name')
}

function spreadKeys(scope: Scope, { by, at }: Step<'widen'>, parts: Value[]): Column[] {
  const used = new Set<string>()
  for (const part of parts) findPart(part, (each) => each.op === 'column' && !used.add(each.name))
  const spent = by?.find(({ name }) => used.has(name))
  if (spent) throw illegal(spent.at, `${quoted(spent.name)} makes the new columns. Take it out of \`by\``)
  if (by) return scope.columns.list(by)
  const unused = scope.columns.without([...used])
  if (unused.length === 0) throw illegal(at, 'no column is left to tell the rows apart. `add` one before `widen`')
  const names = listed(namesOf(unused))
  scope.assume(at, `there is a row for each value of the other columns: ${names}. To say so, write \`by [${names}]\``)
  return unused
}

export function widen(scope: Scope, step: Step<'widen'>, isLast: boolean): void {
  const { at, giving } = step
  const name = spreadName(scope, step.name ?? { name: 'name', at, isPattern: false })
  const cell = step.value ? checkValue(scope, step.value) : columnValue(scope.columns.get({ name: 'value', at }), at)
  const keys = spreadKeys(scope, step, [name, cell])
  const by = namesOf(keys)
  const filler = step.filler && checkRowValue(scope, step.filler, '`missing`')
  const read = filler && findPart(filler, ({ op }) => op === 'column')
  if (read) throw illegal(read.at, 'an empty cell has no row to read a column from. Write a value, as in `missing 0`')
  if (!giving && (filler || !isLast)) {
    const unknown = `only the data tells the new columns, so ${filler ? 'they cannot be filled' : 'no step can follow'}`
    throw illegal(filler?.at ?? at, `${unknown}. List them, as in \`giving [a, b]\``)
  }
  if (giving && giving.length > MOST_NEW_COLUMNS) throw pastLimit(at, MOST_NEW_COLUMNS, 'new columns', 'List fewer')
  checkNew(giving ?? [], keys, 'Take one of them out')

  const isUnique = findPart(cell, readsManyRows) !== undefined
  const taken = [...scope.columns.all, ...(giving ?? [])]
  const nameColumn = unusedPrefix('_name', taken)
  const value = cell.op === 'column' ? cell.name : unusedPrefix('_value', taken)
  const computed: Definition[] = isUnique || cell.op === 'column' ? [] : [[value, cell]]
  emitAdd(scope, [[nameColumn, name], ...computed])
  if (isUnique) emitSummarize(scope, [[value, perGroup(cell, by, '`widen`')]], [...by, nameColumn])
  const made = (giving ?? []).map((each) => newColumn(each.name, cell.type))
  scope.emit({ op: 'widen', by, name: nameColumn, value, giving: giving && namesOf(giving), isUnique }, [
    ...keys,
    ...made,
  ])
  if (filler) {
    const fill = (column: Column): Definition => [
      column.name,
      scope.charge(filled(columnValue(column, at), filler, '`missing`')),
    ]
    emitAdd(scope, made.map(fill))
  }
  scope.emitSort(keys)
}
