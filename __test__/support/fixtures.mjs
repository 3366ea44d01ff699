import { execFile } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'

import { Context, QueryError } from 'dunnart'

/** Would take hours, so it ends only if it is stopped. */
export const ENDLESS = 'select sum(range % 7) as total from range(10000000000000)'

/** A context that validates its plans. */
export function context(options = {}, testing = {}) {
  return new Context({ threads: 2, ...options, [Symbol.for('dunnart.testing')]: { validate: true, ...testing } })
}

/** Runs `work` in a new folder, which is removed afterwards. */
export async function inFolder(work) {
  const folder = await mkdtemp(join(tmpdir(), 'dunnart-'))
  try {
    return await work((...names) => join(folder, ...names))
  } finally {
    await rm(folder, { recursive: true })
  }
}

/** As {@link inFolder}, with these files in it. */
export function withFiles(files, work) {
  return inFolder((path) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(path(name)), { recursive: true })
      writeFileSync(path(name), text)
    }
    return work(path)
  })
}

/** Has DuckDB write the rows of `query`. */
export async function writeParquet(path, query, options = '') {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const duckdb = await DuckDBInstance.create()
  const connection = await duckdb.connect()
  await connection.run(`copy (${query}) to '${path}' (format parquet ${options && `, ${options}`})`)
  connection.closeSync()
  duckdb.closeSync()
  return path
}

/** Runs `source` in a process of its own, and rejects unless that exits cleanly. */
export function runNode(source, flags = []) {
  return promisify(execFile)(process.execPath, [...flags, '--eval', source], { cwd: new URL('../..', import.meta.url) })
}

/** The rows as arrays of values. */
export async function tuples(stream, options) {
  return (await stream.toArray(options)).map(Object.values)
}

export const queryError = (code, message) => ({ instanceOf: QueryError, code, ...(message && { message }) })
