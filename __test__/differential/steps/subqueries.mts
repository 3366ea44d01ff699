// Subqueries in expressions, correlated by their WHERE or at any depth.

import { anyAggregate } from '../aggregates.mjs'
import type { Builder, Step } from '../builder.mjs'
import { COMPARISONS } from '../expressions.mjs'
import { drawnFrom, type Relation, type Term, term } from '../model.mjs'
import { match } from './joins.mjs'

/** Rows that depend on the row of `outer`, with more steps above the correlation. There are none if too many rows ask. */
export function dependent(builder: Builder, outer: Relation, depth: number): Relation | undefined {
  if (outer.rows * 8 > builder.mostRows) return undefined
  const inner = builder.correlated(outer, () => builder.other(depth))
  const condition =
    match(builder, outer, inner)?.condition ?? builder.over([...outer.columns, ...inner.columns]).predicate(1)
  return builder.correlated(outer, () => {
    const matching = builder.derive(builder.kept(inner), `from ${inner.sql} where ${condition}`, inner.rows)
    return builder.simple(builder.random.chance(0.8) ? builder.step(matching, 0) : matching)
  })
}

export const subquery: Step = (builder, outer, depth) => {
  const { random } = builder
  const deep = random.chance(0.35) ? dependent(builder, outer, depth) : undefined
  const inner = deep ?? builder.other(depth)
  const found = match(builder, outer, inner)
  const whole = `from ${inner.sql}`
  const matching = deep || !found ? whole : `${whole} where ${found.condition}`
  const [inside, around] = [builder.over(inner.columns), builder.over(outer.columns)]
  const c = random.pick(inner.columns)
  const [a, b] = found?.key ?? [around.partner(c, 1), c]
  const not = random.pick(['', 'not '])

  const test = (sql: string) => term(`(${sql})`, 'boolean')
  const scalar = (value: Term, rest: string) => {
    const result = drawnFrom(value, `(select ${value.sql} ${rest})`)
    return random.chance(0.5) ? result : test(`${around.partner(result).sql} ${random.pick(COMPARISONS)} ${result.sql}`)
  }
  const quantified = (left: Term, right: Term, rest: string) =>
    test(`${left.sql} ${random.pick(COMPARISONS)} ${random.pick(['any', 'all'])} (select ${right.sql} ${rest})`)
  // DuckDB compares every pair of rows for a quantifier.
  const isSmall = outer.rows * inner.rows <= 100 * builder.mostRows
  const value = random.pick([
    () => test(`${not}exists (select 1 ${matching})`),
    () => test(`${not}exists (select 1 ${matching})`),
    () => test(`${a.sql} ${not}in (select ${b.sql} ${whole})`),
    () => test(`${around.partner(c, 0.7).sql} ${not}in (select ${c.sql} ${matching})`),
    () =>
      isSmall ? quantified(a, b, random.pick([whole, matching])) : scalar(anyAggregate(inside, inner.rows), whole),
    () => scalar(anyAggregate(inside, inner.rows), matching),
    () => scalar(anyAggregate(inside, inner.rows), random.pick([whole, matching])),
    () => scalar(c, `${matching} order by ${inside.sortKeys([...builder.kept(inner, 1), c])} limit 1`),
  ])()
  if (value.kind !== 'boolean' || random.chance(0.4)) {
    return builder.derive([...builder.kept(outer, 3), value], `from ${outer.sql}`, outer.rows)
  }
  const predicate = random.chance(0.25) ? `${value.sql} or ${around.predicate(0)}` : value.sql
  return builder.derive(builder.kept(outer), `from ${outer.sql} where ${predicate}`, outer.rows)
}
