// One set of random tables, held by DuckDB and by us in several ways, and the verdict on a query of them.

import { join } from 'node:path'
import { DuckDB } from '../../benchmark/engines/duckdb.mjs'
import type { Dunnart } from '../../benchmark/engines/dunnart.mjs'
import { type Engine, quote } from '../../benchmark/engines/engine.mjs'
import type { Answer } from '../../benchmark/support/answer.mjs'
import { Random } from '../../benchmark/support/random.mjs'
import { mismatch } from '../oracle/check.mjs'
import { openDunnart } from '../oracle/settings.mjs'
import type { Query, Relation } from './model.mjs'
import { randomQuery } from './queries.mjs'
import { type Size, SIZES } from './sizes.mjs'
import { createTable } from './tables.mjs'

/** Every query has one of these outcomes, and is counted by it. */
export const OUTCOMES = {
  rows: "gave DuckDB's rows",
  empty: 'gave no rows, as in DuckDB',
  error: 'failed, as in DuckDB',
  settled: 'gave the rows that DuckDB gives only without its optimizer',
  refused: 'were too much for DuckDB, so our ways were compared with each other',
  lost: 'crashed or hung DuckDB',
  fault: 'went wrong',
}

export interface Verdict {
  outcome: keyof typeof OUTCOMES
  /** The way that went wrong. */
  way?: string
  detail?: string
}

/** The codes with which we refuse a value, where DuckDB has these kinds of error. */
const BAD_VALUE_CODES = ['OVERFLOW', 'CONVERSION', 'INVALID_ARGUMENT']
const BAD_VALUE_MESSAGE = /(Out of Range|Conversion|Invalid Input) Error/

/** Nested loops stand in for DuckDB's range join, which can turn a null into a value in a semi join. */
const PLAINLY = 'pragma disable_optimizer; set nested_loop_join_threshold = 1000'
const AS_USUAL = 'pragma enable_optimizer; reset nested_loop_join_threshold'

type Result = Answer | (Error & { code?: string })

const attempt = (engine: Engine, sql: string): Promise<Result> => engine.answer(sql).catch((error) => error)
const firstLine = ({ message }: Error) => message.split('\n')[0]!

/** Neighbouring seeds of `Random` would give streams that overlap. */
const randomFrom = (seed: number) => new Random(new Random(seed).fraction() * 2 ** 32)

export class Round {
  readonly #ways = new Map<string, Dunnart>()

  private constructor(
    private readonly size: Size,
    readonly number: number,
    private readonly folder: string,
    private readonly tables: Relation[],
    private duckdb: DuckDB,
  ) {}

  /** Consecutive seeds share their tables. */
  static numberOf = (size: Size, seed: number) => Math.floor(seed / SIZES[size].queriesPerRound)

  /** Writes the tables to `folder`, as `t0.parquet` and so on. */
  static async open(size: Size, seed: number, folder: string): Promise<Round> {
    const number = Round.numberOf(size, seed)
    const random = randomFrom(~number)
    const duckdb = await DuckDB.open(1)
    const tables = []
    for (const [i, rowCounts] of SIZES[size].tables.entries()) {
      tables.push(await createTable(duckdb, random, `t${i}`, random.pick(rowCounts)))
      const layout = [
        `row_group_size ${random.pick([2048, 50_000, 122_880])}`,
        `parquet_version ${random.pick(['v1', 'v1', 'v2'])}`,
        `compression ${random.pick(['snappy', 'zstd'])}`,
      ]
      await duckdb.execute(`copy t${i} to ${quote(join(folder, `t${i}.parquet`))} (${layout.join(', ')})`)
    }
    return new Round(size, number, folder, tables, duckdb)
  }

  query(seed: number): Query {
    return randomQuery(randomFrom(seed), this.tables, SIZES[this.size])
  }

  /** `onStart` is told who is about to run the query: a way, or `undefined` for DuckDB. */
  async judge(query: Query, ways: string[], onStart: (way?: string) => void = () => {}): Promise<Verdict> {
    onStart()
    const expected = await this.#ask(query.sql)
    const results: Result[] = []
    for (const way of ways) {
      onStart(way)
      results.push(await attempt(await this.#way(way), query.sql))
    }
    const faultAgainst = (standard: Result): Verdict | undefined => {
      const details = results.map((result) => disagreement(result, standard, query))
      const i = details.findIndex(Boolean)
      return i < 0 ? undefined : { outcome: 'fault', way: ways[i]!, detail: details[i]! }
    }
    const isAnswer = (result: Result) =>
      !(result instanceof Error) || (query.mayFail && BAD_VALUE_MESSAGE.test(result.message))

    const fault = isAnswer(expected) ? faultAgainst(expected) : undefined
    if (isAnswer(expected) && !fault) {
      return { outcome: expected instanceof Error ? 'error' : expected.rows.length > 0 ? 'rows' : 'empty' }
    }
    onStart()
    const plain = await this.#ask(query.sql, { optimize: false })
    if (isAnswer(plain)) return faultAgainst(plain) ? (fault ?? faultAgainst(plain)!) : { outcome: 'settled' }
    if (fault) return fault

    onStart('unoptimized')
    const own = await attempt(await this.#way('unoptimized'), query.sql)
    const refusal: Verdict = { outcome: 'refused', detail: firstLine(expected as Error) }
    const isRefusedToo = (result: Result) => result instanceof Error && result.code !== 'INTERNAL'
    if (isRefusedToo(own) && [own, ...results].every((each) => !(each instanceof Error) || isRefusedToo(each)))
      return refusal
    return own instanceof Error
      ? { outcome: 'fault', way: 'unoptimized', detail: failure(own) }
      : (faultAgainst(own) ?? refusal)
  }

  async #ask(sql: string, { optimize = true } = {}): Promise<Result> {
    if (!optimize) await this.duckdb.execute(PLAINLY)
    const result = await attempt(this.duckdb, sql)
    if (result instanceof Error && /INTERNAL|FATAL/.test(result.message)) {
      // Such an error may leave the database unusable.
      await this.duckdb.close()
      this.duckdb = await this.#load(await DuckDB.open(1), 'memory')
    } else if (!optimize) await this.duckdb.execute(AS_USUAL)
    return result
  }

  async #way(name: string): Promise<Dunnart> {
    if (!this.#ways.has(name)) {
      const { source = 'memory', ...settings } = SIZES[this.size].ways[name]!
      this.#ways.set(name, await this.#load(openDunnart(settings), source))
    }
    return this.#ways.get(name)!
  }

  async #load<E extends Engine>(engine: E, source: 'memory' | 'parquet'): Promise<E> {
    for (const { sql: name } of this.tables) await engine.addTable(name, join(this.folder, `${name}.parquet`), source)
    return engine
  }

  async close() {
    for (const engine of [this.duckdb, ...this.#ways.values()]) await engine.close()
  }
}

const failure = (error: Error & { code?: string }) => `${error.code}: ${firstLine(error)}`

function disagreement(actual: Result, expected: Result, query: Query): string | undefined {
  if (actual instanceof Error) {
    return expected instanceof Error && BAD_VALUE_CODES.includes(actual.code!) ? undefined : failure(actual)
  }
  return expected instanceof Error ? `no error, expected ${firstLine(expected)}` : mismatch(actual, expected, query)
}
