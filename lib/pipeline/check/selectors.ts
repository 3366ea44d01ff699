// Chooses columns by their names and kinds.

import { type Column, kindOf, KINDS, namesOf } from '../checked.js'
import { illegal, listed, unknownName } from '../message.js'
import type { Choice, Expr } from '../syntax.js'
import type { Scope } from './scope.js'

type Test = (column: Column) => boolean

const TEXT_TESTS: Record<string, (text: string, given: string) => boolean> = {
  is: (text, given) => text === given,
  'is not': (text, given) => text !== given,
  starts: (text, given) => text.startsWith(given),
  ends: (text, given) => text.endsWith(given),
  contains: (text, given) => text.includes(given),
}

const noSelector = ({ at }: Expr) =>
  illegal(
    at,
    'a selector tests `name` or `kind` against text. Write, for example, `name starts "q"` or `kind is "number"`',
  )

const isWord = (expr: Expr, word: string) => expr.form === 'word' && expr.word === word

function nameReader(expr: Expr): (column: Column) => string {
  if (isWord(expr, 'name')) return ({ name }) => name
  if (expr.form === 'call' && expr.args.length === 1 && !expr.otherwise && isWord(expr.args[0]!, 'name')) {
    if (expr.name.name === 'lower') return ({ name }) => name.toLowerCase()
    if (expr.name.name === 'upper') return ({ name }) => name.toUpperCase()
  }
  throw noSelector(expr)
}

function toTest(expr: Expr): Test {
  if (expr.form !== 'operator') throw noSelector(expr)
  const { operator, args } = expr
  if (operator === 'and' || operator === 'or' || operator === 'not') {
    const tests = args.map(toTest)
    if (operator === 'not') return (column) => !tests[0]!(column)
    return (column) => tests[operator === 'and' ? 'every' : 'some']((test) => test(column))
  }
  const [[subject, given], passes] = [args, TEXT_TESTS[operator]]
  if (!passes || given?.form !== 'text') throw noSelector(expr)
  if (!isWord(subject!, 'kind')) {
    const read = nameReader(subject!)
    return (column) => passes(read(column), given.text)
  }
  if (!operator.startsWith('is'))
    throw illegal(expr.at, 'a kind is tested as a whole. Write `kind is` or `kind is not`')
  if (!KINDS.some((kind) => kind === given.text)) {
    throw illegal(given.at, unknownName('kind', given.text, KINDS, 'The kinds are'))
  }
  return ({ type }) => passes(kindOf(type), given.text)
}

/** In the order of the table. The columns `spared` are never chosen. */
export function selected({ columns }: Scope, selector: Expr, spared: readonly string[] = []): Column[] {
  const candidates = columns.without(spared)
  const found = candidates.filter(toTest(selector))
  if (found.length > 0) return found
  throw illegal(selector.at, `this chooses no column. Write a test that fits one of: ${listed(namesOf(candidates))}`)
}

export function chosen(scope: Scope, choice: Choice): Column[] {
  if ('selector' in choice) return selected(scope, choice.selector)
  const named = scope.columns.list(choice.columns)
  const found = choice.allBut ? scope.columns.without(namesOf(named)) : named
  if (found.length > 0) return found
  throw illegal(choice.columns.at(-1)!.at, '`all_but` leaves no column. Take a name off its list')
}
