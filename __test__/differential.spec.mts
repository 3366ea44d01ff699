import test from 'ava'
import { fuzz, repro, total } from './differential/fuzz.mjs'
import { smaller } from './differential/smaller.mjs'

for (const [size, queries] of [
  ['tiny', 2400],
  ['small', 360],
  ['large', 30],
] as const) {
  test(`${queries} random queries of ${size} tables give DuckDB's answers, in every way`, async (t) => {
    const { tally, findings } = await fuzz({ size, from: 0, queries, jobs: size === 'tiny' ? 2 : 1 })
    const faults = findings.filter(({ outcome }) => outcome === 'fault')
    t.deepEqual(
      faults.map((fault) => `${repro(size, fault)}\n${fault.way}: ${fault.detail}`),
      [],
    )
    t.is(total(tally), queries)
    // Otherwise the generator would test less than it seems to.
    t.true(tally.rows! > 0.7 * queries, JSON.stringify(tally))
    t.true((tally.refused ?? 0) + (tally.lost ?? 0) <= 0.04 * queries, JSON.stringify(tally))
  })
}

test('shrinking cuts clauses, items and steps, but no sort key that picks rows', (t) => {
  const inner = 'select c1, c2 from t0 where (c1 > 0) order by c1, c2 limit 1'
  const cuts = smaller(`select abs(c1) from (${inner}) as r1`)
  t.true(cuts.includes(inner))
  t.true(cuts.includes(`select c1 from (${inner}) as r1`))
  for (const cut of [' where (c1 > 0)', ' order by c1, c2 limit 1', ', c2']) {
    t.true(cuts.includes(`select abs(c1) from (${inner.replace(cut, '')}) as r1`), cut)
  }
  t.true(cuts.every((sql) => !sql.includes('limit') || sql.includes('order by c1, c2 limit')))
})
