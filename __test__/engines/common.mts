// What every engine has to do. The local engine, on the same rows, says what is right.

import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import test from 'ava'
import { col, Context, type DataStream, type Progress } from 'dunnart'
import type { RemoteContext } from 'dunnart/engines'
import { scratchFolder } from '../oracle/settings.mjs'
import { queryError } from '../support/fixtures.mjs'

const ORDERS = `(id, country, total, placed) AS (VALUES
  (1, 'NZ', 9.50, DATE '2024-01-31'), (2, 'AU', 3.25, DATE '2024-02-29'), (3, 'NZ', NULL, NULL),
  (4, NULL, 1.00, DATE '2023-12-31'), (5, 'AU', 20.75, DATE '2024-03-01'))
  SELECT id, country, CAST(total AS DECIMAL(9,2)) AS total, placed FROM given`

export interface Peculiarities {
  /** In its own SQL: the numbers from 0 up to `count`, as the column `n`. */
  numbers(count: number): string
  /** Likewise, a query that takes far longer than any test. */
  endless: string
  /** How many rows that sends at once, which show that it has started. */
  rowsFirst?: number
}

export function testEngine(remote: RemoteContext, { numbers, endless, rowsFirst = 0 }: Peculiarities) {
  const { name, dialect } = remote.engine
  const shop = `shop_${randomUUID().slice(0, 8)}`
  const local = new Context()
  test.before(async () => {
    await remote.executeNative(`CREATE SCHEMA ${shop}`)
    await remote.executeNative(`CREATE TABLE ${shop}.orders AS WITH given ${ORDERS}`)
  })
  local.register(`${shop}.orders`, local.sql(`WITH given ${ORDERS}`))
  const orders = remote.table(`${shop}.orders`)

  const programs: Record<string, (ctx: Context, table: DataStream) => DataStream> = {
    'a table': (_, table) => table.orderBy('id'),
    'nulls of no type': (ctx) => ctx.sql('select null as x, 1 as a, 2 as a'),
    'no rows': (_, table) => table.filter(col('id').gt(9)),
    'methods, with our division and order of nulls': (_, table) =>
      table
        .withColumns({ half: col('id').div(2) })
        .groupBy('country')
        .agg({ total: 'sum', id: 'sum', half: 'max', '*': 'count' })
        .orderBy('country'),
    'SQL that names a table in another case': (ctx) =>
      ctx.sql(`select id, year(placed) as y from ${shop}.ORDERS where total > $1 order by 1`, [2]),
    'a template and a join': (ctx, table) =>
      ctx.sql`from ${table.join(table.select('id', 'total'), { on: 'id' })} where country = ${'NZ'} order by id`,
    'a registered stream': (ctx, table) => {
      ctx.register('large', table.filter(col('total').gt(3)))
      return ctx.sql('select max(placed) as last from large')
    },
    'a pivot that asks for its columns': (_, table) => table.pivot({ on: 'country', value: 'total' }),
    'awkward names and text': (_, table) =>
      table.topK('id', 1).select(
        col('country')
          .str.concat('\'\\${env:HOME}`"')
          .alias(`a."b\`${'c'.repeat(70)}`),
      ),
  }
  for (const [title, program] of Object.entries(programs)) {
    test.serial(`${name} gives the local types and rows of ${title}`, async (t) => {
      const [there, here] = [program(remote, orders), program(local, local.table(`${shop}.orders`))]
      const [actual, expected] = [await there.collect(), await here.collect()]
      t.deepEqual(actual.schema, expected.schema)
      t.deepEqual(actual.toArray(), expected.toArray())
    })
  }

  test.serial(`every way to run works on ${name}`, async (t) => {
    const first = orders.topK('id', 1).select('id', 'total')
    t.deepEqual(await first.schema(), [
      { name: 'id', type: 'INTEGER' },
      { name: 'total', type: 'DECIMAL(9,2)' },
    ])
    t.deepEqual(await first.toArray({ decimal: 'number' }), [{ id: 1, total: 9.5 }])
    t.is(await first.toJson(), '[{"id":1,"total":"9.50"}]')
    t.is((await first.toArrow()).getChild('id')!.get(0), 1)
    const outlet = new PassThrough()
    await first.writeCsv(outlet)
    t.is(String(outlet.read()), 'id,total\n1,9.50\n')
    let received = 0
    await orders.collect({ onProgress: ({ rowsScanned }) => (received = rowsScanned) })
    t.is(received, 5)
    t.is(await orders.count(), 5)
    t.regex(await first.explain(), /orders/)
  })

  test.serial(`${name} sends many batches in order, and answers other queries meanwhile`, async (t) => {
    let [next, batches] = [0, 0]
    for await (const batch of remote.nativeSql(numbers(100_000)).orderBy('n')) {
      if (batches++ === 0) t.is(await orders.count(), 5)
      for (const n of batch.column('n')) if (n === next) next++
    }
    t.is(next, 100_000)
    t.true(batches > 1)
  })

  test.serial(`compute() keeps rows on ${name} until they are disposed of`, async (t) => {
    const kept = await orders.select('id').filter(col('id').gt(2)).compute()
    t.is(kept.length(), 3)
    remote.register('kept', kept)
    await remote.executeNative(`INSERT INTO ${shop}.orders VALUES (6, 'NZ', NULL, NULL)`)
    t.is(await orders.count(), 6)
    t.deepEqual(await remote.sql('select sum(id) as total from kept').toArray(), [{ total: 12 }])
    kept.dispose()
    await t.throwsAsync(kept.count(), queryError('CLOSED'))
  })

  test.serial(`the errors of ${name} have our codes`, async (t) => {
    await t.throwsAsync(remote.table(`${shop}.nothing`).count(), queryError('UNKNOWN_TABLE', /has no table/))
    await t.throwsAsync(remote.sql('from nowhere.at.all').count(), { name: 'QueryError' })
    await t.throwsAsync(orders.select('totl').count(), queryError('UNKNOWN_COLUMN'))
    await t.throwsAsync(orders.select(col('country').cast('integer')).toArray(), queryError('CONVERSION'))
    await t.throwsAsync(orders.select(col('id').add(2_147_483_647)).toArray(), queryError('OVERFLOW'))
    await t.throwsAsync(remote.executeNative('selec 1'), queryError('SYNTAX'))
  })

  test.serial(`an abort stops the work of ${name}`, async (t) => {
    const [controller, reason] = [new AbortController(), new Error('enough')]
    let reports = 0
    const onProgress = ({ rowsScanned }: Progress) => {
      if (rowsScanned >= rowsFirst && ++reports === 5) controller.abort(reason)
    }
    await t.throwsAsync(remote.nativeSql(endless).toArray({ signal: controller.signal, onProgress }), { is: reason })
    // With every core or the one connection still busy, this would never end.
    t.is(await orders.filterSql('id < 3').count(), 2)
  })

  if (dialect !== 'postgres') testFiles(remote, orders.filterSql('id <= 5'))
  return { shop, orders }
}

