import { inspect } from 'node:util'

import type * as Arrow from 'apache-arrow'

import { checkOptions } from '../check.js'
import { unknownColumn } from '../error.js'
import type { Chunk, Column, Output } from '../native.js'
import type { Value } from '../types/values.js'
import { toArrow } from './arrow.js'
import { requireArrow } from './arrow-module.js'
import { drawTable } from './grid.js'
import type { Reader, Row as AnyRow } from './objects.js'
import { checkValueOptions, rowReader, VALUE_OPTIONS, valueReader, type ValueOptions } from './values.js'

/** A column's name, and its type as SQL spells it. */
export interface Field {
  name: string
  type: string
}

/** @internal */
export const toFields = (columns: Column[]): Field[] => columns.map(({ name, type }) => ({ name, type }))

/** Rows that a query gave, held as Arrow buffers. It needs no context, and `console.log` draws it as a grid. */
export class Table<Row extends object = AnyRow> {
  readonly #output: Output
  readonly numRows: number

  /** @internal */
  constructor(output: Output) {
    this.#output = output
    this.numRows = output.chunks.reduce((sum, chunk) => sum + chunk.length, 0)
  }

  /** @internal */
  get output(): Output {
    return this.#output
  }

  get schema(): Field[] {
    return toFields(this.#output.columns)
  }

  /**
   * The values of one column.
   *
   * @example
   * ```ts
   * const table = await ctx.sql('select range as n from range(3)').collect()
   * table.column('n') // [0, 1, 2]
   * ```
   */
  column<Name extends keyof Row & string, const Options extends ValueOptions = {}>(
    name: Name,
    options: Options = {} as Options,
  ): Value<Row[Name], Options>[] {
    const { columns } = this.#output
    const index = columns.findIndex((column) => column.name === name)
    if (index < 0) throw unknownColumn(name, columns)
    return this.#readAll(options, (chunk) => valueReader(columns[index]!, chunk.columns[index]!, options))
  }

  /**
   * An object per row, all made at once. For many rows prefer `stream.toArray()`, which lets the event loop turn.
   *
   * @example
   * ```ts
   * const table = await ctx.sql('select 1.50 as price').collect()
   * table.toArray() // [{ price: '1.50' }]
   * table.toArray({ decimal: 'number' }) // [{ price: 1.5 }]
   * ```
   */
  toArray<const Options extends ValueOptions = {}>(options: Options = {} as Options): Value<Row, Options>[] {
    return this.#readAll(options, (chunk) => rowReader(this.#output.columns, chunk.columns, options))
  }

  /** An apache-arrow table over the same buffers. */
  toArrow(): Arrow.Table {
    return toArrow(requireArrow(), this.#output)
  }

  [inspect.custom](): string {
    return drawTable(this.#output, this.numRows)
  }

  #readAll<T>(options: ValueOptions, readerOf: (chunk: Chunk) => Reader): T[] {
    checkOptions(options, VALUE_OPTIONS)
    checkValueOptions(options)
    const values: T[] = []
    for (const chunk of this.#output.chunks) {
      const read = readerOf(chunk)
      for (let row = 0; row < chunk.length; row++) values.push(read(row) as T)
    }
    return values
  }
}
