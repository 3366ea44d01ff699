// Joins of every kind: on keys, on ranges, on anything, as of a time, and lateral.

import type { Builder, Step } from '../builder.mjs'
import { COMPARISONS } from '../expressions.mjs'
import { drawnFrom, type Relation, type Term } from '../model.mjs'
import { dependent } from './subqueries.mjs'

type Pair = readonly [Term, Term]

const comparablePairs = (left: Relation, right: Relation): Pair[] =>
  left.columns.flatMap((a) => right.columns.filter((b) => a.kind === b.kind).map((b) => [a, b] as const))

/** A condition between two relations that not too many pairs of rows can meet, if one is found. */
export function match(builder: Builder, left: Relation, right: Relation) {
  const { random, mostRows } = builder
  const pairs = comparablePairs(left, right)
  const size = ([a, b]: Pair) =>
    Math.min(left.rows * Math.min(b.repeats, right.rows), right.rows * Math.min(a.repeats, left.rows))
  const keys = pairs.filter((pair) => size(pair) <= mostRows)
  if (keys.length === 0) return undefined

  // Keys that are known to share a value keep results from being empty.
  const overlapping = keys.filter(([a, b]) => a.samples.some((sample) => b.samples.includes(sample)))
  const likely = () => random.pick(overlapping.length > 0 && random.chance(0.9) ? overlapping : keys)
  const key = likely()
  const compare = ([a, b]: Pair, operators: string[]) => `(${a.sql} ${random.pick(operators)} ${b.sql})`
  const inequality = () => compare(random.pick(pairs), ['<', '<=', '>', '>='])
  const both = builder.over([...left.columns, ...right.columns])
  const isLoose = left.rows * right.rows <= mostRows && random.chance(overlapping.length > 0 ? 0.3 : 0.8)
  const loose = () =>
    random.pick([
      () => compare(key, [...COMPARISONS, 'is not distinct from']),
      () => `${inequality()} and ${inequality()}`,
      () => `(${key[0].sql} between ${key[1].sql} and ${builder.over(right.columns).partner(key[1], 0.8).sql})`,
      () => `(${compare(key, ['='])} or ${compare(likely(), ['=', '<'])})`,
    ])()
  const conditions = [isLoose ? loose() : compare(key, ['='])]
  if (random.chance(0.15)) conditions.push(compare(likely(), ['=', '=', 'is not distinct from']))
  if (random.chance(0.2)) conditions.push(compare(random.pick(pairs), ['<>', '<>', '<', '>=']))
  if (random.chance(0.15)) conditions.push(both.predicate(1))
  return {
    key,
    condition: conditions.join(' and '),
    pairs: isLoose ? left.rows * right.rows : size(key),
    perLeftRow: isLoose ? right.rows : Math.min(key[1].repeats, right.rows),
    perRightRow: isLoose ? left.rows : Math.min(key[0].repeats, left.rows),
  }
}

export function joined(builder: Builder, left: Relation, right: Relation): Relation {
  const found = match(builder, left, right)
  if (!found) return left
  const kind = builder.random.pick(['inner', 'inner', 'left', 'left', 'right', 'full', 'semi', 'anti'])
  const sql = `${left.sql} ${kind} join ${right.sql} on ${found.condition}`
  if (kind === 'semi' || kind === 'anti') return { ...left, sql }
  const repeated = ({ columns }: Relation, times: number) =>
    columns.map((column) => ({ ...column, repeats: column.repeats * Math.max(1, times) || 0 }))
  const columns = [...repeated(left, found.perLeftRow), ...repeated(right, found.perRightRow)]
  const unmatched =
    (kind === 'left' || kind === 'full' ? left.rows : 0) + (kind === 'right' || kind === 'full' ? right.rows : 0)
  return { sql, columns, rows: found.pairs + unmatched }
}

export const join: Step = (builder, left, depth) => joined(builder, left, builder.other(depth))

/** No two times on the right are equal, as engines break such ties differently. */
export const asOf: Step = (builder, left, depth) => {
  const { random } = builder
  if (builder.outer.length > 0) return left
  const right = builder.other(depth)
  const pairs = comparablePairs(left, right).filter(([{ kind }]) => kind !== 'list' && kind !== 'boolean')
  const times = pairs.filter(([, time]) => time.repeats <= 1 && time.kind !== 'text')
  if (times.length === 0) return left
  const compare = ([a, b]: Pair, operator: string) => `${a.sql} ${operator} ${b.sql}`
  const conditions = [
    ...random.sample(pairs, random.integer(0, 1)).map((pair) => compare(pair, '=')),
    compare(random.pick(times), random.pick(['<', '<=', '>', '>='])),
  ]
  const sql = `${left.sql} asof ${random.pick(['', 'left '])}join ${right.sql} on ${conditions.join(' and ')}`
  return { sql, rows: left.rows, columns: [...left.columns, ...right.columns.map((column) => drawnFrom(column))] }
}

export const lateral: Step = (builder, input, depth) => {
  const left = builder.simple(input)
  const right = dependent(builder, left, depth)
  if (!right) return left
  const joining = builder.random.pick([`cross join lateral ${right.sql}`, `left join lateral ${right.sql} on true`])
  const columns = [...builder.kept(left, 2), ...builder.kept(right, 3)].map((column) => drawnFrom(column))
  return builder.derive(columns, `from ${left.sql} ${joining}`, left.rows * Math.max(1, right.rows))
}
