// Queries whose meaning a careless translation would change. Each is run here and on an engine.

import type { TestFn } from 'ava'
import { Context, type DataStream } from 'dunnart'
import type { RemoteContext } from 'dunnart/engines'
import { answerOf } from '../../benchmark/engines/dunnart.mjs'
import { mismatch } from '../oracle/check.mjs'

const ROWS = `
  from (values (1, 'b', 4, [3, 1]), (2, 'a', null, []), (3, 'B', 4, null), (4, 'a', 9, [null, 2]), (5, null, 1, [7]))
  as t(d, g, v, l)`

/** The rows of each must come in the same order. */
const QUERIES: Record<string, string> = {
  'nulls sort last in both directions': 'select d from t order by v desc, g, d',
  'text sorts by its bytes': 'select g, min(g) over () as least from t order by g',
  'a sort is stable': 'select d from (from t order by d desc) order by v',
  'an order outlasts its key': 'select g from (select g from (from t order by d desc limit 4)) where g is not null',
  'a name hides no sort key': 'select -d as d, d as e from t order by t.d limit 3',
  'a limit of a limit': 'from (select d from t order by d desc limit 4 offset 1) limit 2 offset 1',
  'calls see sorted rows in order': `
    select first(g), last(g), string_agg(g, ''), list(v), any_value(v) from (from t order by d desc)`,
  'windows see sorted rows in order': `
    select d, row_number() over (), lag(d) over (partition by g), sum(v) over (rows 1 preceding)
    from (from t order by d desc)`,
  'a union keeps its sides apart': '(select d from t order by d desc) union all (select v from t order by v limit 3)',
  'elements follow their rows': 'select d, unnest(l) as e from (from t order by d desc)',
  'IN may be null':
    'select d in (select v from t), d not in (select v from t where v > 1), v in (select 4) from t order by d',
  'NOT IN with a null keeps nothing': 'select count(*) from t where d not in (select v from t)',
  'a subquery reads the right one of two names': `
    select d, (select count(*) from t as u where u.v = t.v and u.d <> t.d) from t
    where exists (select * from t as u where u.d = t.d + 1) order by d`,
  'a limit within a subquery is for each outer row': `
    select (select u.v from t as u where u.d::bigint = t.d order by u.v limit 1),
      (select u.d from t as u where u.d > t.d order by u.d limit 1 offset 1) from t order by d`,
  'a count of no rows is zero': 'select (select count(*) from t as u where u.d > t.d + 3) from t order by d',
  'an aggregate that is not read still gives one row': 'select 1 from (select count(*) from t)',
  'a total of no rows is a row': 'select g, count(*) from t where d > 9 group by rollup (g)',
  'each empty set has a total': 'select g, grouping(g), sum(v) from t group by grouping sets ((), g, ()) order by all',
  'a column stands in two sets': `
    select a, b, grouping(a, b), count(*) from (select g as a, g as b from t) group by rollup (a, b) order by all`,
  'a conjunct guards the next':
    "select d from (select d, if(d = 1, '7', g) as s from t) where s < '9' and cast(s as int) > 1",
  'a random value is drawn once': 'select count(*) from (select random() as r from t) where r = r and sqrt(r) <= 1',
  'a full join needs no key': 'select t.d, u.d from t full join t as u on t.v < u.d - 2 order by all',
  'the latest row matches': 'select t.d, u.d from t asof left join t as u on t.g = u.g and t.d > u.d order by all',
  'a recursion runs': 'with recursive r(n) as (select 1 union all select n + 1 from r where n < 4) from r order by n',
  'a series has its ends': 'from range(1, 7, 3), generate_series(3, 1, -2) order by all',
  'a pivot finds its columns': 'from (pivot t on v using count(*) group by g) order by g',
  'an unpivot keeps its order': 'unpivot (select d, v, -v as w from t order by d) on v, w',
  'a range is measured':
    'select sum(d) over (order by v desc range between 3 preceding and current row) from t order by d',
  'a window has a median':
    'select median(v) over (order by d rows 2 preceding), count(distinct v) over () from t order by d',
  'a lambda reads its row':
    'select list_transform(l, lambda x, i: x * i + d), list_filter(l, lambda x: x > d) from t order by d',
  'small places are not rounded away': `
    select sum(v * 1.23) * 0.0000123457, cast(sum(v) as decimal(38, 10)) + 0.0000000001 from t`,
  'nested calls do not grow exponentially': `select ${'sqrt('.repeat(24)}d${')'.repeat(24)} from t order by d`,
  'every literal keeps its type': `
    select 1::tinyint, -2147483648, 3::bigint, 1.50, -0.05, 12345678901234567890123456789.123456789, 1e-7, '-0.0'::double,
      0.1::float, 18446744073709551615::ubigint, '\\x00a'::blob, date '0001-02-03', timestamp '2024-02-29 01:02:03.000004',
      timestamptz '2024-07-01 12:00:00+02', [1, null], []::date[], null::varchar`,
}

