import type { ExecutionContext } from 'ava'
import type { DataStream, Table } from 'dunnart'
import type { Cluster } from 'dunnart/cluster'
import { DatasetProfileView } from 'dunnart/profile'
import { answerOf } from '../../benchmark/engines/dunnart.mjs'
import { difference, type Rules } from '../../benchmark/support/answer.mjs'
import { differences } from '../support/profiles.mjs'

export async function assertAsHere(t: ExecutionContext, stream: DataStream, engine: Cluster, rules?: Rules) {
  const [there, here] = [await answerOf(stream, { engine }), await answerOf(stream)]
  t.deepEqual(there.columns, here.columns)
  t.is(difference(there, here, rules), undefined)
}

/** Counters and moments must be the same. Distinct values and quantiles may differ by their sketches' error. */
export function assertSameProfile(t: ExecutionContext, actual: DatasetProfileView, expected: DatasetProfileView) {
  const figures = (view: DatasetProfileView, pattern: RegExp) =>
    view.getColumns().map((column) => {
      const chosen = Object.entries(column.toSummary()).filter(([path]) => pattern.test(path))
      return Object.fromEntries([['name', column.name], ...chosen])
    })
  const differ = (pattern: RegExp, by: number) => differences(figures(actual, pattern), figures(expected, pattern), by)
  t.deepEqual(differ(/^(counts|types|ints)\/|^distribution\/(n|min|max|mean|stddev)$/, 1e-9), [])
  t.deepEqual(differ(/^cardinality\/est$/, 0.06), [])
  // The error of a quantile is one of rank.
  for (const column of expected.getColumns().filter((it) => Number.isFinite(it.quantile(0.5)))) {
    const median = actual.getColumn(column.name)!.quantile(0.5)!
    t.true(column.quantile(0.48)! <= median && median <= column.quantile(0.52)!, column.name)
  }
}

/** The last column holds the profiles, and the others their keys. */
export function assertSameProfiles(t: ExecutionContext, actual: Table, expected: Table) {
  const byKey = (table: Table) => {
    const rows = table.toArray().map(Object.values)
    return new Map(rows.map((row) => [JSON.stringify(row.slice(0, -1)), DatasetProfileView.deserialize(row.at(-1))]))
  }
  t.deepEqual([actual.schema, actual.numRows], [expected.schema, expected.numRows])
  const found = byKey(actual)
  for (const [key, view] of byKey(expected)) assertSameProfile(t, found.get(key)!, view)
}

/** Of 6,000 rows: with nulls, ties, lists, and keys that some fragments lack. */
export const SALES = `select i as id, nullif(i * 7 % 11, 3)::int as shop, 'kind ' || i // 1500 as kind,
    (i * 37 % 1000 / 4)::decimal(9, 2) as price, sqrt(i) as score, date '2024-01-01' + (i // 20)::int as day,
    case when i % 5 > 0 then [i % 3, i % 4] end as tags, {a: i % 9, b: 'b' || i % 2} as pair
  from range(6000) t(i)`

export const SHOPS = `select i::int as shop, 'town ' || i % 4 as town, date '2024-01-01' + (i * 25)::int as opened
  from range(1, 13) t(i)`
