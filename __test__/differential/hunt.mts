// The work of a child process, which either engine may crash or hang.

import { openSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { tellParent } from '../../benchmark/support/child.mjs'
import { type OUTCOMES, Round, type Verdict } from './round.mjs'
import { type Size, SIZES } from './sizes.mjs'

export interface Hunt {
  size: Size
  /** The seeds from `from` up to `to`. */
  from: number
  to: number
  /** How many of the ways each query runs in. They take turns. */
  ways: number
  folder: string
}

export type Tally = Partial<Record<keyof typeof OUTCOMES, number>>

/** What is under way. It is kept in a file, where it outlives a crash and costs the parent nothing. */
export interface Position {
  seed: number
  /** Missing while DuckDB runs. */
  way?: string | undefined
  sql?: string
  tally: Tally
}

export interface Finding extends Verdict {
  seed: number
  sql: string
}

export const positionFile = (folder: string) => join(folder, 'position')

export default async function hunt({ size, from, to, ways, folder }: Hunt): Promise<Tally> {
  const file = openSync(positionFile(folder), 'w')
  const tally: Tally = {}
  const mark = (position: Omit<Position, 'tally'>) => writeSync(file, `${JSON.stringify({ ...position, tally })}\n`, 0)
  const names = Object.keys(SIZES[size].ways)
  let round: Round | undefined
  for (let seed = from; seed < to; seed++) {
    if (round?.number !== Round.numberOf(size, seed)) {
      mark({ seed })
      await round?.close()
      round = await Round.open(size, seed, folder)
    }
    const query = round.query(seed)
    const chosen = names.filter((_, i) => (seed + i) % names.length < ways)
    const verdict = await round.judge(query, chosen, (way) => mark({ seed, way, sql: query.sql }))
    tally[verdict.outcome] = (tally[verdict.outcome] ?? 0) + 1
    if (!['rows', 'empty', 'error'].includes(verdict.outcome)) await tellParent({ ...verdict, seed, sql: query.sql })
  }
  await round?.close()
  return tally
}
