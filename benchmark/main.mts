import { type Options, parseOptions, USAGE, UsageError } from './options.mjs'
import { asOf } from './workloads/as-of.mjs'
import { cluster } from './workloads/cluster.mjs'
import { corners } from './workloads/corners.mjs'
import { csv } from './workloads/csv.mjs'
import { json } from './workloads/json.mjs'
import { dialects } from './workloads/dialects.mjs'
import { engines } from './workloads/engines.mjs'
import { explode } from './workloads/explode.mjs'
import { api } from './workloads/api.mjs'
import { functions } from './workloads/functions.mjs'
import { guest } from './workloads/guest.mjs'
import { h2o } from './workloads/h2o.mjs'
import { kafka } from './workloads/kafka.mjs'
import { latency } from './workloads/latency.mjs'
import { live } from './workloads/live.mjs'
import { memory } from './workloads/memory.mjs'
import { profiles } from './workloads/profile.mjs'
import { pipelines } from './workloads/pipelines.mjs'
import { rows } from './workloads/rows.mjs'
import { s3 } from './workloads/s3.mjs'
import { scaling } from './workloads/scaling.mjs'
import { spill } from './workloads/spill.mjs'
import { tpcds } from './workloads/tpcds.mjs'
import { tpch } from './workloads/tpch.mjs'
import { types } from './workloads/types.mjs'
import { weblog } from './workloads/weblog.mjs'
import { windows } from './workloads/windows.mjs'
import { write } from './workloads/write.mjs'

const WORKLOADS = new Map(
  Object.entries({
    corners,
    tpch,
    tpcds,
    h2o,
    weblog,
    functions,
    memory,
    spill,
    scaling,
    latency,
    rows,
    guest,
    api,
    types,
    csv,
    s3,
    json,
    write,
    explode,
    'as-of': asOf,
    windows,
    pipelines,
    engines,
    dialects,
    profile: profiles,
    cluster,
    kafka,
    live,
  }),
)

function parseCommand(words: string[]): [(options: Options) => Promise<void>, Options] {
  if (words.includes('--help')) {
    console.log(USAGE)
    process.exit(0)
  }
  const [name, ...args] = words[0]?.startsWith('-') === false ? words : ['corners', ...words]
  try {
    const workload = WORKLOADS.get(name!)
    if (!workload) throw new Error(`There is no workload "${name}".`)
    return [workload, parseOptions(args)]
  } catch (error) {
    return showUsage(error as Error)
  }
}

function showUsage({ message }: Error): never {
  console.error(`${message}\n\n${USAGE}`)
  process.exit(2)
}

const [workload, options] = parseCommand(process.argv.slice(2))
await workload(options).catch((error) => (error instanceof UsageError ? showUsage(error) : Promise.reject(error)))
