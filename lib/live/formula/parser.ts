// From the text of a formula to the expression that the API would build. Nothing is ever evaluated as JavaScript.
// An operator whose meaning depends on types becomes the call `formula +`, which crates/frontend/src/bind/formula.rs binds.

import { QueryError } from '../../error.js'
import { apply, col, Expr, lit } from '../../expr/expr.js'
import { when } from '../../expr/functions.js'
import { NANOS, parseDuration, parseInstant } from './time.js'
import { syntaxError, type Token, tokenize } from './tokens.js'

const MOST_FORMULA_DEPTH = 200

/** From the loosest to the tightest. */
const LEVELS = [['||'], ['&&'], ['==', '!='], ['<', '<=', '>', '>='], ['+', '-'], ['*', '/', '%']]

/** `i` and `ii` are columns, which the engine adds. */
const CONSTANTS = new Map<string, Expr>([
  ['null', lit(null)],
  ['true', lit(true)],
  ['false', lit(false)],
  ['NaN', lit(NaN)],
  ...Object.entries(NANOS).map(([name, nanos]): [string, Expr] => [name, lit(nanos)]),
])

/** Those that SQL lacks, or gives another meaning. Any other name is SQL's function, or a registered one. */
const FUNCTIONS = new Map([
  ['randomInt', 'formula randomInt'],
  ['randomDouble', 'formula randomDouble'],
  ['isNull', 'is null'],
  ['log', 'ln'],
  ['min', 'least'],
  ['max', 'greatest'],
])

const CASTS = new Map(
  Object.entries({
    byte: 'TINYINT',
    short: 'SMALLINT',
    int: 'INTEGER',
    long: 'BIGINT',
    float: 'FLOAT',
    double: 'DOUBLE',
  }),
)

/** Refuses what is not a boolean. */
export const asCondition = (test: Expr): Expr => apply('formula condition', test)

function operation(symbol: string, left: Expr, right: Expr): Expr {
  if (symbol === '||') return left.or(right)
  if (symbol === '&&') return left.and(right)
  return apply(`formula ${symbol}`, left, right)
}

class Parser {
  readonly #text: string
  readonly #tokens: Token[]
  readonly #columns: ReadonlySet<string>
  #next = 0
  #depth = 0

  constructor(text: string, columns: ReadonlySet<string>) {
    this.#text = text
    this.#tokens = tokenize(text)
    this.#columns = columns
  }

