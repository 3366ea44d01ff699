#!/usr/bin/env node
// The command `dunnart`.

import { type Command, commandLine, UsageError } from './arguments.js'
import { describeFailure, describeWarning } from './failure.js'
import { HELP } from './help.js'
import { showStatus } from './terminal.js'

const EXIT = { failed: 1, misused: 2, interrupted: 130 }

/** Each is loaded only when it is used. */
const COMMANDS = new Map<string, () => Promise<{ command: Command }>>([
  ['profile', () => import('./commands/profile.js')],
  ['schema', () => import('./commands/schema.js')],
  ['tpch', () => import('./commands/tpch.js')],
  ['view', () => import('./commands/view.js')],
])

async function main(args: string[]): Promise<void> {
  const named = COMMANDS.get(args[0] ?? '')
  const { command } = await (named?.() ?? import('./commands/query.js'))
  const line = commandLine(named ? args.slice(1) : args, command.options)
  if (line.flag('help')) return void process.stdout.write(HELP)
  if (line.flag('version')) return console.log(require('../../package.json').version)
  await command.run(line)
}

// A reader that has seen enough, as `head` has, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') console.error(describeFailure(error))
  process.exit(error.code === 'EPIPE' ? 0 : EXIT.failed)
})

process.removeAllListeners('warning').on('warning', (warning) => {
  showStatus('')
  console.error(describeWarning(warning))
})

main(process.argv.slice(2))
  .catch((error) => {
    if (error?.name === 'AbortError') return void (process.exitCode = EXIT.interrupted)
    console.error(describeFailure(error))
    process.exitCode = error instanceof UsageError ? EXIT.misused : EXIT.failed
  })
  // A read that waits for more input would keep the process alive.
  .finally(() => process.stdin.destroy())
