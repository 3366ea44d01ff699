import { checkEntries, checkOptions, checkText } from '../check.js'
import { RUN_OPTIONS } from '../run-options.js'
import type { RunOptions } from '../stream/job.js'
import type { ProfileInput } from './engine.js'
import { profile } from './profile.js'
import { driftSummaryReport } from './report/drift.js'
import type { Report } from './report/page.js'
import { profileSummaryReport } from './report/summary.js'
import type { ProfileEngine } from './runner.js'
import { type Input, parseStatements, refusal } from './statements.js'
import type { DatasetProfileView } from './view.js'

interface Output {
  target: ProfileInput
  reference?: ProfileInput
}

/** Statements that have been checked, and have not run. */
export class Flow {
  readonly #outputs: readonly Output[]

  /** @internal */
  constructor(outputs: readonly Output[]) {
    this.#outputs = outputs
  }

  /** Profiles each table once, and gives the report of each `OUTPUT`. */
  async run(engine?: ProfileEngine, options: RunOptions = {}): Promise<Report[]> {
    checkOptions(options, RUN_OPTIONS)
    const views = new Map<ProfileInput, DatasetProfileView>()
    const viewOf = async (input: ProfileInput) => {
      if (!views.has(input)) views.set(input, await profile(input, { ...options, engine }))
      return views.get(input)!
    }
    const reports: Report[] = []
    for (const { target, reference } of this.#outputs) {
      const view = await viewOf(target)
      if (reference === undefined) reports.push(profileSummaryReport(view))
      else reports.push(driftSummaryReport(view, await viewOf(reference)))
    }
    return reports
  }
}

/**
 * A flow of FugueSQL's `LOAD` and `OUTPUT ... USING why:viz`. `tables` binds names to inputs, and their case matters.
 *
 * @example
 * ```ts
 * const flow = sqlFlow('new = LOAD "today.parquet"  OUTPUT target=new, reference=old USING why:viz', { old })
 * const [report] = await flow.run()
 * ```
 */
export function sqlFlow(text: string, tables: Readonly<Record<string, ProfileInput>> = {}): Flow {
  const named = new Map(checkEntries('the tables', tables))
  function tableOf({ table: { value, at } }: Input): ProfileInput {
    const hint = 'name it with LOAD, or give it in the second argument'
    const table = named.get(value)
    if (table === undefined) throw refusal(text, at, 'UNKNOWN_TABLE', `there is no table named "${value}"`, hint)
    return table
  }

  const outputs: Output[] = []
  let previous: ProfileInput | undefined
  for (const statement of parseStatements(checkText('the flow', text))) {
    if (statement.kind === 'load') {
      previous = statement.path
      if (statement.name) named.set(statement.name.value, previous)
      continue
    }
    const { inputs, start } = statement
    const [target, reference] = ['target', 'reference'].map((name) => inputs.find(({ role }) => role?.value === name))
    if (inputs.length === 0 && previous !== undefined) outputs.push({ target: previous })
    else if (inputs.length === 1 && !inputs[0]!.role) outputs.push({ target: tableOf(inputs[0]!) })
    else if (inputs.length === 2 && target && reference)
      outputs.push({ target: tableOf(target), reference: tableOf(reference) })
    else {
      const message = inputs.length === 0 ? 'no table comes before this OUTPUT' : 'why:viz does not take these inputs'
      throw refusal(text, start.at, 'INVALID_QUERY', message, 'write OUTPUT t, or OUTPUT target=a, reference=b')
    }
  }
  if (outputs.length === 0) throw refusal(text, text.length, 'INVALID_QUERY', 'the flow has no OUTPUT')
  return new Flow(outputs)
}
