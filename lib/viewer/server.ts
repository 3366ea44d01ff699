// Serves the page's files, and its sockets.

import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'

import { WebSocketServer } from 'ws'

import { QueryError } from '../error.js'
import { admit, securityHeaders } from './access.js'
import { Connection, type PageState } from './connection.js'
import type { NamedPanel } from './panels.js'

/** The way there is the same from the bundle of the command. */
const PAGE = join(__dirname, '../viewer/page')

const HOST = '127.0.0.1'
const MOST_PAGES = 64
const MOST_MESSAGE_BYTES = 16 << 10

const FILES = [
  ['/', 'index.html', 'text/html; charset=utf-8'],
  ['/page.js', 'page.js', 'text/javascript; charset=utf-8'],
  ['/page.css', 'page.css', 'text/css; charset=utf-8'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
  ['/licenses.txt', 'licenses.txt', 'text/plain; charset=utf-8'],
] as const

export interface Site {
  title: string
  token: string
  port: number
  panels: readonly NamedPanel[]
}

async function readFiles(): Promise<Map<string, { type: string; body: Buffer }>> {
  const read = FILES.map(async ([path, name, type]) => {
    return [path, { type, body: await readFile(join(PAGE, name)) }] as const
  })
  return new Map(await Promise.all(read))
}

/** The state of the pages that connected last, so that one that reconnects is as it was. */
function pageStates(): (page: string) => PageState {
  const states = new Map<string, PageState>()
  return (page) => {
    const state = states.get(page) ?? new Map()
    states.delete(page)
    states.set(page, state)
    if (states.size > MOST_PAGES) states.delete(states.keys().next().value!)
    return state
  }
}

export async function serve({ title, token, port, panels }: Site) {
  const [files, stateOf] = [await readFiles(), pageStates()]
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MOST_MESSAGE_BYTES })

  function answer(request: IncomingMessage, response: ServerResponse) {
    const path = admit(request, token)?.replace(/\?.*/, '')
    const refuse = (status: number, text: string, headers = {}) =>
      response.writeHead(status, { 'content-type': 'text/plain', ...headers }).end(text)
    if (path === undefined) return refuse(403, 'Open the whole URL that show() gave, on the machine that it runs on.')
    if (request.method !== 'GET' && request.method !== 'HEAD') return refuse(405, '', { allow: 'GET, HEAD' })
    if (path === '') return refuse(307, '', { location: `/${token}/` })
    const file = files.get(path)
    if (!file) return refuse(404, 'Not found.')
    return response
      .writeHead(200, { 'content-type': file.type, ...securityHeaders(request.headers.host!) })
      .end(file.body)
  }

  const server = createServer(answer).on('upgrade', (request, socket, head) => {
    const page = /^\/socket\?page=([\w-]{1,64})$/.exec(admit(request, token) ?? '')?.[1]
    if (page !== undefined && sockets.clients.size < MOST_PAGES) {
      sockets.handleUpgrade(request, socket, head, (open) => new Connection(open, title, panels, stateOf(page)))
    } else {
      const status = page === undefined ? '403 Forbidden' : '503 Service Unavailable'
      socket.on('error', () => {}).end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`, () => socket.destroy())
    }
  })
  await once(server.listen(port, HOST), 'listening').catch((cause) => {
    const hint = 'choose another port, or leave it out to get a free one'
    throw new QueryError('IO', `cannot listen on port ${port}: ${cause.code}`, { cause, hint })
  })

  async function close(): Promise<void> {
    const closings = [server, ...sockets.clients].map((it) => new Promise((closed) => it.once('close', closed)))
    server.close().closeAllConnections()
    for (const socket of sockets.clients) socket.terminate()
    await Promise.all(closings)
  }
  return { url: `http://${HOST}:${(server.address() as AddressInfo).port}/${token}/`, close }
}
