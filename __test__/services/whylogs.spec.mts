// whylogs 1.6.4 reads, summarizes, merges and scores what we write, and we read what it makes of that.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { col } from 'dunnart'
import { calculateDriftScores, DatasetProfileView, profile } from 'dunnart/profile'
import { withWhylogs } from '../../benchmark/profile/whylogs.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { ctx, differences, fromWhylogs, summaries } from '../support/profiles.mjs'

const folder = scratchFolder()
const path = (name: string) => join(folder, name)

const rows = (count: number, shift = 0) =>
  ctx.sql(`
    select i * 3 + ${shift} as id, i % 7 - 3 as small, sqrt(i + ${shift}) as root, (i % 900 / 8)::decimal(9,3) as price,
      (i % 5 / 3)::decimal(38,18) as fine, i % 3 = 0 as flag, nullif('é' || (i * i + ${shift}) % 31, 'é1') as kind,
      'word ' || i as word, date '2024-01-01' + (i % 9)::int as day
    from range(${count}) t(i)`)

const settings = {
  datasetTimestamp: new Date('2024-01-01'),
  metadata: { owner: 'é', 'whylogs.tag.shop': 'a' },
  schema: { conditions: { id: { even: col('id').mod(2).eq(0) } } },
}
/** Each sketch in each of its modes. */
const SIZES = [0, 1, 5, 200, 30_000]
const ours = new Map<number, DatasetProfileView>()
for (const size of SIZES) {
  ours.set(size, await profile(rows(size), settings))
  await ours.get(size)!.write(path(`${size}.bin`))
}
await rows(200).writeParquet(path('rows.parquet'))
await profile(rows(200), { partition: { by: 'small' }, savePath: path('keyed.parquet') })
const texts = ['Ab1', 'é😀 İ', '', 'Ab1', '日本\t']
await (
  await profile(
    texts.map((x) => ({ x })),
    { schema: { trackUnicodeRanges: true } },
  )
).write(path('ranges.bin'))

/** Sizes and shifts that reach every way in which we compute the tails of both tests. */
const PAIRS = [3, 20, 270, 900, 20_000].flatMap((size) =>
  [0.001, 0.01, 0.03, 0.07, 0.2, 0.7].map((shift) => [size, shift] as const),
)
const sides = []
for (const [at, [size, shift]] of PAIRS.entries()) {
  const side = (by: number) =>
    profile(
      ctx.sql(
        `select range / ${size} + ${by} as x, 'v' || (sqrt(range * ${1 + by}) % ${2 + at})::int as s from range(${size})`,
      ),
    )
  sides.push([await side(shift), await side(0)] as const)
  for (const [which, view] of sides[at]!.entries()) await view.write(path(`side-${at}-${which}.bin`))
}
const scores = sides.map(([target, reference]) => calculateDriftScores(target, reference))

writeFileSync(path('given.json'), JSON.stringify({ sizes: SIZES, texts, pairs: PAIRS.length }))
await withWhylogs(
  `
import dataclasses
from whylogs.core import DatasetSchema
from whylogs.core.metrics import MetricConfig
from whylogs.viz.drift.column_drift_algorithms import calculate_drift_scores

def plain(value):
    if dataclasses.is_dataclass(value):
        value = dataclasses.asdict(value)
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return json.dumps(value) if isinstance(value, float) and value - value != 0 else value

def summary(view):
    return {name: column.to_summary_dict() for name, column in view.get_columns().items()}

given, read = json.load(open("given.json")), DatasetProfileView.read
views = {size: read(f"{size}.bin") for size in given["sizes"]}
own = why.log(pd.read_parquet("rows.parquet")).view()
merged = {"ours": views[5].merge(views[30000]).merge(views[200]), "mixed": own.merge(views[200])}
for name, view in merged.items():
    open(f"{name}.bin", "wb").write(view.serialize())
ranges = DatasetSchema(default_configs=MetricConfig(track_unicode_ranges=True))
own_ranges = why.log(pd.DataFrame({"x": given["texts"]}), schema=ranges).view()
open("their-ranges.bin", "wb").write(own_ranges.serialize())
keyed = pd.read_parquet("keyed.parquet").set_index("small")["__whylogs_df_profile_view"]
json.dump(plain({
    "read": {size: summary(view) for size, view in views.items()},
    "properties": [views[1].dataset_timestamp.isoformat(), views[1].metadata],
    "own": summary(own),
    "merged": {name: summary(view) for name, view in merged.items()},
    "ranges": [summary(read("ranges.bin")), summary(own_ranges)],
    "keyed": {key: summary(DatasetProfileView.deserialize(cell))["small"]["ints/max"] for key, cell in keyed.items()},
    "drift": [calculate_drift_scores(read(f"side-{at}-0.bin"), read(f"side-{at}-1.bin")) for at in range(given["pairs"])],
}), open("found.json", "w"), default=int)`,
  [],
  folder,
)
const found = fromWhylogs(readFileSync(path('found.json'), 'utf8'))
const read = async (name: string) => summaries(await DatasetProfileView.read(path(name)))

for (const size of SIZES) {
  test(`it summarizes our profile of ${size} rows as we do`, (t) => {
    t.deepEqual(differences(summaries(ours.get(size)), found.read[size], 1e-12), [])
  })
}

test('it reads our timestamps, metadata and profiles by key', (t) => {
  t.deepEqual(found.properties, ['2024-01-01T00:00:00+00:00', settings.metadata])
  t.deepEqual(found.keyed, Object.fromEntries([-3, -2, -1, 0, 1, 2, 3].map((key) => [key, key])))
})

test('its own profile of the same rows is ours', async (t) => {
  t.deepEqual(differences(summaries(await profile(rows(200))), found.own), [])
})

test('it merges our profiles as we do, and we read what it merged', async (t) => {
  const merged = summaries(ours.get(5)!.merge(ours.get(30_000)!).merge(ours.get(200)!))
  const isRandom = (line: string) => /\/(q_\d+|median)|(id|word|price)\.frequent/.test(line)
  t.deepEqual(
    differences(merged, found.merged.ours).filter((line: string) => !isRandom(line)),
    [],
  )
  for (const name of ['ours', 'mixed'])
    t.deepEqual(differences(await read(`${name}.bin`), found.merged[name], 1e-12), [])
})

test('it finds no new value in our profile of the same rows', (t) => {
  for (const [name, own] of Object.entries<Record<string, number>>(found.own)) {
    const { 'cardinality/est': distinct, 'ints/min': min } = own
    t.like(found.merged.mixed[name], { 'counts/n': 400, 'cardinality/est': distinct, 'ints/min': min }, name)
  }
})

test('ranges of Unicode agree, and each reads those of the other', async (t) => {
  const [ofOurs, itsOwn] = found.ranges
  for (const summary of [ofOurs, await read('ranges.bin'), await read('their-ranges.bin')])
    t.deepEqual(differences(summary, itsOwn), [])
})

test("drift scores are SciPy's", (t) => {
  t.deepEqual(differences(scores, found.drift, 1e-6), [])
})
