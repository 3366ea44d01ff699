// The words of a formula.

import { positionIn, QueryError } from '../../error.js'

const MOST_FORMULA_CHARACTERS = 100_000

export interface Token {
  kind: 'number' | 'name' | 'text' | 'time' | 'symbol' | 'end'
  /** Without quotes or escapes. */
  value: string
  /** Where it starts in the formula. */
  at: number
}

const FORMS: [Token['kind'], RegExp][] = [
  ['number', /(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?[a-z]?/iy],
  ['name', /[\p{ID_Start}_$][\p{ID_Continue}$]*/uy],
  ['text', /`(?:[^`\\]|\\.)*`/sy],
  ['time', /'[^']*'/y],
  ['symbol', /[=!<>]=|&&|\|\||[-+*/%<>!?:,()[\]=]/y],
]
const SPACE = /\s*/y
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '`': '`', '\\': '\\' }

const HINTS: Record<string, string> = {
  '"': 'text goes in backticks: `oak`',
  '`': 'close the text with another backtick',
  "'": 'close the time with another quote',
  '.': 'a formula has functions but no methods: write length(Name)',
}

export function syntaxError(formula: string, at: number, problem: string, hint?: string): QueryError {
  const shown = formula.length > 200 ? `${formula.slice(0, 200)}...` : formula
  return new QueryError('SYNTAX', `${problem} in the formula "${shown}"`, { hint, position: positionIn(formula, at) })
}

function match(pattern: RegExp, formula: string, at: number): string | undefined {
  pattern.lastIndex = at
  return pattern.exec(formula)?.[0]
}

/** An unknown escape stays as it is written, so that a regular expression needs no doubled backslashes. */
const unescaped = (text: string) => text.replace(/\\(.)/gs, (whole, letter: string) => ESCAPES[letter] ?? whole)

/** The last token is always of the kind `end`. */
export function tokenize(formula: string): Token[] {
  if (formula.length > MOST_FORMULA_CHARACTERS) {
    throw new QueryError('LIMIT_EXCEEDED', `a formula may have at most ${MOST_FORMULA_CHARACTERS} characters`)
  }
  const tokens: Token[] = []
  for (let at = 0; (at += match(SPACE, formula, at)!.length) < formula.length;) {
    const [kind, pattern] = FORMS.find(([, form]) => match(form, formula, at)) ?? []
    if (!kind) throw syntaxError(formula, at, `unexpected ${formula[at]}`, HINTS[formula[at]!])
    const written = match(pattern!, formula, at)!
    const value = kind === 'text' ? unescaped(written.slice(1, -1)) : kind === 'time' ? written.slice(1, -1) : written
    tokens.push({ kind, value, at })
    at += written.length
  }
  return [...tokens, { kind: 'end', value: '', at: formula.length }]
}
