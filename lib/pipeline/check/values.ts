// Checks expressions.

import { type Column, findPart, isWindow, kindOf, type Literal, readsManyRows, type Value } from '../checked.js'
import { illegal, mistyped, quoted, Refusal, type Span, unknownName } from '../message.js'
import { correction, FOREIGN_FUNCTIONS, insteadOf } from '../parse/habits.js'
import type { Expr, Name } from '../syntax.js'
import { AGGREGATES, FUNCTION_NAMES, ROLLING, SCALARS, type Signature, WINDOWS } from './functions.js'
import type { AggregateName, ScalarName, WindowName } from './functions.js'
import { alike, called, chained, columnValue, commonType, literal, ofKind, phraseOf, sizeOf } from './kinds.js'
import type { Scope } from './scope.js'

type Call = Expr & { form: 'call' }

/** What else the words of an expression may mean where it stands. */
export interface Surroundings {
  /** The column that `value` stands for. */
  chosen?: Column
  /** The columns that the step makes. */
  made?: readonly Name[]
}

const MOST_OFFSET = 2 ** 31 - 1

const has = <Table extends object>(table: Table, name: string): name is keyof Table & string =>
  Object.hasOwn(table, name)

const isConstant = (value: Value): value is Literal => value.op === 'literal' && value.value !== null

function checkWhole(value: Value, least: number, what: string): string {
  const number = isConstant(value) && value.type === 'integer' ? Number(value.value) : NaN
  if (number >= least && number <= MOST_OFFSET) return String(number)
  throw illegal(value.at, `${what} is a whole number from ${least} to ${MOST_OFFSET}. Write one, such as \`2\``)
}

class ValueChecker {
  constructor(
    readonly scope: Scope,
    readonly surroundings: Surroundings,
  ) {}

  check(expr: Expr): Value {
    const { at } = expr
    switch (expr.form) {
      case 'column':
        return this.#column({ name: expr.name, at: { start: at.start + 1, end: at.end - 1 } }, at)
      case 'text':
        return literal(expr.text, 'text', at)
      case 'number':
        return literal(expr.digits, expr.digits.includes('.') ? 'number' : 'integer', at)
      case 'word':
        return this.#word(expr.word, at)
      case 'operator':
        return operated(expr, this.#all(expr.args))
      case 'call':
        return this.#call(expr)
      case 'rank': {
        const { column, descending } = expr.key
        return { op: 'rank', descending, args: [this.#column(column, column.at)], type: 'integer', at, size: 2 }
      }
      case 'matching':
        throw illegal(at, '`matching` is a whole condition. Give it a step of its own: `keep where matching(...)`')
    }
  }

  #all(exprs: Expr[]): Value[] {
    return exprs.map((expr) => this.check(expr))
  }

  #column(name: Name, at: Span): Value {
    const { columns } = this.scope
    if (!columns.find(name.name) && this.surroundings.made?.some((made) => made.name === name.name)) {
      const text = `${quoted(name.name)} is made in this step, so the step cannot read it. Use it after another \`then\``
      throw new Refusal('UNKNOWN_COLUMN', name.at, text)
    }
    return columnValue(columns.get(name), at)
  }

  #word(word: string, at: Span): Value {
    if (word === 'missing') return literal(null, 'other', at)
    if (word === 'yes' || word === 'no') return literal(word === 'yes', 'truth', at)
    if (word === 'value' && this.surroundings.chosen) return columnValue(this.surroundings.chosen, at)
    const side = word === 'value' ? 'after' : 'before'
    throw illegal(at, `\`${word}\` belongs ${side} the \`as\` of a \`where\` form. For the column, write \`[${word}]\``)
  }

