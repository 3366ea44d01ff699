// The expressions of the pandas printout. They read the frame `d`, whose columns have pandas' nullable types.

import type { AggregateName } from '../check/functions.js'
import { kindOf, type Type, type Value } from '../checked.js'
import { type Args, branchesOf, type Calls, type Code, commas, infix, loose, type Place, quote } from './printer.js'
import { type Reading, toCode, type Written } from './printer.js'
import { list, PYTHON_OPERATORS, PythonPrinter } from './python.js'

/** Only with these is a missing value unknown in a comparison. Timestamps keep their own unit and zone. */
export const DTYPES: Partial<Record<Type, string>> = {
  integer: '"Int64"',
  number: '"Float64"',
  text: '"string"',
  truth: '"boolean"',
  date: '"datetime64[us]"',
}

/** The aggregates whose methods mean the same. */
export const METHODS: Partial<Record<AggregateName, string>> = {
  average: 'mean',
  median: 'median',
  standard_deviation: 'std',
  smallest: 'min',
  largest: 'max',
  row_count: 'size',
  unique_count: 'nunique',
}

/** An aggregate of the series `s`. Unless it `mayBeEmpty`, that has a row. */
export function reduced(name: AggregateName, s: string, separator: string | undefined, mayBeEmpty: boolean): string {
  if (name === 'total') return `${s}.sum(min_count=1)`
  if (name === 'row_count') return 'len(d)'
  if (name === 'join_rows') return `(${s}.str.cat(sep=${separator}) if ${s}.count() else pd.NA)`
  if (name !== 'first' && name !== 'last') return `${s}.${METHODS[name]}()`
  const end = `${s}.iloc[${name === 'first' ? 0 : -1}]`
  return mayBeEmpty ? `(${end} if len(d) else None)` : end
}

/** The same, as `agg` and `transform` take it. */
export function reducer(name: AggregateName, separator?: string): string {
  return METHODS[name] ? quote(METHODS[name]) : `lambda s: ${reduced(name, 's', separator, false)}`
}

const typed = (series: string, type: Type) => (DTYPES[type] ? `${series}.astype(${DTYPES[type]})` : series)
const part =
  (name: string) =>
  ([x]: Args) =>
    typed(`${x}.dt.${name}`, 'integer')

export abstract class PandasValues extends PythonPrinter {
  protected readonly imports = 'import pandas as pd'
  protected override readonly missing = 'pd.NA'

