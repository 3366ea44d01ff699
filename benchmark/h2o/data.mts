// Tables of the shape that H2O's benchmark describes.

import type { Options } from '../options.mjs'
import { below, fraction, orNull } from '../support/noise.mjs'

const measure = (label: string) => `round(${fraction(label)} * 100, 6)`

/** Four coarse keys of `groups` values each, and two fine ones with `groups` rows for each value. */
export function groupTable(rows: number, { groups, nulls, sorted }: Options): string {
  const fine = Math.ceil(rows / groups)
  const key = (name: string, count: number, format?: string) => {
    const n = `1 + ${below(name, count)}`
    return `${orNull(name, nulls, format ? `printf('${format}', ${n})` : n, n)} as ${name}`
  }
  const value = (name: string, sql: string) => `${orNull(name, nulls, sql)} as ${name}`
  return `
    select ${key('id1', groups, 'id%03d')}, ${key('id2', groups, 'id%03d')}, ${key('id3', fine, 'id%010d')},
      ${key('id4', groups)}, ${key('id5', groups)}, ${key('id6', fine)},
      ${value('v1', `1 + ${below('v1', 5)}`)}, ${value('v2', `1 + ${below('v2', 15)}`)}, ${value('v3', measure('v3'))}
    from range(${rows}) as t(i) ${sorted ? 'order by id1, id2, id3, id4, id5, id6' : ''}`
}

/** Keys of three sizes, each as an integer and as text. A tenth of each side's values are not on the other side. */
export function joinTables(rows: number, { nulls, sorted }: Options): Record<string, string> {
  const sizes = [Math.max(10, rows / 1e6), Math.max(10, rows / 1e3), rows].map(Math.ceil)

  /** With the first `width` keys. In the last of them, each value comes once. */
  function side(name: string, width: number, isLeft: boolean): string {
    const keys = sizes.slice(0, width).map((size, k) => {
      const rank = k === width - 1 ? `row_number() over (order by ${fraction(name)}) - 1` : below(name + k, size)
      // Multiplying by a larger prime permutes the values, so those that one side lacks are spread among the rest.
      const spare = Math.ceil(size / 10)
      const key = `cast(1 + (cast(${rank} as hugeint) + ${isLeft ? 0 : spare}) * 2654435761 % ${size + spare} as integer)`
      return `${key} as key${k}`
    })
    const ids = keys.map((_, k) => orNull(`key${k}`, isLeft ? nulls : 0, `key${k}`, `key${k}`))
    const columns = [
      ...ids.map((id, k) => `${id} as id${k + 1}`),
      ...ids.map((id, k) => `'id' || ${id} as id${k + 4}`),
      isLeft ? `${orNull('v1', nulls, measure('v1'))} as v1` : `${measure(name + 'v2')} as v2`,
    ]
    return `
      select ${columns.join(', ')} from (select i, ${keys.join(', ')} from range(${sizes[width - 1]}) as t(i))
      order by ${sorted ? 'all' : 'i'}`
  }
  return {
    x: side('x', 3, true),
    small: side('small', 1, false),
    medium: side('medium', 2, false),
    big: side('big', 3, false),
  }
}
