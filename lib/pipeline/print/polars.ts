// A pipeline as a chain of methods of an eager Polars `DataFrame`.

import type { AggregateName } from '../check/functions.js'
import { type Column, isPlainStack, type Linked, namesOf, type Operation, type Type } from '../checked.js'
import { type Args, branchesOf, type Calls, type Code, commas, infix, type Operations } from './printer.js'
import { isConstant, type Place, quote, type Reading, toCode, type Written } from './printer.js'
import {
  dictionary,
  flag,
  keywords,
  list,
  ownKeys,
  PYTHON_OPERATORS,
  PythonPrinter,
  renaming,
  theirKeys,
} from './python.js'

const DTYPES: Record<Type, string> = {
  integer: 'pl.Int64',
  number: 'pl.Float64',
  text: 'pl.String',
  truth: 'pl.Boolean',
  date: 'pl.Date',
  timestamp: 'pl.Datetime',
  other: 'pl.Null',
}

const METHODS = {
  total: 'sum',
  average: 'mean',
  median: 'median',
  standard_deviation: 'std',
  smallest: 'min',
  largest: 'max',
  first: 'first',
  last: 'last',
}

/** Counts are unsigned, so a difference of them would wrap. */
const signed = (count: string) => `${count}.cast(pl.Int64)`
const ifAny = (x: Code, value: string) => `pl.when(${x}.count() > 0).then(${value})`
const part =
  (name: string) =>
  ([x]: Args) =>
    signed(`${x}.dt.${name}()`)
const columns = (names: readonly string[]) => commas(names.map(quote))
const oneOrEach = (flags: boolean[]) => (new Set(flags).size === 1 ? flag(flags[0]!) : `[${commas(flags.map(flag))}]`)

function aggregate(name: AggregateName, [x, separator]: Args): string {
  if (name === 'row_count') return signed('pl.len()')
  if (name === 'unique_count') return signed(`${x}.drop_nulls().n_unique()`)
  if (name === 'join_rows') return ifAny(x, `${x}.str.join(${separator.bare})`)
  return name === 'total' ? ifAny(x, `${x}.sum()`) : `${x}.${METHODS[name]}()`
}

function ungrouped(value: Reading, args: Args): string {
  const [x, offset = '1'] = args
  if (value.op === 'aggregate') return aggregate(value.name, args)
  if (value.op === 'rolling') return `${x}.rolling_${METHODS[value.name as 'total']}(${value.rows})`
  if (value.op === 'rank') {
    return signed(`${x}.rank("min"${value.descending ? ', descending=True' : ''}).fill_null(${x}.count() + 1)`)
  }
  const windows = {
    row_number: 'pl.int_range(1, pl.len() + 1)',
    running_total: `${x}.cum_sum().forward_fill()`,
    previous: `${x}.shift(${offset})`,
    following: `${x}.shift(-${offset})`,
    latest: `${x}.forward_fill()`,
  }
  return windows[value.name]
}

export class Polars extends PythonPrinter {
  protected readonly imports = 'import polars as pl'
  protected override readonly misread = { names: /^(\*|\^.*\$)$/s, library: 'Polars', as: 'a pattern' }