  protected readonly calls: Calls = {
    ...PYTHON_OPERATORS,
    is: this.#comparison('=='),
    'is not': this.#comparison('!='),
    '<': this.#comparison('<'),
    '<=': this.#comparison('<='),
    '>': this.#comparison('>'),
    '>=': this.#comparison('>='),
    'is missing': ([x]) => `${x}.isna()`,
    'is not missing': ([x]) => `${x}.notna()`,
    in: ([x, ...members]) => `${x}.isin([${commas(members)}]).astype("boolean").mask(${x}.isna())`,
    between: ([x, low, high], value) => {
      const within = (sign: string, end: Code) => toCode(this.#comparison(sign)([x, end]), value)
      return loose(`${within('>=', low)} & ${within('<=', high)}`)
    },
    when: (args, { type }) => {
      const [branches] = branchesOf(args)
      const masks = branches.map(([test, result]) => `.mask(${this.lifted(test)}.fillna(False), ${result.bare})`)
      return this.#widened(args.at(-1)!, type) + masks.toReversed().join('')
    },
    first_present: ([x, ...others], { type }) =>
      this.#widened(x, type) + others.map(({ bare }) => `.fillna(${bare})`).join(''),
    starts: this.#textual(([x, start]) => `${x}.str.startswith(${start})`, 'a.startswith(b)'),
    ends: this.#textual(([x, end]) => `${x}.str.endswith(${end})`, 'a.endswith(b)'),
    contains: this.#textual(([x, inner]) => `${x}.str.contains(${inner}, regex=False)`, 'b in a'),
    join_text: infix('+'),
    lower: ([x]) => `${x}.str.lower()`,
    upper: ([x]) => `${x}.str.upper()`,
    trim: ([x]) => `${x}.str.strip(" ")`,
    characters: ([x]) => `${x}.str.len()`,
    replace_text: this.#textual(
      ([x, old, fresh]) => `${x}.str.replace(${old}, ${fresh}, regex=False)`,
      'a.replace(b, c) if b else a',
    ),
    split_text: this.#textual(
      ([x, separator, piece]) =>
        `${x}.str.split(${separator}, regex=False).str[${Number(piece.bare) - 1}].astype("string").fillna("").mask(${x}.isna())`,
      '"".join(a.split(b)[c - 1 : c])',
    ),
    to_number: ([x]) => typed(`${x}`, 'number'),
    to_text: ([x]) => {
      if (x.value.type === 'date') return typed(`${x}.dt.strftime("%Y-%m-%d")`, 'text')
      if (x.value.type !== 'timestamp') return typed(`${x}`, 'text') + (x.value.type === 'truth' ? '.str.lower()' : '')
      return `${typed(`${x}.dt.strftime("%Y-%m-%d %H:%M:%S.%f")`, 'text')}.str.replace(r"\\.?0*$", "", regex=True)`
    },
    to_date: ([x]) => `${x.value.type === 'text' ? `pd.to_datetime(${x.bare}, format="ISO8601")` : x}.dt.normalize()`,
    round_below: ([x]) => typed(`(${x} // 1)`, 'integer'),
    round_above: ([x]) => loose(`-${typed(`(-${x} // 1)`, 'integer')}`),
    remainder: infix('%'),
    year: part('year'),
    month: part('month'),
    day: part('day'),
    weekday: (args) => loose(`${part('weekday')(args)} + 1`),
    hour: part('hour'),
  }

  protected column(name: string): string {
    return `d[${quote(name)}]`
  }

  protected repeated({ bare, value: { type } }: Code): string {
    const value = kindOf(type) === 'date' && bare === 'pd.NA' ? 'pd.NaT' : bare
    return `pd.Series(${value}, index=d.index${DTYPES[type] ? `, dtype=${DTYPES[type]}` : ''})`
  }

  protected reading(value: Reading, [x, second]: Args, { by }: Place): Written {
    const keys = `[${commas(by.map((name) => this.column(name)))}]`
    const grouped = (series: Code | string) =>
      by.length > 0 ? `${series}.groupby(${keys}, dropna=False)` : `${series}`
    const groups = `d.groupby(${list(by)}, dropna=False)`
    switch (value.op) {
      case 'aggregate':
        if (by.length === 0) return { scalar: reduced(value.name, `${x}`, second?.bare, true) }
        return typed(
          `${x ? grouped(x) : `${groups}[${quote(by[0]!)}]`}.transform(${reducer(value.name, second?.bare)})`,
          value.type,
        )
      case 'rank': {
        const direction = value.descending ? ', ascending=False' : ''
        return typed(`${grouped(x)}.rank(method="min", na_option="bottom"${direction})`, 'integer')
      }
      case 'rolling': {
        const rolled = (s: Code | string) => `${s}.rolling(${value.rows}).${METHODS[value.name] ?? 'sum'}()`
        return typed(by.length > 0 ? `${grouped(x)}.transform(lambda s: ${rolled('s')})` : rolled(x), value.type)
      }
      case 'window':
        if (value.name === 'running_total') return `${grouped(`${grouped(x)}.cumsum()`)}.ffill()`
        if (value.name === 'latest') return `${grouped(x)}.ffill()`
        if (value.name !== 'row_number')
          return `${grouped(x)}.shift(${value.name === 'following' ? '-' : ''}${second ?? 1})`
        if (by.length > 0) return loose(`${typed(`${groups}.cumcount()`, 'integer')} + 1`)
        return 'pd.Series(range(1, len(d) + 1), index=d.index, dtype="Int64")'
    }
  }

  /** `code` as a series that can hold every value of `type`. */
  #widened(code: Code, type: Type): string {
    const value = { ...code.value, type }
    if (code.isScalar) return this.repeated(toCode(code.bare, value))
    return code.value.type === type ? `${code}` : typed(`${code}`, type)
  }

  /** A missing date is not unknown to pandas, but unequal to all. Text gives Arrow's booleans, which mix with no others. */
  #comparison(sign: string) {
    return (args: Code[]): Written => {
      const has = (kind: string) => args.some(({ value }) => kindOf(value.type) === kind)
      const compared = typed(`(${args.join(` ${sign} `)})`, 'truth')
      if (!has('date')) return has('text') ? compared : infix(sign)(args)
      const isUnknown = args.map((arg) => `${this.lifted(arg)}.isna()`).join(' | ')
      return `${compared}.mask(${isUnknown})`
    }
  }

  /** The methods of `.str` take only constants. With columns, `perRow` is computed from `a`, `b` and `c`. */
  #textual(method: (args: Args) => string, perRow: string) {
    return (args: Args, { type }: Value): string => {
      if (args.slice(1).every(({ value, isScalar }) => isScalar && value.op === 'literal')) return method(args)
      const names = ['a', 'b', 'c'].slice(0, args.length)
      const rows = `for ${commas(names)} in zip(${commas(args.map((arg) => this.lifted(arg)))})`
      const isMissing = names.map((name) => `pd.isna(${name})`).join(' or ')
      return `pd.Series([pd.NA if ${isMissing} else ${perRow} ${rows}], index=d.index, dtype=${DTYPES[type]})`
    }
  }
}
