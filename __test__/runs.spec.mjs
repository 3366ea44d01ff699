// Aborts, progress and iteration, and how the package behaves in its process.

import { getEventListeners, once } from 'node:events'
import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'

import test from 'ava'
import * as dunnart from 'dunnart'

import { context, ENDLESS, runNode, tuples } from './support/fixtures.mjs'

const require = createRequire(import.meta.url)
const reason = new Error('no longer wanted')

const RUNS = {
  collect: (ctx, options) => ctx.sql(ENDLESS).collect(options),
  toArray: (ctx, options) => ctx.sql(ENDLESS).toArray(options),
  toArrow: (ctx, options) => ctx.sql(ENDLESS).toArrow(options),
  toJson: (ctx, options) => ctx.sql(ENDLESS).toJson(options),
  count: (ctx, options) => ctx.sql(ENDLESS).filterSql('total > 0').count(options),
  compute: (ctx, options) => ctx.sql(ENDLESS).compute(options),
  explain: (ctx, options) => ctx.sql(ENDLESS).explain({ mode: 'analyze', ...options }),
  batches: (ctx, options) => ctx.sql(ENDLESS).batches(options).next(),
  execute: (ctx, options) => ctx.execute(`create table t as ${ENDLESS}`, [], options),
}

for (const [name, run] of Object.entries(RUNS)) {
  test.serial(`an abort before or during ${name} rejects with the signal's reason`, async (t) => {
    const ctx = context()
    await t.throwsAsync(run(ctx, { signal: AbortSignal.abort(reason) }), { is: reason })

    const early = new AbortController()
    const started = run(ctx, { signal: early.signal })
    early.abort(reason)
    await t.throwsAsync(started, { is: reason })

    const late = new AbortController()
    const onProgress = ({ rowsScanned }) => rowsScanned > 0 && late.abort(reason)
    await t.throwsAsync(run(ctx, { signal: late.signal, onProgress }), { is: reason })
    t.deepEqual(getEventListeners(late.signal, 'abort'), [])
    t.deepEqual(await tuples(ctx.sql('select 1')), [[1]])
  })
}

test('an abort stops one query, and others pass a long one by', async (t) => {
  const ctx = context()
  const controller = new AbortController()
  const endless = ctx.sql(ENDLESS).collect({ signal: controller.signal })
  const sums = Array.from({ length: 20 }, (_, n) =>
    tuples(ctx.sql('select count(*) from range($1) where range % 2 = 0', [2e4 * n])),
  )
  t.deepEqual(
    (await Promise.all(sums)).flat(2),
    Array.from({ length: 20 }, (_, n) => 1e4 * n),
  )
  controller.abort(reason)
  await t.throwsAsync(endless, { is: reason })
})

test('the event loop turns while rows are made, so an abort can land there too', async (t) => {
  const controller = new AbortController()
  const onProgress = ({ rowsScanned }) => rowsScanned === 3e6 && setImmediate(() => controller.abort(reason))
  const stream = context().sql('select range, range::varchar as s from range(3000000)')
  await t.throwsAsync(stream.toArray({ signal: controller.signal, onProgress }), { is: reason })
})

test('a statement rejects only if it changed nothing, wherever an abort lands', async (t) => {
  const ctx = context()
  await ctx.execute('create table t (x integer)')
  let inserted = 0
  for (let delay = 0; delay < 100; delay++) {
    const controller = new AbortController()
    const insert = ctx.execute('insert into t values (1)', [], { signal: controller.signal })
    // Blocking keeps the outcome from being seen before the abort.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay / 50)
    controller.abort(reason)
    await insert.then(
      () => inserted++,
      (error) => t.is(error, reason),
    )
  }
  t.is(await ctx.table('t').count(), inserted)
})

test('progress ends with every row scanned', async (t) => {
  const reports = []
  await context()
    .sql('select sum(range) from range(1000000)')
    .collect({ onProgress: (report) => reports.push(report) })
  t.deepEqual(reports.at(-1), { rowsScanned: 1e6, rowsToScan: 1e6 })
})

test('a throw from onProgress stops the run', async (t) => {
  const onProgress = () => {
    throw reason
  }
  await t.throwsAsync(context().sql(ENDLESS).collect({ onProgress }), { is: reason })
})