  protected readonly calls: Calls = {
    ...PYTHON_OPERATORS,
    'is missing': ([x]) => `${x}.is_null()`,
    'is not missing': ([x]) => `${x}.is_not_null()`,
    in: ([x, ...members]) => {
      const isMixed = [x, ...members].some(({ value }) => value.type === 'number')
      const floats = members.map(({ bare }) => (isMixed && !bare.includes('.') ? `${bare}.0` : bare))
      return `${x}${isMixed ? '.cast(pl.Float64)' : ''}.is_in([${commas(floats)}])`
    },
    between: ([x, low, high]) => `${x}.is_between(${this.#operands([low, high])})`,
    when: (args) => {
      const [branches, otherwise] = branchesOf(args)
      const chain = branches.map(
        ([test, result]) => `.when(${this.lifted(test).bare}).then(${this.#operands([result])})`,
      )
      return `pl${chain.join('')}${otherwise ? `.otherwise(${this.#operands([otherwise])})` : ''}`
    },
    first_present: (args) => `pl.coalesce(${this.#operands(args)})`,
    starts: ([x, start]) => `${x}.str.starts_with(${start.bare})`,
    ends: ([x, end]) => `${x}.str.ends_with(${end.bare})`,
    contains: ([x, inner]) => `${x}.str.contains(${inner.bare}, literal=True)`,
    join_text: infix('+'),
    lower: ([x]) => `${x}.str.to_lowercase()`,
    upper: ([x]) => `${x}.str.to_uppercase()`,
    trim: ([x]) => `${x}.str.strip_chars(" ")`,
    characters: ([x]) => signed(`${x}.str.len_chars()`),
    replace_text: ([x, old, fresh]) => {
      if (old.text !== undefined && fresh.text !== undefined)
        return `${x}.str.replace_all(${old}, ${fresh}, literal=True)`
      return `${x}.str.split(${old.bare}).list.join(${fresh.bare})`
    },
    split_text: ([x, separator, piece]) => {
      const pieces = `${x}.str.split(${separator.bare})`
      const index = piece.isScalar ? Number(piece.bare) - 1 : `${piece} - 1`
      return `pl.when(${pieces}.list.len() < ${piece}).then(pl.lit("")).otherwise(${pieces}.list.get(${index}, null_on_oob=True))`
    },
    to_number: ([x]) => `${x}.cast(pl.Float64)`,
    to_text: ([x]) =>
      x.value.type === 'timestamp'
        ? `${x}.dt.to_string("%F %T%.6f").str.replace(r"\\.?0*$", "")`
        : `${x}.cast(pl.String)`,
    to_date: ([x]) => (x.value.type === 'text' ? `${x}.str.to_date("%Y-%m-%d")` : `${x}.cast(pl.Date)`),
    round_below: ([x]) => signed(`${x}.floor()`),
    round_above: ([x]) => signed(`${x}.ceil()`),
    remainder: infix('%'),
    year: part('year'),
    month: part('month'),
    day: part('day'),
    weekday: part('weekday'),
    hour: part('hour'),
  }

  protected readonly operations: Operations = {
    keep: ({ test }) => `filter(${this.lifted(this.code(test)).bare})`,
    matching: ({ other, isNegated }) =>
      this.#join(other, `how="${isNegated ? 'anti' : 'semi'}", maintain_order="left"`),
    pick: ({ dropped, columns: kept }) => (dropped ? `drop(${columns(dropped)})` : `select(${columns(namesOf(kept))})`),
    add: (operation) => `with_columns(${this.#values(operation)})`,
    summarize: (operation) =>
      operation.by.length > 0
        ? [`group_by(${columns(operation.by)})`, `agg(${this.#values(operation)})`]
        : `select(${this.#values(operation)})`,
    sort: ({ keys }) => {
      const directions = keys.map(({ descending }) => descending)
      const descending = directions.includes(true) ? `, descending=${oneOrEach(directions)}` : ''
      const nullsLast = oneOrEach(keys.map(({ missingFirst }) => !missingFirst))
      return `sort(${columns(keys.map(({ column }) => column.name))}${descending}, nulls_last=${nullsLast}, maintain_order=True)`
    },
    take: (operation) => {
      const { count, fromEnd, by, keys } = operation
      if (keys) return this.takeWithTies(operation)
      if (by.length === 0) return `${fromEnd ? 'tail' : 'head'}(${count})`
      return `filter(pl.int_range(pl.len())${fromEnd ? '.reverse()' : ''}.over(${columns(by)}) < ${count})`
    },
    join: ({ other, how }) => this.#join(other, `how="${how}"${how === 'full' ? ', coalesce=True' : ''}`),
    add_rows: ({ other }) => `pipe(lambda d: pl.concat([d, ${this.table(other)}], how="diagonal_relaxed"))`,
    add_combinations: ({ names, by }) => {
      const keys = list([...by, ...names])
      const values = `pl.col(${columns(names)}).drop_nulls().unique()`
      const lists = by.length > 0 ? `group_by(${columns(by)}).agg(${values})` : `select(${values}.implode())`
      const grid = `d.${lists}${names.map((name) => `.explode(${quote(name)})`).join('')}.drop_nulls(${list(names)})`
      const absent = `${grid}.join(d, on=${keys}, how="anti", nulls_equal=True).sort(${keys}, nulls_last=True)`
      return `pipe(lambda d: pl.concat([d, ${absent}], how="diagonal"))`
    },
    drop_duplicates: () => 'unique()',
    drop_missing: ({ names }) => `drop_nulls(${list(names)})`,
    rename: ({ pairs }) => `rename(${renaming(pairs)})`,
    lengthen: (operation) => {
      const { kept, labels, values, rows } = operation
      if (isPlainStack(operation)) {
        const names = `variable_name=${quote(labels[0]!)}, value_name=${quote(values[0]!)}`
        return `unpivot(${list(rows.map(({ sources }) => sources[0]!))}, index=${list(kept)}, ${names})`
      }
      const parts = rows.map((row) => {
        const texts = labels.map((name, at) => [name, `pl.lit(${quote(row.labels[at]!)})`] as const)
        const cells = values.map((name, at) => [name, quote(row.sources[at]!)] as const)
        return `d.select(${commas([...kept.map(quote), keywords([...texts, ...cells])])})`
      })
      return `pipe(lambda d: pl.concat([${commas(parts)}], how="vertical_relaxed"))`
    },
    widen: ({ by, name, value, giving }) => {
      const cells = `index=${list(by)}, values=${quote(value)}`
      if (!giving) return `pivot(${quote(name)}, ${cells}, sort_columns=True)`
      // The cast fails on a name that is not listed.
      const checked = `with_columns(${this.column(name)}.cast(pl.Enum(${list(giving)})).cast(pl.String))`
      return [checked, `pivot(${quote(name)}, on_columns=${list(giving)}, ${cells})`]
    },
  }

  protected column(name: string): string {
    return `pl.col(${quote(name)})`
  }

  protected repeated({ bare, value: { type } }: Code): string {
    return `pl.lit(${bare}${bare === 'None' || type === 'integer' ? `, ${DTYPES[type]}` : ''})`
  }

  protected reading(value: Reading, [first, ...others]: Args, { op, by }: Place): Written {
    // A constant is one value, however many rows there are.
    const isSingle = first !== undefined && isConstant(first.value)
    const x = isSingle ? toCode(`pl.repeat(${first.bare}, pl.len())`, first.value) : first
    const written = ungrouped(value, [x, ...others] as Args)
    return op === 'add' && by.length > 0 ? `${written}.over(${columns(by)})` : written
  }

  /** Where plain text would name a column. */
  #operands(args: Code[]): string {
    return commas(args.map((arg) => (arg.text === undefined ? arg : this.lifted(arg))))
  }

  #values(operation: Operation<'add' | 'summarize'>): string {
    return keywords(operation.values.map(([name, value]) => [name, this.lifted(this.code(value, operation)).bare]))
  }

  /** Polars matches neither integers with floats nor dates with times, so the narrower key is cast. */
  #join(other: Linked, options: string): string[] {
    const typeOf = (columns: Column[], key: string) => columns.find(({ name }) => name === key)!.type
    const casts: [[string, string][], [string, string][]] = [[], []]
    for (const link of other.links) {
      const types = [typeOf(this.incoming, link[0]), typeOf(other.columns, link[1])]
      if (types[0] === types[1] || types.includes('other')) continue
      const side = types.findIndex((type) => type === 'integer' || type === 'date')
      casts[side]!.push([link[side]!, DTYPES[types[1 - side]!]])
    }
    const [ownCast, theirCast] = casts.map((pairs) => (pairs.length > 0 ? [`cast(${dictionary(pairs)})`] : []))
    const [own, their] = [list(ownKeys(other)), list(theirKeys(other))]
    const keys = own === their ? `on=${own}` : `left_on=${own}, right_on=${their}`
    return [...ownCast!, `join(${[this.table(other), ...theirCast!].join('.')}, ${keys}, ${options})`]
  }
}
