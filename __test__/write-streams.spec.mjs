// Writers whose destination is a Node stream.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { PassThrough, Writable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import test from 'ava'
import { Context } from 'dunnart'
import { scratchFolder } from './oracle/settings.mjs'
import { ENDLESS } from './support/fixtures.mjs'

const ctx = new Context()

/** Over 5 MiB, which is what the engine hands over at a time. */
const LONG = { rows: 6000, text: 'x'.repeat(2000) }
const long = ctx.sql(`select range as n, '${LONG.text}' as text from range(${LONG.rows})`)

async function bytesOf(write) {
  const stream = new PassThrough()
  const bytes = buffer(stream)
  await write(stream)
  stream.end()
  return await bytes
}

test('every format goes to a stream, in order, and the stream stays open', async (t) => {
  const lines = Array.from({ length: LONG.rows }, (_, n) => `${n},${LONG.text}\n`)
  t.true(String(await bytesOf((to) => long.writeCsv(to))) === `n,text\n${lines.join('')}`)
  const rows = [{ a: 1, b: 'x' }]
  const written = (format, options) => bytesOf((to) => ctx.fromRows(rows)[`write${format}`](to, options))
  for (const format of ['Parquet', 'Arrow', 'Json'])
    t.deepEqual(await ctx[`read${format}`](await written(format)).toArray(), rows)
  t.deepEqual(await ctx.readCsv(await written('Csv', { compression: 'gzip' })).toArray(), rows)
})

test('a stream that fails, closes or stalls ends the write', async (t) => {
  const failing = new Writable({ write: (_, __, done) => done(Object.assign(new Error(), { code: 'ENOSPC' })) })
  await t.throwsAsync(long.writeCsv(failing).collect(), { code: 'IO', message: /ENOSPC/ })
  const closing = new Writable({ write: () => closing.destroy() })
  await t.throwsAsync(long.writeCsv(closing).collect(), { code: 'IO', message: /closed/ })
  const controller = new AbortController()
  const stalled = new Writable({ write: () => controller.abort(new Error('enough')) })
  await t.throwsAsync(long.writeCsv(stalled, { signal: controller.signal }).collect(), { message: 'enough' })
  t.is(stalled.listenerCount('close'), 0)
})

test('a stream that fails or closes stops a query that has sent nothing yet', async (t) => {
  const write = (to, options) => ctx.sql(ENDLESS).writeCsv(to, options).collect()
  const closed = { code: 'IO', message: 'cannot write to the stream: it was closed' }
  await t.throwsAsync(write(new PassThrough().end()), closed)
  const [closing, failing, cause] = [new PassThrough(), new PassThrough(), new Error('no route')]
  await t.throwsAsync(write(closing, { onProgress: () => closing.destroy() }), closed)
  const error = await t.throwsAsync(write(failing, { onProgress: () => failing.destroy(cause) }), { code: 'IO' })
  t.is(error.cause, cause)
})

test('the options of folders are refused for a stream, and SQL cannot name one', async (t) => {
  t.throws(() => long.writeCsv(new PassThrough(), { partitionBy: 'n' }), { code: 'INVALID_ARGUMENT' })
  await t.throwsAsync(ctx.execute("copy (select 1) to 'stream://output' (format csv)"), { code: 'INVALID_ARGUMENT' })
})

test('a late value never makes a stream get rows twice', async (t) => {
  const file = join(scratchFolder(), 'late.csv')
  const csv = (rows, text) => `n,text\n${`1,${text}\n`.repeat(rows)}one,${text}\n`
  const copy = (to) => new Context({ threads: 1 }).readCsv(file, { sampleSize: 10 }).writeCsv(to)
  writeFileSync(file, csv(200_000, 'x'))
  t.true(String(await bytesOf(copy)) === csv(200_000, 'x'))
  writeFileSync(file, csv(20_000, LONG.text))
  await t.throwsAsync(bytesOf(copy), { code: 'CONVERSION', message: /late\.csv:20002/ })
})
