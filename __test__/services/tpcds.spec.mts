// TPC-DS at scale factor 1, whose data comes by way of Python and whose queries come by way of Maven.

import { join } from 'node:path'
import test from 'ava'
import { DuckDB } from '../../benchmark/engines/duckdb.mjs'
import { CACHE } from '../../benchmark/support/cache.mjs'
import { sortedAnswer } from '../../benchmark/support/ordering.mjs'
import { tpcdsData } from '../../benchmark/tpcds/data.mjs'
import { tpcdsQueries } from '../../benchmark/tpcds/queries.mjs'
import { addTables } from '../../benchmark/tpch/queries.mjs'
import { faults } from '../oracle/check.mjs'
import { openDunnart } from '../oracle/settings.mjs'

const { folder, tables } = await tpcdsData(join(CACHE, 'data'), 1)
const queries = await tpcdsQueries()

const duckdb = await DuckDB.open()
const [inMemory, fromFiles] = [openDunnart({ threads: 2 }), openDunnart({ threads: 7 })]
await addTables(duckdb, folder, 'parquet', tables)
await addTables(inMemory, folder, 'memory', tables)
await addTables(fromFiles, folder, 'parquet', tables)
test.after.always(async () => void (await Promise.all([duckdb, inMemory, fromFiles].map((engine) => engine.close()))))

test('all 99 queries are there', (t) => {
  t.is(new Set(queries.map(({ name }) => parseInt(name))).size, 99)
})

for (const { name, sql } of queries) {
  test.serial(`query ${name} gives DuckDB's answer, in memory and from Parquet`, async (t) => {
    const check = { name, sql, ...(await sortedAnswer(duckdb, sql)) }
    t.deepEqual([...(await faults(inMemory, [check])), ...(await faults(fromFiles, [check]))], [])
  })
}
