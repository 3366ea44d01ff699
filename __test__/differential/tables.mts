// Random tables, made inside DuckDB from a seed.

import type { DuckDB } from '../../benchmark/engines/duckdb.mjs'
import { quote } from '../../benchmark/engines/engine.mjs'
import type { Random } from '../../benchmark/support/random.mjs'
import type { Kind, Relation, Term } from './model.mjs'

/** Every table has these columns, after a unique `id`. */
const KINDS: Kind[] = [
  'integer',
  'integer',
  'integer',
  'integer',
  'text',
  'text',
  'decimal',
  'float',
  'date',
  'timestamp',
  'boolean',
  'list',
]

const signed = (bits: bigint) => [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n] as const
const unsigned = (bits: bigint) => [0n, 2n ** bits - 1n] as const
const INTEGER_RANGES = Object.entries({
  tinyint: signed(8n),
  smallint: signed(16n),
  integer: signed(32n),
  bigint: signed(64n),
  utinyint: unsigned(8n),
  uinteger: unsigned(32n),
  ubigint: unsigned(64n),
})
/** Zero, and both sides of the border of each width. */
const EDGES = [0n, 7n, 8n, 15n, 16n, 31n, 32n, 53n, 63n, 64n].flatMap((bits) => {
  const power = 2n ** bits
  return [power - 1n, power, -power, -power - 1n]
})
const WORDS = [
  '',
  'a',
  'b',
  'ab',
  'A',
  ' ',
  'a ',
  'é',
  '日本語',
  '😀',
  '50%',
  'a_b',
  "it's",
  'k1',
  'k10',
  'NULL',
].concat(
  // Arrow's string views hold up to twelve bytes inline.
  ['twelve bytes', 'twelve bytes!', 'twelve bytes?', 'ab'.repeat(150)],
)
const FLOATS = ['0', '-0.0', '1.5', '-2.25', 'nan', 'inf', '-inf', '1024']
const DATES = ['0100-01-01', '1969-12-31', '1970-01-01', '2000-02-29', '2024-01-31', '2024-12-31', '9000-12-31']
// Among them are both sides of a change of clocks.
const TIMESTAMPS = [
  '1969-12-31 23:59:59.999999',
  '1970-01-01 00:00:00',
  '2000-02-29 12:00:00.5',
  '2021-01-03 23:59:59',
  '2024-03-31 02:30:00',
  '2024-10-27 02:30:00',
]
const LISTS = ['[]', '[NULL]', '[0]', '[0, NULL]', '[1, 1]', '[2, 1, 0]', '[-129, 32768, NULL, 1]']

export async function createTable(duckdb: DuckDB, random: Random, name: string, rows: number): Promise<Relation> {
  const id = random.pick(['i', 'i', `${rows} - 1 - i`, `i * 1000003 % ${rows || 1}`, 'i * 4294967311'])
  const values = KINDS.map((kind, i) => `${withNulls(random, valueOf(random, kind, rows))} as ${kind[0]}${i}`)
  await duckdb.run(`create table ${name} as select ${id} as id, ${values.join(', ')} from range(${rows}) as r(i)`)
  const key = await describe(duckdb, name, 'id', 'integer')
  const columns = [key]
  for (const [i, kind] of KINDS.entries()) columns.push(await describe(duckdb, name, `${kind[0]}${i}`, kind))
  return { sql: name, columns, rows, key }
}

/** A number that looks random, and is fixed by the row and the seed. */
const noise = (random: Random) => `cast(hash(i + ${random.integer(0, 1e9)}) >> 2 as bigint)`

/** For row `i`, a number below `count`, in one of the patterns that an engine treats specially. */
function pattern(random: Random, count: number, rows: number): string {
  const uniform = `${noise(random)} % ${count}`
  const sorted = `i * ${count} // ${rows || 1}`
  const nearlySorted = `case when i = ${random.integer(0, rows)} then 0 else ${sorted} end`
  const skewed = `case when ${noise(random)} % 10 < 8 then 0 else ${uniform} end`
  const widening = `${noise(random)} % (${sorted} + 1)`
  const cyclic = `i % ${count}`
  return `(${random.pick([uniform, uniform, sorted, sorted, `${count - 1} - ${sorted}`, nearlySorted, skewed, widening, cyclic])})`
}

