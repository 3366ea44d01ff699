// The examples and links of the README and of docs/. Those that need a server run in services/docs.spec.mts.

import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import test from 'ava'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { quote } from '../benchmark/engines/engine.mjs'
import { USAGE } from '../benchmark/options.mjs'
import { difference } from '../benchmark/support/answer.mjs'
import { anchor } from '../scripts/function-reference.mjs'
import { codeOf, PAGES, textOf } from './docs/pages.mjs'
import { Project } from './docs/project.mjs'

const FENCES = /^(ts|ts service|sh|sh clone|sql|text output|text output service|text from=\S+)$/

const pageAt = (path: string) => PAGES.find((page) => page.path === path)!
const blocks = PAGES.flatMap((page) => page.blocks.map((block) => ({ ...block, path: page.path })))

test('every block is of a kind that is tested', (t) => {
  for (const { path, fence } of blocks) t.regex(fence, FENCES, path)
})

for (const page of PAGES) {
  const typed = codeOf(page, 'ts', 'ts service')
  if (typed.length > 0) {
    test.serial(`the examples of ${page.path} type-check`, (t) => t.notThrowsAsync(new Project().typeCheck(typed)))
  }
  if (codeOf(page, 'ts', 'sh', 'sql').length === 0) continue
  test(`the examples of ${page.path} run`, async (t) => {
    const project = new Project()
    let printed = ''
    await t.notThrowsAsync(async () => {
      printed += await project.run(codeOf(page, 'ts'))
      for (const script of codeOf(page, 'sh')) printed += await project.shell(script)
      for (const script of codeOf(page, 'sql')) printed += await project.sql(script)
    })
    for (const output of codeOf(page, 'text output')) t.true(printed.includes(output), printed)
  })
}

test('excerpts are in their files', (t) => {
  for (const { fence, code } of blocks) {
    const [, file] = fence.split('from=')
    if (file) t.true(readFileSync(file, 'utf8').includes(code), file)
  }
})

test('the commands for a clone name scripts, workloads and files that exist', (t) => {
  const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'))
  const commands = PAGES.flatMap((page) => codeOf(page, 'sh clone')).join('\n')
  const named = (pattern: RegExp) => [...commands.matchAll(pattern)].map((match) => match[1]!)
  for (const script of named(/\bnpm (?:run )?([\w:]+)/g)) t.true(script in scripts, script)
  for (const workload of named(/\bbench -- (\w\S*)/g)) t.regex(USAGE, new RegExp(`^  ${workload} `, 'm'))
  for (const file of named(/^(?:npx \w+ )?([\w.]+\/\S+)/gm)) t.true(existsSync(file), file)
})

test('the Dunnart column of migrating.md runs, and its queries give the rows of the DuckDB column', async (t) => {
  const page = pageAt('docs/migrating.md')
  const [queries, calls] = page.nodes
    .filter(({ type }) => type === 'table')
    .map((table) => table.children!.slice(1).map((row) => row.children!.slice(-2).map(textOf)))
  const inputs = ['df', 'other']
  const examples = [
    codeOf(page, 'ts')[0]!,
    "import { DataStream } from 'dunnart'",
    ...calls!.map(
      ([, call]) => `const result: unknown = ${call}\nif (result instanceof DataStream) await result.collect()`,
    ),
    ...inputs.map((name) => `await ${name}.writeParquet('${name}.parquet')`),
    ...queries!.map(([, call], at) => `await ${call}.writeParquet('${at}.parquet')`),
  ]
  const project = new Project()
  await project.typeCheck(examples)
  await project.run(examples)

  const duckdb = await DuckDB.open(1)
  t.teardown(() => duckdb.close())
  const file = (name: string | number) => join(project.folder, `${name}.parquet`)
  for (const name of inputs) await duckdb.addTable(name, file(name), 'parquet')
  for (const [at, [sql]] of queries!.entries()) {
    t.is(difference(await duckdb.answer(`from ${quote(file(at))}`), await duckdb.answer(sql!)), undefined, sql)
  }
})

test('links and their anchors resolve', (t) => {
  for (const { path, nodes } of PAGES) {
    for (const { url } of nodes) {
      if (!url || URL.canParse(url)) continue
      const [file, fragment] = url.split('#')
      const target = file ? join(dirname(path), file) : path
      t.true(existsSync(target), `${path}: ${url}`)
      if (!fragment) continue
      const headings = pageAt(target).nodes.filter(({ type }) => type === 'heading')
      t.true(headings.map(textOf).map(anchor).includes(fragment), `${path}: ${url}`)
    }
  }
})

test('the README lists every page', (t) => {
  const linked = new Set(pageAt('README.md').nodes.map(({ url }) => url))
  for (const { path } of PAGES.slice(1)) t.true(linked.has(path), path)
})
