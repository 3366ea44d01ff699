// Cuts a query that goes wrong down to what makes it go wrong.

import { tellParent } from '../../benchmark/support/child.mjs'
import type { Finding } from './hunt.mjs'
import type { Query } from './model.mjs'
import { Round, type Verdict } from './round.mjs'
import type { Size } from './sizes.mjs'
import { smaller } from './smaller.mjs'

const MOST_ATTEMPTS = 3000

/** Equal for verdicts that may well have one cause. */
export function symptom({ outcome, detail = '' }: Verdict): string {
  if (/^(row \d+ is unexpected|\d+ rows, expected)/.test(detail)) return `${outcome}: other rows`
  return `${outcome}: ${detail.replace(/(?<![A-Za-z])-?\d[\d.e+]*|'[^']*'|\b[a-z]\d+\b/g, '#').slice(0, 100)}`
}

/** Tells the parent of each smaller finding, so that a crash on the way loses none. */
export default async function shrink({ size, findings, folder }: { size: Size; findings: Finding[]; folder: string }) {
  for (const finding of findings) {
    const round = await Round.open(size, finding.seed, folder)
    let query = round.query(finding.seed)
    const tried = new Set<string>()
    for (let hasShrunk = true; hasShrunk;) {
      hasShrunk = false
      for (const sql of smaller(query.sql)) {
        if (tried.has(sql) || tried.add(sql).size > MOST_ATTEMPTS) continue
        const candidate = respelled(query, sql)
        const verdict = await round.judge(candidate, [finding.way ?? 'plain'])
        if (symptom(verdict) !== symptom(finding)) continue
        await tellParent({ ...verdict, seed: finding.seed, sql })
        query = candidate
        hasShrunk = true
        break
      }
    }
    await round.close()
  }
}

/** The order of rows counts only while the query still sorts them, by columns that it still has. */
function respelled({ orderBy, ...rest }: Query, sql: string): Query {
  const isSorted = Array.isArray(orderBy) && / order by [\w ,]+$/.test(sql)
  const selected = sql.slice(0, sql.indexOf(' from '))
  return {
    ...rest,
    sql,
    ...(isSorted && orderBy.every((key) => new RegExp(`\\b${key}\\b`).test(selected)) && { orderBy }),
  }
}
