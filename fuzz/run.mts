// Writes a seed corpus, and fuzzes each parser of files: `tsx fuzz/run.mts [SECONDS] [TARGET...]`.
// With 0 seconds it only writes the corpus.

import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { Context } from 'dunnart'
import { profile } from 'dunnart/profile'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { quote } from '../benchmark/engines/engine.mjs'
import { CACHE } from '../benchmark/support/cache.mjs'

const root = fileURLToPath(new URL('..', import.meta.url))
const [seconds = '600', ...chosen] = process.argv.slice(2)
const TARGETS = ['csv', 'json', 'parquet_footer', 'parquet_pages', 'profile']

function seedPath(target: string, name: string): string {
  const folder = join(root, 'fuzz', 'corpus', target)
  mkdirSync(folder, { recursive: true })
  return join(folder, name)
}

/** The first byte of an input chooses the options. */
function seedTexts(target: string, texts: string[]) {
  const files = texts.flatMap((text) => [Buffer.from(text), gzipSync(text), Buffer.from(`\uFEFF${text}`, 'utf16le')])
  for (const [at, file] of files.entries())
    for (const choices of [0, 3, 13])
      writeFileSync(seedPath(target, `seed-${at}-${choices}`), Buffer.concat([Buffer.of(choices), file]))
}

seedTexts('csv', [
  'id,name,day\n1,"a ""b""\nc",2024-03-01\n2,,2024-03-02 10:00:00.5\n',
  'Title\r\n\r\ncode;price;day\r\n007;1.200,50;13.03.2024\r\n# note\r\n012;(3,25);1.1.2024\r\n',
  "1|'x\\'y'|true|\n18446744073709551617|z|no|\n",
])
const records = [
  { id: 1, at: '2024-03-01T10:00:00Z', tags: ['a\n"', null], user: { name: 'é𝄞\u0001', scores: [{ n: -1.5e300 }] } },
  { id: 2, tags: [], user: null, mixed: [1, 'x', {}], day: '2024-02-29', flag: true },
]
seedTexts('json', [
  records.map((record) => JSON.stringify(record)).join('\n'),
  records.map((record) => JSON.stringify(record, null, 1)).join(''),
  JSON.stringify(records),
  '{"a":"\\ud834\\udd1e","a":NaN}\r\n\r\n[18446744073709551617]\n',
])

const COLUMNS = [
  'range as a, range % 3 = 0 as b, nullif(range % 5, 0)::tinyint as c',
  "'text ' || range as a, 'kind ' || range % 3 as b, ('b' || range)::blob as c",
  'range / 7 as a, range::float as b, (range / 4)::decimal(30,2) as c',
  "date '2024-01-01' + range::int as a, make_timestamp(range) as b, to_days(range) as c",
  "[range, null] as a, {x: range, y: [['z']]} as b, map([range], ['v']) as c",
]
const duckdb = await DuckDB.open()
for (const [at, columns] of COLUMNS.entries()) {
  for (const codec of ['uncompressed', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4_raw']) {
    for (const version of ['v1', 'v2']) {
      const [name, rows] = [`seed-${at}-${codec}-${version}`, `select ${columns} from range(300)`]
      const options = `format parquet, compression ${codec}, parquet_version ${version}`
      await duckdb.execute(`copy (${rows}) to ${quote(seedPath('parquet_pages', name))} (${options})`)
      if (codec === 'zstd') copyFileSync(seedPath('parquet_pages', name), seedPath('parquet_footer', name))
    }
  }
}
await duckdb.close()

// Small sketches, so that each of their modes is reached in few bytes.
const schema = { largeKllK: false, hllLgK: 8, fiLgMaxK: 4, conditions: { a: { even: (a: number) => a % 2 === 0 } } }
for (const rows of [0, 1, 5, 20, 600]) {
  const stream = new Context().sql(`select range as a, range % 9 / 7 as b, 'v' || range % 3 as c from range(${rows})`)
  const view = await profile(stream, { schema: { ...schema, trackUnicodeRanges: rows === 1 }, metadata: { a: 'b' } })
  await view.write(seedPath('profile', `seed-${rows}`))
}

if (Number(seconds) > 0) {
  const tools = join(CACHE, 'cargo-fuzz')
  const run = (command: string, args: string[]) => execFileSync(command, args, { cwd: root, stdio: 'inherit' })
  run('cargo', ['install', '--locked', '--root', tools, 'cargo-fuzz'])
  // So that the same versions of all dependencies are fuzzed as are shipped.
  copyFileSync(join(root, 'Cargo.lock'), join(root, 'fuzz', 'Cargo.lock'))
  const limits = [`-max_total_time=${seconds}`, '-timeout=10', '-malloc_limit_mb=512', '-max_len=65536']
  for (const target of chosen.length > 0 ? chosen : TARGETS)
    run('rustup', ['run', 'nightly', join(tools, 'bin', 'cargo-fuzz'), 'fuzz', 'run', target, '--', ...limits])
}
