// Checks a pipeline against the schemas of its tables, a step at a time.

import { type Checked, FORGET_ORDER } from '../checked.js'
import { Refusal, type Remark, toError } from '../message.js'
import type { Pipeline, Step, Verb } from '../syntax.js'
import { add, fillMissing, pick, rename, summarize } from './columns.js'
import { lengthen, widen } from './reshape.js'
import { addCombinations, addRows, dropDuplicates, dropMissing, join, keep, sort, take } from './rows.js'
import { Columns, type Schemas, Scope } from './scope.js'

type Check<Of extends Verb> = (scope: Scope, step: Step<Of>, isLast: boolean) => void

const CHECKS: { [Of in Verb]: Check<Of> } = {
  keep,
  pick,
  add,
  summarize,
  sort,
  take,
  take_last: take,
  join,
  add_rows: addRows,
  add_combinations: addCombinations,
  drop_duplicates: dropDuplicates,
  drop_missing: dropMissing,
  fill_missing: fillMissing,
  rename,
  lengthen,
  widen,
}

export interface Verdict extends Checked {
  assumptions: Remark[]
  /** What the step after the last of `stages` was refused for. */
  fault?: Refusal
}

/** It throws only if the head is unknown. */
export function checkUpToFault({ source, head, steps }: Pipeline, schemas: Schemas): Verdict {
  const scope = new Scope(schemas)
  let verdict: Verdict | undefined
  try {
    verdict = { head: scope.table(head), stages: [], assumptions: scope.assumptions }
    scope.columns = new Columns(verdict.head.columns)
    for (const step of steps) {
      scope.operations = []
      const checkStep = CHECKS[step.verb] as Check<Verb>
      checkStep(scope, step, step === steps.at(-1))
      if (FORGET_ORDER.has(step.verb)) scope.sort = undefined
      verdict.stages.push({ step, operations: scope.operations, columns: scope.columns.all })
    }
    return verdict
  } catch (fault) {
    if (verdict && fault instanceof Refusal) return { ...verdict, fault }
    throw toError(source, fault)
  }
}

export function check(pipeline: Pipeline, schemas: Schemas): Verdict {
  const verdict = checkUpToFault(pipeline, schemas)
  if (verdict.fault) throw toError(pipeline.source, verdict.fault)
  return verdict
}
