// What a step can see: the columns that come in, the other tables, and the sort in force.

import { type Action, type Column, type Key, namesOf, newColumn, type Operation, type Other } from '../checked.js'
import type { Value } from '../checked.js'
import { MOST_PARTS, pastLimit } from '../limits.js'
import { illegal, quoted, Refusal, type Remark, type Span, unknownName } from '../message.js'
import type { Name, TableName } from '../syntax.js'
import { typeOfSql } from './kinds.js'

/** The columns of each table that may be named. One that has none is known only as something to suggest. */
export type Schemas = ReadonlyMap<string, readonly { name: string; type: string }[] | undefined>

export class Columns {
  readonly #byName = new Map<string, Column>()

  constructor(
    readonly all: Column[],
    readonly owner = 'The table',
  ) {
    for (const column of all) this.#byName.set(column.name, column)
  }

  find(name: string): Column | undefined {
    return this.#byName.get(name)
  }

  get({ name, at }: Name): Column {
    const column = this.find(name)
    if (column) return column
    throw new Refusal('UNKNOWN_COLUMN', at, unknownName('column', name, namesOf(this.all), `${this.owner} has`))
  }

  /** Refuses a name that is listed twice. */
  list(names: readonly Name[]): Column[] {
    return eachOnce(names).map((name) => this.get(name))
  }

  without(names: readonly string[]): Column[] {
    const dropped = new Set(names)
    return this.all.filter(({ name }) => !dropped.has(name))
  }
}

export function eachOnce<Named extends Name>(names: readonly Named[], verb = 'listed'): readonly Named[] {
  const seen = new Set<string>()
  for (const { name, at } of names) {
    if (seen.has(name)) throw illegal(at, `${quoted(name)} is ${verb} twice. Remove or rename one of them`)
    seen.add(name)
  }
  return names
}

export class Scope {
  readonly #schemas: Schemas
  #parts = 0
  columns = new Columns([])
  /** The keys of the `sort` in force. */
  sort?: Key[]
  /** Those of the step at hand. */
  operations: Operation[] = []
  readonly assumptions: Remark[] = []

  constructor(schemas: Schemas) {
    this.#schemas = schemas
  }

  table(table: TableName): Other {
    const fields = this.#schemas.get(table.name)
    if (fields) return { table, columns: fields.map(({ name, type }) => newColumn(name, typeOfSql(type))) }
    const unknown = unknownName('table', table.name, [...this.#schemas.keys()].filter(Boolean), 'The tables are')
    const advice = `Pass it among the tables, as in ${quoted(`{ '${table.name}': rows }`)}`
    throw new Refusal('UNKNOWN_TABLE', table.at, `${unknown.replace(/\.?$/, '.')} ${advice}`)
  }

  /** Adds an operation, which gives `columns`. */
  emit(action: Action, columns = this.columns.all): void {
    this.operations.push(Object.assign(action, { columns }))
    if (columns !== this.columns.all) this.columns = new Columns(columns)
  }

  /** The order that some verbs leave their rows in. It is no sort in force. */
  emitSort(columns: Column[]): void {
    const keys = columns.map((column) => ({ column, descending: false, missingFirst: false }))
    if (keys.length > 0) this.emit({ op: 'sort', keys })
  }

  needSort(at: Span, what: string): Key[] {
    if (this.sort) return this.sort
    throw illegal(at, `${what} depends on the order of the rows, and no sort is in force. Put a \`sort\` before it`)
  }

  assume(at: Span, text: string): void {
    this.assumptions.push({ label: 'assumption', text, at })
  }

  /** Refuses a value that is too large to walk. */
  bounded(value: Value): Value {
    if (this.#parts + value.size <= MOST_PARTS) return value
    throw pastLimit(value.at, MOST_PARTS, 'parts in all expressions', 'Compute what is repeated in an `add` before')
  }

  /** Counts a finished value against the limit. */
  charge(value: Value): Value {
    this.#parts += this.bounded(value).size
    return value
  }
}
