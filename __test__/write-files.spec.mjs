// Where writes put their rows, and what they leave when they fail.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, relative } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import test from 'ava'

import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { context, inFolder, queryError, tuples, withFiles } from './support/fixtures.mjs'

const duckdb = await DuckDB.open(1)
const ctx = context()

const listing = (folder) => readdirSync(folder, { recursive: true }).sort()
const numbers = (from, to) => ctx.sql(`select i as n from range(${from}, ${to}) t(i)`)
const values = async (stream) => (await tuples(stream)).flat()

function put(file, text) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text)
}

test('a write runs once, and only when asked', (t) =>
  inFolder(async (path) => {
    const write = numbers(0, 3).writeCsv(path('out'), { append: true })
    await new Promise(setImmediate)
    t.deepEqual(listing(path()), [])
    const [awaited, collected] = await Promise.all([write, write.collect()])
    t.is(awaited, collected)
    t.deepEqual(awaited.toArray(), [{ filename: path('out', listing(path('out'))[0]) }])
    t.is(listing(path('out')).length, 1)
  }))

for (const [format, extension] of Object.entries({ Csv: 'csv', Json: 'json', Parquet: 'parquet', Arrow: 'arrow' })) {
  test(`parts roll over at the limit, in order: ${format}`, (t) =>
    inFolder(async (path) => {
      const own = context({ threads: 5 }, { batchRows: 1000 })
      const rows = own.sql('select i as n from range(200001) t(i) order by -i')
      const files = (await rows[`write${format}`](path('out'), { outputLineLimit: 100_000 })).column('filename')
      t.deepEqual(
        [...files],
        [0, 1, 2].map((part) => path('out', `part-0000${part}.${extension}`)),
      )
      t.deepEqual(await Promise.all(files.map((file) => own[`read${format}`](file).count())), [100_000, 100_000, 1])
      t.true((await values(own[`read${format}`](path('out')))).every((n, at) => n === 200_000 - at))
    }))

  test(`any text is a partition's value: ${format}`, (t) =>
    inFolder(async (path) => {
      const odd = ['007', 'a/b', null, 'NULL', '', '..', '../..', '%41', 'a=b', 'a b+c', 'é😀', '*?[', '\\', 'a\nb']
      const rows = [...odd, '__HIVE_DEFAULT_PARTITION__'].map((k, id) => ({ id, k }))
      await ctx.fromRows(rows)[`write${format}`](path('h'), { partitionBy: 'k' })
      t.deepEqual(readdirSync(path()), ['h'])
      t.is(readdirSync(path('h')).length, rows.length)
      for (const folder of ['k=007', 'k=a%2Fb', 'k=NULL', 'k=__HIVE_DEFAULT_PARTITION__']) {
        t.is(readdirSync(path('h', folder)).length, 1)
      }
      const read = `select id::int as id, k from '${path('h', '*', `*.${extension}`)}' order by id`
      t.deepEqual(await ctx.sql(read).toArray(), rows)
      if (format !== 'Arrow') t.deepEqual(await duckdb.run(read), rows)
    }))
}

test('thousands of mixed partitions get a file each, in little memory and in order', (t) =>
  inFolder(async (path) => {
    const own = context({ memoryLimit: '16MB' })
    const rows = "select i, repeat('x', 30) || i as s, i % 40 as a, date '2024-01-01' + (i % 51)::int as _d"
    const { numRows } = await own.execute(
      `copy (${rows} from range(500000) t(i)) to $1 (format parquet,
      partition_by (a, _d))`,
      [path('h')],
    )
    t.is(numRows, 40 * 51)
    const checks = `select count(*)::int as n, bool_and(a = i % 40 and _d = date '2024-01-01' + (i % 51)::int) as ok
      from '${path('h', '**', '*.parquet')}'`
    t.deepEqual(await ctx.sql(checks).toArray(), [{ n: 500_000, ok: true }])
    const one = await values(ctx.readParquet(path('h', 'a=1', '%5Fd=2024-01-02')).select('i'))
    t.true(one.length > 0 && one.every((i, at) => i === 1 + 40 * 51 * at))
  }))

