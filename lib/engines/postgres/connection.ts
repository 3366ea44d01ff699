// Where each query gets its `pg` client from: the user, the user's pool, or a connection of our own.

import type * as Pg from 'pg'

import { invalid, QueryError } from '../../error.js'
import { drivers, lostSession } from '../failures.js'

/** A `Client`, a `PoolClient` or a `Pool` of `pg`. */
export interface PostgresClient {
  query(query: any): unknown
  connect(): unknown
}

/** @internal */
export interface Lease {
  client: Pg.Client
  release(failure?: Error): void
}

/** @internal */
export interface Connections {
  /** Whether every lease is of the same session, so that temporary tables last. */
  readonly isOneSession: boolean
  lease(): Promise<Lease>
  /** Notes that the user has run a statement. */
  markAltered?(): void
  close?(): Promise<void>
}

const CONNECT_MILLIS = 15_000

/** It connects again after a loss, and while idle does not keep the process alive. */
function ownConnection(connectionString: string): Connections {
  const [{ Client }] = drivers<[typeof Pg]>('PostgreSQL', 'pg')
  type Client = Pg.Client & Record<'ref' | 'unref', () => void>
  let current: Promise<Client> | undefined
  let leases = 0
  let isAltered = false
  const forget = (lost: Promise<Client>) => void (current === lost && (current = undefined))
  function open(): Promise<Client> {
    const client = new Client({ connectionString, keepAlive: true, connectionTimeoutMillis: CONNECT_MILLIS })
    const opening = client.connect().then(() => client as Client)
    client.on('error', () => forget(opening))
    opening.catch(() => forget(opening))
    return opening
  }
  return {
    isOneSession: true,
    markAltered: () => void (isAltered = true),
    async lease() {
      if (!current && isAltered) {
        isAltered = false
        throw lostSession('PostgreSQL')
      }
      const opening = (current ??= open())
      const client = await opening
      if (leases++ === 0) client.ref()
      const release = (failure?: Error) => {
        if (--leases === 0) client.unref()
        if (!failure) return
        forget(opening)
        void client.end()
      }
      return { client, release }
    },
    async close() {
      const client = await current?.catch(() => {})
      // Or the process might end before this does.
      leases++
      client?.ref()
      await client?.end()
    },
  }
}

function givenClient(client: Pg.Client & { _connecting?: boolean; _connected?: boolean }): Connections {
  async function lease(): Promise<Lease> {
    // It would hold the query back for ever.
    if (client._connecting === false && client._connected === false)
      throw new QueryError('INVALID_ARGUMENT', 'the pg client is not connected', { hint: 'call its connect() first' })
    return { client, release() {} }
  }
  return { isOneSession: true, lease }
}

/** @internal */
export function connections(given: PostgresClient | string): Connections {
  if (typeof given === 'string') {
    // `pg` would take any other text for a database on a host named "base", and send it there with its password.
    if (/^(\w+:\/\/|socket:|\/)/.test(given)) return ownConnection(given)
    const hint = 'write postgres://user:password@host:port/database'
    throw new QueryError('INVALID_ARGUMENT', 'the URL of PostgreSQL is malformed', { hint })
  }
  // The client itself is not shown, as it holds a password.
  if (typeof given?.query !== 'function') throw invalid('the client', 'a pg Client or Pool, or a URL', typeof given)
  if (!('totalCount' in given)) return givenClient(given as Pg.Client)
  return {
    isOneSession: false,
    async lease() {
      const client = await (given as unknown as Pg.Pool).connect()
      return { client: client as unknown as Pg.Client, release: (failure) => client.release(failure) }
    },
  }
}
