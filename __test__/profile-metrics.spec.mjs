// What a profile says of each type of column, and how profiles merge.

import test from 'ava'
import { col } from 'dunnart'
import { profile } from 'dunnart/profile'

import { queryError } from './support/fixtures.mjs'
import { ctx, near, profileOfValues } from './support/profiles.mjs'

const column = async (...args) => (await profileOfValues(...args)).getColumn('x')
const items = (view) => view.getMetric('frequent_items').frequent_strings.map(({ value, est }) => [value, est])
const metricsOf = (view) => [...new Set(Object.keys(view.toSummary()).map((path) => path.split('/')[0]))].join(' ')

test('integers', async (t) => {
  const x = await column('2, 4, 4, null, 10', 'bigint')
  t.deepEqual(x.getMetric('counts'), { n: 5, null: 1, nan: 0, inf: 0, true: 0 })
  t.deepEqual(x.getMetric('types'), { integral: 4, fractional: 0, boolean: 0, string: 0, object: 0, tensor: 0 })
  t.deepEqual(x.getMetric('ints'), { min: 2, max: 10 })
  const stddev = Math.sqrt(36 / 3)
  near(t, x.getMetric('distribution'), { n: 4, mean: 5, stddev, q_10: 2, q_25: 4, median: 4, q_75: 10 })
  near(t, x.getMetric('cardinality'), { est: 3, lower_1: 3, upper_1: 3.00015 }, 1e-6)
  t.deepEqual(x.getMetric('frequent_items').frequent_strings[0], { value: '4', est: 2, upper: 2, lower: 2 })
  t.deepEqual(
    [0, 1].map((fraction) => x.quantile(fraction)),
    [2, 10],
  )
})

test('the table has a row for each column, and only the fields that some column has', async (t) => {
  const table = (await profile([{ b: 1, a: 0.5 }])).toTable()
  const names = table.schema.map(({ name }) => name)
  t.deepEqual(names, ['column', ...names.slice(1).sort()])
  t.is(names.length, 1 + 32)
  t.like(table.toArray(), [
    { column: 'a', type: 'COLUMN', 'ints/min': null, 'frequent_items/frequent_strings': null },
    { column: 'b', type: 'COLUMN', 'ints/min': 1 },
  ])
  t.is((await profile([{ a: 0.5 }])).toTable().schema.length, 1 + 32 - 3)
})

test('each type has its metrics', async (t) => {
  const [all, ofText] = [
    'cardinality counts distribution frequent_items ints types',
    'cardinality counts distribution frequent_items types',
  ]
  for (const [value, type, counted, metrics] of [
    ['1', 'utinyint', 'integral', all],
    ['true', 'boolean', 'boolean', all],
    ['1', 'float', 'fractional', 'cardinality counts distribution types'],
    ['1', 'decimal(4,1)', 'fractional', ofText],
    ["'a'", 'varchar', 'string', ofText],
    ["'2024-01-01'", 'date', 'object', ofText],
    ["'a'", 'blob', 'object', ofText],
    ["['a']", 'varchar[]', 'object', ofText],
    ['{a: 1}', 'struct(a int)', 'object', ofText],
    ['[[1]]', 'int[][]', 'tensor', ofText],
    ["'2024-01-01'", 'timestamp', 'object', 'counts types'],
    ["'1 day'", 'interval', 'object', 'counts types'],
  ]) {
    const x = await column(`${value}, null`, type)
    t.is(metricsOf(x), metrics, type)
    t.like(x.toSummary(), { 'counts/n': 2, 'counts/null': 1, [`types/${counted}`]: 1 }, type)
    if (/object|tensor/.test(counted)) t.is(x.getMetric('cardinality')?.est ?? 0, 0, type)
  }
})

test('NaN is missing, and infinity enters the distribution', async (t) => {
  const x = await column("1::double, 'nan', null, 'inf', 'inf', '-0.0', 0", 'double')
  t.deepEqual(x.getMetric('counts'), { n: 7, null: 2, nan: 1, inf: 2, true: 0 })
  t.like(x.toSummary(), { 'types/fractional': 5, 'distribution/n': 5, 'distribution/max': Infinity })
  t.like(x.getMetric('distribution'), { mean: Infinity, stddev: NaN })
  near(t, x.getMetric('cardinality'), { est: 3 }, 1e-6)
  t.like((await column("'inf', '-inf'", 'double')).toSummary(), { 'counts/inf': 2, 'distribution/mean': NaN })
  t.is((await column('1e308, 1e308, 1e308', 'double')).getMetric('distribution').mean, 1e308)
})

