import { spawnSync } from 'node:child_process'
import { dirname, join } from 'node:path'
import test from 'ava'
import { daskCluster } from 'dunnart/cluster'
import { startDask } from '../../benchmark/services/dask.mjs'
import { testCluster } from '../cluster/common.mjs'

const { url, python, stop } = await startDask()
const connect = (options: object) => daskCluster(url, { python, ...options })
const { folder } = await testCluster({ connect, generations: 1, stop })

test.serial('the driver passes the linter, the formatter and the type checker', (t) => {
  const ruff = ['--isolated', '--no-cache', '--line-length=120', '--target-version=py310']
  const checks = [
    ['ruff', 'check', ...ruff, '--select=E,F,W,I,B,UP,SIM,RUF'],
    ['ruff', 'format', ...ruff, '--diff'],
    // To follow the imports of Ray and Dask would take minutes.
    ['mypy', '--strict', '--no-site-packages', '--ignore-missing-imports', `--cache-dir=${folder}`],
  ]
  for (const [program, ...args] of checks) {
    const { status, stdout, stderr } = spawnSync(join(dirname(python), program!), [...args, 'lib/cluster/driver.py'])
    t.is(status, 0, `${stdout}${stderr}`)
  }
})
