// The rows of another engine as objects, through a remote context and through that engine's own driver.

import { DuckDBInstance } from '@duckdb/node-api'
import { connectDuckDb, connectPostgres, type RemoteContext } from 'dunnart/engines'
import pg from 'pg'
import type { Options } from '../options.mjs'
import { usePostgres } from '../services/postgres.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { sum, time } from '../support/timing.mjs'

type Rows = Record<string, unknown>[]

const create = (count: number) => `create table sales as
  select n::int as id, (n % 9973 / 100.0)::decimal(9, 2) as price, sqrt(n) as score, 'shop ' || n % 1000 as shop,
    md5(n::text) as note, date '2020-01-01' + (n % 1500)::int as day
  from generate_series(1, ${count}) as t(n)`

const checksum = (rows: Rows) =>
  sum(rows.map(({ id, price, shop }) => Number(id) + Math.round(100 * Number(price)) + String(shop).length))

export async function engines({ scale, runs, out }: Options) {
  const count = Math.ceil(scale * 1e6)
  async function compare(remote: RemoteContext, byDriver: (sql: string) => Promise<Rows>) {
    await remote.executeNative(create(count))
    const [ours, theirs] = [() => remote.table('sales').toArray(), () => byDriver('select * from sales')]
    const agree = checksum(await ours()) === checksum(await theirs())
    if (!agree) process.exitCode = 1
    const { name } = remote.engine
    const own = Math.min(...(await time(`${name} through Dunnart`, runs, ours)))
    const driver = Math.min(...(await time(`${name} through its driver`, runs, theirs)))
    await remote.close()
    return [name, figure(own), figure(driver), ratio(driver / own), agree ? 'equal' : '**differ**']
  }

  const connection = await (await DuckDBInstance.create()).connect()
  const lines = [await compare(connectDuckDb(connection), async (sql) => (await connection.run(sql)).getRowObjectsJS())]
  const server = await usePostgres()
  const client = new pg.Client(server.url)
  await client.connect()
  lines.push(await compare(connectPostgres(client), async (sql) => (await client.query(sql)).rows))
  await client.end()
  await server.stop()
  publish(out, 'engines', [
    `## ${count.toLocaleString('en')} rows of 6 columns from another engine`,
    `Milliseconds from the call to an array of objects, the best of ${runs} runs.`,
    table(['Engine', 'Dunnart', 'Its driver', 'Ratio', 'Answers'], lines),
  ])
}
