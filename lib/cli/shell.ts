// Runs scripts in one context.

import type { Context } from '../context.js'
import type { DataStream } from '../stream/data-stream.js'
import { UsageError } from './arguments.js'
import { blame } from './failure.js'
import type { Output } from './output.js'
import type { Statement } from './script.js'
import { tableNames } from './tables.js'
import { attended } from './terminal.js'

export class Shell {
  constructor(
    readonly context: Context,
    readonly output: Output,
  ) {}

  /** Stops at the first statement that fails. */
  async run(script: string, statements: Statement[]): Promise<void> {
    const results = statements.filter(({ kind }) => kind !== 'command').length
    if (!this.output.takesSeveral && results !== 1)
      throw new UsageError(`this output takes the rows of one query, and there are ${results}`)
    for (const { kind, text, start } of statements) {
      if (kind === 'pipeline') await this.output.write(await this.#pipeline(text))
      else await this.#sql(kind, text).catch((error) => Promise.reject(blame(script, start, error)))
    }
  }

  async #sql(kind: Statement['kind'], text: string): Promise<void> {
    if (kind === 'query') await this.output.write(this.context.sql(text))
    else await attended((options) => this.context.execute(text, [], options))
  }

  async #pipeline(text: string): Promise<DataStream> {
    const [{ pipelineStream }, names] = await Promise.all([import('../pipeline/run.js'), tableNames(this.context)])
    return pipelineStream(this.context, text, Object.fromEntries(names.map((name) => [name, this.context.table(name)])))
  }
}
