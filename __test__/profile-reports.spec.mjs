// What reports say, and the flows that make them. services/profile-pages.spec.mts opens them in a browser.

import { readFileSync } from 'node:fs'
import test from 'ava'
import { sqlFlow } from 'dunnart/profile'
import * as why from 'dunnart/profile'

import { context, inFolder, queryError } from './support/fixtures.mjs'
import { ctx, profileOfCounts } from './support/profiles.mjs'

const words = ({ html }) =>
  html
    .replace(/<(style|script|title)>.*?<\/\1>/gs, '')
    .replace(/<[^>]*>/g, ' ')
    .replace(/\s+/g, ' ')

const rowsFrom = (start, others = '') =>
  ctx.sql(`select range + ${start} as n, nullif('v' || range % 4, 'v0') as s ${others} from range(200)`)
const [target, reference] = [
  await why.profile(rowsFrom(100, ', 1 as added')),
  await why.profile(rowsFrom(0, ', 1 as gone')),
]

test('the summary has the totals in cells, and a chart and figures for each column', (t) => {
  const report = why.profileSummaryReport(target)
  t.regex(words(report), /200 rows 3 columns 600 observations \(cells\) 50 missing cells 8\.33% of cells missing/)
  t.regex(words(report), / n integral 100 299 none 200 100% 199\.5 ± 57\.88 100 200 299 /)
  t.regex(words(report), / s string v1 33\.3% v2 33\.3% v3 33\.3% 25% 50 3 /)
  t.is(report.html.match(/<svg/g).length, 2)
})

test('the drift summary has the worst first, and names the columns of one side', (t) => {
  const text = words(why.driftSummaryReport(target, reference))
  t.regex(text, /1 drift 0 possible drift 1 no drift 600 observations/)
  t.regex(text, /only in the target: added .* only in the reference: gone/)
  t.regex(
    text,
    / n integral ▲ Drift p &#60; 0\.0001, gap 0\.5 Kolmogorov–Smirnov .* 199\.5 was 99\.5 .* s string ● No drift p = 1, χ² 0 Chi-square/,
  )
  t.regex(
    words(why.driftSummaryReport(target, reference, { driftMap: { n: 'hellinger', s: 'ks' } })),
    /Hellinger .* Not tested/,
  )
})

test('the bins of whole numbers each hold equally many', async (t) => {
  const { html } = why.profileSummaryReport(await why.profile(ctx.sql('select range % 58 as x from range(580)')))
  t.deepEqual(new Set(Array.from(html.matchAll(/to below \d+: (\d+)/g), ([, count]) => count)), new Set(['20']))
})

test('the reports of one column', async (t) => {
  t.regex(words(why.featureStatisticsReport(target, 'n')), /Median 200 .* Variance 3,350 .* Range 199 Sum 39,900/)
  t.regex(words(why.doubleHistogram(target, reference, 'n')), /Minimum 100 0 /)
  const sides = [await profileOfCounts({ x: 60, y: 40 }), await profileOfCounts({ x: 100, y: 100 }), 'x']
  t.regex(words(why.distributionChart(...sides)), /x 60 \(60%\) vs 100 \(50%\) y 40 \(40%\) vs 100 \(50%\)/)
  t.regex(words(why.differenceChart(...sides)), /x \+10 points \(−40 rows\) y −10 points \(−60 rows\)/)
  t.throws(() => why.doubleHistogram(...sides), queryError('INVALID_ARGUMENT', /numbers/))
  t.throws(() => why.differenceChart(target, reference, 'added'), queryError('UNKNOWN_COLUMN', /the reference/))
})

test('the report of constraints has the failures first, with their figures', (t) => {
  const constraints = new why.ConstraintsBuilder(target)
    .addConstraints([why.isNonNegative('n'), why.noMissingValues('s')])
    .build()
  const expected =
    /1 of 2 constraints failed .* Failed s has no missing values n 200 · null 50 .* Passed n is not negative min 100 /
  t.regex(words(why.constraintsReport(constraints)), expected)
})

test('names and values stay text, and a report is one file', (t) =>
  inFolder(async (path) => {
    const name = `"'><img src=//a.test>&amp;</script></title>`
    const view = await why.profile([{ [name]: name }], { schema: { conditions: { [name]: { '<img>': () => true } } } })
    const constraints = new why.ConstraintsBuilder(view)
      .addConstraint(why.nMostCommonItemsInSet(name, 1, [name]))
      .build()
    for (const report of [
      why.profileSummaryReport(view),
      why.driftSummaryReport(view, view),
      why.driftSummaryReport(view, target),
      why.featureStatisticsReport(view, name),
      why.differenceChart(view, view, name),
      why.constraintsReport(constraints),
    ]) {
      t.notRegex(report.html, /<img|&amp;|https?:|url\(/)
      t.true(report.html.includes('&#34;&#39;&#62;&#60;img src=//a.test&#62;&#38;amp;'))
      await report.save(path('report.html'))
      t.is(readFileSync(path('report.html'), 'utf8'), report.html)
    }
  }))

test('a flow loads tables, and reports on one or on two', (t) =>
  inFolder(async (path) => {
    await rowsFrom(100).writeParquet(path("it's -- new.parquet"))
    const flow = sqlFlow(
      `-- OUTPUT nothing
      t = LOAD "${path("it's -- new.parquet")}" -- a comment
      OUTPUT USING why:viz
      output old using why:viz; OUTPUT reference=\`old\`, target=t USING why:viz`,
      { old: rowsFrom(0) },
    )
    for (const engine of [undefined, context()]) {
      const reports = await flow.run(engine)
      t.deepEqual(
        reports.map(({ title }) => title),
        ['Profile summary', 'Profile summary', 'Drift summary'],
      )
      for (const [at, mean] of ['199.5 ±', ' 99.5 ±', '199.5 was 99.5'].entries())
        t.true(words(reports[at]).includes(mean))
    }
    await t.throwsAsync(flow.run(context({ allowedPaths: [] })), queryError('ACCESS_DENIED'))
  }))

test('a reference that cannot be read fails the flow', async (t) => {
  for (const b of ['', null]) {
    const flow = sqlFlow('OUTPUT target=a, reference=b USING why:viz', { a: rowsFrom(0), b })
    await t.throwsAsync(flow.run(), queryError('INVALID_ARGUMENT'))
  }
})

test('a flow of any other shape is refused as it is built, at its place', (t) => {
  for (const [text, code, column] of [
    ['OUTPUT USING why:viz', 'INVALID_QUERY', 1],
    ['OUTPUT a, b USING why:viz', 'INVALID_QUERY', 1],
    ['OUTPUT target=a USING why:viz', 'INVALID_QUERY', 1],
    ['OUTPUT target=a, other=b USING why:viz', 'INVALID_QUERY', 1],
    ['OUTPUT target=a, reference=b, b USING why:viz', 'INVALID_QUERY', 1],
    ['OUTPUT a PREPARTITION BY n USING why:viz', 'UNSUPPORTED', 10],
    ['OUTPUT c USING why:viz', 'UNKNOWN_TABLE', 8],
    ['OUTPUT a USING why:not', 'SYNTAX', 20],
    ['c = SELECT 1', 'SYNTAX', 5],
    ['c = LOAD "x', 'SYNTAX', 10],
    ['c = LOAD "x"', 'INVALID_QUERY', 13],
  ]) {
    const error = t.throws(() => sqlFlow(`\n${text}`, { a: [], b: [] }), queryError(code), text)
    t.deepEqual(error.position, { line: 2, column }, text)
  }
})
