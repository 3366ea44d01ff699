// The random queries of the differential test, written for another engine and compared with our own answers.

import { join } from 'node:path'
import type { Context } from 'dunnart'
import type { RemoteContext } from 'dunnart/engines'
import { DuckDB } from '../../benchmark/engines/duckdb.mjs'
import { answerOf, Dunnart } from '../../benchmark/engines/dunnart.mjs'
import { quote } from '../../benchmark/engines/engine.mjs'
import type { Answer } from '../../benchmark/support/answer.mjs'
import { range } from '../../benchmark/support/random.mjs'
import { Round } from '../differential/round.mjs'
import { SIZES } from '../differential/sizes.mjs'
import { mismatch } from '../oracle/check.mjs'
import { scratchFolder } from '../oracle/settings.mjs'

const TABLES = SIZES.tiny.tables.map((_, at) => `t${at}`)

/** Gets the tables of a round, which are in `local` and in `folder`. It gives a way to answer queries of them. */
type Peer = (
  local: Context,
  folder: string,
) => Promise<{ answer(sql: string): Promise<Answer>; atOnce?: number; close?(): Promise<void> }>

export interface Findings {
  /** Queries that gave our rows, or failed as they do here. */
  agreed: number
  /** By the writer. */
  refused: string[]
  /** With an error of the engine's, where we have an answer. */
  failed: string[]
  wrong: string[]
}

/** Takes `toSql` as it is, so that the types of the result are checked too. */
export const duckDbPeer: Peer = async (local, folder) => {
  const duckdb = await DuckDB.open(1)
  for (const table of TABLES) await duckdb.addTable(table, join(folder, `${table}.parquet`), 'memory')
  return {
    answer: async (sql) => await duckdb.answer(await local.sql(sql).toSql('duckdb')),
    close: () => duckdb.close(),
  }
}

/** The tables go there as literals. */
export const remotePeer =
  (remote: RemoteContext): Peer =>
  async (local) => {
    for (const table of TABLES) {
      const columns = await local.table(table).schema()
      const { rows } = await answerOf(local.sql(`select cast(columns(*) as varchar) from ${table}`))
      const cell = (text: unknown, at: number) =>
        `cast(${text === null ? 'null' : quote(text as string)} as ${columns[at]!.type})`
      const values = [columns.map(() => null), ...rows].map((row) => `(${row.map(cell).join(', ')})`)
      const names = columns.map(({ name }) => name).join(', ')
      const rowsThere = remote.sql(`from (values ${values.join(', ')}) as t(${names}) where id is not null`)
      remote.register(table, await rowsThere.compute())
    }
    return { answer: (sql) => answerOf(remote.sql(sql)), atOnce: remote.engine.dialect === 'spark' ? 4 : 1 }
  }

/** Runs so many queries of each of these rounds. */
export async function randomFindings(peer: Peer, rounds: number[], queries: number): Promise<Findings> {
  const findings: Findings = { agreed: 0, refused: [], failed: [], wrong: [] }
  for (const number of rounds) {
    const [first, folder, local] = [number * SIZES.tiny.queriesPerRound, scratchFolder(), new Dunnart({ threads: 1 })]
    const round = await Round.open('tiny', first, folder)
    for (const table of TABLES) await local.addTable(table, join(folder, `${table}.parquet`), 'memory')
    const engine = await peer(local.context, folder)
    async function judge(seed: number) {
      const query = round.query(seed)
      const attempts = [local, engine].map((it) =>
        it.answer(query.sql).catch((error: Error & { code?: string }) => error),
      )
      const [expected, actual] = await Promise.all(attempts)
      const note = (list: string[], detail: string) => list.push(`seed ${seed}: ${detail}\n${query.sql}`)
      if (actual instanceof Error) {
        if (/cannot be written/.test(actual.message)) note(findings.refused, actual.message)
        else if (expected instanceof Error) findings.agreed++
        else note(actual.code === 'INTERNAL' ? findings.wrong : findings.failed, actual.message.split('\n')[0]!)
      } else {
        const fault =
          expected instanceof Error ? `no error, expected ${expected.message}` : mismatch(actual!, expected!, query)
        if (fault) note(findings.wrong, fault)
        else findings.agreed++
      }
    }
    const seeds = range(first, first + queries - 1)
    async function work() {
      while (seeds.length > 0) await judge(seeds.shift()!)
    }
    await Promise.all(range(1, engine.atOnce ?? 1).map(work))
    await Promise.all([round.close(), local.close(), engine.close?.()])
  }
  return findings
}