/** Each has a row for which there is no result. */
const FAILURES = [
  'select cast(v as tinyint) * cast(100 as tinyint) from t',
  'select cast(v as utinyint) - cast(5 as utinyint) from t',
  'select v * 2147483647 from t',
  'select cast(v * 100 as decimal(3, 1)) from t',
  'select d // (d - 3) from t',
  'select cast(g as date) from t',
  "select case when d = 3 then error('three') else d end from t",
  'select (select d from t as u where u.v = t.v) from t',
]

const AWKWARD = [
  'it\'s "quoted"',
  'back`tick',
  'back\\slash\\',
  'a.b',
  '${env:HOME}',
  '$1 ? :x',
  '-- /*',
  'é😀\n',
  'select',
]

/** The tests that every engine must pass. */
export function testMeanings(test: TestFn, remote: RemoteContext) {
  const local = new Context()
  const { name: engine, dialect } = remote.engine
  local.register('t', local.sql(ROWS))
  remote.register('t', remote.sql(ROWS))
  const differs = async (make: (context: Context) => DataStream) =>
    mismatch(await answerOf(make(remote)), await answerOf(make(local)), { orderBy: true })

  for (const [title, sql] of Object.entries(QUERIES)) {
    test.serial(`${engine}: ${title}`, async (t) => t.is(await differs((context) => context.sql(sql)), undefined))
  }

  test.serial(`${engine}: what fails here fails there`, async (t) => {
    for (const sql of FAILURES) {
      await t.throwsAsync(local.sql(sql).collect(), undefined, sql)
      const error = await t.throwsAsync(remote.sql(sql).collect(), undefined, sql)
      t.notRegex(error!.message, /cannot be written|syntax.error|parser/i, sql)
    }
  })

  test.serial(`${engine}: names and text stay what they are`, async (t) => {
    const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`
    const items = AWKWARD.map((text, at) => `$${at + 1} || g as ${quoted(text)}`)
    const inner = `select ${items.join(', ')} from t order by d limit 1`
    const sql = await local.sql(`from (${inner}) where ${quoted(AWKWARD[4]!)} = $5 || 'b'`, AWKWARD).toSql(dialect)
    // Our own sessions turn the substitution off, but the SQL is for any.
    if (dialect === 'spark') await remote.executeNative('set spark.sql.variable.substitute = true')
    t.deepEqual(await remote.nativeSql(sql).toArray(), [Object.fromEntries(AWKWARD.map((text) => [text, `${text}b`]))])
    if (dialect === 'spark') await remote.executeNative('set spark.sql.variable.substitute = false')
  })

  test.serial(`${engine}: names may differ only in case, or past the length that it keeps`, async (t) => {
    const long = 'é'.repeat(40)
    const rename = (context: Context) =>
      context.sql('select d, v, g, -d as e from t order by d').rename({ d: 'a', v: 'A', g: `${long}1`, e: `${long}2` })
    t.is(
      await differs((context) => rename(context).limit(4).orderBy('A').select('A', `${long}2`, 'a', `${long}1`)),
      undefined,
    )
  })
}
