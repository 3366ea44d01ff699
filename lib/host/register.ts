// Functions that SQL calls by name.

import { checkChoice, checkOptions, checkText } from '../check.js'
import { invalid } from '../error.js'
import { unwrap } from '../failure.js'
import { checkFunction, type HostFunction } from '../native.js'
import { VALUE_OPTIONS, type ValueOptions } from '../result/values.js'
import type { Callable } from './callable.js'
import { batchFunction, scalarFunction } from './functions.js'

export interface FunctionOptions extends ValueOptions {
  /** The type of its result, as SQL spells it. */
  returns: string
  /** The types that its arguments are coerced to. Without them it takes any. */
  parameters?: readonly string[]
  /** By default it gets the values of one row. For a `'batch'` it gets an array for each argument, and gives an array. */
  per?: 'row' | 'batch'
}

export interface NamedFunction {
  callable: Callable
  declaration: HostFunction
}

export function namedFunction(name: string, fn: (...args: any[]) => any, options: FunctionOptions): NamedFunction {
  checkOptions(options, ['returns', 'parameters', 'per', ...VALUE_OPTIONS])
  const { returns, parameters, per = 'row', ...values } = options
  if (parameters !== undefined && !Array.isArray(parameters)) throw invalid('parameters', 'an array', parameters)
  // This checks `fn` and `values` for either form.
  let callable = scalarFunction(fn, values, name)
  if (checkChoice('per', per, ['row', 'batch']) === 'batch') {
    callable = batchFunction((batch) => fn(...batch.schema.map((field) => batch.column(field.name, values))), name)
  }
  const declaration = {
    id: callable.id,
    name,
    returns: checkText('returns', returns),
    parameters: parameters && Array.from(parameters, (type) => checkText('the type of a parameter', type)),
  }
  unwrap(checkFunction(declaration))
  return { callable, declaration }
}
