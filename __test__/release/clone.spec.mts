import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import test from 'ava'
import { scratchFolder } from '../oracle/settings.mjs'

const run = promisify(execFile)

test('npm start works in a fresh clone of the last commit', async (t) => {
  const clone = scratchFolder()
  await run('git', ['clone', '--quiet', '.', clone])
  const { stdout } = await run('npm', ['start'], { cwd: clone, maxBuffer: Infinity })

  t.regex(stdout, /lineitem +6,001,215 rows/)
  const rowCounts = [...stdout.matchAll(/^Query \d+ +([\d,]+) row/gm)].map((match) => match[1]!.replace(',', ''))
  // The sizes of the answers that the TPC publishes for scale factor 1.
  t.is(rowCounts.join(' '), '4 100 10 5 5 1 4 2 175 20 1048 2 42 1 1 18314 1 57 1 186 100 7')
})

test('an install from git builds the binary', async (t) => {
  const cwd = scratchFolder()
  writeFileSync(join(cwd, 'package.json'), '{ "private": true }')
  await run('npm', ['install', `git+${pathToFileURL('.')}`], { cwd, maxBuffer: Infinity })
  t.is((await run('npx', ['--no', 'dunnart', 'select 6 * 7 as n'], { cwd })).stdout, 'n\n42\n')
})
