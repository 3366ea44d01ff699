// Times features on tables of one size: through each of our interfaces, and in the peers.

import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import type { DataStream } from 'dunnart'
import { DuckDB } from '../engines/duckdb.mjs'
import { Dunnart } from '../engines/dunnart.mjs'
import { quote } from '../engines/engine.mjs'
import { openPolars } from '../engines/python.mjs'
import { callInChild } from '../support/child.mjs'
import { status } from '../support/progress.mjs'
import { pythonEnvironment } from '../support/python.mjs'
import { sum } from '../support/timing.mjs'
import { addTables, tableFile } from '../tpch/queries.mjs'
import type { Data } from './data.mjs'
import type { Feature, Interface, Streams } from './feature.mjs'
import { allFeatures } from './features.mjs'
import type timeCommand from './launcher.mjs'
import { oracle } from './oracle.mjs'

export interface Race {
  data: Data
  features: string[]
  interfaces: Interface[]
  threads: number
  runs: number
}

/** The best times of one feature through one interface, in milliseconds. */
export interface Lap {
  feature: string
  interface: Interface
  ours: number
  peers: Record<string, number>
  fault?: string | undefined
}

/** Quick work is repeated for about this long, as its first runs are not compiled yet. */
const LEAST_MILLIS = 150
const QUICK_MILLIS = 10

const LAUNCHER = new URL('launcher.mts', import.meta.url)
const OUR_COMMAND = join(createRequire(import.meta.url).resolve('dunnart/package.json'), '../dist/cli/dunnart.js')

/** `python -m duckdb_cli` would add the start of Python to the shell's time. */
function duckDbShell(): string {
  const python = join(pythonEnvironment('duckdb-cli'), 'python')
  const folder = execFileSync(python, ['-c', 'import duckdb_cli; print(*duckdb_cli.__path__)'], { encoding: 'utf8' })
  return join(folder.trim(), 'duckdb')
}

/** Leaves out the first run. The results of long queries are freed between the runs. */
async function best(runs: number, work: () => Promise<unknown>): Promise<number> {
  const times: number[] = []
  while (times.length <= runs || sum(times.slice(1)) < LEAST_MILLIS) {
    const start = performance.now()
    await work()
    times.push(performance.now() - start)
    if (times.at(-1)! > QUICK_MILLIS) globalThis.gc!()
    await setImmediate()
  }
  return Math.min(...times.slice(1))
}

export default async function race({ data, features, interfaces, threads, runs }: Race) {
  const [dunnart, duckdb, polars] = [new Dunnart({ threads }), await DuckDB.open(threads), openPolars(threads)]
  const [ctx, shell, scratch] = [dunnart.context, duckDbShell(), mkdtempSync(join(tmpdir(), 'dunnart-corners-'))]
  const inProgram = interfaces.filter((way) => way !== 'command')
  for (const engine of [dunnart, duckdb, polars])
    await addTables(engine, data.folder, inProgram.length > 0 ? 'memory' : 'parquet', data.tables)
  const tables = Object.fromEntries(data.tables.map((name) => [name, ctx.table(name)])) as Streams

  function streamOf({ api, sql, pipeline }: Feature, way: Interface): DataStream {
    if (way !== 'pipeline') return way === 'api' ? api(tables, ctx) : ctx.sql(sql)
    const [, head, steps] = /^(\w+) then (.*)$/s.exec(pipeline!)!
    return tables[head as keyof Streams].pipe(steps!, tables)
  }

  /** From Parquet files to a Parquet file, in a new process. */
  async function timeCommands(sql: string) {
    const [ours, theirs] = [join(scratch, 'ours.parquet'), join(scratch, 'theirs.parquet')]
    const read = data.tables.filter((name) => new RegExp(`[ (]${name}\\b`).test(sql))
    const views = read.map((name) => `create view ${name} as from ${quote(tableFile(data.folder, name))};`)
    const script = `set threads = ${threads}; ${views.join(' ')} copy (${sql}) to ${quote(theirs)}`
    const args = [OUR_COMMAND, sql, ...read.map((name) => tableFile(data.folder, name)), `--threads=${threads}`]
    const timed = (...command: string[]) => callInChild<typeof timeCommand>(LAUNCHER, { command, runs })
    return {
      ours: await timed(process.execPath, ...args, '-o', ours),
      peers: { 'DuckDB shell': await timed(shell, '-no-init', '-c', script) },
      written: ctx.readParquet(ours),
    }
  }

  const laps: Lap[] = []
  for (const name of features) {
    const feature = allFeatures(data.files)[name]!
    status(name)
    const { rows, faultOf } = await oracle(duckdb, ctx, feature.sql)
    const ways = inProgram.filter((way) => way !== 'pipeline' || feature.pipeline)
    if (ways.length > 0) {
      const frame = await polars.best(feature.polars, runs, LEAST_MILLIS)
      const peers = { DuckDB: await best(runs, () => duckdb.execute(feature.sql)), Polars: frame.time }
      const miscount = frame.rows === rows ? undefined : `Polars has ${frame.rows} rows, and DuckDB ${rows}`
      for (const way of ways) {
        const ours = await best(runs, () => streamOf(feature, way).collect())
        const fault = miscount ?? (await faultOf(ctx.fromArrow(await streamOf(feature, way).toArrow())))
        laps.push({ feature: name, interface: way, ours, peers, fault })
      }
    }
    if (interfaces.includes('command')) {
      const { written, ...times } = await timeCommands(feature.sql)
      laps.push({ feature: name, interface: 'command', ...times, fault: await faultOf(written) })
    }
  }
  status()
  const versions = `Dunnart ${await dunnart.version()}, DuckDB ${await duckdb.version()}, Polars ${await polars.version()}`
  for (const engine of [dunnart, duckdb, polars]) await engine.close()
  rmSync(scratch, { recursive: true })
  return { laps, versions }
}
