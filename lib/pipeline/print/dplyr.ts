// A pipeline as a pipe of dplyr's and tidyr's verbs.

import type { AggregateName } from '../check/functions.js'
import { type Checked, isPlainStack, kindOf, type Linked, type Literal, namesOf, type Operation } from '../checked.js'
import { type Args, branchesOf, type Calls, type Code, commas, infix, isConstant, loose, OPERATORS } from './printer.js'
import { type Operations, Printer, quote, type Reading, readsReplaced, toCode, type Written } from './printer.js'

const RESERVED = /^(if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_\w+_)$/
const NEEDS_TIDYR = new Set(['add_combinations', 'drop_missing', 'lengthen', 'widen'])
const MISSING: Record<string, string> = { text: 'NA_character_', date: 'as.Date(NA)', timestamp: 'as.POSIXct(NA)' }

const FUNCTIONS = {
  total: 'sum',
  average: 'mean',
  median: 'median',
  standard_deviation: 'sd',
  smallest: 'min',
  largest: 'max',
}

const name = (text: string) =>
  /^[A-Za-z][\w.]*$/.test(text) && !RESERVED.test(text) ? text : `\`${text.replace(/[`\\]/g, '\\$&')}\``
const names = (texts: readonly string[]) => commas(texts.map(name))
const vector = (items: readonly string[]) => (items.length === 1 ? items[0]! : `c(${commas(items)})`)
const texts = (items: readonly string[]) => vector(items.map(quote))
const groups = (by: readonly string[]) => (by.length > 0 ? `, .by = ${vector(by.map(name))}` : '')

const call = (called: string) => (args: Code[]) => `${called}(${commas(args)})`
const unlessMissing = (x: Code, value: string) => `if_else(is.na(${x.bare}), NA, ${value})`
const fixed = (text: Code) => `stringr::fixed(${text.bare})`
/** R only warns of text that it cannot convert. */
const strictly = (x: Code, converted: string) =>
  x.value.type === 'text' ? `tryCatch(${converted}, warning = \\(w) stop(conditionMessage(w)))` : converted

/** R's own operators order text by the locale, and cannot compare a date with a time. */
const comparison =
  (sign: string) =>
  ([a, b]: Code[]) => {
    const { type } = a!.value
    const isPlain = type === 'text' ? sign === '==' || sign === '!=' : kindOf(type) !== 'date' || type === b!.value.type
    return isPlain ? infix(sign)([a!, b!]) : loose(`vctrs::vec_compare(${commas([a!, b!])}) ${sign} 0`)
  }

function toText([x]: Args): string {
  const { type } = x.value
  if (type === 'truth') return `tolower(${x.bare})`
  if (type === 'integer') return unlessMissing(x, `sprintf("%.0f", as.numeric(${x.bare}))`)
  if (type === 'number')
    return `if_else(${x} %% 1 == 0, sprintf("%.1f", as.numeric(${x.bare})), as.character(${x.bare}))`
  return type === 'timestamp'
    ? `sub("\\\\.?0*$", "", format(${x.bare}, "%Y-%m-%d %H:%M:%OS6"))`
    : `as.character(${x.bare})`
}

function aggregate(called: AggregateName, [x, separator]: Args): Written {
  const ifAny = (value: string) => loose(`if (all(is.na(${x.bare}))) ${MISSING[x.value.type] ?? 'NA'} else ${value}`)
  if (called === 'row_count') return 'n()'
  if (called === 'unique_count') return `n_distinct(${x.bare}, na.rm = TRUE)`
  if (called === 'first' || called === 'last') return `${called}(${x.bare})`
  if (called === 'join_rows') return ifAny(`paste(na.omit(${x.bare}), collapse = ${separator})`)
  if (kindOf(x.value.type) !== 'number' && (called === 'smallest' || called === 'largest')) {
    return `${called === 'smallest' ? 'first' : 'last'}(sort(${x.bare}, method = "radix"))`
  }
  const skipping = `${FUNCTIONS[called]}(${x.bare}, na.rm = TRUE)`
  return called === 'median' || called === 'standard_deviation' ? skipping : ifAny(skipping)
}

function joinOptions({ table, links }: Linked): string {
  const keys = links.map(([own, their]) => (own === their ? name(own) : `${name(own)} == ${name(their)}`))
  return `${name(table.name)}, by = join_by(${commas(keys)}), na_matches = "never"`
}

