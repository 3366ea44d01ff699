// Window functions with every kind of frame, and QUALIFY.

import { range } from '../../../benchmark/support/random.mjs'
import { aggregate, MOST_ROWS_GATHERED } from '../aggregates.mjs'
import type { Step } from '../builder.mjs'
import type { Expressions } from '../expressions.mjs'
import { drawnFrom, isModest, list, type Term, term } from '../model.mjs'

const EXCLUSIONS = ['current row', 'group', 'ties', 'no others']

export const window: Step = (builder, input) => {
  const { random } = builder
  const { rows, key } = input
  const kept = builder.kept(input, random.integer(1, 4))
  const from = builder.over(kept)

  // Rows that tie in this order are alike in every column kept. A second such window could pair them up differently.
  const order = key ? [...random.sample(kept, random.integer(0, 1)), key] : random.sample(kept, kept.length)
  const total = `${partition(from)}order by ${from.sortKeys(order)}`
  const name = random.chance(0.2) ? builder.name('w') : undefined
  const over = (frame: string) => (name && !frame ? name : `(${name ?? total}${frame})`)
  const call = () => (random.chance(0.5) ? byPosition(from, rows, over) : byPeers(from, rows))

  const calls = range(1, random.integer(1, 3)).map(call)
  const qualify = random.pick([
    () => '',
    () => '',
    () => '',
    () => ` qualify ${builder.over([call()]).predicate(0)}`,
    () =>
      ` qualify ${random.pick(['row_number', 'rank', 'dense_rank'])}() over ${over('')} ${random.pick(['= 1', '<= 2', '< 4', '= 2'])}`,
  ])()
  return builder.derive(
    [...kept, ...calls],
    `from ${input.sql}${name ? ` window ${name} as (${total})` : ''}${qualify}`,
    rows,
  )
}

function partition(from: Expressions): string {
  const keys = range(1, from.random.pick([0, 1, 1, 1, 2])).map(() => from.value(1))
  return keys.length > 0 ? `partition by ${list(keys)} ` : ''
}

/** A call that counts rows, and so needs an order without ties. */
function byPosition(from: Expressions, rows: number, over: (frame: string) => string): Term {
  const { random } = from
  const a = from.value(1)
  const nulls = random.chance(0.25) ? ' ignore nulls' : ''
  const framed = (call: Term) => {
    const unit = random.pick(['rows', 'rows', 'rows', 'groups', undefined])
    return { ...call, sql: `${call.sql} over ${over(unit ? frame(from, unit, ['0', '1', '2', '5', '100']) : '')}` }
  }
  const shifted = () => {
    const fallback = from.constant(a)
    // DuckDB casts the default to the type of the value, which need not hold it.
    const isSafe = a.kind !== 'integer' && a.kind !== 'decimal'
    const rest = random.pick(['', ', 2', ', 0', ', -1', `, 1, ${isSafe ? fallback.sql : '0'}`])
    const sql = `${random.pick(['lag', 'lead'])}(${a.sql}${rest}${nulls}) over ${over('')}`
    return { ...drawnFrom(a, sql), magnitude: Math.max(a.magnitude, fallback.magnitude) }
  }
  return random.pick([
    () => ({ ...term(`row_number() over ${over('')}`, 'integer', rows), samples: ['1', '2', '3'] }),
    () => term(`ntile(${random.pick([1, 2, 3, 100])}) over ${over('')}`, 'integer', 100),
    shifted,
    shifted,
    () => framed(drawnFrom(a, `${random.pick(['first_value', 'last_value'])}(${a.sql}${nulls})`)),
    () => framed(drawnFrom(a, `nth_value(${a.sql}, ${random.integer(1, 3)}${nulls})`)),
    () => framed(aggregate(from, rows)),
    () => framed(aggregate(from, rows)),
    () =>
      framed(
        rows > MOST_ROWS_GATHERED ? aggregate(from, rows) : term(`list(${from.modest('integer').sql})`, 'list', rows),
      ),
  ])()
}

/** A call that treats rows that tie alike. */
function byPeers(from: Expressions, rows: number): Term {
  const { random } = from
  if (random.chance(0.75)) {
    const call = aggregate(from, rows)
    return { ...call, sql: `${call.sql} over (${peerWindow(from)})` }
  }
  const sql = `${random.pick(['rank', 'dense_rank'])}() over (${ordered(from)})`
  return { ...term(sql, 'integer', rows), samples: ['1', '2', '3'] }
}

export const ordered = (from: Expressions) =>
  `${partition(from)}order by ${from.sortKeys(from.random.sample(from.columns, from.random.integer(1, 2)))}`

/** What follows OVER, with a frame that never parts rows that tie. */
export function peerWindow(from: Expressions): string {
  const { random } = from
  const byDistance = () => {
    const key = random.pick(from.columns)
    const measured = (sql: string, distances: string[]) =>
      `${partition(from)}order by ${from.sortKeys([term(sql, key.kind)])}${frame(from, 'range', distances)}`
    if (key.kind === 'date' || key.kind === 'timestamp') {
      return measured(key.sql, ['interval 0 day', 'interval 1 day', 'interval 36 hour', 'interval 1 month'])
    }
    if (!isModest(key)) return ordered(from) + frame(from, 'range', [])
    if (key.kind === 'integer') return measured(`cast(${key.sql} as integer)`, ['0', '1', '3', '200'])
    return measured(key.sql, ['0', '0.25', '1', '2.5'])
  }
  return random.pick([
    () => partition(from).trim(),
    () => ordered(from),
    () => ordered(from) + frame(from, 'groups', ['0', '1', '2', '5']),
    byDistance,
    byDistance,
  ])()
}

function frame({ random }: Expressions, unit: string, distances: string[]): string {
  const near = (side: string) => (distances.length > 0 ? `${random.pick(distances)} ${side}` : 'current row')
  const bounds = ['unbounded preceding', near('preceding'), 'current row', near('following'), 'unbounded following']
  const start = random.pick([0, 0, 1, 1, 1, 2, 3])
  const end = random.integer(Math.max(1, start), 4)
  const last = end === 1 ? near('preceding') : end === 3 ? near('following') : bounds[end]
  const exclusion = random.chance(0.2) ? ` exclude ${random.pick(EXCLUSIONS)}` : ''
  return ` ${unit} between ${bounds[start]} and ${last}${exclusion}`
}
