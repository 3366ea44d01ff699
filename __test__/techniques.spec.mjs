// The executor picks each technique from what the data shows. Here each meets data on which its condition just holds,
// and data on which it just fails.

import test from 'ava'
import { Context } from 'dunnart'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { faults } from './oracle/check.mjs'
import { openDunnart } from './oracle/settings.mjs'

const ROWS = 300_000

/** A table of `columns` over the row number `i`. */
const rows = (columns, count = ROWS) => `select ${columns} from range(${count}) r(i)`

/** Runs the queries over each of the `variants` of table `t`, beside the `fixed` tables. */
function technique(name, { variants, queries, fixed = {} }) {
  for (const [variant, t] of Object.entries(variants)) {
    test.serial(`${name}: ${variant}`, async (context) => {
      const statements = Object.entries({ ...fixed, t }).map(([table, query]) => `create table ${table} as ${query}`)
      const duckdb = await DuckDB.open()
      for (const statement of statements) await duckdb.run(statement)
      const checks = []
      for (const sql of queries) {
        const orderBy = /order by[^)]*$/.test(sql) ? true : undefined
        checks.push({ name: variant, sql, orderBy, expected: await duckdb.answer(sql) })
      }
      await duckdb.close()
      for (const settings of [{ threads: 1 }, { threads: 3, batchRows: 1000 }]) {
        const dunnart = openDunnart(settings)
        for (const statement of statements) await dunnart.context.execute(statement)
        context.deepEqual(await faults(dunnart, checks), [])
        await dunnart.close()
      }
    })
  }
}

/** Sums up a grouping in one row, which changes if any group is split, merged or lost. */
const grouped = (keys) =>
  `select count(*), sum(n * n), sum(s * n), sum(lo * n), max(hi)
   from (select count(*) as n, sum(v) as s, min(v) as lo, max(v) as hi from t group by ${keys})`

const keyed = (k, other = '0') => rows(`${k} as k, ${other} as other, i % 1001 as v`)

technique('sums by runs', {
  queries: [grouped('k'), grouped('k, other'), grouped('other, k')],
  variants: {
    'clustered keys': keyed('i // 3', 'i // 3 % 5'),
    'runs that cross many batches': keyed('case when i between 70000 and 200000 then 70000 else i end'),
    'one row out of order': keyed('case when i = 150001 then 7 else i // 3 end'),
    'one morsel that descends': keyed('case when i // 65536 = 2 then (300000 - i) // 3 else i // 3 end'),
    'morsels that overlap by two keys': keyed('i // 4 - i // 65536 * 2'),
    'the same keys twice over': keyed('i % 131072 // 2'),
    'another key that changes within one run': keyed('i // 3', 'case when i = 100000 then 1 else 0 end'),
    'another key that changes between batches': keyed('i // 3', 'i // 8192'),
    'text that follows the lead': keyed('i // 3', `'name ' || i // 3`),
    'one null': keyed('nullif(i, 99999) // 3'),
  },
})

technique('the group index', {
  queries: [grouped('k'), grouped('k, other'), 'select min(k), max(k) from (select distinct k, other from t)'],
  variants: {
    'a new group in the last row': keyed(`case when i = ${ROWS - 1} then 9 else i % 3 end`, 'i % 2'),
    'one group more than a handful': keyed('i % 11'),
    'a range that grows both ways': keyed('(i % 7 - 3) * (i // 500)', 'i % 2'),
    'a value one past the packed range': keyed('case when i = 200000 then 256 else i % 256 end', 'i % 2'),
    'a null that comes late': keyed('case when i < 250000 then i % 50 end', 'nullif(i % 3, i // 140000)'),
    'both ends of 64 bits': keyed(
      'case i % 3 when 0 then 9223372036854775807 when 1 then -9223372036854775807 - 1 end',
    ),
    'a range that outgrows 64 bits': keyed('(i % 100)::hugeint * case when i > 90000 then 1e30::hugeint else 1 end'),
    'two columns past 64 bits from the first row': keyed('1e30::hugeint + i % 2', 'i % 3 * 1e30::hugeint'),
    'a dense range that ends just past 32 bits': keyed('i * 7919 % 100003 + 2147400000'),
    'keys of two words': keyed('i * 7919 % 5000 * 1000000000000', 'i % 7 * 1000000000000'),
    'keys that never repeat': keyed('i * 7919 % 300007 * 1000003'),
    'keys that repeat only after many rows': rows('i * 7919 % 80021 * 1000003 as k, 0 as other, i % 9 as v', 900_000),
    'dictionaries that differ by block': keyed(`'s' || (i % 5 + i // 65536)`, `'t' || i % 200`),
    'a dictionary that gives way to plain text': keyed(`'s' || case when i < 140000 then i % 9 else i end`),
  },
})

