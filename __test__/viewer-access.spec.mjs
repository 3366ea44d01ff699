// Who the viewer answers, and what it refuses.

import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'

import test from 'ava'
import { show, ui } from 'dunnart/viewer'

import { context, queryError, runNode } from './support/fixtures.mjs'
import { connect, shown, socketTo, TOP } from './support/viewer.mjs'

const ctx = context()
const one = ctx.sql('select 1 as n')

async function ask(url, options = {}) {
  const [response] = await once(request(url, { agent: false, ...options }).end(), 'response')
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

const refusal = async (socket) => (await once(socket, 'error'))[0].message

test('it serves the page on loopback, under a policy that allows nothing from elsewhere', async (t) => {
  const { url } = await shown(t, { one })
  t.regex(url, /^http:\/\/127\.0\.0\.1:\d+\/[\w-]{24}\/$/)
  const { status, headers, body } = await ask(url)
  t.is(status, 200)
  t.regex(headers['content-security-policy'], /^default-src 'none'; script-src 'self'; style-src 'self';/)
  t.notRegex(headers['content-security-policy'], /unsafe|\*/)
  t.is(headers['referrer-policy'], 'no-referrer')
  for (const [, file] of body.matchAll(/(?:src|href)="(.*?)"/g)) t.is((await ask(url + file)).status, 200)
  t.regex((await ask(`${url}licenses.txt`)).body, /^preact .*Permission is hereby granted.*^uplot .*Permission/ms)
  t.is((await ask(url.slice(0, -1))).headers.location, new URL(url).pathname)
})

test('a request needs the token, a loopback Host, and no foreign Origin', async (t) => {
  const { url } = await shown(t, { one })
  const { origin, port, pathname } = new URL(url)
  const statusOf = async (...args) => (await ask(...args)).status
  for (const path of ['/', '/page.js', `${pathname.slice(0, -2)}/`, `${pathname.slice(0, -1)}x/`]) {
    t.is(await statusOf(origin + path), 403)
  }
  for (const host of ['example.com', `example.com:${port}`, `localhost.example.com:${port}`, "localhost:1; a 'b'"]) {
    t.is(await statusOf(url, { headers: { host } }), 403)
  }
  t.is(await statusOf(url, { headers: { host: 'localhost:9000' } }), 200)
  for (const from of ['http://example.com', 'null', 'http://127.0.0.1:1']) {
    t.is(await statusOf(url, { headers: { origin: from } }), 403)
    t.regex(await refusal(socketTo(url, { origin: from })), /403/)
  }
  t.regex(await refusal(socketTo(url, { origin: '' })), /403/)
  t.regex(await refusal(socketTo(`${origin}/wrong/`)), /403/)
  t.regex(await refusal(socketTo(url, { origin: 'http://example.com', headers: { host: 'example.com' } })), /403/)
  t.is(await statusOf(url, { method: 'POST' }), 405)
  t.is(await statusOf(origin, { path: `${pathname}../server.js` }), 404)
})

test('a malformed or oversized message closes its own socket only', async (t) => {
  const { url } = await shown(t, { one })
  const good = await connect(url)
  const window = (changes) => JSON.stringify({ type: 'want', view: '1', window: { ...TOP, ...changes } })
  const messages = [
    '{',
    'null',
    '{"type":"run","view":"1"}',
    window({ rows: 1e6 }),
    window({ row: -1 }),
    ' '.repeat(1e5),
  ]
  for (const message of messages) {
    const { socket } = await connect(url)
    socket.send(message)
    await once(socket, 'close')
  }
  const [grid] = await good.open('one')
  t.like(await good.want(grid.view, TOP), { frame: { rowCount: 1 } })
})

test('there is a limit to the pages that are open at once', async (t) => {
  const { url } = await shown(t, { one })
  await Promise.all(Array.from({ length: 64 }, () => connect(url)))
  t.regex(await refusal(socketTo(url)), /503/)
})

test('bad arguments are refused', async (t) => {
  const refused = (code, ...args) => t.throwsAsync(show(...args), queryError(code))
  await refused('INVALID_ARGUMENT', {})
  await refused('INVALID_ARGUMENT', one)
  await refused('INVALID_ARGUMENT', { rows: [{ n: 1 }] })
  await refused('INVALID_ARGUMENT', { one }, { host: 'elsewhere' })
  await refused('INVALID_ARGUMENT', { one }, { token: 'short' })
  await refused('UNKNOWN_COLUMN', { one: one.select('m') })
  await refused('IO', { one }, { port: Number(new URL((await shown(t, { one })).url).port) })
  const makers = [
    () => ui.panel('text'),
    () => ui.text(1),
    () => ui.table([]),
    () => ui.table(one, { selected: 1 }),
    () => ui.picker(one, {}),
    () => ui.lineChart(one, { x: 'n', y: [] }),
    () => ui.row([1]),
    () => ui.row(['a', 'b'], { shares: [1] }),
  ]
  for (const make of makers) t.throws(make, queryError('INVALID_ARGUMENT'))
})

test('it prints its URL, lets the process end once closed, and is not loaded by the main entry', async (t) => {
  const { stdout, stderr } = await runNode(`
    const { Context } = require('dunnart')
    console.log(Object.keys(require.cache).some((path) => /dist.viewer/.test(path)))
    const { emptyTable } = require('dunnart/live')
    require('dunnart/viewer').show({ a: new Context().sql('select 1'), b: emptyTable(1) }).then(({ close }) => close())`)
  t.is(stdout, 'false\n')
  t.regex(stderr, /^Dunnart is at http:\/\/127\.0\.0\.1:\d+\//)
})
