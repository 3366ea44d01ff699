// What the printouts for data-frame libraries share: a chain of calls, one or a few for each operation.

import type { Checked, Column, Definition, Literal, Operation, RowFunction, Value } from '../checked.js'
import { findPart, namesOf, unusedPrefix } from '../checked.js'
import { called, columnValue, literal } from '../check/kinds.js'
import { MOST_PRINTED, pastLimit } from '../limits.js'
import { notBuilt, quoted, type Span } from '../message.js'
import { arrange } from '../order.js'

/** An expression in a target's language. Within a template it gets the parentheses that an operand needs. */
export class Code {
  constructor(
    /** As it is written where nothing binds to it: in a list, or as an argument. */
    readonly bare: string,
    readonly value: Value,
    readonly isLoose = false,
    /** Whether it is one plain value, and not a column of them. */
    readonly isScalar = false,
  ) {}

  /** Its text, if it is text that is written out. */
  get text(): string | undefined {
    const { value } = this
    return value.op === 'literal' && value.type === 'text' && value.value !== null ? String(value.value) : undefined
  }

  toString(): string {
    return this.isLoose ? `(${this.bare})` : this.bare
  }
}

/** A plain string needs no parentheses as an operand. */
export type Written = string | { loose: string } | { scalar: string }

export const loose = (text: string): Written => ({ loose: text })

export const commas = (items: readonly (Code | string)[]) =>
  items.map((item) => (typeof item === 'string' ? item : item.bare)).join(', ')

export const infix = (sign: string) => (args: Code[]) => loose(args.join(` ${sign} `))

/** The arguments of a function. It has as many as its signature says, so none that is read is absent. */
export type Args = [Code, Code, Code, ...Code[]]

export type Calls = Record<RowFunction, (args: Args, value: Value) => Written>

export const OPERATORS = {
  '+': infix('+'),
  '-': infix('-'),
  '*': infix('*'),
  '/': infix('/'),
  negate: ([x]: Args) => loose(`-${x}`),
  is: infix('=='),
  'is not': infix('!='),
  '<': infix('<'),
  '<=': infix('<='),
  '>': infix('>'),
  '>=': infix('>='),
  and: infix('&'),
  or: infix('|'),
} satisfies Partial<Calls>

/** The branches of a `when`, and its value for `otherwise` unless that is missing. */
export function branchesOf(args: Args): [branches: [test: Code, result: Code][], otherwise?: Code] {
  const pairs = Array.from({ length: args.length >> 1 }, (_, at): [Code, Code] => [args[2 * at]!, args[2 * at + 1]!])
  const { value } = args.at(-1)!
  return [pairs, value.op === 'literal' && value.value === null ? undefined : args.at(-1)]
}

/** As Python and R both read it. */
export const quote = (text: string) => JSON.stringify(text)

export const isConstant = (value: Value) => !findPart(value, ({ op }) => op === 'column')

/** Whether a value reads a column that one before it replaces, which matters where they are assigned in turn. */
export function readsReplaced(values: Definition[]): boolean {
  const replaced = new Set<string>()
  return values.some(([name, value]) => {
    const reads = findPart(value, (part) => part.op === 'column' && replaced.has(part.name))
    replaced.add(name)
    return reads
  })
}

/** The operation that a value is part of, if it may read other rows. */
export type Place = Pick<Operation<'add' | 'summarize'>, 'op' | 'by' | 'order'>

export type Reading = Value & { op: 'aggregate' | 'window' | 'rank' | 'rolling' }

const ONE_ROW: Place = { op: 'add', by: [] }

export type Operations = { [Op in Operation['op']]: (operation: Operation<Op>) => string | string[] }

export abstract class Printer {
  /** Whether the library keeps rows in order by itself. */
  protected readonly keepsOrder: boolean = true
  /** The columns that go into the operation at hand, and the place of its step. */
  protected incoming: Column[] = []
  protected at: Span = { start: 0, end: 0 }
  /** The names of columns that the library takes for something else. */
  protected readonly misread?: { names: RegExp; library: string; as: string }

