// The command `dunnart`, with pipes for its input and output. services/terminal.spec.mjs gives it a terminal.

import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import { SALES, workplace } from './support/cli.mjs'

const TOTALS = 'select city, sum(price) as total from sales group by all order by city'
const ok = (out) => ({ out, err: '', status: 0 })
const TOTALS_CSV = ok('city,total\nLima,5\nOslo,7\n')

test('a query is an argument, a file or standard input, in SQL or as a pipeline', async (t) => {
  const pipeline = 'sales then summarize [total] as total([price]) by [city]'
  const { run, pipe } = workplace({ 'q.sql': `\uFEFF-- Totals; by city\n${TOTALS};\n`, 'q.god': pipeline })
  t.deepEqual(await run(TOTALS.replace('sales', "'sales.csv'")), TOTALS_CSV)
  t.deepEqual(await run(`-- Totals\n${TOTALS}`, 'sales.csv'), TOTALS_CSV)
  t.deepEqual(await run('q.sql', 'sales.csv'), TOTALS_CSV)
  t.deepEqual(await run(pipeline, 'sales.csv'), TOTALS_CSV)
  t.deepEqual(await run('q.god', 'sales.csv'), TOTALS_CSV)
  t.deepEqual(await pipe(TOTALS, 'sales.csv'), TOTALS_CSV)
})

test('tables are named after their files, or by the user, and piped rows are stdin', async (t) => {
  const { run, pipe } = workplace({ "2024 it's.csv": SALES })
  t.deepEqual(await run(TOTALS.replace('sales', 't2024_it_s'), "2024 it's.csv"), TOTALS_CSV)
  t.deepEqual(await run(TOTALS, 'sales=20*.csv'), TOTALS_CSV)
  t.deepEqual(await run('schema', 'sales=20*.csv'), await run('schema', 'sales.csv'))
  t.deepEqual(await pipe(SALES, TOTALS.replace('sales', 'stdin')), TOTALS_CSV)
  t.deepEqual(await pipe('{"a":1}\n{"a":2}\n', '--stdin', 'json', 'stdin then take 1'), ok('a\n1\n'))
})

test('the statements of a script run in turn, and a semicolon in text ends none', async (t) => {
  const script = `create table t as select ';' as "a;", $x$;'$x$ as b, e'\\';' as c; /* ; */ from t; select 2 as n`
  t.deepEqual(await workplace().run(script, '-f', 'ndjson'), ok(`{"a;":";","b":";'","c":"';"}\n{"n":2}\n`))
})

test('comments nest, and text that is not closed is an error', async (t) => {
  const { run } = workplace()
  t.deepEqual(await run('select 1 /* a /* b */ ; */ + 1 as n'), ok('n\n2\n'))
  t.deepEqual(await run('sales # all of them\nthen take 1', 'sales.csv'), ok('city,price\nOslo,3\n'))
  t.like(await run(`select e'${'a'.repeat(100)}\\`), { out: '', status: 1 })
})

test('a query may end as the name of a file does, and a file that is not there is an error', async (t) => {
  const { run, pipe } = workplace({ 'from here.csv': SALES })
  t.deepEqual(await run('from (select 1 as json) as t select t.json'), ok('json\n1\n'))
  t.deepEqual(await pipe(TOTALS.replace('sales', 'from_here'), 'from here.csv'), TOTALS_CSV)
  t.regex((await pipe('select 1', 'profil', 'sales.csv')).err, /^error: there is no file "profil"/)
})

test('piped rows may be read twice', async (t) => {
  const { pipe } = workplace()
  t.deepEqual(await pipe('a\n1\n', 'from stdin; from stdin'), ok('a\n1\na\n1\n'))
  t.deepEqual(await pipe('a\n1\n', 'with s as (from stdin) from s join s as t using (a)'), ok('a\n1\n'))
  t.deepEqual(await pipe('k,name,value\n1,a,2\n1,b,3\n', 'stdin then widen by [k]', '-o', '-'), ok('k,a,b\n1,2,3\n'))
})

