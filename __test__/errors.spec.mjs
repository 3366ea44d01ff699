// Each way to fail rejects with a QueryError, and leaves the context working.

import { readFile, writeFile } from 'node:fs/promises'

import test from 'ava'
import { col } from 'dunnart'

import { context, inFolder, queryError, runNode, tuples, writeParquet } from './support/fixtures.mjs'

async function fails(t, ctx, run, code, message) {
  const error = await t.throwsAsync(run, queryError(code, message))
  t.deepEqual(await tuples(ctx.sql('select sum(range) from range(200000)')), [[19_999_900_000]])
  return error
}

test('bad SQL has a position', async (t) => {
  const ctx = context()
  const error = await fails(t, ctx, ctx.sql('select 1\nfrom range(3) where )').toArray(), 'SYNTAX')
  t.deepEqual(error.position, { line: 2, column: 21 })
  t.is(error.name, 'QueryError')
  t.true(error instanceof Error)
})

test('an unknown column hints at the nearest name', async (t) => {
  const ctx = context()
  const error = await fails(
    t,
    ctx,
    ctx.sql('select prise from (select 1 as price, 2 as qty)').schema(),
    'UNKNOWN_COLUMN',
    /prise/,
  )
  t.like(error, { hint: 'did you mean "price"?', position: { line: 1, column: 8 } })
})

test('the stack shows the call that named the column', async (t) => {
  const ctx = context()
  const keepDearItems = (stream) => stream.filter(col('prise').gt(1))
  const stream = keepDearItems(ctx.sql('select 1 as price')).select('price').limit(1)
  const error = await fails(t, ctx, stream.count(), 'UNKNOWN_COLUMN')
  const [headline, firstFrame] = error.stack.split('\n')
  t.is(headline, `QueryError: ${error.message}`)
  t.regex(firstFrame, /at keepDearItems .*errors\.spec\.mjs/)
})

test('a fault in a registered stream is not blamed on a step that has the same number', async (t) => {
  const ctx = context()
  ctx.register('broken', ctx.sql('select 1 as x').select('y'))
  const readBroken = () => ctx.table('broken')
  const error = await fails(t, ctx, readBroken().limit(1).count(), 'UNKNOWN_COLUMN')
  t.regex(error.stack.split('\n')[1], /at readBroken/)
})

test('a missing parameter', async (t) => {
  const ctx = context()
  await fails(t, ctx, ctx.sql('select $1, $2', [1]).toArray(), 'INVALID_QUERY', /\$2/)
})

test('a missing file, or a pattern that matches none', (t) =>
  inFolder(async (path) => {
    const ctx = context()
    const error = await fails(t, ctx, ctx.readParquet(path('none.parquet')).count(), 'FILE_NOT_FOUND')
    t.is(error.file, path('none.parquet'))
    await fails(t, ctx, ctx.sql(`from '${path('*.parquet')}'`).count(), 'FILE_NOT_FOUND')
  }))

const DAMAGE = {
  empty: () => '',
  truncated: (bytes) => bytes.subarray(0, bytes.length / 2),
  'missing its middle': (bytes) => Buffer.concat([bytes.subarray(0, 100), bytes.subarray(bytes.length / 2)]),
  'corrupt in its footer': (bytes) =>
    bytes.fill(0xff, bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8), bytes.length - 8),
  'corrupt in its pages': (bytes) => bytes.fill(0xff, 100, bytes.length >> 1),
}

for (const [kind, damage] of Object.entries(DAMAGE)) {
  test(`a file that is ${kind}`, (t) =>
    inFolder(async (path) => {
      const ctx = context()
      const file = await writeParquet(path('t.parquet'), "select range as n, 'row ' || range as s from range(50000)")
      await writeFile(file, damage(await readFile(file)))
      const error = await fails(t, ctx, ctx.readParquet(file).toArray(), 'CORRUPT_FILE')
      t.is(error.file, file)
    }))
}

test('an overflow', async (t) => {
  const ctx = context()
  const sql = 'select range::integer + 2147000000 from range(1000000)'
  await fails(t, ctx, ctx.sql(sql).toArray(), 'OVERFLOW')
  const iterate = async () => {
    for await (const batch of ctx.sql(sql)) t.true(batch.numRows > 0)
  }
  await fails(t, ctx, iterate, 'OVERFLOW')
})

test('a panic', async (t) => {
  const ctx = context({}, { faults: true })
  const stream = ctx.sql('from panic()')
  for (const run of [() => stream.toArray(), () => stream.compute(), () => stream.batches().next()]) {
    await fails(t, ctx, run, 'INTERNAL', /panicked: as the query asked/)
  }
  await t.throwsAsync(context().sql('from panic()').toArray(), queryError('UNKNOWN_FUNCTION'))
})

test('a panic prints nothing', async (t) => {
  const script = `new (require('dunnart').Context)({ [Symbol.for('dunnart.testing')]: { faults: true } })
    .sql('from panic()').toArray().catch((error) => console.log(error.code))`
  t.like(await runNode(script), { stdout: 'INTERNAL\n', stderr: '' })
})

const HUNGRY = {
  'a result': 'select range * 1000003 from range(50000000)',
  'a result that is small until it becomes Arrow': "select 'the same text in every row' from range(3000000)",
  'a long constant in every row': "select repeat('x', 1000000) from range(100000)",
  'the one group of an aggregate': "select len(list('key ' || range)) from range(50000000)",
  'a sorted result': 'select range::varchar as s from range(3000000) order by s',
}

for (const [what, sql] of Object.entries(HUNGRY)) {
  test(`the memory limit, exceeded by ${what}`, async (t) => {
    const ctx = context({ memoryLimit: '20MB' })
    const error = await fails(t, ctx, ctx.sql(sql).collect(), 'OUT_OF_MEMORY')
    t.regex(error.hint, /memoryLimit/)
    t.is((await ctx.sql('select range + 0.5::double from range(1500000)').compute()).length(), 1500000)
  })
}

test('bad run options reject', async (t) => {
  const stream = context().sql('select 1')
  for (const options of [
    { signal: {} },
    { signal: null },
    { onProgress: 1 },
    { int64: 'string' },
    { int46: 'bigint' },
    null,
  ]) {
    await t.throwsAsync(stream.toArray(options), queryError('INVALID_ARGUMENT'))
  }
  await t.throwsAsync(stream.collect({ int64: 'bigint' }), queryError('INVALID_ARGUMENT'))
  await t.throwsAsync(stream.explain({ mode: 'verbose' }), queryError('INVALID_ARGUMENT'))
})
