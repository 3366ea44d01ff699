// Random numbers in DuckDB's SQL. Each is fixed by the row `i` and a label, so that a table is the same every time.

const bits = (label: string, row: string) => `hash(xor(hash(${row}), hash('${label}')))`

/** An integer from 0 to `count - 1`. */
export const below = (label: string, count: number, row = 'i') => `cast(${bits(label, row)} % ${count} as integer)`

/** A double from 0 up to 1. */
export const fraction = (label: string, row = 'i') => `(cast(${bits(label, row)} >> 11 as double) / ${2 ** 53})`

/** An integer from 0 to `count - 1`, where the chance of each falls with its rank, as in Zipf's law. */
export const skewed = (label: string, count: number, row = 'i') =>
  `cast(floor(pow(${count + 1}, ${fraction(label, row)})) - 1 as integer)`

/** Any signed integer of 64 bits. */
export const wide = (label: string, row = 'i') => `cast(cast(${bits(label, row)} as hugeint) - ${2n ** 63n} as bigint)`

export const orNull = (label: string, percent: number, value: string, row = 'i') =>
  percent > 0 ? `case when ${fraction(`${label} is null`, row)} >= ${percent / 100} then ${value} end` : value
