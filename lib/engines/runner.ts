// Runs streams on an engine. Plans are checked and written as SQL here; only SQL goes out, and only answers come back.

import { Context } from '../context.js'
import { hasCode, messageOf, QueryError } from '../error.js'
import type { Fields } from '../expr/node.js'
import type { Written } from '../files/write.js'
import type { Column, ExplainMode, WrittenSql } from '../native.js'
import { DataStream } from '../stream/data-stream.js'
import { inputStep } from '../stream/input-step.js'
import { LateStep, Step } from '../stream/node.js'
import { mixedTables, type Remote, type RemoteTable } from '../stream/remote.js'
import type { Resolution } from '../stream/resolution.js'
import type { Kept } from '../stream/runnable.js'
import type { RemoteContext } from './context.js'
import { columnarBatches, downloadStep } from './download.js'
import type { Engine, EngineBatch, EngineFileSource, Held } from './engine.js'
import { refusal } from './failures.js'
import { conformed, identifier, spell, subquery, tableName } from './sql.js'
import { writeFiles } from './write.js'

const tableStep = (table: RemoteTable) => new Step({ op: 'remote', ...table })

export class Runner implements Remote {
  readonly name: string
  readonly #engine: Engine
  /** Makes tables of the few values that are not the rows of a stream. */
  readonly #local = new Context()
  readonly #held = new Set<Held>()
  readonly #releases = new Set<Promise<unknown>>()
  readonly #collected = new FinalizationRegistry<Held>((held) => this.#release(held))
  #closing?: Promise<void>

  constructor(
    engine: Engine,
    readonly context: RemoteContext,
  ) {
    this.#engine = engine
    this.name = engine.name
  }

  source(fields: Fields): Step | undefined {
    return fields.op === 'readFiles' ? this.#files(fields.source as never) : undefined
  }

