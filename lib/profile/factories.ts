// The usual constraints. Each takes its column first, and bounds are inclusive unless it says otherwise.

import { checkChoice, checkFraction, checkInteger, checkOptions, checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'
import type { ColumnProfileView } from './column.js'
import { MetricConstraint } from './constraint.js'
import { type MetricName, type Metrics, VALUE_TYPES, type ValueType } from './metrics.js'

export interface DistributionOptions {
  /** By default a column that is absent or has no numbers passes. If false, the first is an error and the second fails. */
  skipMissing?: boolean
}

type Test<Name extends MetricName> = (metric: Metrics[Name], column: ColumnProfileView) => boolean

function on<Name extends MetricName>(metric: Name, column: string, claim: string, condition: Test<Name>) {
  return new MetricConstraint({ name: `${column} ${claim}`, column, metric, condition })
}

function onNumbers(column: string, claim: string, options: DistributionOptions, test: Test<'distribution'>) {
  checkOptions(options, ['skipMissing'])
  const { skipMissing = true } = options
  const condition: Test<'distribution'> = (numbers, view) => (numbers.n === 0 ? skipMissing : test(numbers, view))
  return new MetricConstraint({ name: `${column} ${claim}`, column, metric: 'distribution', condition, skipMissing })
}

function bound(value: number): number {
  if (typeof value !== 'number' || Number.isNaN(value)) throw invalid('a bound', 'a number', value)
  return value
}

const between = (lower: number, upper: number) => `between ${bound(lower)} and ${bound(upper)}`
const isWithin = (value: number, lower: number, upper: number) => lower <= value && value <= upper

/** Every value exceeds `number`. */
export function greaterThanNumber(column: string, number: number, options: DistributionOptions = {}) {
  return onNumbers(column, `is greater than ${bound(number)}`, options, ({ min }) => min > number)
}

/** Every value is less than `number`. */
export function smallerThanNumber(column: string, number: number, options: DistributionOptions = {}) {
  return onNumbers(column, `is smaller than ${bound(number)}`, options, ({ max }) => max < number)
}

export function isNonNegative(column: string, options: DistributionOptions = {}) {
  return onNumbers(column, 'is not negative', options, ({ min }) => min >= 0)
}

export function isInRange(column: string, lower: number, upper: number, options: DistributionOptions = {}) {
  return onNumbers(column, `is ${between(lower, upper)}`, options, ({ min, max }) => lower <= min && max <= upper)
}

export function meanBetweenRange(column: string, lower: number, upper: number, options: DistributionOptions = {}) {
  return onNumbers(column, `has a mean ${between(lower, upper)}`, options, ({ mean }) => isWithin(mean, lower, upper))
}

export function stddevBetweenRange(column: string, lower: number, upper: number, options: DistributionOptions = {}) {
  const claim = `has a standard deviation ${between(lower, upper)}`
  return onNumbers(column, claim, options, ({ stddev }) => isWithin(stddev, lower, upper))
}

export function quantileBetweenRange(
  column: string,
  quantile: number,
  lower: number,
  upper: number,
  options: DistributionOptions = {},
) {
  const claim = `has its ${checkFraction('the quantile', quantile)} quantile ${between(lower, upper)}`
  return onNumbers(column, claim, options, (_, view) => isWithin(view.quantile(quantile)!, lower, upper))
}

/** By the estimate, rounded to a whole number. */
export function distinctNumberInRange(column: string, lower: number, upper: number) {
  const claim = `has ${between(lower, upper)} distinct values`
  return on('cardinality', column, claim, ({ est }) => isWithin(Math.round(est), lower, upper))
}

/** The values that are not missing are as many as the distinct ones, within `deviations` of their estimate. */
export function columnIsProbablyUnique(column: string, deviations = 3) {
  checkInteger('the deviations', deviations, 1, 3)
  return on('cardinality', column, 'is probably unique', (_, view) => {
    const counts = view.getMetric('counts')
    return counts !== undefined && isWithin(counts.n - counts.null, ...view.distinctBounds(deviations)!)
  })
}

export function noMissingValues(column: string) {
  return on('counts', column, 'has no missing values', (counts) => counts.null === 0)
}

/** Fewer than `number` values are missing. */
export function nullValuesBelowNumber(column: string, number: number) {
  return on('counts', column, `has fewer than ${bound(number)} missing values`, (counts) => counts.null < number)
}

/** It has at least `number` rows. Most other constraints hold of no rows at all. */
export function countAboveNumber(column: string, number: number) {
  return on('counts', column, `has at least ${bound(number)} rows`, ({ n }) => n >= number)
}

/** It has at most `number` rows. */
export function countBelowNumber(column: string, number: number) {
  return on('counts', column, `has at most ${bound(number)} rows`, ({ n }) => n <= number)
}

/** At most this `fraction` of its values, from 0 to 1, is missing. */
export function nullPercentageBelowNumber(column: string, fraction: number) {
  const claim = `has a share of at most ${checkFraction('the share of missing values', fraction)} missing`
  return on('counts', column, claim, (counts) => counts.n === 0 || counts.null / counts.n <= fraction)
}

function onItems(column: string, which: string, most: number, allowed: Iterable<string>) {
  if (typeof allowed !== 'object' || !allowed?.[Symbol.iterator]) throw invalid('the set', 'an array or a Set', allowed)
  const set = new Set(Array.from(allowed, (item) => checkText('an item', item)))
  const shown = [...set].slice(0, 10).map((item) => JSON.stringify(item))
  const claim = `has ${which} among ${shown.join(', ')}${set.size > shown.length ? ', ...' : ''}`
  return on('frequent_items', column, claim, (items) =>
    items.frequent_strings.slice(0, most).every(({ value }) => set.has(value)),
  )
}

/** Items are text, as the profile lists them: `'4'`, `'1.500000'`, `'True'`. */
export function frequentStringsInReferenceSet(column: string, allowed: Iterable<string>) {
  return onItems(column, 'all its frequent items', Infinity, allowed)
}

export function nMostCommonItemsInSet(column: string, count: number, allowed: Iterable<string>) {
  return onItems(column, `its ${checkInteger('the count', count, 1)} most common items`, count, allowed)
}

function typeList(types: readonly ValueType[]): ValueType[] {
  if (!Array.isArray(types)) throw invalid('the types', 'an array', types)
  return types.map((type) => checkChoice('a type', type, VALUE_TYPES))
}

/** It has values of each of these types. */
export function columnHasNonZeroTypes(column: string, types: readonly ValueType[]) {
  const list = typeList(types)
  return on('types', column, `has ${list.join(' and ')} values`, (counts) => list.every((type) => counts[type] > 0))
}

/** It has values of none of these types. */
export function columnHasZeroCountTypes(column: string, types: readonly ValueType[]) {
  const list = typeList(types)
  return on('types', column, `has no ${list.join(' or ')} values`, (counts) => list.every((type) => !counts[type]))
}

/** It has values of the type, and of no other. */
const isNullable = (wanted: ValueType) => (column: string) =>
  on('types', column, `is ${wanted} or null`, (counts) =>
    VALUE_TYPES.every((type) => counts[type] > 0 === (type === wanted)),
  )

export const columnIsNullableIntegral = isNullable('integral')
export const columnIsNullableFractional = isNullable('fractional')
export const columnIsNullableBoolean = isNullable('boolean')
export const columnIsNullableString = isNullable('string')
export const columnIsNullableObject = isNullable('object')

function onCondition(column: string, name: string, claim: string, test: (matches: number, total: number) => boolean) {
  checkText('the name of a condition', name)
  return on('condition_count', column, claim, (counts) => {
    if (name !== 'total' && Object.hasOwn(counts, name)) return test(counts[name]!, counts.total)
    throw new QueryError('INVALID_ARGUMENT', `the column "${column}" was not profiled with a condition "${name}"`)
  })
}

/** Every value meets a condition of the profile's `schema`. */
export function conditionMeets(column: string, condition: string) {
  return onCondition(column, condition, `always meets ${condition}`, (matches, total) => matches === total)
}

export function conditionNeverMeets(column: string, condition: string) {
  return onCondition(column, condition, `never meets ${condition}`, (matches) => matches === 0)
}

/** At most `number` values meet it. */
export function conditionCountBelow(column: string, condition: string, number: number) {
  const claim = `meets ${condition} at most ${bound(number)} times`
  return onCondition(column, condition, claim, (matches) => matches <= number)
}
