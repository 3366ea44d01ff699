// Pipelines that use every verb and function, with answers that were worked out from the tables by reasoning.

import type { Case } from './case.mjs'
import { AWKWARD, ROWS, SCALARS } from './row-cases.mjs'
import { GROUPS, SHAPES, TABLES, WINDOWS } from './table-cases.mjs'

export const CORPUS: Case[] = [...ROWS, ...SCALARS, ...GROUPS, ...WINDOWS, ...TABLES, ...SHAPES, ...AWKWARD]

/** These check, and then fail on the data. */
export const FAILING = [
  'depot.stock then add [n] as to_number([lot])',
  'depot.stock then add [on] as to_date([item])',
  'sales then widen name [month], value [amount] by [shop] giving [jan, feb, mar]',
  'sales then widen name [month], value [amount] by [shop]',
  'sales then widen name [month], value [amount] giving [jan, feb]',
]

/** Spark SQL cannot be printed for these. */
export const isOpenWiden = (text: string) => /then widen(?!.* giving )/.test(text)
