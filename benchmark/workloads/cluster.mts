// TPC-H with our engine on the executors of Spark, beside Spark SQL on the same ones; and each runner's fixed cost.

import { fileURLToPath } from 'node:url'
import { Context } from 'dunnart'
import { daskCluster, sparkCluster } from 'dunnart/cluster'
import { connectSpark } from 'dunnart/engines'
import { type FixedCost, fixedCost } from '../cluster/fixed-cost.mjs'
import { answerOf } from '../engines/dunnart.mjs'
import type { Options } from '../options.mjs'
import { startDask } from '../services/dask.mjs'
import { withLoopbackOnly } from '../services/ray.mjs'
import { startSpark } from '../services/spark.mjs'
import { difference } from '../support/answer.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { geometricMean, time } from '../support/timing.mjs'
import { tpchData } from '../tpch/data.mjs'
import { tableFile, tpchQueries } from '../tpch/queries.mjs'

const QUERIES = [1, 6, 14, 19]
const COST_RUNS = 7

/** So that Spark too may broadcast `part`. */
const SETTINGS = { 'spark.executor.memory': '3g', 'spark.sql.autoBroadcastJoinThreshold': '64m' }

async function onSpark({ scale, variants, chosen, runs, data }: Options) {
  const folder = await tpchData(data, variants[0]!)
  const server = await startSpark({ master: 'local-cluster[2,1,3072]', settings: SETTINGS })
  const [spark, ctx] = [connectSpark(server.url), new Context()]
  const cost = await fixedCost((options) => sparkCluster(spark, options), COST_RUNS)
  const engine = sparkCluster(spark)
  for (const name of ['lineitem', 'part']) {
    const file = tableFile(folder, name)
    ctx.register(name, ctx.readParquet(file))
    const path = file.replaceAll(/['\\]/g, '\\$&')
    await spark.executeNative(`create temporary view ${name} using parquet options (path '${path}')`)
  }
  const queries = tpchQueries(scale).filter(({ number }) => QUERIES.includes(number))
  const results = []
  for (const query of chosen(queries, ({ number }) => String(number))) {
    const [ours, theirs] = [ctx.sql(query.sql), spark.nativeSql(query.sql)]
    const fault = difference(await answerOf(ours, { engine }), await answerOf(theirs), { ...query, rounded: true })
    if (fault) process.exitCode = 1
    const best = async (name: string, run: () => Promise<unknown>) =>
      Math.min(...(await time(`Query ${query.number}: ${name}`, runs, run)))
    const own = await best('Dunnart on Spark', () => ours.toArray({ engine }))
    const sql = await best('Spark SQL', () => theirs.toArray())
    results.push({ number: query.number, own, sql, here: await best('Dunnart here', () => ours.toArray()), fault })
  }
  await spark.close().then(server.stop)
  return { cost, results }
}

async function onDask(): Promise<FixedCost> {
  const { url, python, stop } = await startDask()
  return await fixedCost((options) => daskCluster(url, { python, ...options }), COST_RUNS).finally(stop)
}

async function onRay(): Promise<FixedCost> {
  const script = fileURLToPath(new URL('../cluster/ray-cost.mts', import.meta.url))
  const { status, output, errors } = await withLoopbackOnly([process.execPath, '--import=tsx', script, `${COST_RUNS}`])
  if (status !== 0) throw new Error(errors)
  return JSON.parse(output)
}

export async function cluster(options: Options) {
  const { cost, results } = await onSpark(options)
  const costs = Object.entries({ Spark: cost, Ray: await onRay(), Dask: await onDask() })
  const lines = results.map(({ number, own, sql, here, fault }) => [
    String(number),
    ...[own, sql].map(figure),
    ratio(sql / own),
    figure(here),
    fault ? '**differ**' : 'equal',
  ])
  publish(options.out, 'cluster', [
    `## TPC-H at scale ${options.scale} on two executors of Spark, with one core each`,
    `Milliseconds from the call to rows in hand, from Parquet, the best of ${options.runs} runs.`,
    table(['Query', 'Dunnart on Spark', 'Spark SQL', 'Ratio', 'Dunnart here', 'Answers'], lines),
    `The geometric mean of the ratios is ${ratio(geometricMean(results.map(({ own, sql }) => sql / own)))}.`,
    '## Fixed costs',
    'Milliseconds, with two workers and tasks that do next to nothing. The first run connects and starts Node.',
    table(
      ['Runner', 'First run', 'Later run', 'Each further task of a worker'],
      costs.map(([name, times]) => [name, ...times.map(figure)]),
    ),
  ])
}
