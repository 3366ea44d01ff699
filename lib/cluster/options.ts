import { checkInteger, checkOptions, checkText } from '../check.js'
import { sessionOptions } from '../options.js'
import { checkS3Options, type S3Options } from '../storage/s3-client.js'

/** What `engineConf` of a profile can set too. */
export interface FragmentOptions {
  /** Into how many fragments, at most, the rows are dealt. By default one for each 8 million, from 4 to 1,024. */
  fragments?: number
  /** The most rows that each worker may be given whole, as the other side of a join: 25 million by default. */
  broadcastRows?: number
  /** Of each task: one by default. On Spark, set `spark.task.cpus` to match. */
  threads?: number
  /** Of each task. By default, the same share of the machine's memory as it has of its cores. */
  memoryLimit?: number | string
}

export interface ClusterOptions extends FragmentOptions {
  /** Node on the workers: by default `node`, on their `PATH`. */
  node?: string
  /** The folder of this package on the workers. By default the same as here, or else wherever Node finds it. */
  package?: string
  /**
   * How workers reach S3, and how paths that are given to `profile` are read. By default workers get the settings and
   * credentials of the stream's context.
   */
  s3?: S3Options
}

export const FRAGMENT_OPTIONS = ['fragments', 'broadcastRows', 'threads', 'memoryLimit']

const MOST_FRAGMENTS = 2 ** 31

export function checkClusterOptions(options: ClusterOptions): ClusterOptions {
  checkOptions(options, [...FRAGMENT_OPTIONS, 'node', 'package', 's3'])
  const { fragments, broadcastRows, threads, memoryLimit, s3 } = options
  if (fragments !== undefined) checkInteger('fragments', fragments, 1, MOST_FRAGMENTS)
  if (broadcastRows !== undefined) checkInteger('broadcastRows', broadcastRows, 0)
  for (const name of ['node', 'package'] as const) if (options[name] !== undefined) checkText(name, options[name])
  sessionOptions({ threads, memoryLimit })
  checkS3Options(s3)
  return { ...options }
}
