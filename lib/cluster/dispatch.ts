// The driver's side of a run: the engine cuts the plan and merges, and this carries its tasks to a runner and back.

import { QueryError } from '../error.js'
import { unwrap } from '../failure.js'
import { warnOfDoubts } from '../files/doubts.js'
import type { Division, Tasks } from '../native.js'
import type { S3Options } from '../storage/s3-client.js'
import type { PlacedRun, Placer } from '../stream/placement.js'
import { pack, unpack } from './frames.js'
import type { ClusterOptions } from './options.js'
import { checkReport, type Order, type Report, VERSION, workerCommand } from './protocol.js'
import type { Runner, TaskSet } from './runner.js'

const BROADCAST_ROWS = 25_000_000

/** Gets the tasks that would give the result, in place of the runner. An aggregation at their end is not merged. */
export type Interceptor = (tasks: Tasks, set: TaskSet) => void

export class Dispatch implements Placer {
  constructor(
    readonly runner: Runner,
    readonly options: ClusterOptions,
    readonly closed: AbortSignal,
    readonly intercept?: Interceptor,
  ) {}

  async explain(run: PlacedRun): Promise<string> {
    const division = await this.#divide(run)
    return await run.job.wait(() => division.explain())
  }

  async prepare(run: PlacedRun): Promise<void> {
    const { job } = run
    const progress = { rowsScanned: 0, rowsToScan: 0 }
    job.progress = () => ({ ...progress })
    const division = await this.#divide(run)
    for (let next; (next = await job.wait(() => division.next()));) {
      const tasks: Tasks = next
      const set = await this.#setOf(tasks, run)
      if (this.intercept && tasks.isResult) return this.intercept(tasks, set)
      progress.rowsToScan += tasks.rows.reduce((sum, rows) => sum + rows)
      const waiting = new Set(tasks.rows.keys())
      await job.wait(async () => {
        for await (const [part, reply] of this.#replies(set, run.signal)) {
          if (!waiting.delete(part)) continue
          const [head, result] = unpack(reply)
          const report: Report = JSON.parse(String(head))
          checkReport(report, this.runner.name)
          unwrap(await division.accept(part, result!))
          warnOfDoubts(report.doubts!)
          job.addSkipped(report.skipped!)
          progress.rowsScanned += tasks.rows[part]!
          job.check()
        }
      })
      if (waiting.size > 0) throw new QueryError('IO', `${this.runner.name} gave no result for some fragments`)
    }
  }

  async #divide({ job, plan, target }: PlacedRun): Promise<Division> {
    this.closed.throwIfAborted()
    const { fragments, broadcastRows = BROADCAST_ROWS } = this.options
    const terms = JSON.stringify({ fragments, broadcastRows, target, leavesUnmerged: this.intercept !== undefined })
    const division = await job.wait((session, run) => session.divide(run, plan.json, plan.datasets, terms))
    job.atEnd(() => division.close())
    return division
  }

  async *#replies(set: TaskSet, signal: AbortSignal): AsyncGenerator<[number, Uint8Array]> {
    const stop = new AbortController()
    const abort = () => stop.abort(signal.aborted ? signal.reason : this.closed.reason)
    for (const cause of [signal, this.closed]) {
      cause.throwIfAborted()
      cause.addEventListener('abort', abort)
    }
    try {
      yield* this.runner.run(set, stop.signal)
      stop.signal.throwIfAborted()
    } catch (error) {
      stop.signal.throwIfAborted()
      throw error
    } finally {
      for (const cause of [signal, this.closed]) cause.removeEventListener('abort', abort)
      stop.abort()
    }
  }

  async #setOf({ ticket, common, own }: Tasks, { runtime }: PlacedRun): Promise<TaskSet> {
    const { threads = 1, memoryLimit, node, package: folder } = this.options
    const { storage, timeZone } = runtime
    // Credentials go only where they are needed.
    const s3 = /s3:\/\//i.test(ticket) ? await asData(this.options.s3 ?? storage.s3Options) : undefined
    const order: Order = {
      version: VERSION,
      ticket,
      commonAttachments: common.length,
      context: { threads, memoryLimit, timeZone, s3, allowedPaths: storage.confinement?.paths },
      folder: process.cwd(),
      storageId: storage.id,
    }
    return {
      common: pack([JSON.stringify(order), ...common]),
      own: own.map((attachments, part) => pack([String(part), ...attachments])),
      command: workerCommand(node, folder),
      threads,
    }
  }
}

async function asData({ client, credentials, ...settings }: S3Options): Promise<S3Options> {
  if (client) {
    const hint = "give the cluster an option `s3` of its own: with {}, workers use their machines' settings"
    throw new QueryError('UNSUPPORTED', 'an S3 client cannot be sent to workers', { hint })
  }
  if (!credentials) return settings
  try {
    const given = typeof credentials === 'function' ? await credentials() : credentials
    const { accessKeyId, secretAccessKey, sessionToken } = given
    return { ...settings, credentials: { accessKeyId, secretAccessKey, sessionToken } }
  } catch {
    throw new QueryError('ACCESS_DENIED', 'no AWS credentials could be had for the workers')
  }
}
