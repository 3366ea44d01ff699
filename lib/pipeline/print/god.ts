// A pipeline in its canonical text: a step a line, with no comments and no needless parentheses.

import type { Choice, Definition, Expr, ForEach, Link, Name, Naming, Operator } from '../syntax.js'
import type { Pipeline, SortKey, Step } from '../syntax.js'

const TEST = 4
const ATOM = 7
/** How tightly each operator binds. Those that are not here are tests. */
const BINDINGS: Partial<Record<Operator, number>> = {
  or: 1,
  and: 2,
  not: 3,
  '+': 5,
  '-': 5,
  '*': 6,
  '/': 6,
  negate: ATOM,
}

const bindingOf = (expr: Expr) => (expr.form === 'operator' ? (BINDINGS[expr.operator] ?? TEST) : ATOM)

const words = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(' ')
const columns = (...names: Name[]) => list(names)
const list = (names: Name[]) => `[${names.map(({ name }) => name).join(', ')}]`
const clause = (word: string, names: Name[] = []) => names.length > 0 && `${word} ${list(names)}`
const sortKey = ({ column, descending }: SortKey) => words(columns(column), descending && 'descending')
const naming = (name: Naming) => (name.isPattern ? `"${name.name}"` : columns(name))
const forEach = ({ selector, body }: ForEach) => `${show(selector)} as ${show(body)}`
const definitions = (values: Definition[]) =>
  values.map(({ column, value }) => `${columns(column)} as ${show(value)}`).join(', ')

function links(pairs: Link[]): string {
  if (pairs.every(([own, other]) => own.name === other.name)) return `by ${list(pairs.map(([own]) => own))}`
  const link = ([own, other]: Link) => words(columns(own), own.name !== other.name && `is ${columns(other)}`)
  return `by ${pairs.map(link).join(', ')}`
}

function choice(given: Choice): string {
  return 'selector' in given ? `where ${show(given.selector)}` : words(given.allBut && 'all_but', list(given.columns))
}

function operation(operator: Operator, args: Expr[], binding: number): string {
  const within = (least: number) => (arg: Expr) => (bindingOf(arg) < least ? `(${show(arg)})` : show(arg))
  const [first, ...others] = args as [Expr, ...Expr[]]
  if (operator === 'not') return `not ${within(binding)(first)}`
  if (operator === 'negate') return `-${within(ATOM)(first)}`
  const left = within(binding === TEST ? TEST + 1 : binding)(first)
  if (operator === 'in' || operator === 'not in') return `${left} ${operator} {${others.map(within(ATOM)).join(', ')}}`
  if (others.length === 0) return `${left} ${operator}`
  // After `is`, a bare `missing` would make it the test for one.
  const right = others
    .map(within(binding + 1))
    .map((text) => (operator.startsWith('is') && text.startsWith('missing') ? `(${text})` : text))
  return [left, ...right].join(` ${operator} `)
}

function show(expr: Expr): string {
  switch (expr.form) {
    case 'column':
      return `[${expr.name}]`
    case 'text':
      return `"${expr.text}"`
    case 'number':
      return expr.digits
    case 'word':
      return expr.word
    case 'operator':
      return operation(expr.operator, expr.args, bindingOf(expr))
    case 'call':
      return `${expr.name.name}(${expr.args.map(show).join(', ')}${expr.otherwise ? `, otherwise ${show(expr.otherwise)}` : ''})`
    case 'rank':
      return `rank(${sortKey(expr.key)})`
    case 'matching':
      return `matching(${expr.table.name}${expr.links ? `, ${links(expr.links)}` : ''})`
  }
}

const parts = (name?: Naming, value?: string) =>
  [name && `name ${naming(name)}`, value && `value ${value}`].filter(Boolean).join(', ')

function clauses(step: Step): string | false | undefined {
  switch (step.verb) {
    case 'keep':
      return `where ${'each' in step ? `${step.quantifier} ${forEach(step.each)}` : show(step.test)}`
    case 'pick':
      return choice(step.choice)
    case 'add':
    case 'summarize':
      return words(
        Array.isArray(step.values) ? definitions(step.values) : `where ${forEach(step.values)}`,
        clause('by', step.by),
      )
    case 'sort':
      return words(step.keys.map(sortKey).join(', '), step.missingFirst && 'missing first')
    case 'take':
    case 'take_last':
      return words(step.count, clause('by', step.by), step.withTies && 'with ties')
    case 'join':
      return words(
        step.table.name,
        step.links && links(step.links),
        step.unmatched !== 'this' && `unmatched "${step.unmatched}"`,
      )
    case 'add_rows':
      return step.table.name
    case 'add_combinations':
      return words(list(step.columns), clause('by', step.by))
    case 'drop_duplicates':
      return false
    case 'drop_missing':
      return step.columns && list(step.columns)
    case 'fill_missing':
      return definitions(step.values)
    case 'rename':
      return step.pairs.map(([renamed, old]) => `${columns(renamed)} as ${columns(old)}`).join(', ')
    case 'lengthen': {
      const names = parts(step.name, step.value && columns(step.value))
      return words(choice(step.choice), names && `as ${names}`)
    }
    case 'widen': {
      const filler = step.filler && `missing ${show(step.filler)}`
      return words(
        parts(step.name, step.value && show(step.value)),
        clause('by', step.by),
        filler,
        clause('giving', step.giving),
      )
    }
  }
}

export const showStep = (step: Step) => `then ${words(step.verb, clauses(step))}`

export const toGod = ({ head, steps }: Pipeline) => [head.name, ...steps.map(showStep)].join('\n  ')
