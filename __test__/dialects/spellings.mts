// Runs every spelling of the writer on an engine, over the table of edge values, and compares with our own answers.

import { readdirSync, readFileSync } from 'node:fs'
import { Context } from 'dunnart'
import type { RemoteContext } from 'dunnart/engines'
import { answerOf } from '../../benchmark/engines/dunnart.mjs'
import { type Answer, difference } from '../../benchmark/support/answer.mjs'
import { EDGE_ROWS, quoteColumns, withEdges } from './edges.mjs'

const FOLDER = new URL('../../crates/frontend/src/write/spellings/', import.meta.url)
const CALLS_PER_QUERY = 40

/** What stands for each pattern where an entry has no `try:`. */
const ARGUMENTS: Record<string, string[]> = {
  any: ['integer', 'text', 'double', 'date', 'boolean'],
  scalar: ['integer', 'text'],
  number: ['integer', 'decimal', 'double'],
  exact: ['bigint', 'decimal', 'precise'],
  integer: ['tinyint', 'integer', 'bigint', 'utinyint'],
  machine: ['integer', 'bigint'],
  short: ['integer'],
  int32: ['integer'],
  huge: ['ubigint'],
  decimal: ['decimal', 'precise'],
  scalars: ['list', 'texts'],
  constant: ["'_b%'", "'\\'"],
  filled: ["'a'"],
  unescaped: ["'_a%'"],
  zone: ["'Europe/Berlin'"],
  positive: ['2'],
  nonzero: ['-3'],
  natural: ['0', '2'],
  places: ['1'],
}
const TYPES: Record<string, string[]> = {
  integer: ['tinyint', 'uinteger', 'bigint'],
  huge: ['ubigint'],
  exact: ['tinyint', 'integer', 'decimal(4, 1)', 'decimal(20, 3)'],
  decimal: ['decimal(18, 2)'],
  decimal18: ['decimal(4, 2)'],
  number: ['integer', 'double'],
  text: ['varchar'],
  instant: ['timestamptz'],
}

const product = (choices: string[][]): string[][] =>
  choices.reduce<string[][]>((all, next) => all.flatMap((head) => next.map((last) => [...head, last])), [[]])
const expand = (pattern: string, by: Record<string, string[]>) => pattern.split('|').flatMap((it) => by[it] ?? [it])

function callsOf(head: string): string[] {
  const [, names, parameters, result = 'any', facts = ''] = /^(.*?) \((.*?)\)(?: -> (\S+))?(?: if (.*))?$/.exec(head)!
  const choices = parameters!
    .split(', ')
    .filter((it) => it && it !== '...')
    .map((it, at) => expand(it, ARGUMENTS).map((arg) => (at > 0 && /^[a-z]/.test(arg) ? `${arg}2` : arg)))
  const order = facts.includes('ordered') || /^(first|last|any_value|list|collect_list)\b/.test(names!)
  const over = facts.includes('window')
    ? ` over (order by ${names!.startsWith('percent_rank') ? 'boolean' : 'id'})`
    : ''
  return product([names!.split(' '), ...choices]).flatMap(([name, ...args]) => {
    if (name!.endsWith('cast')) return expand(result, TYPES).map((type) => `${name}(${args[0]} as ${type})`)
    if (!/^[a-z]/.test(name!)) return args.length === 1 ? `(${name} ${args[0]})` : `(${args.join(` ${name} `)})`
    const distinct = facts.includes('distinct') ? 'distinct ' : ''
    return `"${name}"(${distinct}${args.join(', ')}${order ? ' order by id desc' : ''})${over}`
  })
}

interface Call {
  sql: string
  isAggregate: boolean
  isZoned: boolean
}

