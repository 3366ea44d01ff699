// What a local write does to what was there before.

import { execFile } from 'node:child_process'
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { promisify } from 'node:util'

import test from 'ava'

import { context, inFolder, queryError } from './support/fixtures.mjs'

const ctx = context()
const text = (path) => readFileSync(path, 'utf8')
const tree = (path) => readdirSync(path, { recursive: true }).toSorted()

test('a file that is replaced keeps its permissions, and a new one gets the usual ones', (t) =>
  inFolder(async (path) => {
    writeFileSync(path('usual'), '')
    writeFileSync(path('old.csv'), 'v\n42\n')
    chmodSync(path('old.csv'), 0o640)
    for (const name of ['old.csv', 'new.csv'])
      await ctx.execute(`copy (select v + 1 as v from '${path('old.csv')}') to '${path(name)}'`)
    t.deepEqual([text(path('old.csv')), text(path('new.csv'))], ['v\n43\n', 'v\n44\n'])
    t.is(statSync(path('old.csv')).mode & 0o777, 0o640)
    t.is(statSync(path('new.csv')).mode, statSync(path('usual')).mode)
    t.deepEqual(tree(path()), ['new.csv', 'old.csv', 'usual'])
  }))

test('a link stays, and what it leads to is written', (t) =>
  inFolder(async (path) => {
    symlinkSync('real.csv', path('link.csv'))
    for (const value of [1, 2]) {
      await ctx.execute(`copy (select ${value} as v) to '${path('link.csv')}'`)
      t.deepEqual([lstatSync(path('link.csv')).isSymbolicLink(), text(path('real.csv'))], [true, `v\n${value}\n`])
    }
  }))

test('running out of room leaves the old file, and no new file or folder', (t) =>
  inFolder(async (path) => {
    writeFileSync(path('out.csv'), 'v\n42\n')
    for (const target of [path('out.csv'), path('new/deep/out.csv')]) {
      const script = `new (require('dunnart').Context)().execute("copy (from range(1000000)) to '${target}'")
        .catch((error) => console.log(error.code, error.message))`
      const limited = ['-c', 'ulimit -f 1000; exec "$0" --eval "$1"', process.execPath, script]
      t.regex((await promisify(execFile)('sh', limited)).stdout, /^IO cannot write ".*out.csv": File too large/)
    }
    t.deepEqual([tree(path()), text(path('out.csv'))], [['out.csv'], 'v\n42\n'])
  }))

test('a commit that fails half way is taken back', (t) =>
  inFolder(async (path) => {
    const write = (value) =>
      ctx.execute(
        `copy (select ${value} as v, range as k from range(3)) to '${path()}' (format csv, partition_by (k), overwrite)`,
      )
    await write('1')
    const before = tree(path()).filter((name) => !name.startsWith('k=2/'))
    // The last of the old files goes while the query runs, so that the others have been set aside when it is missed.
    const sabotage = () => (rmSync(path('k=2'), { recursive: true }), mkdirSync(path('k=2')), 2)
    let value
    ctx.registerFunction('sabotage', () => (value ??= sabotage()), { parameters: ['BIGINT'], returns: 'INTEGER' })
    await t.throwsAsync(write('sabotage(range)'), queryError('IO'))
    t.deepEqual(tree(path()), before)
    t.deepEqual(await ctx.readCsv(path()).select('v').toArray(), [{ v: 1 }, { v: 1 }])
  }))
