import test from 'ava'
import { Context } from 'dunnart'
import { connectDuckDb, connectPostgres, connectSpark } from 'dunnart/engines'
import pg from 'pg'
import { usePostgres } from '../../benchmark/services/postgres.mjs'
import { useSpark } from '../../benchmark/services/spark.mjs'
import { tpchData } from '../../benchmark/tpch/data.mjs'
import { tableFile, TABLES } from '../../benchmark/tpch/queries.mjs'
import { testMeanings } from '../dialects/cases.mjs'
import { randomFindings, remotePeer } from '../dialects/random.mjs'
import { spellingFaults } from '../dialects/spellings.mjs'
import { writtenFaults } from '../dialects/tpch.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { tpchChecks } from '../oracle/tpch.mjs'

const SCALE = 0.01
const folder = await tpchData(scratchFolder(), { scale: SCALE })
const checks = await tpchChecks(folder, SCALE, [])

const servers = await Promise.all([useSpark(), usePostgres()])
const [spark, postgres, duckdb] = [
  connectSpark(servers[0].url),
  connectPostgres(servers[1].url),
  connectDuckDb(':memory:'),
]
test.after.always(async () => {
  await Promise.all([spark, postgres, duckdb].map((remote) => remote.close()))
  await Promise.all(servers.map((server) => server.stop()))
})

for (const [remote, queries] of [
  [postgres, 200],
  [spark, 30],
] as const) {
  const { name } = remote.engine
  testMeanings(test, remote)

  test.serial(`every spelling gives our answers on ${name}`, async (t) => {
    const { faults, checked } = await spellingFaults(remote)
    t.deepEqual(faults, [])
    t.true(checked > 700, String(checked))
  })

  test.serial(`no random query gives other rows on ${name}`, async (t) => {
    const { agreed, refused, failed, wrong } = await randomFindings(remotePeer(remote), [0, 1], queries)
    t.deepEqual(wrong, [])
    t.true(agreed > 0.55 * 2 * queries, [...refused, ...failed].join('\n'))
  })
}

for (const remote of [spark, duckdb]) {
  test.serial(`TPC-H gives DuckDB's answers on ${remote.engine.name}`, async (t) => {
    for (const table of TABLES) remote.register(table, remote.readParquet(tableFile(folder, table)))
    t.deepEqual(await writtenFaults(remote, checks), [])
  })
}

test.serial("TPC-H gives DuckDB's answers on PostgreSQL", async (t) => {
  const [local, client] = [new Context(), new pg.Client(servers[1].url)]
  await client.connect()
  for (const table of TABLES) {
    const rows = local.readParquet(tableFile(folder, table))
    const columns = (await rows.schema()).map(({ name, type }) => `${name} ${type}`)
    await client.query(`create table ${table} (${columns.join(', ')})`)
    await client.query(`insert into ${table} select * from json_populate_recordset(null::${table}, $1)`, [
      await rows.toJson(),
    ])
  }
  // It runs a correlated subquery once for each row.
  await client.query(
    'create index on lineitem (l_partkey); create index on lineitem (l_orderkey); create index on partsupp (ps_partkey); analyze',
  )
  await Promise.all([client.end(), local.close()])
  t.deepEqual(await writtenFaults(postgres, checks), [])
})
