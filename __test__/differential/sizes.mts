// How large the tables are, and the ways in which we run each query.

import type { Source } from '../../benchmark/engines/engine.mjs'
import type { Settings } from '../oracle/settings.mjs'
import type { Bounds } from './queries.mjs'

interface Scale extends Bounds {
  /** The row counts that each table may have. */
  tables: number[][]
  queriesPerRound: number
  ways: Record<string, Settings & { source?: Source }>
  /** A query that takes longer has hung. */
  seconds: number
}

const ways = (batchRows: number, spillBytes: number): Scale['ways'] => ({
  plain: { threads: 1 },
  unoptimized: { threads: 1, optimize: false },
  batches: { threads: 7, batchRows },
  parquet: { threads: 2, source: 'parquet' },
  spilled: { threads: 2, batchRows: 2 * batchRows, spillBytes },
})

export type Size = 'tiny' | 'small' | 'large'

export const SIZES: Record<Size, Scale> = {
  tiny: {
    tables: [
      [0, 1, 2],
      [4, 7],
      [9, 12],
      [17, 33],
    ],
    queriesPerRound: 400,
    mostRows: 3000,
    mostRowsFetched: 1000,
    ways: ways(3, 300),
    seconds: 30,
  },
  small: {
    tables: [
      [0, 1, 9],
      [7, 30],
      [63, 64, 65],
      [130, 300],
    ],
    queriesPerRound: 60,
    mostRows: 30_000,
    mostRowsFetched: 3000,
    ways: ways(17, 3000),
    seconds: 30,
  },
  large: {
    tables: [[20], [700, 5000], [5000, 70_000], [131_073, 300_000]],
    queriesPerRound: 30,
    mostRows: 700_000,
    mostRowsFetched: 3000,
    ways: ways(500, 1_000_000),
    seconds: 60,
  },
}
