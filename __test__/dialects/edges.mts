// A table of awkward values, written out in SQL so that each engine gets it through the writer's literals.

import { quote } from '../../benchmark/engines/engine.mjs'

const ROWS = 12
const TEXTS = ['', 'a', 'Ab ß', "it's \\ ${x}", ' a_b% ', '😀aé', 'ΣΑΣ İ ﬁ', 'B', 'banana', 'line\n', '\u00a0x\u3000']
const DOUBLES = ['0', '-0.0', '1', '-2.5', '0.5', '1.005', '12345678.125', '1e20', '-1e-7', 'nan', '-inf']
const DATES = ['0100-01-01', '1969-12-31', '2000-02-29', '2021-01-03', '2024-01-31', '2024-12-30', '9000-12-31']
// Among them are a time that Berlin skips, and one that it has twice.
const MOMENTS = [
  '1969-12-31 23:59:59.999999',
  '2000-02-29 12:00:00.5',
  '2021-01-03 23:59:59',
  '2024-03-31 02:30:00',
  '2024-10-27 02:30:00',
  '2024-10-27 00:30:00',
  '2024-10-26 00:30:00.123456',
]

/** Each has a null too. A second column of each, such as `text2`, has the same values in another order. */
const COLUMNS: Record<string, [type: string, values: unknown[]]> = {
  boolean: ['boolean', [true, false]],
  small: ['integer', [-3, -2, -1, 0, 1, 2, 3, 5, 6]],
  tinyint: ['tinyint', [0, 1, -1, 7, 100, 127, -128]],
  utinyint: ['utinyint', [0, 1, 2, 100, 200, 255]],
  integer: ['integer', [0, 1, -1, 7, -250, 150, 65_536, 2 ** 31 - 1, -(2 ** 31)]],
  bigint: ['bigint', [0, 3, -8, 2n ** 31n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)]],
  ubigint: ['ubigint', [0, 1, 10, 2n ** 63n, 2n ** 64n - 1n]],
  decimal: ['decimal(9, 2)', [0, 0.05, -0.5, 1.25, 2.5, -2.55, 15, 9_999_999.99]],
  precise: ['decimal(30, 8)', [0, '0.00000001', '-1.23456789', '2.5', '99999.99999999']],
  float: ['float', [0, 0.1, -2.5, 3, 1e10, 'nan']],
  double: ['double', DOUBLES],
  quarters: ['double', [-2.25, -1, 0, 0.25, 1.5, 2.5, 7.75]],
  text: ['varchar', TEXTS],
  word: ['varchar', ['a', 'b', 'kiwi', 'Zebra']],
  digits: ['varchar', ['0', '-12', ' 7 ', '+3']],
  json: ['varchar', ['{"a": [1, "x"], "b": null}', '{"a": []}', '{}']],
  blob: ['blob', ['', 'abc', '\\x00\\xFF', 'z'.repeat(70)]],
  date: ['date', DATES],
  time: ['time', ['00:00:00', '13:45:30.123456', '23:59:59.5']],
  timestamp: ['timestamp', MOMENTS],
  instant: ['timestamptz', MOMENTS.map((moment) => `${moment}+00`)],
  interval: ['interval', ['0 days', '1 month', '30 days', '-14 months 3 days', '25 hours 0.5 seconds', '-90 minutes']],
  list: ['integer[]', ['[]', '[NULL]', '[0]', '[0, NULL]', '[1, 1]', '[2, 1, 0]', '[3, NULL, -1, 3]']],
  texts: ['varchar[]', ['[]', '[NULL]', '[a]', '[b, NULL, B, a]']],
  map: ['map(varchar, integer)', ['{}', '{a=1}', '{b=NULL, a=2}']],
}

/** A `WITH` clause for the table `edges`, with `id` and the columns that `sql` names, and without the rows `omitted`. */
export function withEdges(sql: string, omitted: number[] = []): string {
  const words = new Set(sql.match(/\w+/g))
  const columns = Object.entries(COLUMNS).flatMap(([name, [type, values]]) => {
    const cell = (at: number) => {
      const value = values[at % (values.length + 1)]
      return `cast(${value === undefined ? 'null' : quote(String(value))} as ${type})`
    }
    const both = [
      { name, cell },
      { name: `${name}2`, cell: (row: number) => cell(((row * row) >> 1) + 2 * row + 1) },
    ]
    return both.filter((column) => words.has(column.name))
  })
  const rows = EDGE_ROWS.filter((id) => !omitted.includes(id)).map((id) => [id, ...columns.map(({ cell }) => cell(id))])
  const names = ['id', ...columns.map(({ name }) => `"${name}"`)]
  return `with edges(${names.join(', ')}) as (values (${rows.map((row) => row.join(', ')).join('), (')}))`
}

export const EDGE_ROWS = Array.from({ length: ROWS }, (_, id) => id)

/** Quotes the columns that are called as types are. A type follows `as`, or precedes a constant. */
export const quoteColumns = (sql: string) =>
  sql.replace(
    /'[^']*'|(?<!as )\b(interval|date|time|timestamp|decimal|double|float|map|json)\b(?! ?[('\d]|\[\])/g,
    (all, name) => (name ? `"${name}"` : all),
  )
