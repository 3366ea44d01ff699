// The part of the grammar below the verbs: expressions, sort keys, the names of tables and the links of joins.

import { MOST_DEPTH, pastLimit } from '../limits.js'
import { clipped, misspelt, quoted, type Span } from '../message.js'
import type { Expr, Form, Link, Name, Operator, SortKey, TableName } from '../syntax.js'
import { correction, GRAMMAR_WORDS } from './habits.js'
import { Scanner, type Token } from './scanner.js'

const LARGEST_INTEGER = 2n ** 63n - 1n
const PLAIN_WORDS = ['yes', 'no', 'missing', 'name', 'value', 'kind'] as const
const TESTS = ['<', '<=', '>', '>=', 'starts', 'ends', 'contains'] as const
/** The words of the grammar that a `(` may follow in an expression. */
const CALLED = new Set(['first', 'last', 'matching', 'rank', 'when', 'look_up', 'starts', 'ends', 'contains'])

const tooDeep = (at: Span) =>
  pastLimit(at, MOST_DEPTH, 'levels in an expression', 'Compute a part of it in an `add` before')

export class ExpressionParser extends Scanner {
  readonly tables: TableName[] = []
  #nesting = 0

  table(): TableName {
    const { start } = this.token
    const parts: string[] = []
    do {
      const { kind, text } = this.token
      if (kind === 'word' && parts.length > 0 && GRAMMAR_WORDS.has(text)) {
        const advice = 'Finish the name, or pass the table under another'
        throw misspelt(this.token, `\`${text}\` is a word of the grammar, so it cannot follow a dot. ${advice}`)
      }
      if (kind !== 'word' || text === 'then') throw this.unexpected("a table's name", 'shop.orders')
      parts.push(this.advance().text)
    } while (this.accept('.'))
    const table = { name: parts.join('.'), parts, at: this.since(start) }
    this.tables.push(table)
    return table
  }

  links(): Link[] {
    const link = (): Link[] => {
      const names = this.columns()
      if (!this.sees('is')) return names.map((name) => [name, name])
      if (names.length > 1) throw misspelt(this.token, '`is` links two columns. Write `[a] is [b], [c] is [d]`')
      this.advance()
      return [[names[0]!, this.column()]]
    }
    return this.commaSeparated(link).flat()
  }

  sortKey(): SortKey {
    const column = this.column()
    if (this.sees('ascending') || this.sees('asc')) {
      throw misspelt(this.token, `a key ascends unless it is \`descending\`. Remove \`${this.token.text}\``)
    }
    return { column, descending: this.accept('descending') }
  }

  /** The digits of a number, without leading zeros. */
  digits({ text, ...at }: Token, sign = ''): string {
    const digits = text.replace(/^0+(?=\d)/, '')
    const most = LARGEST_INTEGER + (sign ? 1n : 0n)
    if (digits.length > 18 && !digits.includes('.') && (digits.length > 19 || BigInt(digits) > most)) {
      throw misspelt(at, `this integer does not fit 64 bits. Write it as a decimal: \`${clipped(digits)}.0\``)
    }
    return sign + digits
  }

  expr(): Expr {
    return this.#chain('or', () => this.#chain('and', () => this.#negation()))
  }

