// Drift scores and constraints.

import { once } from 'node:events'
import test from 'ava'
import { col } from 'dunnart'
import * as why from 'dunnart/profile'

import { queryError } from './support/fixtures.mjs'
import { ctx, near, profileOfCounts, profileOfValues } from './support/profiles.mjs'

const { calculateDriftScores, ConstraintsBuilder, profile } = why
const score = (target, reference, options) =>
  calculateDriftScores(target, reference, { withThresholds: true, ...options }).x
const numbers = (values) => profileOfValues(values, 'double')
const [low, high] = [await profileOfValues('1, 2, 3, 4', 'int'), await profileOfValues('3, 4, 5, 6', 'int')]

const ROWS =
  "from (values (2, 'a', 0.5::double, true), (4, 'a', 1.5, true), (4, 'b', 2.5, true), (null, 'c', 3.5, true), (10, 'a', 4.5, true)) t(n, s, f, b)"
const conditions = { n: { even: col('n').mod(2).eq(0), large: col('n').gt(5), negative: col('n').lt(0) } }
const view = await profile(ctx.sql(`select *, null::int as empty, current_date as day ${ROWS}`), {
  schema: { conditions },
})
const built = (...all) => new ConstraintsBuilder(view).addConstraints(all).build()

test('numbers take Kolmogorov-Smirnov, or Hellinger on request', (t) => {
  const thresholds = { DRIFT: [0, 0.05], POSSIBLE_DRIFT: [0.05, 0.15], NO_DRIFT: [0.15, 1] }
  near(t, score(low, high), { algorithm: 'ks', statistic: 0.5, pvalue: 0.5, driftCategory: 'NO_DRIFT', thresholds })
  t.like(calculateDriftScores(low, high).x, { statistic: 0.5, thresholds: null, driftCategory: null })
  const expected = { algorithm: 'hellinger', statistic: 0.366, pvalue: null, driftCategory: 'POSSIBLE_DRIFT' }
  near(t, score(low, high, { driftMap: { x: 'hellinger' } }), expected, 1e-4)
  t.like(score(low, low), { statistic: 0, pvalue: 1, driftCategory: 'NO_DRIFT' })
})

test('items take chi-square', async (t) => {
  const [target, reference] = [await profileOfCounts({ x: 60, y: 40 }), await profileOfCounts({ x: 50, y: 50 })]
  near(
    t,
    score(target, reference),
    { algorithm: 'chi-square', statistic: 4, pvalue: 0.0455, driftCategory: 'DRIFT' },
    1e-4,
  )
  t.like(score(await profileOfCounts({ x: 60, z: 1 }), reference), { statistic: Infinity, pvalue: 0 })
  // With two degrees of freedom the tail is exp(-statistic / 2).
  const three = score(await profileOfCounts({ x: 13, y: 10, z: 9 }), await profileOfCounts({ x: 2, y: 1, z: 1 }))
  near(t, three, { statistic: 9 / 16 + 4 / 8 + 1 / 8, pvalue: Math.exp(-19 / 32) })
  const dates = await profileOfValues("'2024-01-01'", 'date')
  t.like(score(dates, dates), { algorithm: 'chi-square', statistic: 0, pvalue: 1 })
  const one = await profileOfValues('1', 'int')
  t.is(score(one, one).algorithm, 'chi-square')
})

test('only shared columns are scored, and one that suits no algorithm is null', async (t) => {
  const view = (others) => profile(ctx.sql(`select now() as at, 'a' as text, ${others}`))
  const scores = calculateDriftScores(await view('1 as a'), await view('1 as b'), { driftMap: { text: 'ks' } })
  t.deepEqual(scores, { at: null, text: null })
})

