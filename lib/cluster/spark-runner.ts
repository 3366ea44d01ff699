// Spark, by `mapInArrow` over Spark Connect. The function is `on_spark` of driver.py, which travels in each plan.

import { readFileSync } from 'node:fs'

import type { SparkEngine } from '../engines/spark/engine.js'
import type { Relation } from '../engines/spark/protocol.js'
import { QueryError } from '../error.js'
import { importArrow } from '../result/arrow-module.js'
import { pack } from './frames.js'
import { checkReport, DRIVER } from './protocol.js'
import type { Runner, TaskSet } from './runner.js'

const MAP_IN_ARROW = 207

/** Spark takes requests of up to 128 MiB, unless it is told otherwise. */
const REQUEST_BYTES = 100 << 20

/** Spark drops the columns that a function does not name. */
export interface Input {
  relation: Relation
  columns: string[]
}

export const named = (columns: string[]) => columns.map((name) => ({ column: { name } }))

/** How `on_spark` takes its input and gives its output, if not as tasks and replies. */
interface Manner {
  /** The input is rows, of which so many bytes at a time are attached to the set's one task. */
  attachedBytes?: number
  /** The output is the rows that the tasks give, with these columns. */
  rows?: string
}

/** Of pickle's protocol 3: `(partial(scope['on_spark'], settings, common), None)`, after `exec(source, scope)`. */
function pickled(settings: object, common: Uint8Array): Buffer {
  const sized = (code: string, bytes: Uint8Array) => {
    const head = Buffer.from(`${code}    `)
    head.writeUInt32LE(bytes.length, 1)
    return [head, bytes]
  }
  const pieces = [
    ['cbuiltins\nexec\n(', sized('B', readFileSync(DRIVER)), '}p0\ntR0'],
    ['(cfunctools\npartial\n(coperator\ngetitem\n(g0\nVon_spark\ntR'],
    [sized('B', Buffer.from(JSON.stringify(settings))), sized('B', common), 'tRNt.'],
  ]
  return Buffer.concat(pieces.flat(2).map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece)))
}

const sizeOf = (parts: Uint8Array[]) => parts.reduce((sum, part) => sum + part.length, 0)

export const fitsOneRequest = ({ common, own }: TaskSet) => sizeOf([common, ...own]) <= REQUEST_BYTES

/** The numbers of the tasks, in as few lists as fit a request each. */
function requestsOf({ common, own }: TaskSet): number[][] {
  const requests: number[][] = []
  let room = 0
  for (const [part, { length }] of own.entries()) {
    if (length > room) {
      requests.push([])
      room = REQUEST_BYTES - common.length
    }
    if (length > room) {
      const hint = 'write the rows to files that the workers can read, or ask for more `fragments`'
      throw new QueryError('LIMIT_EXCEEDED', 'a task for Spark has more than 100 MiB of rows from here', { hint })
    }
    requests.at(-1)!.push(part)
    room -= length
  }
  return requests
}

export class SparkRunner implements Runner {
  readonly name = 'Spark'
  /** Spark wants to be told the workers' version of Python, and tells it only in refusing another. */
  #python = '3.11'

  constructor(
    readonly engine: SparkEngine,
    readonly close?: () => Promise<void>,
  ) {}

  async *run(set: TaskSet, signal: AbortSignal): AsyncGenerator<[number, Uint8Array]> {
    for (const parts of requestsOf(set)) {
      const input = await this.tasks(set, parts)
      const start = async () => {
        const batches = this.engine.batches(this.map(input, set), signal)
        return [batches, await batches.next()] as const
      }
      const [batches, first] = await this.attempt(start)
      try {
        for (let next = first; !next.done; next = await batches.next())
          for (const { part, reply } of next.value) yield [Number(part), reply]
      } finally {
        await batches.return(undefined)
      }
    }
  }

  /** A row for each task. Where they differ only in their numbers, each is a partition too. */
  async tasks({ own }: TaskSet, parts = [...own.keys()]): Promise<Input> {
    const range = { start: parts[0]!, end: parts.at(-1)! + 1, step: 1, partitions: parts.length }
    if (parts.every((part) => pack([String(part)]).equals(own[part]!))) return { relation: { range }, columns: ['id'] }
    const { Binary, Int64, Table, tableToIPC, vectorFromArray } = await importArrow()
    const bytes = parts.map((part) => own[part]!)
    const columns = { part: vectorFromArray(parts.map(BigInt), new Int64()), own: vectorFromArray(bytes, new Binary()) }
    return { relation: { local: { ipc: tableToIPC(new Table(columns), 'stream') } }, columns: Object.keys(columns) }
  }

  map({ relation, columns }: Input, { common, command }: TaskSet, { attachedBytes, rows }: Manner = {}): Relation {
    const python = {
      output: { unparsed: { text: rows ?? 'part BIGINT, reply BINARY' } },
      kind: MAP_IN_ARROW,
      pickle: pickled({ command, attachedBytes, givesRows: rows !== undefined }, common),
      version: this.#python,
    }
    return {
      map: { input: relation, function: { name: 'dunnart', isDeterministic: true, of: named(columns), python } },
    }
  }

  /** `work` makes its relations anew each time. What a worker has reported is thrown as it would be here. */
  async attempt<T>(work: () => Promise<T>): Promise<T> {
    const guess = this.#python
    try {
      return await work()
    } catch (error) {
      const said = String(Object(error).cause?.message)
      const [, report] = /dunnart-report:([\w+/=]+):/.exec(said) ?? []
      if (report) checkReport(JSON.parse(Buffer.from(report, 'base64').toString()), this.name)
      if (/No module named '(pyarrow|pandas)'|PACKAGE_NOT_INSTALLED/.test(said)) {
        const hint = 'run `pip install pyarrow pandas` for the Python of every worker'
        throw new QueryError('UNSUPPORTED', 'a worker of Spark cannot run mapInArrow', { hint, cause: error })
      }
      const [, version = guess] = /Python in worker has different version:? \(?(\d+\.\d+)/.exec(said) ?? []
      if (version === guess) throw error
      this.#python = version
      return await work()
    }
  }
}
