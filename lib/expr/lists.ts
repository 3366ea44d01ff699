import { checkInteger } from '../check.js'
import type { Deferred, ElementOf, ReadsOf, TypeOf } from '../types/deferred.js'
import type { Double, Int64 } from '../types/values.js'
import { type Applied, apply, type Expr, type Operand, type Stated } from './expr.js'

/** SQL counts from 1 at the start, and like JavaScript from -1 at the end. */
function sqlPosition(what: string, index: number): number {
  return checkInteger(what, index, Number.MIN_SAFE_INTEGER) < 0 ? index : index + 1
}

/** @internal */
export function slice(sequence: Expr, start: number, end: number | undefined): Stated {
  const last = end === undefined ? -1 : sqlPosition('the end', end) - 1
  return apply('list_slice', sequence, sqlPosition('the start', start), last)
}

type EntryPart<Map, Part> = Deferred<'field', ElementOf<Map>, Part>

/** The functions of `expr.list`. Each gives null for a null list. For lambdas see `filter`, `transform` and their kin. */
export class ListMethods<out Type, out Reads> {
  readonly #list: Expr

  /** @internal */
  constructor(list: Expr) {
    this.#list = list
  }

  /** The number of elements, null ones included. */
  length(): Applied<Int64, Type, Reads> {
    return apply('len', this.#list)
  }

  /** The element at `index`, which counts from 0, or from the end if negative. Null if there is none. */
  at(index: number): Expr<ElementOf<Type> | null, Reads> {
    return apply('list_extract', this.#list, sqlPosition('the index', index))
  }

  /** As JavaScript's `slice`: from `start` up to `end`, which count from 0, or from the end if negative. */
  slice(start: number, end?: number): Expr<Type, Reads> {
    return slice(this.#list, start, end)
  }

  /** Whether an element equals `value`. */
  contains<const Sought extends Operand>(value: Sought): Applied<boolean, Type, Reads, Sought> {
    return apply('list_contains', this.#list, value)
  }

  /** The elements in ascending order, with nulls last. */
  sort(): Expr<Type, Reads> {
    return apply('list_sort', this.#list)
  }

  /** The elements from last to first. */
  reverse(): Expr<Type, Reads> {
    return apply('list_reverse', this.#list)
  }

  /** Each element that is not null, once, in no promised order. */
  distinct(): Expr<Type, Reads> {
    return apply('list_distinct', this.#list)
  }

  /** These elements, then those of `other`. A null list counts as empty. */
  concat<const Other extends Operand>(
    other: Other,
  ): Expr<Deferred<'list', Deferred<'common', ElementOf<Type>, ElementOf<TypeOf<Other>>>>, Reads | ReadsOf<Other>> {
    return apply('list_concat', this.#list, other)
  }

  /** The elements of the lists within this one. */
  flatten(): Applied<Deferred<'present', ElementOf<Type>>, Type, Reads> {
    return apply('flatten', this.#list)
  }

  /** The elements that are not null, as text with `separator` between them. */
  join(separator: string): Expr<string | null, Reads> {
    return apply('array_to_string', this.#list, separator)
  }

  /** The sum of the elements that are not null. That of none is null. */
  sum(): Expr<Deferred<'sum', ElementOf<Type>> | null, Reads> {
    return apply('list_sum', this.#list)
  }

  /** The average of the elements that are not null. That of none is null. */
  mean(): Expr<Double | null, Reads> {
    return apply('list_avg', this.#list)
  }

  /** The least element that is not null. */
  min(): Expr<ElementOf<Type> | null, Reads> {
    return apply('list_min', this.#list)
  }

  /** The greatest element that is not null. */
  max(): Expr<ElementOf<Type> | null, Reads> {
    return apply('list_max', this.#list)
  }

  /** The value that a map has for `key`, or null. */
  get<const Key extends Operand>(key: Key): Expr<EntryPart<Type, 'value'> | null, Reads | ReadsOf<Key>> {
    return apply('map_extract_value', this.#list, key)
  }

  /** The list of a map's keys. */
  keys(): Applied<Deferred<'list', EntryPart<Type, 'key'>>, Type, Reads> {
    return apply('map_keys', this.#list)
  }

  /** The list of a map's values. */
  values(): Applied<Deferred<'list', EntryPart<Type, 'value'>>, Type, Reads> {
    return apply('map_values', this.#list)
  }
}
