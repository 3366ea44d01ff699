// The 99 queries of TPC-DS, four of them in two parts, as Spark's own tests hold them. They are fetched, not kept here.

import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { CACHE, cachedFolder } from '../support/cache.mjs'
import { javaEnvironment } from '../support/java.mjs'
import type { NamedQuery } from '../support/league.mjs'

const COPY = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy'
const ARTIFACT = 'org.apache.spark:spark-sql_2.13:4.0.0:jar:tests'
const SHA256 = 'f90a8d03589d0c113aa330e970970390a1d7ec00837a6cf8d29309b309b6f3b1'

/** From Spark's dialect and schema to those that every engine here is given. */
const RESPELLINGS: [RegExp, string][] = [
  [/`/g, '"'],
  // An alias that is a keyword in DuckDB.
  [/\) at\b/g, ') "at"'],
  // Later versions of the specification renamed this column.
  [/\bc_last_review_date\b/g, 'c_last_review_date_sk'],
]

/** Named `1` to `99`, with `14a`, `14b` and so on for the parts. */
export async function tpcdsQueries(): Promise<NamedQuery[]> {
  const folder = join(await cachedFolder(join(CACHE, `tpcds-queries-${SHA256.slice(0, 8)}`), fetchQueries), 'tpcds')
  const respelled = (sql: string) => RESPELLINGS.reduce((text, [from, to]) => text.replace(from, to), sql).trim()
  return readdirSync(folder)
    .map((file) => ({
      name: basename(file, '.sql').slice(1),
      sql: respelled(readFileSync(join(folder, file), 'utf8')),
    }))
    .toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
}

async function fetchQueries(folder: string) {
  console.error(`Fetching ${ARTIFACT}`)
  const settings = { cwd: folder, env: javaEnvironment(), stdio: 'inherit' } as const
  execFileSync('mvn', ['--batch-mode', '--quiet', COPY, `-Dartifact=${ARTIFACT}`, '-DoutputDirectory=.'], settings)
  const jar = join(
    folder,
    readdirSync(folder).find((file) => file.endsWith('.jar'))!,
  )
  const found = createHash('sha256').update(readFileSync(jar)).digest('hex')
  if (found !== SHA256) throw new Error(`${ARTIFACT} has the SHA-256 ${found}, not ${SHA256}`)
  execFileSync('jar', ['--extract', '--file', jar, 'tpcds/'], settings)
  rmSync(jar)
}
