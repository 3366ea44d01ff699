// Where each partition is read from.

import { checkChoice, checkEntries, checkInteger, isPlainObject } from '../../check.js'
import { invalid, QueryError } from '../../error.js'
import type { Client } from './client.js'

/** `'current'` is what the group has committed, or else the end. */
export type Start = 'beginning' | 'end' | 'current'
/** For all partitions, or by partition. One that is left out starts at `'current'`. */
export type Offsets = Start | Readonly<Record<number, Start | number>>
/** The next offset to read, by partition. */
export type Positions = Map<number, number>

const STARTS = ['beginning', 'end', 'current'] as const

/** Gives the start of any partition, and the partitions that are named. */
export function checkOffsets(offsets: Offsets): [(partition: number) => Start | number, number[]] {
  if (!isPlainObject(offsets)) {
    const start = checkChoice('offsets', offsets, STARTS)
    return [() => start, []]
  }
  const starts = new Map(
    checkEntries('offsets', offsets as Record<string, Start | number>).map(([partition, start]) => {
      if (!/^\d+$/.test(partition)) throw invalid('a key of offsets', 'the number of a partition', partition)
      const what = `the offset of partition ${partition}`
      return [+partition, typeof start === 'string' ? checkChoice(what, start, STARTS) : checkInteger(what, start, 0)]
    }),
  )
  return [(partition) => starts.get(partition) ?? 'current', [...starts.keys()]]
}

/** @internal */
export async function startingPositions(
  { kafka, consumer, hasGroup }: Client,
  topic: string,
  starts: Map<number, Start | number>,
): Promise<Positions> {
  const partitions = [...starts.keys()]
  const list = async (timestamp: bigint) =>
    (await consumer.listOffsets({ topics: [topic], partitions: { [topic]: partitions }, timestamp })).get(topic)!
  const [firsts, ends] = [
    await list(kafka.ListOffsetTimestamps.EARLIEST),
    await list(kafka.ListOffsetTimestamps.LATEST),
  ]
  const needsGroup = hasGroup && [...starts.values()].includes('current')
  const committed = needsGroup
    ? (await consumer.listCommittedOffsets({ topics: [{ topic, partitions }] })).get(topic)
    : []

  const positions: Positions = new Map()
  for (const [partition, start] of starts) {
    const [first, end, current] = [firsts, ends, committed].map((offsets) => Number(offsets?.[partition] ?? -1))
    const named = { beginning: first!, end: end!, current: current! < 0 ? end! : current! }
    const offset = typeof start === 'number' ? start : named[start]
    if (offset < first! || offset > end!) {
      const message = `partition ${partition} of "${topic}" can be read from offsets ${first} to ${end}, not ${offset}`
      throw new QueryError('INVALID_ARGUMENT', message, { hint: "pass offsets: 'beginning' or 'end'" })
    }
    positions.set(partition, offset)
  }
  return positions
}
