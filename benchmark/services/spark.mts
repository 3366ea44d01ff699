// A Spark Connect server of our own, on loopback. It is installed in the cache, and needs Java 17.

import { mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { pythonEnvironment } from '../support/python.mjs'
import { freePort, launch, type Server, serverFolder } from './server.mjs'

interface Options {
  /** By default two executors, each a process with one core. */
  master?: string
  settings?: Record<string, string | number>
}

const QUICK_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'

/** For small queries, on which Java would spend more time compiling than running. Never for timings. */
export const FOR_TESTS = { 'spark.driver.extraJavaOptions': QUICK_JVM, 'spark.executor.extraJavaOptions': QUICK_JVM }

/** Executors keep their files in Spark's home, so each server gets one that links to the installed one. */
function linkedHome(bin: string, folder: string): string {
  const libraries = join(bin, '..', 'lib')
  const installed = join(libraries, readdirSync(libraries)[0]!, 'site-packages', 'pyspark')
  const home = join(folder, 'home')
  mkdirSync(home)
  for (const name of ['bin', 'jars', 'python']) symlinkSync(join(installed, name), join(home, name))
  return home
}

export async function startSpark({ master = 'local-cluster[2,1,1024]', settings }: Options = {}): Promise<Server> {
  const bin = pythonEnvironment('pyspark')
  const [folder, port] = [serverFolder('spark'), await freePort()]
  const home = linkedHome(bin, folder)
  const all = {
    'spark.connect.grpc.binding.address': '127.0.0.1',
    'spark.connect.grpc.binding.port': port,
    'spark.driver.host': '127.0.0.1',
    'spark.ui.enabled': 'false',
    'spark.sql.shuffle.partitions': 4,
    'spark.sql.warehouse.dir': join(folder, 'warehouse'),
    ...settings,
  }
  const args = ['--class', 'org.apache.spark.sql.connect.service.SparkConnectServer', '--master', master]
  args.push('--driver-memory', '2g', ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`]))
  const env = {
    ...process.env,
    SPARK_HOME: home,
    SPARK_SCALA_VERSION: '2.13',
    SPARK_LOCAL_IP: '127.0.0.1',
    SPARK_LOCAL_HOSTNAME: '127.0.0.1',
    SPARK_LOCAL_DIRS: join(folder, 'scratch'),
    PYSPARK_PYTHON: join(bin, 'python'),
    AWS_EC2_METADATA_DISABLED: 'true',
  }
  const options = { folder, env, ready: /Spark Connect server started/, stopSignal: 'SIGKILL' } as const
  return { url: `sc://127.0.0.1:${port}`, stop: await launch(join(home, 'bin', 'spark-submit'), args, options) }
}

/** The server that `DUNNART_SPARK_URL` names, which others share, or else one of the caller's own. */
export async function useSpark(): Promise<Server> {
  const url = process.env.DUNNART_SPARK_URL
  return url ? { url, stop: async () => {} } : await startSpark({ settings: FOR_TESTS })
}
