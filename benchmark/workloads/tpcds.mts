import type { Options } from '../options.mjs'
import { league } from '../support/league.mjs'
import { publish } from '../support/report.mjs'
import { tpcdsData } from '../tpcds/data.mjs'
import { tpcdsQueries } from '../tpcds/queries.mjs'

export async function tpcds(options: Options) {
  const { scale, data, out } = options
  const queries = options.chosen(await tpcdsQueries(), ({ name }) => name)
  publish(out, `tpcds-sf${scale}`, [
    `## TPC-DS at scale ${scale}`,
    ...(await league(options, [{ ...(await tpcdsData(data, scale)), queries }])),
    'Derived from TPC-DS; not audited.',
  ])
}