test('formats are chosen by name or by extension', async (t) => {
  const { run, start, finish, cwd } = workplace()
  const as = async (format) => (await run(TOTALS, 'sales.csv', '-f', format)).out
  t.is(await as('tsv'), 'city\ttotal\nLima\t5\nOslo\t7\n')
  t.is(await as('ndjson'), '{"city":"Lima","total":5}\n{"city":"Oslo","total":7}\n')
  t.deepEqual(JSON.parse(await as('json'))[1], { city: 'Oslo', total: 7 })
  t.regex(await as('grid'), /│ Oslo +│ +7 │\n└.*┘\n2 rows\n$/)
  t.regex((await run('from range(100000000000)', '-f', 'grid', '-n', '3')).out, /2 │\n└.*┘\nthe first 3 rows/)
  t.regex((await run('from sales where false', 'sales.csv', '-f', 'grid')).out, /price[^]*\n0 rows\n$/)
  for (const file of ['t.parquet', 't.arrow', 't.jsonl', 't.csv.gz']) {
    t.deepEqual(await run(TOTALS, 'sales.csv', '-o', file), ok(''))
    t.deepEqual(await run('from t', file), TOTALS_CSV)
  }
  t.is(readdirSync(cwd).length, 5)
  const piped = await start(TOTALS, 'sales.csv', '-f', 'parquet').stdout.toArray()
  t.deepEqual(await finish(start('from stdin', '--stdin', 'parquet'), Buffer.concat(piped)), TOTALS_CSV)
})

test('an error has a caret in the whole script, a hint and no stack', async (t) => {
  const { out, err, status } = await workplace().run(
    "select 1 as n;\nselect 'é𝄞', prise from sales; select 3",
    'sales.csv',
  )
  t.is(status, 1)
  t.is(out, 'n\n1\n')
  t.regex(
    err,
    /^error: .*prise.*\n  \|\n2 \| select 'é𝄞', prise from sales; select 3\n  \| {14}\^{5}\nhint: .*price.*\n$/,
  )
})

test('a statement that the engine lacks is refused as that', async (t) => {
  t.regex((await workplace().run('update sales set price = 1', 'sales.csv')).err, /^error: .*UPDATE.* not supported/i)
})

test('wrong usage has a status of its own, and writes nothing', async (t) => {
  const { run, cwd } = workplace()
  for (const args of [
    ['--nonsense'],
    ['select 1', '-f', 'xml'],
    ['select 1', '-o', 'x.xml'],
    ['select 1', '-n', '5'],
    ['select 1', '--memory', 'lots'],
    ['select 1; select 2', '-o', 'x.csv'],
    ['select 1', 'sales.csv', 'SALES=x.csv'],
    ['select 1', '-o', 'x', '-f', 'csv'],
    ['schema', 'sales.csv', '--stdin', 'json'],
    ['schema'],
    ['tpch', '--scale', '0'],
    ['tpch', '--scale', '9999', '--out', ''],
    [],
  ]) {
    const { out, err, status } = await run(...args)
    t.deepEqual([out, status], ['', 2], args.join(' '))
    t.regex(err, /^error: .*\nhint: see `dunnart --help`\n$/)
  }
  t.deepEqual(readdirSync(cwd), ['sales.csv'])
  t.like(await run('missing.sql'), {
    err: 'error: there is no file "missing.sql"\nhint: see `dunnart --help`\n',
    status: 1,
  })
  t.regex((await run('--help')).out, /Examples\n  dunnart /)
  t.is((await run('--version')).out, `${JSON.parse(readFileSync('package.json')).version}\n`)
})

test('a closed pipe is no error', async (t) => {
  const child = workplace().start('from range(100000000000)')
  const [closed, err] = [once(child, 'close'), text(child.stderr)]
  await once(child.stdout, 'data')
  child.stdout.destroy()
  t.deepEqual([(await closed)[0], await err], [0, ''])
})