test('for await gives every row in order, though they would not all fit in memory', async (t) => {
  let next = 0n
  for await (const batch of context({ threads: 7, memoryLimit: '64MB' }).sql(
    'select range * 1000003 from range(20000000)',
  )) {
    const values = batch.toArrow().getChildAt(0)
    if (values.get(0) !== next * 1000003n) t.fail(`the batch after row ${next} is out of place`)
    next += BigInt(batch.numRows)
  }
  t.is(next, 20_000_000n)
})

test('for await gives nothing for no rows', async (t) => {
  t.like(await context().sql('select * from range(1000) where range % 2 = 2').batches().next(), { done: true })
})

test('leaving for await early stops the query and frees its memory', async (t) => {
  const ctx = context({ memoryLimit: '64MB' })
  for (let round = 0; round < 50; round++) {
    for await (const batch of ctx.sql('select range * 1000003 as n from range(1000000000000)')) {
      t.is(batch.column('n')[1], 1000003)
      break
    }
  }
})

test('import and require give the same classes', (t) => {
  const names = `Context DataStream Dataset Expr GroupedStream QueryError Table Write aggregate call coalesce col count
    cumeDist denseRank exists explode explodeOuter filter forall inline inlineOuter list lit ntile percentRank
    posexplode posexplodeOuter rank rowNumber sql struct transform when`.split(/\s+/)
  t.deepEqual(Object.keys(require('dunnart')).toSorted(), names)
  for (const name of names) t.is(dunnart[name], require('dunnart')[name])
  t.throws(() => require('dunnart/dist/native.js'), { code: 'ERR_PACKAGE_PATH_NOT_EXPORTED' })
})

test('apache-arrow is loaded only when it is used', async (t) => {
  const { stdout } = await runNode(`
    const isLoaded = () => Object.keys(require.cache).some((path) => path.includes('apache-arrow'))
    new (require('dunnart').Context)().sql('select 1').collect().then((table) => {
      console.log(table.toArray().length, isLoaded(), table.toArrow().numRows, isLoaded())
    })`)
  t.is(stdout, '1 false 1 true\n')
})

const ARROW_USERS = {
  commonjs: "const { Context } = require('dunnart'), arrow = require('apache-arrow')",
  module: "import { Context } from 'dunnart'; import * as arrow from 'apache-arrow'",
}

for (const [type, imports] of Object.entries(ARROW_USERS)) {
  test(`a ${type} program gets tables of its own copy of apache-arrow`, async (t) => {
    const script = `${imports}
      const stream = new Context().sql('from range(100000)')
      const rowsAfterIpc = (table) => arrow.tableFromIPC(arrow.tableToIPC(table)).numRows
      stream.collect().then(async (table) => console.log(rowsAfterIpc(table.toArrow()), rowsAfterIpc(await stream.toArrow())))`
    t.is((await runNode(script, [`--input-type=${type}`])).stdout, '100000 100000\n')
  })
}

test('neither an open context nor an abandoned iterator keeps the process alive', async (t) => {
  const { stdout } = await runNode(`
    globalThis.ctx = new (require('dunnart').Context)()
    globalThis.batches = ctx.sql('from range(1000000000000)').batches({ onProgress() {} })
    batches.next().then(({ done }) => console.log(done))`)
  t.is(stdout, 'false\n')
})

test('the process can exit in mid-query', async (t) => {
  const script = `new (require('dunnart').Context)().sql('${ENDLESS}').collect({ onProgress: () => process.exit() })`
  t.like(await runNode(script), { stdout: '', stderr: '' })
})

test('worker threads run queries, and can be terminated in the middle of one', async (t) => {
  const source = `
    const { parentPort, workerData } = require('node:worker_threads')
    const ctx = new (require(workerData).Context)()
    ctx.sql('from range(100000)').compute().then(async (dataset) => {
      const table = await dataset.collect()
      await ctx.sql('${ENDLESS}').collect({ onProgress: () => parentPort.postMessage(table.numRows) })
    })`
  const workers = [1, 2, 3].map(
    () => new Worker(source, { eval: true, execArgv: [], workerData: require.resolve('dunnart') }),
  )
  t.deepEqual(await Promise.all(workers.map((worker) => once(worker, 'message'))), [[100000], [100000], [100000]])
  await Promise.all(workers.map((worker) => worker.terminate()))
  t.deepEqual(await tuples(context().sql('select 1')), [[1]])
})
