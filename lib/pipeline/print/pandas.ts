// A pipeline as a chain of methods of a pandas `DataFrame`.

import { columnValue } from '../check/kinds.js'
import { type Aggregate, type Column, type Definition, isPlainStack, type Key, type Linked } from '../checked.js'
import { namesOf, newColumn, type Operation, type Other, type Value } from '../checked.js'
import { DTYPES, METHODS, PandasValues, reduced, reducer } from './pandas-values.js'
import { commas, type Operations, quote, readsReplaced } from './printer.js'
import { dictionary, flag, keywords, list, ownKeys, renaming, theirKeys, unlikeKeys } from './python.js'

/** The call that gives `columns` their nullable types, if any needs one. */
function retyped(columns: readonly Pick<Column, 'name' | 'type'>[]): string[] {
  const dtypes = columns.flatMap(({ name, type }) => (DTYPES[type] ? [[name, DTYPES[type]] as const] : []))
  return dtypes.length > 0 ? [`astype(${dictionary(dtypes)})`] : []
}

const selection = (names: readonly string[]) => `loc[:, ${list(names)}]`
const appended = (rows: string) => `pipe(lambda d: pd.concat([d, ${rows}], ignore_index=True))`

function sorted(keys: Key[]): string {
  const directions = keys.map(({ descending }) => flag(!descending))
  const ascending = directions.includes('False') ? `, ascending=[${commas(directions)}]` : ''
  const missing = keys[0]!.missingFirst ? ', na_position="first"' : ''
  return `sort_values(${list(keys.map(({ column }) => column.name))}${ascending}${missing}, kind="stable")`
}

export class Pandas extends PandasValues {
  protected readonly operations: Operations = {
    keep: ({ test }) => `loc[lambda d: ${this.lifted(this.code(test)).bare}]`,
    matching: ({ other, isNegated }) => {
      const keys = `${this.#keyed(other, `[${list(theirKeys(other))}]`)}.dropna().drop_duplicates()`
      const merged = `merge(${keys}, how="left", on=${list(ownKeys(other))}, indicator=True)`
      return `loc[lambda d: d[${list(ownKeys(other))}].${merged}["_merge"].${isNegated ? 'ne' : 'eq'}("both").to_numpy()]`
    },
    pick: ({ dropped, columns }) => (dropped ? `drop(columns=${list(dropped)})` : selection(namesOf(columns))),
    add: (operation) => {
      const values = operation.values.map(
        ([name, value]) => [name, this.lifted(this.code(value, operation)).bare] as const,
      )
      if (readsReplaced(operation.values)) return `pipe(lambda d: d.assign(${keywords(values)}))`
      return `assign(${keywords(values.map(([name, value]) => [name, `lambda d: ${value}`]))})`
    },
    summarize: (operation) => this.#summarize(operation),
    // One call has one place for missing values.
    sort: ({ keys }) =>
      keys.every(({ missingFirst }) => missingFirst === keys[0]!.missingFirst)
        ? sorted(keys)
        : keys.toReversed().map((key) => sorted([key])),
    take: (operation) => {
      const { count, fromEnd, by, keys } = operation
      if (keys) return this.takeWithTies(operation)
      return `${by.length > 0 ? `groupby(${list(by)}, dropna=False).` : ''}${fromEnd ? 'tail' : 'head'}(${count})`
    },
    // To pandas, missing keys are equal.
    join: ({ other, how }) => {
      const [keys, rows] = [list(ownKeys(other)), this.#keyed(other)]
      const merged = `merge(${rows}.dropna(subset=${keys}), how="${how === 'full' ? 'outer' : how}", on=${keys})`
      return how === 'full' ? [merged, appended(`${rows}.loc[lambda d: d[${keys}].isna().any(axis=1)]`)] : merged
    },
    add_rows: ({ other }) => appended(this.table(other)),
    add_combinations: ({ names, by }) => {
      const keys = list([...by, ...names])
      const [first, ...others] = names.map(
        (name) => `d[${list([...by, name])}].dropna(subset=${quote(name)}).drop_duplicates()`,
      )
      const grid =
        first +
        others.map((values) => `.merge(${values}, ${by.length > 0 ? `on=${list(by)}` : 'how="cross"'})`).join('')
      return appended(`${grid}.merge(d[${keys}], how="left_anti").sort_values(${keys})`)
    },
    drop_duplicates: () => 'drop_duplicates()',
    drop_missing: ({ names }) => `dropna(subset=${list(names)})`,
    rename: ({ pairs }) => `rename(columns=${renaming(pairs)})`,
    lengthen: (operation) => {
      const { kept, labels, values, rows, columns } = operation
      const types = retyped(columns.slice(kept.length))
      const sources = rows.map((row) => row.sources[0]!)
      if (isPlainStack(operation) && !sources.includes(values[0]!)) {
        return [`melt(${list(kept)}, ${list(sources)}, ${quote(labels[0]!)}, ${quote(values[0]!)})`, ...types]
      }
      const parts = rows.map((row) => {
        const texts = labels.map((name, at) => [name, quote(row.labels[at]!)] as const)
        const cells = values.map((name, at) => [name, this.column(row.sources[at]!)] as const)
        return `d[${list(kept)}].assign(${keywords([...texts, ...cells])})`
      })
      return [`pipe(lambda d: pd.concat([${commas(parts)}], ignore_index=True))`, ...types]
    },
    widen: ({ by, name, value, giving, columns }) => {
      const pivot = `pivot(index=${list(by)}, columns=${quote(name)}, values=${quote(value)})`
      const flat = ['rename_axis(columns=None)', 'reset_index()']
      if (!giving) return [pivot, ...flat]
      // The look-up fails on a name that is not listed.
      const listed = `assign(${keywords([[name, `lambda d: ${this.column(name)}.map(${list(giving)}.index)`]])})`
      const named = [`reindex(columns=range(${giving.length}))`, `set_axis(${list(giving)}, axis="columns")`]
      return [listed, pivot, ...named, 'reset_index()', ...retyped(columns)]
    },
  }

  protected override table(other: Other): string {
    return [super.table(other), ...retyped(other.columns)].join('.')
  }

  /** The other table, or a `part` of it, with its keys under this one's names. */
  #keyed(other: Linked, part = ''): string {
    const pairs = unlikeKeys(other)
    return this.table(other) + part + (pairs.length > 0 ? `.rename(columns=${renaming(pairs)})` : '')
  }

