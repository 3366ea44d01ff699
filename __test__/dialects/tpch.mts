import type { RemoteContext } from 'dunnart/engines'
import { answerOf } from '../../benchmark/engines/dunnart.mjs'
import { type Check, mismatch } from '../oracle/check.mjs'

/** Describes each query that the engine, by way of the writer, answers otherwise than the oracle. */
export async function writtenFaults(remote: RemoteContext, checks: Check[]): Promise<string[]> {
  const found = []
  for (const check of checks) {
    const fault = await answerOf(remote.sql(check.sql)).then(
      (actual) => mismatch(actual, check.expected, check),
      String,
    )
    if (fault) found.push(`${check.name}: ${fault}`)
  }
  return found
}
