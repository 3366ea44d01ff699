// Scalar functions and casts against DuckDB on awkward values, and their refusals.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { type Engine, quote } from '../benchmark/engines/engine.mjs'
import { Random, range } from '../benchmark/support/random.mjs'
import { openDunnart, scratchFolder, type Settings } from './oracle/settings.mjs'
import { anchored, awkwardRows } from './scalars/columns.mjs'

const random = new Random(Number(process.env.SEED ?? 1))
const file = join(scratchFolder(), 't.parquet')

const lines = readFileSync(new URL('scalars/calls.txt', import.meta.url), 'utf8').split('\n')
const calls = [
  ...lines.filter((line) => line && !line.startsWith('#')).flatMap((line) => line.split('; ')),
  ...range(1, 60).map(() => `regexp_replace(plain || other, ${quote(anchored(random))}, '<\\1>', 'g')`),
].map((text) => {
  const [spellings, condition = 'true'] = text.split(' where ')
  const [ours, theirs = ours] = spellings!.split(' == ')
  return { ours: ours!, theirs: theirs!, condition, expected: [] as string[] }
})

/** The type and the text of each row's value. A sign on zero or NaN is no part of it. */
async function values(engine: Engine, call: string, condition: string): Promise<string[]> {
  const sql = `select id, typeof(v), cast(v as varchar) from (select id, ${call} as v from t where ${condition}) order by id`
  const { rows } = await engine.answer(sql)
  return rows.map((row) => JSON.stringify(row).replace(/"-(0\.0|nan)"/, '"$1"'))
}

test.before(async () => {
  const duckdb = await DuckDB.open(1)
  await duckdb.run(`copy (${awkwardRows(random, 700)}) to ${quote(file)}`)
  await duckdb.addTable('t', file, 'memory')
  for (const call of calls)
    call.expected = await values(duckdb, call.theirs, call.condition).catch((error) => [error.message])
  await duckdb.close()
})

const SETTINGS: Settings[] = [{ threads: 1 }, { threads: 2, batchRows: 64, optimize: false }]

for (const settings of SETTINGS) {
  test.serial(`answers equal DuckDB's with ${JSON.stringify(settings)}`, async (t) => {
    const [dunnart, faults] = [openDunnart(settings), [] as string[]]
    await dunnart.addTable('t', file, settings.batchRows ? 'parquet' : 'memory')
    for (const { ours, condition, expected } of calls) {
      const actual = await values(dunnart, ours, condition).catch((error) => [error.message])
      const at = range(0, expected.length).find((row) => actual[row] !== expected[row])
      if (at !== undefined) faults.push(`${ours} gives ${actual[at]}, not ${expected[at]}`)
    }
    t.deepEqual(faults, [])
    await dunnart.close()
  })
}

const REFUSALS = {
  LIMIT_EXCEEDED: [
    "repeat('ab', 2000000000)",
    "lpad('a', 9223372036854775807, 'é')",
    "rpad('a', 2000000000, '€')",
    "replace(repeat('a', 100000), 'a', repeat('b', 100000))",
    "array_to_string(range(100000), repeat('b', 100000))",
    'list_resize([1], 1000000000)',
    "levenshtein(repeat('a', 100000), repeat('b', 100000))",
    "regexp_matches('a', 'a{1001}')",
    "regexp_matches('a', '((\\pL{1000}){1000}){1000}')",
    "regexp_matches('a', repeat('a', 100000))",
  ],
  INVALID_ARGUMENT: [
    "printf('%999999999d', 1)",
    "printf('%d')",
    "printf('%d', 'a')",
    "format('{:.2f}', 1)",
    "format('{', 1)",
    "regexp_matches('a', '(')",
    "regexp_matches('a', repeat('(', 1000) || repeat(')', 1000))",
    "regexp_matches('aa', '(a)\\1')",
    "regexp_replace('a', 'a', '\\1')",
    "regexp_extract('a', '(a)', ['x', 'y'])",
    "json_extract('{', '$')",
    "json_extract('{}', '$.')",
    "json_extract('[]', path) from (values ('$[0]'), ('$[*]')) as t(path)",
    "from_json('1', repeat('[', 1000) || '\"INT\"' || repeat(']', 1000))",
    "unhex('zz')",
    "from_base64('a')",
    "url_decode('%ff')",
    "decode('\\xFF'::blob)",
    'to_base(-1, 2)',
    'list_select([1], [null])',
    'list_slice([1], 1, 1, 0)',
    "error('as asked')",
  ],
  OVERFLOW: ['1 << 31', '-1 << 1', 'factorial(34)', 'lcm(9223372036854775807, 2)'],
  CONVERSION: ["'[1, x]'::integer[]", "'{z: 1}'::struct(a integer)", `from_json_strict('{}', '{"a": "INT"}')`],
}

test('bad arguments, and results that would be huge, are refused', async (t) => {
  const dunnart = openDunnart({ threads: 1 })
  for (const [code, refused] of Object.entries(REFUSALS)) {
    for (const call of refused) await t.throwsAsync(async () => dunnart.run(`select ${call}`), { code }, call)
  }
  await dunnart.close()
})

test('deep JSON and patterns that backtrack are answered', async (t) => {
  const dunnart = openDunnart({ threads: 1 })
  const { rows } = await dunnart.answer(`
    select length(json(repeat('[', 1000000) || repeat(']', 1000000)))::integer,
      regexp_extract(repeat('a', 100000), '^(a+)+b', 1), regexp_matches(repeat('a', 100000), 'a.*a.*a.*b')`)
  t.deepEqual(rows, [[2_000_000, '', false]])
  await dunnart.close()
})
