import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { pythonEnvironment } from '../support/python.mjs'

const PREAMBLE = `
import json, sys, time, warnings
warnings.simplefilter("ignore")
import pandas as pd, pyarrow as pa, pyarrow.parquet as pq, whylogs as why
from whylogs import DatasetProfileView
`

/** Runs Python that has whylogs, and gives what it prints. `args` are in `sys.argv`. */
export async function withWhylogs(script: string, args: string[] = [], cwd?: string): Promise<string> {
  const python = join(pythonEnvironment('whylogs'), 'python')
  const env = { ...process.env, WHYLOGS_NO_ANALYTICS: '1' }
  const options = { cwd, env, maxBuffer: 2 ** 28 }
  return (await promisify(execFile)(python, ['-c', PREAMBLE + script, ...args], options)).stdout
}
