import { execFile } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import test from 'ava'

const PROGRAM = `
  import { appendFileSync, mkdirSync } from 'node:fs'
  import { installOnce } from './benchmark/support/install.mjs'
  const [root, fate] = process.argv.slice(1)
  installOnce(root + '/tool', 'one', () => {
    mkdirSync(root + '/tool')
    appendFileSync(root + '/tool/' + fate, '')
    if (fate === 'dies') process.exit()
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000)
    appendFileSync(root + '/log', 'installed;')
  })`

test('processes that need one tool install it once, also after one that died at it', async (t) => {
  const root = mkdtempSync(join(tmpdir(), 'dunnart-install-'))
  t.teardown(() => rmSync(root, { recursive: true }))
  const run = (fate) =>
    promisify(execFile)(process.execPath, ['--import=tsx', '--input-type=module', '-e', PROGRAM, root, fate])
  await run('dies')
  await Promise.all([run('lives'), run('lives'), run('lives')])
  t.is(readFileSync(join(root, 'log'), 'utf8'), 'installed;')
  t.deepEqual(readdirSync(join(root, 'tool')).toSorted(), ['installed', 'lives'])
})
