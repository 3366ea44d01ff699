// The options of a command, as the user typed them.

import { parseArgs, type ParseArgsConfig } from 'node:util'

import { Context } from '../context.js'
import { QueryError } from '../error.js'

type Options = NonNullable<ParseArgsConfig['options']>

export interface Command {
  options: Options
  run(line: CommandLine): Promise<void>
}

export class UsageError extends Error {
  readonly hint = 'see `dunnart --help`'
}

const SHARED: Options = {
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
  threads: { type: 'string' },
  memory: { type: 'string' },
  'time-zone': { type: 'string' },
}

export function commandLine(args: string[], options: Options): CommandLine {
  try {
    // A query that starts with a comment is no option.
    const isQuery = (arg: string) => /^--\s/.test(arg)
    const hidden = args.map((arg) => (isQuery(arg) ? `\0${arg}` : arg))
    const { values, positionals } = parseArgs({
      args: hidden,
      options: { ...SHARED, ...options },
      allowPositionals: true,
    })
    return new CommandLine(
      values,
      positionals.map((arg) => arg.replace(/^\0/, '')),
    )
  } catch (error) {
    throw new UsageError((error as Error).message.split(/\.\s/)[0])
  }
}

export class CommandLine {
  readonly #values: Record<string, unknown>

  constructor(
    values: Record<string, unknown>,
    readonly positionals: string[],
  ) {
    this.#values = values
  }

  flag(name: string): boolean {
    return this.#values[name] === true
  }

  text(name: string): string | undefined {
    // As a variable of the shell is when it is not set. `--out ''` would be the root folder.
    if (this.#values[name] === '') throw new UsageError(`the value of --${name} is empty`)
    return this.#values[name] as string | undefined
  }

  number(name: string): number | undefined {
    const text = this.text(name)
    if (text === undefined) return undefined
    if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text)
    throw new UsageError(`--${name} takes a positive number, not "${text}"`)
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    return chosen(`--${name}`, this.text(name), choices)
  }

  /** The one thing that follows the command. */
  only(what: string): string {
    if (this.positionals.length === 1) return this.positionals[0]!
    throw new UsageError(`give one ${what}, not ${this.positionals.length}`)
  }

  context(): Context {
    try {
      return new Context({
        threads: this.number('threads'),
        memoryLimit: this.text('memory'),
        timeZone: this.text('time-zone'),
      })
    } catch (error) {
      throw error instanceof QueryError ? new UsageError(error.message) : error
    }
  }
}

export function chosen<Choice extends string>(what: string, text: string | undefined, choices: readonly Choice[]) {
  if (text === undefined || choices.includes(text as Choice)) return text as Choice | undefined
  throw new UsageError(`${what} takes one of ${choices.join(', ')}, not "${text}"`)
}
