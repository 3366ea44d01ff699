// What the parser and the checker of pipelines cost.

import { check } from '../../lib/pipeline/check/pipeline.js'
import { parse } from '../../lib/pipeline/parse/steps.js'
import type { Options } from '../options.mjs'
import { figure, publish } from '../support/report.mjs'
import { median, time } from '../support/timing.mjs'

const CALLS_PER_SAMPLE = 100
const SAMPLES = 15

const fields = (types: Record<string, string>) => Object.entries(types).map(([name, type]) => ({ name, type }))

const SCHEMAS = new Map([
  ['sales', fields({ id: 'INTEGER', shop: 'INTEGER', kind: 'VARCHAR', qty: 'INTEGER', price: 'DOUBLE' })],
  ['shops', fields({ shop: 'INTEGER', region: 'VARCHAR' })],
])

const TWENTY_STEPS = `sales
  then keep where [qty] is not missing and [price] > 0 and [kind] not in {"kind 3", "kind 7"}
  then join shops by [shop] unmatched "none"
  then fill_missing [region] as "unknown"
  then add [paid] as [qty] * [price], [label] as join_text(upper([region]), ": ", [kind])
  then add [size] as when([paid] > 1000, "large", [paid] > 100, "medium", otherwise "small")
  then rename [number] as [id]
  then sort [number]
  then add [so far] as running_total([paid]), [step] as [paid] - previous([paid]) by [shop]
  then add [smooth] as rolling(average([paid]), 7) by [shop]
  then drop_missing [step, smooth]
  then keep where any name starts "s" and kind is "number" as value > 10
  then add [place] as rank([paid] descending) by [region]
  then sort [place], [number] descending
  then take 100 by [region] with ties
  then pick all_but [label, qty]
  then summarize [paid] as total([paid]), [usual] as median([smooth]) by [region, size]
  then lengthen [paid, usual] as name [measure], value [amount]
  then widen name [size], value [amount] by [region, measure] missing 0 giving [small, medium, large]
  then sort [large] descending
  then take 10`

export async function pipelines({ out }: Options) {
  const samples = await time('parse and check', SAMPLES, async () => {
    for (let call = 0; call < CALLS_PER_SAMPLE; call++) check(parse(TWENTY_STEPS), SCHEMAS)
  })
  publish(out, 'pipelines', [
    '## Pipelines',
    `Parsing and checking 20 steps takes ${figure(median(samples) / CALLS_PER_SAMPLE)} ms, the median of ${SAMPLES} samples.`,
  ])
}
