import { nameList, optionalNames, type Some } from '../../arguments.js'
import { checkOptions, checkText } from '../../check.js'
import { type Executor, executorFunction, type MaybeBatch, transformFunction } from '../../host/functions.js'
import type { Table } from '../../result/table.js'
import type { AnyRow, Name, Needed } from '../../types/rows.js'
import type { RowOf, Schema } from '../../types/schema.js'
import type { DataStream } from '../data-stream.js'
import { hostStep } from '../host-step.js'
import { ReshapeMethods } from './reshape.js'

const required = (names: unknown) => (names === undefined ? undefined : nameList('requiredColumns', names))

/** The methods of `DataStream` that work on whole batches, whose sizes are never promised. */
export abstract class TransformMethods<in out Row extends object> extends ReshapeMethods<Row> {
  /**
   * Gives each batch to `map`, which may be async, and gives a batch of any length or nothing. It gets only
   * `requiredColumns`, by default all. No filter moves through it.
   *
   * @example
   * ```ts
   * notes.transform((batch) => ({ word: batch.column('body').flatMap((body) => body.split(' ')) }), { word: 'VARCHAR' }, ['body'])
   * ```
   */
  transform<const Declared extends Schema, Column extends Name<Row> = never>(
    map: (batch: Table<Needed<Row, NoInfer<Column>>>) => MaybeBatch,
    newSchema: Declared,
    requiredColumns?: readonly Column[],
  ): DataStream<RowOf<Declared>> {
    const input = { node: this.step, columns: required(requiredColumns) }
    return this.streamOf(hostStep(transformFunction(map), [input], newSchema, false))
  }

  /**
   * Gives the `groupBy` keys, then SQL expressions that each have an alias. Aggregates in it may be partial, as if it ran
   * on each batch alone, so aggregate its result again.
   */
  transformSql<Result extends object = AnyRow>(selectList: string, groupBy: Some<Name<Row>> = []): DataStream<Result> {
    const text = checkText('the select list', selectList)
    return this.derive({ op: 'transformSql', text, keys: optionalNames(groupBy) })
  }

  /**
   * Gives the batches in order to `executor.execute`, and then calls `executor.done`. Each may be async, and may give
   * a batch. Pass a function that makes the executor, so that each run starts afresh. One executor gets every row of
   * a run, and so all those of each `by` key.
   *
   * @example
   * ```ts
   * const counter = () => {
   *   let rows = 0
   *   return { execute: (batches) => void batches.forEach((batch) => (rows += batch.numRows)), done: () => [{ rows }] }
   * }
   * orders.statefulTransform(counter, { rows: 'BIGINT' }, ['id'])
   * ```
   */
  statefulTransform<const Declared extends Schema, Column extends Name<Row> = never>(
    executor: Executor<Needed<Row, NoInfer<Column>>> | (() => Executor<Needed<Row, NoInfer<Column>>>),
    newSchema: Declared,
    requiredColumns?: readonly Column[],
    options: { by?: Some<Name<Row>> } = {},
  ): DataStream<RowOf<Declared>> {
    checkOptions(options, ['by'])
    const input = { node: this.step, columns: required(requiredColumns), by: optionalNames(options.by) }
    return this.streamOf(hostStep(executorFunction(executor), [input], newSchema, true))
  }
}