test('an empty distribution, and one of one value', async (t) => {
  const x = await column('null', 'integer')
  t.like(x.getMetric('distribution'), { n: 0, mean: 0, stddev: 0, min: NaN, max: NaN, median: null })
  t.is(x.quantile(0.5), undefined)
  t.like((await column('7', 'integer')).getMetric('distribution'), { n: 1, mean: 7, stddev: 0, median: 7 })
  const none = await profile(ctx.sql('select range as x from range(0)'))
  t.is(none.getColumn('x').getMetric('counts').n, 0)
})

test('booleans are 1 and 0, and leave ints untouched', async (t) => {
  const x = await column('true, true, false, null', 'boolean')
  t.deepEqual(items(x), [
    ['True', 2],
    ['False', 1],
  ])
  t.deepEqual(x.getMetric('ints'), { min: 2n ** 63n - 1n, max: 1n - 2n ** 63n })
  near(t, x.toSummary(), { 'counts/true': 2, 'distribution/mean': 2 / 3, 'distribution/min': 0 })
})

test('items are text', async (t) => {
  t.deepEqual(items(await column('1.5, 1.5, -2.25', 'decimal(5,2)')), [
    ['1.500000', 2],
    ['-2.250000', 1],
  ])
  const fine = await column('0.1234561, 0.1234562, 0.1234569, 12345678901234.5', 'decimal(38,18)')
  t.deepEqual(items(fine), [
    ['0.123456', 2],
    ['0.123457', 1],
    ['12345678901234.500000', 1],
  ])
  const wide = await column(`${2n ** 100n}, -1`, 'hugeint')
  t.deepEqual(items(wide), [
    ['-1', 1],
    [`${2n ** 100n}`, 1],
  ])
  t.deepEqual(wide.getMetric('ints'), { min: -1, max: 2n ** 63n - 1n })
  for (const start of ['a'.repeat(128), '😀'.repeat(128)]) {
    const long = (await profile([`${start}1`, `${start}2`, start, ''].map((x) => ({ x })))).getColumn('x')
    t.deepEqual(items(long), [
      [start, 3],
      ['', 1],
    ])
    // They are told apart by all of their text, and the empty one is not counted.
    near(t, long.getMetric('cardinality'), { est: 3 }, 1e-6)
  }
})

test('sketches are exact up to their sizes', async (t) => {
  const upTo = async (count, schema) => (await profile(ctx.sql(`from range(${count}) t(x)`), { schema })).getColumn('x')
  near(t, (await upTo(100)).getMetric('cardinality'), { est: 100.000025, lower_1: 100, upper_1: 100.005018 }, 1e-8)
  const [large, small] = [await upTo(1024), await upTo(256, { largeKllK: false })]
  for (let at = 0; at < 1024; at++) t.deepEqual([large.quantile(at / 1024), small.quantile(at / 1024)], [at, at >> 2])
  t.is(items(await upTo(768)).length, 768)
  t.deepEqual(items(await upTo(769)), [])
  t.deepEqual(items(await upTo(7, { fiLgMaxK: 3 })), [])
})

test('merging unions columns and metrics, and combines those that both have', async (t) => {
  const [early, late] = [new Date('2024-01-01'), new Date('2024-02-01')]
  const left = await profile(
    [2, 4, 4, null, 10].map((x) => ({ x, left: 'a', mixed: 1 })),
    {
      datasetTimestamp: late,
      creationTimestamp: early,
      metadata: { a: 'left', b: 'left' },
    },
  )
  const right = await profile([{ x: 7, right: true, mixed: 0.5 }], {
    datasetTimestamp: early,
    creationTimestamp: late,
    metadata: { b: 'right' },
  })
  const merged = left.merge(right)
  t.deepEqual(
    merged.getColumns().map(({ name }) => name),
    ['left', 'mixed', 'right', 'x'],
  )
  near(t, merged.getColumn('x').toSummary(), {
    'counts/n': 6,
    'distribution/mean': 5.4,
    'distribution/stddev': Math.sqrt(39.2 / 4),
    'ints/min': 2,
    'ints/max': 10,
  })
  t.like(merged.getColumn('mixed').toSummary(), { 'types/integral': 5, 'types/fractional': 1, 'ints/min': 1 })
  t.deepEqual([merged.datasetTimestamp, merged.creationTimestamp], [early, early])
  t.deepEqual(merged.metadata, { a: 'left', b: 'right' })
  t.is(left.getColumn('x').getMetric('counts').n, 5)
})

