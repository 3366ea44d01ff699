// What a run has to wait for before the engine can bind its plan: late steps, and the columns of remote tables.

import { QueryError } from '../error.js'
import { Node, nodesIn } from '../expr/node.js'
import { unwrap } from '../failure.js'
import type { WrittenSql } from '../native.js'
import { type Field, toFields } from '../result/table.js'
import { checkRunOptions, Job, type RunOptions } from './job.js'
import { flatten, type FlatPlan, LateStep, Step, stepsOf } from './node.js'
import type { RemoteTable } from './remote.js'
import type { Runtime } from './runtime.js'
import { Stop } from './stop.js'

/** Nobody is left to read its stack, which takes long to capture. */
const ENDED = new QueryError('ABORTED', 'the run has ended')

const STAND_IN = 'late stream '

/** Reads a table that no catalog has, so that the engine tells which runs reach the stream registered as `key`. */
export const standIn = (key: string) => new Step({ op: 'table', name: STAND_IN + Buffer.from(key).toString('hex') })

function keyOf([name]: string[]): string | undefined {
  return name?.startsWith(STAND_IN) ? Buffer.from(name.slice(STAND_IN.length), 'hex').toString() : undefined
}

export const isLate = ({ steps }: Pick<FlatPlan, 'steps'>) => steps.some((step) => step instanceof LateStep)

/** Whether the plan can be bound as it stands. */
export function isReady({ remote, lateStreams, session }: Runtime, plan: FlatPlan): boolean {
  if (remote || isLate(plan)) return false
  return lateStreams.size === 0 || !unwrap(session.reads(plan.json), plan.steps).unknown.some(keyOf)
}

const isSource = ({ fields: { op } }: Step) => op === 'table' || op === 'dataset'

function replaced(value: unknown, steps: Map<Node, Step>): unknown {
  if (value instanceof Node) return steps.get(value) ?? value
  if (nodesIn(value).length === 0) return value
  if (Array.isArray(value)) return value.map((item) => replaced(item, steps))
  return Object.fromEntries(Object.entries(value as object).map(([key, item]) => [key, replaced(item, steps)]))
}

/** What the resolutions of one run share. */
interface Shared {
  runtime: Runtime
  stop: Stop
  tables: Map<string, Promise<RemoteTable>>
  cleanups: (() => void)[]
}

export class Resolution {
  readonly #shared: Shared
  /** The registered streams within which this one makes steps. */
  readonly #within: readonly string[]
  readonly #made = new Map<Step, Promise<Step>>()
  readonly #inner = new Map<string, Resolution>()
  #job?: Job
  /** How many rows of its answer another engine has sent. */
  rowsReceived = 0

  private constructor(shared: Shared, within: readonly string[] = []) {
    this.#shared = shared
    this.#within = within
  }

