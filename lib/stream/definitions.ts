// What `withColumns` takes as the definition of a column.

import { checkOptions, checkText, isPlainObject } from '../check.js'
import { QueryError } from '../error.js'
import { type Operand, operandNode } from '../expr/expr.js'
import { RowGenerator } from '../expr/generators.js'
import { Node } from '../expr/node.js'
import { batchFunction, rowFunction } from '../host/functions.js'
import type { ColumnLike } from '../input/batches.js'
import type { Table } from '../result/table.js'
import type { ValueOptions } from '../result/values.js'
import type { Resolve, TypeOf } from '../types/deferred.js'
import type { Generated, Generating, GeneratorKind, Items, Needed, Path } from '../types/rows.js'
import type { SqlType } from '../types/schema.js'
import type { Double, Option, Value } from '../types/values.js'

/** The value options are for the rows that `perRow` functions get. */
export interface ColumnOptions<Names = string> extends ValueOptions {
  /** The columns that the functions read, so that no others need be made for them. By default, all. */
  requiredColumns?: readonly Names[]
}

/** Gets a batch, and gives a value for each of its rows. */
export type BatchFunction<Row extends object> = (batch: Table<Row>) => ColumnLike | Promise<ColumnLike>

/** A JavaScript function, which may be async, and the SQL type of what it gives. A bare function gives `DOUBLE`. */
export type ColumnFunction<Row extends object, Options = {}> =
  | BatchFunction<Row>
  | { readonly returns: string; readonly perBatch: BatchFunction<Row> }
  | { readonly returns: string; readonly perRow: (row: Value<Row, Options>) => unknown }

export type Definition<Row extends object, Options> =
  | Operand<Path<Row>>
  | RowGenerator<GeneratorKind, unknown, null, Path<Row>>
  | ColumnFunction<Needed<Row, Items<Option<Options, 'requiredColumns'>>>, Options>

type Defined<Row, Given> = Given extends Generating
  ? (Generated<Given, Row> & [string, unknown])[1]
  : Given extends { returns: infer Type }
    ? SqlType<Type> | null
    : Given extends (...args: never) => unknown
      ? Double | null
      : Resolve<TypeOf<Given>, Row>

export type Added<Row, Columns> = { -readonly [Column in keyof Columns]: Defined<Row, Columns[Column]> }

/** `args` are the columns that a function gets, if not all. */
export function definitionNode(name: string, given: unknown, args: Node[] | undefined, values: ValueOptions): Node {
  if (given instanceof RowGenerator) return given.node
  const definition = typeof given === 'function' ? { returns: 'DOUBLE', perBatch: given } : given
  if (!isPlainObject(definition)) return operandNode(definition as Operand)
  const { returns, perBatch, perRow } = definition as Record<string, never>
  if ((perBatch === undefined) === (perRow === undefined)) {
    throw new QueryError('INVALID_ARGUMENT', `the column "${name}" takes either \`perBatch\` or \`perRow\``, {
      hint: 'an object defines a function; for a value with fields, use struct({ ... })',
    })
  }
  checkOptions(definition, ['returns', 'perBatch', 'perRow'])
  const id = perRow === undefined ? batchFunction(perBatch!, name) : rowFunction(perRow, values, name)
  return new Node({ op: 'host', id, args, returns: checkText(`the type that "${name}" returns`, returns) })
}