  /** A step that reads a query in the engine's own SQL. */
  native(query: string): Step {
    return new LateStep([], async (_, { signal }) => tableStep(await this.#describe(query, signal)))
  }

  async lookUp(name: string[], { signal }: Resolution): Promise<RemoteTable> {
    try {
      const table = await this.#spelling(name, signal)
      return await this.#describe(`SELECT * FROM ${tableName(table, this.#engine.dialect)}`, signal, table)
    } catch (cause) {
      if (!hasCode(cause, 'UNKNOWN_TABLE')) throw cause
      const hint = `create it there, or name a stream of ${this.name} with register()`
      throw new QueryError('UNKNOWN_TABLE', `${this.name} has no table "${name.join('.')}"`, { hint, cause })
    }
  }

  async columns(step: Step, resolution: Resolution): Promise<Column[]> {
    return (await this.#written(step, resolution)).columns
  }

  async sql(step: Step, resolution: Resolution): Promise<string> {
    return (await this.#written(step, resolution)).sql
  }

  async download(step: Step, resolution: Resolution): Promise<Step> {
    const { sql, columns } = await this.#written(step, resolution)
    return downloadStep(this.name, columns, () => this.#query(sql, resolution.signal), resolution)
  }

  async explain(step: Step, mode: ExplainMode, resolution: Resolution): Promise<string> {
    const analyzes = mode === 'analyze' && this.#engine.dialect !== 'spark'
    if (mode !== 'text' && !analyzes) throw refusal(`explain in the mode '${mode}'`, this.name)
    const { sql } = await this.#written(step, resolution)
    return (await this.#values(`EXPLAIN ${analyzes ? 'ANALYZE ' : ''}${sql}`, resolution.signal)).join('\n')
  }

  async keep(step: Step, resolution: Resolution): Promise<Kept> {
    if (!this.#engine.keep) throw refusal('compute()', this.name, 'register() names a stream without keeping its rows')
    const { sql, columns } = await this.#written(step, resolution)
    const held = await this.#engine.keep(sql, resolution.signal).catch(this.#rethrow)
    this.#held.add(held)
    const [length] = await this.#values(`SELECT count(*) FROM ${subquery(held.query)}`, resolution.signal).catch(
      (error) => {
        this.#release(held)
        throw error
      },
    )
    return this.#kept(held, columns, Number(length))
  }

  async write(step: Step, target: string, resolution: Resolution): Promise<Written> {
    const { files } = this.#engine
    if (!files) throw refusal('writing files', this.name, 'download the rows with collect(), and write those')
    const { sql } = await this.#written(step, resolution)
    const filename = await writeFiles(files, sql, target, resolution.signal).catch(this.#rethrow)
    return (await this.#local.fromColumns({ filename }, { schema: { filename: 'VARCHAR' } }).collect()) as Written
  }

  async execute(sql: string, signal: AbortSignal): Promise<void> {
    if (this.#engine.execute) return await this.#engine.execute(sql, signal).catch(this.#rethrow)
    for await (const _ of this.#query(sql, signal));
  }

  close(): Promise<void> {
    for (const held of this.#held) this.#release(held)
    return (this.#closing ??= Promise.all(this.#releases).then(() => this.#engine.close?.()))
  }

  /** Rows stay until they are disposed of and no run reads them, or until nothing has the step any more. */
  #kept(held: Held, columns: Column[], length: number): Kept {
    let [readers, isDisposed] = [0, false]
    const settle = () => void (isDisposed && readers === 0 && this.#release(held))
    const step = new LateStep([], (_, resolution) => {
      if (isDisposed) throw new QueryError('CLOSED', 'the dataset has been disposed of')
      readers++
      resolution.atEnd(() => {
        readers--
        settle()
      })
      return tableStep({ query: held.query, schema: columns.map((column) => [column.name, spell(column)]) })
    })
    this.#collected.register(step, held)
    const dispose = () => {
      isDisposed = true
      settle()
    }
    return { step, rows: { length, dispose } }
  }

  #files(source: Omit<EngineFileSource, 'options'> & { options: [string, unknown][]; sniffs: boolean }): Step {
    const { files } = this.#engine
    if (!source.paths) throw mixedTables('the data', undefined, this)
    if (!files) throw refusal('reading files', this.name)
    if (source.sniffs) throw refusal('sniffing a file', this.name)
    const { format, paths } = source
    return new LateStep([], async (_, resolution) => {
      const options = Object.fromEntries(source.options)
      const held = await files.read({ format, paths, options }, resolution.signal).catch(this.#rethrow)
      this.#held.add(held)
      resolution.atEnd(() => this.#release(held))
      return tableStep(await this.#describe(held.query, resolution.signal))
    })
  }

  /** Names ignore case, but PostgreSQL's only by being stored in lower case. A failed try would fail its transaction. */
  async #spelling(name: string[], signal: AbortSignal): Promise<string[]> {
    const lower = name.map((part) => part.toLowerCase())
    if (this.#engine.dialect !== 'postgres' || String(lower) === String(name)) return name
    const text = tableName(name, 'postgres').replaceAll(/['\\]/g, '$&$&')
    const [found] = await this.#values(`SELECT CAST(to_regclass(E'${text}') AS TEXT)`, signal)
    return found ? name : lower
  }

  /** `table` is the name of what `query` reads whole, if it has one. */
  async #describe(query: string, signal: AbortSignal, table?: string[]): Promise<RemoteTable> {
    const { dialect } = this.#engine
    const fields = await this.#engine.describe(query, signal).catch(this.#rethrow)
    const schema = fields.map(({ name, type }): [string, string] => [name, type ?? 'VARCHAR'])
    const items = fields.map(({ name, type }) => conformed(identifier(name, dialect), type, dialect))
    if (items.every((item, at) => item === identifier(fields[at]!.name, dialect)))
      return table ? { table, schema } : { query, schema }
    return { query: `SELECT ${items.join(', ')} FROM ${subquery(query)}`, schema }
  }

  /** The columns of a pivot depend on the data, so the writer may first have questions for the engine. */
  async #written(step: Step, resolution: Resolution): Promise<WrittenSql> {
    for (const answers: unknown[][] = []; ;) {
      const written = await resolution.sqlOf(step, { dialect: this.#engine.dialect, remote: true, answers })
      if (!written.isQuestion) return written
      answers.push(await this.#values(written.sql, resolution.signal))
    }
  }

  /** The last column of a small answer. */
  async #values(sql: string, signal: AbortSignal): Promise<unknown[]> {
    const values: unknown[][] = []
    const { runtime } = this.#local
    const streamOf = (batch: unknown) =>
      new DataStream(runtime, inputStep(runtime, { batches: columnarBatches }, batch, {}))
    for await (const batch of this.#query(sql, signal)) {
      const rows = Array.isArray(batch) ? batch : await streamOf(batch).toArray()
      values.push(rows.map((row) => Object.values(row).at(-1)))
    }
    return values.flat()
  }

  async *#query(sql: string, signal: AbortSignal): AsyncGenerator<EngineBatch> {
    try {
      yield* this.#engine.query(sql, signal)
      // An engine that stopped quietly must not pass for one that finished.
      signal.throwIfAborted()
    } catch (error) {
      this.#rethrow(error)
    }
  }

  readonly #rethrow = (cause: unknown): never => {
    throw cause instanceof QueryError ? cause : new QueryError('IO', `${this.name}: ${messageOf(cause)}`, { cause })
  }

  #release(held: Held): void {
    if (!this.#held.delete(held) || !held.release) return
    // What cannot be dropped now goes with the engine's session.
    const release = held.release().catch(() => {})
    this.#releases.add(release)
    void release.then(() => this.#releases.delete(release))
  }
}
