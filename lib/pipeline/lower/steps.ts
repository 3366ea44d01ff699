// From checked operations to the steps that the methods of a stream make.

import { type Fields, Node } from '../../expr/node.js'
import { NOWHERE, Step } from '../../stream/node.js'
import { type Checked, isPlainStack, type Linked, namesOf, type Operation, unusedPrefix } from '../checked.js'
import { arrange, isRanked, reversed } from '../order.js'
import { alias, call, callAll, choice, column, lowerValue, NULL, number, over, sortKeys, text } from './values.js'

/** The most rows that a limit can state. No table has more. */
const MOST_ROWS = Number.MAX_SAFE_INTEGER

/** Each part of a union reads all columns of its input, so the plan of a `lengthen` grows with their square. */
const MOST_STACKED_PARTS = 50

interface Setting {
  /** The step of each table, by its name. */
  tables: ReadonlyMap<string, Step>
  keepsOrder: boolean
  isPrinted: boolean
}

/** The checker has told of any fault, and the user's call is no longer on the stack. */
const stepOf = (fields: Fields) => new Step(fields, undefined, NOWHERE)

const after = (input: Step, ...steps: Fields[]) =>
  steps.reduce((step: Step, fields) => stepOf({ ...fields, input: step }), input)

const filter = (predicate: Node) => ({ op: 'filter', predicate })
const select = (names: readonly string[]) => ({ op: 'select', columns: names.map(column) })
const withColumns = (columns: [string, Node][]) => ({ op: 'withColumns', columns })
const orderBy = (keys: object[]) => ({ op: 'orderBy', keys })
const ascending = (names: string[]) => orderBy(names.map((name) => ({ expr: column(name) })))
const isPresent = (name: string) => call('is not null', column(name))
const failure = (start: string, name: Node, end: string) =>
  call('error', call('||', call('||', text(start), name), text(end)))

function computed(operation: Operation<'add' | 'summarize'>, { isPrinted }: Setting): [string, Node][] {
  const { values, by, order = [], op } = operation
  const place = { by, order, isSummary: op === 'summarize' }
  return values.map(([name, value]) => [name, lowerValue(value, isPrinted, place)])
}

function joined(left: Step, { table, links }: Linked, { tables }: Setting, fields: object): Step {
  const [leftOn, rightOn] = [links.map(([own]) => own), links.map(([, their]) => their)]
  return stepOf({ op: 'join', left, right: tables.get(table.name), leftOn, rightOn, suffix: '_2', ...fields })
}

function take(input: Step, operation: Operation<'take'>, { keepsOrder }: Setting): Step {
  const { count, fromEnd, by, keys: ties, order = [], columns } = operation
  const limit = { op: 'limit', fetch: Math.min(Number(count), MOST_ROWS) }
  if (!isRanked(operation)) return after(input, limit)
  const keys = sortKeys(fromEnd ? reversed(ties ?? order) : (ties ?? order))
  const best = (sorting: object[]) =>
    ties || by.length > 0
      ? [filter(call('<=', over(call(ties ? 'rank' : 'row_number'), by, sorting), number(count)))]
      : [orderBy(sorting), limit]
  if (!fromEnd || ties || !keepsOrder) return after(input, ...best(keys))
  // Of rows that tie, the last ones are wanted, and a sort prefers the first.
  const place = unusedPrefix('_place', columns)
  return after(
    input,
    { op: 'position', name: place },
    ...best([...keys, { expr: column(place), descending: true }]),
    ...(by.length > 0 ? [] : [ascending([place])]),
    { op: 'drop', columns: [place] },
  )
}

