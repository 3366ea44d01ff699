// The reports of profiles in Chromium: they load alone, keep text as text, and can be searched and sorted.

import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import test from 'ava'
import * as why from 'dunnart/profile'
import { scratchFolder } from '../oracle/settings.mjs'
import { openPage, startBrowser } from '../support/browser.mjs'
import { ctx } from '../support/profiles.mjs'

const folder = scratchFolder()
const browser = await startBrowser()
test.after.always(() => browser.close())

async function open(report: why.Report) {
  const path = join(folder, `${crypto.randomUUID()}.html`)
  await report.save(path)
  return openPage(browser, pathToFileURL(path).href)
}

const FITS = 'document.documentElement.scrollWidth <= document.documentElement.clientWidth'

test.serial('names and values are shown as they are, in every report', async (t) => {
  const name = `"'><img src=x onerror=alert(1)></title></script>&lt; ${'long'.repeat(60)}`
  const value = name.slice(0, 100)
  const view = await why.profile([{ [name]: value, n: 1 }])
  const constraints = new why.ConstraintsBuilder(view).addConstraint(why.nMostCommonItemsInSet(name, 1, [])).build()
  for (const report of [
    why.profileSummaryReport(view),
    why.driftSummaryReport(view, view),
    why.featureStatisticsReport(view, name),
    why.distributionChart(view, view, name),
    why.differenceChart(view, view, name),
    why.constraintsReport(constraints),
  ]) {
    const { page, problems } = await open(report)
    const text = await page.innerText('body')
    t.true(text.includes(name) && text.replace(name, '').includes(value), report.title)
    t.is(await page.title(), report.title)
    t.is(await page.locator('img').count(), 0)
    t.true(await page.evaluate(FITS))
    t.deepEqual(problems, [])
    await page.close()
  }
})

test.serial('500 columns can be searched, filtered, sorted and reached from the map', async (t) => {
  const side = (shift: number) => {
    const columns = Array.from({ length: 500 }, (_, at) => `range + ${at % 100 === 42 ? shift : 0} as c${1000 + at}`)
    return why.profile(ctx.sql(`select ${columns.join(', ')} from range(40)`))
  }
  const { page, problems } = await open(why.driftSummaryReport(await side(30), await side(0)))
  const shown = () => page.$$eval('details:not([hidden])', (rows) => rows.map((row) => row.dataset.name))
  const drifted = ['c1042', 'c1142', 'c1242', 'c1342', 'c1442']
  t.deepEqual((await shown()).slice(0, 6), [...drifted, 'c1000'])
  await page.selectOption('[name=order]', 'Name')
  t.deepEqual((await shown()).slice(0, 2), ['c1000', 'c1001'])
  await page.selectOption('[name=show]', 'Drift')
  t.deepEqual(await shown(), drifted)
  await page.fill('[name=search]', 'C13')
  t.deepEqual([await shown(), await page.innerText('output')], [['c1342'], '1 of 500'])
  await page.click('.map a[title^="c1499"]')
  t.regex(await page.innerText('details[open]'), /c1499.*Median/s)
  t.deepEqual(problems, [])
})
