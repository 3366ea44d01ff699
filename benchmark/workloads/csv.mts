// CSV files: scans of a large one, TPC-H from `.tbl` files, and files of awkward shapes.

import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Context } from 'dunnart'
import { type Engine, type EngineName, ENGINES, quote } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { type Answer, difference } from '../support/answer.mjs'
import { cachedFolder } from '../support/cache.mjs'
import type { Entry } from '../support/contest.mjs'
import { pythonEnvironment } from '../support/python.mjs'
import { range } from '../support/random.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { time } from '../support/timing.mjs'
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
const scan = (label: string, path: string, select: string): Entry & { name: string } => ({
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

export async function csv({ scale, data, against, threads, runs, chosen, out }: Options) {
  const folder = await cachedFolder(join(data, `csv-sf${scale}`), async (draft) => writeFiles(draft, scale))
  const { views, all } = await entries(folder, scale)
  const engines = new Map<EngineName, Engine>()
  for (const name of new Set<EngineName>(['dunnart', 'duckdb', ...against.filter((peer) => peer !== 'spark')])) {
    engines.set(name, await ENGINES[name].open(threads))
    if (name !== 'polars') for (const view of views) await engines.get(name)!.execute(view)
  }
  const [rows, faults]: [string[][], string[]] = [[], []]
  for (const { label, sql } of chosen(all, ({ name }) => name)) {
    const [times, answers] = [[] as number[], [] as Answer[]]
    for (const [name, engine] of [...engines].filter(([name]) => sql(name))) {
      answers.push(await engine.answer(sql(name)))
      times.push(Math.min(...(await time(`${label}: ${name}`, runs, () => engine.run(sql(name))))))
    }
    const found = difference(answers[0]!, answers[1]!)
    if (found) faults.push(`**Dunnart differs from DuckDB (${label}):** ${found}`)
    rows.push([label, figure(times[0]!), ...times.slice(1).flatMap((peer) => [figure(peer), ratio(peer / times[0]!)])])
  }
  const versions = []
  for (const [name, engine] of engines) {
    versions.push(`${ENGINES[name].title} ${await engine.version()}`)
    await engine.close()
  }
  if (faults.length > 0) process.exitCode = 1
  const peers = [...engines.keys()].slice(1).flatMap((peer) => [ENGINES[peer].title, 'Ratio'])
  publish(out, `csv-sf${scale}`, [
    `## CSV at scale ${scale}`,
    `Milliseconds, best of ${runs} after a warm-up, on ${threads} threads. ${versions.join(', ')}.`,
    table(['Query', 'Dunnart', ...peers], rows),
    ...(faults.length > 0 ? faults : ["Every answer equals DuckDB's."]),
  ])
}
