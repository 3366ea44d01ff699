import { execFileSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CACHE } from './cache.mjs'

const VERSIONS = {
  'deephaven-server': '42.7',
  pandas: '3.1.2',
  polars: '2.2.0',
  pyarrow: '27.0.0',
  pyspark: '4.3.0',
  'tpcgen-cli': '4.0.0',
  whylogs: '1.6.4',
}

/** What a package needs beside it, but does not pin by itself. */
const COMPANIONS: Partial<Record<keyof typeof VERSIONS, string[]>> = {
  // With these it is also where PySpark's client for Spark Connect runs.
  pandas: ['pyspark-client==4.2.0', 'pyarrow==27.0.0'],
  whylogs: ['whylogs[fugue,viz]', 'numpy==1.26.4', 'pandas==2.1.4', 'pyarrow==17.0.0', 'scipy'],
}

/** Installs a pinned package in a cached environment of its own, and gives that environment's `bin` folder. */
export function pythonEnvironment(name: keyof typeof VERSIONS): string {
  const folder = join(CACHE, 'python', `${name}-${VERSIONS[name]}`)
  const bin = join(folder, 'bin')
  // An environment cannot be moved into place once whole, so a mark says that it is.
  const mark = join(folder, 'installed')
  if (!existsSync(mark)) {
    console.error(`Installing ${name} ${VERSIONS[name]} in ${folder}`)
    execFileSync('python3', ['-m', 'venv', '--clear', folder], { stdio: 'inherit' })
    const install = ['install', '--quiet', '--disable-pip-version-check', `${name}==${VERSIONS[name]}`]
    execFileSync(join(bin, 'pip'), [...install, ...(COMPANIONS[name] ?? [])], { stdio: 'inherit' })
    writeFileSync(mark, '')
  }
  return bin
}
