// What is said of a pipeline: one line, and the place in the text that it is about.

import { type ErrorCode, type Position, QueryError } from '../error.js'

/** Offsets into the text. */
export interface Span {
  start: number
  end: number
}

export interface Remark {
  label: 'illegal' | 'not built yet' | 'assumption'
  /** What is wrong, and what to write instead. */
  text: string
  at: Span
}

/** A fatal remark, on its way to whoever has the text to show it in. */
export class Refusal implements Remark {
  constructor(
    readonly code: ErrorCode,
    readonly at: Span,
    readonly text: string,
    readonly label: Remark['label'] = 'illegal',
  ) {}
}

export const illegal = (at: Span, text: string) => new Refusal('INVALID_QUERY', at, text)
export const misspelt = (at: Span, text: string) => new Refusal('SYNTAX', at, text)
export const mistyped = (at: Span, text: string) => new Refusal('TYPE_MISMATCH', at, text)
export const notBuilt = (at: Span, text: string) => new Refusal('UNSUPPORTED', at, text, 'not built yet')

const MOST_CHOICES = 60
const MOST_NAME = 80
/** Characters of a long line that are shown before the carets, and from their start. */
const MOST_CONTEXT = 120

/** As much of a name as a message needs. */
export const clipped = (name: string, most = MOST_NAME) =>
  name.length > most ? `${name.slice(0, most - 1).toWellFormed()}…` : name

export const quoted = (name: string) => `\`${clipped(name)}\``

export function listed(names: readonly string[]): string {
  const shown = names.slice(0, MOST_CHOICES).map((name) => clipped(name))
  return shown.join(', ') + (names.length > shown.length ? ` and ${names.length - shown.length} more` : '')
}

/** Whether `edits` insertions, deletions and replacements make the two equal. It branches only where they differ. */
function isWithin(edits: number, a: string[], b: string[], i = 0, j = 0): boolean {
  while (i < a.length && a[i] === b[j]) [i, j] = [i + 1, j + 1]
  if (i >= a.length || j >= b.length) return Math.max(a.length - i, b.length - j) <= edits
  const after = (x: number, y: number) => isWithin(edits - 1, a, b, x, y)
  return edits > 0 && (after(i + 1, j + 1) || after(i + 1, j) || after(i, j + 1))
}

function nearest(typed: string, choices: readonly string[]): string | undefined {
  const letters = (name: string) => Array.from(name.toLowerCase())
  const wanted = letters(typed)
  for (let edits = 0; edits <= (wanted.length <= 4 ? 1 : 2); edits++) {
    const near = choices.filter((choice) => isWithin(edits, wanted, letters(choice)))
    if (near.length > 0) return near.reduce((best, choice) => (choice.length < best.length ? choice : best))
  }
  return undefined
}

/** "no `what` is named ...", with the nearest of `choices`, and then all of them after `lead`. */
export function unknownName(what: string, typed: string, choices: readonly string[], lead: string): string {
  const near = nearest(typed, choices)
  const suggestion = near === undefined ? '' : ` Did you mean ${quoted(near)}?`
  const all = choices.length > 0 ? ` ${lead}: ${listed(choices)}` : ''
  return `no ${what} is named ${quoted(typed)}.${suggestion}${all}`
}

export const oneLine = (text: string) => text.replace(/[\p{Cc}\u2028\u2029]/gu, ' ')

/** A remark as it is shown. */
export interface Message {
  /** The label and the remark, then the line of the pipeline with carets under the place. */
  message: string
  position: Position
}

export function toMessage(source: string, { label, text, at }: Remark): Message {
  const { excerpt, position } = pointAt(source, at)
  return { message: `${label}: ${oneLine(text)}\n${excerpt}`, position }
}

/** The line in which a span starts, with carets under it. */
export function pointAt(source: string, at: Span): { excerpt: string; position: Position } {
  const lines = source.slice(0, at.start).split('\n')
  const before = Array.from(lines.at(-1)!)
  const rest = /^[^\r\n]*/.exec(source.slice(at.start, at.start + 2 * MOST_CONTEXT + 2))![0]
  const lead = before.length > MOST_CONTEXT ? ['…', ...before.slice(-MOST_CONTEXT)] : before
  const shown = clipped(rest, MOST_CONTEXT)
  const carets = '^'.repeat(Math.max(1, Array.from(shown.slice(0, at.end - at.start)).length))
  const gutter = ' '.repeat(String(lines.length).length)
  const excerpt = [
    `${gutter} |`,
    `${lines.length} | ${oneLine(lead.join('') + shown)}`,
    `${gutter} | ${' '.repeat(lead.length)}${carets}`,
  ].join('\n')
  return { excerpt, position: { line: lines.length, column: before.length + 1 } }
}

/** A refusal as a `QueryError` that points into `source`. Any other error is given back as it is. */
export function toError(source: string, error: unknown): unknown {
  if (!(error instanceof Refusal)) return error
  const { message, position } = toMessage(source, error)
  return new QueryError(error.code, message, { position })
}
