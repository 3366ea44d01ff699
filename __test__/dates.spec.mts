// Dates, times and time zones against DuckDB, on seeded moments around the changes of clocks and the ends of months.

import { join } from 'node:path'
import test, { type ExecutionContext } from 'ava'
import { Context } from 'dunnart'
import { DuckDB } from '../benchmark/engines/duckdb.mjs'
import { quote } from '../benchmark/engines/engine.mjs'
import { type Check, faults } from './oracle/check.mjs'
import { openDunnart, scratchFolder, type Settings } from './oracle/settings.mjs'

const SEED = Number(process.env.SEED ?? 1)
const WAYS: Settings[] = [{ threads: 1 }, { threads: 7, batchRows: 3, optimize: false }]
const ZONES = ['Europe/Berlin', 'America/Sao_Paulo', 'Australia/Lord_Howe', 'Asia/Kathmandu', 'America/New_York']
const ANCHORS = [
  '2024-03-30',
  '2024-10-26',
  '2024-04-05',
  '2018-11-03',
  '2020-12-30',
  '2024-02-28',
  '2023-01-30',
  '1969-12-30',
  '1890-05-05',
  '2099-12-30',
  '2500-03-27',
  '12345-10-27',
]

const noise = (salt: number, count: number) => `(hash(i, ${salt + 100 * SEED}) % ${count})::int`
const oneOf = (salt: number, values: string[]) => `[${values.map(quote)}][1 + ${noise(salt, values.length)}]`
const moment = (salt: number) => `${oneOf(salt, ANCHORS)}::timestamp + to_minutes(15 * ${noise(salt + 1, 288)})
  + to_microseconds(${noise(salt + 2, 2)} * ${noise(salt + 3, 99_999_999)})`
const TABLE = `
  select i as id, case when i % 17 > 0 then ${moment(0)} end as a, ${moment(10)} as b, ${oneOf(20, ZONES)} as zone,
    ${noise(21, 27)} - 13 as months, ${noise(22, 5)} - 2 as days, ${noise(23, 50)} - 25 as hours,
    ${oneOf(24, ['infinity', '-infinity', '2024-02-29', '-0043-03-15'])} as far
  from range(700) as r(i)`
const ROWS = `(select *, a::date as d, a::time as clock, timezone('UTC', a) as az, timezone('UTC', b) as bz,
  to_months(months) + to_days(days) + to_hours(hours) as span from t)`

const duckdb = await DuckDB.open(1)
const file = join(scratchFolder(), 't.parquet')
await duckdb.execute(`copy (${TABLE}) to ${quote(file)}`)
await duckdb.addTable('t', file, 'memory')

async function open(settings: Settings) {
  const engine = openDunnart(settings)
  await engine.addTable('t', file, 'memory')
  return engine
}
const engines = await Promise.all(WAYS.map(open))

/** DuckDB leaves the seconds out of an offset, and quotes some names in a type. */
const shown = (it: string) =>
  String.raw`regexp_replace((${it})::varchar, '([+-]\d\d:\d\d):\d\d$', '\1'), replace(typeof(${it}), '"', '')`

/** Compares as text, with the type. DuckDB answers the second of a pair. */
async function compare(t: ExecutionContext, expressions: (string | [string, string])[], zone = 'UTC') {
  await duckdb.execute(`set TimeZone = '${zone}'`)
  const query = (it: string) => `select id, a::varchar, b::varchar, ${shown(it)} from ${ROWS}`
  const checks: Check[] = []
  for (const expression of expressions) {
    const [ours, theirs] = typeof expression === 'string' ? [expression, expression] : expression
    checks.push({ name: ours, sql: query(ours), expected: await duckdb.answer(query(theirs)) })
  }
  for (const settings of WAYS) {
    const engine = await open({ ...settings, timeZone: zone })
    t.deepEqual(await faults(engine, checks), [], zone)
    await engine.close()
  }
}

const words = (text: string) => text.split(/\s+/)
const OF_SPANS = words('millennium century decade year quarter month day hour minute second millisecond microsecond')
const PARTS = [...OF_SPANS, ...words('era dow isodow doy week isoyear yearweek')]
const LONG_UNITS = words('millennium century decade year quarter month week day')
const SHORT_UNITS = words('hour minute second millisecond microsecond')
const UNITS = [...LONG_UNITS, ...SHORT_UNITS]
const SPECIFIERS = words('a A w u d -d b B m -m y -y Y G H -H I -I p M -M S -S f g z Z j -j U W V c x X T %')
const EVERY_SPECIFIER = quote(SPECIFIERS.map((it) => `%${it}`).join(' '))