  /** The resolution ends with `work`, unless that hands it over to a job. `others` are as for a `Job`. */
  static async during<T>(
    runtime: Runtime,
    options: RunOptions,
    work: (resolution: Resolution) => Promise<T>,
    others?: readonly string[],
  ): Promise<T> {
    const { signal } = checkRunOptions(options, others)
    signal?.throwIfAborted()
    runtime.checkOpen()
    const stop = new Stop()
    const resolution = new Resolution({ runtime, stop, tables: new Map(), cleanups: [] })
    const abort = () => stop.abort(signal?.reason)
    const cancel = () => stop.abort(new QueryError('CLOSED', 'the context is closed'))
    signal?.addEventListener('abort', abort)
    try {
      return await runtime.track({ cancel }, work(resolution))
    } catch (error) {
      stop.throwIfAborted()
      throw error
    } finally {
      signal?.removeEventListener('abort', abort)
      if (!resolution.#job) resolution.#end()
    }
  }

  /** Aborts when the run ends, for whatever reason. */
  get signal(): AbortSignal {
    return this.#shared.stop.signal
  }

  /** For what a step needs only as long as the run lasts. */
  atEnd(cleanup: () => void): void {
    if (this.#shared.stop.isAborted) cleanup()
    else this.#shared.cleanups.push(cleanup)
  }

  handOver(job: Job): Job {
    job.atEnd(() => this.#end())
    if (this.#shared.runtime.remote)
      job.progress = () => ({ rowsScanned: this.rowsReceived, rowsToScan: this.rowsReceived })
    return (this.#job = job)
  }

  async schemaOf(step: Step): Promise<Field[]> {
    const { runtime } = this.#shared
    if (runtime.remote) return toFields(await runtime.remote.columns(step, this))
    const plan = await this.planOf(step)
    const { json, datasets, steps } = plan
    const stored = isSource(step) ? unwrap(runtime.session.storedSchema(json, datasets), steps) : null
    return toFields(stored ?? (await this.#jobOf(plan).once((session, run) => session.schema(run, json, datasets))))
  }

  /** The step as one query. `options` are those of the engine's writer, less the tables that have to be looked up. */
  async sqlOf(step: Step, options: object): Promise<WrittenSql> {
    const [plan, names] = await this.#resolve(step)
    const { remote } = this.#shared.runtime
    const tables = remote && (await Promise.all(names.map(async (name) => ({ name, ...(await this.#lookUp(name)) }))))
    const json = JSON.stringify({ ...options, tables })
    return await this.#jobOf(plan).once((session, run) => session.toSql(run, plan.json, plan.datasets, json))
  }

  /** A plan with no late step, in itself or in the streams that it reads. */
  async planOf(step: Step): Promise<FlatPlan> {
    return (await this.#resolve(step))[0]
  }

  /** What a job needs to run these statements. */
  async scriptReads(text: string, params: string): Promise<Pick<FlatPlan, 'supplied' | 'callables'>> {
    const { supplied, callables } = await this.#supply(unwrap(this.#shared.runtime.session.scriptReads(text, params)))
    return { supplied, callables }
  }

  /** Also gives the names of the tables that it reads and that the catalog lacks. */
  async #resolve(step: Step): Promise<[FlatPlan, string[][]]> {
    const plan = flatten(await this.#make(step))
    const { remote, lateStreams, session } = this.#shared.runtime
    // A name that the catalog lacks is then for the binder to refuse.
    if (!remote && lateStreams.size === 0) return [{ ...plan, supplied: [] }, []]
    const { supplied, callables, names } = await this.#supply(unwrap(session.reads(plan.json), plan.steps).unknown)
    return [{ ...plan, supplied, callables: [...plan.callables, ...callables] }, names]
  }

  async #supply(unknown: string[][]) {
    const streams = await Promise.all(
      unknown.map(async (name) => {
        const key = keyOf(name)
        const step = key === undefined ? undefined : this.#shared.runtime.lateStreams.get(key)
        if (!step) return { supplied: [], callables: [], names: [name] }
        if (this.#within.includes(key!)) throw new QueryError('INVALID_QUERY', `the stream "${key}" reads itself`)
        const [plan, names] = await this.#registered(key!).#resolve(step)
        const supplied: FlatPlan['supplied'] = [[name[0]!, plan], ...plan.supplied!]
        return { supplied, callables: plan.callables, names }
      }),
    )
    const names = new Map(streams.flatMap((it) => it.names).map((name) => [JSON.stringify(name), name]))
    return {
      supplied: [...new Map(streams.flatMap((it) => it.supplied))],
      callables: [...new Set(streams.flatMap((it) => it.callables))],
      names: [...names.values()],
    }
  }

  #registered(key: string): Resolution {
    const inner = this.#inner.get(key) ?? new Resolution(this.#shared, [...this.#within, key])
    this.#inner.set(key, inner)
    return inner
  }

  /** Steps are made side by side, each once its inputs are. */
  #make(root: Step): Step | Promise<Step> {
    if (!this.#made.has(root)) {
      const steps = stepsOf(root)
      if (!isLate({ steps })) return root
      for (const step of steps) if (!this.#made.has(step)) this.#made.set(step, this.#makeOne(step))
    }
    return this.#made.get(root)!
  }

  async #makeOne(step: Step): Promise<Step> {
    const before = nodesIn(step.fields).filter((node) => node instanceof Step)
    const after = await Promise.all(before.map((input) => this.#made.get(input)!))
    if (step instanceof LateStep) {
      this.#shared.stop.throwIfAborted()
      return await this.#make(await step.make(after, this))
    }
    if (after.every((input, at) => input === before[at])) return step
    const inputs = new Map(before.map((input, at) => [input, after[at]!]))
    return new Step(replaced(step.fields, inputs) as Step['fields'], step.rows, step.origin)
  }

  #lookUp(name: string[]): Promise<RemoteTable> {
    const { tables, runtime } = this.#shared
    const key = JSON.stringify(name)
    if (!tables.has(key)) tables.set(key, runtime.remote!.lookUp(name, this))
    return tables.get(key)!
  }

  #jobOf(plan: FlatPlan): Job {
    return new Job(this.#shared.runtime, plan, { signal: this.signal })
  }

  #end(): void {
    this.#shared.stop.abort(ENDED)
    for (const cleanup of this.#shared.cleanups.splice(0)) cleanup()
  }
}
