// What the viewer's server sends to a page. The page itself is tested in services/viewer.spec.mjs.

import { setTimeout as sleep } from 'node:timers/promises'

import test from 'ava'
import { UpdateGraph } from 'dunnart/live'
import { ui } from 'dunnart/viewer'

import { context } from './support/fixtures.mjs'
import { cells, connect, shown, TOP } from './support/viewer.mjs'

const ctx = context()

function manualGraph(t) {
  const graph = new UpdateGraph({ manual: true })
  t.teardown(() => graph.close())
  return graph
}

async function feed(table, rows) {
  table.add(rows)
  await table.graph.step()
}

/** Opens the one panel, and gives its page and its elements. */
async function opened(t, it) {
  const page = await connect((await shown(t, { it })).url)
  return [page, ...(await page.open('it'))]
}

const SQUARES = 'select range as n, range * range as "a.b", range::varchar as text from range(100000)'
const KINDS = {
  stream: () => ctx.sql(SQUARES),
  dataset: () => ctx.sql(SQUARES).compute(),
  table: () => ctx.sql(SQUARES).collect(),
  'static live table': (t) => manualGraph(t).fromStream(ctx.sql(SQUARES)),
}
for (const [kind, make] of Object.entries(KINDS)) {
  test(`a grid of a ${kind} gets the window that it asks for`, async (t) => {
    const [page, { view }] = await opened(t, await make(t))
    const read = async (row, rows, column, columns) => (await page.want(view, { row, rows, column, columns })).frame
    const middle = await read(65_535, 2, 1, 1)
    t.like(middle, { rowCount: 100_000, columnCount: 3, row: 65_535, column: 1, isLive: false })
    t.deepEqual(middle.columns, [{ name: 'a.b', type: 'BIGINT', isNumeric: true, cells: ['4294836225', '4294967296'] }])
    t.deepEqual(cells(await read(null, 2, 2, 9)), [['99998'], ['99999']])
    t.deepEqual(cells(await read(99_999, 9, 0, 1)), [['99999']])
    t.deepEqual(cells(await read(1e9, 9, 99, 1)), [])
  })
}

test('cells are exact text, on one line and of a bounded length', async (t) => {
  const values = `9007199254740993, 1.50, null, 'null', date '2024-02-29', [1, 2], {a: 1::bigint}, 'a' || chr(10), 'nan'::double`
  const [page, { view }] = await opened(t, ctx.sql(`select ${values}, repeat('x', 100000)`))
  t.deepEqual(cells((await page.want(view, TOP)).frame), [
    [
      '9007199254740993',
      '1.50',
      null,
      'null',
      '2024-02-29',
      '[ 1, 2 ]',
      '{ a: 1 }',
      'a\\n',
      'NaN',
      `${'x'.repeat(199)}…`,
    ],
  ])
})

test('a table with no columns has rows all the same', async (t) => {
  const [page, { view }] = await opened(t, manualGraph(t).emptyTable(7))
  t.like(await page.want(view, TOP), { frame: { rowCount: 7, columnCount: 0 } })
})

test('a page that does not draw is sent one frame, and then the latest', async (t) => {
  const table = manualGraph(t).inputTable({ n: 'INTEGER' })
  const [slow, { view }] = await opened(t, table)
  slow.send({ type: 'want', view, window: { ...TOP, row: null, rows: 1 } })
  const first = await slow.next(view)
  for (let n = 1; n <= 50; n++) await feed(table, [{ n }]).then(() => sleep(1))
  slow.draw(first)
  const second = await slow.next(view)
  t.like(first.frame, { rowCount: 0, isLive: true })
  t.deepEqual(cells(second.frame), [['50']])
  t.is(second.revision, first.revision + 1)
})

test('a table that fails says why', async (t) => {
  const table = manualGraph(t).inputTable({ n: 'INTEGER' })
  const [page, { view }] = await opened(t, table)
  await page.want(view, TOP)
  table.fail(new Error('the feed broke'))
  await table.graph.step()
  t.is((await page.until(view, () => false)).error, 'the feed broke')
})

