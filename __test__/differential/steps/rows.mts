// Steps that keep, compute or multiply the rows of one input.

import { range } from '../../../benchmark/support/random.mjs'
import type { Step } from '../builder.mjs'
import { drawnFrom, list, term } from '../model.mjs'

export const filter: Step = (builder, input) => {
  const rest = `from ${input.sql} where ${builder.visible(input).predicate()}`
  return builder.derive(builder.kept(input), rest, input.rows)
}

export const project: Step = (builder, input) => {
  const from = builder.visible(input)
  const values = range(0, 3).map(() => from.value())
  return builder.derive(values, `from ${input.sql}`, input.rows)
}

/** `* EXCLUDE` and `* REPLACE`, with FROM first. */
export const star: Step = (builder, input) => {
  const named = builder.derive(builder.kept(input, 5), `from ${input.sql}`, input.rows)
  const [replaced, excluded, ...rest] = builder.random.sample(named.columns, 5)
  if (!excluded) return named
  const value = builder.over(rest.length > 0 ? rest : [excluded]).value()
  const changes = `exclude (${excluded.sql}) replace (${value.sql} as ${replaced!.sql})`
  const sql = `(from ${named.sql} select * ${changes}) as ${builder.name('r')}`
  return { sql, rows: input.rows, columns: [{ ...value, sql: replaced!.sql }, ...rest] }
}

export const distinct: Step = (builder, input) =>
  builder.derive(builder.kept(input, builder.random.integer(1, 3)), `from ${input.sql}`, input.rows, 'distinct ')

/** Sorted by every column, so that it does not matter which of two tied rows is kept. */
export const distinctOn: Step = (builder, input) => {
  const columns = builder.kept(input)
  const on = `distinct on (${list(columns.slice(0, builder.random.integer(1, 2)))}) `
  return builder.derive(
    columns,
    `from ${input.sql} order by ${builder.over(columns).sortKeys(columns)}`,
    input.rows,
    on,
  )
}

/** Sorted by every column too. */
export const limit: Step = (builder, input) => {
  const { random } = builder
  const columns = builder.kept(input, random.integer(1, 4))
  const count = random.chance(0.03) ? 0 : random.pick([1, 3, 10, Math.ceil(input.rows / 100), input.rows >> 1, 100_000])
  const offset = random.pick([0, 0, 0, 1, 3, input.rows >> 3])
  const rest = `from ${input.sql} order by ${builder.over(columns).sortKeys(columns)} limit ${count} offset ${offset}`
  return builder.derive(columns, rest, Math.min(count, input.rows))
}

export const unnest: Step = (builder, input) => {
  const { random } = builder
  const from = builder.over(input.columns)
  const column = input.columns.find(({ kind }) => kind === 'list')
  const lists = column ?? term(from.fill('[$modest_integer, $small]').sql, 'list', 2)
  const rows = input.rows * Math.max(1, lists.magnitude)
  if (rows > builder.mostRows) return input
  const kept = builder.kept(input, 3).map((each) => drawnFrom(each))
  const element = (sql: string) => ({ ...term(sql, 'integer', 2e6), samples: ['0', '1', '2'] })
  if (random.chance(0.4)) return builder.derive([...kept, element(`unnest(${lists.sql})`)], `from ${input.sql}`, rows)
  const name = builder.name('c')
  const source = `unnest(${lists.sql}) as ${builder.name('u')}(${name})`
  const joined = random.chance(0.5) ? `cross join ${source}` : `left join ${source} on true`
  return builder.derive([...kept, element(name)], `from ${input.sql} ${joined}`, rows)
}
