// What streams need to know of a cluster that does the bulk of a run. It is implemented in cluster/, which is loaded only
// by those who use it.

import { invalid } from '../error.js'
import type { Job, RunOptions } from './job.js'
import type { FlatPlan } from './node.js'
import type { Runtime } from './runtime.js'

/** The key under which an engine has its {@link Placer}. */
export const PLACER = Symbol('the placer of a cluster')

export interface PlacedOptions extends RunOptions {
  /** A cluster of `dunnart/cluster`, whose workers then read the rows. */
  engine?: { readonly [PLACER]: object }
}

/** @internal */
export interface PlacedRun {
  runtime: Runtime
  job: Job
  plan: FlatPlan
  signal: AbortSignal
  /** The JSON of what the job is going to write. */
  target?: string
}

/** @internal */
export interface Placer {
  /** Has the workers do their share. Whatever the job then does with the plan, it does only the rest. */
  prepare(run: PlacedRun): Promise<void>
  explain(run: PlacedRun): Promise<string>
}

/** @internal */
export function placerOf(engine: PlacedOptions['engine']): Placer {
  if (engine?.[PLACER]) return engine[PLACER] as Placer
  throw invalid('the engine', 'a cluster of dunnart/cluster', engine?.constructor?.name ?? engine)
}