test.serial('parts', (t) =>
  compare(t, [
    ...['a', 'd'].map((value) => `date_part([${PARTS.map(quote)}], ${value})`),
    `date_part([${OF_SPANS.map(quote)}], span)`,
    ...words('epoch epoch_ms epoch_us').flatMap((name) => ['a', 'd', 'clock', 'span'].map((it) => `${name}(${it})`)),
    ...words('dayname monthname last_day days_in_month nanosecond').map((name) => `${name}(a)`),
    'round(julian(a), 6)',
  ]),
)

test.serial('truncation and buckets', (t) =>
  compare(t, [
    ...UNITS.flatMap((unit) => ['a', 'd', 'span'].map((value) => `date_trunc('${unit}', ${value})`)),
    "date_trunc('isoyear', a)",
    ...['7 minutes', '5 hours', '2 weeks', '5 months'].flatMap((width) =>
      ['a', 'd', 'az', 'a, b', "a, interval '-3 days 1 hour'"].map(
        (args) => `time_bucket(interval '${width}', ${args})`,
      ),
    ),
    ...['5 hours', '1 day', '1 month'].map((width) => `time_bucket(interval '${width}', az, zone)`),
  ]),
)

test.serial('differences and sums', (t) =>
  compare(t, [
    ...UNITS.flatMap((unit) => [`date_diff('${unit}', a, b)`, `date_sub('${unit}', a, b)`]),
    "date_diff('isoyear', d, b::date)",
    "date_diff('minute', clock, b::time)",
    ...words('age(a,b) a-b a+span a-span d+span d-days clock+span d+clock span*days normalized_interval(span)'),
    "a + interval '90 minutes'",
    ...words('-span normalized_interval(a-b) to_seconds(hours/7) to_weeks(days) to_decades(months)'),
    // Either side of midnight, far from 1970 both ways.
    '(d + hours * 3900000 + to_microseconds(days))::date',
  ]),
)

test.serial('formats', (t) =>
  compare(t, [
    `strftime(a, ${EVERY_SPECIFIER})`,
    `strftime(d, ${EVERY_SPECIFIER})`,
    ...['%c.%f', '%d %b %y, %I:%M %p', '%Y%m%d%H', '%G-%V-%u', '%Y %U %w', '%Y %W %w', '%Y/%j', '%A %-d %B %Y %g'].map(
      (format) => `try_strptime(strftime(a, '${format}'), '${format}')`,
    ),
    "try_strptime(strftime(a, '%x %H ') || ['+05:30', '-0800', '+01'][1 + id % 3], '%x %H %z')",
    "try_strptime(strftime(a, '%c ') || zone, '%c %Z')",
    "try_strptime(days + 29 || '/' || abs(months) || '/2023', ['%m/%d/%Y', '%d/%m/%Y'])",
    ...words('a::varchar::timestamp d::varchar::date clock::varchar::time span::varchar::interval'),
    "(a::varchar || ' ' || zone)::timestamptz",
  ]),
)

test.serial('infinities, and years before 1', (t) =>
  compare(
    t,
    ['far::date', 'far::timestamp'].flatMap((value) =>
      [
        '?',
        '?::timestamp',
        '?::date',
        'year(?)',
        'hour(?)',
        'epoch(?)',
        'isfinite(?)',
        '? + span',
        '?::date + 1',
        "date_trunc('decade', ?)",
        "date_diff('day', ?, b)",
        "time_bucket(interval '1 week', ?)",
        "strftime(?, '%Y-%m')",
        'dayname(?)',
      ].map((it) => it.replace('?', value)),
    ),
  ),
)

test.serial('zones that vary by row', (t) =>
  compare(t, ['timezone(zone, a)', 'az at time zone zone', 'timezone(lower(zone), d::timestamp)']),
)