  #made(start: number, form: Form, parts: Expr[] = []): Expr {
    const at = this.since(start)
    const depth = 1 + parts.reduce((deepest, part) => Math.max(deepest, part.depth), 0)
    if (depth > MOST_DEPTH) throw tooDeep(at)
    return Object.assign(form, { at, depth })
  }

  #applied(start: number, operator: Operator, args: Expr[]): Expr {
    return this.#made(start, { form: 'operator', operator, args }, args)
  }

  /** Every recursion of the parser goes through here. */
  #nested(parse: () => Expr): Expr {
    if (++this.#nesting > MOST_DEPTH) throw tooDeep(this.token)
    const expr = parse()
    this.#nesting--
    return expr
  }

  #chain(word: 'and' | 'or', operand: () => Expr): Expr {
    const { start } = this.token
    const args = [operand()]
    while (this.accept(word)) args.push(operand())
    return args.length === 1 ? args[0]! : this.#applied(start, word, args)
  }

  #negation(): Expr {
    const { start } = this.token
    return this.accept('not') ? this.#applied(start, 'not', [this.#nested(() => this.#negation())]) : this.#test()
  }

  #test(): Expr {
    const { start } = this.token
    const left = this.#sum()
    if (this.accept('is')) {
      const is = this.accept('not') ? 'is not' : 'is'
      if (this.accept('missing')) return this.#applied(start, `${is} missing`, [left])
      return this.#applied(start, is, [left, this.#sum()])
    }
    if (this.sees('in') || this.sees('not')) {
      const operator = this.accept('not') ? 'not in' : 'in'
      return this.#applied(start, operator, [left, ...this.#set()])
    }
    const test = this.acceptAny(TESTS)
    return test ? this.#applied(start, test, [left, this.#sum()]) : left
  }

  #set(): Expr[] {
    const example = '[size] in {1, 2}'
    this.expect('in', example)
    this.expect('{', example)
    const members = [this.#atom()]
    while (this.accept(',') && !this.sees('}')) members.push(this.#atom())
    this.expect('}', example)
    return members
  }

  #sum(): Expr {
    return this.#leftToRight(['+', '-'], () => this.#leftToRight(['*', '/'], () => this.#atom()))
  }

  #leftToRight(signs: Operator[], operand: () => Expr): Expr {
    const { start } = this.token
    let left = operand()
    for (let sign; (sign = this.acceptAny(signs));) left = this.#applied(start, sign, [left, operand()])
    return left
  }

  #atom(): Expr {
    const { kind, text, start } = this.token
    if (kind === 'columns') return this.#made(start, { form: 'column', name: this.column().name })
    if (kind === 'text') return this.#made(start, { form: 'text', text: this.advance().text })
    if (kind === 'number') return this.#number(start)
    if (this.accept('-')) {
      if (this.token.kind === 'number') return this.#number(start, '-')
      return this.#applied(start, 'negate', [this.#nested(() => this.#atom())])
    }
    if (this.accept('(')) {
      const inner = this.#nested(() => this.expr())
      this.expect(')', '([a] + [b]) / 2')
      return inner
    }
    const word = this.acceptAny(PLAIN_WORDS)
    if (word) return this.#made(start, { form: 'word', word })
    if (kind !== 'word' || (GRAMMAR_WORDS.has(text) && !CALLED.has(text))) throw this.unexpected('a value', '[price]')
    const at = this.advance()
    if (this.accept('(')) return this.#nested(() => this.#call({ name: text, at }))
    const advice = `Write a column as ${quoted(`[${text}]`)}, and text as ${quoted(`"${text}"`)}`
    throw misspelt(at, correction(text) ?? `${quoted(text)} alone means nothing. ${advice}`)
  }

  #number(start: number, sign?: string): Expr {
    return this.#made(start, { form: 'number', digits: this.digits(this.advance(), sign) })
  }

  #call(name: Name): Expr {
    const closed = (form: Form, example: string, parts?: Expr[]) => {
      this.expect(')', example)
      return this.#made(name.at.start, form, parts)
    }
    if (name.name === 'rank') return closed({ form: 'rank', key: this.sortKey() }, 'rank([price] descending)')
    if (name.name === 'matching') {
      const [table, example] = [this.table(), 'matching(orders, by [id])']
      if (!this.accept(',')) return closed({ form: 'matching', table }, example)
      this.expect('by', example)
      return closed({ form: 'matching', table, links: this.links() }, example)
    }
    const args: Expr[] = []
    let otherwise: Expr | undefined
    if (!this.sees(')')) {
      do {
        if (args.length > 0 && this.accept('otherwise')) otherwise = this.expr()
        else args.push(this.expr())
      } while (!otherwise && this.accept(','))
    }
    const example = this.sees('otherwise') ? 'when([a] > 0, 1, otherwise 0)' : `${clipped(name.name)}([a], [b])`
    return closed({ form: 'call', name, args, otherwise }, example, otherwise ? [...args, otherwise] : args)
  }
}
