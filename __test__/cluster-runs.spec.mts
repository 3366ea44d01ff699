// What becomes of writes, changed files, failures and aborts between a driver and its workers.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import test from 'ava'
import type { Progress } from 'dunnart'
import { Cluster, daskCluster, type TaskSet } from 'dunnart/cluster'
import { SALES } from './cluster/compare.mjs'
import { inProcess } from './cluster/in-process.mjs'
import { scratchFolder } from './oracle/settings.mjs'
import { bucket } from './support/bucket.mjs'
import { context, ENDLESS, queryError } from './support/fixtures.mjs'

const [folder, ctx] = [scratchFolder(), context()]
const path = (...names: string[]) => join(folder, ...names)
await ctx.sql(SALES).writeParquet(path('sales'), { outputLineLimit: 1500 })
const sales = ctx.readParquet(path('sales'))

/** Hidden ones too. */
const filesIn = (name: string) =>
  readdirSync(path(name), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
const idsIn = async (name: string) => [...(await ctx.readParquet(path(name)).collect()).column('id')]

test('workers write the parts of a folder, in order, and a task that runs twice doubles none', async (t) => {
  const { engine } = inProcess({}, { attempts: 2 })
  const written = await sales.filterSql('id >= 1500').writeParquet(path('twice'), { engine, outputLineLimit: 1000 })
  const names = [1, 2, 3].flatMap((part) => [0, 1].map((nth) => `part-0000${part}-0000${nth}.parquet`))
  t.deepEqual(
    Array.from(written.column('filename'), (name) => basename(name)),
    names,
  )
  t.deepEqual(await ctx.readParquet(path('twice')).toArray(), await sales.filterSql('id >= 1500').toArray())
})

test('a folder that holds data is refused, added to or replaced as it would be here', async (t) => {
  const { engine, stages } = inProcess()
  const write = (filter: string, options = {}) =>
    sales
      .filterSql(filter)
      .writeParquet(path('kinds'), { partitionBy: 'kind', ...options })
      .collect({ engine })
  await write('id in (1, 2000, 4000)')
  await t.throwsAsync(write('true'), queryError('ALREADY_EXISTS'))
  t.is(stages.length, 1)
  await write('id in (2, 5000)', { append: true })
  t.deepEqual(await idsIn('kinds'), [1, 2, 2000, 4000, 5000])
  await write('id in (3, 4001)', { overwritePartitions: true })
  t.deepEqual(await idsIn('kinds'), [3, 2000, 4001, 5000])
  await write('false', { overwrite: true })
  t.deepEqual([await idsIn('kinds'), filesIn('kinds').length], [[], 1])
})

test('the driver writes one file, and what it has merged', async (t) => {
  const { engine } = inProcess()
  await sales.select('id').writeCsv(path('one.csv'), { engine })
  t.deepEqual(await ctx.readCsv(path('one.csv')).toArray(), await sales.select('id').toArray())
  await sales.agg({ id: 'max' }).writeJson(path('merged'), { engine })
  t.deepEqual(await ctx.readJson(path('merged')).toArray(), await sales.agg({ id: 'max' }).toArray())
})

test('a write that fails in one fragment leaves nothing of the others', async (t) => {
  await sales.limit(2).writeParquet(path('kept'))
  const failing = ctx.sql`select case when id = 7 then error('seven') else id end as id, kind from ${sales}`
  const options = { engine: inProcess().engine, overwrite: true, partitionBy: 'kind' }
  await t.throwsAsync(failing.writeParquet(path('kept'), options).collect(), { message: /seven/ })
  t.deepEqual([await idsIn('kept'), readdirSync(path('kept'))], [[0, 1], ['part-00000.parquet']])
})

test('on S3 the driver completes the uploads of the workers, or aborts them', async (t) => {
  const { ctx: remote, objects, uploads } = await bucket(t)
  const seen: number[] = []
  const { engine } = inProcess({}, { before: () => void seen.push(Object.keys(objects).length) })
  const rows = remote.readParquet(path('sales'))
  await rows.writeParquet('s3://b/sales', { engine })
  t.deepEqual([seen, Object.keys(objects).length], [[0, 0, 0, 0], 4])
  t.deepEqual(await remote.readParquet('s3://b/sales').toArray({ engine }), await sales.toArray())
  const failing = rows.filterSql("case when id = 7 then error('seven') else true end")
  await t.throwsAsync(failing.writeParquet('s3://b/other', { engine }).collect(), { message: /seven/ })
  t.deepEqual([Object.keys(objects).length, uploads.size], [4, 0])
})

test('workers read the files that the driver found, or none', async (t) => {
  mkdirSync(path('moving'))
  const put = (from: number, name: string) =>
    copyFileSync(path('sales', `part-0000${from}.parquet`), path('moving', name))
  put(0, 'b.parquet')
  const firstId = (before: () => void) =>
    ctx
      .readParquet(path('moving'))
      .agg({ id: 'max' })
      .toArray({ engine: inProcess({}, { before }).engine })
  t.deepEqual(Object.values((await firstId(() => put(2, 'a.parquet')))[0]!), [1499])
  await t.throwsAsync(
    firstId(() => put(3, 'b.parquet')),
    queryError('IO', /b.parquet.*not the file that the driver found/),
  )
})

test('a worker is held to the allowed paths', async (t) => {
  const confined = context({ allowedPaths: { read: [path('sales')] } })
  const [rows, { engine }] = [confined.readParquet(path('sales')), inProcess()]
  t.is(await rows.count({ engine }), 6000)
  await t.throwsAsync(rows.writeParquet(path('outside'), { engine }).collect(), queryError('ACCESS_DENIED'))
  t.false(existsSync(path('outside')))
})

test('skipped rows and progress come back, and a value that breaks an inferred type is an error', async (t) => {
  mkdirSync(path('text'))
  for (const name of ['a', 'b']) writeFileSync(path('text', `${name}.csv`), 'n\n1\n2\n3\nmany\n')
  const [skipped, progress, { engine }] = [[] as number[], [] as Progress[], inProcess()]
  const numbers = ctx.readCsv(path('text'), { schema: { n: 'INTEGER' }, ignoreErrors: true })
  t.is((await numbers.collect({ engine, onSkippedRows: ({ count }) => skipped.push(count) })).numRows, 6)
  t.deepEqual(skipped, [2])
  await sales.count({ engine, onProgress: (it) => progress.push(it) })
  t.deepEqual(progress.at(-1), { rowsScanned: 6000, rowsToScan: 6000 })
  writeFileSync(path('late.csv'), `n\n${'1234567\n'.repeat(400_000)}many\n`)
  await t.throwsAsync(
    ctx.readCsv(path('late.csv'), { sampleSize: 2 }).collect({ engine }),
    queryError('CONVERSION', /many/),
  )
})

test('an abort, or the closing of the cluster, stops the tasks', async (t) => {
  const controller = new AbortController()
  const aborted = inProcess({}, { before: () => void setTimeout(() => controller.abort(new Error('enough')), 20) })
  const endless = ctx.sql(ENDLESS.replace(/0{3}\)/, ')'))
  await t.throwsAsync(endless.collect({ engine: aborted.engine, signal: controller.signal }), { message: 'enough' })
  const { engine } = inProcess({}, { before: () => void setTimeout(() => engine.close(), 20) })
  await t.throwsAsync(endless.collect({ engine }), queryError('CLOSED'))
  await t.throwsAsync(sales.count({ engine }), queryError('CLOSED'))
})

