import { checkChoice } from '../check.js'
import type { ReadsOf } from '../types/deferred.js'
import type { Int64, Timestamp } from '../types/values.js'
import { type Applied, apply, type Expr, type Stated } from './expr.js'
import { slice } from './lists.js'

type Text = string | Expr

const PARSED_TYPES = { datetime: 'timestamp', date: 'date', time: 'time' }

/** The functions of `expr.str`. Positions and lengths count characters. */
export class TextMethods<out Type, out Reads> {
  readonly #text: Expr

  /** @internal */
  constructor(text: Expr) {
    this.#text = text
  }

  /** The text in upper case. */
  toUpperCase(): Applied<string, Type, Reads> {
    return apply('upper', this.#text)
  }

  /** The text in lower case. */
  toLowerCase(): Applied<string, Type, Reads> {
    return apply('lower', this.#text)
  }

  /** The number of characters. */
  length(): Applied<Int64, Type, Reads> {
    return apply('length', this.#text)
  }

  /** Whether `part` occurs, as plain text. */
  contains<Part extends Text>(part: Part): Applied<boolean, Type, Reads, Part> {
    return apply('contains', this.#text, part)
  }

  /** Whether the text starts with `part`, as plain text. */
  startsWith<Part extends Text>(part: Part): Applied<boolean, Type, Reads, Part> {
    return apply('starts_with', this.#text, part)
  }

  /** Whether the text ends with `part`, as plain text. */
  endsWith<Part extends Text>(part: Part): Applied<boolean, Type, Reads, Part> {
    return apply('ends_with', this.#text, part)
  }

  /** SQL's `LIKE`: `%` stands for any text, and `_` for one character. */
  like<Pattern extends Text>(pattern: Pattern): Applied<boolean, Type, Reads, Pattern> {
    return apply('like', this.#text, pattern)
  }

  /** As {@link like}, ignoring case. */
  ilike<Pattern extends Text>(pattern: Pattern): Applied<boolean, Type, Reads, Pattern> {
    return apply('ilike', this.#text, pattern)
  }

  /** Whether a regular expression, written as in SQL, matches anywhere. */
  matches(pattern: string): Applied<boolean, Type, Reads> {
    return apply('regexp_matches', this.#text, pattern)
  }

  /** A group of the first match of a regular expression, or `''` if there is none. Group 0 is the whole match. */
  extract(pattern: string, group = 0): Applied<string, Type, Reads> {
    return apply('regexp_extract', this.#text, pattern, group)
  }

  /** As {@link extract}, of every match. */
  extractAll(pattern: string, group = 0): Applied<(string | null)[], Type, Reads> {
    return apply('regexp_extract_all', this.#text, pattern, group)
  }

  /** Replaces each match of a regular expression. In `by`, `\1` stands for the first group. */
  replaceMatches<By extends Text>(pattern: string, by: By): Applied<string, Type, Reads, By> {
    return apply('regexp_replace', this.#text, pattern, by, 'g')
  }

  /** Replaces each occurrence of `part`, as plain text. */
  replaceAll<Part extends Text, By extends Text>(part: Part, by: By): Applied<string, Type, Reads, Part | By> {
    return apply('replace', this.#text, part, by)
  }

  /** As JavaScript's `slice`: from `start` up to `end`, which count from 0, or from the end if negative. */
  slice(start: number, end?: number): Applied<string, Type, Reads> {
    return slice(this.#text, start, end)
  }

  /** Takes `characters`, by default spaces, off both ends. */
  trim(characters = ' '): Applied<string, Type, Reads> {
    return apply('trim', this.#text, characters)
  }

  /** The list of the parts between each `separator`. */
  split(separator: string): Applied<string[], Type, Reads> {
    return apply('string_split', this.#text, separator)
  }

  /** This text, then the others. Null if any is, as with SQL's `||`. */
  concat<Parts extends Text[]>(...parts: Parts): Applied<string, Type, Reads, Parts[number]> {
    return parts.reduce<Expr>((text, part) => apply('||', text, part), this.#text) as Stated
  }

  /** The text of a field of a JSON object, or of a path such as `'$.a.b'`. Null if it is absent. */
  jsonExtract<Field extends Text>(field: Field): Expr<string | null, Reads | ReadsOf<Field>> {
    return apply('json_extract_string', this.#text, field)
  }

  /** The text of each item that a JSON path with a wildcard finds, such as `'$.tags[*]'`. */
  jsonExtractAll(path: `$${string}*${string}`): Applied<(string | null)[], Type, Reads> {
    return apply('json_extract_string', this.#text, path)
  }

  /** Whether the text is well-formed JSON. */
  isJson(): Applied<boolean, Type, Reads> {
    return apply('json_valid', this.#text)
  }

  /**
   * Parses ISO 8601 text as one of three kinds, or a timestamp in a format such as `'%d/%m/%Y'`. Text that does not
   * fit is an error. An ISO datetime with an offset gives the time in the context's zone.
   */
  strptime<Kind extends keyof typeof PARSED_TYPES | `${string}%${string}` = 'datetime'>(
    kind?: Kind,
  ): Applied<Kind extends 'time' ? string : Timestamp, Type, Reads> {
    if (typeof kind === 'string' && kind.includes('%')) return apply('strptime', this.#text, kind)
    const chosen = checkChoice('what to parse', kind ?? 'datetime', ['datetime', 'date', 'time'])
    // A cast straight to a timestamp would ignore the offset.
    const parsed = chosen === 'datetime' ? this.#text.cast('timestamptz') : this.#text
    return (parsed as Expr).cast(PARSED_TYPES[chosen]) as Stated
  }

  /** A 64-bit hash that is the same in every run, also of null. Read it with `{ int64: 'bigint' }`. */
  hash(): Expr<Int64, Reads> {
    return apply('hash', this.#text)
  }
}