function testFiles(remote: RemoteContext, orders: DataStream) {
  const { name } = remote.engine
  const [folder, local] = [scratchFolder(), new Context()]
  const ids = async (stream: DataStream) => (await stream.orderBy('id').collect()).column('id')

  test.serial(`${name} reads files afresh, and matches them by column name`, async (t) => {
    const path = join(folder, "it's read")
    const both = remote.readParquet(path)
    await t.throwsAsync(both.count(), queryError('FILE_NOT_FOUND'))
    await local.sql("select 1 as id, 'x' as a").writeParquet(path)
    t.is(await both.count(), 1)
    await local.sql('select 2.5 as b, 2 as id').writeParquet(path, { append: true })
    t.deepEqual(await both.select('id', 'a', 'b').orderBy('id').toArray(), [
      { id: 1, a: 'x', b: null },
      { id: 2, a: null, b: '2.5' },
    ])
  })

  test.serial(`${name} writes and reads CSV and JSON as we do`, async (t) => {
    const rows = [{ id: 1, text: ' say "a;b"\nagain ' }]
    const stream = remote.sql('select $1 as id, $2 as text', [1, rows[0]!.text])
    const [csv, json] = [join(folder, 'csv'), join(folder, 'json')]
    await Promise.all([stream.writeCsv(csv, { sep: ';' }), stream.writeJson(json)])
    for (const ctx of [local, remote]) {
      t.deepEqual(await ctx.readCsv(csv, { sep: ';' }).toArray(), rows)
      t.deepEqual(await ctx.readJson(json).toArray(), rows)
    }
    await t.throwsAsync(remote.readCsv(csv, { trim: true }).count(), queryError('UNSUPPORTED', /"trim"/))
  })

  test.serial(`${name} may replace the folder that it reads, and a query that fails replaces nothing`, async (t) => {
    const path = join(folder, 'own')
    const own = remote.readParquet(path)
    await local.sql("select 'x' as text").writeParquet(path)
    await own.withColumnsSql("text || 'y' as text").writeParquet(path, { overwrite: true })
    const failing = own.withColumnsSql('text::int as n').writeParquet(path, { overwrite: true })
    await t.throwsAsync(failing.collect(), queryError('CONVERSION'))
    t.deepEqual(await local.readParquet(path).toArray(), [{ text: 'xy' }])
  })

  test.serial(`${name} writes into a folder that holds data only when asked to`, async (t) => {
    const path = join(folder, 'written')
    mkdirSync(path)
    const written = (await orders.writeParquet(path, { partitionBy: 'country' })).column('filename')
    t.true(written.some((file) => file.includes('/written/country=NZ/part-')))
    await t.throwsAsync(orders.writeParquet(path).collect(), queryError('ALREADY_EXISTS', /already holds data/))
    const first = orders.filterSql('id = 1')
    t.is((await first.writeParquet(path, { partitionBy: 'country', append: true })).numRows, 1)
    t.deepEqual(await ids(local.readParquet(path)), [1, 1, 2, 3, 4, 5])
    await orders.filterSql('id = 5').writeParquet(path, { partitionBy: 'country', overwritePartitions: true })
    t.deepEqual(await ids(local.readParquet(path)), [1, 1, 3, 4, 5])
    await first.writeParquet(path, { overwrite: true })
    t.deepEqual(await ids(local.readParquet(path)), [1])

    writeFileSync(join(path, 'notes.txt'), 'mine')
    await t.throwsAsync(first.writeParquet(path, { overwrite: true }).collect(), queryError('ALREADY_EXISTS', /notes/))
    t.true(existsSync(join(path, 'notes.txt')))
    await t.throwsAsync(first.writeArrow(join(folder, 'arrow')).collect(), queryError('UNSUPPORTED', /"arrow"/))
  })
}