function valueOf(random: Random, kind: Kind, rows: number): string {
  const count = random.pick([1, 3, 3, 10, 10, 129, 257, Math.ceil(rows / 4) + 1, rows + 1, rows + 1])
  const n = pattern(random, count, rows)
  const oneOf = (items: unknown[], type: string) => {
    const list = random.sample(items, items.length).map((item) => quote(String(item)))
    return `cast([${list.join(', ')}][${pattern(random, items.length, rows)} + 1] as ${type})`
  }
  const edges = random.chance(0.2)
  switch (kind) {
    case 'integer': {
      if (edges) {
        const [type, [least, most]] = random.pick(INTEGER_RANGES)
        return oneOf(
          EDGES.filter((edge) => edge >= least && edge <= most),
          type,
        )
      }
      // Most columns start at zero and are dense, so that joins find matches.
      const first = BigInt(random.pick([0, 0, 0, 0, 1, -5, 120, 32_760, 2 ** 31 - 8]))
      const stride = BigInt(random.pick([1, 1, 1, 1, 3, 1_000_003]))
      const last = first + stride * BigInt(count - 1)
      const [type] = random.pick(INTEGER_RANGES.filter(([, [least, most]]) => first >= least && last <= most))
      return `cast(${first} + ${stride} * ${n} as ${type})`
    }
    case 'decimal': {
      const precision = random.pick([9, 15, 18, 30])
      const largest = `${'9'.repeat(precision - 2)}.99`
      const type = `decimal(${precision}, 2)`
      return edges
        ? oneOf([0, 0.01, 1.27, 1.28, -1.29, 327.68, largest, `-${largest}`], type)
        : `cast(${n} * 0.25 - 1 as ${type})`
    }
    case 'float':
      // Quarters add up exactly, in any order.
      return edges ? oneOf(FLOATS, 'double') : `cast(${n} as double) / 4 - 2`
    case 'text':
      if (random.chance(0.35)) return oneOf(random.sample(WORDS, random.integer(2, WORDS.length)), 'varchar')
      return random.pick([
        `'k' || ${n}`,
        `'k' || ${n}`,
        `'a long shared prefix ' || ${n}`,
        `${n} || repeat('é', ${n} % 9)`,
      ])
    case 'date':
      return edges ? oneOf(DATES, 'date') : `date '1999-12-25' + cast(${n} as integer)`
    case 'timestamp':
      if (edges) return oneOf(TIMESTAMPS, 'timestamp')
      return `timestamp '1999-12-25' + to_seconds(${n} * ${rows > 1000 ? 601 : random.pick([1, 5400, 86_400])})`
    case 'boolean':
      return `${n} % 2 = 0`
    case 'list':
      return random.chance(0.4) ? oneOf(LISTS, 'integer[]') : `cast(range(${n} % 7, ${n} % 7 + ${n} % 4) as integer[])`
  }
}

function withNulls(random: Random, value: string): string {
  if (random.chance(0.45)) return value
  const some = (percent: number) => `${noise(random)} % 100 < ${percent}`
  return `case when ${random.pick([some(1), some(10), some(10), some(30), some(90), 'i % 5000 > 2500', 'i = 1', 'i >= 0'])} then null else ${value} end`
}

async function describe(duckdb: DuckDB, table: string, column: string, kind: Kind): Promise<Term> {
  const size = kind === 'list' ? 'len(value)' : 'abs(cast(value as double))'
  const hasSize = ['integer', 'decimal', 'float', 'list'].includes(kind)
  const magnitude = hasSize ? `max(${size}) filter (where isfinite(${size}))` : '0'
  const [facts] = (
    await duckdb.answer(`
      select ${magnitude}, max(n), min_by(cast(value as varchar), hash(value), 6)
      from (select ${column} as value, count(*) as n from ${table} where value is not null group by value)`)
  ).rows as [number | null, bigint | null, string[] | null][]
  const samples = (facts![2] ?? []).map((text) => literal(kind, text))
  return { sql: column, kind, magnitude: Number(facts![0]), repeats: Number(facts![1]), samples }
}

export function literal(kind: Kind, text: string): string {
  if (kind === 'text') return quote(text)
  if (kind === 'date' || kind === 'timestamp') return `${kind} '${text}'`
  if (kind === 'list') return `cast(${text} as integer[])`
  if (kind === 'float') return `cast('${text}' as double)`
  return text.startsWith('-') ? `(${text})` : text
}
