// A pipeline as a chain of methods of a PySpark `DataFrame`.

import { quoteSparkName } from '../../quote.js'
import type { AggregateName } from '../check/functions.js'
import { findPart, isPlainStack, type Key, type Linked, namesOf, type Operation, type Other } from '../checked.js'
import { readsOrder, type Type, unusedPrefix } from '../checked.js'
import { isRanked, reversed } from '../order.js'
import { type Args, branchesOf, type Calls, type Code, commas, loose, type Operations } from './printer.js'
import { type Place, quote, type Reading, type Written } from './printer.js'
import { dictionary, list, ownKeys, PYTHON_OPERATORS, PythonPrinter, renaming } from './python.js'

const SPARK_TYPES: Partial<Record<Type, string>> = {
  integer: 'int',
  number: 'double',
  text: 'string',
  truth: 'boolean',
  date: 'date',
}
const MOST_LIMIT = 2 ** 31 - 1

const FUNCTIONS = {
  total: 'sum',
  average: 'avg',
  standard_deviation: 'stddev_samp',
  smallest: 'min',
  largest: 'max',
  first: 'first',
  last: 'last',
}

const SO_FAR = '.rowsBetween(Window.unboundedPreceding, 0)'
const ALL_ROWS = '.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)'

/** A name where Spark reads dots and backticks in it. */
const reference = (name: string) => quote(/[.`*]/.test(name) ? quoteSparkName(name) : name)
const references = (names: readonly string[]) => commas(names.map(reference))
const column = (name: string) => `F.col(${reference(name)})`
const aliased = (value: string | Code, name: string) => `${value}.alias(${quote(name)})`
const failure = (message: string) => `F.raise_error(${quote(message)})`

function sortKey({
  column: { name },
  descending,
  missingFirst,
}: Pick<Key, 'descending' | 'missingFirst'> & { column: { name: string } }) {
  const nulls = descending === missingFirst ? `_nulls_${missingFirst ? 'first' : 'last'}` : ''
  return `F.${descending ? 'desc' : 'asc'}${nulls}(${reference(name)})`
}

function windowOf(by: readonly string[], keys: readonly string[] = []): string {
  const order = keys.length > 0 ? `.orderBy(${commas(keys)})` : ''
  return `Window${by.length > 0 || !order ? `.partitionBy(${references(by)})` : ''}${order}`
}

/** `over` is empty in a summary. */
function aggregate(name: AggregateName, [x, separator]: Args, over: string): string {
  if (name === 'row_count') return `F.count("*")${over}`
  if (name === 'median') return over ? `F.percentile(${x.bare}, 0.5)${over}` : `F.median(${x.bare})`
  if (name === 'unique_count') return over ? `F.size(F.collect_set(${x.bare})${over})` : `F.count_distinct(${x.bare})`
  if (name === 'join_rows') return joinedRows(x, `F.collect_list(${x.bare})${over}`, separator, over)
  return `F.${FUNCTIONS[name]}(${x.bare})${over}`
}

const joinedRows = (x: Code, values: string, separator: Code, over = '') =>
  `F.when(F.count(${x.bare})${over} > 0, F.array_join(${values}, ${separator}))`

export class PySpark extends PythonPrinter {
  protected readonly imports = 'from pyspark.sql import Window, functions as F'
  protected override readonly keepsOrder = false

  readonly #function = (name: string) => (args: Args) => `F.${name}(${commas(args.map((arg) => this.lifted(arg)))})`

  protected readonly calls: Calls = {
    ...PYTHON_OPERATORS,
    'is missing': ([x]) => `${x}.isNull()`,
    'is not missing': ([x]) => `${x}.isNotNull()`,
    in: ([x, ...members]) => `${x}.isin(${commas(members)})`,
    between: ([x, low, high]) => `${x}.between(${commas([low, high])})`,
    when: (args) => {
      const [branches, otherwise] = branchesOf(args)
      const chain = branches.map(([test, result]) => `.when(${commas([this.lifted(test), result])})`)
      return `F${chain.join('')}${otherwise ? `.otherwise(${otherwise.bare})` : ''}`
    },
    first_present: this.#function('coalesce'),
    starts: ([x, start]) => `${x}.startswith(${start.bare})`,
    ends: ([x, end]) => `${x}.endswith(${end.bare})`,
    contains: ([x, inner]) => `${x}.contains(${inner.bare})`,
    join_text: this.#function('concat'),
    lower: this.#function('lower'),
    upper: this.#function('upper'),
    trim: this.#function('trim'),
    characters: this.#function('length'),
    replace_text: this.#function('replace'),
    split_text: this.#function('split_part'),
    to_number: ([x]) => `${x}.cast("double")`,
    to_text: ([x]) => `${x}.cast("string")`,
    to_date: ([x]) => `${x}.cast("date")`,
    round_below: this.#function('floor'),
    round_above: this.#function('ceil'),
    remainder: ([a, b]) => loose(`(${a} % ${b} + ${b}) % ${b}`),
    year: this.#function('year'),
    month: this.#function('month'),
    day: this.#function('dayofmonth'),
    weekday: ([x]) => loose(`F.weekday(${x.bare}) + 1`),
    hour: this.#function('hour'),
  }

  protected readonly operations: Operations = {
    keep: ({ test }) => `filter(${this.lifted(this.code(test)).bare})`,
    matching: (operation) => this.#join(operation, operation.isNegated ? 'anti' : 'semi'),
    pick: ({ dropped, columns }) =>
      dropped ? `drop(${commas(dropped.map(quote))})` : `select(${references(namesOf(columns))})`,
    add: (operation) => `withColumns(${dictionary(this.#values(operation).map(([name, code]) => [name, code.bare]))})`,
    summarize: (operation) => {
      const { by, values, order = [] } = operation
      const place =
        order.length > 0
          ? `F.row_number().over(${windowOf(by, order.map(sortKey))})`
          : 'F.monotonically_increasing_id()'
      return [
        ...(values.some(([, value]) => findPart(value, readsOrder))
          ? [`withColumn(${quote(this.#place())}, ${place})`]
          : []),
        ...(by.length > 0 ? [`groupBy(${references(by)})`] : []),
        `agg(${commas(this.#values(operation).map(([name, code]) => aliased(code, name)))})`,
      ]
    },
    sort: ({ keys }) => `orderBy(${commas(keys.map(sortKey))})`,
    take: (operation) => {
      const { count, fromEnd, by, keys: ties, order = [] } = operation
      const keys = (fromEnd ? reversed(ties ?? order) : (ties ?? order)).map(sortKey)
      const limit = `limit(${Math.min(Number(count), MOST_LIMIT)})`
      if (!ties && by.length === 0) return isRanked(operation) ? [`orderBy(${commas(keys)})`, limit] : limit
      const place = this.#place()
      const ranking = `withColumn(${quote(place)}, F.${ties ? 'rank' : 'row_number'}().over(${windowOf(by, keys)}))`
      return [ranking, `filter(${column(place)} <= ${count})`, `drop(${quote(place)})`]
    },
    join: (operation) => this.#join(operation, operation.how),
    add_rows: ({ other }) => `unionByName(${this.table(other)})`,
    add_combinations: ({ names, by }) => {
      const keys = [...by, ...names]
      const sets = `groupBy(${references(by)}).agg(${commas(names.map((name) => aliased(`F.collect_set(${reference(name)})`, name)))})`
      const grid = `d.${sets}${names.map((name) => `.withColumn(${quote(name)}, F.explode(${reference(name)}))`).join('')}`
      const order = keys.map((name) => sortKey({ column: { name }, descending: false, missingFirst: false }))
      const absent = `${grid}.subtract(d.select(${references(keys)})).orderBy(${commas(order)})`
      return `transform(lambda d: d.unionByName(${absent}, allowMissingColumns=True))`
    },
    drop_duplicates: () => 'distinct()',
    drop_missing: ({ names }) => `filter(${names.map((name) => `${column(name)}.isNotNull()`).join(' & ')})`,
    rename: ({ pairs }) => `withColumnsRenamed(${renaming(pairs)})`,
    lengthen: (operation) => {
      const { kept, labels, values, rows } = operation
      if (isPlainStack(operation)) {
        const sources = references(rows.map((row) => row.sources[0]!))
        return `unpivot([${references(kept)}], [${sources}], ${quote(labels[0]!)}, ${quote(values[0]!)})`
      }
      const structs = rows.map((row) => {
        const texts = labels.map((name, at) => aliased(`F.lit(${quote(row.labels[at]!)})`, name))
        return `F.struct(${commas([...texts, ...values.map((name, at) => aliased(column(row.sources[at]!), name))])})`
      })
      return `select(${commas([...kept.map(reference), `F.inline(F.array(${commas(structs)}))`])})`
    },
    widen: ({ by, name, value, giving, isUnique }) => {
      const only = `F.max(${reference(value)})`
      const crowded = `F.when(F.count("*") > 1, ${failure('widen has two rows for one cell')}).otherwise(${only})`
      const listed = giving && `F.when(${column(name)}.isin(${list(giving)}), ${column(name)})`
      return [
        ...(listed
          ? [`withColumn(${quote(name)}, ${listed}.otherwise(${failure('a name is not listed in giving')}))`]
          : []),
        ...(isUnique ? [] : [`groupBy(${references([...by, name])})`, `agg(${aliased(crowded, value)})`]),
        `groupBy(${references(by)})`,
        `pivot(${reference(name)}${giving ? `, ${list(giving)}` : ''})`,
        `agg(${only})`,
      ]
    },
  }

  protected column = column

  /** A dotted name is one of the catalog. */
  protected override table(other: Other): string {
    const { parts, name } = other.table
    if (parts.length === 1) return super.table(other)
    return `spark.table(${quote(/^[\w.]+$/.test(name) ? name : parts.map(quoteSparkName).join('.'))})`
  }

  protected repeated({ bare, value: { type } }: Code): string {
    return `F.lit(${bare})${bare === 'None' && SPARK_TYPES[type] ? `.cast("${SPARK_TYPES[type]}")` : ''}`
  }

  protected reading(value: Reading, args: Args, { op, by, order = [] }: Place): Written {
    const [x, offset] = args
    const over = (frame = '') => `.over(${windowOf(by, order.map(sortKey))}${frame})`
    switch (value.op) {
      case 'aggregate':
        if (op === 'summarize')
          return readsOrder(value) ? this.#inOrder(value.name, args) : aggregate(value.name, args, '')
        return aggregate(value.name, args, readsOrder(value) ? over(ALL_ROWS) : `.over(${windowOf(by)})`)
      case 'rank':
        return `F.rank().over(${windowOf(by, [`${x}.${value.descending ? 'desc' : 'asc_nulls_last'}()`])})`
      case 'rolling': {
        const rows = over(`.rowsBetween(-${Number(value.rows) - 1}, 0)`)
        return `F.when(F.count(${x})${rows} == ${value.rows}, ${aggregate(value.name, args, rows)})`
      }
      case 'window': {
        const shifted = (name: string) => `F.${name}(${commas(offset ? [x, offset] : [x])})${over()}`
        if (value.name === 'row_number') return `F.row_number()${over()}`
        if (value.name === 'running_total') return `F.sum(${x.bare})${over(SO_FAR)}`
        if (value.name === 'latest') return `F.last(${x.bare}, ignorenulls=True)${over(SO_FAR)}`
        return shifted(value.name === 'previous' ? 'lag' : 'lead')
      }
    }
  }

  /** The column that numbers the rows. */
  #place(): string {
    return unusedPrefix('_place', this.incoming)
  }

  /** A group's rows come in any order, so these go by their numbers. */
  #inOrder(name: AggregateName, [x, separator]: Args): string {
    const place = quote(this.#place())
    if (name !== 'join_rows') return `F.${name === 'first' ? 'min_by' : 'max_by'}(${x.bare}, ${place})`
    return joinedRows(x, `F.sort_array(F.collect_list(F.struct(${place}, ${aliased(x, 'text')})))["text"]`, separator)
  }

  #values(operation: Operation<'add' | 'summarize'>): [string, Code][] {
    return operation.values.map(([name, value]) => [name, this.lifted(this.code(value, operation))])
  }

  /** A join on names puts its keys first. */
  #join({ op, other, columns }: Operation<'join' | 'matching'>, how: string): string[] {
    return [
      `join(${this.#keyed(other, op === 'join')}, ${list(ownKeys(other))}, "${how}")`,
      `select(${references(namesOf(columns))})`,
    ]
  }

  /** The other table, with its keys under this one's names. */
  #keyed(other: Linked, isWhole: boolean): string {
    const ownNames = new Map(other.links.map(([own, their]) => [their, own]))
    if (other.links.every(([own, their]) => own === their)) return this.table(other)
    const names = namesOf(other.columns).filter((name) => isWhole || ownNames.has(name))
    const items = names.map((name) =>
      ownNames.has(name) ? aliased(column(name), ownNames.get(name)!) : reference(name),
    )
    return `${this.table(other)}.select(${commas(items)})`
  }
}
