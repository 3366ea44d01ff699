// Random expressions and predicates. None can overflow, so each has one right answer.

import type { Random } from '../../benchmark/support/random.mjs'
import { CALLS } from './calls.mjs'
import { isModest, type Kind, type Term, term } from './model.mjs'
import { literal } from './tables.mjs'

export const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=']

const CONSTANTS: Record<Kind, string[]> = {
  integer: ['0', '1', '2', '-1', '127', '128', '-129', '32768', '2147483648'],
  decimal: ['0.00', '1.25', '-0.50'],
  float: ['0', '1.5', 'nan'],
  text: ['', 'a', 'k1', 'k5', 'é'],
  date: ['2000-01-01', '1999-12-31'],
  timestamp: ['2000-01-01 00:00:00', '1999-12-26 13:30:00.5'],
  boolean: ['true', 'false'],
  list: ['[]', '[1]', '[0, 1, NULL]'],
}
const PATTERNS = ['%', '_', 'k1%', '%1', '%1%', '%1%2%', 'k_', '%é', '%a%b%', 'a%', '%prefix _', '', '%bytes_']
const ESCAPED_PATTERNS = ['%!%', '%!_%', '_!_b', '%!!', 'k_%']

export class Expressions {
  constructor(
    readonly random: Random,
    readonly columns: Term[],
  ) {}

  constant({ kind, samples }: Term): Term {
    const { random } = this
    const sql =
      samples.length > 0 && random.chance(0.8) ? random.pick(samples) : literal(kind, random.pick(CONSTANTS[kind]))
    const magnitude = kind === 'list' ? sql.split(',').length : Math.abs(Number(/[\d.]+/.exec(sql)?.[0])) || 0
    return { ...term(sql, kind, magnitude), samples: [sql] }
  }

  /** A column or a constant of the same kind as `like`. */
  partner(like: Term, columnChance = 0.35): Term {
    const columns = this.columns.filter(({ kind }) => kind === like.kind)
    return columns.length > 0 && this.random.chance(columnChance) ? this.random.pick(columns) : this.constant(like)
  }

  /** A column of that kind, if there is one. */
  ofKind(kind: Kind): Term {
    return this.partner(term('', kind), 0.9)
  }

  /** An INTEGER, DECIMAL or DOUBLE below a million. */
  modest(kind: 'integer' | 'decimal' | 'float'): Term {
    const value = this.ofKind(kind)
    const { sql } = isModest(value) ? value : kind === 'integer' ? term(`${value.sql} % 1000`, kind) : term('1', kind)
    const type = { integer: 'integer', decimal: 'decimal(9, 2)', float: 'double' }[kind]
    return term(`cast(${sql} as ${type})`, kind, Math.min(Math.max(1, value.magnitude), 1e6))
  }

  value(depth = 2): Term {
    const { random } = this
    if (depth === 0 || random.chance(0.45)) return random.pick(this.columns)
    const a = this.value(depth - 1)
    const b = this.partner(a)
    const either = (sql: string) => ({ ...term(sql, a.kind, Math.max(a.magnitude, b.magnitude)), samples: a.samples })
    const choice = () =>
      random.pick([
        () => `coalesce(${a.sql}, ${b.sql})`,
        () => `case when ${this.predicate(0)} then ${a.sql} ${random.pick([`else ${b.sql} `, ''])}end`,
        () => `case ${a.sql} when ${this.constant(a).sql} then ${b.sql} else ${a.sql} end`,
        () => `${random.pick(['nullif', 'least', 'greatest'])}(${a.sql}, ${b.sql})`,
      ])()
    if (random.chance(0.3)) return either(choice())
    if (a.kind === 'boolean' && random.chance(0.7)) return term(this.predicate(1), 'boolean')
    return (random.chance(0.5) && this.#arithmetic(a, b)) || this.#call(a)
  }

  #arithmetic(a: Term, b: Term): Term | undefined {
    const { random } = this
    const operator = random.pick(['+', '-', '*'])
    const magnitude = operator === '*' ? a.magnitude * b.magnitude : a.magnitude + b.magnitude
    if (a.kind === 'integer') {
      const divisor = random.pick([2, 7, 1000])
      if (random.chance(0.3)) return term(`(${a.sql} ${random.pick(['%', '//'])} ${divisor})`, a.kind, a.magnitude)
      const widest = Math.max(magnitude, a.magnitude, b.magnitude)
      if (widest > 1e30) return undefined
      const type = widest < 2e9 ? 'integer' : widest < 9e18 ? 'bigint' : 'hugeint'
      return term(`(cast(${a.sql} as ${type}) ${operator} ${b.sql})`, a.kind, magnitude)
    }
    if ((a.kind !== 'decimal' && a.kind !== 'float') || a.magnitude + b.magnitude > 1e12) return undefined
    return operator === '*'
      ? term(`(${a.sql} * 3)`, a.kind, a.magnitude * 3)
      : term(`(${a.sql} ${operator} ${b.sql})`, a.kind, magnitude)
  }

