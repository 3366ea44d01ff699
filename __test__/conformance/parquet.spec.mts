// Every file of apache/parquet-testing, read in place and through `compute()`.

import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { DuckDB } from '../../benchmark/engines/duckdb.mjs'
import { quote } from '../../benchmark/engines/engine.mjs'
import type { Answer } from '../../benchmark/support/answer.mjs'
import { range } from '../../benchmark/support/random.mjs'
import { faults } from '../oracle/check.mjs'
import { openDunnart } from '../oracle/settings.mjs'
import { testdata } from './testdata.mjs'

const folder = testdata('parquet-testing')
const duckdb = await DuckDB.open()

/** The files whose rows DuckDB cannot supply: why not, and what we must give instead. */
const EXCEPTIONS: Record<string, { reason: string; expected: Answer }> = {
  'int96_from_spark.parquet': {
    reason: 'it misreads the last value; these are the values that the collection documents',
    expected: {
      columns: [{ name: 'a', type: 'TIMESTAMP' }],
      rows: [
        ['2024-01-01T20:34:56.123456'],
        ['2024-01-01T01:00:00'],
        ['9999-12-31T03:00:00'],
        ['2024-12-30T23:00:00'],
        [null],
        ['+290000-12-30T23:00:00'],
      ],
    },
  },
  'map_no_value.parquet': {
    reason: 'it refuses a map without values; these are the rows that PyArrow reads',
    expected: {
      columns: [
        { name: 'my_map', type: 'MAP(INTEGER, INTEGER)' },
        { name: 'my_map_no_v', type: 'INTEGER[]' },
        { name: 'my_list', type: 'INTEGER[]' },
      ],
      rows: [range(1, 3), range(4, 6), range(7, 9)].map((keys) => [
        keys.map((key) => ({ key, value: null })),
        keys,
        keys,
      ]),
    },
  },
}

async function expectedRows(path: string): Promise<Answer> {
  const parquet = await duckdb.answer(`from ${quote(path)}`)
  // Dunnart has no geometry type, and gives such a column as the bytes that the file holds.
  for (const column of parquet.columns) if (column.type.startsWith('GEOMETRY')) column.type = 'BLOB'
  const csv = path.replace(/\.parquet$/, '_expect.csv')
  if (!existsSync(csv)) return parquet
  const types = parquet.columns.map(({ type }) => quote(type)).join(', ')
  return duckdb.answer(`from read_csv(${quote(csv)}, header = true, types = [${types}], allow_quoted_nulls = false)`)
}

for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.parquet'),
)) {
  const exception = EXCEPTIONS[file]
  test.serial(exception ? `${file}, not against DuckDB: ${exception.reason}` : file, async (t) => {
    const path = join(folder, file)
    const expected = exception?.expected ?? (await expectedRows(path))
    for (const source of ['parquet', 'memory'] as const) {
      const dunnart = openDunnart({ threads: 2 })
      t.teardown(() => dunnart.close())
      await dunnart.addTable('t', path, source)
      t.deepEqual(await faults(dunnart, [{ name: source, sql: 'select * from t', expected, orderBy: true }]), [])
    }
  })
}

/** Filters that the page indexes of some files can act on. */
const FILTERS = {
  'alltypes_tiny_pages.parquet': [
    'id = 4000',
    'id < 100 or id > 7250',
    'month = 7 and year = 2010',
    "date_string_col between '03/01/09' and '03/05/09'",
    'double_col > 80 and id < 1000',
    'bool_col and month in (2, 11)',
  ],
  'int32_with_null_pages.parquet': ['int32_field is null', 'int32_field is not null', 'int32_field > 2140000000'],
}

for (const [file, filters] of Object.entries(FILTERS)) {
  test.serial(`${file}, filtered by its page indexes`, async (t) => {
    const dunnart = openDunnart({ threads: 2 })
    t.teardown(() => dunnart.close())
    for (const filter of filters) {
      const sql = `from ${quote(join(folder, file))} where ${filter}`
      t.deepEqual(await faults(dunnart, [{ name: filter, sql, expected: await duckdb.answer(sql), orderBy: true }]), [])
    }
  })
}
