// A worker's side. It is all that a worker loads of this folder.

import { availableParallelism, tmpdir } from 'node:os'

import { Context } from '../context.js'
import { QueryError } from '../error.js'
import { unwrap } from '../failure.js'
import type { Run, Session } from '../native.js'
import { memoryBytes } from '../options.js'
import { Job } from '../stream/job.js'
import { pack, partsOf, unpack } from './frames.js'
import { type Order, type Report, VERSION } from './protocol.js'

/** A process is kept for the next task, which then finds the package loaded and the footers of its files read. */
const IDLE_MILLIS = 120_000

const reply = (report: Report, result: Uint8Array = new Uint8Array()) => pack([JSON.stringify(report), result])

function moveTo(folder: string): void {
  try {
    if (process.cwd() !== folder) process.chdir(folder)
  } catch {
    // This machine has no such folder, and that of an earlier task must not pass for it.
    process.chdir(tmpdir())
  }
}

/** By default it takes the share of the machine's memory that it has of its cores. */
function contextOf({ context: options, storageId }: Order): Context {
  const share = Math.min(1, (options.threads ?? 1) / availableParallelism())
  const context = new Context({ memoryLimit: Math.floor(memoryBytes(undefined) * share), ...options })
  context.runtime.storage.id = storageId
  return context
}

/**
 * Runs one task in this process, whose working folder becomes the driver's, and gives the reply. A failure of the query
 * is a reply too, as another attempt would fail alike.
 */
export async function runTask(task: Uint8Array, signal?: AbortSignal): Promise<Uint8Array> {
  const [head, ...attachments] = unpack(task)
  const order: Order = JSON.parse(String(head))
  if (order.version !== VERSION) return reply({ version: VERSION })
  const part = Number(String(attachments.splice(order.commonAttachments, 1)))
  const fragment = async (session: Session, run: Run) => {
    const result = unwrap(await session.fragment(run, order.ticket, part, attachments))
    return reply({ skipped: run.skippedRows(), doubts: run.doubts() }, result)
  }
  moveTo(order.folder)
  const context = contextOf(order)
  const job = new Job(context.runtime, { steps: [], callables: [] }, { signal, onSkippedRows() {} })
  // A write that waits for its last parts to arrive stops only when their requests do.
  const end = () => job.end()
  signal?.addEventListener('abort', end)
  try {
    return await job.commit(fragment)
  } catch (error) {
    signal?.throwIfAborted()
    if (!(error instanceof QueryError)) throw error
    const { code, message, hint, position, file } = error
    return reply({ failure: { code, message, hint, position, file } })
  } finally {
    signal?.removeEventListener('abort', end)
    end()
    await job.settled()
    await context.close()
  }
}

/**
 * Answers the tasks that come on standard input, one at a time. The end of that stops the one that is running.
 * @internal
 */
export async function serve(): Promise<void> {
  const stop = new AbortController()
  const rest = () => setTimeout(() => process.exit(), IDLE_MILLIS).unref()
  let idle = rest()
  process.stdout.on('error', () => stop.abort())
  for await (const task of partsOf(process.stdin)) {
    clearTimeout(idle)
    runTask(task, stop.signal).then(
      (answer) => process.stdout.write(pack([answer]), () => (idle = rest())),
      (error) => stop.signal.aborted || Promise.reject(error),
    )
  }
  stop.abort()
}