test('bins span both sides, whatever their range', async (t) => {
  const distance = async (a, b) => score(await numbers(a), await numbers(b), { driftMap: { x: 'hellinger' } })
  t.like(await distance('5, 5', '5'), { statistic: 0 })
  t.like(await distance('-1e308', '1e308'), { statistic: 1, driftCategory: 'DRIFT' })
  t.like(await distance("'inf'", '1, 2'), { statistic: 1 })
  const histogram = async (values) => (await numbers(values)).getColumn('x').histogram()
  near(t, await histogram('1, 2, 3, 4'), { edges: [1, 2.5000002, 4.0000004], counts: [2, 2] })
  t.deepEqual(await histogram('0, 0'), { edges: [0, 1e-7], counts: [2] })
  t.deepEqual((await histogram("'-inf', -1::double, 0, 'inf'")).counts, [1, 1])
  t.is((await histogram(Array.from({ length: 40 }, (_, at) => 2 ** 30 + at))).counts.length, 1)
  t.is((await histogram(Array.from({ length: 400 }, (_, at) => at))).counts.length, 30)
})

test('thresholds can be set, for an algorithm or for a column', (t) => {
  const thresholds = { DRIFT: [0, 0.6], NO_DRIFT: [0.6, 1] }
  t.like(score(low, high, { thresholds: { ks: thresholds } }), { thresholds, driftCategory: 'DRIFT' })
  t.like(score(low, high, { driftMap: { x: { algorithm: 'ks', thresholds } } }), { driftCategory: 'DRIFT' })
  for (const options of [
    { thresholds: { ks: { DRIFT: [0, 0.1], NO_DRIFT: [0.9, 1] } } },
    { thresholds: { ks: { DRIFT: [0, 1] } } },
    { driftMap: { x: 'psi' } },
    { thresholds: { ks: thresholds }, withThresholds: false },
    { driftMap: { x: { algorithm: 'ks', thresholds } }, withThresholds: false },
  ]) {
    t.throws(() => score(low, high, options), queryError('INVALID_ARGUMENT'))
  }
  t.throws(() => score(low, high, { driftMap: { y: 'ks' } }), queryError('UNKNOWN_COLUMN'))
})

test('each factory passes at its bound, and fails beyond', (t) => {
  for (const [name, passing, failing] of [
    ['greaterThanNumber', ['n', 1.9], ['n', 2]],
    ['smallerThanNumber', ['n', 10.1], ['n', 10]],
    ['isNonNegative', ['empty'], ['empty', { skipMissing: false }]],
    ['isInRange', ['n', 2, 10], ['n', 2, 9]],
    ['isInRange', ['s', 0, 0], ['n', 3, 10]],
    ['meanBetweenRange', ['n', 5, 5], ['n', 5.1, 6]],
    ['stddevBetweenRange', ['n', 3.46, 3.47], ['n', 0, 3.46]],
    ['quantileBetweenRange', ['n', 0.75, 10, 10], ['n', 0.5, 5, 10]],
    ['distinctNumberInRange', ['n', 3, 3], ['n', 4, 5]],
    ['noMissingValues', ['s'], ['n']],
    ['nullValuesBelowNumber', ['n', 2], ['n', 1]],
    ['countAboveNumber', ['n', 5], ['n', 6]],
    ['countBelowNumber', ['n', 5], ['n', 4]],
    ['nullPercentageBelowNumber', ['n', 0.2], ['n', 0.19]],
    ['frequentStringsInReferenceSet', ['s', new Set('abcd')], ['s', ['a', 'b']]],
    ['nMostCommonItemsInSet', ['s', 1, ['a']], ['s', 2, ['a']]],
    ['columnIsNullableIntegral', ['n'], ['empty']],
    ['columnIsNullableFractional', ['f'], ['n']],
    ['columnIsNullableBoolean', ['b'], ['n']],
    ['columnIsNullableString', ['s'], ['n']],
    ['columnIsNullableObject', ['day'], ['s']],
    ['columnHasNonZeroTypes', ['n', ['integral']], ['n', ['integral', 'string']]],
    ['columnHasZeroCountTypes', ['n', ['string', 'object']], ['n', ['string', 'integral']]],
    ['conditionMeets', ['n', 'even'], ['n', 'large']],
    ['conditionNeverMeets', ['n', 'negative'], ['n', 'large']],
    ['conditionCountBelow', ['n', 'large', 1], ['n', 'large', 0]],
    ['columnIsProbablyUnique', ['f'], ['n']],
  ]) {
    t.deepEqual(
      [passing, failing].map((args) => built(why[name](...args)).validate()),
      [true, false],
      name,
    )
  }
})

