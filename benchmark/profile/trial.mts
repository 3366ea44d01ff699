// Our turn, in a process of its own, so that its memory can be measured.

import { Context } from 'dunnart'
import { profile } from 'dunnart/profile'
import { time } from '../support/timing.mjs'
import { peakResidentBytes } from '../tpch/trial.mjs'

export interface Trial {
  file: string
  /** So many times over, to see whether memory grows with the rows. */
  copies: number
  key?: string
  threads: number
  runs: number
}

export default async function trial({ file, copies, key, threads, runs }: Trial) {
  const ctx = new Context({ threads })
  const rows = ctx.readParquet(Array.from({ length: copies }, () => file))
  const idleBytes = process.memoryUsage.rss()
  const work = () => (key ? profile(rows, { partition: { by: key } }) : profile(rows))
  await work()
  const peakBytes = peakResidentBytes() - idleBytes
  return { millis: runs > 0 ? Math.min(...(await time(file, runs, work))) : NaN, peakBytes }
}
