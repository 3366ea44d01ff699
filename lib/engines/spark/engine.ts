import type * as Arrow from 'apache-arrow'

import { hasCode, QueryError } from '../../error.js'
import { structType } from '../../quote.js'
import { importArrow } from '../../result/arrow-module.js'
import type { Engine, EngineField, EngineFiles, EngineFileTarget, Held } from '../engine.js'
import { refusal } from '../failures.js'
import { temporaryName } from '../sql.js'
import { SparkClient } from './client.js'
import { readOptions, writeOptions } from './formats.js'
import { endpointOf, type SparkOptions } from './options.js'
import { type Relation, type Response, type SparkType, WRITE_MODES } from './protocol.js'

/** Null for one that we lack, as we do text that does not compare by its bytes. */
function typeOf({ kind, decimal, text, list, struct, map }: SparkType): string | null {
  if (decimal) return `DECIMAL(${decimal.precision},${decimal.scale})`
  if (text) return /^(UTF8_BINARY)?$/.test(text.collation) ? 'VARCHAR' : null
  if (list) return typeOf(list.element)?.concat('[]') ?? null
  if (struct) {
    const members = struct.members.map(({ name, type }) => [name, typeOf(type)])
    return members.length > 0 && members.every(([, type]) => type) ? structType(members as [string, string][]) : null
  }
  if (map) {
    const [key, value] = [typeOf(map.key), typeOf(map.value)]
    return key && value && `MAP(${key}, ${value})`
  }
  return kind === 'duration' ? 'INTERVAL' : (kind ?? null)
}

const sqlRelation = (text: string): Relation => ({ sql: { text } })

/** For requests that tidy up, which have no run to stop them. */
const briefly = () => AbortSignal.timeout(5000)

export class SparkEngine implements Engine {
  readonly name = 'Spark'
  readonly dialect = 'spark'
  readonly #client: SparkClient

  readonly files: EngineFiles = {
    read: async (source, signal) => this.view({ read: { files: { ...source, options: readOptions(source) } } }, signal),
    list: (folder, signal) => this.#list(folder, signal),
    write: (sql, target, signal) => this.#write(sql, target, signal),
  }

  constructor(url: string, options: SparkOptions) {
    this.#client = new SparkClient(endpointOf(url, options))
  }

  async describe(sql: string, signal: AbortSignal): Promise<EngineField[]> {
    const { struct } = await this.#client.schemaOf({ query: sqlRelation(sql) }, signal)
    return struct!.members.map(({ name, type }) => ({ name, type: typeOf(type) }))
  }

  query(sql: string, signal: AbortSignal): AsyncGenerator<Arrow.RecordBatch> {
    return this.batches(sqlRelation(sql), signal)
  }

  async *batches(query: Relation, signal: AbortSignal): AsyncGenerator<Arrow.RecordBatch> {
    const { RecordBatchReader } = await importArrow()
    let got = 0
    for await (const { batch } of this.#client.execute({ query }, signal)) {
      if (!batch) continue
      const pieces = RecordBatchReader.from(batch.ipc).readAll()
      const said = Number(batch.firstRow) + Number(batch.rowCount)
      got += pieces.reduce((sum, piece) => sum + piece.numRows, 0)
      if (got !== said) throw new QueryError('IO', `Spark says that it has sent ${said} rows, but ${got} have come`)
      yield* pieces
    }
  }

  async execute(sql: string, signal: AbortSignal): Promise<void> {
    await this.#run(sql, signal)
    this.#client.markAltered()
  }

  /** A cached table would be computed again if an executor were lost, and might then differ. This fails instead. */
  async keep(sql: string, signal: AbortSignal): Promise<Required<Held>> {
    const responses = await this.#command(
      { keep: { input: sqlRelation(sql), onExecutors: true, atOnce: true } },
      signal,
    )
    const { kept } = responses.find((response) => response.keepResult)!.keepResult!
    const forget = async () => void (await this.#command({ forget: { kept } }, briefly()))
    try {
      const { query, release } = await this.view({ kept }, signal)
      return { query, release: () => release().then(forget) }
    } catch (error) {
      await forget().catch(() => {})
      throw error
    }
  }

  close(): Promise<void> {
    return this.#client.close()
  }

  async #run(sql: string, signal: AbortSignal): Promise<void> {
    for await (const _ of this.#client.execute({ query: sqlRelation(sql) }, signal));
  }

  async #command(command: object, signal: AbortSignal): Promise<Response[]> {
    const responses: Response[] = []
    for await (const response of this.#client.execute({ command }, signal)) responses.push(response)
    return responses
  }

  async view(input: Relation, signal: AbortSignal): Promise<Required<Held>> {
    const name = temporaryName()
    await this.#command({ view: { input, name } }, signal)
    return { query: `SELECT * FROM ${name}`, release: () => this.#run(`DROP VIEW IF EXISTS ${name}`, briefly()) }
  }

  /** Spark leaves out files that are hidden or empty. */
  async #list(folder: string, signal: AbortSignal): Promise<string[]> {
    const paths = [folder.replaceAll(/[\\*?[\]{}]/g, '\\$&')]
    const files = { format: 'binaryFile', options: { recursiveFileLookup: 'true' }, paths }
    const view = await this.view({ read: { files } }, signal).catch((error) => {
      if (!hasCode(error, 'FILE_NOT_FOUND')) throw error
    })
    if (!view) return []
    try {
      const found: string[][] = []
      for await (const batch of this.query(`SELECT path FROM (${view.query})`, signal))
        found.push([...batch.getChildAt(0)!])
      return found.flat()
    } finally {
      await view.release().catch(() => {})
    }
  }

  async #write(sql: string, target: EngineFileTarget, signal: AbortSignal): Promise<void> {
    const { format, path, partitionBy, existing } = target
    if (!path.endsWith('/'))
      throw refusal('writing a single file', this.name, 'give a folder: a path with no extension')
    const mode = existing === 'keep' ? WRITE_MODES.append : WRITE_MODES.overwrite
    const write = { format, path, mode, partitionBy, options: writeOptions(target) }
    // Spark empties the folder before it runs the query, which may fail, or read that very folder.
    const held = existing === 'replace' ? await this.keep(sql, signal) : undefined
    try {
      await this.#command({ write: { ...write, input: sqlRelation(held?.query ?? sql) } }, signal)
    } finally {
      await held?.release().catch(() => {})
    }
  }
}