test('the report has each outcome, with its metric on request', async (t) => {
  const constraints = built(why.noMissingValues('n'), why.isNonNegative('n'))
  t.deepEqual(constraints.generateConstraintsReport(), [
    { name: 'n has no missing values', passed: 0, failed: 1, summary: null },
    { name: 'n is not negative', passed: 1, failed: 0, summary: null },
  ])
  const summary = { metric: 'counts', n: 5, null: 1, nan: 0, inf: 0, true: 0 }
  t.deepEqual(constraints.generateConstraintsReport({ withSummary: true })[0].summary, summary)
  t.deepEqual(
    [
      constraints.validate(),
      constraints.validate(await profile([{ n: 0 }])),
      constraints.validate(await profile([{ n: -1 }])),
    ],
    [false, true, false],
  )
  t.true(built().validate())
})

test.serial('a missing column is an error, and a missing metric a warning', async (t) => {
  t.throws(() => built(why.isNonNegative('y')), queryError('UNKNOWN_COLUMN'))
  const lenient = (constraint) =>
    new ConstraintsBuilder(view).addConstraint(constraint, { ignoreMissing: true }).build()
  t.true(lenient(why.isNonNegative('y')).validate())
  t.throws(() => lenient(why.isNonNegative('y', { skipMissing: false })).validate(), queryError('UNKNOWN_COLUMN'))
  t.throws(() => built(why.conditionMeets('n', 'odd')).validate(), queryError('INVALID_ARGUMENT', /"odd"/))
  const warned = once(process, 'warning')
  t.deepEqual(built(why.frequentStringsInReferenceSet('f', [])).generateConstraintsReport(), [])
  t.is((await warned)[0].code, 'DUNNART_CONSTRAINT_DROPPED')
})

test('constraints of your own test a metric, a profile, or two', (t) => {
  const mean = (of) => of.getColumn('x').getMetric('distribution').mean
  const grown = new why.DatasetComparisonConstraint({
    name: 'grown',
    condition: (now, before) => mean(now) > mean(before),
  })
  const all = [
    new why.MetricConstraint({ name: 'from 3', column: 'x', metric: 'ints', condition: ({ min }) => min === 3 }),
    new why.DatasetConstraint({ name: 'two columns', condition: (of) => of.getColumns().length === 2 }),
    grown,
  ]
  const report = new ConstraintsBuilder(high, { reference: low })
    .addConstraints(all)
    .build()
    .generateConstraintsReport()
  t.deepEqual(
    report.map(({ passed }) => passed),
    [1, 0, 1],
  )
  t.throws(() => built(grown), queryError('INVALID_ARGUMENT', /second profile/))
  const promised = new why.DatasetConstraint({ name: 'late', condition: async () => false })
  t.throws(() => built(promised).validate(), queryError('INVALID_ARGUMENT', /true or false/))
})

test('feature statistics follow from the metrics', (t) => {
  const stddev = Math.sqrt(12)
  near(t, why.featureStatistics(view.getColumn('n')), {
    count: 4,
    missing: 1,
    distinct: 3,
    distinctPercent: 75,
    min: 2,
    max: 10,
    range: 8,
    percentile5: 2,
    quartile1: 4,
    median: 4,
    quartile3: 10,
    percentile95: 10,
    interquartileRange: 6,
    mean: 5,
    stddev,
    variance: 12,
    sum: 20,
    coefficientOfVariation: stddev / 5,
  })
  t.like(why.featureStatistics(view.getColumn('day')), { count: 5, distinct: null, mean: null })
})
