import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import { inspect } from 'node:util'

import { listen } from '../../benchmark/support/loopback.mts'

export const etagOf = (content) => `"${createHash('md5').update(content).digest('hex')}"`

/** Answers as a server of static files does. `sent` gets the length of the body. */
export function sendFile(request, response, content, { cut = false, sent = () => {} } = {}) {
  if (content === undefined) return void response.writeHead(404).end()
  const bytes = Buffer.isBuffer(content) ? content : Buffer.from(content)
  const etag = etagOf(bytes)
  if ((request.headers['if-match'] ?? etag) !== etag) return void response.writeHead(412).end()
  const [, start, last] = /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? '')?.map(Number) ?? []
  if (start >= bytes.length) return void response.writeHead(416).end()
  const body = start === undefined ? bytes : bytes.subarray(start, last + 1)
  const range = start !== undefined && { 'content-range': `bytes ${start}-${start + body.length - 1}/${bytes.length}` }
  response.writeHead(range ? 206 : 200, { etag, 'content-length': body.length, ...range })
  sent(body.length)
  if (cut) response.write(body.subarray(0, body.length >> 1), () => response.destroy())
  else response.end(body)
}

/** A server that lasts as long as the test, and notes its `requests`. `handle` may be files by their paths. */
export async function serve(t, handle) {
  const requests = []
  const server = createServer((request, response) => {
    requests.push(request)
    if (typeof handle === 'function') handle(request, response)
    else sendFile(request, response, handle[request.url.split('?')[0]])
  })
  const { origin, close } = await listen(server)
  t.teardown(close)
  return { origin, requests }
}

/** Whether it only asks if the file is there. */
export const isProbe = (request) => request.headers.range === 'bytes=0-0'

/** The header `v`, and the numbers from 1. */
export const numbers = (count) => `v\n${Array.from({ length: count }, (_, at) => `${at + 1}\n`).join('')}`

/** All that a log could show of a value. */
export const everything = (value) => inspect(value, { depth: null, showHidden: true, maxStringLength: null })

/** Holds callers back until `count` of them wait at once, and from then on nobody. */
export function gate(count) {
  const waiting = []
  return () => new Promise((resolve) => waiting.push(resolve) >= count && waiting.forEach((open) => open()))
}
