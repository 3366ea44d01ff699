// Formulas and expressions, in the form that crosses to Rust.

import { checkEntries, checkText, isPlainObject } from '../../check.js'
import { invalid } from '../../error.js'
import { apply, Expr } from '../../expr/expr.js'
import { flatten, Step } from '../../stream/node.js'
import { asCondition, parseDefinition, parseExpression } from './parser.js'

/** A formula such as `'Price > 10'`, or an expression such as `col('Price').gt(10)`. */
export type Formula = string | Expr

/** `'Name = formula'`, a column's name, an expression with an alias, an array of these, or `{ Name: formula }`. */
export type Definitions = Formula | readonly Formula[] | Readonly<Record<string, Formula>>

export interface FormulaPlan {
  exprs: { op: string; name?: string }[]
}

const IN_SIGHT = new Step({ op: 'dataset', id: 0 })

export function planOf(expr: Expr): FormulaPlan {
  return JSON.parse(flatten(new Step({ op: 'select', input: IN_SIGHT, columns: [expr.node] })).json)
}

function toExpr(formula: unknown, columns: ReadonlySet<string>): Expr {
  if (formula instanceof Expr) return formula
  if (typeof formula !== 'string') throw invalid('a formula', 'text or an expression', formula)
  return parseExpression(checkText('a formula', formula), columns)
}

function named(formula: unknown, columns: ReadonlySet<string>): [string, Expr] {
  if (typeof formula === 'string') return parseDefinition(checkText('a formula', formula), columns)
  const expr = toExpr(formula, columns)
  const { op, name } = expr.node.fields
  if (op === 'alias' || op === 'col') return [name as string, expr]
  throw invalid('an expression that defines a column', 'named by .alias()', formula)
}

/** Each sees `columns`, and those that are defined before it. */
export function definitionPlans(given: readonly Definitions[], columns: readonly string[]): [string, FormulaPlan][] {
  const inSight = new Set(columns)
  const plan = ([name, expr]: [string, Expr]): [string, FormulaPlan] => {
    inSight.add(name)
    return [name, planOf(expr)]
  }
  return given.flat().flatMap((item) => {
    if (!isPlainObject(item)) return [plan(named(item, inSight))]
    return checkEntries('the formulas', item).map(([name, formula]) => plan([name, toExpr(formula, inSight)]))
  })
}

/** True where all are. One that can fail sees only the rows that passed those before it. */
export function conditionPlan(given: readonly unknown[], columns: readonly string[]): FormulaPlan {
  const inSight = new Set(columns)
  const conditions = given.flat().map((formula) => asCondition(toExpr(formula, inSight)))
  return planOf(conditions.length === 1 ? conditions[0]! : apply('and', ...conditions))
}
