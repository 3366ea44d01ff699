// One random graph through a few cycles. After each, every table has to equal both the batch engine's answer on its
// inputs, and what its listener has been told.

import assert from 'node:assert/strict'
import { Context } from 'dunnart'
import { listen, type LiveTable, snapshot, type TableUpdate, UpdateGraph } from 'dunnart/live'
import { Random } from '../../benchmark/support/random.mjs'
import { randomSources, type Row } from './sources.mjs'
import { type Derivation, type Note, STEPS } from './steps.mjs'

export interface Round {
  seed: number
  /** About the most rows that a source gets in a cycle. */
  size: number
  steps: number
  cycles: number
}

/** A copy of a table that is made of its updates alone. */
class Replica {
  readonly #rows = new Map<string, Row>()
  #failure?: Error
  #updates = 0

  constructor(table: LiveTable) {
    const onError = (error: Error) => (this.#failure = error)
    listen(table, (update, isReplay) => this.#apply(update, isReplay), { doReplay: true, onError })
  }

  /** Is called once after each cycle. */
  rows(): Row[] {
    if (this.#failure) throw this.#failure
    assert.ok(this.#updates <= 1, 'a cycle brings at most one update')
    this.#updates = 0
    return [...this.#rows.keys()].toSorted().map((key) => this.#rows.get(key)!)
  }

  #apply(update: TableUpdate, isReplay: boolean): void {
    const [removed, added, modified] = (['removed', 'added', 'modified'] as const).map((part) => {
      const rows = update.rows(part).toArray()
      return update.rowKeys(part).map((key, at) => [key, rows[at]!] as const)
    })
    if (!isReplay) this.#updates++
    assert.ok(isReplay || removed!.length + added!.length + modified!.length > 0, 'an update has changes')
    for (const [key, row] of removed!) {
      assert.deepEqual(row, this.#rows.get(key), 'a removed row is as it was')
      this.#rows.delete(key)
    }
    const [before, { modifiedColumns }] = [update.rows('modifiedPrev').toArray(), update]
    for (const [at, [key, row]] of modified!.entries()) {
      assert.deepEqual(before[at], this.#rows.get(key), 'the old values of a modified row are as they were')
      const changes = Object.fromEntries(modifiedColumns.map((name) => [name, row[name]]))
      assert.deepEqual({ ...before[at], ...changes }, row, 'modifiedColumns names every column that differs')
      this.#rows.set(key, row)
    }
    for (const [key, row] of added!) {
      assert.ok(!this.#rows.has(key), 'an added row is new')
      this.#rows.set(key, row)
    }
  }
}

/** Means and deviations may differ in their last bits. */
function rounded(rows: Row[], expected: Row[]): Row[] {
  const near = (name: string, value: unknown, other: unknown) =>
    /^(Avg|Std|Sum)V$/.test(name) && value !== null && other !== null && Math.abs(Number(value) - Number(other)) < 1e-6
  const adjusted = (row: Row, other: Row = {}) =>
    Object.entries(row).map(([name, value]) => [
      name,
      value === other[name] || near(name, value, other[name]) ? other[name] : value,
    ])
  return rows.map((row, at) => Object.fromEntries(adjusted(row, expected[at])))
}

/** Rows of one key keep their order. */
function byKeys(rows: Row[], keys: string[]): Row[] {
  const keyed = rows.map((row) => [JSON.stringify(keys.map((key) => row[key])), row] as const)
  return keyed.toSorted(([a], [b]) => Number(a > b) - Number(a < b)).map(([, row]) => row)
}

async function compare(context: Context, { table, inputs, sql, placedBy = [] }: Derivation, rows: Row[]) {
  const frozen = await snapshot({ l: inputs[0]!, r: inputs.at(-1)! })
  for (const [name, stream] of Object.entries(frozen)) {
    context.register(`${name}_rows`, stream)
    context.register(name, context.sql(`select *, row_number() over () as p from ${name}_rows`))
  }
  const answer = await context.sql(sql).collect()
  assert.deepEqual(table.schema, answer.schema)
  const hasNoPast = inputs.every(({ kind }) => kind === 'static' || kind === 'appendOnly')
  const [actual, expected] = [rows, answer.toArray()].map((each) => byKeys(each, hasNoPast ? [] : placedBy))
  assert.deepEqual(rounded(actual!, expected!), expected)
}

/** Rejects at the first difference. Gives the number of rows that were compared. */
export async function playRound({ seed, size, steps, cycles }: Round): Promise<number> {
  const random = new Random(seed)
  const testing = { [Symbol.for('dunnart.testing')]: random.chance(0.3) ? { batchRows: 1 + (size >> 1) } : {} }
  await using context = new Context({ threads: random.pick([1, 2, 7]), ...testing })
  const graph = new UpdateGraph({ manual: true, context })
  const sources = await randomSources(graph, random, size)
  const usable = sources.map(({ table }) => table)
  const derivations: Derivation[] = []
  const replicas = new Map(usable.map((table) => [table, new Replica(table)]))
  const note: Note = (derivation) => {
    derivations.push(derivation)
    replicas.set(derivation.table, new Replica(derivation.table))
    return derivation.table
  }
  const described = (table: LiveTable): string => {
    const made = derivations.find((derivation) => derivation.table === table)
    if (!made) return sources.find((source) => source.table === table)!.label
    return `${made.label} of [${made.inputs.map(described).join('; ')}]`
  }

  // Some tables are made after their inputs have rows, and a past.
  const births = Array.from({ length: steps }, () => (random.chance(0.7) ? 0 : random.integer(1, cycles - 1)))
  let compared = 0
  for (let cycle = 0; cycle < cycles; cycle++) {
    for (let count = births.filter((birth) => birth === cycle).length; count > 0; count--) {
      usable.push(random.pick(STEPS)(note, random, random.pick(usable.slice(-4)), random.pick(usable)))
    }
    const fed = sources.map((source) => source.feed())
    await graph.step()
    for (const [at, [table, replica]] of [...replicas].entries()) {
      try {
        const rows = await table.toArray()
        if (at < sources.length) assert.deepEqual(rows, fed[at])
        else await compare(context, derivations[at - sources.length]!, rows)
        assert.deepEqual(replica.rows(), rows, 'the updates add up to the table')
        compared += rows.length
      } catch (cause) {
        throw new Error(`seed ${seed}, size ${size}, cycle ${cycle}: ${described(table)}`, { cause })
      }
    }
  }
  return compared
}
