// A page of the viewer without a browser: it speaks the protocol, and draws only when told to.

import { randomUUID } from 'node:crypto'
import { on, once } from 'node:events'

import { show } from 'dunnart/viewer'
import { WebSocket } from 'ws'

export const TOP = { row: 0, rows: 50, column: 0, columns: 20 }

export async function shown(t, tables, options = {}) {
  const viewer = await show(tables, { quiet: true, ...options })
  t.teardown(viewer.close)
  return viewer
}

export function socketTo(url, { page = randomUUID(), origin = new URL(url).origin, ...options } = {}) {
  return new WebSocket(`${url.replace('http', 'ws')}socket?page=${page}`, { origin, ...options })
}

/** The elements of a layout, in order. */
export const leaves = (layout) => layout.children?.flatMap(leaves) ?? [layout]

/** The rows of a grid's frame. */
export const cells = ({ columns }) => (columns[0]?.cells ?? []).map((_, row) => columns.map((it) => it.cells[row]))

export async function connect(url, page) {
  const socket = socketTo(url, { page })
  const incoming = on(socket, 'message')
  const receive = async () => JSON.parse((await incoming.next()).value[0])
  const send = (message) => socket.send(JSON.stringify(message))
  const welcome = await receive()
  /** What has come, and has not been taken. */
  const waiting = []

  /** The next update of a view, which is left undrawn. */
  async function next(view) {
    while (!waiting.some((update) => update.view === view)) waiting.push(await receive())
    return waiting.splice(
      waiting.findIndex((update) => update.view === view),
      1,
    )[0]
  }
  const draw = ({ view, revision }) => send({ type: 'drawn', view, revision })

  /** Draws updates until one has an error, or a frame that passes the test. */
  async function until(view, passes = () => true) {
    for (;;) {
      const update = await next(view)
      draw(update)
      if (update.error !== undefined || passes(update.frame)) return update
    }
  }
  function want(view, window, passes) {
    send({ type: 'want', view, window })
    return until(view, passes)
  }
  return {
    socket,
    welcome,
    waiting,
    send,
    next,
    draw,
    until,
    want,
    /** Gives the elements of a panel. */
    open: async (name) => leaves((await want(`panel:${name}`)).frame.layout),
    /** Gives them once they pass the test. */
    relaid: async (name, passes) =>
      leaves((await until(`panel:${name}`, (it) => passes(leaves(it.layout)))).frame.layout),
    choose: ({ view, revision }, index) => send({ type: 'choose', view, revision, index }),
    close: () => (socket.close(), once(socket, 'close')),
  }
}
