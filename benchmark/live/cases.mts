// What the live workload computes of trades and quotes. deephaven_peer.py has the same under the same names.

import { agg, type LiveTable } from 'dunnart/live'

export interface Case {
  name: string
  label: string
  /** Whether its rows come a cycle at a time, or are all there at once. */
  isTicking: boolean
  build(trades: LiveTable, quotes: LiveTable): LiveTable
  /** A formula whose sum stands for the answer, with the number of rows. */
  check: string
}

/** The times of a case in milliseconds, and its answer. */
export interface Result {
  times: number[]
  rows: number
  sum: number
}

export const CYCLE_ROWS = 100_000

const KEYS = ['exchange', 'symbol']
const VALUE = 'value = price * 1.5 + 2'

const latestQuote = (trades: LiveTable, quotes: LiveTable) => trades.aj(quotes, [...KEYS, 'ts'], 'bid')

export const CASES: Case[] = [
  { name: 'aj', label: 'aj', isTicking: false, build: latestQuote, check: 'price * bid' },
  {
    name: 'partitioned-aj',
    label: 'partitionBy, partitionedTransform with aj, merge',
    isTicking: false,
    build: (trades, quotes) =>
      trades.partitionBy(KEYS).partitionedTransform(quotes.partitionBy(KEYS), latestQuote).merge(),
    check: 'price * bid',
  },
  { name: 'update', label: 'update', isTicking: true, build: (trades) => trades.update(VALUE), check: 'value' },
  {
    name: 'where',
    label: 'where',
    isTicking: true,
    build: (trades) => trades.where('price > 500', 'symbol != `AAPL`'),
    check: 'price',
  },
  {
    name: 'aggBy',
    label: 'aggBy',
    isTicking: true,
    build: (trades) =>
      trades.aggBy([agg.count('n'), agg.sum('total = price'), agg.avg('mean = price'), agg.max('most = price')], KEYS),
    check: 'total + n * (mean + most)',
  },
  { name: 'ticking-aj', label: 'aj', isTicking: true, build: latestQuote, check: 'price * bid' },
  {
    name: 'partitions',
    label: 'partitionBy, update, merge',
    isTicking: true,
    build: (trades) => trades.partitionBy(KEYS).proxy().update(VALUE).target.merge(),
    check: 'value',
  },
]
