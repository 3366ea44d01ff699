import { createRequire } from 'node:module'
import { Context, type ContextOptions, type DataStream, type PlacedOptions } from 'dunnart'
import type { Answer } from '../support/answer.mjs'
import type { Engine, Source } from './engine.mjs'

export class Dunnart implements Engine {
  readonly context: Context

  constructor(options: ContextOptions = {}) {
    this.context = new Context(options)
  }

  async version(): Promise<string> {
    return createRequire(import.meta.url)('dunnart/package.json').version
  }

  async addTable(name: string, file: string, source: Source) {
    const table = this.context.readParquet(file)
    this.context.register(name, source === 'memory' ? await table.compute() : table)
  }

  run(sql: string) {
    return this.context.sql(sql).toArray()
  }

  async execute(sql: string) {
    await this.context.execute(sql)
  }

  answer(sql: string) {
    return answerOf(this.context.sql(sql))
  }

  close() {
    return this.context.close()
  }
}

export async function answerOf(stream: DataStream, options?: PlacedOptions): Promise<Answer> {
  const table = await stream.collect(options)
  const columns = [...table.schema]
  const rows = table.toArray({ int64: 'bigint' }) as Record<string, unknown>[]
  return { columns, rows: rows.map((row) => columns.map(({ name }) => row[name])) }
}
