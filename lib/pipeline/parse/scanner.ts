// Reads a pipeline's tokens, one ahead of the parser, so the first fault in the text is the one that is reported.

import { clipped, misspelt, quoted, type Refusal, type Span } from '../message.js'
import type { Name } from '../syntax.js'
import { correction, FOREIGN_SIGNS, insteadOf } from './habits.js'

export interface Token extends Span {
  kind: 'word' | 'number' | 'text' | 'columns' | 'sign' | 'end'
  /** Without its quotes or brackets. */
  text: string
}

const BLANK = /\s+|#[^\n]*/y
const WORD = /[\p{L}_][\p{L}\p{M}\p{Nd}_]*/uy
const NUMBER = /\d+(?:\.\d+)?/y
const SIGN = /[!=]==?|<[=>]|>=|&&|\|[|>]|%(?:>|in)?%|:=|[^]/uy
const OWN_SIGNS = new Set(['(', ')', '{', '}', ',', '.', '+', '-', '*', '/', '<', '<=', '>', '>='])

export class Scanner {
  /** The next token. */
  token: Token
  /** Where the token before it ends. */
  #end = 0

  constructor(readonly source: string) {
    this.token = this.#read(0)
  }

  advance(): Token {
    const { token } = this
    this.#end = token.end
    this.token = this.#read(token.end)
    return token
  }

  /** Whether this word or sign is next. */
  sees(text: string): boolean {
    return this.token.text === text && (this.token.kind === 'word' || this.token.kind === 'sign')
  }

  accept(text: string): boolean {
    const isNext = this.sees(text)
    if (isNext) this.advance()
    return isNext
  }

  acceptAny<Text extends string>(texts: readonly Text[]): Text | undefined {
    return texts.find((text) => this.accept(text))
  }

  expect(text: string, example: string): void {
    if (!this.accept(text)) throw this.unexpected(`\`${text}\``, example)
  }

  /** From `start` to the end of the last token that was taken. */
  since(start: number): Span {
    return { start, end: this.#end }
  }

  commaSeparated<Item>(item: () => Item): Item[] {
    const items = [item()]
    while (this.accept(',')) items.push(item())
    return items
  }

  /** The names in one pair of brackets. */
  columns(): Name[] {
    const { kind, text } = this.token
    if (kind !== 'columns') throw this.unexpected('a column', `[${kind === 'word' ? clipped(text) : 'price'}]`)
    const brackets = this.advance()
    let next = brackets.start + 1
    return text.split(',').map((padded) => {
      const name = padded.trim()
      if (name === '') throw misspelt(brackets, 'a name is empty. Write one between the brackets, as in `[price]`')
      const start = next + padded.indexOf(name)
      next += padded.length + 1
      return { name, at: { start, end: start + name.length } }
    })
  }

  column(): Name {
    const brackets = this.token
    const names = this.columns()
    if (names.length === 1) return names[0]!
    const apart = names.map(({ name }) => `[${name}]`).join(', ')
    throw misspelt(brackets, `these brackets take one column. Give each its own, as in ${quoted(apart)}`)
  }

  /** Refuses the next token. */
  unexpected(wanted: string, example: string): Refusal {
    const { token } = this
    const corrected = token.kind === 'word' && correction(token.text)
    if (corrected) return misspelt(token, corrected)
    if (this.sees('.')) {
      const uses = 'Write a column as `[a.b]`, and a fraction as `0.5`'
      return misspelt(token, `a dot only joins the parts of a table's name. ${uses}`)
    }
    const found = token.kind === 'end' ? 'the text ends' : `found ${quoted(this.source.slice(token.start, token.end))}`
    return misspelt(token, `expected ${wanted}, but ${found}. Write, for example, \`${example}\``)
  }

  #match(pattern: RegExp, start: number): string | undefined {
    pattern.lastIndex = start
    return pattern.test(this.source) ? this.source.slice(start, pattern.lastIndex) : undefined
  }

  #read(from: number): Token {
    let start = from
    for (let blank; (blank = this.#match(BLANK, start));) start += blank.length
    const first = this.source[start]
    if (first === undefined) return { kind: 'end', text: '', start: from, end: from }
    if (first === '[') return this.#enclosed('columns', start, ']')
    if (first === '"') return this.#enclosed('text', start, '"')
    const token = (kind: Token['kind'], text: string) => ({ kind, text, start, end: start + text.length })
    const word = this.#match(WORD, start)
    if (word) return token('word', word)
    const digits = this.#match(NUMBER, start)
    if (digits) return this.#wholeNumber(token('number', digits))
    const sign = token('sign', this.#match(SIGN, start)!)
    if (OWN_SIGNS.has(sign.text)) return sign
    throw this.#foreign(sign)
  }

  #enclosed(kind: Token['kind'], start: number, closer: string): Token {
    const end = this.source.indexOf(closer, start + 1) + 1
    const text = this.source.slice(start + 1, end - 1)
    if (end > 0 && !(kind === 'columns' && text.includes('['))) return { kind, text, start, end }
    throw misspelt({ start, end: start + 1 }, `this \`${this.source[start]}\` is not closed. Add a \`${closer}\``)
  }

  #wholeNumber(number: Token): Token {
    const tail = this.#match(WORD, number.end)
    if (tail === undefined) return number
    const at = { start: number.start, end: number.end + tail.length }
    if (/^e\d*$/i.test(tail)) throw misspelt(at, 'a number has no exponent. Write out its digits, as in `1000`')
    throw misspelt(at, 'a number runs into a word. Put a space between them, or brackets around a column')
  }

  #foreign(sign: Token): Refusal {
    const { start, text } = sign
    const own = FOREIGN_SIGNS.get(text)
    if (own) return misspelt(sign, insteadOf(text, own))
    const end = "'`".includes(text) ? this.source.indexOf(text, start + 1) + 1 : 0
    if (end === 0) return misspelt(sign, `${quoted(text)} is not part of the language. Remove it`)
    const inner = this.source.slice(start + 1, end - 1)
    if (text === '`') return misspelt({ start, end }, `a column takes brackets. Write ${quoted(`[${inner}]`)}`)
    return misspelt({ start, end }, `text takes double quotes. Write ${quoted(`"${inner}"`)}`)
  }
}