test('a partitioned table shows its keys, a chosen constituent and the merged rows, all ticking', async (t) => {
  const source = manualGraph(t).inputTable({ K: 'VARCHAR', V: 'INTEGER' })
  const [page, keys, absence, merged] = await opened(t, source.partitionBy('K'))
  t.is(absence.text, 'There are no keys.')
  await feed(source, { K: ['y', 'x', null, 'y'], V: [1, 2, 3, 4] })
  const valuesOf = async (update) => cells((await update).frame).map((row) => row.at(-1))

  const [, first] = await page.relaid('it', ([, it]) => it.title === 'K = y')
  t.deepEqual(await valuesOf(page.want(first.view, TOP)), ['1', '4'])
  t.deepEqual(await valuesOf(page.want(merged.view, TOP)), ['1', '4', '2', '3'])
  const listed = await page.want(keys.view, TOP)
  t.deepEqual([await valuesOf(listed), listed.frame.selected], [['y', 'x', null], 0])

  page.choose(listed, 2)
  const [, second] = await page.relaid('it', ([, it]) => it.title === 'K = null')
  t.deepEqual(await valuesOf(page.want(second.view, TOP)), ['3'])
  await feed(source, { K: [null, 'y', 'z'], V: [5, 6, 7] })
  t.deepEqual(await valuesOf(page.until(second.view, (it) => it.rowCount === 2)), ['3', '5'])
  t.deepEqual(await valuesOf(page.until(merged.view, (it) => it.rowCount === 7)), [...'1462357'])
  t.like(await page.until(keys.view, (it) => it.rowCount === 4), { frame: { selected: 2 } })
  t.false(page.waiting.some(({ view }) => view === first.view))
})

test('a choice is of the key that the page showed, though the keys have moved since', async (t) => {
  const table = manualGraph(t).keyedTable({ id: 'BIGINT', day: 'DATE' }, ['id'])
  table.upsert({ id: [1n, 2n ** 60n, 3n], day: ['2024-01-01', '2024-01-02', '2024-01-03'] })
  await table.graph.step()
  let onChange
  const chosen = new Promise((resolve) => (onChange = resolve))
  const [page, { view }] = await opened(t, ui.picker(table, { selected: [3, '2024-01-03'], onChange }))
  const before = await page.want(view)
  t.deepEqual(before.frame, {
    options: ['1, 2024-01-01', '1152921504606846976, 2024-01-02', '3, 2024-01-03'],
    optionCount: 3,
    selected: 2,
  })
  table.delete({ id: [1n] })
  await table.graph.step()
  t.like(await page.next(view), { frame: { optionCount: 2, selected: 1 } })
  page.choose(before, 1)
  t.deepEqual(await chosen, [2n ** 60n, '2024-01-02'])
})

test('a panel shows text until its key has rows, and state belongs to a page through a reconnection', async (t) => {
  const source = manualGraph(t).inputTable({ K: 'VARCHAR', X: 'INTEGER' })
  const byKey = source.partitionBy('K')
  const [keys, made] = [byKey.keys(), []]
  const it = ui.panel(async ({ state, memo, constituent }) => {
    const [key, setKey] = state('key', 'b')
    const title = memo('title', () => (made.push(key), key.toUpperCase()), [key])
    const table = await constituent(byKey, key)
    return [
      ui.picker(keys, { selected: key, onChange: setKey }),
      table ? ui.lineChart(table, { x: 'X', y: 'X', title }) : 'none',
    ]
  })
  const { url } = await shown(t, { it })
  const page = await connect(url, 'mine')
  const [picker, text] = await page.open('it')
  t.is(text.text, 'none')
  t.like(await page.want(picker.view), { frame: { optionCount: 0, selected: 'b' } })

  await feed(source, { K: ['a', 'b'], X: [1, 2] })
  const [, chart] = await page.relaid('it', ([, it]) => it.title === 'B')
  t.deepEqual((await page.want(chart.view)).frame.x.values, [2])
  await feed(source, { K: ['b', 'c'], X: [3, 4] })
  t.deepEqual((await page.until(chart.view, (it) => it.rowCount === 2)).frame.x.values, [2, 3])
  page.choose(await page.until(picker.view, (it) => it.optionCount === 3), 0)
  await page.relaid('it', ([, it]) => it.title === 'A')
  t.deepEqual(made, ['b', 'a'])

  await page.close()
  t.is((await (await connect(url, 'mine')).open('it'))[1].title, 'A')
  t.is((await (await connect(url, 'other')).open('it'))[1].title, 'B')
})

