// The viewer's page, in Chromium.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'

import test from 'ava'
import { UpdateGraph } from 'dunnart/live'
import { ui } from 'dunnart/viewer'

import { openPage, startBrowser } from '../support/browser.mts'
import { context } from '../support/fixtures.mjs'
import { shown } from '../support/viewer.mjs'

const browser = await startBrowser()
test.after.always(() => browser.close())
const ctx = context()

async function visit(t, url, options) {
  const { page, problems } = await openPage(browser, url, options)
  t.teardown(() => page.close())
  return Object.assign(page, { problems })
}

const open = async (t, tables, options) => visit(t, (await shown(t, tables)).url, options)

function liveTable(t, schema) {
  const graph = new UpdateGraph({ cycleMillis: 20 })
  t.teardown(() => graph.close())
  return graph.inputTable(schema)
}

const cell = (within, name) => within.getByRole('gridcell', { name, exact: true }).first()

/** The text of the cell that is drawn at a point of the grid, counted from its far edges if negative. */
function textAt(page, x, y) {
  return page.getByRole('grid').evaluate(
    (grid, [x, y]) => {
      const { left, top } = grid.getBoundingClientRect()
      const [across, down] = [x < 0 ? grid.clientWidth + x : x, y < 0 ? grid.clientHeight + y : y]
      return document.elementFromPoint(left + across, top + down).textContent
    },
    [x, y],
  )
}

/** Waits until `read` gives something that passes, and gives that. */
async function eventually(page, read, passes) {
  for (const deadline = Date.now() + 30_000; ; await page.waitForTimeout(30)) {
    const value = await read()
    if (passes(value) || Date.now() > deadline) return value
  }
}

const becomes = async (t, page, read, expected) => t.is(await eventually(page, read, (it) => it === expected), expected)

test.serial('a grid scrolls through ten million rows, by the bar, the keys and the wheel', async (t) => {
  const page = await open(t, { big: ctx.sql('select range as n from range(10000000)') })
  const grid = page.getByRole('grid')
  const [first, last] = [() => textAt(page, 140, 60), () => textAt(page, 140, -10)]
  await becomes(t, page, first, '0')
  await page.getByText('10,000,000 rows, 1 column').waitFor()

  await grid.press('End')
  await becomes(t, page, last, '9999999')
  await grid.press('ArrowUp')
  await becomes(t, page, last, '9999998')

  await grid.evaluate((it) => (it.scrollTop = (it.scrollHeight - it.clientHeight) / 2))
  const middle = Number(await eventually(page, first, (it) => /^[45]\d{6}$/.test(it)))
  t.true(Math.abs(middle - 5e6) < 30)
  await grid.hover()
  await page.mouse.wheel(0, 3 * 28)
  await becomes(t, page, first, String(middle + 3))

  await grid.evaluate((it) => (it.scrollTop = it.scrollHeight))
  await becomes(t, page, last, '9999999')
  await grid.press('Home')
  await becomes(t, page, first, '0')
  t.true((await page.getByRole('row').count()) < 40)
  t.deepEqual(page.problems, [])
})

test.serial('a grid scrolls through thousands of columns, which can be resized', async (t) => {
  const columns = Array.from({ length: 3000 }, (_, at) => [`c${at}`, [`the value in column ${at}`]])
  const page = await open(t, { wide: await ctx.fromColumns(Object.fromEntries(columns)).collect() })
  await cell(page, 'the value in column 0').waitFor()
  const handle = await page.locator('.handle').first().boundingBox()
  await page.mouse.move(handle.x + 4, handle.y + 4)
  await page.mouse.down()
  await page.mouse.move(handle.x + 504, handle.y + 4)
  await page.mouse.up()
  await becomes(t, page, () => textAt(page, 600, 60), 'the value in column 0')

  await page.getByRole('grid').evaluate((it) => (it.scrollLeft = it.scrollWidth))
  await becomes(t, page, () => textAt(page, -20, 60), 'the value in column 2999')
  t.true((await page.getByRole('gridcell').count()) < 30)
  t.deepEqual(page.problems, [])
})

test.serial('text is never markup', async (t) => {
  const text = '<img src=x onerror=alert(1)><b>&amp;'
  const table = ctx.fromColumns({ [text]: [text], '<img>': [1] })
  const panel = ui.column([
    text,
    ui.picker(table, { label: text, onChange() {} }),
    ui.table(table, { title: text }),
    ui.lineChart(ctx.fromColumns({ [text]: [1, 2] }), { x: text, y: text, title: text }),
    ui.lineChart(table, { x: text, y: text }),
  ])
  const page = await visit(t, (await shown(t, { [text]: panel }, { title: text })).url)
  // The title, the link, the text, the label, two headings, the column, the cell, and two entries of the legend.
  await becomes(t, page, () => page.getByText(text, { exact: true }).count(), 10)
  await page.getByRole('alert').getByText(text).waitFor()
  t.is(await page.locator('img').count(), 1)
  t.deepEqual(page.problems, [])
})

