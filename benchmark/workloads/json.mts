// JSON files: scans of large ones, flat and nested, and files of awkward shapes.

import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Context } from 'dunnart'
import { DuckDB } from '../engines/duckdb.mjs'
import { quote } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { cachedFolder } from '../support/cache.mjs'
import { pythonEnvironment } from '../support/python.mjs'
import { range } from '../support/random.mjs'
import { compareScans, type Scan } from '../support/scans.mjs'

const EVENTS = `select l_orderkey as id, l_shipdate + to_seconds(l_partkey % 86400) as at,
  {id: l_suppkey, plan: l_shipmode, address: {zip: l_partkey, note: l_shipinstruct}} as account,
  [{sku: l_partkey + n, price: l_extendedprice} for n in range(l_linenumber % 4)] as items,
  string_split(l_comment, ' ')[:3] as tags, '"' || l_comment || '"' as quoted`

async function writeFiles(folder: string, scale: number) {
  const tpcgen = join(pythonEnvironment('tpcgen-cli'), 'tpcgen-cli')
  execFileSync(tpcgen, ['tpch', 'parquet', '--tables=lineitem', `--scale-factor=${scale}`, `--output-dir=${folder}`])
  const [duckdb, rows] = [await DuckDB.open(), `from ${quote(join(folder, 'lineitem.parquet'))} limit ${1e6 * scale}`]
  await duckdb.execute(`copy (${rows}) to ${quote(join(folder, 'lineitem.ndjson'))} (format json)`)
  await duckdb.execute(`copy (${rows}) to ${quote(join(folder, 'lineitem.json'))} (format json, array true)`)
  await duckdb.execute(`copy (${EVENTS} ${rows}) to ${quote(join(folder, 'events.ndjson'))} (format json)`)
  await duckdb.close()

  const write = (name: string, records: object[]) =>
    writeFileSync(join(folder, name), records.map((record) => `${JSON.stringify(record)}\n`).join(''))
  const sales = (first: number, count: number) =>
    range(first, first + count - 1).map((id) => ({ id, name: `item ${id % 97}`, price: ((id * 37) % 1000) + 0.5 }))
  write('tiny.ndjson', sales(1, 25))
  mkdirSync(join(folder, 'many'))
  for (const file of range(1, 10_000)) write(join('many', `${file}.ndjson`), sales(20 * file, 20))
  const wide = (row: number) => Object.fromEntries(range(1, 5000).map((at) => [`c${at}`, (row * at) % 9973]))
  write('wide.ndjson', range(1, 300).map(wide))
}

export async function json(options: Options) {
  const { scale, data } = options
  const folder = await cachedFolder(join(data, `json-sf${scale}`), (draft) => writeFiles(draft, scale))
  /** Polars leaves dates as text. DuckDB would take 5,000 columns for a map. */
  const scan = (label: string, file: string, select: string, polarsSelect = select): Scan => {
    const [path, sql] = [JSON.stringify(join(folder, file)), JSON.stringify(`select ${polarsSelect} from self`)]
    const frame = file.endsWith('.json') ? `pl.read_json(${path}).lazy()` : `pl.scan_ndjson(${path})`
    return {
      name: label.split(/\W/)[0]!.toLowerCase(),
      label,
      sql: (engine) =>
        engine === 'polars'
          ? `python:${frame}.sql(${sql}).collect(engine="streaming")`
          : `select ${select} from read_json(${quote(join(folder, file))}, map_inference_threshold = -1)`,
    }
  }
  const everyColumn = (await new Context().sql(`from tpch('lineitem', 0.01)`).schema())
    .map(({ name, type }) => `max(${type === 'VARCHAR' ? `length(${name})` : name}) as ${name}`)
    .join(', ')
  const [narrow, totals] = ['sum(l_quantity) as a, sum(l_extendedprice) as b', 'count(*) as n, sum(price) as price']
  const sums = range(1, 5000).map((column) => `sum(c${column}) as c${column}`)
  const nested = (count: string) => `max(account.id) as a, sum(${count}(items)) as b, max(length(quoted)) as c`
  const all = [
    scan('Narrow scan: 2 columns', 'lineitem.ndjson', narrow),
    scan('Wide scan: all 16', 'lineitem.ndjson', everyColumn),
    scan('Array: all 16', 'lineitem.json', everyColumn),
    scan('Nested events', 'events.ndjson', nested('len'), nested('array_length')),
    scan('Many files: 10,000', join('many', '*.ndjson'), totals),
    scan('Columns: 5,000', 'wide.ndjson', sums.join(', ')),
    scan('Tiny file: 1 KB', 'tiny.ndjson', totals),
  ]
  await compareScans('JSON', all, [], options)
}
