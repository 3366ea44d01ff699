// Our readers and writers, as DuckDB's table functions and COPY.

import { randomUUID } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { basename, dirname } from 'node:path'

import { quoteText } from '../../quote.js'
import type { EngineFiles, EngineFileSource, EngineFileTarget } from '../engine.js'
import { refusal, translated } from '../failures.js'
import { identifier } from '../sql.js'

function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`
  if (typeof value === 'boolean' || typeof value === 'number') return String(value)
  return quoteText(String(value))
}

const named = (names: Record<string, string>, sign: string) =>
  Object.fromEntries(
    Object.entries(names).map(([ours, theirs]) => [ours, (value: unknown) => theirs + sign + literal(value)]),
  )

const HIVE = { hivePartitioning: 'hive_partitioning' }
const CSV = { hasHeader: 'header', sep: 'delim', quote: 'quote', escape: 'escape' }
const TEXT = { dateFormat: 'dateformat', timestampFormat: 'timestampformat' }
const CSV_INPUT = {
  comment: 'comment',
  skip: 'skip',
  names: 'names',
  allText: 'all_varchar',
  sampleSize: 'sample_size',
}
const READ: Record<string, Record<string, string>> = {
  parquet: HIVE,
  csv: { ...HIVE, ...CSV, ...TEXT, ...CSV_INPUT },
  json: { ...HIVE, ...TEXT, format: 'format', maximumDepth: 'maximum_depth', sampleSize: 'sample_size' },
}

const SHARED = { compression: 'compression', writePartitionColumns: 'write_partition_columns' }
const WRITE: Record<string, Record<string, string>> = {
  parquet: { ...SHARED, compressionLevel: 'compression_level', rowGroupSize: 'row_group_size' },
  csv: { ...SHARED, ...CSV, ...TEXT, nullValue: 'nullstr' },
  json: { ...SHARED, ...TEXT, array: 'array' },
}

function known(formats: typeof READ, format: string): Record<string, string> {
  if (formats[format]) return formats[format]
  throw refusal(`the format "${format}"`, 'DuckDB')
}

function readSql({ format, paths, options }: EngineFileSource): string {
  const args = translated(options, named(known(READ, format), ' = '), 'DuckDB')
  const isFolder = (path: string) => !/[*?[]|\.\w+$/.test(path)
  const patterns = paths.map((path) => (isFolder(path) ? path.replace(/\/?$/, `/**/*.${format}*`) : path))
  return `SELECT * FROM read_${format}(${[literal(patterns), 'union_by_name = true', ...args].join(', ')})`
}

export const readsFiles = (sql: string) => /^SELECT \* FROM read_(parquet|csv|json)\(\[/.test(sql)

/** The names of the parts of a folder start with `prefix`. */
function copySql(sql: string, { format, path, partitionBy, options }: EngineFileTarget, prefix: string): string {
  const { compression = 'zstd' } = options
  const own = format === 'parquet' ? { compression: compression === 'none' ? 'uncompressed' : compression } : {}
  const args = translated({ ...options, ...own }, named(known(WRITE, format), ' '), 'DuckDB')
  if (path.endsWith('/')) {
    const keys = partitionBy.map((name) => identifier(name))
    args.push(keys.length > 0 ? `partition_by (${keys.join(', ')})` : 'per_thread_output')
    args.push(`filename_pattern '${prefix}{i}'`, 'overwrite_or_ignore')
  }
  return `COPY (\n${sql}\n) TO ${literal(path)} (${[`format ${format}`, ...args].join(', ')})`
}

export function duckDbFiles(rows: (sql: string, signal: AbortSignal) => Promise<unknown[][]>): EngineFiles {
  async function list(folder: string, signal = new AbortController().signal): Promise<string[]> {
    const pattern = `${folder.replaceAll(/[*?[]/g, '[$&]')}**`
    return (await rows(`SELECT file FROM glob(${literal(pattern)})`, signal)).flat() as string[]
  }

  /** DuckDB's own OVERWRITE empties the folder first, even if the query reads it. So old parts are removed here. */
  async function write(sql: string, target: EngineFileTarget, signal: AbortSignal): Promise<void> {
    const { path, existing } = target
    const [isFolder, isUrl] = [path.endsWith('/'), /^\w+:\/\//.test(path)]
    if (isFolder && isUrl && existing !== 'keep') throw refusal('replacing the files under a URL', 'DuckDB')
    const prefix = `part-${randomUUID()}-`
    const copy = () => rows(copySql(sql, target, prefix), signal)
    if (!isFolder || isUrl) return void (await copy())
    const isNew = (file: string) => basename(file).startsWith(prefix)
    const remove = (files: string[]) => Promise.all(files.map((file) => rm(file, { force: true })))
    const before = await list(path, signal)
    await copy().catch(async (error) => {
      await remove((await list(path)).filter(isNew))
      throw error
    })
    if (existing === 'replace') await remove(before)
    if (existing !== 'replacePartitions') return
    const written = new Set((await list(path)).filter(isNew).map(dirname))
    await remove(before.filter((file) => written.has(dirname(file))))
  }

  return { read: async (source) => ({ query: readSql(source) }), list, write }
}