test('a worker with another version, or another plan, refuses', async (t) => {
  const changing = (from: RegExp, to: string) => {
    const before = (task: Buffer) => Buffer.from(task.toString('latin1').replace(from, to), 'latin1')
    return sales.filterSql('id > 1234').count({ engine: inProcess({}, { before }).engine })
  }
  const error = await t.throwsAsync<any>(changing(/(?<="version":")./, 'x'), queryError('UNSUPPORTED', /has dunnart/))
  t.regex(error.hint, /npm install --global dunnart@\d/)
  await t.throwsAsync(changing(/id > 1234/, 'id < 1234'), queryError('INTERNAL', /another plan/))
})

test('a runner that loses a task fails the run', async (t) => {
  const engine = new Cluster({ name: 'Sieve', async *run() {} })
  await t.throwsAsync(sales.count({ engine }), queryError('IO', /Sieve gave no result/))
})

test("a worker's process answers task after task, and ends with its input", async (t) => {
  async function* run({ common, own, command: [, ...args] }: TaskSet): AsyncGenerator<[number, Uint8Array]> {
    const worker = spawn(process.execPath, args, { cwd: '/', stdio: ['pipe', 'pipe', 'inherit'] })
    for (const [part, bytes] of own.entries()) {
      const length = BigUint64Array.of(BigInt(common.length + bytes.length))
      worker.stdin.write(Buffer.concat([Buffer.from(length.buffer), common, bytes]))
      yield [part, (await once(worker.stdout, 'data'))[0].subarray(8)]
    }
    worker.stdin.end()
    t.deepEqual(await once(worker, 'exit'), [0, null])
  }
  t.is(await sales.count({ engine: new Cluster({ name: 'one process', run }) }), 6000)
})

test('options are checked, and a missing Python is named', async (t) => {
  t.throws(() => daskCluster('tcp://127.0.0.1:1', { fragments: 0 }), queryError('INVALID_ARGUMENT', /fragments/))
  t.throws(() => daskCluster('tcp://127.0.0.1:1', { cores: 1 } as never), queryError('INVALID_ARGUMENT', /cores/))
  const engine = daskCluster('tcp://127.0.0.1:1', { python: path('no-python') })
  const error = await t.throwsAsync<any>(sales.count({ engine }), queryError('UNSUPPORTED', /no-python cannot be run/))
  t.regex(error.hint, /pip install distributed/)
  await engine.close()
})
