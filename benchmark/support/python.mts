import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { CACHE } from './cache.mjs'
import { installOnce } from './install.mjs'

const VERSIONS = {
  'cargo-zigbuild': '0.24.0',
  'deephaven-server': '42.7',
  distributed: '2026.8.0',
  'duckdb-cli': '2.0.1',
  pandas: '3.1.2',
  polars: '2.2.0',
  pyarrow: '27.0.0',
  pyspark: '4.3.0',
  'tpcgen-cli': '4.0.0',
  whylogs: '1.6.4',
}

/** What a package needs beside it, but does not pin by itself. */
const COMPANIONS: Partial<Record<keyof typeof VERSIONS, string[]>> = {
  'cargo-zigbuild': ['ziglang==0.17.0'],
  // With these it is also where the driver of clusters is checked.
  distributed: ['dask==2026.8.0', 'ray==2.60.0', 'pyarrow==27.0.0', 'mypy==2.5.0', 'ruff==0.17.8'],
  // With these it is also where PySpark's client for Spark Connect runs.
  pandas: ['pyspark-client==4.2.0', 'pyarrow==27.0.0'],
  // Its executors need these for functions of Arrow batches.
  pyspark: ['pyarrow==27.0.0', 'pandas==3.1.2'],
  whylogs: ['whylogs[fugue,viz]', 'numpy==1.26.4', 'pandas==2.1.4', 'pyarrow==17.0.0', 'scipy'],
}

/** Installs a pinned package in a cached environment of its own, and gives that environment's `bin` folder. */
export function pythonEnvironment(name: keyof typeof VERSIONS): string {
  const folder = join(CACHE, 'python', `${name}-${VERSIONS[name]}`)
  const [bin, companions] = [join(folder, 'bin'), COMPANIONS[name] ?? []]
  installOnce(folder, companions.join(' '), () => {
    console.error(`Installing ${name} ${VERSIONS[name]} in ${folder}`)
    execFileSync('python3', ['-m', 'venv', folder], { stdio: 'inherit' })
    const install = ['install', '--quiet', '--disable-pip-version-check', `${name}==${VERSIONS[name]}`]
    execFileSync(join(bin, 'pip'), [...install, ...companions], { stdio: 'inherit' })
  })
  return bin
}
