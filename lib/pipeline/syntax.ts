// A pipeline as it was written. Every part knows its place in the text.

import type { Span } from './message.js'

export interface Name {
  name: string
  at: Span
}

/** Its `name` is the parts with dots between them, which is its key among the tables of a run. */
export interface TableName extends Name {
  parts: string[]
}

export interface SortKey {
  column: Name
  descending: boolean
}

/** A column of this table, and the one of the other table that it has to equal. */
export type Link = [own: Name, other: Name]

type Arithmetic = '+' | '-' | '*' | '/'
type Comparison = 'is' | 'is not' | '<' | '<=' | '>' | '>='
type TextTest = 'starts' | 'ends' | 'contains'
export type Operator =
  | Arithmetic
  | Comparison
  | TextTest
  | ('negate' | 'not' | 'and' | 'or' | 'is missing' | 'is not missing' | 'in' | 'not in')

export type Form =
  | { form: 'column'; name: string }
  | { form: 'text'; text: string }
  | { form: 'number'; digits: string }
  | { form: 'word'; word: 'yes' | 'no' | 'missing' | 'name' | 'value' | 'kind' }
  /** The members of a set follow what is looked for in it. */
  | { form: 'operator'; operator: Operator; args: Expr[] }
  /** The arguments of `when` and `look_up` are flat, with the value for `otherwise` apart. */
  | { form: 'call'; name: Name; args: Expr[]; otherwise?: Expr }
  | { form: 'rank'; key: SortKey }
  | { form: 'matching'; table: TableName; links?: Link[] }

export type Expr = Form & { at: Span; depth: number }

export interface Definition {
  column: Name
  value: Expr
}

/** An expression in which `value` stands for each column that `selector` chooses. */
export interface ForEach {
  selector: Expr
  body: Expr
}

export type Choice = { columns: Name[]; allBut: boolean } | { selector: Expr }

/** A column, or in quotes a pattern such as `"{site}_{year}"`. */
export interface Naming extends Name {
  isPattern: boolean
}

export type Clauses =
  | { verb: 'keep'; test: Expr }
  | { verb: 'keep'; quantifier: 'any' | 'every'; each: ForEach }
  | { verb: 'pick'; choice: Choice }
  | { verb: 'add' | 'summarize'; values: Definition[] | ForEach; by: Name[] }
  | { verb: 'sort'; keys: SortKey[]; missingFirst: boolean }
  | { verb: 'take' | 'take_last'; count: string; by: Name[]; withTies: boolean }
  | { verb: 'join'; table: TableName; links?: Link[]; unmatched: 'this' | 'none' | 'both' }
  | { verb: 'add_rows'; table: TableName }
  | { verb: 'add_combinations'; columns: Name[]; by: Name[] }
  | { verb: 'drop_duplicates' }
  | { verb: 'drop_missing'; columns?: Name[] }
  | { verb: 'fill_missing'; values: Definition[] }
  | { verb: 'rename'; pairs: [renamed: Name, old: Name][] }
  | { verb: 'lengthen'; choice: Choice; name?: Naming; value?: Name }
  | { verb: 'widen'; name?: Naming; value?: Expr; by?: Name[]; filler?: Expr; giving?: Name[] }

export type Verb = Clauses['verb']

export type Step<Of extends Verb = Verb> = Clauses & { verb: Of; at: Span }

export interface Pipeline {
  source: string
  head: TableName
  steps: Step[]
  /** Every mention of a table, the head first. */
  tables: TableName[]
}
