// Time and peak memory under a memory limit of 100 MB for each unit of scale, each query in a fresh process.

import type { Options } from '../options.mjs'
import { type Answer, difference } from '../support/answer.mjs'
import { callInChild } from '../support/child.mjs'
import { status } from '../support/progress.mjs'
import { figure, megabytes, publish, ratio, table } from '../support/report.mjs'
import { tpchCases } from '../tpch/cases.mjs'
import { addTables, pastTheLimit, type Query, tpchQueries } from '../tpch/queries.mjs'
import { peakResidentBytes } from '../tpch/trial.mjs'

const BYTES_PER_SCALE = 100e6

type Job = Omit<Query, 'number'> & { name: string; isStreamed?: boolean }

/** Their results are as large as the table, so they are streamed and only counted. */
const WHOLE_TABLE: Job[] = [
  { name: 'distinct', sql: 'select distinct * from lineitem', orderBy: [], isStreamed: true },
  { name: 'sort', sql: 'select * from lineitem order by l_shipdate, l_partkey', orderBy: [], isStreamed: true },
]

export async function spill(options: Options) {
  const { scale, threads, variants, data } = options
  const memoryLimit = Math.round(scale * BYTES_PER_SCALE)
  const all: Job[] = [...tpchQueries(scale).map((query) => ({ ...query, name: String(query.number) })), ...WHOLE_TABLE]
  for await (const { name, title, folder } of tpchCases({ variants, data, sources: ['parquet'] })) {
    const rows = []
    for (const job of options.chosen(all, (job) => job.name)) {
      status(`query ${job.name}`)
      const run = (engine: Trial['engine']) =>
        callInChild<typeof perform>(new URL(import.meta.url), { engine, threads, memoryLimit, folder, job })
      const [ours, theirs] = [await run('dunnart'), await run('duckdb')]
      const fault = ours.answer && theirs.answer && difference(ours.answer, theirs.answer, job)
      if (fault) throw new Error(`query ${job.name} differs from DuckDB's: ${fault}`)
      const times = [ours, theirs].map(({ answer, time }) => (answer ? figure(time) : 'out of memory'))
      const speedup = ours.answer && theirs.answer ? ratio(theirs.time / ours.time) : ''
      rows.push([job.name, ...times, speedup, megabytes(ours.peakBytes), megabytes(theirs.peakBytes)])
    }
    status()
    publish(options.out, `spill-${name}`, [
      `## Under a limit of ${megabytes(memoryLimit)} MB: ${title}`,
      `One run on ${threads} threads, in milliseconds, and the peak resident megabytes of the whole process.`,
      table(['Query', 'Dunnart', 'DuckDB', 'Speedup', 'Dunnart MB', 'DuckDB MB'], rows),
    ])
  }
}

interface Trial {
  engine: keyof typeof LIMITED
  threads: number
  memoryLimit: number
  folder: string
  job: Job
}

/** Each gives an engine, and a way to count the rows of a result that it streams. */
const LIMITED = {
  async dunnart({ threads, memoryLimit }: { threads: number; memoryLimit: number }) {
    const engine = new (await import('../engines/dunnart.mjs')).Dunnart({ threads, memoryLimit })
    const count = async (sql: string) => {
      let rows = 0
      for await (const batch of engine.context.sql(sql)) rows += batch.numRows
      return rows
    }
    return { engine, count }
  },
  async duckdb({ threads, memoryLimit }: { threads: number; memoryLimit: number }) {
    const engine = await (await import('../engines/duckdb.mjs')).DuckDB.open(threads)
    await engine.execute(`set memory_limit = '${memoryLimit}B'`)
    return { engine, count: (sql: string) => engine.countStreamed(sql) }
  },
}

/** There is no answer if the engine ran out of memory. */
export default async function perform(trial: Trial): Promise<{ answer?: Answer; time: number; peakBytes: number }> {
  const { job } = trial
  const { engine, count } = await LIMITED[trial.engine](trial)
  await addTables(engine, trial.folder, 'parquet')
  const start = performance.now()
  const answering = job.isStreamed
    ? count(job.sql).then((rows) => ({ columns: [{ name: 'rows', type: 'BIGINT' }], rows: [[rows]] }))
    : engine.answer(trial.engine === 'duckdb' ? pastTheLimit({ ...job, number: 0 }) : job.sql)
  const answer = await answering.catch((error) =>
    /out of memory/i.test(error.message) ? undefined : Promise.reject(error),
  )
  const outcome = { answer, time: performance.now() - start, peakBytes: peakResidentBytes() }
  await engine.close()
  return outcome
}
