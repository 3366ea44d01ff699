// The corpus of pipelines, here and as SQL on DuckDB.

import test from 'ava'
import { Context, QueryError } from 'dunnart'
import { run, showAs } from 'dunnart/pipeline'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { range } from '../benchmark/support/random.mjs'
import { scratchFolder } from './oracle/settings.mjs'
import { chain, FIRST_SORT } from './pipeline/chains.mjs'
import { checkResult, resultOf } from './pipeline/compare.mjs'
import { CORPUS, FAILING, isOpenWiden } from './pipeline/corpus.mjs'
import { SCHEMAS, streamsIn, writeTables } from './pipeline/tables.mjs'

const QUIETLY = { onAssumption: () => {} }

const ctx = new Context()
const tables = streamsIn(ctx)
const duckdb = await DuckDB.open()
await duckdb.execute('create schema depot')
for (const [name, path] of await writeTables(ctx, scratchFolder())) await duckdb.addTable(name, path, 'memory')
test.after.always(() => duckdb.close())

async function onDuckDb(text: string) {
  const { columns, rows } = await duckdb.answer(await showAs(text, 'sql', SCHEMAS, QUIETLY))
  const plain = (value: unknown, at: number) =>
    value !== null && /INT|DECIMAL/.test(columns[at]!.type) ? Number(value) : value
  return { names: columns.map(({ name }) => name), rows: rows.map((row) => row.map(plain)) }
}

for (const each of CORPUS) {
  const { text } = each
  test.serial(`here: ${text}`, async (t) => {
    checkResult(t, each, resultOf(await run(text, tables, QUIETLY)), true)
    const canonical = await showAs(text, 'god', SCHEMAS, QUIETLY)
    t.is(await showAs(canonical, 'god', SCHEMAS, QUIETLY), canonical)
    t.is(await showAs(canonical, 'polars', SCHEMAS, QUIETLY), await showAs(text, 'polars', SCHEMAS, QUIETLY))
  })

  test.serial(`as SQL: ${text}`, async (t) => {
    checkResult(t, each, await onDuckDb(text), false)
    const steps = text.replace(/\[.*?\]/g, '').split(' then ').length
    for (const target of isOpenWiden(text) ? (['sql'] as const) : (['sql', 'spark'] as const)) {
      const names = (await showAs(text, target, SCHEMAS, QUIETLY)).match(/(?<=^(?:WITH| {4}) )\w+(?= AS )/gm)
      t.deepEqual(
        names,
        Array.from({ length: steps }, (_, at) => `step${at}`),
      )
    }
  })
}

test.serial('random chains keep their order, here and as SQL', async (t) => {
  for (const each of range(1, 150).map(chain)) {
    checkResult(t, each, resultOf(await run(each.text.replace(FIRST_SORT, ''), tables)), true)
    checkResult(t, each, await onDuckDb(each.text), false)
  }
})

for (const text of FAILING) {
  test.serial(`fails on its data: ${text}`, async (t) => {
    const error = await t.throwsAsync(run(text, tables, QUIETLY), { instanceOf: QueryError })
    t.regex(error.message, /cannot read|two rows for one cell of `jan`|met the name `mar`/)
    const sql = await showAs(text, 'sql', SCHEMAS, QUIETLY)
    await t.throwsAsync(duckdb.run(sql), { message: /Conversion Error|`widen`/ })
  })
}

test('the corpus uses every verb and function', async (t) => {
  const choices = async (text: string) => {
    const { message } = await t.throwsAsync(run(text, tables))
    return /are: (.*)/.exec(message)![1]!.split(', ')
  }
  const all = CORPUS.map(({ text }) => text).join('\n')
  const [verbs, functions] = [await choices('t then zzzzzz'), await choices('t then add [x] as zzzzzz()')]
  t.deepEqual([verbs.length, functions.length], [16, 44])
  t.deepEqual(
    verbs.filter((verb) => !new RegExp(`then ${verb}\\b`).test(all)),
    [],
  )
  t.deepEqual(
    functions.filter((name) => !new RegExp(` \\(?${name}[( ]`).test(all)),
    [],
  )
})
