// Parses the statements of a flow. As in FugueSQL, nothing needs to stand between two of them.

import { type ErrorCode, positionIn, QueryError } from '../error.js'

interface Token {
  kind: 'word' | 'name' | 'text' | 'sign' | 'end'
  value: string
  at: number
}

export interface Input {
  /** What stood before `=`. */
  role?: Token
  table: Token
}

export type Statement = { kind: 'load'; name?: Token; path: string } | { kind: 'output'; start: Token; inputs: Input[] }

const TOKEN = /\s+|--.*|([\p{L}_][\p{L}\p{N}_]*)|([=,:;])|(["'`])/uy
const FORMS = 'a flow has the statements: t = LOAD "file.parquet", and OUTPUT t USING why:viz'

export function refusal(text: string, at: number, code: ErrorCode, message: string, hint = FORMS): QueryError {
  return new QueryError(code, message, { hint, position: positionIn(text, at) })
}

/** Where the quote that opens `at` closes. A doubled one stands for itself. */
function closingQuote(text: string, at: number): number {
  let end = text.indexOf(text[at]!, at + 1)
  while (end >= 0 && text[end + 1] === text[at]) end = text.indexOf(text[at]!, end + 2)
  if (end < 0) throw refusal(text, at, 'SYNTAX', 'this quote is never closed')
  return end
}

function* tokens(text: string): Generator<Token, never> {
  for (let at = 0; at < text.length;) {
    TOKEN.lastIndex = at
    const [all, word, sign, quote] = TOKEN.exec(text) ?? []
    if (all === undefined) throw refusal(text, at, 'SYNTAX', `unexpected ${JSON.stringify(text[at])}`)
    const end = quote ? closingQuote(text, at) + 1 : at + all.length
    if (word ?? sign) yield { kind: word ? 'word' : 'sign', value: all, at }
    else if (quote) {
      const value = text.slice(at + 1, end - 1).replaceAll(quote + quote, quote)
      yield { kind: quote === '`' ? 'name' : 'text', value, at }
    }
    at = end
  }
  for (;;) yield { kind: 'end', value: '', at: text.length }
}

class Parser {
  readonly #tokens: Generator<Token, never>
  #next: Token

  constructor(readonly text: string) {
    this.#tokens = tokens(text)
    this.#next = this.#tokens.next().value
  }

  *statements(): Generator<Statement> {
    while (this.#next.kind !== 'end') {
      const start = this.#next
      if (this.#accept(';')) continue
      if (this.#accept('OUTPUT')) yield { kind: 'output', start, inputs: this.#output() }
      else if (this.#accept('LOAD')) yield { kind: 'load', path: this.#path() }
      else {
        const name = this.#name('LOAD, OUTPUT or the name of a table')
        this.#expect('=', 'LOAD')
        yield { kind: 'load', name, path: this.#path() }
      }
    }
  }

  #output(): Input[] {
    const inputs: Input[] = []
    if (!this.#sees('USING') && !this.#sees('PREPARTITION')) {
      do {
        const first = this.#name('the name of a table')
        inputs.push(this.#accept('=') ? { role: first, table: this.#name('the name of a table') } : { table: first })
      } while (this.#accept(','))
    }
    if (this.#sees('PREPARTITION')) {
      const hint = 'for a profile of each key, call profile() with partition: { by }'
      throw refusal(this.text, this.#next.at, 'UNSUPPORTED', 'why:viz cannot be partitioned', hint)
    }
    this.#expect('USING', 'why', ':', 'viz')
    return inputs
  }

  #path(): string {
    if (this.#next.kind !== 'text') throw this.#unexpected('a path in quotes')
    return this.#take().value
  }

  #name(expected: string): Token {
    if (this.#next.kind !== 'word' && this.#next.kind !== 'name') throw this.#unexpected(expected)
    return this.#take()
  }

  #sees(word: string): boolean {
    const { kind, value } = this.#next
    return (kind === 'word' || kind === 'sign') && value.toLowerCase() === word.toLowerCase()
  }

  #accept(word: string): boolean {
    return this.#sees(word) && Boolean(this.#take())
  }

  #expect(...words: string[]): void {
    for (const word of words) if (!this.#accept(word)) throw this.#unexpected(word)
  }

  #take(): Token {
    const taken = this.#next
    this.#next = this.#tokens.next().value
    return taken
  }

  /** A path may hold a secret, so it is not shown. */
  #unexpected(expected: string): QueryError {
    const { kind, value, at } = this.#next
    const found = kind === 'end' ? 'the end' : kind === 'text' ? 'text in quotes' : value
    return refusal(this.text, at, 'SYNTAX', `expected ${expected}, found ${found}`)
  }
}

export const parseStatements = (text: string): Statement[] => [...new Parser(text).statements()]
