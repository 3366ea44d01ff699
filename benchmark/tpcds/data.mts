import { execFileSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { cachedFolder } from '../support/cache.mjs'
import type { Tables } from '../support/contest.mjs'
import { pythonEnvironment } from '../support/python.mjs'

/** The TPC-DS tables as Parquet in a folder under `root`, written by tpcgen-cli if they are not there. */
export async function tpcdsData(root: string, scale: number): Promise<Tables> {
  const folder = await cachedFolder(join(root, `tpcds-sf${scale}`), async (draft) => {
    const options = [`--scale-factor=${scale}`, `--output-dir=${draft}`, '--quiet']
    execFileSync(join(pythonEnvironment('tpcgen-cli'), 'tpcgen-cli'), ['tpcds', 'parquet', ...options])
  })
  return { folder, tables: readdirSync(folder).map((file) => basename(file, '.parquet')) }
}
