// What the package leaves behind in its process: memory, open sources and threads.

import { once } from 'node:events'
import { createRequire } from 'node:module'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'

import test from 'ava'

import { context, queryError, runNode, tuples } from './support/fixtures.mjs'

const require = createRequire(import.meta.url)

/** An endless source that records whether it has been closed. */
function watchedSource(ctx) {
  const state = { isClosed: false }
  const feed = async function* () {
    try {
      for (;;) yield [{ x: 1 }]
    } finally {
      state.isClosed = true
    }
  }
  return [ctx.fromRows(feed, { schema: { x: 'INTEGER' } }), state]
}

test('a consumer that takes nothing stops the scan', async (t) => {
  let scanned = 0
  const onProgress = ({ rowsScanned }) => (scanned = rowsScanned)
  const batches = context({ memoryLimit: '80MB' }).sql('from range(1000000000)').batches({ onProgress })
  await batches.next()
  await sleep(300)
  await batches.next()
  await batches.return()
  // The queue holds an eighth of the limit, and each row takes at least two bytes.
  t.true(scanned > 0 && scanned < 10_000_000, `${scanned} rows were scanned`)
})

test('closing a context ends an abandoned iterator, and closes its source', async (t) => {
  const ctx = context()
  const [stream, source] = watchedSource(ctx)
  const batches = stream.batches()
  await batches.next()
  await ctx.close()
  await nextTurn()
  t.true(source.isClosed)
  await t.throwsAsync(batches.next(), queryError('CLOSED'))
})

test('an abort closes the source', async (t) => {
  const [stream, source] = watchedSource(context())
  const controller = new AbortController()
  const aborting = stream.transform(() => controller.abort(new Error('enough')), { x: 'INTEGER' })
  await t.throwsAsync(aborting.collect({ signal: controller.signal }), { message: 'enough' })
  await nextTurn()
  t.true(source.isClosed)
})

test('the garbage collector frees an abandoned iterator, functions and all', async (t) => {
  const { stdout } = await runNode(
    `const ctx = new (require('dunnart').Context)({ memoryLimit: '64MB' })
    ctx.registerFunction('same', (xs) => xs, { returns: 'DOUBLE', per: 'batch' })
    const fits = () => { try { return ctx.fromColumns({ x: new Float64Array(7_990_000) }) } catch {} }
    ;(async () => {
      await ctx.sql('select same(range) from range(1000000000000)').batches().next()
      await new Promise((resolve) => setTimeout(resolve, 200))
      do await new Promise((resolve) => setTimeout(resolve, 20)), gc()
      while (!fits())
      console.log('freed')
    })()`,
    ['--expose-gc'],
  )
  t.is(stdout, 'freed\n')
})

test('the garbage collector hears of collected results, and frees them unasked', async (t) => {
  const { stdout } = await runNode(`
    const stream = new (require('dunnart').Context)().sql('select range / 3 as x from range(4000000)')
    ;(async () => {
      for (let run = 0; run < 64; run++) await stream.collect()
      console.log(process.resourceUsage().maxRSS)
    })()`)
  // Each result has 32 MB, so to keep them all would take 2 GB.
  t.true(Number(stdout) < 1_000_000, `the process grew to ${stdout.trim()} KB`)
})

test('the event loop sleeps through a long query, even if the clock is frozen', async (t) => {
  const { stdout } = await runNode(`
    let turns = 0
    require('node:async_hooks').createHook({ init: (_, type) => (turns += type === 'Immediate') }).enable()
    performance.now = () => 0
    const ctx = new (require('dunnart').Context)({ threads: 1 })
    ctx.sql('select sum(range % 7) from range(100000000)').collect().then(() => console.log(turns))`)
  t.true(Number(stdout) <= 200, `it turned ${stdout.trim()} times`)
})

test('a function that has been called does not keep the process alive, but one that is awaited does', async (t) => {
  const { stdout } = await runNode(`
    globalThis.ctx = new (require('dunnart').Context)()
    ctx.registerFunction('slow', (x) => new Promise((resolve) => setTimeout(resolve, 20, x)), { returns: 'INTEGER' })
    ctx.sql('select slow(7) as x').toJson().then(console.log)`)
  t.is(stdout, '[{"x":7}]\n')
})

test('a worker can be terminated inside a function, while it awaits one, and between calls', async (t) => {
  const bodies = ['for (;;);', 'return new Promise(() => {})', 'return xs']
  const workers = bodies.map((body) => {
    const source = `
      const { parentPort, workerData } = require('node:worker_threads')
      const ctx = new (require(workerData).Context)()
      const f = (xs) => { parentPort.postMessage('called'); ${body} }
      ctx.registerFunction('f', f, { returns: 'BIGINT', per: 'batch' })
      ctx.sql('select sum(f(range)) from range(1000000000000)').collect()`
    return new Worker(source, { eval: true, execArgv: [], workerData: require.resolve('dunnart') })
  })
  await Promise.all(workers.map((worker) => once(worker, 'message').then(() => worker.terminate())))
  t.deepEqual(await tuples(context().sql('select 1')), [[1]])
})

test('a panic in a synchronous call is a QueryError', async (t) => {
  const ctx = context({}, { faults: true })
  t.throws(() => ctx.register('panic', ctx.sql('select 1')), queryError('INTERNAL', /panicked/))
  t.deepEqual(await tuples(ctx.sql('select 1')), [[1]])
})

test('rows, JSON and a Table agree on every value that is given as text', async (t) => {
  const stream = context().sql(`
    with t(n) as (select (range - 20000) * 7919 from range(40000))
    select (n / 1000)::decimal(18,3) wide, (n % 50 / 100)::decimal(4,2) narrow, n::decimal(38,0) * 10000000000000 huge,
      case when n % 3 <> 0 then date '2000-01-01' + (n % 900)::integer end near, date '2000-01-01' + (n // 20)::integer far,
      timestamp '1970-01-01' + to_microseconds(n * 1000010) moment, moment::time clock, moment::timestamptz instant,
      to_months((n % 30)::integer) + to_days((n % 4)::integer) + to_microseconds(n % 7 * (n // 1000) * 50000) span,
      n / 7 * pow(10, n % 30) ratio, [narrow, null] list, case n % 3 when 0 then 'a"\n' when 1 then 'é' end label
    from t`)
  const expected = JSON.stringify((await stream.collect()).toArray())
  t.true(JSON.stringify(await stream.toArray()) === expected)
  t.true(JSON.stringify(JSON.parse(await stream.toJson())) === expected)
})

test('explain draws a graph, and lists the code of each stage', async (t) => {
  const stream = context().sql('select range + 1 as n from range(9) where range > 2')
  t.regex(await stream.explain({ mode: 'graph' }), /^digraph/)
  t.not(await stream.explain({ mode: 'codegen' }), await stream.explain())
  await t.throwsAsync(stream.explain({ mode: 'picture' }), queryError('INVALID_ARGUMENT'))
})
