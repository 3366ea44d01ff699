import { spawnSync } from 'node:child_process'
import test from 'ava'

for (const [size, queries] of [
  ['tiny', 100_000],
  ['small', 12_000],
  ['large', 600],
] as const) {
  test(`${queries} more random queries of ${size} tables give DuckDB's answers`, (t) => {
    const command = ['run', 'fuzz', '--', '--size', size, '--from', '12000', '--queries', String(queries)]
    const { status, stdout } = spawnSync('npm', command, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] })
    t.is(status, 0, stdout)
  })
}
