// CSV files: scans of a large one, TPC-H from `.tbl` files, and files of awkward shapes.

import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Context } from 'dunnart'
import { type EngineName, quote } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { cachedFolder } from '../support/cache.mjs'
import { pythonEnvironment } from '../support/python.mjs'
import { range } from '../support/random.mjs'
import { compareScans, type Scan } from '../support/scans.mjs'
import { tpchQueries } from '../tpch/queries.mjs'

const TABLES = ['customer', 'orders', 'lineitem']

function writeFiles(folder: string, scale: number) {
  const tpcgen = join(pythonEnvironment('tpcgen-cli'), 'tpcgen-cli')
  const common = [`--scale-factor=${scale}`, `--output-dir=${folder}`, '--quiet']
  execFileSync(tpcgen, ['tpch', 'csv', '--tables=lineitem', ...common])
  execFileSync(tpcgen, ['tpch', 'tbl', `--tables=${TABLES.join(',')}`, ...common])

  const sales = (first: number, count: number) =>
    `id,name,price,day\n${range(first, first + count - 1)
      .map((id) => `${id},item ${id % 97},${(id * 37) % 1000}.5,2024-03-${10 + (id % 20)}\n`)
      .join('')}`
  writeFileSync(join(folder, 'tiny.csv'), sales(1, 36))
  mkdirSync(join(folder, 'many'))
  for (const file of range(1, 10_000)) writeFileSync(join(folder, 'many', `${file}.csv`), sales(20 * file, 20))
  const line = (cell: (column: number) => unknown) => `${range(1, 5000).map(cell).join(',')}\n`
  const rows = range(1, 1000).map((row) => line((column) => (row * column) % 9973))
  writeFileSync(join(folder, 'wide.csv'), line((column) => `c${column}`) + rows.join(''))
}

/** Polars has to be told to look for dates, which the others find. */
const scan = (label: string, path: string, select: string): Scan => ({
  name: label.split(/\W/)[0]!.toLowerCase(),
  label,
  sql: (engine) =>
    engine === 'polars'
      ? `python:pl.scan_csv(${JSON.stringify(path)}, try_parse_dates=True).sql("select ${select} from self").collect(engine="streaming")`
      : `select ${select} from ${quote(path)}`,
})

async function entries(folder: string, scale: number) {
  const context = new Context()
  const schemas = await Promise.all(TABLES.map((name) => context.sql(`from tpch('${name}', 0.01)`).schema()))
  const views = TABLES.map((name, at) => {
    const columns = [...schemas[at]!.map((field) => `${field.name}: '${field.type}'`), "nothing: 'VARCHAR'"]
    const options = `delim = '|', header = false, auto_detect = false, columns = {${columns.join(', ')}}`
    return `create view ${name} as from read_csv(${quote(join(folder, `${name}.tbl`))}, ${options})`
  })
  const everyColumn = schemas[2]!.map(
    ({ name, type }) => `max(${type === 'VARCHAR' ? `length(${name})` : name}) as ${name}`,
  )
  const sums = range(1, 5000).map((column) => `sum(c${column}) as c${column}`)
  const totals = 'count(*) as n, sum(price) as price, max(day) as last_day'
  const queries = tpchQueries(scale).filter(({ number }) => [1, 3, 6, 12].includes(number))
  const all = [
    scan('Narrow scan: 2 columns', join(folder, 'lineitem.csv'), 'sum(l_quantity) as a, sum(l_extendedprice) as b'),
    scan('Wide scan: all 16', join(folder, 'lineitem.csv'), everyColumn.join(', ')),
    ...queries.map(({ number, sql }) => ({
      name: String(number),
      label: `TPC-H ${number} from .tbl`,
      sql: (engine: EngineName) => (engine === 'polars' ? '' : sql),
    })),
    scan('Many files: 10,000', join(folder, 'many', '*.csv'), totals),
    scan('Columns: 5,000', join(folder, 'wide.csv'), sums.join(', ')),
    scan('Tiny file: 1 KB', join(folder, 'tiny.csv'), totals),
  ]
  return { views, all }
}

export async function csv(options: Options) {
  const { scale, data } = options
  const folder = await cachedFolder(join(data, `csv-sf${scale}`), async (draft) => writeFiles(draft, scale))
  const { views, all } = await entries(folder, scale)
  await compareScans('CSV', all, views, options)
}
