// Writes Parquet files by hand, so that their statistics and page indexes can say anything.

export const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))])

// A Thrift value is its type and its bytes.
const int = (value) => [5, varint(2 * value)]
const long = (value) => [6, varint(2 * value)]
const binary = (bytes) => [8, [...varint(bytes.length), ...bytes]]
const list = (items) => [9, [0xf0 | items[0][0], ...varint(items.length), ...items.flatMap((item) => item[1])]]
const struct = (fields) => [
  12,
  [...Object.entries(fields).flatMap(([id, [type, bytes]]) => [type, ...varint(2 * id), ...bytes]), 0],
]
const FALSE = [1, [2]]

const doubles = (values) => [...new Uint8Array(Float64Array.from(values).buffer)]
const numbers = (values) => values.filter((value) => !Number.isNaN(value))
const bounds = (values) => [Math.min, Math.max].map((extreme) => binary(doubles([extreme(...numbers(values))])))

/**
 * One row group with a required `DOUBLE` column, `x`. As writers do, it leaves NaN out of the bounds.
 * The pages in `broken` cannot be decoded, and `firstRows` replaces those of the offset index.
 */
export function pagedParquet(pages, { broken = [], firstRows } = {}) {
  const [bytes, all, locations] = [[...Buffer.from('PAR1')], pages.flat(), []]
  const append = (more) => [long(bytes.length), int(more.length), bytes.push(...more)]
  for (const [at, values] of pages.entries()) {
    const [size, encoding] = [int(8 * values.length), int(broken.includes(at) ? 99 : 0)]
    const header = struct({ 1: int(0), 2: size, 3: size, 5: struct({ 1: int(values.length), 2: encoding }) })
    const [start, length] = append([...header[1], ...doubles(values)])
    locations.push(struct({ 1: start, 2: length, 3: long(firstRows?.[at] ?? pages.slice(0, at).flat().length) }))
  }
  const [size, rows, name] = [long(bytes.length - 4), long(all.length), binary(Buffer.from('x'))]
  const [least, greatest] = [0, 1].map((side) => list(pages.map((values) => bounds(values)[side])))
  const columnIndex = append(struct({ 1: list(pages.map(() => FALSE)), 2: least, 3: greatest, 4: int(0) })[1])
  const offsetIndex = append(struct({ 1: list(locations) })[1])
  const statistics = struct({ 5: bounds(all)[1], 6: bounds(all)[0] })
  const metadata = struct({ 1: int(5), 4: int(0), 5: rows, 6: size, 7: size, 9: long(4), 12: statistics })
  const chunk = struct({ 3: metadata, 4: offsetIndex[0], 5: offsetIndex[1], 6: columnIndex[0], 7: columnIndex[1] })
  const [, footer] = struct({
    2: list([struct({ 4: name, 5: int(1) }), struct({ 1: int(5), 3: int(0), 4: name })]),
    3: rows,
    4: list([struct({ 1: list([chunk]), 3: rows })]),
    7: list([struct({ 1: struct({}) })]),
  })
  const length = new Uint8Array(Uint32Array.of(footer.length).buffer)
  return Buffer.from([...bytes, ...footer, ...length, ...Buffer.from('PAR1')])
}
