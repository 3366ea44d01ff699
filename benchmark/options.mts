import { availableParallelism } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { INTERFACES } from './corners/feature.mjs'
import { CACHE } from './support/cache.mjs'
import { CODECS, type Variant, WRITERS } from './tpch/data.mjs'
import { tpchQueries } from './tpch/queries.mjs'

export const USAGE = `Usage: npm run bench -- [WORKLOAD] [options]

Workloads
  corners   the default: each feature through each interface beside the fastest peer, worst ratio first
  tpch      the 22 queries beside the peers, with load time and memory
  tpcds     the 99 queries in memory beside DuckDB, worst ratio first
  h2o       the group-by and join questions of the H2O benchmark: 10 million rows at scale 1
  weblog    everyday questions of a web server's log: 10 million rows at scale 1
  functions every function and aggregate beside DuckDB's, worst first: 10 million rows at scale 1
  memory    peak memory of each Parquet query beside DuckDB's
  spill     time and peak memory beside DuckDB under a limit of 100 MB at scale 1
  scaling   each query on one thread and on --threads, with its serial share
  latency   a trivial query, and the time to import the package
  api       queries 1, 3, 6 and 12 written with stream methods, beside their SQL
  types     the time that the compiler takes over a long chain of stream methods
  rows      a million rows at scale 1, to objects and from objects
  guest     stalls of the event loop, delays beside heavy queries, and aborts
  csv       scans of lineitem.csv, TPC-H from .tbl files, and many, wide and tiny files
  json      scans of lineitem as NDJSON and as an array, of nested events, and of many, wide and tiny files
  s3        query 6 from MinIO, with 30 ms added to each request and without
  write     lineitem from memory to Parquet, CSV, JSON and Arrow, beside Polars and DuckDB
  explode   lists of structs, exploded and filtered: 5 million orders at scale 1
  as-of     an as-of join of 5 million rows a side at scale 1
  live      live tables beside Deephaven, and the cost of a small cycle: 5 million rows at scale 1
  profile   profiles of lineitem, of a wide table of text, and by 10,000 keys at scale 1, beside whylogs
  engines   rows of DuckDB and PostgreSQL as objects, beside their own drivers: a million at scale 1
  dialects  TPC-H on Spark as we write it, beside its original text
  cluster   queries 1, 6, 14 and 19 on Spark's executors beside Spark SQL, and the fixed costs of Spark, Ray and Dask
  windows   shift, windows of time, patterns and over(): 5 million rows at scale 1
  pipelines the time to parse and check a pipeline of 20 steps
  kafka     JSON and Avro messages into a live table, beside the bare client: a million at scale 1

Options (lists are separated by commas)
  --scale N        scale factor                             1
  --against LIST   duckdb, polars, spark                    duckdb
  --source LIST    memory, parquet                          both
  --writer LIST    who writes the Parquet: duckdb, tpcgen   duckdb
  --codec LIST     snappy, zstd, uncompressed               snappy
  --shuffled       shuffle rows, spread keys over 2^40
  --threads N      for every engine                         all cores
  --queries LIST   by the names in the report               all
  --rows LIST      corners: the sizes of its tables         1000,10000000
  --through LIST   corners: api, sql, pipeline, command     all
  --groups N       h2o: the values of a coarse key          100
  --nulls N        h2o: the percentage of nulls             0
  --sorted         h2o: rows in the order of their keys
  --runs N         timed runs after one warm-up; best wins  2 from scale 10, else 5
  --data DIR       where generated tables are kept          ${join(CACHE, 'data')}
  --out DIR        where reports and charts are saved       benchmark/results`

export class UsageError extends Error {}

export type Options = ReturnType<typeof parseOptions>

export function parseOptions(args: string[]) {
  const text = { type: 'string' } as const
  const { values } = parseArgs({
    args,
    options: {
      scale: { ...text, default: '1' },
      against: { ...text, default: 'duckdb' },
      source: { ...text, default: 'memory,parquet' },
      writer: { ...text, default: 'duckdb' },
      codec: { ...text, default: 'snappy' },
      shuffled: { type: 'boolean', default: false },
      threads: { ...text, default: String(availableParallelism()) },
      queries: text,
      rows: { ...text, default: '1000,10000000' },
      through: { ...text, default: INTERFACES.join() },
      groups: { ...text, default: '100' },
      nulls: { ...text, default: '0' },
      sorted: { type: 'boolean', default: false },
      runs: text,
      data: { ...text, default: join(CACHE, 'data') },
      out: { ...text, default: 'benchmark/results' },
    },
  })
  const scale = Number(values.scale)
  if (!(scale > 0 && Number.isFinite(scale))) throw new Error(`--scale takes a positive number, not "${values.scale}"`)
  const nulls = Number(values.nulls)
  if (!(nulls >= 0 && nulls <= 100)) throw new Error(`--nulls takes a percentage, not "${values.nulls}"`)
  /** Those of a workload's queries that `--queries` names. */
  function chosen<T>(all: T[], nameOf: (query: T) => string): T[] {
    if (values.queries === undefined) return all
    const names = choices('queries', values.queries, all.map(nameOf))
    return all.filter((query) => names.includes(nameOf(query)))
  }
  const writers = choices('writer', values.writer, WRITERS)
  const codecs = choices('codec', values.codec, CODECS)
  const { shuffled } = values
  if (shuffled && writers.includes('tpcgen')) throw new Error('--shuffled works only with --writer duckdb')
  return {
    scale,
    variants: writers.flatMap((writer) => codecs.map((codec): Variant => ({ scale, writer, codec, shuffled }))),
    against: choices('against', values.against, ['duckdb', 'polars', 'spark'] as const),
    sources: choices('source', values.source, ['memory', 'parquet'] as const),
    chosen,
    /** Those of TPC-H. Other workloads have other names, so these are checked only when asked for. */
    get queries() {
      return chosen(tpchQueries(scale), ({ number }) => String(number))
    },
    rows: values.rows.split(',').map((rows) => count('rows', rows)),
    interfaces: choices('through', values.through, INTERFACES),
    groups: count('groups', values.groups),
    nulls,
    sorted: values.sorted,
    threads: count('threads', values.threads),
    runs: count('runs', values.runs ?? (scale >= 10 ? '2' : '5')),
    data: resolve(values.data),
    out: values.out,
  }
}

function choices<T extends string>(option: string, list: string, allowed: readonly T[]): T[] {
  const chosen = list.split(',') as T[]
  const unknown = chosen.find((item) => !allowed.includes(item))
  if (unknown !== undefined) throw new UsageError(`--${option} takes any of ${allowed.join(', ')}, not "${unknown}"`)
  return [...new Set(chosen)]
}

function count(option: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${option} takes a positive integer, not "${text}"`)
  return Number(text)
}
