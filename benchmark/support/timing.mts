import benny from 'benny'

/** Times `runs` single calls of `work` with benny, and gives the milliseconds of each. */
export async function time(name: string, runs: number, work: () => Promise<unknown>): Promise<number[]> {
  let probed = false
  const failures: unknown[] = []
  const call = async () => {
    // benny calls a case once to see whether it is asynchronous, and does not wait: that call must start no work.
    if (probed) await work().catch((error) => failures.push(error))
    probed = true
  }
  // By default each sample loops for a while, and sampling goes on for seconds.
  const singleCalls = { minSamples: runs, maxTime: -1, minTime: Number.MIN_VALUE, initCount: 1 }
  const { results } = await benny.suite(
    name,
    benny.add(name, () => call, singleCalls),
  )
  // benny itself would leave a rejection unhandled.
  if (failures.length > 0) throw failures[0]
  return results[0]!.details.sampleResults.map((seconds) => seconds * 1000)
}

/** The same for work that must be undone after each run, off the clock, which benny cannot wait for. */
export async function timeAndUndo(runs: number, work: () => Promise<unknown>, undo: () => Promise<unknown>) {
  const times = []
  while (times.length < runs) {
    const start = performance.now()
    await work()
    times.push(performance.now() - start)
    await undo()
  }
  return times
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)

export const geometricMean = (values: number[]) => Math.exp(sum(values.map(Math.log)) / values.length)

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!
