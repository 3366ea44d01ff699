// SQL as a tagged template. The text and the values cross to Rust apart, so no value is ever read as SQL.

import { checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'
import type { ReadsOf } from '../types/deferred.js'
import { Expr, type Operand, operandNode } from './expr.js'
import { Node } from './node.js'

/** @internal */
export function isTemplate(text: unknown): text is TemplateStringsArray {
  return Array.isArray(text) && 'raw' in text
}

/**
 * The text as it was typed, so that the backslash of `'\d+'` reaches SQL. Only a template's own syntax is unescaped.
 * @internal
 */
export function templateParts(text: TemplateStringsArray): string[] {
  return text.raw.map((part) => checkText('the SQL', part).replaceAll(/\\(`|\$\{)/g, '$1'))
}

/**
 * One SQL expression. Each `${...}` is an expression or a parameter, and never text. `sql<Type>` states its type.
 *
 * @example
 * ```ts
 * orders.filter(sql`placed >= date '2024-03-31' - interval '1' month and total > ${least}`)
 * ```
 */
export function sql<Type = unknown, const Values extends Operand[] = Operand[]>(
  text: TemplateStringsArray,
  ...values: Values
): Expr<Type, ReadsOf<Values[number]>> {
  if (!isTemplate(text)) throw invalid('the SQL', 'a tagged template, as in sql`a + ${b}`', text)
  if (values.some((value) => Object(value).step instanceof Node)) {
    throw new QueryError('INVALID_ARGUMENT', 'a stream cannot be part of an expression', {
      hint: 'write the whole query as ctx.sql`...`',
    })
  }
  return new Expr({ op: 'template', parts: templateParts(text), args: values.map(operandNode) })
}
