// The corpus of pipelines gives the same rows on DuckDB, PostgreSQL and Spark, and printed for four libraries.

import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import test, { type ExecutionContext } from 'ava'
import { Context, QueryError } from 'dunnart'
import { connectDuckDb, connectPostgres, connectSpark, type RemoteContext } from 'dunnart/engines'
import { run, showAs, type Target, useEngine } from 'dunnart/pipeline'
import pg from 'pg'
import { usePostgres } from '../../benchmark/services/postgres.mjs'
import type { Server } from '../../benchmark/services/server.mjs'
import { useSpark } from '../../benchmark/services/spark.mjs'
import { condaEnvironment } from '../../benchmark/support/conda.mjs'
import { pythonEnvironment } from '../../benchmark/support/python.mjs'
import { range } from '../../benchmark/support/random.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import type { Case } from '../pipeline/case.mjs'
import { chain } from '../pipeline/chains.mjs'
import { checkResult, type Result, resultOf } from '../pipeline/compare.mjs'
import { CORPUS, FAILING } from '../pipeline/corpus.mjs'
import { SCHEMAS, TABLES, writeTables } from '../pipeline/tables.mjs'

type Outcome = Result | { error: string }

/** Spark takes a hundred times as long over a query as the others, so it gets few of the random chains. */
const casesFor = (isSpark: boolean) => [...CORPUS, ...range(1, isSpark ? 8 : 100).map(chain)]
const textsOf = (cases: Case[]) => [...cases.map(({ text }) => text), ...FAILING]
const R_PACKAGES = ['r-base=4.5', 'r-dplyr=1.2', 'r-tidyr=1.3', 'r-slider', 'r-lubridate', 'r-jsonlite']
const QUIETLY = { onAssumption: () => {} }
/** Spark spends most of a small query waiting. */
const AT_ONCE = 4

const files = await writeTables(new Context(), scratchFolder())

function checkAll(t: ExecutionContext, cases: Case[], outcomes: Outcome[], keepsOrder: boolean) {
  const texts = textsOf(cases)
  t.is(outcomes.length, texts.length)
  const faults = outcomes.flatMap((outcome, at) => {
    if (at >= cases.length) return 'error' in outcome ? [] : `${texts[at]}: did not fail`
    return 'error' in outcome ? `${texts[at]}: ${outcome.error}` : []
  })
  t.deepEqual(faults, [])
  for (const [at, each] of cases.entries()) checkResult(t, each, outcomes[at] as Result, keepsOrder)
}

async function checkEngine(t: ExecutionContext, remote: RemoteContext) {
  useEngine(remote)
  t.teardown(async () => {
    useEngine()
    await remote.close()
  })
  const outcomes: Outcome[] = []
  const cases = casesFor(remote.engine.dialect === 'spark')
  const waiting = textsOf(cases).entries()
  const work = async () => {
    for (const [at, text] of waiting) {
      outcomes[at] = await run(text, {}, QUIETLY).then(resultOf, (error) => {
        // Only the engine's own failures count, and none of them is a refusal to try.
        if (error instanceof QueryError && error.code !== 'UNSUPPORTED') return { error: error.message }
        throw error
      })
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work))
  checkAll(t, cases, outcomes, false)
}

async function checkPrintouts(t: ExecutionContext, target: Target, program: string, script: string, request: object) {
  const cases = casesFor(target === 'pyspark')
  const programs = await Promise.all(textsOf(cases).map((text) => showAs(text, target, SCHEMAS, QUIETLY)))
  const env = { ...process.env, LC_ALL: 'C.UTF-8', TZ: 'UTC' }
  const running = promisify(execFile)(program, [join('__test__', 'pipeline', script), target], {
    env,
    maxBuffer: 2 ** 26,
  })
  running.child.stdin!.end(JSON.stringify({ ...request, programs }))
  checkAll(t, cases, JSON.parse((await running).stdout), target !== 'pyspark')
}

const python = (name: 'pandas' | 'polars') => join(pythonEnvironment(name), 'python')

for (const target of ['pandas', 'polars'] as const) {
  test.serial(`the ${target} printouts run`, (t) =>
    checkPrintouts(t, target, python(target), 'printouts.py', { tables: files }),
  )
}

test.serial('the dplyr printouts run', async (t) => {
  const rscript = join(condaEnvironment('r-4.5-dplyr-1.2', R_PACKAGES), 'Rscript')
  await checkPrintouts(t, 'dplyr', rscript, 'printouts.R', { tables: TABLES })
})

test.serial('the corpus runs on DuckDB', async (t) => {
  const duckdb = connectDuckDb(':memory:')
  await duckdb.executeNative('create schema depot')
  for (const [name, path] of files) await duckdb.executeNative(`create table ${name} as from '${path}'`)
  await checkEngine(t, duckdb)
})

test.serial('the corpus runs on PostgreSQL', async (t) => {
  const { url, stop } = await usePostgres()
  t.teardown(stop)
  const client = new pg.Client(url)
  await client.connect()
  await client.query('create schema depot')
  for (const [name, { schema, rows }] of Object.entries(TABLES)) {
    const columns = Object.entries(schema).map(
      ([column, type]) => `${pg.escapeIdentifier(column)} ${type.replace('DOUBLE', 'FLOAT8')}`,
    )
    await client.query(`create table ${name} (${columns.join(', ')})`)
    for (const row of rows) await client.query(`insert into ${name} values (${row.map((_, at) => `$${at + 1}`)})`, row)
  }
  await client.end()
  await checkEngine(t, connectPostgres(url))
})

let sparkServer: Server | undefined
test.after.always(() => sparkServer?.stop())

/** A new session, in which every table has its name. */
async function sparkWithTables(): Promise<RemoteContext> {
  const spark = connectSpark((sparkServer ??= await useSpark()).url)
  await spark.executeNative('drop database if exists depot cascade')
  await spark.executeNative('create database depot')
  for (const [name, path] of files) {
    const kind = name.includes('.') ? 'table' : 'temporary view'
    await spark.executeNative(`create ${kind} ${name} using parquet options (path '${path}')`)
  }
  return spark
}

test.serial('the corpus runs on Spark', async (t) => await checkEngine(t, await sparkWithTables()))

test.serial('the pyspark printouts run', async (t) => {
  await (await sparkWithTables()).close()
  await checkPrintouts(t, 'pyspark', python('pandas'), 'printouts.py', { tables: files, url: sparkServer!.url })
})