const built = (k, count = 70_000) => rows(`${k} as k, i % 3 as other, i as v, 'row ' || i as s`, count)

technique('the join index and its filter', {
  fixed: { p: rows('nullif(i - 1000, 17) as k, i % 3 as other, i % 1001 as w') },
  queries: [
    'select count(*), sum(v * w), max(s) from p join t using (k)',
    'select count(*), sum(v * w) from p join t using (k, other)',
    'select count(*), count(v), count(w), sum(v * w) from p full join t using (k)',
    'select count(*), sum(v) from t where not exists (select 1 from p where p.k = t.k and w > 10)',
    'select count(*), sum(w) from p where k not in (select k from t)',
    'select count(*), sum(n * v) from t left join (select k, count(*) as n from p group by k) using (k)',
    'select count(*), sum(v * w) from p join t on p.k is not distinct from t.k',
  ],
  variants: {
    'every key of a range': built('i'),
    'one key missing': built('i + i // 40000'),
    'one duplicate': built('case when i = 32768 then i - 1 else i end'),
    'one key out of order': built('case when i = 50000 then -5 else i * 2 end'),
    'sorted runs that cross chunks': built('i // 50000 * 3 + i // 69000'),
    'scattered duplicates': built('i * 7919 % 20011'),
    'one null': built('nullif(i * 3, 300)'),
    'one key far off': built('case when i = 9 then 1099511627776 else i * 2 end'),
    'keys one past 32 bits': built('i + 2147483648 - 69999'),
    'keys that differ only beyond 32 bits': built('i + 4294967296'),
    'one row': built('5', 1),
    'no rows': built('i', 0),
  },
})

technique('sorts', {
  queries: [
    'select i from t order by k desc nulls first, other, i limit 7 offset 2',
    'select i from t order by k, i limit 300',
    'select i from t order by other desc, k, i desc',
  ],
  variants: {
    'keys that fit the prefix': rows('i, nullif(i * 7919 % 1000, 3) as k, i % 2 as other', 70_000),
    'keys one bit too wide for it': rows('i, (i % 7)::hugeint * 1e28::hugeint + i % 3 as k, i % 2 as other', 70_000),
    'text that differs late': rows(`i, i % 2 || repeat('x', 20) || i * 7919 % 60013 as k, i % 2 as other`, 70_000),
    'the best rows last': rows('i, -i / 2 as k, true as other', 70_000),
  },
})

// Each would take hours if it made every pair of equal keys.
technique('joins that only ask whether a key is there', {
  fixed: { few: rows(`'k' || i % 3 as s, nullif(i % 4, 1) as n`, 100_000) },
  queries: [
    'select count(*) from few where s in (select s from t)',
    'select count(*) from few where not exists (select 1 from t where t.s = few.s)',
    'select s from t intersect select s from few',
    'select n from few except select n from t',
  ],
  variants: { 'text and null keys that repeat': rows(`'k' || i % 2 as s, nullif(i % 3, 1) as n`, 1_000_000) },
})

const worded = (s) => rows(`i, ${s} as s`)
const WORDS = {
  'the same words in every block': worded(`'w' || nullif(i % 7, 3)`),
  'as many words in each block, but others': worded(`'w' || (i % 5 + 4 - i // 65536)`),
  'words that just outgrow a byte': worded(`'w' || (i % 125 + i // 65536)`),
  'a block of nulls and a block of plain text': worded(
    `case i // 65536 when 1 then null when 2 then 'w' || i else 'w' || (i % 3 + i // 65536) end`,
  ),
  'words that tie in eight bytes': worded(
    `case when i % 11 > 0 then repeat('é', i % 3 * 2) || repeat(chr(0), i % 4) || repeat('z', i // 65536 % 3) end`,
  ),
  'only nulls': worded('null::varchar'),
}

