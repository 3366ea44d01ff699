// The call of the aggregate `profile`. crates/profile/src/options.rs defines its options, and checks their values.

import { types } from 'node:util'

import { nameList, type Some } from '../arguments.js'
import { checkEntries, checkOptions } from '../check.js'
import { invalid } from '../error.js'
import { apply, col, Expr } from '../expr/expr.js'
import { struct } from '../expr/functions.js'
import { definitionNode } from '../stream/definitions.js'
import type { MetricName, ValueType } from './metrics.js'

/** An expression, which may read any column, or a function of the column's value. A missing value is not tested. */
export type Condition = Expr | ((value: any) => boolean)

type Chosen = readonly Exclude<MetricName, 'condition_count'>[]

/** Which metrics each column gets, and how large their sketches are. */
export interface ProfileSchema {
  /** The metrics of these columns, besides `counts` and `types`. */
  columns?: Readonly<Record<string, Chosen>>
  /** Likewise, of the other columns of these types. */
  types?: Readonly<Partial<Record<ValueType, Chosen>>>
  /** By column and then by name, the conditions whose matches are counted. */
  conditions?: Readonly<Record<string, Readonly<Record<string, Condition>>>>
  /** Gives text the metric `unicode_range`: how many characters of each range a string has. */
  trackUnicodeRanges?: boolean
  /** The first and last code point of each range, in place of the usual ones. */
  unicodeRanges?: Readonly<Record<string, readonly [number, number]>>
  /** Quantiles are exact up to 1,024 values, or if this is false up to 256. */
  largeKllK?: boolean
  /** Distinct values are counted in two to this many registers: 12 by default. */
  hllLgK?: number
  /** Frequent items are exact up to three quarters of two to this: 10 by default. */
  fiLgMaxK?: number
  /** Leaves out frequent items, where they were not chosen by name. */
  fiDisabled?: boolean
}

export interface ProfileSettings {
  schema?: ProfileSchema
  /** The time that the data stands for. By default, now. */
  datasetTimestamp?: Date
  /** By default, now. */
  creationTimestamp?: Date
  metadata?: Readonly<Record<string, string>>
}

export const SETTINGS = ['schema', 'datasetTimestamp', 'creationTimestamp', 'metadata']

const SKETCHES = ['largeKllK', 'hllLgK', 'fiLgMaxK', 'fiDisabled']
const SCHEMA = ['columns', 'types', 'conditions', 'trackUnicodeRanges', 'unicodeRanges', ...SKETCHES]

function millis(what: string, time: Date | undefined): number | undefined {
  if (time === undefined || (types.isDate(time) && time.getTime() >= 0)) return time?.getTime()
  throw invalid(what, 'a valid Date from 1970 on', time)
}

function conditionOf(column: string, name: string, condition: Condition): Expr {
  if (condition instanceof Expr) return condition
  if (typeof condition !== 'function') throw invalid(`the condition "${name}"`, 'an Expr or a function', condition)
  const perRow = (row: Record<string, unknown>) => row[column] !== null && condition(row[column])
  return new Expr(definitionNode(name, { returns: 'BOOLEAN', perRow }, [col(column).node], {}).fields)
}

/**
 * The aggregate that gives the bytes of a profile of these columns.
 *
 * @example
 * ```ts
 * sales.groupBy('shop').agg({ total: col('price').sum(), profile: profileOf(['price', 'buyer']) })
 * ```
 */
export function profileOf<Name extends string>(
  columns: Some<Name>,
  settings: ProfileSettings = {},
): Expr<Uint8Array, Name> {
  checkOptions(settings, SETTINGS)
  const { schema = {}, metadata = {} } = settings
  checkOptions(schema, SCHEMA)
  const names = [...new Set(nameList('the columns to profile', columns))]

  // A field of the row is named as its column, unless another has that name in any case.
  const fields = new Map<string, [string, Expr]>()
  function addField(name: string, value: Expr): string {
    let field = name
    while (fields.has(field.toLowerCase())) field += `?${fields.size}`
    fields.set(field.toLowerCase(), [field, value])
    return field
  }
  const renamed = names.map((name) => [addField(name, col(name)), name]).filter(([field, name]) => field !== name)
  const conditions = checkEntries('the conditions', schema.conditions ?? {}).map(([column, own]) => {
    const named = checkEntries(`the conditions of "${column}"`, own)
    const placed = named.map(([name, condition]) => [name, addField('?', conditionOf(column, name, condition))])
    return [column, Object.fromEntries(placed)]
  })
  const options = {
    ...schema,
    names: Object.fromEntries(renamed),
    conditions: Object.fromEntries(conditions),
    metadata: Object.fromEntries(checkEntries('the metadata', metadata)),
    datasetTimestamp: millis('datasetTimestamp', settings.datasetTimestamp),
    creationTimestamp: millis('creationTimestamp', settings.creationTimestamp),
  }
  return apply('profile', struct(Object.fromEntries(fields.values())), JSON.stringify(options))
}