test('the least integer survives a merge with no integers', async (t) => {
  const [least, none] = [await profileOfValues(`${-(2n ** 63n)}`, 'bigint'), await profileOfValues('null', 'bigint')]
  for (const merged of [least.merge(none), none.merge(least)])
    t.deepEqual(merged.getColumn('x').getMetric('ints'), { min: -(2n ** 63n), max: -(2n ** 63n) })
})

test('metrics are chosen by name and by type', async (t) => {
  const schema = {
    columns: { a: ['ints'], f: ['frequent_items'] },
    types: { integral: ['cardinality'] },
    fiDisabled: true,
  }
  const view = await profile([{ a: 1, b: 2, f: 0.5, s: 'x' }], { schema })
  t.deepEqual(view.getColumns().map(metricsOf), [
    'counts ints types',
    'cardinality counts types',
    'counts frequent_items types',
    'cardinality counts distribution types',
  ])
})

test('conditions count their matches among the values that are there', async (t) => {
  const rows = [
    { x: 1, y: 0 },
    { x: -1, y: 0 },
    { x: 4, y: null },
    { x: null, y: 0 },
  ]
  const conditions = { x: { aboveY: col('x').gt(col('y')), even: (x) => x % 2 === 0 } }
  const view = await profile(rows, { profileCols: 'x', schema: { conditions } })
  t.deepEqual(
    view.getColumns().map(({ name }) => name),
    ['x'],
  )
  t.deepEqual(view.getColumn('x').getMetric('condition_count'), { total: 3, aboveY: 1, even: 1 })
  t.deepEqual(view.merge(view).getColumn('x').getMetric('condition_count'), { total: 6, aboveY: 2, even: 2 })
})

test('ranges of Unicode count the characters of each string', async (t) => {
  const rows = ['Ab1', 'é😀', 'Ab1', null].map((x) => ({ x }))
  const usual = (await profile(rows, { schema: { trackUnicodeRanges: true } }))
    .getColumn('x')
    .getMetric('unicode_range')
  near(t, usual, {
    'string_length:counts/n': 3,
    'string_length:distribution/mean': 8 / 3,
    'latin-lower:ints/max': 2,
    'latin-upper:ints/max': 0,
    'digits:distribution/mean': 2 / 3,
    'emoticon:ints/max': 1,
    'UNKNOWN:ints/max': 1,
  })
  const schema = { columns: { x: ['unicode_range'] }, unicodeRanges: { ab: [97, 98] } }
  const own = (await profile(rows, { schema })).getColumn('x').getMetric('unicode_range')
  t.like(own, { 'ab:ints/max': 2, 'UNKNOWN:ints/max': 3, 'digits:ints/max': undefined })
})

test('a schema that cannot be followed is refused', async (t) => {
  for (const [schema, code, message] of [
    [{ colums: {} }, 'INVALID_ARGUMENT', /unknown option/],
    [{ columns: { y: [] } }, 'UNKNOWN_COLUMN', /"y" is not among/],
    [{ columns: { x: ['mean'] } }, 'INVALID_ARGUMENT', /mean/],
    [{ types: { text: [] } }, 'INVALID_ARGUMENT', /text/],
    [{ hllLgK: 30 }, 'INVALID_ARGUMENT', /from 4 to 21/],
    [{ unicodeRanges: { a: [1, 2] } }, 'INVALID_ARGUMENT', /no column has/],
    [{ trackUnicodeRanges: true, unicodeRanges: { a: [2, 1] } }, 'INVALID_ARGUMENT', /code points/],
    [{ conditions: { x: { total: col('x').gt(0) } } }, 'INVALID_ARGUMENT', /cannot be named/],
    [{ conditions: { x: { itself: col('x') } } }, 'TYPE_MISMATCH', /BOOLEAN/],
  ]) {
    await t.throwsAsync(profile([{ x: 1 }], { schema }), queryError(code, message))
  }
})