test('far more rows than the memory limit stream through', (t) =>
  inFolder(async (path) => {
    const own = context({ memoryLimit: '8MB' })
    const rows = own.sql("select i, repeat('x', 200) || i as s from range(400000) t(i)")
    await rows.writeParquet(path('a.parquet'))
    await rows.writeCsv(path('a.csv.zst'))
    for (const name of ['a.parquet', 'a.csv.zst']) {
      t.deepEqual(await values(ctx.sql(`select count(distinct s) from '${path(name)}'`)), [400_000])
    }
  }))

test('partitions that cannot be are refused, and leave nothing', (t) =>
  inFolder(async (path) => {
    const write = (sql, partitionBy) => ctx.sql(sql).writeCsv(path('h'), { partitionBy }).collect()
    const long = "select 1 as n, unnest(['a', repeat('z', 300)]) as k"
    await t.throwsAsync(write(long, 'k'), queryError('LIMIT_EXCEEDED', /255 bytes/))
    await t.throwsAsync(write(long, 'kk'), queryError('UNKNOWN_COLUMN'))
    await t.throwsAsync(write(long, ['k', 'K']), queryError('INVALID_ARGUMENT', /twice/))
    await t.throwsAsync(write(long, ['n', 'k']), queryError('INVALID_ARGUMENT', /no column would be left/))
    await t.throwsAsync(write('select 1 as n, [1] as k', 'k'), queryError('TYPE_MISMATCH'))
    t.deepEqual(listing(path()), [])
  }))

test('a partition column can be stored too, with its type', (t) =>
  inFolder(async (path) => {
    const rows = ctx.sql("select '1' as k, true as b")
    await rows.writeParquet(path('h'), { partitionBy: ['k', 'b'], writePartitionColumns: true })
    t.deepEqual(await ctx.readParquet(path('h')).toArray(), [{ k: '1', b: true }])
  }))

test('a folder with data is refused, appended to, or overwritten, and other files stay', (t) =>
  inFolder(async (path) => {
    const others = ['README.txt', '_SUCCESS', '.hidden.csv', 'config.json', '_log/0.csv']
    for (const name of others) put(path('out', name), 'n\n-1\n')
    const read = () => values(ctx.readCsv(path('out')))
    await numbers(0, 2).writeCsv(path('out'), { outputLineLimit: 1 })
    for (const write of [numbers(5, 6).writeCsv(path('out')), numbers(5, 6).writeParquet(path('out'))]) {
      await t.throwsAsync(write.collect(), queryError('ALREADY_EXISTS', /part-00000.csv/))
    }
    await Promise.all([1, 2].map(() => numbers(2, 3).writeCsv(path('out'), { append: true })))
    t.deepEqual(await read(), [0, 1, 2, 2])
    await ctx.sql(`select sum(n) as n from '${path('out', '*.csv')}'`).writeCsv(path('out'), { overwrite: true })
    t.deepEqual(await read(), [5])
    for (const name of others) t.is(readFileSync(path('out', name), 'utf8'), 'n\n-1\n')
    t.is(listing(path('out')).length, others.length + 2)

    put(path('out', 'reports', 'keep.csv'), 'n\n7\n')
    const overwrite = numbers(0, 1).writeCsv(path('out'), { overwrite: true })
    await t.throwsAsync(overwrite.collect(), queryError('ALREADY_EXISTS', /reports\/keep.csv/))
  }))

test('all partitions are replaced, or only those that get rows', (t) =>
  inFolder(async (path) => {
    const folder = `./${relative('.', path('h'))}`
    const copy = (rows, mode) =>
      ctx.execute(`copy (from (values ${rows}) t(n, k)) to '${folder}' (format parquet, partition_by k ${mode})`)
    const read = () => tuples(ctx.readParquet(path('h')))
    await copy("(1, 'a'), (2, 'b')", '')
    await copy("(3, 'b'), (4, 'c')", ', overwrite_or_ignore')
    t.deepEqual((await read()).join(' '), '1,a 3,b 4,c')
    await copy("(5, 'c')", ', overwrite true')
    t.deepEqual(await read(), [[5, 'c']])
    t.deepEqual(readdirSync(path('h')), ['k=c'])
  }))

