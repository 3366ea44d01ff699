// GROUP BY in all of its forms, and PIVOT.

import { range } from '../../../benchmark/support/random.mjs'
import { anyAggregate } from '../aggregates.mjs'
import type { Step } from '../builder.mjs'
import { drawnFrom, isSummable, list, type Term, term } from '../model.mjs'

export const group: Step = (builder, input) => {
  const { random } = builder
  const from = builder.over(input.columns)
  const keys = range(1, random.pick([0, 1, 1, 1, 2, 2, 4])).map(() => from.value(1))
  const aggregates = range(1, random.integer(1, 3)).map(() => anyAggregate(from, input.rows))
  // ALL leaves constants out, and so would make a row of an empty input.
  const byAll = keys.every((key) => input.columns.includes(key)) && random.chance(0.3)
  const groups = keys.length === 0 ? '' : ` group by ${byAll ? 'all' : range(1, keys.length).join(', ')}`
  const having = random.chance(0.15) ? ` having ${builder.over(aggregates).predicate(0)}` : ''
  const columns = [...(keys.length === 1 ? [{ ...keys[0]!, repeats: 1 }] : keys), ...aggregates]
  return builder.derive(columns, `from ${input.sql}${groups}${having}`, keys.length > 0 ? input.rows : 1)
}

export const groupingSets: Step = (builder, input) => {
  const { random } = builder
  const keys = builder.kept(input, random.integer(1, 3))
  const rows = (input.rows + 1) * 2 ** keys.length
  if (rows > 4 * builder.mostRows) return input
  const some = () => random.sample(keys, random.integer(0, keys.length))
  const [first, ...rest] = keys
  const sets = random.pick([
    () => `${random.pick(['rollup', 'cube'])} (${list(keys)})`,
    () => {
      const all = random.sample([keys, some(), ...(rest[0] ? [some()] : [])], 3).map((set) => `(${list(set)})`)
      // Without aggregates, DuckDB can give one row for an empty set that stands twice.
      return `grouping sets (${all.filter((set, i) => set !== '()' || all.indexOf(set) === i).join(', ')})`
    },
    () => (rest[0] ? `${first!.sql}, ${random.pick(['rollup', 'cube'])} (${list(rest)})` : `rollup (${list(keys)})`),
  ])()
  const from = builder.over(input.columns)
  const figures = range(1, random.integer(1, 2)).map(() => anyAggregate(from, input.rows))
  // In a correlated subquery with no rows, DuckDB gives null for the GROUPING of the grand total.
  if (random.chance(0.5) && builder.outer.length === 0)
    figures.push(term(`grouping(${list(random.sample(keys, random.integer(1, 3)))})`, 'integer', 8))
  const columns = [...keys.map((key) => drawnFrom(key)), ...figures]
  const having = random.chance(0.2) ? ` having ${builder.over(columns).predicate(0)}` : ''
  return builder.derive(columns, `from ${input.sql} group by ${sets}${having}`, rows)
}

export const pivot: Step = (builder, input) => {
  const { random } = builder
  const isHeading = ({ kind, samples }: Term) => samples.length > 0 && (kind === 'text' || kind === 'integer')
  const heading = random.sample(input.columns.filter(isHeading), 1)[0]
  if (!heading) return input
  const terms = [heading, random.pick(input.columns), ...builder.kept(input, random.integer(0, 2))]
  const source = builder.derive(terms, `from ${input.sql}`, input.rows)
  const [on, value, ...keys] = source.columns as [Term, Term, ...Term[]]
  const cell = random.pick([
    term(`count(${value.sql})`, 'integer', input.rows),
    drawnFrom(value, `max(${value.sql})`),
    ...(isSummable(value, input.rows) ? [term(`sum(${value.sql})`, value.kind, value.magnitude * input.rows)] : []),
  ])
  const headings = random.sample([...new Set(heading.samples)], 3)
  const cells = headings.map(() => ({ ...cell, sql: builder.name('c') }))
  const values = `${on.sql} in (${headings.map((each, i) => `${each} as ${cells[i]!.sql}`).join(', ')})`
  const pivoted = random.chance(0.5)
    ? `(from ${source.sql} pivot (${cell.sql} for ${values}))`
    : `(pivot ${source.sql} on ${values} using ${cell.sql})`
  return { sql: `${pivoted} as ${builder.name('r')}`, columns: [...keys, ...cells], rows: Math.max(1, input.rows) }
}
