import { groupTable, joinTables } from '../h2o/data.mjs'
import { GROUP_QUERIES, JOIN_QUERIES } from '../h2o/queries.mjs'
import type { Options } from '../options.mjs'
import { generated } from '../support/contest.mjs'
import { league } from '../support/league.mjs'
import { publish } from '../support/report.mjs'

const ROWS_PER_SCALE = 10_000_000

export async function h2o(options: Options) {
  const { scale, groups, nulls, sorted } = options
  const rows = Math.ceil(scale * ROWS_PER_SCALE)
  const chosen = options.chosen([...GROUP_QUERIES, ...JOIN_QUERIES], ({ name }) => name)
  const variant = `${nulls > 0 ? `-nulls${nulls}` : ''}${sorted ? '-sorted' : ''}`
  const sets = [
    [`h2o-groups-${rows}-${groups}${variant}`, { facts: groupTable(rows, options) }, GROUP_QUERIES],
    [`h2o-joins-${rows}${variant}`, joinTables(rows, options), JOIN_QUERIES],
  ] as const
  const heats = []
  for (const [name, tables, all] of sets) {
    const queries = all.filter((query) => chosen.includes(query))
    if (queries.length > 0) heats.push({ ...(await generated(options, name, tables)), queries })
  }
  publish(options.out, `h2o-${rows}-${groups}${variant}`, [
    `## H2O: ${rows.toLocaleString('en')} rows, ${groups} groups, ${nulls}% nulls, ${sorted ? 'sorted' : 'unsorted'}`,
    ...(await league(options, heats)),
    'Each result is kept as a table, and checked by a checksum.',
  ])
}
