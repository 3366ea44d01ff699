// DuckDB's types and values. They are told by their shape, so that this serves any copy of the driver.

import type * as DuckDb from '@duckdb/node-api'

import { structType } from '../../quote.js'

type Convert = (value: any) => unknown

const PRIMITIVE = /^(BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|HUGEINT|FLOAT|DOUBLE|VARCHAR)$/
const SHARED = /^(BLOB|DECIMAL\(.*|DATE|TIME|INTERVAL|TIMESTAMP(_NS| WITH TIME ZONE)?)$/

/** Null for one that we lack. */
export function typeOf(type: DuckDb.DuckDBType): string | null {
  if ('entryTypes' in type && 'entryNames' in type) {
    const members = type.entryNames.map((name, at) => [name, typeOf(type.entryTypes[at]!)])
    return members.every(([, member]) => member) ? structType(members as [string, string][]) : null
  }
  if ('keyType' in type) {
    const [key, value] = [typeOf(type.keyType), typeOf(type.valueType)]
    return key && value && `MAP(${key}, ${value})`
  }
  if ('valueType' in type) return typeOf(type.valueType)?.concat('[]') ?? null
  const name = String(type).replace(/^TIMESTAMP_M?S$/, 'TIMESTAMP')
  return !type.alias && (PRIMITIVE.test(name) || SHARED.test(name)) ? name : null
}

/** Turns a value into one that `fromRows` takes. */
export function converterOf(type: DuckDb.DuckDBType): Convert {
  const convert = presentConverter(type)
  return (value) => (value === null ? null : convert(value))
}

function presentConverter(type: DuckDb.DuckDBType): Convert {
  if ('entryTypes' in type && 'entryNames' in type) {
    const members = type.entryNames.map((name, at) => [name, converterOf(type.entryTypes[at]!)] as const)
    return ({ entries }) => Object.fromEntries(members.map(([name, convert]) => [name, convert(entries[name])]))
  }
  if ('keyType' in type) {
    const [toKey, toValue] = [converterOf(type.keyType), converterOf(type.valueType)]
    return ({ entries }: DuckDb.DuckDBMapValue) =>
      new Map(entries.map(({ key, value }) => [toKey(key), toValue(value)]))
  }
  if ('valueType' in type) {
    const element = converterOf(type.valueType)
    return ({ items }: DuckDb.DuckDBListValue) => items.map(element)
  }
  if (PRIMITIVE.test(String(type))) return (value) => value
  return String(type) === 'BLOB' ? ({ bytes }) => bytes : String
}
