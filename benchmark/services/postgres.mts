// A PostgreSQL server of our own, on loopback: Debian's if it is installed, or else conda-forge's, in the cache.

import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { chownSync, existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import pg from 'pg'
import { condaEnvironment } from '../support/conda.mjs'
import { freePort, launch, type Server, serverFolder } from './server.mjs'

const DEBIAN = '/usr/lib/postgresql'
const NOBODY = 65_534
const isRoot = process.getuid?.() === 0

function programs(): string {
  const installed = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []
  const debian = installed.findLast((bin) => existsSync(join(bin, 'initdb')))
  // No other user can reach root's cache.
  return debian ?? condaEnvironment('postgresql-17', ['postgresql=17'], isRoot ? '/var/cache/dunnart' : undefined)
}

export async function startPostgres(): Promise<Server> {
  const [bin, folder, port] = [programs(), serverFolder('postgres'), await freePort()]
  const data = join(folder, 'data')
  // It refuses to run as root.
  const user = isRoot ? { uid: NOBODY, gid: NOBODY } : undefined
  if (user) chownSync(folder, user.uid, user.gid)
  const init = ['--pgdata', data, '--username=dunnart', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync']
  execFileSync(join(bin, 'initdb'), init, { ...user, cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] })
  const args = ['-D', data, '-h', '127.0.0.1', '-p', String(port), '-k', '', '-c', 'fsync=off']
  const options = { ...user, folder, ready: /ready to accept connections/, stopSignal: 'SIGQUIT' } as const
  return {
    url: `postgres://dunnart@127.0.0.1:${port}/postgres`,
    stop: await launch(join(bin, 'postgres'), args, options),
  }
}

/** A new database on the server that `DUNNART_POSTGRES_URL` names, or else a server of the caller's own. */
export async function usePostgres(): Promise<Server> {
  const shared = process.env.DUNNART_POSTGRES_URL
  if (!shared) return await startPostgres()
  async function execute(sql: string) {
    const client = new pg.Client(shared)
    await client.connect()
    await client.query(sql).finally(() => client.end())
  }
  const name = `test_${randomUUID().replaceAll('-', '')}`
  await execute(`CREATE DATABASE ${name}`)
  return { url: new URL(`/${name}`, shared).href, stop: () => execute(`DROP DATABASE ${name} WITH (FORCE)`) }
}
