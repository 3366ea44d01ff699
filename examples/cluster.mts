// One report, on this machine or on a Spark cluster that can read the same TPC-H files:
//
//   npx tsx examples/cluster.mts FOLDER
//   npx tsx examples/cluster.mts FOLDER sc://localhost:15002

import { col, Context } from 'dunnart'
import { connectSpark } from 'dunnart/engines'

const [folder, sparkUrl] = process.argv.slice(2)
if (!folder) {
  console.error('Give the folder that holds orders.parquet and customer.parquet, and then the URL of Spark, if any.')
  process.exit(2)
}

// The one line that says where it runs.
const ctx = sparkUrl ? connectSpark(sparkUrl) : new Context()

const orders = ctx.readParquet(`${folder}/orders.parquet`)
const customers = ctx.readParquet(`${folder}/customer.parquet`)

const yearly = orders
  .filter(col('o_orderstatus').eq('F'))
  .join(customers, { leftOn: 'o_custkey', rightOn: 'c_custkey' })
  .withColumns({ year: col('o_orderdate').dt.year() })
  .groupBy(['year', 'c_mktsegment'])
  .agg({ revenue: col('o_totalprice').sum(), '*': 'count' })

const best = ctx.sql`
  from ${yearly}
  qualify row_number() over (partition by year order by revenue desc) = 1
  order by year`

console.log(await best.collect())
await ctx.close()