  #call(first: Term): Term {
    const { template, kind, magnitude } = this.random.pick(CALLS[first.kind])
    const { sql, operands } = this.fill(template, first)
    return term(
      sql,
      kind,
      operands.reduce((total, operand) => total + operand.magnitude, magnitude),
    )
  }

  /** Writes out a template of `calls.mts`. `first` takes the first place of its kind. */
  fill(template: string, first?: Term): { sql: string; operands: Term[] } {
    const { random } = this
    const operands: Term[] = []
    const operand = (name: string): Term => {
      if (name === first?.kind && !operands.includes(first)) return first
      if (name === 'small') return term(random.chance(0.6) ? `(${random.integer(-3, 6)})` : this.#small(), 'integer', 6)
      const [, modest] = /^modest_(\w+)/.exec(name) ?? []
      return modest ? this.modest(modest as 'integer') : this.partner(term('', name as Kind), 0.7)
    }
    const sql = template
      .replace(/«(.*?)»/g, (_, choices: string) => random.pick(choices.split('¦')))
      .replace(/\$([a-z_]+)/g, (_, name: string) => operands[operands.push(operand(name)) - 1]!.sql)
    return { sql, operands }
  }

  #small(): string {
    return `cast(${this.ofKind('integer').sql} % 5 as integer)`
  }

  predicate(depth = 2): string {
    const { random } = this
    if (depth > 0 && random.chance(0.4)) {
      const both = `(${this.predicate(depth - 1)} ${random.pick(['and', 'or', 'or'])} ${this.predicate(depth - 1)})`
      return random.chance(0.15) ? `(not ${both})` : both
    }
    const a = this.value(Math.min(depth, 1))
    const not = random.pick(['', 'not ', 'not '])
    const other = () =>
      (isModest(a) && random.chance(0.1) ? this.modest(random.pick(['integer', 'decimal', 'float'])) : this.partner(a))
        .sql
    const items = () =>
      Array.from({ length: random.pick([1, 3, 3, 12]) }, () => (random.chance(0.02) ? 'null' : this.constant(a).sql))
    const compare = () => `${random.pick([...COMPARISONS, '<>', '<=', '>='])} ${other()}`
    const like = () =>
      random.chance(0.8)
        ? `${not}${random.pick(['like', 'like', 'ilike'])} '${random.pick(PATTERNS)}'`
        : `${not}like '${random.pick(ESCAPED_PATTERNS)}' escape '!'`
    const test = random.pick([
      compare,
      compare,
      compare,
      a.kind === 'text' ? like : compare,
      a.kind === 'text' ? like : compare,
      () => `${not}between ${other()} and ${other()}`,
      () => `${random.pick(['', 'not '])}in (${items().join(', ')})`,
      () => `is ${not}null`,
      () => `is ${random.pick(['', '', 'not '])}distinct from ${other()}`,
    ])
    return `(${a.sql} ${test()})`
  }

  /** The terms as the keys of an ORDER BY, each in some direction. */
  sortKeys(terms: Term[]): string {
    const { random } = this
    return terms.map(({ sql }) => sql + random.pick(['', ' desc']) + random.pick(['', '', ' nulls first'])).join(', ')
  }
}
