// What the steps of one query share: its names, its tables, and the columns of the queries around a subquery.

import type { Random } from '../../benchmark/support/random.mjs'
import { Expressions } from './expressions.mjs'
import type { Relation, Term } from './model.mjs'

/** Makes a relation from another. `depth` bounds the steps of any more that it needs. */
export type Step = (builder: Builder, input: Relation, depth: number) => Relation

export class Builder {
  #names = 0
  /** The columns that a correlated subquery may read. */
  outer: Term[] = []

  constructor(
    readonly random: Random,
    private readonly tables: Relation[],
    private readonly steps: Step[],
    /** No step makes more rows than this. */
    public mostRows: number,
  ) {}

  /** A table, and then `depth` steps. */
  relation(depth: number): Relation {
    if (depth > 0) return this.step(this.relation(depth - 1), depth - 1)
    const fitting = this.tables.filter(({ rows }, i) => i === 0 || rows <= this.mostRows)
    // The first is the smallest, and may be empty, which leaves little to test.
    return this.aliased(this.random.pick(fitting.length > 1 && this.random.chance(0.9) ? fitting.slice(1) : fitting))
  }

  step(input: Relation, depth: number): Relation {
    return this.random.pick(this.steps)(this, input, depth)
  }

  /** A second input for a step, as one item of FROM. */
  other(depth: number): Relation {
    return this.simple(this.relation(this.random.integer(0, depth)))
  }

  /** Builds what is evaluated for each row of `around`, whose columns it may read at any depth. */
  correlated<T>(around: Relation, build: () => T): T {
    const { outer, mostRows } = this
    this.outer = [...outer, ...around.columns]
    this.mostRows /= Math.max(1, around.rows)
    const built = build()
    Object.assign(this, { outer, mostRows })
    return built
  }

  over(columns: Term[]): Expressions {
    return new Expressions(this.random, columns)
  }

  /** Expressions of the input, and of a few outer columns. */
  visible({ columns }: Relation): Expressions {
    const outer = this.random.sample(this.outer, Math.ceil(columns.length / 2))
    return this.over([...columns, ...outer.map((column) => ({ ...column, repeats: Infinity }))])
  }

  aliased({ sql, columns, rows, key }: Relation): Relation {
    const alias = this.name('r')
    const qualified = columns.map((column) => ({ ...column, sql: `${alias}.${column.sql}` }))
    return {
      sql: `${sql} as ${alias}`,
      rows,
      columns: qualified,
      ...(key && { key: qualified[columns.indexOf(key)]! }),
    }
  }

  /** The same rows as one item of FROM, which a join is not. */
  simple(input: Relation): Relation {
    return / as r\d+$/.test(input.sql) ? input : this.derive(this.kept(input), `from ${input.sql}`, input.rows)
  }

  /** A subquery in FROM. */
  derive(terms: Term[], rest: string, rows: number, modifier = ''): Relation {
    const { sql, columns } = this.select(terms, rest, modifier)
    return { sql: `(${sql}) as ${this.name('r')}`, rows, columns }
  }

  /** Names are unique in the whole query, and a column keeps its name, so that a step can be cut out of a failure. */
  select(terms: Term[], rest: string, modifier = ''): { sql: string; columns: Term[] } {
    const taken = this.outer.map(({ sql }) => sql)
    const columns = terms.map((each) => {
      const keepsName = /^c\d+$/.test(each.sql) && !taken.includes(each.sql)
      taken.push(each.sql)
      return keepsName ? each : { ...each, sql: this.name('c') }
    })
    const items = terms.map(({ sql }, i) => (sql === columns[i]!.sql ? sql : `${sql} as ${columns[i]!.sql}`))
    return { sql: `select ${modifier}${items.join(', ')} ${rest}`, columns }
  }

  kept({ columns }: Relation, most = 4): Term[] {
    return this.random.sample(columns, most)
  }

  name(prefix: string): string {
    return prefix + ++this.#names
  }
}