/** The calls of each entry that has a template for `dialect`, or makes it go round about. */
function entries(dialect: string): { head: string; calls: Call[]; refuses: boolean }[] {
  return readdirSync(FOLDER).flatMap((file) => {
    const text = readFileSync(new URL(file, FOLDER), 'utf8').replace(/^(#.*)?\n/gm, '')
    return text.split(/\n(?=\S)/).flatMap((entry) => {
      const [head, ...lines] = entry.trim().split('\n  ') as [string, ...string[]]
      const line = (label: RegExp) => lines.find((it) => label.test(it.split(': ')[0]!))?.replace(/^.*?: /, '')
      const [template, examples] = [line(new RegExp(`all|${dialect}`)), line(/^try$/)?.split('; ')]
      if (!template || (template === '-' && !examples)) return []
      const calls = (examples ?? callsOf(head)).map((call) => ({
        sql: quoteColumns(call.replace(/^zoned /, '')),
        isAggregate: file === 'aggregates.txt' && !/ over |^\(select/.test(call),
        isZoned: call.startsWith('zoned '),
      }))
      return { head, calls, refuses: template === '-' }
    })
  })
}

/** Describes each call that the engine answers otherwise than we do, and each entry that no call has reached. */
export async function spellingFaults(remote: RemoteContext): Promise<{ faults: string[]; checked: number }> {
  const { dialect } = remote.engine
  const contexts = [new Context(), new Context({ timeZone: 'Europe/Berlin' })]
  const here = (calls: Call[], sql: string) => contexts[Number(calls[0]!.isZoned)]!.sql(sql)
  function query(calls: Call[], omitted?: number[]) {
    const items = calls.map(({ sql }, at) => `${sql} as c${at}`).join(', ')
    const select = calls[0]!.isAggregate
      ? `id % 3 as id, ${items} from edges group by id % 3`
      : `id, ${items} from edges`
    return `${withEdges(items, omitted)} select ${select}`
  }
  const succeeds = (work: Promise<unknown>) =>
    work.then(
      () => true,
      () => false,
    )

  /** A call that is kept from the rows for which it fails here, or nothing if it is of no use. */
  async function prepared(call: Call): Promise<Call | undefined> {
    if (!(await succeeds(here([call], query([call])).toSql(dialect)))) return undefined
    if (await succeeds(here([call], query([call])).collect())) return call
    const good = []
    for (const id of EDGE_ROWS) {
      if (await succeeds(here([call], query([call], EDGE_ROWS.toSpliced(id, 1))).collect())) good.push(id)
    }
    return good.length > 0 ? { ...call, sql: `case when id in (${good}) then ${call.sql} end` } : undefined
  }

  async function faultsOf(calls: Call[]): Promise<string[]> {
    const sql = query(calls)
    const expected = await answerOf(here(calls, sql))
    const stream = calls[0]!.isZoned ? remote.nativeSql(await here(calls, sql).toSql(dialect)) : remote.sql(sql)
    const actual = await answerOf(stream).catch((error: Error) => error)
    if (actual instanceof Error) {
      if (calls.length === 1) return [`${calls[0]!.sql}: ${actual.message.split('\n')[0]}`]
      const half = calls.length >> 1
      return [...(await faultsOf(calls.slice(0, half))), ...(await faultsOf(calls.slice(half)))]
    }
    return calls.flatMap((call, at) => {
      const column = ({ columns, rows }: Answer) => ({
        columns: [columns[at + 1]!],
        rows: rows.toSorted((a, b) => Number(a[0]) - Number(b[0])).map((row) => [row[at + 1]]),
      })
      const fault = difference(column(actual), column(expected), { orderBy: true, noise: 1e-13 })
      return fault ? [`${call.sql}: ${fault.replace('\n', ', ')}`] : []
    })
  }

  const faults: string[] = []
  const known = new Map<string, Call | undefined>()
  for (const { head, calls, refuses } of entries(dialect)) {
    for (const call of calls)
      if (!known.has(call.sql + call.isZoned)) known.set(call.sql + call.isZoned, await prepared(call))
    if (!refuses && !calls.some((call) => known.get(call.sql + call.isZoned))) faults.push(`no call reaches ${head}`)
  }
  const all = [...known.values()].filter((call) => call !== undefined)
  // Spark plans many subqueries or windows in one query far more slowly than each alone.
  const kindOf = ({ sql, isAggregate, isZoned }: Call) =>
    [isAggregate, isZoned, / over /.test(sql), /select /.test(sql) && sql].join()
  const batches = [...new Set(all.map(kindOf))].flatMap((kind) => {
    const alike = all.filter((call) => kindOf(call) === kind)
    return Array.from({ length: Math.ceil(alike.length / CALLS_PER_QUERY) }, () => alike.splice(0, CALLS_PER_QUERY))
  })
  async function work() {
    while (batches.length > 0) faults.push(...(await faultsOf(batches.shift()!)))
  }
  await Promise.all(Array.from({ length: dialect === 'spark' ? 4 : 1 }, work))
  await Promise.all(contexts.map((context) => context.close()))
  return { faults, checked: all.length }
}
