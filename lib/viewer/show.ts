import { randomBytes } from 'node:crypto'

import { checkEntries, checkFlag, checkInteger, checkOptions, checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'
import { type NamedPanel, panelOf, type Viewable } from './panels.js'
import { serve } from './server.js'

export interface ShowOptions {
  /** By default a free one. */
  port?: number
  /** The secret part of the URL, random by default. With the same port and token, open pages outlive a restart. */
  token?: string
  /** The heading of the page. */
  title?: string
  /** Does not print the URL. */
  quiet?: boolean
}

/** A page that is being served. It keeps the process alive until it is closed. */
export interface Viewer extends AsyncDisposable {
  /** Whoever has this, and can reach this machine's loopback, can read the tables. */
  readonly url: string
  /** Stops serving, and frees what the viewer made. The tables that it was given stay as they are. */
  close(): Promise<void>
}

/**
 * Serves a page that shows these tables and panels, on loopback, and prints its URL. A `DataStream` runs once, now.
 *
 * @example
 * ```ts
 * const ticks = timeTable('PT1s').update('Side = ii % 2')
 * const viewer = await show({ ticks, bySide: ticks.partitionBy('Side') })
 * ```
 */
export async function show(tables: Readonly<Record<string, Viewable>>, options: ShowOptions = {}): Promise<Viewer> {
  checkOptions(options, ['port', 'token', 'title', 'quiet'])
  const { port = 0, token = randomBytes(18).toString('base64url'), title = 'Dunnart', quiet = false } = options
  checkInteger('port', port, 0, 65_535)
  checkText('title', title)
  checkFlag('quiet', quiet)
  if (typeof token !== 'string' || !/^[\w-]{16,256}$/.test(token)) {
    throw new QueryError('INVALID_ARGUMENT', 'token must be 16 to 256 letters, digits, dashes and underscores')
  }
  const entries = checkEntries('what to show', tables)
  if (entries.length === 0) throw invalid('what to show', 'at least one table', tables)

  const panels: NamedPanel[] = []
  const closePanels = () => panels.forEach((panel) => panel.close?.())
  try {
    for (const [name, table] of entries) panels.push(await panelOf(name, table))
    const server = await serve({ title, token, port, panels })
    if (!quiet) console.error(`${title} is at ${server.url}`)
    let closing: Promise<void> | undefined
    const close = () => (closing ??= server.close().then(closePanels))
    return { url: server.url, close, [Symbol.asyncDispose]: close }
  } catch (error) {
    closePanels()
    throw error
  }
}