/** The arguments and pronouns of its verbs, and R's dots. `.data` may be cut short. */
const OWN_NAMES = /^\.(d?|dat?|data|env|by|keep|before|after|groups|name|value|size|name_repair|vary|\.\.\d*|\.\d+)$/

export class Dplyr extends Printer {
  protected override readonly misread = { names: OWN_NAMES, library: 'dplyr', as: 'a word of its own' }

  protected readonly calls: Calls = {
    ...OPERATORS,
    is: comparison('=='),
    'is not': comparison('!='),
    '<': comparison('<'),
    '<=': comparison('<='),
    '>': comparison('>'),
    '>=': comparison('>='),
    not: ([x]) => loose(`!${x}`),
    'is missing': call('is.na'),
    'is not missing': ([x]) => loose(`!is.na(${x.bare})`),
    in: ([x, ...members]) => unlessMissing(x, `${x} %in% c(${commas(members)})`),
    between: ([x, low, high], value) =>
      loose(`${toCode(comparison('>=')([x, low]), value)} & ${toCode(comparison('<=')([x, high]), value)}`),
    when: (args) => {
      const [branches, otherwise] = branchesOf(args)
      const cases = branches.map(([test, result]) => `${test} ~ ${result}`)
      return `case_when(${commas(otherwise ? [...cases, `.default = ${otherwise.bare}`] : cases)})`
    },
    first_present: call('coalesce'),
    starts: call('startsWith'),
    ends: call('endsWith'),
    contains: ([x, inner]) =>
      inner.text === '' ? `startsWith(${x.bare}, "")` : `stringr::str_detect(${x.bare}, ${fixed(inner)})`,
    join_text: call('stringr::str_c'),
    lower: call('tolower'),
    upper: call('toupper'),
    trim: ([x]) => `trimws(${x.bare}, whitespace = " ")`,
    characters: call('stringr::str_length'),
    replace_text: ([x, old, fresh]) => `stringr::str_replace_all(${x.bare}, ${fixed(old)}, ${fresh.bare})`,
    split_text: ([x, separator, piece]) => {
      const pieces = `stringr::str_split(${x.bare}, ${fixed(separator)})`
      const nth = `purrr::map2_chr(${pieces}, ${piece.bare}, \\(p, i) if (anyNA(c(p, i))) NA else coalesce(p[i], ""))`
      if (!piece.isScalar || !separator.isScalar) return nth
      return unlessMissing(x, `coalesce(stringr::str_split_i(${x.bare}, ${fixed(separator)}, ${piece}), "")`)
    },
    to_number: ([x]) => strictly(x, `as.numeric(${x.bare})`),
    to_text: toText,
    to_date: ([x]) =>
      x.text && /^\d{4}-\d\d-\d\d$/.test(x.text) ? `as.Date(${x})` : strictly(x, `lubridate::as_date(${x.bare})`),
    round_below: call('floor'),
    round_above: call('ceiling'),
    remainder: infix('%%'),
    year: call('lubridate::year'),
    month: call('lubridate::month'),
    day: call('lubridate::day'),
    weekday: ([x]) => `lubridate::wday(${x.bare}, week_start = 1)`,
    hour: call('lubridate::hour'),
  }

