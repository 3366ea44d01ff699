// The reference of functions: that it is whole and current, and that its examples are true here and in DuckDB.

import { readFileSync } from 'node:fs'
import test from 'ava'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import type { Engine } from '../benchmark/engines/engine.mjs'
import { entries, type Entry, page, PAGE } from '../scripts/function-reference.mjs'
import { openDunnart } from './oracle/settings.mjs'

const all = await entries()
const described = all.filter(({ usage }) => usage)
const dunnart = openDunnart({ threads: 1 })
test.after.always(() => dunnart.close())

async function wrongExamples(engine: Engine, chosen: Entry[]): Promise<string[]> {
  const wrong = []
  for (const { example, result } of chosen) {
    const actual = await engine.answer(`select cast(x as varchar) from (select ${example}) as example(x)`).then(
      ({ rows }) => rows.map(([value]) => value ?? 'NULL').join(', '),
      (error) => error.message,
    )
    if (actual !== result) wrong.push(`${example} gives ${actual}, not ${result}`)
  }
  return wrong
}

const refusal = (name: string) => dunnart.run(`select "${name}"()`).catch((error) => error)

test('every registered name has an entry', (t) => {
  t.deepEqual(
    all.filter(({ usage }) => !usage).map(({ name }) => name),
    [],
  )
})

test('every name of the reference is known', async (t) => {
  for (const name of described.flatMap((entry) => [entry.name, ...entry.aliases])) {
    if (!/^(struct_pack|grouping(_id)?)$/.test(name)) t.not((await refusal(name)).code, 'UNKNOWN_FUNCTION', name)
  }
})

test('the page is current', async (t) => {
  t.true(readFileSync(PAGE, 'utf8') === (await page(described)), 'run: npx tsx scripts/function-reference.mts')
})

test('the examples give their results', async (t) => {
  t.deepEqual(await wrongExamples(dunnart, described), [])
})

test('DuckDB gives the same results, unless an example says otherwise', async (t) => {
  const duckdb = await DuckDB.open(1)
  const shared = described.filter((entry) => entry.as_in_duckdb)
  t.deepEqual(await wrongExamples(duckdb, shared), [])
  await duckdb.close()
})

test('a name that we lack is refused with what to write instead', async (t) => {
  const lines = readFileSync(new URL('../crates/expr/src/reference/absent.txt', import.meta.url), 'utf8')
  for (const [, names, hint] of lines.matchAll(/^([\w, ]+): (.*)$/gm)) {
    for (const name of names!.split(', ')) t.like(await refusal(name), { code: 'UNKNOWN_FUNCTION', hint }, name)
  }
  t.like(await refusal('levenstein'), { code: 'UNKNOWN_FUNCTION', hint: 'did you mean "levenshtein"?' })
})