  /** Takes a leading `Name =`, if there is one. */
  target(): string | undefined {
    const name = this.#peek()
    if (name.kind !== 'name' || !this.#isAt('=', 1)) return undefined
    this.#next += 2
    return name.value
  }

  whole(): Expr {
    const expr = this.#choice()
    if (this.#peek().kind === 'end') return expr
    throw this.#unexpected('an operator', this.#isAt('=') ? 'to compare two values, write ==' : undefined)
  }

  #choice(): Expr {
    return this.#nested(() => {
      const condition = this.#binary(0)
      if (!this.#take('?')) return condition
      const result = this.#choice()
      this.#expect(':')
      return when(asCondition(condition), result).otherwise(this.#choice())
    })
  }

  #binary(level: number): Expr {
    const symbols = LEVELS[level]
    if (!symbols) return this.#unary()
    let left = this.#binary(level + 1)
    for (let symbol; (symbol = symbols.find((it) => this.#take(it)));) {
      left = operation(symbol, left, this.#binary(level + 1))
    }
    return left
  }

  #unary(): Expr {
    const operand = () => this.#nested(() => this.#unary())
    if (this.#take('!')) return operand().not()
    if (this.#take('+')) return apply('+', operand())
    if (this.#take('-')) return this.#peek().kind === 'number' ? this.#number('-') : operand().neg()
    const type = this.#isAt('(') && this.#isAt(')', 2) && this.#castType(this.#peek(1))
    if (!type) return this.#indexed()
    this.#next += 3
    // As in Java, a fraction is dropped, where SQL would round.
    return (type.endsWith('INT') || type === 'INTEGER' ? apply('trunc', operand()) : operand()).cast(type)
  }

  #castType({ kind, value }: Token): string | undefined {
    return kind === 'name' && !this.#columns.has(value) ? CASTS.get(value) : undefined
  }

  #indexed(): Expr {
    let expr = this.#primary()
    while (this.#take('[')) {
      expr = apply('formula []', expr, this.#choice())
      this.#expect(']')
    }
    return expr
  }

  #primary(): Expr {
    const token = this.#peek()
    if (token.kind === 'number') return this.#number('')
    if (token.kind === 'end' || (token.kind === 'symbol' && token.value !== '(')) throw this.#unexpected('a value')
    this.#next++
    if (token.kind === 'text') return lit(token.value)
    if (token.kind === 'time') return this.#time(token)
    if (token.kind === 'name') return this.#take('(') ? this.#call(token.value) : this.#named(token.value)
    const inner = this.#choice()
    this.#expect(')')
    return inner
  }

  /** A column hides a constant of its name. */
  #named(name: string): Expr {
    if (this.#columns.has(name)) return col(name)
    return name.endsWith('_') && this.#take('[')
      ? this.#neighbour(name.slice(0, -1))
      : (CONSTANTS.get(name) ?? col(name))
  }

  /** The rest of `X_[i-1]`, which the engine knows as a column of just that name. */
  #neighbour(name: string): Expr {
    const { at } = this.#peek()
    let index = ''
    while (!this.#isAt(']') && this.#peek().kind !== 'end') index += this.#tokens[this.#next++]!.value
    this.#expect(']')
    const [whole, offset = '0'] = /^ii?([+-]\d{1,9})?$/.exec(index) ?? []
    if (whole) return col(Number(offset) === 0 ? name : `${name}_[i${offset}]`)
    throw syntaxError(this.#text, at, `${name}_ takes only a constant offset from i`, `write ${name}_[i - 1]`)
  }

  #call(name: string): Expr {
    const args: Expr[] = []
    if (!this.#take(')')) {
      do args.push(this.#choice())
      while (this.#take(','))
      this.#expect(')')
    }
    return new Expr({ op: 'call', name: FUNCTIONS.get(name) ?? name, args: args.map((arg) => arg.node) })
  }

  /** One with a point or an exponent is a double, never a decimal. */
  #number(sign: string): Expr {
    const { value, at } = this.#tokens[this.#next++]!
    const [, digits, suffix] = /^(.*?)([a-z]?)$/.exec(sign + value.replaceAll('_', '').toLowerCase())!
    const isWhole = /^-?\d+$/.test(digits!)
    if (isWhole && suffix === 'l') return lit(BigInt(digits!))
    if (isWhole && !suffix) return lit(Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits!))
    if (!['', 'd', 'f'].includes(suffix!) || !Number.isFinite(Number(digits))) {
      throw syntaxError(this.#text, at, `${value} is not a number`)
    }
    const double = new Expr({ op: 'lit', value: { type: 'number', value: Number(digits).toExponential() } })
    return suffix === 'f' ? double.cast('FLOAT') : double
  }

  #time({ value, at }: Token): Expr {
    const duration = parseDuration(value)
    if (duration !== undefined) return lit(duration)
    if (/^\d{4}-\d\d-\d\d$/.test(value)) return lit(value).cast('DATE')
    const nanos = parseInstant(value)
    if (nanos) return apply('make_timestamp_ns', nanos)
    const hint = "write an instant with its zone, as '2025-01-06T09:30:00 ET'; text goes in backticks"
    throw syntaxError(this.#text, at, `'${value}' is not an instant, a date or a duration`, hint)
  }

  #nested(parse: () => Expr): Expr {
    if (++this.#depth > MOST_FORMULA_DEPTH) {
      throw new QueryError('LIMIT_EXCEEDED', `a formula may nest at most ${MOST_FORMULA_DEPTH} levels deep`)
    }
    const expr = parse()
    this.#depth--
    return expr
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#next + ahead] ?? this.#tokens.at(-1)!
  }

  #isAt(symbol: string, ahead = 0): boolean {
    const { kind, value } = this.#peek(ahead)
    return kind === 'symbol' && value === symbol
  }

  #take(symbol: string): boolean {
    const isThere = this.#isAt(symbol)
    if (isThere) this.#next++
    return isThere
  }

  #expect(symbol: string): void {
    if (!this.#take(symbol)) throw this.#unexpected(symbol)
  }

  #unexpected(wanted: string, hint?: string): QueryError {
    const { kind, value, at } = this.#peek()
    return syntaxError(this.#text, at, `expected ${wanted}, but found ${kind === 'end' ? 'the end' : value}`, hint)
  }
}

/** `columns` are the names in sight. */
export function parseExpression(text: string, columns: ReadonlySet<string>): Expr {
  return new Parser(text, columns).whole()
}

/** Of `Name = expression`, or of the bare name of a column. */
export function parseDefinition(text: string, columns: ReadonlySet<string>): [string, Expr] {
  if (columns.has(text)) return [text, col(text)]
  const parser = new Parser(text, columns)
  const [target, expr] = [parser.target(), parser.whole()]
  const name = target ?? (expr.node.fields.op === 'col' && expr.node.fields.name === text.trim() && text.trim())
  if (name) return [name, expr]
  throw syntaxError(text, 0, 'expected a name and =', `write: Name = ${text}`)
}