test('a partition is replaced however another writer escaped its name', (t) =>
  withFiles({ 'k=a b/part-0.csv': 'v\n1\n', 'k=c/part-0.csv': 'v\n2\n' }, async (path) => {
    await ctx.sql("select 3 as v, 'a b' as k").writeCsv(`${path()}/`, { partitionBy: 'k', overwritePartitions: true })
    t.deepEqual((await ctx.readCsv(path()).collect()).column('v'), [3, 2])
  }))

test('parts are not added to a folder that is partitioned otherwise', (t) =>
  withFiles({ 'p/k=1/part-0.csv': 'v\n1\n' }, async (path) => {
    const write = (options) => ctx.sql('select 2 as v, 1 as k').writeCsv(path('p'), options).collect()
    for (const options of [{ append: true }, { append: true, partitionBy: 'v' }, { overwritePartitions: true }])
      await t.throwsAsync(write(options), queryError('ALREADY_EXISTS', /partitioned by other columns/))
    await write({ append: true, partitionBy: 'K' })
    t.is(await ctx.readCsv(path('p')).count(), 2)
  }))

test('of two writes to one new folder, the later is refused', (t) =>
  inFolder(async (path) => {
    async function* late() {
      yield `v\n${'1\n'.repeat(600_000)}`
      while (!existsSync(path('out'))) await sleep(5)
      await ctx.sql('select 2 as v').writeCsv(path('out'))
    }
    await t.throwsAsync(ctx.readCsv(late()).writeCsv(path('out')).collect(), queryError('ALREADY_EXISTS'))
    t.deepEqual([readdirSync(path('out')), await tuples(ctx.readCsv(path('out')))], [['part-00000.csv'], [[2]]])
  }))

test('a write that fails leaves what was there, and nothing new', (t) =>
  inFolder(async (path) => {
    put(path('out.csv'), 'v\n42\n')
    put(path('parts', 'part-00000.csv'), 'v\n42\n')
    put(path('bad.csv'), `s\n${'1\n'.repeat(149_999)}x\n`)
    const [before, bad] = [listing(path()), `(select cast(s as integer) as v from '${path('bad.csv')}')`]
    for (const target of [
      `'${path('out.csv')}'`,
      `'${path('parts')}' (overwrite, output_line_limit 1000)`,
      `'${path('new', 'deep', 'a.parquet')}' (row_group_size 1000)`,
    ]) {
      await t.throwsAsync(ctx.execute(`copy ${bad} to ${target}`), queryError('CONVERSION', /'x'|"x"/))
      t.deepEqual(listing(path()), before)
    }
    await ctx.execute(`copy (select v + 1 as v from '${path('out.csv')}') to '${path('out.csv')}'`)
    t.is(readFileSync(path('out.csv'), 'utf8'), 'v\n43\n')
    await t.throwsAsync(
      numbers(0, 1).writeCsv(path('out.csv'), { overwrite: false }).collect(),
      queryError('ALREADY_EXISTS'),
    )
  }))

test('so does one that is aborted, or whose context closes', (t) =>
  inFolder(async (path) => {
    put(path('out.parquet'), 'old')
    const [own, controller] = [context(), new AbortController()]
    const endless = (stop, options) =>
      own.sql('select i % 2 as n from range(10000000000000) t(i)').writeParquet(path('out.parquet'), {
        ...options,
        onProgress: () => listing(path()).length > 1 && stop(),
      })
    await t.throwsAsync(endless(() => controller.abort(), { signal: controller.signal }).collect(), {
      any: true,
      name: 'AbortError',
    })
    t.deepEqual(listing(path()), ['out.parquet'])
    await t.throwsAsync(endless(() => own.close()).collect(), queryError('CLOSED'))
    t.deepEqual([listing(path()), readFileSync(path('out.parquet'), 'utf8')], [['out.parquet'], 'old'])
  }))

test('an option that collect leaves undefined stays as the write has it', (t) =>
  inFolder(async (path) => {
    const write = ctx.sql('select 1 as n').writeCsv(path('out.csv'), { signal: AbortSignal.abort(new Error('stop')) })
    await t.throwsAsync(write.collect({ signal: undefined }), { message: 'stop' })
    t.deepEqual(listing(path()), [])
  }))

