// What Spark takes over the SQL that we write for TPC-H, beside what it takes over the queries as they were given.

import { connectSpark } from 'dunnart/engines'
import { DuckDB } from '../engines/duckdb.mjs'
import { answerOf } from '../engines/dunnart.mjs'
import { quote } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { useSpark } from '../services/spark.mjs'
import { difference } from '../support/answer.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { median, sum } from '../support/timing.mjs'
import { tpchData } from '../tpch/data.mjs'
import { addTables, pastTheLimit, tableFile, TABLES, tpchQueries } from '../tpch/queries.mjs'

export async function dialects({ data, scale, runs, chosen, out }: Options) {
  const queries = chosen(tpchQueries(scale), ({ number }) => String(number))
  const folder = await tpchData(data, { scale })
  const server = await useSpark()
  const spark = connectSpark(server.url)
  const send = async (sql: string) => {
    for await (const batch of spark.engine.query(sql, new AbortController().signal)) void batch
  }
  try {
    for (const name of TABLES) {
      await spark.executeNative(
        `create temporary view ${name} using parquet options (path ${quote(tableFile(folder, name))})`,
      )
    }
    // This also warms the server.
    const duckdb = await DuckDB.open()
    await addTables(duckdb, folder, 'parquet')
    for (const query of queries) {
      const fault = difference(await answerOf(spark.sql(query.sql)), await duckdb.answer(pastTheLimit(query)), query)
      if (fault) throw new Error(`query ${query.number}: ${fault}`)
    }
    await duckdb.close()

    const rows: [string, number[]][] = []
    for (const { number, sql } of queries) {
      const written = await spark.sql(sql).toSql('spark')
      const ways = [() => send(sql), () => send(written), () => spark.sql(sql).collect()]
      const times = ways.map((): number[] => [])
      await send(sql)
      // They take turns, and turns at going first, since the server grows quicker as it runs.
      for (let turn = 0; turn < runs * ways.length; turn++) {
        const [way, start] = [(turn + number + Math.floor(turn / ways.length)) % ways.length, performance.now()]
        await ways[way]!()
        times[way]!.push(performance.now() - start)
      }
      rows.push([String(number), times.map(median)])
    }
    rows.push(['Total', [0, 1, 2].map((way) => sum(rows.map(([, times]) => times[way]!)))])
    publish(out, `dialects-sf${scale}`, [
      `## TPC-H at scale ${scale} on Spark: the written SQL beside the original`,
      'Milliseconds. A whole run also looks up the tables, writes the SQL and converts the answer.',
      table(
        ['Query', 'Original', 'Written', 'Whole run', 'Written / original', 'Whole / original'],
        rows.map(([label, times]) => [
          label,
          ...times.map(figure),
          ...times.slice(1).map((time) => ratio(time / times[0]!)),
        ]),
      ),
    ])
  } finally {
    await spark.close()
    await server.stop()
  }
}
