// A Dask scheduler of our own and two workers, on loopback. Without `--host`, Dask would look for its address outside.

import { join } from 'node:path'
import { pythonEnvironment } from '../support/python.mjs'
import { freePort, launch, type Server, serverFolder } from './server.mjs'

const ON_LOOPBACK = ['--host', '127.0.0.1', '--no-dashboard', '--dashboard-address', '127.0.0.1:0']

export async function startDask(): Promise<Server & { python: string }> {
  const [bin, port] = [pythonEnvironment('distributed'), await freePort()]
  const url = `tcp://127.0.0.1:${port}`
  function dask(args: string[], ready: RegExp) {
    const folder = serverFolder('dask')
    const env = { ...process.env, DASK_TEMPORARY_DIRECTORY: folder, AWS_EC2_METADATA_DISABLED: 'true' }
    return launch(join(bin, 'dask'), [...args, ...ON_LOOPBACK], { folder, env, ready, stopSignal: 'SIGKILL' })
  }
  const workers = ['worker', url, '--nworkers', '2', '--nthreads', '1', '--memory-limit', '1GiB']
  const stops = await Promise.all([
    dask(['scheduler', '--port', String(port)], /Scheduler at/),
    dask(workers, /Registered to.*Registered to/s),
  ])
  return { url, python: join(bin, 'python'), stop: async () => void (await Promise.all(stops.map((stop) => stop()))) }
}
