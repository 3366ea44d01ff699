// Each feature through each interface, on a small table and a large one, beside the fastest peer.

import { cornersData } from '../corners/data.mjs'
import { allFeatures } from '../corners/features.mjs'
import type { default as race, Lap } from '../corners/race.mjs'
import type { Options } from '../options.mjs'
import { callInChild } from '../support/child.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { geometricMean } from '../support/timing.mjs'

const RACE = new URL('../corners/race.mts', import.meta.url)

function judged(lap: Lap, rows: string) {
  const [peer, theirs] = Object.entries(lap.peers).reduce((best, other) => (other[1] < best[1] ? other : best))
  return { ...lap, rows, peer, theirs, lead: theirs / lap.ours }
}

export async function corners(options: Options) {
  const { interfaces, threads, runs } = options
  const results: ReturnType<typeof judged>[] = []
  let versions = ''
  for (const count of options.rows) {
    const data = await cornersData(options, count)
    const features = options.chosen(Object.keys(allFeatures(data.files)), String)
    const input = { data, features, interfaces, threads, runs }
    const outcome = await callInChild<typeof race>(RACE, input, { NODE_OPTIONS: '--expose-gc' })
    results.push(...outcome.laps.map((lap) => judged(lap, count.toLocaleString('en'))))
    versions = outcome.versions
  }
  results.sort((a, b) => a.lead - b.lead)

  const summary = options.rows.flatMap((count) =>
    interfaces.flatMap((way) => {
      const own = results.filter((each) => each.interface === way && each.rows === count.toLocaleString('en'))
      if (own.length === 0) return []
      const leads = own.map(({ lead }) => lead)
      const behind = `${leads.filter((lead) => lead < 1).length} of ${leads.length}`
      return [[way, own[0]!.rows, ratio(geometricMean(leads)), behind, `${ratio(leads[0]!)} (${own[0]!.feature})`]]
    }),
  )
  const faults = results.flatMap(({ feature, interface: way, rows, fault }) =>
    fault ? [`**${feature}, ${way}, ${rows} rows:** ${fault}`] : [],
  )
  if (faults.length > 0) process.exitCode = 1
  publish(options.out, 'corners', [
    '## Every corner',
    `Milliseconds, the best of at least ${runs} after a warm-up, on ${threads} threads. ${versions}.`,
    table(
      ['Feature', 'Interface', 'Rows', 'Dunnart', 'Fastest peer', 'Its time', 'Ratio'],
      results.map(({ feature, interface: way, rows, ours, peer, theirs, lead }) => {
        return [feature, way, rows, figure(ours), peer, figure(theirs), ratio(lead)]
      }),
    ),
    table(['Interface', 'Rows', 'Geometric mean', 'Below 1x', 'Worst'], summary),
    ...(faults.length > 0 ? faults : ["Every answer agrees with DuckDB's."]),
  ])
}
