// Tables that are fed at random, each beside a plain array of the rows that it should have.

import type { LiveTable, UpdateGraph } from 'dunnart/live'
import { type Random, range } from '../../benchmark/support/random.mjs'

export type Row = Record<string, unknown>

/** Every table that an operator is given has these columns. */
export const SCHEMA = { K: 'VARCHAR', G: 'INTEGER', T: 'BIGINT', V: 'DOUBLE' }

export interface Source {
  label: string
  table: LiveTable
  /** Queues the changes of one cycle, and gives the rows after it. */
  feed(): Row[]
}

/** `size` is about the most rows that a cycle brings. */
function rowMaker(random: Random, size: number): () => Row {
  const keys = ['', 'a', 'b', 'né', 'a key that is longer than a word', ...range(1, size >> 4).map(String)]
  const orNull = (value: unknown) => (random.chance(0.1) ? null : value)
  return () => ({
    K: orNull(random.pick(keys)),
    G: orNull(random.integer(-1, 3)),
    T: orNull(random.integer(0, size) * (random.chance(0.05) ? 2 ** 33 : 1)),
    V: orNull(random.integer(-40, 40) / 4),
  })
}

const countOf = (random: Random, size: number) => (random.chance(0.2) ? 0 : random.integer(1, size))

function appended(graph: UpdateGraph, random: Random, size: number): Source {
  const [makeRow, ring] = [rowMaker(random, size), random.integer(1, 2 * size)]
  const type = random.pick(['append', 'append', 'blink', { ring }] as const)
  const input = graph.inputTable(SCHEMA, { type })
  let rows: Row[] = []
  return {
    label: `inputTable(${JSON.stringify(type)})`,
    table: type === 'blink' ? input.removeBlink() : input,
    feed() {
      const batches = range(1, random.integer(1, 2)).map(() => range(1, countOf(random, size)).map(makeRow))
      for (const batch of batches) input.add(batch)
      rows = [...(type === 'blink' ? [] : rows), ...batches.flat()]
      return (rows = typeof type === 'object' ? rows.slice(-ring) : rows)
    },
  }
}

function keyed(graph: UpdateGraph, random: Random, size: number): Source {
  const makeRow = rowMaker(random, size)
  const input = graph.keyedTable({ Id: 'INTEGER', ...SCHEMA }, 'Id')
  const rows = new Map<number, Row>()
  let lastId = 0
  return {
    label: 'keyedTable',
    table: input.view(Object.keys(SCHEMA)),
    feed() {
      const gone = random.chance(0.1) ? [...rows.keys()] : random.sample([...rows.keys()], countOf(random, size >> 1))
      for (const id of gone) rows.delete(id)
      input.delete(gone.map((Id) => ({ Id })))
      // Some cycles change one column alone, which spares the operators that do not read it.
      const columns = random.sample(Object.keys(SCHEMA), random.pick([1, 1, 4]))
      const changed = random.sample([...rows], countOf(random, size)).map(([id, row]): [number, Row] => {
        const other = makeRow()
        return [id, { ...row, ...Object.fromEntries(columns.map((name) => [name, other[name]])) }]
      })
      const added = range(1, countOf(random, size)).map((): [number, Row] => [++lastId, makeRow()])
      const upserts = [...changed, ...added]
      for (const [id, row] of upserts) rows.set(id, row)
      input.upsert(upserts.map(([Id, row]) => ({ Id, ...row })))
      return [...rows.values()]
    },
  }
}

async function fixed(graph: UpdateGraph, random: Random, size: number): Promise<Source> {
  const rows = range(1, countOf(random, 2 * size)).map(rowMaker(random, size))
  const table = await graph.fromStream(graph.context.fromRows(rows, { schema: SCHEMA }))
  return { label: 'static', table, feed: () => rows }
}

export async function randomSources(graph: UpdateGraph, random: Random, size: number): Promise<Source[]> {
  const makers = [keyed, appended, random.pick([keyed, appended, fixed])]
  const sources = []
  for (const make of makers) sources.push(await make(graph, random, size))
  return sources
}
