// Profiles beside whylogs, from a Parquet file to the profile in hand.

import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatasetProfileView, load, profile } from 'dunnart/profile'
import { quote } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import type trial from '../profile/trial.mjs'
import { withWhylogs } from '../profile/whylogs.mjs'
import { callInChild } from '../support/child.mjs'
import { generated } from '../support/contest.mjs'
import { status } from '../support/progress.mjs'
import { range } from '../support/random.mjs'
import { figure, megabytes, publish, ratio, table } from '../support/report.mjs'
import { tpchData } from '../tpch/data.mjs'
import { tableFile } from '../tpch/queries.mjs'

const WIDE_ROWS = 250_000
const KEYED_ROWS = 1_000_000
const KEYS = 10_000
const FIELD = '__whylogs_df_profile_view'
const COPIES = 4

const random = (column: number, limit: number) => `cast(hash(i, ${column}) % ${limit} as integer)`

/** Four in five columns are text: labels, names, identifiers, addresses and sentences, some with nulls. */
const WIDE_COLUMNS = [
  (at: number) => `'label ' || ${random(at, 12)}`,
  (at: number) => `nullif('Name ' || ${random(at, 5000)} * ${random(-at, 5000)} // 5000, 'Name 0')`,
  (at: number) => `md5(i || '-${at}')`,
  (at: number) => `case when ${random(at, 2)} = 0 then 'https://example.com/items/' || ${random(-at, 200_000)} else
    repeat(md5(i || '.${at}')[:${random(-at, 9)} + 2] || ' word ', 4 + ${random(at, 16)}) end`,
  (at: number) => (at % 2 ? `${random(at, 10 ** 9)} / 1000` : random(at, 100_000)),
]

const wide = (rows: number) => {
  const columns = range(1, 100).map((at) => `${WIDE_COLUMNS[at % WIDE_COLUMNS.length]!(at)} as c${at}`)
  return `select ${columns.join(', ')} from range(${rows}) t(i)`
}

/** It runs once, as it takes minutes. Whole tables go straight to whylogs, which is faster than through Fugue. */
const WHYLOGS = `
from whylogs.api.fugue import fugue_profile
file, out, *key = sys.argv[1:]
fugue_profile(pd.DataFrame({"warm": [1]}), partition={"by": ["warm"]})
start = time.perf_counter()
result = fugue_profile(file, partition={"by": key}) if key else why.log(pd.read_parquet(file)).view()
print(1000 * (time.perf_counter() - start))
if key:
    result.to_parquet(out)
else:
    open(out, "wb").write(result.serialize())`

/** Counts must be equal, and estimates near. With nulls pandas makes integers floats, so types are not compared. */
function differences(ours: DatasetProfileView, theirs: DatasetProfileView): string[] {
  const tolerances = {
    'counts/n': 0,
    'counts/null': 0,
    'distribution/min': 0,
    'distribution/max': 0,
    'distribution/mean': 1e-9,
    'distribution/stddev': 1e-9,
    'cardinality/est': 0.1,
  }
  return theirs.getColumns().flatMap((column) => {
    const [own, other] = [ours.getColumn(column.name)?.toSummary() ?? {}, column.toSummary()]
    const differs = ([path, share]: [string, number]) => {
      const [a, b] = [own[path] as number, other[path] as number]
      return !Object.is(a, b) && !(Math.abs(a - b) <= share * Math.max(1, Math.abs(b)))
    }
    return Object.entries(tolerances)
      .filter(differs)
      .map(([path]) => `${column.name}: ${path} is ${own[path]}, not ${other[path]}`)
  })
}

async function check(file: string, answer: string, key?: string): Promise<string[]> {
  const { deserialize } = DatasetProfileView
  if (!key) return differences(await profile(file), deserialize(await readFile(answer)))
  const ours = new Map((await profile(file, { partition: { by: key } })).toArray().map((row) => [row[key], row[FIELD]]))
  const theirs = await load(answer).toArray()
  if (theirs.length !== ours.size) return [`${ours.size} keys, not ${theirs.length}`]
  return theirs.flatMap((row) => differences(deserialize(ours.get(row[key])!), deserialize(row[FIELD] as Uint8Array)))
}

export async function profiles(options: Options) {
  const { scale, threads, runs } = options
  const lineitem = tableFile(await tpchData(options.data, { scale }), 'lineitem')
  const [wideRows, keyedRows, keys] = [WIDE_ROWS, KEYED_ROWS, KEYS].map((count) => Math.ceil(count * scale))
  const { folder } = await generated(options, `profile-${scale}`, {
    wide: wide(wideRows!),
    // whylogs takes each decimal and date as an object of Python's, and is far faster without them.
    floats: `select * exclude (l_shipdate, l_commitdate, l_receiptdate) from (select * replace (
      l_quantity::double as l_quantity, l_extendedprice::double as l_extendedprice, l_discount::double as l_discount,
      l_tax::double as l_tax) from ${quote(lineitem)})`,
    keyed: `select hash(l_orderkey) % ${keys} as key, * from (from ${quote(lineitem)} limit ${keyedRows})`,
  })
  const all = [
    { name: 'lineitem', label: 'lineitem', file: lineitem },
    { name: 'floats', label: 'lineitem with floats, and no dates', file: tableFile(folder, 'floats') },
    { name: 'wide', label: `${figure(wideRows!)} rows of 100 columns, 80 of text`, file: tableFile(folder, 'wide') },
    {
      name: 'keyed',
      label: `${figure(keyedRows!)} rows of lineitem by ${figure(keys!)} keys`,
      file: tableFile(folder, 'keyed'),
      key: 'key',
    },
  ]
  const scratch = await mkdtemp(join(tmpdir(), 'dunnart-profile-'))
  const [rows, faults, answer] = [[] as string[][], [] as string[], join(scratch, 'answer.parquet')]
  try {
    for (const { label, file, key } of options.chosen(all, ({ name }) => name)) {
      status(label)
      const turn = (copies: number, times: number) =>
        callInChild<typeof trial>(new URL('../profile/trial.mjs', import.meta.url), {
          file,
          copies,
          key,
          threads,
          runs: times,
        })
      const [once, repeated] = [await turn(1, runs), await turn(COPIES, 0)]
      const theirs = Number(
        (await withWhylogs(WHYLOGS, [file, answer, ...(key ? [key] : [])])).trim().split('\n').at(-1),
      )
      rows.push([
        label,
        figure(once.millis),
        figure(theirs),
        ratio(theirs / once.millis),
        megabytes(once.peakBytes),
        megabytes(repeated.peakBytes),
      ])
      faults.push(
        ...(await check(file, answer, key)).slice(0, 5).map((fault) => `**${label} differs from whylogs:** ${fault}`),
      )
    }
  } finally {
    await rm(scratch, { recursive: true })
  }
  status()
  if (faults.length > 0) process.exitCode = 1
  publish(options.out, `profile-sf${scale}`, [
    `## Profiles at scale ${scale}`,
    `Milliseconds: ours the best of ${runs} on ${threads} threads, and one run of whylogs 1.6.4, which has one thread.`,
    table(['Input', 'Dunnart', 'whylogs', 'Ratio', 'Our peak MB', `With ${COPIES}x the rows`], rows),
    ...(faults.length > 0 ? faults : ["Every profile agrees with whylogs'."]),
  ])
}