  #call(call: Call): Value {
    const { name } = call.name
    if (name === 'when') return this.#when(call)
    if (name === 'look_up') return this.#lookUp(call)
    if (call.otherwise && FUNCTION_NAMES.includes(name)) {
      throw illegal(call.otherwise.at, 'only `when` and `look_up` take `otherwise`. Remove it')
    }
    if (name === 'rolling') return this.#rolling(call)
    if (has(SCALARS, name)) return scalar(name, this.#applied(call, SCALARS[name]))
    if (has(AGGREGATES, name)) return aggregate(name, this.#applied(call, AGGREGATES[name]))
    if (has(WINDOWS, name)) return windowed(name, this.#applied(call, WINDOWS[name]))
    const own = FOREIGN_FUNCTIONS.get(name.toLowerCase())
    const habit = own ? insteadOf(name, own) : correction(name)
    const text = habit ?? unknownName('function', name, FUNCTION_NAMES, 'The functions are')
    throw new Refusal('UNKNOWN_FUNCTION', call.name.at, text)
  }

  #applied(call: Call, { takes, counts, gives, example }: Signature): Applied {
    const what = quoted(call.name.name)
    const [least, most] = counts ?? [takes.length, takes.length]
    if (call.args.length < least || call.args.length > most) {
      const count = most === Infinity ? `at least ${least}` : least === most ? least : `${least} or ${most}`
      const wrong = `${what} takes ${count} argument${most === 1 ? '' : 's'}, not ${call.args.length}`
      throw illegal(call.at, `${wrong}. Write, for example, \`${call.name.name}(${example})\``)
    }
    let args = this.#all(call.args).map((arg, index) => {
      const many = findPart(this.scope.bounded(arg), readsManyRows)
      if (many) {
        const wrong = `${isWindow(many) ? 'a window' : 'an aggregate'} cannot be an argument of ${what}`
        throw illegal(many.at, `${wrong}. Make it a column in one step, and use that in the next`)
      }
      const kind = takes[index] ?? takes.at(-1)!
      return kind === 'any' || kind === 'same' ? arg : ofKind(arg, kind, what)
    })
    if (takes[0] === 'same') args = alike(args, what)[1]
    const type = gives === 'same' ? commonType(args, what) : gives === 'first' ? args[0]!.type : gives
    return { args, type, at: call.at, size: sizeOf(args) }
  }

  #rolling({ args, at }: Call): Value {
    const [inner, rows] = args
    if (args.length !== 2 || inner?.form !== 'call' || !ROLLING.includes(inner.name.name)) {
      const takes = `\`rolling\` takes one of ${ROLLING.join(', ')}, and a number of rows`
      throw illegal(inner?.at ?? at, `${takes}. Write, for example, \`rolling(average([price]), 7)\``)
    }
    const {
      name,
      type,
      args: [input],
    } = this.check(inner) as Value & { op: 'aggregate' }
    if (input?.op !== 'column')
      throw illegal(input!.at, '`rolling` reads a bare column. Make this one in an `add` before')
    ofKind(input, 'number', '`rolling`')
    const count = checkWhole(this.check(rows!), 2, 'the number of rows')
    return { op: 'rolling', name, rows: count, args: [input], type, at, size: 2 }
  }

  #when({ args, otherwise, at }: Call): Value {
    if (args.length === 0 || args.length % 2 === 1) {
      const example = 'when([price] > 5, "dear", otherwise "cheap")'
      throw illegal(
        args.at(-1)?.at ?? at,
        `\`when\` takes pairs of a test and a value. Write, for example, \`${example}\``,
      )
    }
    const [tests, results] = unzipped(this.#all(args))
    const fallback = otherwise ? this.check(otherwise) : literal(null, 'other', at)
    const truths = tests.map((test) => ofKind(test, 'truth', '`when`'))
    return branches('`when`', truths, [...results, fallback], at)
  }

  #lookUp({ args, otherwise, at }: Call): Value {
    if (args.length < 3 || args.length % 2 === 0 || !otherwise) {
      const example = 'look_up([size], "S", 1, "M", 2, otherwise missing)'
      throw illegal(at, `\`look_up\` takes a value, pairs, and then \`otherwise\`. Write, for example, \`${example}\``)
    }
    const [subject, ...pairs] = this.#all(args)
    const computed = pairs.find(({ op }) => op !== 'literal')
    if (computed) throw illegal(computed.at, 'the pairs of `look_up` are written-out values. For others, use `when`')
    const [keys, results] = unzipped(pairs)
    commonType([subject!, ...keys], '`look_up`')
    const seen = new Set<unknown>()
    for (const key of keys) {
      if (!isConstant(key))
        throw illegal(key.at, '`missing` equals nothing, so it is no key. Use `fill_missing` before')
      const spelt = key.type === 'number' ? String(key.value).replace(/\.?0*$/, '') : key.value
      if (seen.has(spelt)) throw illegal(key.at, 'this key is given twice. Remove one of its pairs')
      seen.add(spelt)
    }
    const tests = keys.map((key) => called('is', [subject!, key], 'truth', key.at))
    return branches('`look_up`', tests, [...results, this.check(otherwise)], at)
  }
}

