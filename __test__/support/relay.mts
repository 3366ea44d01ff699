// Stands between a client and a server of ours on loopback, to cut their connections.

import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

export async function startRelay(url: string) {
  const target = new URL(url)
  const sockets = new Set<Socket>()
  let [allowance, every] = [Infinity, Infinity]
  const cut = () => sockets.forEach((socket) => socket.destroy())
  const server = createServer((client) => {
    const upstream = connect(Number(target.port), target.hostname)
    for (const socket of [client, upstream]) {
      sockets.add(socket)
      socket.on('error', () => {}).on('close', () => [client, upstream].forEach((it) => sockets.delete(it.destroy())))
    }
    client.pipe(upstream)
    upstream.on('data', (bytes) => {
      relay.bytes += bytes.length
      if ((allowance -= bytes.length) > 0) return
      allowance = every
      relay.cuts++
      cut()
    })
    upstream.pipe(client)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const relay = {
    url: url.replace(`:${target.port}`, `:${(server.address() as AddressInfo).port}`),
    /** What the server has sent. */
    bytes: 0,
    cuts: 0,
    /** Cuts every connection each time that the server has sent so much more. */
    cutEvery: (bytes: number) => void (allowance = every = bytes),
    close() {
      server.close()
      cut()
    },
  }
  return relay
}
