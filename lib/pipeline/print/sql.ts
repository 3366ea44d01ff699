// A pipeline as SQL: its plan, over tables that have only columns, goes to the engine's writer.

import { DataStream } from '../../stream/data-stream.js'
import type { Schemas } from '../check/scope.js'
import type { Checked } from '../checked.js'
import { lowerToPrint } from '../lower/steps.js'
import { notBuilt } from '../message.js'
import type { Pipeline } from '../syntax.js'
import { localContext, outline } from '../tables.js'

export async function toSql(dialect: 'duckdb' | 'spark', { tables }: Pipeline, checked: Checked, schemas: Schemas) {
  const outlines = tables.map((table) => {
    // A column of nothing but nulls has a type that no table can have. DuckDB stores it as an integer.
    const schema = schemas
      .get(table.name)!
      .map(({ name, type }): [string, string] => [name, type.replace(/^NULL/, 'INTEGER')])
    return [table.name, outline(table, schema)] as const
  })
  const { step, pivot } = lowerToPrint(checked, new Map(outlines))
  if (pivot && dialect === 'spark') {
    const text = 'Spark SQL has to be told the new columns of `widen`. List them, as in `giving [a, b]`'
    throw notBuilt(checked.stages.at(-1)!.step.at, text)
  }
  const stream = new DataStream(localContext().runtime, step)
  return (await stream.resolving({}, (resolution) => resolution.sqlOf(step, { dialect, pivot }))).sql
}
