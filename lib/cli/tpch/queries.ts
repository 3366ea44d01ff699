import type { Parameters } from './parameters.js'
import { TEMPLATES } from './templates.js'

export const TABLES = ['region', 'nation', 'supplier', 'customer', 'part', 'partsupp', 'orders', 'lineitem'] as const

/** The 22 queries, in order. */
export function queryTexts(parameters: Parameters): string[] {
  const fill = <N extends keyof Parameters>(number: N) => TEMPLATES[number](parameters[number])
  return Object.keys(TEMPLATES).map((number) =>
    fill(Number(number) as keyof Parameters)
      .replace(/^ {4}/gm, '')
      .trim(),
  )
}
