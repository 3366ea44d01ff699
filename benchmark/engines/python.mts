// Polars and Spark, each driven in a Python process that answers one line of JSON with another.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { pythonEnvironment } from '../support/python.mjs'
import type { Engine } from './engine.mjs'

export const openPolars = (threads: number) => drive(pythonEnvironment('polars'), 'Polars', threads)
export const openSpark = (threads: number) => drive(pythonEnvironment('pyspark'), 'Spark', threads)

function drive(bin: string, peer: string, threads: number) {
  const driver = fileURLToPath(new URL('driver.py', import.meta.url))
  const child = spawn(join(bin, 'python'), [driver, peer, String(threads)], { stdio: ['pipe', 'pipe', 'inherit'] })
  const exited = once(child, 'exit')
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]()

  async function call(method: string, ...args: (string | number)[]) {
    child.stdin.write(`${JSON.stringify([method, ...args])}\n`)
    const reply = await replies.next()
    if (reply.done) throw new Error(`${peer} stopped during ${method}`)
    return JSON.parse(reply.value)
  }

  const engine: Engine = {
    version: () => call('version'),
    addTable: (name, file, source) => call('add_table', name, file, source),
    run: (sql) => call('run', sql),
    execute: (sql) => call('run', sql),
    answer: (sql) => call('answer', sql),
    async close() {
      child.stdin.end()
      await exited
    },
  }
  /** Times a lazy frame of Polars inside its process, for work so short that the way there and back would count. */
  const best = (frame: string, runs: number, leastMillis: number): Promise<{ time: number; rows: number }> =>
    call('best', frame, runs, leastMillis)
  return { ...engine, best }
}
