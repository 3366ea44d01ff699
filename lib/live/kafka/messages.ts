// The messages in what a broker gave for one partition.

import type { fetchV17 } from '@platformatic/kafka' with { 'resolution-mode': 'import' }

const HAS_APPEND_TIME = 1 << 3
const IS_TRANSACTIONAL = 1 << 4
const IS_CONTROL = 1 << 5

export interface Message {
  partition: number
  offset: number
  /** In milliseconds, and negative if there is none. */
  timestamp: number
  key: Buffer | null
  value: Buffer | null
}

/**
 * Appends those from `position` on, without what was aborted, and gives the position after them.
 *
 * The client's own filter would let an aborted transaction through if its end lay beyond this fetch.
 * @internal
 */
export function takeMessages(fetched: fetchV17.FetchResponsePartition, position: number, into: Message[]): number {
  const aborts = (fetched.abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset - a.firstOffset))
  const aborting = new Set<bigint>()
  for (const batch of fetched.records ?? []) {
    const first = Number(batch.firstOffset)
    const end = first + batch.lastOffsetDelta + 1
    while (aborts.length > 0 && aborts.at(-1)!.firstOffset < end) aborting.add(aborts.pop()!.producerId)
    if (batch.attributes & IS_CONTROL) aborting.delete(batch.producerId)
    else if (!(batch.attributes & IS_TRANSACTIONAL && aborting.has(batch.producerId))) {
      const isAppendTime = batch.attributes & HAS_APPEND_TIME
      const base = Number(isAppendTime ? batch.maxTimestamp : batch.firstTimestamp)
      for (const { offsetDelta, timestampDelta, key, value } of batch.records) {
        // A batch comes whole, even if it began before the offset that was asked for.
        if (first + offsetDelta < position) continue
        const timestamp = isAppendTime ? base : base + Number(timestampDelta)
        into.push({ partition: fetched.partitionIndex, offset: first + offsetDelta, timestamp, key, value })
      }
    }
    position = Math.max(position, end)
  }
  return position
}
