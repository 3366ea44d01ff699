// What every command does first and last: its options, its warnings and its exit status.

import { type Command, commandLine, UsageError } from './arguments.js'
import { describeFailure, describeWarning } from './failure.js'
import { HELP } from './help.js'
import { showStatus } from './terminal.js'

const EXIT = { failed: 1, misused: 2, interrupted: 130 }

async function run(command: Command, args: string[]): Promise<void> {
  const line = commandLine(args, command.options)
  if (line.flag('help')) return void process.stdout.write(HELP)
  if (line.flag('version')) return console.log(require('../../package.json').version)
  await command.run(line)
}

export async function start(command: Command, args: string[]): Promise<void> {
  // A reader that has seen enough, as `head` has, is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') console.error(describeFailure(error))
    process.exit(error.code === 'EPIPE' ? 0 : EXIT.failed)
  })

  process.removeAllListeners('warning').on('warning', (warning) => {
    showStatus('')
    console.error(describeWarning(warning))
  })

  await run(command, args).catch((error) => {
    if (error?.name === 'AbortError') return void (process.exitCode = EXIT.interrupted)
    console.error(describeFailure(error))
    process.exitCode = error instanceof UsageError ? EXIT.misused : EXIT.failed
  })
  // A read that waits for more input would keep the process alive.
  process.stdin.destroy()
}
