// Writes TPC-H's lineitem from memory, in each format: with each engine's own defaults, and with one codec for all.

import { mkdtemp, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { DuckDB } from '../engines/duckdb.mjs'
import { type EngineName, ENGINES, quote } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { timeAndUndo } from '../support/timing.mjs'
import { tpchData } from '../tpch/data.mjs'
import { tableFile } from '../tpch/queries.mjs'

interface Case {
  name: string
  label: string
  format: 'parquet' | 'csv' | 'json' | 'arrow'
  codec?: string
}

const CASES: Case[] = [
  { name: 'parquet', label: 'Parquet, by default', format: 'parquet' },
  { name: 'snappy', label: 'Parquet, Snappy', format: 'parquet', codec: 'snappy' },
  { name: 'csv', label: 'CSV', format: 'csv' },
  { name: 'json', label: 'JSON lines', format: 'json' },
  { name: 'arrow', label: 'Arrow IPC', format: 'arrow' },
]

/** Nothing for an engine that lacks the format. */
function statement(engine: EngineName, { format, codec }: Case, file: string): string | undefined {
  if (engine === 'polars') {
    const sink = { parquet: 'parquet', csv: 'csv', json: 'ndjson', arrow: 'ipc' }[format]
    return `python:lineitem.sink_${sink}(${JSON.stringify(file)}${codec ? `, compression="${codec}"` : ''})`
  }
  if (engine === 'duckdb' && format === 'arrow') return undefined
  return `copy lineitem to ${quote(file)} (format ${format}${codec ? `, compression ${codec}` : ''})`
}

export async function write({ scale, data, against, threads, runs, chosen, out }: Options) {
  const source = tableFile(await tpchData(data, { scale }), 'lineitem')
  const [cases, folder] = [chosen(CASES, ({ name }) => name), await mkdtemp(join(data, 'written-'))]
  const peers = [...new Set<EngineName>(['polars', 'duckdb', ...against])].filter((peer) => peer !== 'spark')
  const [rows, versions, faults] = [cases.map(({ label }) => [label]), [] as string[], [] as string[]]
  const ours: number[] = []
  try {
    for (const name of ['dunnart' as const, ...peers]) {
      const engine = await ENGINES[name].open(threads)
      await engine.addTable('lineitem', source, 'memory')
      for (const [at, own] of cases.entries()) {
        const file = join(folder, `lineitem.${own.format}`)
        const sql = statement(name, own, file)
        if (!sql) {
          rows[at]!.push('', '', '')
          continue
        }
        await engine.execute(sql)
        const megabytes = (await stat(file)).size / 1e6
        if (name === 'dunnart' && own.format !== 'arrow' && !(await holdsSameRows(file, source))) {
          faults.push(`**DuckDB reads other rows back (${own.label}).**`)
        }
        await rm(file)
        const times = await timeAndUndo(
          runs,
          () => engine.execute(sql),
          () => rm(file),
        )
        const best = Math.min(...times)
        ours[at] ??= best
        rows[at]!.push(figure(best), megabytes.toFixed(1), ...(name === 'dunnart' ? [] : [ratio(best / ours[at])]))
      }
      versions.push(`${ENGINES[name].title} ${await engine.version()}`)
      await engine.close()
    }
  } finally {
    await rm(folder, { recursive: true })
  }
  if (faults.length > 0) process.exitCode = 1
  publish(out, `write-sf${scale}`, [
    `## Writing lineitem at scale ${scale}`,
    `Milliseconds, best of ${runs} after a warm-up, on ${threads} threads. ${versions.join(', ')}.`,
    table(['Format', 'Dunnart', 'MB', ...peers.flatMap((peer) => [ENGINES[peer].title, 'MB', 'Ratio'])], rows),
    ...(faults.length > 0 ? faults : ["DuckDB reads the source's rows from our Parquet, CSV and JSON."]),
  ])
}

async function holdsSameRows(file: string, source: string): Promise<boolean> {
  const duckdb = await DuckDB.open()
  const { columns } = await duckdb.answer(`from ${quote(source)} limit 0`)
  const hash = `hash(${columns.map(({ name, type }) => `${name}::${type}`).join(', ')})`
  const checksum = (path: string) => `(select sum(${hash}) from ${quote(path)})`
  const { rows } = await duckdb.answer(`select ${checksum(file)} = ${checksum(source)}`)
  await duckdb.close()
  return rows[0]![0] === true
}