  protected readonly operations: Operations = {
    keep: ({ test }) => `filter(${this.code(test).bare})`,
    matching: ({ other, isNegated }) => `${isNegated ? 'anti' : 'semi'}_join(${joinOptions(other)})`,
    pick: ({ dropped, columns }) => `select(${dropped ? `!${vector(dropped.map(name))}` : names(namesOf(columns))})`,
    add: (operation) => `mutate(${this.#values(operation)})`,
    summarize: (operation) => `summarise(${this.#values(operation)})`,
    sort: ({ keys }) => {
      const terms = keys.map(({ column, descending, missingFirst }) => {
        const key = name(column.name)
        return `${missingFirst ? `!is.na(${key}), ` : ''}${descending ? `desc(${key})` : key}`
      })
      return `arrange(${commas(terms)})`
    },
    take: (operation) => {
      const { count, fromEnd, by, keys } = operation
      if (keys) return this.takeWithTies(operation)
      if (by.length === 0) return `slice_${fromEnd ? 'tail' : 'head'}(n = ${count})`
      return `filter(row_number() ${fromEnd ? '> n() -' : '<='} ${count}${groups(by)})`
    },
    join: ({ other, how }) => `${how}_join(${joinOptions(other)}, relationship = "many-to-many")`,
    add_rows: ({ other }) => `bind_rows(${name(other.table.name)})`,
    add_combinations: ({ names: crossed, by }) => {
      const values = crossed.map(name).map((column) => `${column} = unique(${column}[!is.na(${column})])`)
      const keys = names([...by, ...crossed])
      const absent = `reframe(expand_grid(${commas(values)})${groups(by)}) |> anti_join(d, by = join_by(${keys}))`
      return `(\\(d) bind_rows(d, d |> ${absent} |> arrange(${keys})))()`
    },
    drop_duplicates: () => 'distinct()',
    drop_missing: (operation) => `drop_na(${names(operation.names)})`,
    rename: ({ pairs }) => `rename(${commas(pairs.map(([old, renamed]) => `${name(renamed)} = ${name(old)}`))})`,
    lengthen: (operation) => {
      const { labels, values, rows } = operation
      const sources = rows.flatMap((row) => row.sources)
      if (isPlainStack(operation)) {
        return `pivot_longer(${vector(sources.map(name))}, names_to = ${quote(labels[0]!)}, values_to = ${quote(values[0]!)})`
      }
      const pieces = labels.map(
        (label, at) => `${name(label)} = ${texts(rows.flatMap((row) => values.map(() => row.labels[at]!)))}`,
      )
      const spec = [`.name = ${texts(sources)}`, `.value = ${texts(rows.flatMap(() => values))}`, ...pieces]
      return `pivot_longer_spec(tibble(${commas(spec)}))`
    },
    widen: ({ by, name: label, value, giving, isUnique }) => {
      const single = isUnique
        ? ''
        : ', values_fn = \\(x) if (length(x) == 1) x else stop("widen has two rows for one cell")'
      const sources = `id_cols = ${vector(by.map(name))}, names_from = ${name(label)}, values_from = ${name(value)}`
      if (!giving) return `pivot_wider(${sources}, names_sort = TRUE${single})`
      // The cast fails on a name that is not listed.
      const listed = `mutate(${name(label)} = vctrs::vec_cast(${name(label)}, factor(levels = ${texts(giving)})))`
      return [listed, `pivot_wider(${sources}, names_expand = TRUE${single})`]
    },
  }

  protected column = name

  protected literal({ value, type }: Literal): string {
    if (value === null) return MISSING[type] ?? 'NA'
    return typeof value === 'boolean' ? String(value).toUpperCase() : type === 'text' ? quote(value) : value
  }

  /** R recycles a scalar by itself. */
  protected repeated({ bare }: Code): string {
    return bare
  }

  protected reading(value: Reading, [first, ...others]: Args): Written {
    const x = first !== undefined && isConstant(first.value) ? toCode(`rep(${first.bare}, n())`, first.value) : first
    const args = [x, ...others] as Args
    if (value.op === 'aggregate') return aggregate(value.name, args)
    if (value.op === 'rank') return `coalesce(min_rank(${value.descending ? `desc(${x})` : x}), sum(!is.na(${x})) + 1L)`
    if (value.op === 'rolling') {
      const options = `.before = ${Number(value.rows) - 1}, .complete = TRUE`
      return `slider::slide_dbl(${x}, \\(w) ${FUNCTIONS[value.name as 'total']}(w), ${options})`
    }
    if (value.name === 'row_number') return 'row_number()'
    if (value.name === 'latest') return `vctrs::vec_fill_missing(${x.bare}, "down")`
    if (value.name === 'running_total') return `if_else(cumall(is.na(${x.bare})), NA, cumsum(coalesce(${x.bare}, 0)))`
    return call(value.name === 'previous' ? 'lag' : 'lead')(args)
  }

  protected program({ head, stages }: Checked, calls: string[]): string {
    const needsTidyr = stages.some(({ step }) => NEEDS_TIDYR.has(step.verb))
    return `library(dplyr)\n${needsTidyr ? 'library(tidyr)\n' : ''}\n${[name(head.table.name), ...calls].join(' |>\n  ')}`
  }

  /** dplyr assigns values in turn, but the columns of a data frame all at once. */
  #values(operation: Operation<'add' | 'summarize'>): string {
    const values = commas(
      operation.values.map(([made, value]) => `${name(made)} = ${this.code(value, operation).bare}`),
    )
    return (readsReplaced(operation.values) ? `vctrs::data_frame(${values})` : values) + groups(operation.by)
  }
}
