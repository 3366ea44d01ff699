// The interactive prompt.

import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { createInterface, type Interface } from 'node:readline/promises'

import { chosen, UsageError } from './arguments.js'
import { complete } from './completion.js'
import { describeFailure } from './failure.js'
import { FORMATS } from './output.js'
import { isComplete, statementsOf } from './script.js'
import type { Shell } from './shell.js'
import { namedStreams } from './tables.js'

const HISTORY_LINES = 1000

const HELP = `End SQL with a semicolon, and a pipeline with one or with an empty line. Tab completes names.
Ctrl-C cancels a query, and Ctrl-D leaves.

  .open [NAME=]PATH   names a file as a table
  .format FORMAT      ${FORMATS.slice(0, -2).join(', ')}
  .quit
  show tables;        describe NAME;        summarize NAME;`

/** A URL may hold a password or a signature, so lines that have either are not stored. */
const mayBeSecret = (line: string) => /:\/\/[^\s']*[@?]/.test(line)

/** Says whether the prompt goes on. */
function obey(shell: Shell, line: string): boolean {
  const [, name, argument = ''] = /^\.(\S*)\s*(.*?);?\s*$/s.exec(line)!
  if (name === 'quit' || name === 'exit') return false
  if (name === 'help') console.log(HELP)
  else if (name === 'format') shell.output.format = chosen('.format', argument, FORMATS)!
  else if (name === 'open' && argument) {
    for (const [table, stream] of namedStreams(shell.context, [argument])) {
      shell.context.register(table, stream)
      console.log(`The table is ${table}.`)
    }
  } else throw Object.assign(new UsageError(`cannot make sense of ${line}`), { hint: 'see .help' })
  return true
}

export async function prompt(shell: Shell): Promise<void> {
  const file = join(homedir(), '.dunnart_history')
  let [typed, isRunning, isOpen] = ['', false, true]
  const lines: Interface = createInterface({
    input: process.stdin,
    output: process.stdout,
    history: existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [],
    historySize: HISTORY_LINES,
    removeHistoryDuplicates: true,
    completer: (line: string) => complete(shell.context, line, typed + lines.line),
  })
  const ask = () => {
    lines.setPrompt(typed === '' ? 'dunnart> ' : '     ... ')
    if (isOpen) lines.prompt()
  }
  lines.on('close', () => {
    isOpen = false
    // Ctrl-D leaves the cursor behind the prompt.
    if (!isRunning) console.log()
  })
  lines.on('history', function save(history) {
    try {
      writeFileSync(file, history.filter((line) => !mayBeSecret(line)).join('\n'), { mode: 0o600 })
    } catch (error) {
      lines.off('history', save)
      process.emitWarning(`the history is not saved: ${(error as Error).message}`)
    }
  })
  lines.on('SIGINT', () => {
    if (isRunning) return void process.emit('SIGINT')
    typed = ''
    lines.write(null, { ctrl: true, name: 'e' })
    lines.write(null, { ctrl: true, name: 'u' })
    ask()
  })

  console.log('Type .help for help.')
  ask()
  for await (const line of lines) {
    const script = typed + line
    isRunning = true
    try {
      if (typed === '' && line.startsWith('.')) {
        if (!obey(shell, line)) break
      } else if (isComplete(script)) {
        typed = ''
        await shell.run(script, statementsOf(script))
      } else if (script.trim() !== '') typed = `${script}\n`
    } catch (error) {
      console.error((error as Error).name === 'AbortError' ? 'Cancelled.' : describeFailure(error))
    }
    isRunning = false
    ask()
  }
  lines.close()
}
