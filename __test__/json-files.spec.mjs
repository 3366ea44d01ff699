// JSON from files and streams: many files, and what is first seen after the sample. Also whole files as rows.

import { rmSync } from 'node:fs'
import { Readable } from 'node:stream'
import { gzipSync } from 'node:zlib'

import test from 'ava'

import { context, queryError, tuples, withFiles } from './support/fixtures.mjs'

const ctx = context()

/** The last record lies past any sample. */
const late = (record) => `${'{"v":1,"s":{"a":[{"b":1}]},"n":null}\n'.repeat(49_999)}${record}\n`

test('a late value widens its column, and the query starts again', (t) =>
  withFiles({ 'l.ndjson': late('{"v":1.75,"s":{"a":[{"b":"x"}]},"n":[7]}') }, async (path) => {
    const value = async (select) => (await tuples(ctx.sql(`select ${select} from '${path('l.ndjson')}'`)))[0][0]
    t.is(await value('sum(v)'), 50_000.75)
    t.is(await value('min(s.a[1].b)'), '"x"')
    t.is(await value('count(n)'), 1)
  }))

test('a late key is not lost, at any depth', (t) =>
  withFiles({ 'top.json': late('{"v":2,"z":true}'), 'deep.json': late('{"s":{"a":[{"c":3}]}}') }, async (path) => {
    t.deepEqual((await ctx.readJson(path('top.json')).toArray()).at(-1), { v: 2, s: null, n: null, z: true })
    t.deepEqual((await ctx.readJson(path('deep.json')).toArray()).at(-1).s, { a: [{ b: null, c: 3 }] })
    t.deepEqual(await tuples(ctx.sql(`select count(z) from '${path('top.json')}'`)), [[1]])
    t.deepEqual(await tuples(ctx.sql(`select sum(s.a[1].c) from '${path('deep.json')}'`)), [[3]])
    t.is(await ctx.readJson(path('top.json')).filterSql('z').count(), 1)
    await t.throwsAsync(ctx.sql(`select zz from '${path('top.json')}'`).toArray(), queryError('UNKNOWN_COLUMN'))
  }))

test('what comes late is an error where the query cannot start again', async (t) => {
  const once = (record) => ctx.readJson(Readable.from([Buffer.from(late(record))])).toArray()
  await t.throwsAsync(
    once('{"v":1.75}'),
    queryError('CONVERSION', '<stream>:50000: cannot read "1.75" at key "v" as BIGINT'),
  )
  await t.throwsAsync(
    once('{"s":{"a":[{"c":3}]}}'),
    queryError('CONVERSION', '<stream>:50000: key "s.a[].c", with the value "3", was not in the sample'),
  )
})

test('files are matched by key, whatever their layouts', (t) => {
  const files = {
    'h/k=007/a.json': '[{"id":1,"v":10}]',
    'h/k=a%2Fb/b.jsonl.gz': gzipSync('{"v":2.5,"id":2,"tag":"x"}\n'),
    'h/k=a%2Fb/c.ndjson': '',
    'h/k=a%2Fb/notes.txt': 'not JSON',
  }
  return withFiles(files, async (path) => {
    t.deepEqual(await ctx.readJson(path('h'), { nameColumn: 'name' }).toArray(), [
      { id: 1, v: 10, tag: null, k: '007', name: 'a' },
      { id: 2, v: 2.5, tag: 'x', k: 'a/b', name: 'b' },
    ])
    t.deepEqual(await tuples(ctx.sql(`select id from read_json_auto('${path('h')}') where k = 'a/b'`)), [[2]])
  })
})

test("SQL takes DuckDB's names", (t) =>
  withFiles({ 'a.txt': '{"a": 1, "b": {"c": [2]}}\n' }, async (path) => {
    const from = (reader, options = '') => tuples(ctx.sql(`from ${reader}('${path('a.txt')}'${options})`))
    t.deepEqual(await from('read_ndjson'), [[1, { c: [2] }]])
    t.deepEqual(await from('read_json', `, columns = {b: 'JSON'}, format = 'auto', records = 'true'`), [['{"c":[2]}']])
    t.deepEqual(await from('read_json_objects'), [['{"a":1,"b":{"c":[2]}}']])
    t.is((await from('sniff_json', ', sample_size = -1'))[0][0], 'newline_delimited')
    await t.throwsAsync(from('read_json', `, format = 'array'`), queryError('CORRUPT_FILE'))
    await t.throwsAsync(from('read_json', ', colums = 1'), queryError('UNSUPPORTED'))
  }))

test('a file is a row', (t) =>
  withFiles({ 'd/a.bin': Buffer.from([0, 255]), 'd/e/b': 'é', 'd/e/c': '', 'd/.hidden': 'x' }, async (path) => {
    const rows = await ctx.readFiles(path('d')).toArray()
    t.deepEqual(
      rows.map(({ filename, object }) => [filename, [...object]]),
      [
        [path('d/a.bin'), [0, 255]],
        [path('d/e/b'), [0xc3, 0xa9]],
        [path('d/e/c'), []],
      ],
    )
    const texts = `select content, size, last_modified > now() - interval 1 hour from read_text('${path('d')}')`
    await t.throwsAsync(ctx.sql(texts).toArray(), queryError('CONVERSION', /a\.bin.*not UTF-8/))
    t.deepEqual(await tuples(ctx.sql(`${texts} where filename like '%/b'`)), [['é', 2, true]])
    rmSync(path('d'), { recursive: true })
    await t.throwsAsync(ctx.readFiles(path('d')).count(), queryError('FILE_NOT_FOUND'))
  }))

test('whole files stream through less memory than they take', (t) => {
  const files = Object.fromEntries(Array.from({ length: 48 }, (_, i) => [`${i}.bin`, Buffer.alloc(1 << 20, i)]))
  return withFiles(files, async (path) => {
    const sql = `select sum(octet_length(content)) from read_blob('${path('*.bin')}')`
    t.deepEqual(await tuples(context({ memoryLimit: 20 << 20 }).sql(sql)), [[48 << 20]])
  })
})
