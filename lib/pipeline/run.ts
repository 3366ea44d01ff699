// Runs pipelines: a whole one on its tables, or some steps on a stream.

import { checkCallback, checkOptions } from '../check.js'
import type { Context } from '../context.js'
import type { Table } from '../result/table.js'
import { RUN_OPTIONS } from '../run-options.js'
import type { Builder } from '../stream/builder.js'
import { DataStream } from '../stream/data-stream.js'
import type { RunOptions } from '../stream/job.js'
import { LateStep, Step } from '../stream/node.js'
import type { Runtime } from '../stream/runtime.js'
import { check, type Verdict } from './check/pipeline.js'
import type { Schemas } from './check/scope.js'
import { lower } from './lower/steps.js'
import { type Message, toMessage } from './message.js'
import { parse } from './parse/steps.js'
import type { Pipeline } from './syntax.js'
import { engineInUse, localContext, Named, type Tables } from './tables.js'

export interface CheckOptions {
  /** Called for each thing that the checker had to assume. Without it, that is a process warning. */
  onAssumption?: (assumption: Message) => void
}

/** The stream that `pipe` is called on, under a name that no text can spell. */
const INPUT = { name: '', parts: [], at: { start: 0, end: 0 } }

const warn = ({ message }: Message) => process.emitWarning(message, { code: 'DUNNART_ASSUMPTION' })

/**
 * Gives a function that checks the pipeline, and reports each assumption the first time that it is made.
 * @internal
 */
export function checker(pipeline: Pipeline, { onAssumption = warn }: CheckOptions): (schemas: Schemas) => Verdict {
  checkCallback('onAssumption', onAssumption)
  const reported = new Set<string>()
  return (schemas) => {
    const verdict = check(pipeline, schemas)
    for (const remark of verdict.assumptions) {
      const assumption = toMessage(pipeline.source, remark)
      if (!reported.has(assumption.message)) onAssumption(assumption)
      reported.add(assumption.message)
    }
    return verdict
  }
}

interface Inputs {
  named: Named
  /** The stream that the steps apply to, if the text has no head. */
  input?: Step
  /** Whether a table that was not given may be one of the context's. */
  looksUp: boolean
}

/** A step that each run checks against the schemas of the moment, and then lowers. */
function pipelineStep(runtime: Runtime, pipeline: Pipeline, { named, input, looksUp }: Inputs, options: CheckOptions) {
  const { remote } = runtime
  const verdictOn = checker(pipeline, options)
  const given = named.steps(runtime)
  if (input) given.set(INPUT.name, input)
  const inCatalog = (name: string) => (remote ? remote.context.table(name).step : new Step({ op: 'table', name }))
  return new LateStep([...given.values()], async (inputs, resolution) => {
    const steps = new Map([...given.keys()].map((name, index) => [name, inputs[index]!]))
    for (const name of looksUp ? named.others : []) steps.set(name, inCatalog(name))
    return lower(verdictOn(await named.schemas(steps, (step) => resolution.schemaOf(step))), steps, !remote)
  })
}

/**
 * Checks a pipeline, and runs it where its tables are. Local tables give a `Table`, as do those that the engine in use
 * looks up. Remote streams give a remote stream, whose rows stay there until it is collected or written. The compiler
 * cannot tell those from local ones, so there write `run<DataStream>`.
 *
 * @example
 * ```ts
 * const dearest = await run('stock then sort [price] descending then take 5', { stock: rows })
 * dearest.toArray()
 * ```
 */
export async function run<Answer extends Table | DataStream = Table>(
  text: string,
  tables: Tables = {},
  options: RunOptions & CheckOptions = {},
): Promise<Answer> {
  const pipeline = parse(text)
  const named = new Named(pipeline, tables)
  const { stream, others } = named
  const isHandle = stream?.runtime.remote !== undefined
  const { runtime } = (isHandle ? stream : others.length > 0 && engineInUse()) || stream || localContext()
  // A handle is only checked here, so there is no progress to report.
  checkOptions(options, [...(isHandle ? ['signal'] : RUN_OPTIONS), 'onAssumption'])
  const { onAssumption, ...runOptions } = options
  try {
    const step = pipelineStep(runtime, pipeline, { named, looksUp: runtime.remote !== undefined }, { onAssumption })
    const answer = new DataStream(runtime, step)
    if (!isHandle) return (await answer.collect(runOptions)) as Answer
    await answer.schema(runOptions)
    return answer as Answer
  } finally {
    named.release()
  }
}

/**
 * What `stream.pipe` makes.
 * @internal
 */
export function pipeStep(stream: Builder<any>, text: string, tables: Tables, options: CheckOptions): Step {
  const pipeline = parse(text, INPUT)
  checkOptions(options, ['onAssumption'])
  const inputs = { named: new Named(pipeline, tables), input: stream.step, looksUp: true }
  return pipelineStep(stream.runtime, pipeline, inputs, options)
}

/**
 * A whole pipeline as a stream of `context`, for a caller that writes its rows as they come.
 * @internal
 */
export function pipelineStream({ runtime }: Context, text: string, tables: Tables): DataStream {
  const pipeline = parse(text)
  return new DataStream(
    runtime,
    pipelineStep(runtime, pipeline, { named: new Named(pipeline, tables), looksUp: true }, {}),
  )
}
