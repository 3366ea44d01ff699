// What differs between platforms, tried on whichever `dunnart` is installed: paths, renames, spills and threads.
// It needs only Node, so that the release workflow can run it beside the packed tarballs.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { Worker } from 'node:worker_threads'

// Before this thread loads the addon, so that the worker is its only user when it ends.
const entry = JSON.stringify(createRequire(import.meta.url).resolve('dunnart'))
await once(new Worker(`new (require(${entry}).Context)().sql('from range(9)').count()`, { eval: true }), 'exit')

const { Context } = await import('dunnart')
const ctx = new Context()
const root = mkdtempSync(join(tmpdir(), 'dunnart-smoke-'))
after(() => rmSync(root, { recursive: true }))

const numbers = (count) => ctx.sql(`select range as n, range % 3 as k from range(${count})`)

test('partitions are written, found and replaced, under a long path', async () => {
  const folder = join(root, 'é'.repeat(100), 'x'.repeat(200))
  await numbers(9).writeParquet(folder, { partitionBy: 'k' })
  await numbers(1).writeParquet(folder, { partitionBy: 'k', overwritePartitions: true })
  for (const path of [folder, join(folder, '*', '*.parquet'), join(folder, '**', '*.parquet'), `${folder}/k=?/*`]) {
    const rows = await ctx.readParquet(path).toArray()
    assert.deepEqual(
      rows.map(({ k, n }) => `${k}:${n}`),
      ['0:0', '1:1', '1:4', '1:7', '2:2', '2:5', '2:8'],
    )
  }
})

test('a query replaces the file that it reads', async () => {
  const file = join(root, 'numbers.csv')
  await numbers(9).writeCsv(file)
  await ctx.readCsv(file).filterSql('k = 0').writeCsv(file)
  assert.equal(await ctx.readCsv(file).count(), 3)
})

test('partitions that differ only in case are kept apart, or refused', async () => {
  const folder = mkdtempSync(join(root, 'case-'))
  for (const name of ['.a', '.A']) writeFileSync(join(folder, name), '')
  const rows = ctx.sql("from (values (1, 'A'), (2, 'a')) t(n, k)")
  const write = rows.writeParquet(folder, { partitionBy: 'k' }).collect()
  if (readdirSync(folder).filter((name) => /^\.a$/i.test(name)).length === 1)
    return assert.rejects(write, /cannot tell/)
  await write
  assert.deepEqual(await ctx.readParquet(folder).toArray(), await rows.toArray())
})

test('allowed paths hold', async () => {
  const folder = join(root, 'allowed')
  const guest = new Context({ allowedPaths: [folder] })
  await guest.sql('select 1 as n').writeCsv(join(folder, 'in.csv'))
  assert.equal(await guest.readCsv(join(folder, '*.csv')).count(), 1)
  for (const path of [`${folder}/../*.csv`, `${root}/*/${folder}/in.csv`])
    await assert.rejects(guest.readCsv(path).count(), { code: 'ACCESS_DENIED' })
})

test('an aggregate spills', async () => {
  const small = new Context({ memoryLimit: '8MB', threads: 2 })
  const groups = small.sql("select count(*) as n from (select distinct 'key ' || range from range(500000))")
  assert.match(await groups.explain({ mode: 'analyze' }), /spilled=/)
  assert.deepEqual(await groups.toArray(), [{ n: 500_000 }])
})
