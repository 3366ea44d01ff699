// Arrow IPC files that apache-arrow wrote, and damaged ones.

import { createReadStream, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import * as arrow from 'apache-arrow'
import test from 'ava'

import { everyType } from './support/every-type.mjs'
import { context, inFolder, queryError, tuples } from './support/fixtures.mjs'

const ctx = context({}, { batchRows: 64 })

const coded = () => new arrow.Dictionary(new arrow.Utf8(), new arrow.Int16())
const save = (file, columns, form = 'file') => writeFileSync(file, arrow.tableToIPC(new arrow.Table(columns), form))

/** Batches of a hundred rows, whose dictionaries grow from one to the next. */
function chunked(values, type) {
  const options = { type, nullValues: [null], highWaterMark: 100, queueingStrategy: 'count' }
  const [first, ...rest] = arrow.builderThroughIterable(options)(values)
  return first.concat(...rest)
}

const ROWS = Array.from({ length: 250 }, (_, id) => ({
  id,
  kind: id % 7 === 0 ? null : `kind ${id >> 5}`,
  tags: id % 5 === 0 ? null : [`tag ${id % 3}`, null],
}))

const sample = () => ({
  id: chunked(
    ROWS.map((row) => row.id),
    new arrow.Int32(),
  ),
  kind: chunked(
    ROWS.map((row) => row.kind),
    coded(),
  ),
  tags: chunked(
    ROWS.map((row) => row.tags),
    new arrow.List(new arrow.Field('item', coded(), true)),
  ),
})

for (const [name, form] of [
  ['a.arrow', 'file'],
  ['a.arrows', 'stream'],
  ['a.ipc', 'stream'],
  ['a.feather', 'file'],
]) {
  test(`batches and dictionaries: ${name}`, (t) =>
    inFolder(async (path) => {
      save(path(name), sample(), form)
      t.deepEqual(await ctx.readArrow(path()).toArray(), ROWS)
      t.deepEqual(
        await ctx.sql(`from '${path(name)}' where kind = 'kind 6' and id % 3 = 0`).toArray(),
        ROWS.filter(({ id, kind }) => kind === 'kind 6' && id % 3 === 0),
      )
    }))
}

test('files are matched by name, with partitions and file names', (t) =>
  inFolder(async (path) => {
    for (const folder of ['n=9', 'n=10']) mkdirSync(path(folder))
    save(path('n=9', 'a.arrow'), { id: arrow.makeVector(Int32Array.of(1)), v: arrow.makeVector(Int32Array.of(10)) })
    const tag = arrow.vectorFromArray(['x'])
    save(path('n=10', 'b.arrow'), { v: arrow.vectorFromArray([2.5]), id: arrow.makeVector(Int32Array.of(2)), tag })
    t.deepEqual(await ctx.readArrow(path(), { nameColumn: 'file' }).orderBy('id').toArray(), [
      { id: 1, v: 10, tag: null, n: 9, file: 'a' },
      { id: 2, v: 2.5, tag: 'x', n: 10, file: 'b' },
    ])
    t.deepEqual(await tuples(ctx.sql(`select id from read_arrow('${path('*', '*.arrow')}') where n > 9`)), [[2]])
  }))

test('Arrow and Parquet are read from buffers and streams', (t) =>
  inFolder(async (path) => {
    const rows = ctx.sql('select range as v, md5(range::varchar) as s from range(1, 20001)')
    for (const [name, write, read] of [
      ['a.arrow', 'writeArrow', 'readArrow'],
      ['a.arrows', 'writeArrow', 'readArrow'],
      ['a.parquet', 'writeParquet', 'readParquet'],
    ]) {
      await rows[write](path(name))
      const [bytes, stream] = [readFileSync(path(name)), () => createReadStream(path(name), { highWaterMark: 9999 })]
      for (const input of [bytes, stream(), stream]) {
        const source = ctx[read](input)
        t.is((await source.schema()).length, 2)
        t.is(await source.filterSql('s = md5(v::varchar)').count(), 20_000)
      }
      await t.throwsAsync(ctx[read](bytes.subarray(0, 5000)).count(), queryError('CORRUPT_FILE', /<stream>/))
      await t.throwsAsync(
        context({ memoryLimit: '4MB' })
          [read](Buffer.alloc(5 << 20))
          .count(),
        queryError('OUT_OF_MEMORY'),
      )
    }
  }))

test('only the columns that a query needs are decoded', (t) =>
  inFolder(async (path) => {
    await ctx.sql("select 7 as n, 'sentinel' as s").writeArrow(path('a.arrow'))
    const bytes = readFileSync(path('a.arrow'))
    writeFileSync(path('a.arrow'), bytes.fill(0xff, bytes.indexOf('sentinel'), bytes.indexOf('sentinel') + 1))
    t.deepEqual(await tuples(ctx.readArrow(path('a.arrow')).select('n')), [[7]])
    await t.throwsAsync(ctx.readArrow(path('a.arrow')).toArray(), queryError('CORRUPT_FILE', /"s" of .*a.arrow.*UTF-8/))
  }))

test('what is not Arrow, or is cut short, is an error that names the file', (t) =>
  inFolder(async (path) => {
    const cut = (form) => arrow.tableToIPC(new arrow.Table(sample()), form).slice(0, -20)
    for (const bytes of ['', 'a,b\n1,2\n', 'ARROW1', Buffer.alloc(64), cut('file'), cut('stream')]) {
      writeFileSync(path('a.arrow'), bytes)
      await t.throwsAsync(ctx.readArrow(path('a.arrow')).count(), queryError('CORRUPT_FILE', /a.arrow/))
    }
  }))

test('damaged bytes give rows or an error that names the file, within a small budget', (t) =>
  inFolder(async (path) => {
    const own = context({ memoryLimit: '32MB' })
    save(path('coded.arrows'), sample(), 'stream')
    for (const compression of ['none', 'lz4', 'zstd']) {
      await own.sql(everyType(9)).writeArrow(path(`${compression}.arrow`), { compression })
    }
    let seed = 1
    const random = (limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit
    const outcomes = new Set()
    for (const name of ['coded.arrows', 'none.arrow', 'lz4.arrow', 'zstd.arrow']) {
      const whole = readFileSync(path(name))
      for (let turn = 0; turn < 250; turn++) {
        const bytes = Buffer.from(whole)
        for (let left = 1 + random(3); left > 0; left--)
          bytes[random(bytes.length)] = [0, 127, 255, random(256)][random(4)]
        writeFileSync(path('damaged.arrow'), bytes)
        const outcome = await own
          .readArrow(path('damaged.arrow'))
          .toJson()
          .then(
            () => undefined,
            (error) => error,
          )
        outcomes.add(outcome?.code)
        if (outcome && outcome.code !== 'OUT_OF_MEMORY') t.regex(outcome.message, /damaged.arrow/)
      }
    }
    t.true(outcomes.has(undefined) && outcomes.has('CORRUPT_FILE') && !outcomes.has('INTERNAL'))
  }))
