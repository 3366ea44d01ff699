// Random queries whose answers SQL fixes, apart from the order of rows and the last digits of floats.

import { type Random, range } from '../../benchmark/support/random.mjs'
import { statistic } from './aggregates.mjs'
import { Builder, type Step } from './builder.mjs'
import { FALLIBLE, INEXACT } from './calls.mjs'
import { isSummable, type Query, type Relation, term } from './model.mjs'
import { group, groupingSets, pivot } from './steps/groups.mjs'
import { asOf, join, lateral } from './steps/joins.mjs'
import { distinct, distinctOn, filter, limit, project, star, unnest } from './steps/rows.mjs'
import { combine, recursive, share } from './steps/sets.mjs'
import { subquery } from './steps/subqueries.mjs'
import { ordered, peerWindow, window } from './steps/windows.mjs'

const WEIGHTS: [number, Step[]][] = [
  [7, [join]],
  [6, [window]],
  [5, [subquery]],
  [4, [group, filter, project]],
  [2, [groupingSets, combine, lateral, limit]],
  [1, [distinct, distinctOn, share, recursive, pivot, unnest, asOf, star]],
]
const STEPS = WEIGHTS.flatMap(([weight, steps]) => range(1, weight).flatMap(() => steps))

export interface Bounds {
  /** No step of a query makes many more rows than this. */
  mostRows: number
  /** Results that may be larger are summed up in SQL before they are compared. */
  mostRowsFetched: number
}

export function randomQuery(random: Random, tables: Relation[], { mostRows, mostRowsFetched }: Bounds): Query {
  const builder = new Builder(random, tables, STEPS, mostRows)
  const input = builder.relation(random.pick([1, 1, 2, 2, 2, 3]))
  if (input.rows > mostRowsFetched) return random.pick([summary, summary, summary, statistics])(builder, input)
  const ending = random.chance(0.75) ? rows : random.pick([summary, statistics, inexact, fallible, fallible])
  return ending(builder, input)
}

type Ending = (builder: Builder, input: Relation) => Query

const rows: Ending = (builder, input) => {
  const { random } = builder
  const { sql, columns } = builder.select(builder.kept(input, 7), `from ${input.sql}`)
  if (random.chance(0.7)) return { sql }
  const keys = random.sample(columns, random.integer(1, 3))
  return { sql: `${sql} order by ${builder.over(keys).sortKeys(keys)}`, orderBy: keys.map((key) => key.sql) }
}

/** A few rows that change if any row of the input does. */
const summary: Ending = (builder, input) => {
  const figures = builder.kept(input).flatMap((column) => {
    const functions = ['count', ...(isSummable(column, input.rows) ? ['sum'] : ['min', 'max'])]
    const calls = functions.map((name) => `${name}(${column.sql})`)
    return column.kind === 'text' || column.kind === 'list' ? [...calls, `sum(length(${column.sql}))`] : calls
  })
  return grouped(builder, input, ['count(*)', ...figures])
}

const statistics: Ending = (builder, input) => {
  const figures = range(1, 3).map(() => statistic(builder.over(input.columns)).sql)
  return { ...grouped(builder, input, figures), noise: NOISE }
}

/** What is left of a statistic that should be zero. */
const NOISE = 1e-7

function grouped(builder: Builder, input: Relation, figures: string[]): Query {
  const keys = range(1, builder.random.integer(0, 2))
  const splits = keys.map(() => builder.over(input.columns).predicate(0))
  const groups = keys.length > 0 ? ` group by ${keys.join(', ')}` : ''
  return { sql: `select ${[...splits, ...figures].join(', ')} from ${input.sql}${groups}` }
}

const inexact: Ending = (builder, input) => {
  const { random } = builder
  const from = builder.over(input.columns)
  const values = range(1, 2).map(
    random.pick([
      () => from.fill(random.pick(INEXACT)).sql,
      () => `${statistic(from).sql} over (${peerWindow(from)})`,
      () => `${statistic(from).sql} over (${peerWindow(from)})`,
      () => `${random.pick(['percent_rank', 'cume_dist'])}() over (${ordered(from)})`,
    ]),
  )
  const terms = [...builder.kept(input, 2), ...values.map((sql) => term(sql, 'float'))]
  return { sql: builder.select(terms, `from ${input.sql}`).sql, noise: NOISE }
}

const fallible: Ending = (builder, input) => {
  const { sql } = builder.over(input.columns).fill(builder.random.pick(FALLIBLE))
  return { sql: `select ${sql} from ${input.sql}`, mayFail: true }
}