  /** `agg` takes one aggregate of one column for each value, so what is around them is computed before and after. */
  #summarize(operation: Operation<'add' | 'summarize'>): string[] {
    const { by, values, columns } = operation
    const prefix = this.spare('_part', operation)
    const inputs: Definition[] = []
    const aggregates: [string, Aggregate][] = []
    const asColumn = <Part extends Value>(parts: [string, Part][], part: Part) => {
      const name = `${prefix}${inputs.length + aggregates.length + 1}`
      parts.push([name, part])
      return columnValue(newColumn(name, part.type), part.at)
    }
    const overColumn = ({ args: [input, ...others], ...aggregate }: Aggregate): Aggregate => {
      const args = input ? [input.op === 'column' ? input : asColumn(inputs, input), ...others] : []
      return { ...aggregate, args }
    }
    const split = (value: Value): Value => {
      if (value.op === 'aggregate') return asColumn(aggregates, overColumn(value))
      return value.op === 'call' ? { ...value, args: value.args.map(split) } : value
    }
    const outputs = values.flatMap(([name, value]): Definition[] => {
      if (value.op !== 'aggregate') return [[name, split(value)]]
      aggregates.push([name, overColumn(value)])
      return []
    })
    const added = (parts: Definition[]) =>
      parts.length > 0 ? this.chain([{ op: 'add', values: parts, by: [], columns }]) : []
    const tidied = outputs.length > 0 ? [selection(namesOf(columns))] : []
    return [...added(inputs), ...this.#aggregated(aggregates, by), ...added(outputs), ...tidied]
  }

  #aggregated(aggregates: [string, Aggregate][], by: string[]): string[] {
    const cells = aggregates.map(([made, { name, args }]) => {
      const [input, separator] = args as [(Value & { op: 'column' })?, Value?]
      const between = separator && this.code(separator).bare
      if (by.length > 0) return [made, `(${quote(input?.name ?? by[0]!)}, ${reducer(name, between)})`] as const
      return [made, `[${reduced(name, input ? this.column(input.name) : '', between, true)}]`] as const
    })
    const untyped = aggregates.filter(([, { name, type }]) => by.length === 0 || !METHODS[name] || type === 'integer')
    const types = retyped(untyped.map(([name, { type }]) => ({ name, type })))
    if (by.length === 0) return [`pipe(lambda d: pd.DataFrame(${dictionary(cells)}))`, ...types]
    return [`groupby(${list(by)}, dropna=False)`, `agg(${keywords(cells)})`, 'reset_index()', ...types]
  }
}