test('an interrupt stops the query', async (t) => {
  const { start, finish } = workplace()
  const child = start('from range(100000000000)')
  await once(child.stdout, 'readable')
  child.kill('SIGINT')
  t.like(await finish(child), { err: '', status: 130 })
})

test('an interrupt ends the wait for more input', async (t) => {
  const child = workplace().start('select count(*) from stdin')
  // Only once the command is reading can more than a pipe's worth be written.
  await new Promise((resolve) => child.stdin.write(`a\n${'1\n'.repeat(300_000)}`, resolve))
  const [closed, err] = [once(child, 'close'), text(child.stderr)]
  child.kill('SIGINT')
  t.deepEqual([(await closed)[0], await err], [130, ''])
})

test('a write that is terminated leaves no file', async (t) => {
  const { start, cwd } = workplace()
  const child = start('from range(100000000000)', '-o', 'endless.parquet')
  while (readdirSync(cwd).length === 1) await setTimeout(10)
  child.kill('SIGTERM')
  t.deepEqual(await once(child, 'close'), [null, 'SIGTERM'])
  t.deepEqual(readdirSync(cwd), ['sales.csv'])
})

test('schema prints the type of a row', async (t) => {
  const { run } = workplace()
  const row = `select 1 as id, 1.5 as "unit price", date '2024-01-01' as day, [{on: true}] as flags, map {'a': 1::bigint} as m`
  await run(row, '-o', 'x.parquet')
  const lines = [
    "import type { Decimal, Int, Int64, MapOf, Timestamp } from 'dunnart'\n",
    'export interface Row {',
    '  id: Int | null',
    '  "unit price": Decimal | null',
    '  day: Timestamp | null',
    '  flags: ({ on: boolean | null } | null)[] | null',
    '  m: MapOf<string, Int64 | null> | null',
    '}\n',
  ]
  t.deepEqual(await run('schema', 'x.parquet'), ok(lines.join('\n')))
})

test('profile prints a summary or drift, and writes reports and profiles', async (t) => {
  const prices = (first) => `price\n${Array.from({ length: 200 }, (_, at) => first + at).join('\n')}\n`
  const { run, cwd } = workplace({ 'old.csv': prices(0), 'new.csv': prices(1000) })
  const [city, price] = JSON.parse((await run('profile', 'sales.csv', '-f', 'json')).out)
  t.like(city, { column: 'city', rows: 3, nulls: 0, distinct: 2, mean: null })
  t.like(price, { min: 3, median: 4, mean: 4, max: 5 })
  t.deepEqual(await run('profile', 'old.csv', '-o', 'old.bin'), ok(''))
  t.regex((await run('profile', 'new.csv', '--reference', 'old.bin')).out, /\nprice,DRIFT,ks,1/)
  t.deepEqual(await run('profile', 'new.csv', '--reference', 'old.csv', '-o', 'drift.html'), ok(''))
  t.regex(readFileSync(join(cwd, 'drift.html'), 'utf8'), /^<!doctype html>[^]*price/)
})

test('view serves a page until it is interrupted', async (t) => {
  const child = workplace().start('view', 'sales.csv')
  const [url] = await once(child.stdout, 'data')
  t.is((await fetch(String(url).trim())).status, 200)
  child.kill('SIGINT')
  t.is((await once(child, 'close'))[0], 0)
})

test('tpch runs its queries, or writes their tables', async (t) => {
  const { run, cwd } = workplace()
  const { out } = await run('tpch', '--scale', '0.01')
  t.regex(out, /^orders +15,000 rows[^]*^Query 1 +4 rows[^]*^Query 22 [^]*^Total/m)
  await run('tpch', '--scale', '0.01', '--out', 'data')
  t.is(readdirSync(join(cwd, 'data')).length, 8)
  t.deepEqual(await run('select count(*) as n from nation', 'data/nation.parquet'), ok('n\n25\n'))
})