test('a write starts again when its text needs wider types', (t) =>
  inFolder(async (path) => {
    put(path('late.csv'), `n\n${'1\n'.repeat(900_000)}2.5\n`)
    await ctx.readCsv(path('late.csv')).writeParquet(path('out'), { outputLineLimit: 500_000 })
    t.deepEqual(listing(path('out')), ['part-00000.parquet', 'part-00001.parquet'])
    t.deepEqual(await values(ctx.sql(`select sum(n) from '${path('out')}'`)), [900_002.5])
  }))

test('COPY takes tables, columns, parameters and the usual options', (t) =>
  inFolder(async (path) => {
    const own = context()
    await own.execute(`create schema s; create table s.t (a int, "to" varchar, c date);
      insert into s.t values (1, null, '2024-03-01'), (2, 'x', null)`)
    const written = await own.execute(
      `COPY s.t ("to", a) TO ? WITH (FORMAT 'csv', HEADER false, DELIMITER '|', NULL 'NA', FORCE_QUOTE *)`,
      [path('out')],
    )
    t.deepEqual(written.toArray(), [{ filename: path('out') }])
    t.is(readFileSync(path('out'), 'utf8'), 'NA|"1"\n"x"|"2"\n')
    await own.execute(`copy s.t ("to", a) from '${path('out')}' (header 0, delimiter '|', null 'NA')`)
    t.deepEqual((await tuples(own.table('s.t'))).slice(2), [
      [1, null, null],
      [2, 'x', null],
    ])
    await own.execute(`copy (from s.t where a = 2 limit 1) to '${path('a.json')}' (array true)`)
    t.deepEqual(JSON.parse(readFileSync(path('a.json'), 'utf8')), [{ a: 2, to: 'x', c: null }])

    put(path('bad.csv'), 'a,to,c\n1,x,2024-01-01\noops,y,2024-01-02\n')
    await t.throwsAsync(own.execute(`copy s.t from '${path('bad.csv')}'`), queryError('CONVERSION', /bad.csv.*3/))
    t.is(await own.table('s.t').count(), 4)
  }))

test('mistakes are explained before anything is written', (t) =>
  inFolder(async (path) => {
    for (const [rest, code, message] of [
      ["a.csv' (heder true)", 'UNSUPPORTED', /heder/],
      ["a.csv' (format xml)", 'INVALID_ARGUMENT', /FORMAT must be/],
      ["a.csv' (compression snappy)", 'INVALID_ARGUMENT', /gzip, zstd/],
      ["a.csv' (append)", 'INVALID_ARGUMENT', /one file/],
      ["a.csv' (output_line_limit 5)", 'INVALID_ARGUMENT', /folder of parts/],
      ["a.csv' (sep '\"')", 'INVALID_ARGUMENT', /must differ/],
      ["a/' (append, overwrite)", 'INVALID_ARGUMENT', /only one way/],
      ["a.parquet' (row_group_size 0)", 'INVALID_ARGUMENT', /positive/],
      ["a.parquet' (compression_level 99)", 'INVALID_ARGUMENT', /1 to 22/],
      ["a.parquet.gz'", 'INVALID_ARGUMENT', /whole file/],
      ["a.csv' header", 'SYNTAX', /end of statement/],
    ]) {
      await t.throwsAsync(ctx.execute(`copy (select 1) to '${path()}/${rest}`), queryError(code, message))
    }
    await t.throwsAsync(ctx.execute(`copy nowhere to '${path('a.csv')}'`), queryError('UNKNOWN_TABLE'))
    await t.throwsAsync(ctx.execute(`copy nowhere from '${path('a.csv')}'`), queryError('UNKNOWN_TABLE'))
    await t.throwsAsync(
      ctx.sql(`copy (select 1) to '${path('a.csv')}' (format csv, partition_by (a))`).collect(),
      queryError('INVALID_QUERY', /ctx.execute/),
    )
    t.throws(() => numbers(0, 1).writeParquet(path('a'), { sep: ';' }), queryError('INVALID_ARGUMENT', /"sep"/))
    t.deepEqual(listing(path()), [])
  }))
