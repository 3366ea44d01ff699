// One open page: its socket, and the views of the panel that it shows.

import type { WebSocket } from 'ws'

import { checkChoice, checkInteger, checkText } from '../check.js'
import type { NamedPanel } from './panels.js'
import { MOST_COLUMNS, MOST_ROWS, type PageMessage, type Update, type Welcome } from './protocol.js'
import { PanelView } from './views/panel.js'
import type { Channel, View } from './views/view.js'

/** A page that keeps to the protocol stays far below this, as it gets nothing more while it does not read. */
const MOST_UNSENT_BYTES = 32 << 20
const PING_MILLIS = 30_000
const POLICY_VIOLATION = 1008

/** The state of each panel of a page, by the panel's name. */
export type PageState = Map<string, Map<string, unknown>>

const viewOf = ({ name }: NamedPanel) => `panel:${name}`

function parseMessage(text: string): PageMessage {
  const message = JSON.parse(text) as PageMessage
  checkChoice('type', message.type, ['want', 'drawn', 'choose'])
  checkText('view', message.view)
  if (message.type === 'choose') checkInteger('index', message.index, 0)
  if (message.type === 'want' && message.window !== undefined) {
    const { row, rows, column, columns } = message.window
    if (row !== null) checkInteger('row', row, 0, Number.MAX_SAFE_INTEGER - MOST_ROWS)
    checkInteger('rows', rows, 0, MOST_ROWS)
    checkInteger('column', column, 0)
    checkInteger('columns', columns, 0, MOST_COLUMNS)
  }
  return message
}

export class Connection implements Channel {
  readonly views = new Map<string, View>()
  readonly #socket: WebSocket
  readonly #panels: readonly NamedPanel[]
  readonly #state: PageState
  #shown?: PanelView
  #count = 0

  constructor(socket: WebSocket, title: string, panels: readonly NamedPanel[], state: PageState) {
    this.#socket = socket
    this.#panels = panels
    this.#state = state

    let isAnswered = true
    const pings = setInterval(() => {
      if (!isAnswered) return socket.terminate()
      isAnswered = false
      socket.ping()
    }, PING_MILLIS)
    socket.on('pong', () => (isAnswered = true))
    socket.on('message', (data) => this.#receive(String(data)))
    socket.on('error', () => socket.terminate())
    socket.on('close', () => {
      clearInterval(pings)
      this.#shown?.close()
    })
    const listed = panels.map((panel) => ({ name: panel.name, kind: panel.kind, view: viewOf(panel) }))
    this.send({ type: 'welcome', title, panels: listed })
  }

  next(): number {
    return ++this.#count
  }

  send(message: Update | Welcome): void {
    if (this.#socket.bufferedAmount > MOST_UNSENT_BYTES) this.#socket.terminate()
    else this.#socket.send(JSON.stringify(message))
  }

  #receive(text: string): void {
    let message
    try {
      message = parseMessage(text)
    } catch {
      return this.#socket.close(POLICY_VIOLATION, 'malformed message')
    }
    // A view may have closed while the message was on its way.
    const view = this.views.get(message.view)
    if (message.type === 'want') (view ?? this.#show(message.view))?.want(message.window)
    else if (message.type === 'drawn') view?.drawn(message.revision)
    else view?.choose(message.revision, message.index)
  }

  /** A page shows one panel at a time, and the others cost nothing. */
  #show(id: string): View | undefined {
    const panel = this.#panels.find((it) => viewOf(it) === id)
    if (!panel) return undefined
    this.#shown?.close()
    if (!this.#state.has(panel.name)) this.#state.set(panel.name, new Map())
    return (this.#shown = new PanelView(this, id, panel, this.#state.get(panel.name)!))
  }
}
