// Stands before a server on loopback, to watch its requests, and to delay or spoil them.

import { Agent, createServer, type IncomingMessage, request as forward } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { tellParent } from '../support/child.mjs'
import { listen } from '../support/loopback.mjs'

/** A status to answer with, or to cut the body off half way. */
type Spoiling = number | 'cut' | undefined | void

export async function startProxy(target: string, meddle: (request: IncomingMessage) => Spoiling | Promise<Spoiling>) {
  const agent = new Agent({ keepAlive: true })
  const server = createServer(async (request, response) => {
    const spoiling = await meddle(request)
    if (typeof spoiling === 'number') return void request.resume().on('end', () => response.writeHead(spoiling).end())
    const { method, url: path, headers } = request
    const onward = forward(target, { method, path, headers, agent }, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers)
      if (spoiling !== 'cut') return void pipeline(answer, response).catch(() => {})
      void answer.toArray().then((pieces) => {
        const body = Buffer.concat(pieces)
        response.write(body.subarray(0, body.length >> 1), () => response.destroy())
      })
    })
    onward.on('error', () => response.destroy())
    pipeline(request, onward).catch(() => response.destroy())
  })
  return await listen(server.on('close', () => agent.destroy()))
}

/** For a process of its own, which it keeps until that is killed. It tells its parent its address. */
export default async function delaying({ target, millis }: { target: string; millis: number }): Promise<never> {
  await tellParent((await startProxy(target, () => (millis > 0 ? sleep(millis) : undefined))).origin)
  return await new Promise(() => {})
}
