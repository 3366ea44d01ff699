import { DatasetProfileView, profile } from 'dunnart/profile'

import { context } from './fixtures.mjs'

export const ctx = context()

/** The profile of one column `x`, of these SQL values. */
export const profileOfValues = (values, type, options) =>
  profile(ctx.sql(`select unnest(cast([${values}] as ${type}[])) as x`), options)

/** A text column `x` with so many of each value. */
export const profileOfCounts = (counts) =>
  profile(Object.entries(counts).flatMap(([x, count]) => Array.from({ length: count }, () => ({ x }))))

export const summaries = (view) => Object.fromEntries(view.getColumns().map((it) => [it.name, it.toSummary()]))

export const viewIn = (row, field = '__whylogs_df_profile_view') => DatasetProfileView.deserialize(row[field])

/** Where `actual` differs from `expected`, numbers being allowed to by this share. */
export function differences(actual, expected, tolerance = 1e-9, path = '') {
  if (typeof expected === 'object' && expected !== null && typeof actual === 'object' && actual !== null) {
    const keys = new Set([...Object.keys(actual), ...Object.keys(expected)])
    return [...keys].flatMap((key) => differences(actual[key], expected[key], tolerance, `${path}.${key}`))
  }
  const areNumbers = typeof actual === 'number' && Number.isFinite(expected)
  const isNear = areNumbers && Math.abs(actual - expected) <= tolerance * Math.abs(expected)
  return isNear || Object.is(actual, expected) ? [] : [`${path}: ${actual}, not ${expected}`]
}

/** Asserts on only the fields of `expected`. */
export function near(t, actual, expected, tolerance = 1e-9) {
  const chosen = Object.fromEntries(Object.keys(expected).map((key) => [key, actual?.[key]]))
  t.deepEqual(differences(chosen, expected, tolerance), [])
}

/** Summaries or scores as whylogs gives them in JSON, as ours would be. Ties among frequent items go by their text. */
export function fromWhylogs(json) {
  const exact = json
    .replace(/("[^"]*ints\/m..": *)(-?\d+)/g, '$1"$2"')
    .replaceAll('"drift_category"', '"driftCategory"')
  return JSON.parse(exact, (key, value) => {
    if (/ints\/m..$/.test(key)) return Number.isSafeInteger(Number(value)) ? Number(value) : BigInt(value)
    if (key.endsWith('/frequent_strings'))
      return value.sort((a, b) => b.est - a.est || Buffer.compare(Buffer.from(a.value), Buffer.from(b.value)))
    return key !== 'value' && /^(NaN|-?Infinity)$/.test(value) ? Number(value) : value
  })
}
