// Times queries that read files of text, with every engine in turn.

import { type Engine, type EngineName, ENGINES } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { type Answer, difference } from './answer.mjs'
import type { Entry } from './contest.mjs'
import { figure, publish, ratio, table } from './report.mjs'
import { time } from './timing.mjs'

export type Scan = Entry & { name: string }

/** `views` are created in the engines that speak SQL. */
export async function compareScans(format: string, all: Scan[], views: string[], options: Options) {
  const { scale, against, threads, runs, chosen, out } = options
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
  publish(out, `${format.toLowerCase()}-sf${scale}`, [
    `## ${format} at scale ${scale}`,
    `Milliseconds, best of ${runs} after a warm-up, on ${threads} threads. ${versions.join(', ')}.`,
    table(['Query', 'Dunnart', ...peers], rows),
    ...(faults.length > 0 ? faults : ["Every answer equals DuckDB's."]),
  ])
}