/** Changes if any row gets the value of another. */
const placed = (value, from = 't') => `select ${value} as x, count(*), sum(i) from ${from} group by x`

technique('text that stays coded', {
  fixed: { names: "from (values ('w1', 1), ('w1', 2), ('w4', 3), (null, 4), ('', 5), ('w128', 6)) v(s, n)" },
  queries: [
    placed('s', '(from t where i % 100 = 0)'),
    placed(`case when i % 3 = 0 then 'third' when i % 5 = 0 then null when i % 2 = 0 then left(s, 3) else '' end`),
    placed(`coalesce(nullif(left(s, 2), 'w1'), case when i % 2 = 0 then 'even' end)`),
    placed('u', `(select i, unnest(['a', left(s, 2), null, '']) as u from t)`),
    placed('s', `(select i, 'a' as s from t union all select i, null from t union all from t where i < 9 order by i)`),
    placed('n', 't left join names using (s)'),
    placed('n', 't left join names on t.s is not distinct from names.s'),
    placed('n', `t left join names on nullif(t.s, 'w1') is not distinct from names.s`),
    placed('s in (select s from names)'),
    "select count(*), sum(i) from t where s >= 'w4' or s = 'w1'",
    'select i % 1000 as g, min(s), max(s), min(s || i % 13), max(s || i % 13) from t group by g',
  ],
  variants: WORDS,
})

technique('short cuts of scalar functions', {
  fixed: {
    // Each is cut short, so that it would be whole if it went on into the next.
    texts: rows(
      String.raw`i, ['"a', '"', '{"a', '":1}', '{"a":"b\', '"}', '"\u00', 'e9"', '{"a":"b"}'][i % 9 + 1] as j`,
      999,
    ),
  },
  queries: [
    `select i, hour(m), minute(m), second(m), m::date - date '1970-01-01'
     from (select i, make_timestamp(n) as m from t)`,
    'select i, n::varchar, (n // 1000000)::varchar from t',
    "select i, json_valid(j), case when json_valid(j) then j ->> 'a' end from texts",
  ],
  variants: {
    'numbers beside each power of ten': rows('i, (10 ** (i // 6))::bigint * (i % 2 * 2 - 1) + i % 3 - 1 as n', 114),
    'moments beside the first and last midnights': rows(
      'i, (106751990 - i // 30) * 86400000000 * (i % 2 * 2 - 1) + (i % 3 - 1) + (i % 5 - 2) * 1000000 as n',
      9000,
    ),
  },
})

technique('limits', {
  queries: [131_071, 131_072, 131_073].flatMap((end) => [
    `select count(*), sum(i) from (from t limit ${end})`,
    `select count(*), sum(i) from (from t limit 2 offset ${end - 2})`,
    `select count(*), sum(i) from (from t where i % 2 = 0 offset ${end})`,
    `select count(*), sum(i) from (from t order by i desc limit ${end})`,
  ]),
  variants: { 'held or streamed, by how far they reach': rows('i') },
})

test('a far limit takes no more memory than a near one', async (t) => {
  const ctx = new Context({ memoryLimit: '20MB' })
  t.deepEqual(await ctx.sql('from range(100000000) limit 1 offset 30000000').toArray(), [{ range: 30_000_000 }])
  await ctx.close()
})

test('a repeated value counts against the memory limit before it is copied', async (t) => {
  const ctx = new Context({ memoryLimit: '50MB' })
  const repeated = "select repeat('x', 1000) as s, range as i from range(200000)"
  const query = `select max(s || coalesce(b.range, 0)) from (${repeated}) a left join range(10000000) b on i = b.range`
  t.regex(await ctx.sql(query).explain({ mode: 'analyze' }), /Join.* spilled=/)
  await ctx.close()
})
