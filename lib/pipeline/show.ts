// Shows a pipeline without running it.

import { checkChoice, checkOptions } from '../check.js'
import { checkUpToFault } from './check/pipeline.js'
import type { Schemas } from './check/scope.js'
import type { Checked } from './checked.js'
import { asSvg, asText, toDrawing } from './draw.js'
import { toError } from './message.js'
import { parse, parseUpToFault } from './parse/steps.js'
import { Dplyr } from './print/dplyr.js'
import { toGod } from './print/god.js'
import { Pandas } from './print/pandas.js'
import { Polars } from './print/polars.js'
import { PySpark } from './print/pyspark.js'
import { toSql } from './print/sql.js'
import { checker, type CheckOptions } from './run.js'
import type { Pipeline } from './syntax.js'
import { type Described, Named } from './tables.js'

const TARGETS = {
  sql: (...args) => toSql('duckdb', ...args),
  spark: (...args) => toSql('spark', ...args),
  dplyr: (_, checked) => new Dplyr().print(checked),
  pandas: (_, checked) => new Pandas().print(checked),
  polars: (_, checked) => new Polars().print(checked),
  pyspark: (_, checked) => new PySpark().print(checked),
  god: toGod,
} satisfies Record<string, (pipeline: Pipeline, checked: Checked, schemas: Schemas) => string | Promise<string>>

export type Target = keyof typeof TARGETS

export interface ShowOptions extends CheckOptions {
  /** Stops the reading of schemas. */
  signal?: AbortSignal
}

export interface StepsOptions extends Pick<ShowOptions, 'signal'> {
  /** `'text'` by default. */
  format?: 'text' | 'svg'
}

/**
 * Checks a pipeline, and writes it in another language. Of the tables it reads only the columns.
 *
 * @example
 * ```ts
 * await showAs('shop.orders then sort [total] descending then take 5', 'spark', { 'shop.orders': { total: 'DOUBLE' } })
 * ```
 */
export async function showAs(
  text: string,
  target: Target,
  tables: Described = {},
  options: ShowOptions = {},
): Promise<string> {
  const print = TARGETS[checkChoice('the target', target, Object.keys(TARGETS) as Target[])]
  checkOptions(options, ['signal', 'onAssumption'])
  const pipeline = parse(text)
  const verdictOn = checker(pipeline, options)
  const schemas = await new Named(pipeline, tables).described(options.signal)
  try {
    return await print(pipeline, verdictOn(schemas), schemas)
  } catch (error) {
    throw toError(text, error)
  }
}

/**
 * Draws the columns that a pipeline has after each step. One that is refused is drawn as far as it checks, and then
 * comes the message.
 *
 * @example
 * ```ts
 * console.log(await showSteps('orders then summarize [n] as row_count() by [country]', { orders }))
 * ```
 */
export async function showSteps(text: string, tables: Described = {}, options: StepsOptions = {}): Promise<string> {
  checkOptions(options, ['signal', 'format'])
  const draw = checkChoice('format', options.format ?? 'text', ['text', 'svg']) === 'svg' ? asSvg : asText
  const { pipeline, fault } = parseUpToFault(text)
  const verdict = checkUpToFault(pipeline, await new Named(pipeline, tables).described(options.signal))
  return draw(toDrawing(text, { ...verdict, fault: verdict.fault ?? fault }))
}
