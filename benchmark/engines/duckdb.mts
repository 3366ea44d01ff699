import { tmpdir } from 'node:os'
import { join } from 'node:path'
import {
  type DuckDBConnection,
  DuckDBInstance,
  DuckDBTypeId,
  type DuckDBValueConverter,
  type JS,
  JSDuckDBValueConverter,
  version,
} from '@duckdb/node-api'
import type { Answer } from '../support/answer.mjs'
import { type Engine, quote, type Source } from './engine.mjs'

/** A peer in benchmarks, and the oracle of tests. */
export class DuckDB implements Engine {
  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly connection: DuckDBConnection,
  ) {}

  static async open(threads?: number): Promise<DuckDB> {
    const instance = await DuckDBInstance.create(':memory:', {
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      temp_directory: join(tmpdir(), `dunnart-duckdb-${crypto.randomUUID()}`),
      ...(threads && { threads: String(threads) }),
    })
    const duckdb = new DuckDB(instance, await instance.connect())
    await duckdb.run("set TimeZone = 'UTC'")
    return duckdb
  }

  async version() {
    return version().replace(/^v/, '')
  }

  async addTable(name: string, file: string, source: Source) {
    await this.run(`create ${source === 'memory' ? 'table' : 'view'} ${name} as from read_parquet(${quote(file)})`)
  }

  async run(sql: string) {
    return (await this.connection.runAndReadAll(sql)).getRowObjects()
  }

  async execute(sql: string) {
    await this.connection.run(sql)
  }

  /** Fetches the rows a chunk at a time, and keeps none. */
  async countStreamed(sql: string) {
    let rows = 0
    for await (const chunk of await this.connection.stream(sql)) rows += chunk.rowCount
    return rows
  }

  async answer(sql: string): Promise<Answer> {
    const result = await this.connection.runAndReadAll(sql)
    const columns = result.columnNames().map((name, i) => ({ name, type: result.columnType(i).toString() }))
    return { columns, rows: result.convertRows(asDunnartGivesIt) }
  }

  async close() {
    this.connection.closeSync()
    this.instance.closeSync()
  }
}

const asDunnartGivesIt: DuckDBValueConverter<JS> = (value, type, converter) => {
  if (value === null) return null
  switch (type.typeId) {
    case DuckDBTypeId.DECIMAL:
    case DuckDBTypeId.TIME:
      return String(value)
    case DuckDBTypeId.DATE:
    case DuckDBTypeId.TIMESTAMP:
    case DuckDBTypeId.TIMESTAMP_MS:
    case DuckDBTypeId.TIMESTAMP_NS:
      return String(value)
        .replace(' ', 'T')
        .replace(/^\d{5,}/, (year) => `+${year.padStart(6, '0')}`)
    default:
      return JSDuckDBValueConverter(value, type, converter)
  }
}
