// Random chains of the steps that read or keep an order, with the answers of a model that does each step in full.

import { Random, range } from '../../benchmark/support/random.mjs'
import type { Case } from './case.mjs'
import { objectsOf, TABLES } from './tables.mjs'

type Value = number | null
type Row = Record<string, Value>

class Model {
  rows = objectsOf(TABLES.grid!) as Row[]
  /** Besides `id`, which no step changes. */
  names = ['a', 'b', 'c']
  /** What each row's keys were at the last sort. */
  readonly #keys = new Map<Value, string>()

  constructor(readonly random: Random) {}

  sort(): string {
    const keys = this.random.sample(this.names, Math.min(this.names.length, this.random.integer(1, 2)))
    const [signs, missingFirst] = [keys.map(() => this.random.pick([1, -1])), this.random.chance(0.3)]
    const ranks = (row: Row) =>
      keys.map((key, at) => (row[key] === null ? (missingFirst ? -1e9 : 1e9) : row[key]! * signs[at]!))
    this.rows = this.rows.toSorted(
      (x, y) =>
        ranks(x)
          .map((rank, at) => rank - ranks(y)[at]!)
          .find(Boolean) ?? 0,
    )
    for (const row of this.rows) this.#keys.set(row.id!, String(ranks(row)))
    const written = keys.map((key, at) => `[${key}]${signs[at]! < 0 ? ' descending' : ''}`)
    return `sort ${written.join(', ')}${missingFirst ? ' missing first' : ''}`
  }

  take(): string {
    const [by, groupOf] = this.#groups()
    const [count, fromEnd, withTies] = [
      this.random.integer(2, by ? 5 : 16),
      this.random.chance(0.5),
      this.random.chance(0.4),
    ]
    const isLevel = (x: Row, y: Row) => (withTies ? this.#keys.get(x.id!) === this.#keys.get(y.id!) : x === y)
    const taken = (row: Row) => (fromEnd ? groupOf(row).slice(-count) : groupOf(row).slice(0, count))
    this.rows = this.rows.filter((row) => taken(row).some((other) => isLevel(row, other)))
    return `${fromEnd ? 'take_last' : 'take'} ${count}${by}${withTies ? ' with ties' : ''}`
  }

  add(): string {
    const [[by, groupOf], source] = [this.#groups(), this.random.pick(this.names)]
    const [written, value] = this.random.pick<[string, (values: Value[], at: number) => Value]>([
      ['row_number()', (_, at) => at + 1],
      [`previous([${source}])`, (values, at) => values[at - 1] ?? null],
      [`latest([${source}])`, (values, at) => values.slice(0, at + 1).findLast((each) => each !== null) ?? null],
      [`last([${source}])`, (values) => values.at(-1)!],
      ['row_count()', (values) => values.length],
    ])
    const target = this.random.pick([...this.names, this.#unused()])
    const computed = (row: Row) =>
      value(
        groupOf(row).map((each) => each[source]!),
        groupOf(row).indexOf(row),
      )
    this.rows = this.rows.map((row) => ({ ...row, [target]: computed(row) }))
    this.names = [...new Set([...this.names, target])]
    return `add [${target}] as ${written}${by}`
  }

  keep(): string {
    const name = this.random.pick(this.names)
    const [written, values] = this.random.pick([
      [`matching(t, by [${name}] is [d])`, range(1, 5)],
      [`[${name}] in {0, 1, 3}`, [0, 1, 3]],
    ] as const)
    this.rows = this.rows.filter((row) => values.some((value) => value === row[name]))
    return `keep where ${written}`
  }

  rename(): string {
    const [old, renamed] = [this.random.pick(this.names), this.#unused()]
    this.rows = this.rows.map((row) => ({ ...row, [renamed]: row[old]! }))
    this.names = this.names.map((name) => (name === old ? renamed : name))
    return `rename [${renamed}] as [${old}]`
  }

  pick(): string {
    const dropped = this.names.length > 1 ? this.random.pick(this.names) : undefined
    this.names = this.names.filter((name) => name !== dropped)
    return dropped && this.random.chance(0.5) ? `pick all_but [${dropped}]` : `pick [id, ${this.names.join(', ')}]`
  }

  /** A name that is free, and may have been a key's. */
  #unused(): string {
    return [...'abcefhijklmn'].find((name) => !this.names.includes(name))!
  }

  #groups(): [clause: string, groupOf: (row: Row) => Row[]] {
    const { rows } = this
    if (this.random.chance(0.5)) return ['', () => rows]
    const key = this.random.pick(this.names)
    return [` by [${key}]`, (row) => rows.filter((other) => other[key] === row[key])]
  }
}

/** The table is in the order of `id` already, so this changes the answer only where a table has no order. */
export const FIRST_SORT = 'sort [id] then '

export function chain(seed: number): Case {
  const random = new Random(seed)
  const model = new Model(random)
  const verbs = ['sort', 'take', 'take', 'add', 'add', 'keep', 'rename', 'pick'] as const
  const steps = [model.sort(), ...range(1, random.integer(2, 6)).map(() => model[random.pick(verbs)]())]
  const answer = Object.fromEntries(['id', ...model.names].map((name) => [name, model.rows.map((row) => row[name])]))
  return { text: `grid then ${FIRST_SORT}${steps.join(' then ')}`, answer, order: 'sorted' }
}
