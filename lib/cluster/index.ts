// `dunnart/cluster`: our own engine, on the workers of Spark, Ray or Dask.

import { isPlainObject } from '../check.js'
import { RemoteContext } from '../engines/context.js'
import { SparkEngine } from '../engines/spark/engine.js'
import { invalid } from '../error.js'
import { Cluster } from './cluster.js'
import type { ClusterOptions } from './options.js'
import { type PythonCluster, PythonRunner } from './python.js'
import { SparkCluster } from './spark.js'
import { SparkRunner } from './spark-runner.js'

export { Cluster }
export type { ClusterOptions, FragmentOptions } from './options.js'
export type { Runner, TaskSet } from './runner.js'
export { runTask } from './worker.js'

export interface PythonClusterOptions extends ClusterOptions {
  /** The Python on this machine that has the cluster's library, in the cluster's version: `python3` by default. */
  python?: string
}

/**
 * The executors of a Spark Connect server: by its URL, or through a context of `connectSpark`, which stays yours.
 *
 * @example
 * ```ts
 * await using engine = sparkCluster('sc://localhost:15002')
 * await profile('s3://shop/sales', { engine, partition: { by: 'shop' } })
 * ```
 */
export function sparkCluster(spark: RemoteContext | string, options: ClusterOptions = {}): Cluster {
  const context = typeof spark === 'string' ? new RemoteContext(new SparkEngine(spark, {})) : spark
  if (!(context?.engine instanceof SparkEngine))
    throw invalid('Spark', 'a URL or a context of connectSpark', typeof spark)
  const close = context === spark ? undefined : () => context.close()
  return new SparkCluster(context, new SparkRunner(context.engine, close), options)
}

/** The workers of Ray, at an address that `ray.init` takes. The first run connects. */
export function rayCluster(address: string, options: PythonClusterOptions = {}): Cluster {
  return throughPython('Ray', address, options)
}

/** The workers of the Dask scheduler at `address`. The first run connects. */
export function daskCluster(address: string, options: PythonClusterOptions = {}): Cluster {
  return throughPython('Dask', address, options)
}

function throughPython(name: PythonCluster, address: string, options: PythonClusterOptions): Cluster {
  if (!isPlainObject(options as unknown)) throw invalid('options', 'a plain object', options)
  const { python, ...others } = options
  return new Cluster(new PythonRunner(name, address, python), others)
}
