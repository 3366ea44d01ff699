import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'

/** Starts a server on a free port of this machine. */
export async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = async () => {
    server.close().closeAllConnections()
    await once(server, 'close')
  }
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close }
}
