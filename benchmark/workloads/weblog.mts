import type { Options } from '../options.mjs'
import { generated } from '../support/contest.mjs'
import { league } from '../support/league.mjs'
import { publish } from '../support/report.mjs'
import { hitsQuery } from '../weblog/data.mjs'
import { WEBLOG_QUERIES } from '../weblog/queries.mjs'

const ROWS_PER_SCALE = 10_000_000

export async function weblog(options: Options) {
  const rows = Math.ceil(options.scale * ROWS_PER_SCALE)
  const queries = options.chosen(WEBLOG_QUERIES, ({ name }) => name)
  const tables = await generated(options, `weblog-${rows}`, { hits: hitsQuery(rows) })
  publish(options.out, `weblog-${rows}`, [
    `## A web server's log: ${rows.toLocaleString('en')} requests`,
    ...(await league(options, [{ ...tables, queries }])),
    'The results of `slowest`, `landings` and the sorts are kept as tables, and checked by a checksum.',
  ])
}
