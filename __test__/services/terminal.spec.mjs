// The command on a terminal, which Python provides.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { COMMAND, workplace } from '../support/cli.mjs'

const ON_TERMINAL = `import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(['sh', '-c', 'stty cols 60 rows 24; exec "$@"', 'sh', *sys.argv[1:]])))`

function terminal(t, cwd, ...args) {
  const env = { ...process.env, HOME: cwd, TERM: 'xterm' }
  const child = spawn('python3', ['-c', ON_TERMINAL, process.execPath, COMMAND, ...args], { cwd, env })
  t.teardown(() => child.kill())
  let screen = ''
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text))
  const ended = once(child, 'close').then(([status]) => ({ status, screen }))
  /** Types, and waits until the screen shows `pattern`. */
  async function type(keys, pattern) {
    child.stdin.write(keys)
    while (!pattern.test(screen)) await once(child.stdout, 'data')
    screen = ''
  }
  return { type, ended }
}

test('a terminal gets a grid that fits it', async (t) => {
  const columns = Array.from({ length: 9 }, (_, at) => `repeat('x', 50) as c${at}`)
  const { screen } = await terminal(t, workplace().cwd, `select ${columns}`).ended
  t.regex(screen, /│ x+… │[^]*… and 6 more columns\r\n1 row/)
  t.true(screen.split('\r\n').every((line) => line.length <= 60))
})

test('control characters in data, names and errors do not reach a terminal', async (t) => {
  const { cwd } = workplace({ 'bad.csv': 'a\x1b[2J,b\n\x1b]0;x\x07,\u009b\n' })
  const commands = [
    ...['grid', 'csv', 'json'].map((format) => ["from 'bad.csv'", '-f', format]),
    ["select b::int from 'bad.csv'"],
    ['schema', 'bad.csv'],
  ]
  for (const args of commands) {
    const { screen } = await terminal(t, cwd, ...args).ended
    t.regex(screen, /\\(x1B|u001b|x9B|u\{?0*9b)/i)
    t.notRegex(screen.replaceAll('\r\n', ''), /\p{Cc}/u)
  }
})

test('no name with a control character is completed', async (t) => {
  const { type, ended } = terminal(t, workplace({ 'bad.csv': 'qq\x1b[2J,qqfine\n1,2\n' }).cwd, 'bad.csv')
  await type('', /dunnart> /)
  await type('from bad select qq', /qq/)
  await type('\t', /fine/)
  await type('\x15\x04', /^/)
  t.is((await ended).status, 0)
})

test('the prompt completes names, cancels only the query, and keeps a history', async (t) => {
  const { cwd } = workplace()
  const { type, ended } = terminal(t, cwd, 'sales.csv')
  await type('', /dunnart> /)
  await type('create table kept as\r', /\.\.\. /)
  await type('from sal', /sal/)
  await type('\t', /es/)
  await type(' select max(pri', /pri/)
  await type('\t', /ce/)
  await type(') as top;\r', /dunnart> /)
  await type('select max(hash(range)) from range(1000000000000);\r', /░.* rows/)
  await type('\x03', /Cancelled[^]*dunnart> /)
  await type("select 'https://user:secret@127.0.0.1/' as url, nonsense;\r", /\^{8}[^]*dunnart> /)
  await type('kept then\r take 1\r\r', /top[^]*│ +5 │[^]*dunnart> /)
  await type('\x04', /\r\n$/)
  t.is((await ended).status, 0)

  const history = join(cwd, '.dunnart_history')
  t.regex(readFileSync(history, 'utf8'), /from sales select max\(price\)/)
  t.notRegex(readFileSync(history, 'utf8'), /secret/)
  t.is(statSync(history).mode & 0o777, 0o600)
})
