// The tables of the corpus. Each has missing values, and `odd` has every character that some language has to escape.

import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Context, DataStream } from 'dunnart'

export interface Fixture {
  schema: Record<string, string>
  rows: unknown[][]
}

const _ = null

export const TABLES: Record<string, Fixture> = {
  t: {
    schema: { d: 'INTEGER', g: 'VARCHAR', v: 'INTEGER' },
    rows: [
      [1, 'b', 4],
      [2, 'a', _],
      [3, 'b', 4],
      [4, 'a', 9],
      [5, _, 1],
    ],
  },
  more: {
    schema: { v: 'DOUBLE', d: 'INTEGER', g: 'VARCHAR' },
    rows: [
      [0.5, 6, 'c'],
      [4, 1, 'b'],
    ],
  },
  labels: {
    schema: { g: 'VARCHAR', label: 'VARCHAR' },
    rows: [
      ['a', 'one'],
      ['c', 'three'],
      [_, 'none'],
      ['a', 'again'],
    ],
  },
  codes: {
    schema: { score: 'INTEGER', letter: 'VARCHAR', code: 'VARCHAR' },
    rows: [
      [4, 'b', 'x'],
      [9, 'b', 'y'],
      [_, 'a', 'z'],
    ],
  },
  'depot.stock': {
    schema: {
      item: 'VARCHAR',
      qty: 'BIGINT',
      price: 'DOUBLE',
      fresh: 'BOOLEAN',
      due: 'DATE',
      seen: 'TIMESTAMP',
      lot: 'VARCHAR',
    },
    rows: [
      [' Tea ', 7, 2.5, true, '2024-02-29', '2024-02-29T23:30:00', '12-a-7'],
      ['jam', -8, -1.25, false, '2023-12-31', '2024-01-01T00:00:00', '3.5'],
      ['Éclair', 30, _, _, _, _, _],
      [_, _, 4, true, '2024-07-01', '2024-06-30T09:15:30', '2024-03-04'],
    ],
  },
  odd: {
    // oxlint-disable-next-line unicorn/no-thenable -- a column may be named as a keyword is
    schema: { 'a.b': 'INTEGER', 'say "hi"': 'VARCHAR', 'tick`s': 'VARCHAR', "it's \\ so": 'INTEGER', then: 'INTEGER' },
    rows: [
      [1, "it's", 'a\\b', 10, 1],
      [2, '50%', 'a_b', _, 1],
      [3, '"q"', 'a`b', 30, 2],
      [4, '50 cents', 'a.b', 40, 2],
      [5, _, 'axb', 50, _],
    ],
  },
  wide: {
    schema: { id: 'INTEGER', lo_x: 'INTEGER', hi_x: 'INTEGER', lo_y: 'DOUBLE', hi_y: 'DOUBLE' },
    rows: [
      [8, _, 5, 0.5, _],
      [7, 1, 3, 1.5, 2.5],
    ],
  },
  grid: {
    schema: { id: 'INTEGER', a: 'INTEGER', b: 'INTEGER', c: 'INTEGER' },
    rows: Array.from({ length: 24 }, (__, id) => [id, id % 5 ? id % 3 : _, id % 7 ? (id * id) % 5 : _, (id >> 1) % 4]),
  },
  sales: {
    schema: { shop: 'VARCHAR', year: 'INTEGER', month: 'VARCHAR', amount: 'INTEGER' },
    rows: [
      ['south', 2023, 'jan', 5],
      ['north', 2023, 'jan', 1],
      ['north', 2023, 'feb', 2],
      ['north', 2024, 'jan', 4],
      [_, 2024, 'feb', 8],
      [_, 2023, 'mar', _],
    ],
  },
}

export function objectsOf({ schema, rows }: Fixture): object[] {
  return rows.map((row) => Object.fromEntries(Object.keys(schema).map((name, at) => [name, row[at]])))
}

const each = <T,>(make: (fixture: Fixture) => T) =>
  Object.fromEntries(Object.entries(TABLES).map(([name, fixture]) => [name, make(fixture)]))

export const SCHEMAS = each(({ schema }) => schema)

export const streamsIn = (ctx: Context): Record<string, DataStream> =>
  each((fixture) => ctx.fromRows(objectsOf(fixture), { schema: fixture.schema }))

/** Writes each table as Parquet, and gives the names with the paths. */
export async function writeTables(ctx: Context, folder: string): Promise<[name: string, path: string][]> {
  mkdirSync(folder, { recursive: true })
  const written = Object.entries(streamsIn(ctx)).map(async ([name, stream]): Promise<[string, string]> => {
    const path = join(folder, `${name}.parquet`)
    await stream.writeParquet(path)
    return [name, path]
  })
  return await Promise.all(written)
}
