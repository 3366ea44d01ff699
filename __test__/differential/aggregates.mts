// Random aggregate calls, for groups and for windows.

import type { Expressions } from './expressions.mjs'
import { drawnFrom, isSummable, type Term, term } from './model.mjs'

/** More rows than this are not gathered into one list or text. */
export const MOST_ROWS_GATHERED = 100

const filterClause = (from: Expressions) => (from.random.chance(0.15) ? ` filter (where ${from.predicate(0)})` : '')

/** An exact aggregate of at most `rows` rows, to which their order is nothing. */
export function aggregate(from: Expressions, rows: number): Term {
  const { random } = from
  const a = from.value(1)
  const distinct = random.chance(0.2) ? 'distinct ' : ''
  const extreme = () => drawnFrom(a, `${random.pick(['min', 'max'])}(${a.sql})`)
  const total = () => (isSummable(a, rows) ? term(`sum(${distinct}${a.sql})`, a.kind, a.magnitude * rows) : extreme())
  const rare = () =>
    random.pick([
      () => term(`${random.pick(['bool_and', 'bool_or'])}(${from.predicate(0)})`, 'boolean'),
      () => term(`count_if(${from.predicate(0)})`, 'integer', rows),
      () => term(from.fill('«bit_and¦bit_or¦bit_xor»($modest_integer)').sql, 'integer', 2 ** 21),
      () => drawnFrom(a, `quantile_disc(${a.sql}, ${random.pick([0, 0.25, 0.5, 0.75, 1])})`),
      () => {
        const unique = from.columns.find(({ repeats }) => repeats <= 1)
        return unique ? drawnFrom(a, `${random.pick(['arg_min', 'arg_max'])}(${a.sql}, ${unique.sql})`) : extreme()
      },
    ])()
  const call = random.pick([
    () => term('count(*)', 'integer', rows),
    () => term(`count(${distinct}${a.sql})`, 'integer', rows),
    extreme,
    total,
    total,
    rare,
  ])()
  return { ...call, sql: call.sql + filterClause(from) }
}

/** An exact aggregate with an ORDER BY. Its argument is the last key, so rows that tie are alike. */
export function orderedAggregate(from: Expressions, rows: number): Term {
  const { random } = from
  const call = (name: string, argument: Term, rest = '') => {
    const isDistinct = random.chance(0.2)
    const keys = from.sortKeys([...random.sample(from.columns, isDistinct ? 0 : random.integer(0, 2)), argument])
    return `${name}(${isDistinct ? 'distinct ' : ''}${argument.sql}${rest} order by ${keys})${filterClause(from)}`
  }
  const a = random.pick(from.columns)
  if (rows > MOST_ROWS_GATHERED || random.chance(0.4)) {
    return drawnFrom(a, call(random.pick(['first', 'last', 'any_value']), a))
  }
  if (a.kind === 'integer') return term(call('list', term(`cast(${a.sql} % 1000 as integer)`, a.kind)), 'list', rows)
  // Text would tell 0.0 from -0.0, which sort as equals.
  if (a.kind === 'float') return drawnFrom(a, call('first', a))
  return term(call('string_agg', term(`cast(${a.sql} as varchar)`, 'text'), ", '|'"), 'text')
}

export const anyAggregate = (from: Expressions, rows: number) =>
  (from.random.chance(0.15) ? orderedAggregate : aggregate)(from, rows)

const STATISTICS = [
  'avg(«¦distinct »«$modest_integer¦$modest_decimal¦$modest_float»)',
  'avg(«$modest_integer¦$modest_decimal¦$modest_float»)',
  '«var_samp¦var_pop¦stddev_samp¦stddev_pop»($small * $small)',
  '«covar_samp¦covar_pop¦corr¦regr_slope¦regr_intercept¦regr_avgx¦regr_sxy»($small, $small)',
  'median(«$modest_integer¦$modest_decimal»)',
  'quantile_cont($modest_integer, «0.1¦0.5¦0.95»)',
]

/** An aggregate whose last digits depend on the order of the rows, so that nothing more may be computed from it. */
export const statistic = (from: Expressions) =>
  term(from.fill(from.random.pick(STATISTICS)).sql + filterClause(from), 'float')