function addCombinations(input: Step, { names, by, columns }: Operation<'add_combinations'>, setting: Setting): Step {
  const keys = [...by, ...names]
  const prefix = unusedPrefix('_by', columns)
  const twins = by.map((_, index) => `${prefix}${index}`)
  // A missing key of `by` is a group like any other, which a join on keys would not match.
  const sameGroup = callAll(
    'and',
    by.map((name, index) => call('is not distinct from', column(name), column(twins[index]!))),
  )
  const pairing = by.length > 0 ? { how: 'inner', condition: sameGroup } : { how: 'cross' }
  const grid = names
    .map((name) => after(input, filter(isPresent(name)), { op: 'distinct', keys: [...by, name] }))
    .reduce((left, values) => {
      const right =
        by.length > 0 ? after(values, { op: 'rename', names: by.map((name, at) => [name, twins[at]]) }) : values
      const pairs = stepOf({ op: 'join', left, right, leftOn: [], rightOn: [], suffix: '_2', ...pairing })
      return by.length > 0 ? after(pairs, { op: 'drop', columns: twins }) : pairs
    })
  const all = namesOf(columns)
  const isKey = new Set(keys)
  const padded = { op: 'select', columns: all.map((name) => (isKey.has(name) ? column(name) : alias(NULL, name))) }
  const absent = after(grid, { op: 'except', other: after(input, select(keys)), all: false })
  const appended = after(absent, ...(setting.keepsOrder ? [ascending(keys)] : []), padded)
  return stepOf({ op: 'union', inputs: [after(input, select(all)), appended] })
}

/** Gives each old column a name that holds its labels, stacks them, and takes that name apart. */
function stackByLabels(input: Step, { kept, labels, values, rows, columns }: Operation<'lengthen'>): Step {
  const prefix = unusedPrefix('_labels', columns)
  const used = new Set(rows.flatMap((row) => row.labels).join(''))
  let mark = '|'
  while (used.has(mark)) mark = String.fromCodePoint(mark.codePointAt(0)! + 1)
  const names = rows.map((row) => [prefix, ...row.labels].join(mark))
  const cells = rows.map(({ sources }, at) => alias(column(sources[0]!), names[at]!))
  const piece = (label: string, at: number) =>
    alias(call('split_part', column(prefix), text(mark), number(String(at + 2))), label)
  return after(
    input,
    { op: 'select', columns: [...kept.map(column), ...cells] },
    { op: 'unpivot', columns: names, name: prefix, value: values[0], keepNulls: true },
    { op: 'select', columns: [...kept.map(column), ...labels.map(piece), column(values[0]!)] },
  )
}

function lengthen(input: Step, operation: Operation<'lengthen'>): Step {
  const { kept, labels, values, rows } = operation
  if (isPlainStack(operation)) {
    const columns = rows.map(({ sources }) => sources[0])
    return after(input, { op: 'unpivot', columns, name: labels[0], value: values[0], keepNulls: true })
  }
  if (values.length === 1 && rows.length > MOST_STACKED_PARTS) return stackByLabels(input, operation)
  const inputs = rows.map((row) => {
    const texts = labels.map((name, index) => alias(text(row.labels[index]!), name))
    const cells = values.map((name, index) => alias(column(row.sources[index]!), name))
    return after(input, { op: 'select', columns: [...kept.map(column), ...texts, ...cells] })
  })
  return stepOf({ op: 'union', inputs })
}

/** The value of the one row that is in the cell of the column `title`. */
function cell({ value, isUnique }: Operation<'widen'>, title: Node, where?: Node): Node {
  const only = new Node({ op: 'call', name: 'max', args: [column(value)], filter: where })
  if (isUnique) return only
  const isCrowded = call('>', new Node({ op: 'call', name: 'count', args: [], filter: where }), number('1'))
  const advice = '`. Make `value` an aggregate, or add to `by` what tells them apart'
  return choice(isCrowded, failure('`widen` has two rows for one cell of `', title, advice), only)
}

function oneRowPerCell(input: Step, operation: Operation<'widen'>): Step {
  const { by, name, value, isUnique } = operation
  return isUnique
    ? input
    : after(input, { op: 'agg', keys: [...by, name], aggregates: [[value, cell(operation, column(name))]] })
}