for (const zone of ['UTC', ...ZONES]) {
  test.serial(`the session's zone governs instants in ${zone}`, (t) =>
    compare(
      t,
      [
        ...words(
          'az az::date az::timestamp a::timestamptz d::timestamptz a::varchar::timestamptz az=b [a]::timestamptz[]=[az]',
        ),
        `date_part([${[...PARTS, 'timezone', 'timezone_hour', 'timezone_minute'].map(quote)}], az)`,
        ...words('year month week day minute').map((unit) => `date_trunc('${unit}', az)`),
        ...words('year month minute').map((unit) => `date_diff('${unit}', az, bz)`),
        // DuckDB loses a day whose midnight was skipped.
        ["date_diff('day', az, bz)", 'bz::date - az::date'],
        ...words('az+to_days(days) az+to_months(months) az-to_hours(hours) az+to_days(abs(days))+to_hours(hours)'),
        "az + interval '1 month 1 day 2 hours'",
        '(az + to_hours(3 * hours)) - az',
        "date_sub('day', az, az + to_hours(3 * hours))",
        "strftime(az, '%c %z %Z')",
        // Before there were standard times, offsets had seconds, which DuckDB leaves out.
        ...[
          '[az, null]::varchar',
          '{one: az, more: [[bz]]}::varchar',
          'map([bz], [az])::varchar',
          'to_json([az])::varchar',
          "json_object('at', az)::varchar",
          "list_aggregate([az, bz], 'string_agg')",
          'string_agg([az]) over (order by id rows current row)',
        ].map((it) => `if(year(a) > 1990 and year(b) > 1990, ${it}, '')`),
        [`from_json('["' || b || '"]', '["TIMESTAMPTZ"]')[1]`, 'b::timestamptz'],
        'make_timestamptz(year(a), month(a), day(a), hour(a), minute(a), 1.5)',
      ],
      zone,
    ),
  )
}

test.serial("Spark's functions", (t) =>
  compare(
    t,
    [
      ["date_format(az, 'yyyy-MM-dd''T''HH:mm:ss.SSS EEE MMMM h a D')", "strftime(az, '%xT%X.%g %a %B %-I %p %-j')"],
      [
        "try_to_timestamp(strftime(a, '%d.%m.%Y %H'), 'dd.MM.yyyy HH')",
        "try_strptime(strftime(a, '%x %H'), '%x %H')::timestamptz",
      ],
      ['unix_timestamp(az)', 'floor(epoch(az))::bigint'],
      ['from_unixtime(hours * 99999)', "strftime(to_timestamp(hours * 99999), '%c')"],
      ['add_months(a, months)', '(d + to_months(months))::date'],
      ['datediff(a, b)', 'd - b::date'],
      ['date_sub(d, days)', 'd - days'],
      ["next_day(d, 'mo')", "date_trunc('week', d)::date + 7"],
      ['from_utc_timestamp(a, zone)', 'timezone(zone, az)'],
      ['to_utc_timestamp(a, zone)', "timezone('UTC', timezone(zone, a))"],
      ["('P' || months || 'M' || days || 'DT' || hours || 'H')::interval", 'span'],
    ],
    'Europe/Berlin',
  ),
)

test.serial('the present is one instant for a whole query', async (t) => {
  const before = Date.now()
  const { rows } = await engines[1]!.answer('select distinct epoch_ms(now() + to_days(0 * id))::double from t')
  t.is(rows.length, 1)
  t.true(Number(rows[0]![0]) >= before - 1 && Number(rows[0]![0]) <= Date.now() + 1)
})

test.serial('what cannot be is refused', async (t) => {
  const refused = {
    "timezone('Europe/Berln', a)": 'INVALID_ARGUMENT',
    "strftime(a, '%Q')": 'INVALID_ARGUMENT',
    'strftime(a, zone)': 'INVALID_ARGUMENT',
    "date_format(a, 'yyyy-ww')": 'INVALID_ARGUMENT',
    "time_bucket(interval '1 month 1 day', a)": 'INVALID_ARGUMENT',
    'far::timestamp - a': 'INVALID_ARGUMENT',
    "strptime(zone, '%Y')": 'CONVERSION',
    'a + to_years(300000)': 'OVERFLOW',
    'to_years(id * 1000000)': 'OVERFLOW',
    'to_seconds(id * 1e13)': 'OVERFLOW',
    'make_date(2023, 2, 29 + 0 * id)': 'OVERFLOW',
  }
  for (const [call, code] of Object.entries(refused)) {
    await t.throwsAsync(engines[0]!.answer(`select ${call} from t`), { code }, call)
  }
})

test('the infinities keep their names in a table and in a list, and no Date holds them', async (t) => {
  const ctx = new Context()
  for (const type of ['date', 'timestamp', 'timestamp_ns', 'timestamptz']) {
    const ends = ctx.sql(`select 'infinity'::${type} as last, ['-infinity'::${type}] as first`)
    const expected = [{ last: 'infinity', first: ['-infinity'] }]
    t.deepEqual(await ends.toArray(), expected)
    t.deepEqual((await ends.collect()).toArray(), expected)
    await t.throwsAsync(ends.toArray({ timestamp: 'date' }), { message: /"last"/ })
  }
})

test('a date past the year 9999 reads back as it is given', async (t) => {
  t.deepEqual(await new Context().sql("select '+010000-01-02'::date as day").toArray(), [{ day: '+010000-01-02' }])
})