  protected abstract readonly calls: Calls
  protected abstract readonly operations: Operations
  protected abstract column(name: string): string
  protected abstract literal(value: Literal): string
  /** A scalar as a column. */
  protected abstract repeated(scalar: Code): string
  /** A value that reads other rows. Its first argument is never a scalar. */
  protected abstract reading(value: Reading, args: Args, place: Place): Written
  protected abstract program(checked: Checked, calls: string[]): string

  print(checked: Checked): string {
    this.incoming = checked.head.columns
    this.at = checked.head.table.at
    const calls = arrange(checked, { isLazy: false, keepsOrder: this.keepsOrder }).flatMap(({ step, operations }) => {
      this.at = step.at
      return this.chain(operations)
    })
    return this.program(checked, calls)
  }

  protected chain(operations: Operation[]): string[] {
    return operations.flatMap((operation) => {
      this.#checkNames([...this.incoming, ...operation.columns])
      const print = this.operations[operation.op] as (operation: Operation) => string | string[]
      const calls = print(operation)
      this.incoming = operation.columns
      return calls
    })
  }

  protected code(value: Value, place = ONE_ROW): Code {
    const code = toCode(this.#written(value, place), value)
    if (code.bare.length <= MOST_PRINTED) return code
    throw pastLimit(
      value.at,
      MOST_PRINTED,
      'characters in a printed expression',
      'Compute a part of it in an `add` before',
    )
  }

  /** `code` as a column, if it is not one. */
  protected lifted(code: Code): Code {
    return code.isScalar ? new Code(this.repeated(code), code.value) : code
  }

  /** The arguments of a function, as the library needs them. */
  protected prepared(_name: RowFunction, args: Code[]): Code[] {
    return args
  }

  /** A name that no column at hand has. */
  protected spare(stem: string, operation: Operation): string {
    return unusedPrefix(stem, [...this.incoming, ...operation.columns])
  }

  /** A `take` with ties of sorted rows: each row stands at the place of the first of those that it ties with. */
  protected takeWithTies(operation: Operation<'take'>): string[] {
    const { count, fromEnd, by, keys = [], columns } = operation
    const { at } = this
    const name = this.spare('_place', operation)
    const wider: Column[] = [...columns, { name, type: 'integer', id: Symbol() }]
    const place = columnValue(wider.at(-1)!, at)
    const traits = { type: 'integer', at, size: 1 } as const
    const number: Value = { op: 'window', name: 'row_number', args: [], ...traits }
    const after = called('-', [{ op: 'aggregate', name: 'row_count', args: [], ...traits }, number], 'integer', at)
    const first: Value = { op: 'aggregate', name: 'smallest', args: [place], ...traits }
    const level = [...new Set([...by, ...namesOf(keys.map(({ column }) => column))])]
    return this.chain([
      { op: 'add', values: [[name, fromEnd ? after : number]], by, columns: wider },
      { op: 'add', values: [[name, first]], by: level, columns: wider },
      {
        op: 'keep',
        test: called(fromEnd ? '<' : '<=', [place, literal(count, 'integer', at)], 'truth', at),
        columns: wider,
      },
      { op: 'pick', dropped: [name], columns },
    ])
  }

  #checkNames(columns: Column[]): void {
    if (!this.misread) return
    const { names, library, as } = this.misread
    const odd = columns.find(({ name }) => names.test(name))
    if (odd) throw notBuilt(this.at, `${library} takes ${quoted(odd.name)} for ${as}. Give the column another name`)
  }

  #written(value: Value, place: Place): Written | Code {
    if (value.op === 'column') return this.column(value.name)
    if (value.op === 'literal') {
      const text = this.literal(value)
      return new Code(text, value, text.startsWith('-'), true)
    }
    const args = value.args.map((arg) => this.code(arg, place))
    if (value.op === 'call') return this.calls[value.name](this.prepared(value.name, args) as Args, value)
    return this.reading(value, args.map((arg, index) => (index === 0 ? this.lifted(arg) : arg)) as Args, place)
  }
}

export function toCode(written: Written | Code, value: Value): Code {
  if (written instanceof Code) return written
  if (typeof written === 'string') return new Code(written, value)
  return 'loose' in written ? new Code(written.loose, value, true) : new Code(written.scalar, value, false, true)
}