test.serial('a live grid ticks, and follows the end on request', async (t) => {
  const table = liveTable(t, { n: 'INTEGER' })
  const add = (from, count) => table.add({ n: Array.from({ length: count }, (_, at) => from + at) })
  const page = await open(t, { table })
  await page.getByText('No rows').waitFor()
  add(0, 100)
  await becomes(t, page, () => textAt(page, 80, 60), '0')
  await page.getByRole('button', { name: 'Follow' }).click()
  add(100, 400)
  await becomes(t, page, () => textAt(page, 80, -10), '499')
  await page.getByRole('grid').hover()
  await page.mouse.wheel(0, -28)
  await becomes(t, page, () => textAt(page, 80, -10), '498')
  add(500, 100)
  await page.getByText('600 rows').waitFor()
  t.is(await textAt(page, 80, -10), '498')
  table.fail(new Error('the feed broke'))
  t.is(await page.getByRole('alert').textContent(), 'the feed broke')
  t.deepEqual(page.problems, [])
})

test.serial('a click or an arrow key chooses the constituent, and all three grids tick', async (t) => {
  const source = liveTable(t, { K: 'VARCHAR', V: 'INTEGER' })
  source.add({ K: ['oak', 'elm'], V: [1, 2] })
  const page = await open(t, { trees: source.partitionBy('K') })
  const card = (name) => page.getByRole('region', { name, exact: true })
  await cell(card('K = oak'), '1').waitFor()
  await cell(card('Keys'), 'elm').click()
  await cell(card('K = elm'), '2').waitFor()
  source.add({ K: ['elm', 'ash'], V: [3, 4] })
  await Promise.all(
    [cell(card('K = elm'), '3'), cell(card('Merged'), '4'), cell(card('Keys'), 'ash')].map((it) => it.waitFor()),
  )
  await page.keyboard.press('ArrowDown')
  await cell(card('K = ash'), '4').waitFor()
  await becomes(t, page, () => page.getByRole('row', { selected: true }).textContent(), '2ash')
  t.deepEqual(page.problems, [])
})

test.serial('the page reconnects to a server that has restarted, and keeps its place', async (t) => {
  const tables = (word) => ({ other: ui.text(''), rows: ctx.sql(`select '${word} ' || range as v from range(1000)`) })
  const before = await shown(t, tables('old'))
  const page = await visit(t, before.url)
  await page.getByRole('link', { name: 'rows' }).click()
  await cell(page, 'old 0').waitFor()
  await page.getByRole('grid').evaluate((it) => (it.scrollTop = 500 * 28))
  await becomes(t, page, () => textAt(page, 90, 60), 'old 500')
  await before.close()
  await page.getByText('Reconnecting…').waitFor()
  const { port, pathname } = new URL(before.url)
  await shown(t, tables('new'), { port: Number(port), token: pathname.slice(1, -1) })
  await becomes(t, page, () => textAt(page, 90, 60), 'new 500')
  t.is(await page.getByRole('status').textContent(), 'Connected')
})

test.serial('the colours follow the scheme of the system', async (t) => {
  const page = await open(t, { text: ui.text('hello') }, { colorScheme: 'dark' })
  const redOfGround = () => page.evaluate(() => +getComputedStyle(document.body).backgroundColor.match(/\d+/)[0])
  t.true((await redOfGround()) < 50)
  await page.emulateMedia({ colorScheme: 'light' })
  t.true((await redOfGround()) > 200)
})

test.serial('the picker of examples/waves.mts switches the chart from the sine to the cosine', async (t) => {
  const example = spawn(process.execPath, ['--import=tsx', 'examples/waves.mts'], {
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  t.teardown(() => example.kill())
  const [line] = await once(createInterface(example.stderr), 'line')
  const page = await visit(t, line.replace('Waves is at ', ''))

  for (const [name, wave] of [
    ['sine', Math.sin],
    ['cosine', Math.cos],
  ]) {
    await page.getByLabel('Wave').getByRole('option', { name, exact: true }).waitFor({ state: 'attached' })
    await page.getByRole('combobox').selectOption(name)
    const chart = page.locator(`[aria-label="The ${name} wave"][aria-busy=false]`)
    const rows = async () => parseInt(await chart.locator('.summary').textContent())
    const before = await rows()
    t.true((await eventually(page, rows, (now) => now > before + 2)) > before + 2)
    // The legend gives the point under the pointer.
    await chart.locator('.u-over').hover()
    const legend = async () => (await chart.locator('.u-value').allTextContents()).map(Number)
    const [x, y] = await eventually(page, legend, (values) => values.every(Number.isFinite))
    t.true(Math.abs(y - wave(x)) < 1e-9, `${name} of ${x} is not ${y}`)
  }
  t.deepEqual(page.problems, [])
})