test('a page that closes, or turns to another panel, stops watching', async (t) => {
  const table = manualGraph(t).inputTable({ n: 'INTEGER' })
  const [watch, watchers] = [table.watch.bind(table), new Set()]
  table.watch = (callbacks) => {
    const watcher = watch(callbacks)
    watchers.add(watcher)
    return { stop: () => (watchers.delete(watcher), watcher.stop()) }
  }
  const counted = ui.panel(async ({ watch }) => (watch(table), [`${await table.size()} rows`, ui.table(table)]))
  const page = await connect((await shown(t, { counted, other: ui.text('') })).url)
  for (const leave of [() => page.open('other'), () => page.socket.terminate()]) {
    await page.want((await page.open('counted'))[1].view, TOP)
    await feed(table, [{ n: 1 }])
    const expected = `${await table.size()} rows`
    await page.relaid('counted', ([{ text }]) => text === expected)
    t.is(watchers.size, 2)
    await leave()
    while (watchers.size > 0) await sleep(5)
  }
})

test('what a render or a callback throws is shown, and the panel goes on', async (t) => {
  const it = ui.panel(({ state }) => {
    const [choice, setChoice] = state('choice', 'fine')
    if (choice === 'render') throw new Error('from the render')
    const onChange = async (to) => (to === 'callback' ? Promise.reject(new Error('from the callback')) : setChoice(to))
    return ui.picker(['fine', 'render', 'callback'], { selected: choice, onChange })
  })
  const [page, { view }] = await opened(t, it)
  const listed = await page.want(view)
  page.choose(listed, 1)
  t.is((await page.until('panel:it', () => false)).error, 'from the render')
  page.choose(listed, 0)
  t.like(await page.until('panel:it'), { error: undefined, frame: { failure: undefined } })
  page.choose(await page.until(view), 2)
  t.like(await page.until('panel:it'), { frame: { failure: 'from the callback' } })
})

async function charted(t, sql, options) {
  const [page, { view }] = await opened(t, ui.lineChart(ctx.sql(sql), options))
  return await page.want(view)
}

test('a chart is in the order of x, with gaps for nulls', async (t) => {
  const rows = `(date '1970-01-03', 1.5, 1), (null, 9, 9), (date '1970-01-01', null, 2), (date '1970-01-02', 2.5, 3)`
  const { frame } = await charted(t, `select * from (values ${rows}) t(day, a, b)`, { x: 'day', y: ['a', 'b'] })
  t.deepEqual(frame.x, { name: 'day', isTime: true, values: [0, 86_400_000, 172_800_000] })
  t.deepEqual(frame.lines, [
    { name: 'a', values: [null, 2.5, 1.5] },
    { name: 'b', values: [2, 3, 1] },
  ])
})

test('a chart of many rows gets few points, and keeps every spike', async (t) => {
  const y = 'case range when 123457 then 99 when 234567 then -99 when 5 then 999 else range % 7 end'
  const { frame } = await charted(t, `select range as x, ${y} as y from range(300000)`, { x: 'x', y: 'y', last: 2e5 })
  const [xs, ys] = [frame.x.values, frame.lines[0].values]
  t.like(frame, { rowCount: 300_000, rowsDrawn: 200_000 })
  t.true(xs.length < 6100)
  t.deepEqual([xs[0], xs.at(-1), xs[ys.indexOf(99)], xs[ys.indexOf(-99)]], [100_000, 299_999, 123_457, 234_567])
})

test('a chart names the column that it cannot draw', async (t) => {
  t.regex(
    (await charted(t, `select 1 as x, 'a' as y`, { x: 'x', y: 'y' })).error,
    /^cannot chart "y", which is VARCHAR/,
  )
  t.regex((await charted(t, 'select 1 as x', { x: 'x', y: 'z' })).error, /^unknown column "z" \(the columns are "x"\)/)
})