type Applied = Omit<Value & { op: 'call' }, 'op' | 'name'>

const unzipped = (pairs: Value[]) =>
  [pairs.filter((_, index) => index % 2 === 0), pairs.filter((_, index) => index % 2 === 1)] as const

function branches(what: string, tests: Value[], results: Value[], at: Span): Value {
  const [type, values] = alike(results, what)
  return called('when', [...tests.flatMap((test, index) => [test, values[index]!]), values.at(-1)!], type, at)
}

function operated({ operator, at }: Expr & { form: 'operator' }, operands: Value[]): Value {
  const what = `\`${operator === 'negate' ? '-' : operator}\``
  const each = (kind: 'number' | 'text' | 'truth') => operands.map((operand) => ofKind(operand, kind, what))
  switch (operator) {
    case '+':
    case '-':
    case '*':
    case '/':
    case 'negate': {
      const args = each('number')
      return called(operator, args, operator === '/' ? 'number' : commonType(args, what), at)
    }
    case 'and':
    case 'or':
    case 'not':
      return called(operator, each('truth'), 'truth', at)
    case 'starts':
    case 'ends':
    case 'contains':
      return called(operator, each('text'), 'truth', at)
    case 'in':
    case 'not in': {
      const [subject, ...members] = alike(operands, 'the set')[1]
      const equalities = () => members.map((member) => called('is', [subject!, member], 'truth', at))
      const isPlain = members.every(isConstant)
      const test = isPlain ? called('in', [subject!, ...members], 'truth', at) : chained('or', equalities(), at)
      return operator === 'in' ? test : called('not', [test], 'truth', at)
    }
    default:
      return called(operator, alike(operands, what)[1], 'truth', at)
  }
}

function scalar(name: ScalarName, applied: Applied): Value {
  const [{ type, at }, second, third] = applied.args as [Value, Value?, Value?]
  const kind = kindOf(type)
  if (name === 'hour' && type === 'date') {
    throw mistyped(at, 'a plain date has no hour. Give `hour` a column of timestamps')
  }
  if ((name === 'to_number' && kind === 'date') || (name === 'to_date' && (kind === 'number' || kind === 'truth'))) {
    const advice = kind === 'date' ? 'Use `year`, `month` or `day`' : 'Give it text such as "2024-03-01"'
    throw mistyped(at, `\`${name}\` cannot convert ${phraseOf(type)}. ${advice}`)
  }
  if ((name === 'replace_text' || name === 'split_text') && isConstant(second!) && second.value === '') {
    throw illegal(second.at, `\`${name}\` cannot look for empty text. Write at least one character`)
  }
  if (name === 'split_text' && isConstant(third!)) checkWhole(third, 1, 'the piece')
  if (name === 'split_text' && third?.type === 'number') {
    throw mistyped(third.at, 'the piece is a whole number. Convert it with `round_below`')
  }
  // Its plan repeats both arguments.
  const size = name === 'remainder' ? 3 * applied.size + 2 * second!.size : applied.size
  return { op: 'call', name, ...applied, size }
}

function aggregate(name: AggregateName, applied: Applied): Value {
  const [input, separator] = applied.args
  if (name === 'join_rows' && input!.op !== 'column') {
    throw illegal(input!.at, '`join_rows` reads a bare column. Make this one in an `add` before')
  }
  if (name === 'join_rows' && !isConstant(separator!)) {
    throw illegal(separator!.at, 'the separator of `join_rows` is written-out text. Write, for example, `", "`')
  }
  return { op: 'aggregate', name, ...applied }
}

function windowed(name: WindowName, applied: Applied): Value {
  if (applied.args[1]) checkWhole(applied.args[1], 1, 'the number of rows')
  return { op: 'window', name, ...applied }
}

export function checkValue(scope: Scope, expr: Expr, surroundings: Surroundings = {}): Value {
  return scope.charge(new ValueChecker(scope, surroundings).check(expr))
}

/** As {@link checkValue}, for `what`, which sees one row at a time. */
export function checkRowValue(scope: Scope, expr: Expr, what: string, surroundings?: Surroundings): Value {
  const value = checkValue(scope, expr, surroundings)
  const many = findPart(value, readsManyRows)
  if (!many) return value
  const found = isWindow(many) ? 'a window' : 'an aggregate'
  throw illegal(
    many.at,
    `${what} sees one row at a time, so it cannot hold ${found}. Make it a column in an \`add\` before`,
  )
}