function widen(input: Step, operation: Operation<'widen'>): Step {
  const { by, name, value, giving } = operation
  if (!giving)
    return after(oneRowPerCell(input, operation), { op: 'pivot', on: name, keys: by, cell: call('max', column(value)) })
  const label = column(name)
  const isListed = new Node({ op: 'in', input: label, list: giving.map(text) })
  const unlisted = failure('`widen` met the name `', label, '`. Add it to `giving`, or `keep` other rows')
  const aggregates = giving.map((title) => [title, cell(operation, text(title), call('=', label, text(title)))])
  return after(input, withColumns([[name, choice(isListed, label, unlisted)]]), { op: 'agg', keys: by, aggregates })
}

function lowerOperation(input: Step, operation: Operation, setting: Setting): Step {
  switch (operation.op) {
    case 'keep':
      return after(input, filter(lowerValue(operation.test, setting.isPrinted)))
    case 'matching': {
      const maintained = operation.keepsOrder ? 'left' : undefined
      return joined(input, operation.other, setting, { how: operation.isNegated ? 'anti' : 'semi', maintained })
    }
    case 'pick':
      return after(
        input,
        operation.dropped ? { op: 'drop', columns: operation.dropped } : select(namesOf(operation.columns)),
      )
    case 'add':
      return after(input, withColumns(computed(operation, setting)))
    case 'summarize':
      return after(input, { op: 'agg', keys: operation.by, aggregates: computed(operation, setting) })
    case 'sort':
      return after(input, orderBy(sortKeys(operation.keys)))
    case 'take':
      return take(input, operation, setting)
    case 'join':
      return joined(input, operation.other, setting, { how: operation.how })
    case 'add_rows': {
      const other = after(setting.tables.get(operation.other.table.name)!, select(namesOf(operation.columns)))
      return stepOf({ op: 'union', inputs: [input, other] })
    }
    case 'add_combinations':
      return addCombinations(input, operation, setting)
    case 'drop_duplicates':
      return after(input, { op: 'distinct', keys: null })
    case 'drop_missing':
      return after(input, filter(callAll('and', operation.names.map(isPresent))))
    case 'rename':
      return after(input, { op: 'rename', names: operation.pairs })
    case 'lengthen':
      return lengthen(input, operation)
    case 'widen':
      return widen(input, operation)
  }
}

const lowerAll = (input: Step, operations: Operation[], setting: Setting) =>
  operations.reduce((step, operation) => lowerOperation(step, operation, setting), input)

/** The plan by which a pipeline runs. Only our own engine keeps rows in order by itself. */
export function lower(checked: Checked, tables: ReadonlyMap<string, Step>, isLocal: boolean): Step {
  const operations = arrange(checked, { isLazy: true, keepsOrder: isLocal }).flatMap((stage) => stage.operations)
  return lowerAll(tables.get(checked.head.table.name)!, operations, { tables, keepsOrder: isLocal, isPrinted: false })
}

/**
 * The plan with the borders that make a CTE of each step. A `widen` without `giving` has no plan until its data is
 * read, so the plan stops short of it, and `pivot` tells the writer the rest.
 */
export function lowerToPrint(checked: Checked, tables: ReadonlyMap<string, Step>): { step: Step; pivot?: object } {
  const setting = { tables, keepsOrder: false, isPrinted: true }
  let step = after(tables.get(checked.head.table.name)!, { op: 'border' })
  for (const { operations } of arrange(checked, { isLazy: false, keepsOrder: false })) {
    const open = operations.find((each): each is Operation<'widen'> => each.op === 'widen' && !each.giving)
    if (open) {
      const cells = oneRowPerCell(lowerAll(step, operations.slice(0, operations.indexOf(open)), setting), open)
      return { step: cells, pivot: { on: open.name, value: open.value, keys: open.by } }
    }
    step = after(lowerAll(step, operations, setting), { op: 'border' })
  }
  return { step }
}
