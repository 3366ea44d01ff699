// Set operations, and WITH clauses: shared and recursive.

import type { Step } from '../builder.mjs'
import { drawnFrom, list, type Term, term } from '../model.mjs'
import { joined } from './joins.mjs'
import { filter } from './rows.mjs'

const OPERATORS = ['union all', 'union all', 'union', 'intersect', 'intersect all', 'except', 'except all']

export const combine: Step = (builder, left, depth) => {
  const { random } = builder
  const right = builder.other(depth)
  const operator = random.pick(OPERATORS)
  const firsts = builder.kept(left, operator.startsWith('intersect') ? random.pick([1, 1, 2]) : random.integer(1, 3))
  const from = builder.over(right.columns)
  const seconds = firsts.map(
    (first) =>
      right.columns.find(
        ({ kind, samples }) => kind === first.kind && samples.some((s) => first.samples.includes(s)),
      ) ?? from.partner(first, 0.8),
  )
  const columns = firsts.map((a, i) => ({ ...drawnFrom(a), magnitude: Math.max(a.magnitude, seconds[i]!.magnitude) }))
  const rest = `from ${left.sql} ${operator} select ${list(seconds)} from ${right.sql}`
  return builder.derive(columns, rest, left.rows + right.rows)
}

/** A WITH clause that is read twice. */
export const share: Step = (builder, input) => {
  const { random } = builder
  const { sql, columns } = builder.select(builder.kept(input), `from ${input.sql}`)
  const shared = { sql: builder.name('w'), columns, rows: input.rows }
  const read = () => (random.chance(0.5) ? filter(builder, builder.aliased(shared), 0) : builder.aliased(shared))
  const both = joined(builder, read(), read())
  const body = builder.derive(builder.kept(both), `from ${both.sql}`, both.rows)
  const hint = random.pick(['', '', 'materialized ', 'not materialized '])
  return { ...body, sql: `(with ${shared.sql} as ${hint}(${sql}) ${body.sql.slice(1)}` }
}

/** A walk from each row, along the edges of a table. It ends after a few rounds, or once it finds nothing new. */
export const recursive: Step = (builder, input) => {
  const { random } = builder
  // The seed may read outer columns, which a recursive query must not.
  if (builder.outer.length > 0) return input
  const [name, node, round, carried] = ['w', 'c', 'c', 'c'].map((prefix) => builder.name(prefix))
  const nodes = random.pick([3, 7, 31])
  const nodeOf = (columns: Term[]) => `cast(${builder.over(columns).ofKind('integer').sql} % ${nodes} as integer)`
  const payload = random.pick(input.columns)
  const seed = `select ${nodeOf(input.columns)}, 0, ${payload.sql} from ${input.sql}`

  const edges = builder.relation(0)
  const rounds = random.integer(1, 3)
  const isDistinct = random.chance(0.5)
  const fanned = isDistinct ? input.rows * 2 * nodes * 4 : 4 * input.rows * Math.max(1, edges.rows) ** rounds
  const hasEdges =
    Math.max(fanned, input.rows * edges.rows) <= 20 * builder.mostRows && (isDistinct || fanned <= builder.mostRows)
  const next = hasEdges ? nodeOf(edges.columns) : `(${node} * 2 + 1) % ${nodes}`
  const source = hasEdges
    ? `${name} ${random.pick(['', 'left '])}join ${edges.sql} on ${node} = ${nodeOf(edges.columns)}`
    : name
  const isEndless = isDistinct && random.chance(0.5)
  const step = isEndless
    ? `select ${next}, 1, ${carried} from ${source}`
    : `select ${next}, ${round} + 1, ${carried} from ${source} where ${round} < ${rounds}`

  const rows = hasEdges || isEndless ? fanned : input.rows * (rounds + 1)
  if (rows > 20 * builder.mostRows) return input
  const samples = ['0', '1', '2']
  const columns = [
    { ...term(node!, 'integer', nodes), samples },
    { ...term(round!, 'integer', rounds), samples },
    drawnFrom(payload, carried),
  ]
  const definition = `${name}(${list(columns)}) as (${seed} union ${isDistinct ? '' : 'all '}${step})`
  return {
    sql: `(with recursive ${definition} select ${list(columns)} from ${name}) as ${builder.name('r')}`,
    columns,
    rows,
  }
}
