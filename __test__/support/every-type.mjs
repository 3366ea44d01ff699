// Awkward values of every type, as SQL that Dunnart and DuckDB both run.

const casts = (type, ...texts) => [type, texts.map((text) => `'${text}'::${type}`)]
const nested = (type, ...values) => [type, values.map((value) => `(${value})::${type}`)]

const TEXTS = ['', ' ', 'NULL', 'a,b', 'say "hi"', "''x''", 'two\nlines', 'cr\r\n', '#1', '\\', 'é😀', 'z'.repeat(99)]

/** Each column's type and values. */
export const COLUMNS = {
  flag: casts('BOOLEAN', true, false),
  i8: casts('TINYINT', -128, 127),
  i16: casts('SMALLINT', -32768, 32767, 0),
  i32: casts('INTEGER', -(2 ** 31), 2 ** 31 - 1, 7),
  i64: casts('BIGINT', -(2n ** 63n), 2n ** 63n - 1n, 0),
  huge: casts('HUGEINT', 10n ** 38n - 1n, 1n - 10n ** 38n, -1),
  u8: casts('UTINYINT', 0, 255),
  u16: casts('USMALLINT', 1, 65535),
  u32: casts('UINTEGER', 1, 2 ** 32 - 1),
  u64: casts('UBIGINT', 1, 2n ** 64n - 1n),
  f32: casts('FLOAT', 0.1, '-inf', 'nan', 3e38),
  f64: casts('DOUBLE', 0.1, '-0.0', 1, 'inf', 'nan', 5e-324, 1.7976931348623157e308),
  small: casts('DECIMAL(4,2)', '-99.99', '0.05'),
  medium: casts('DECIMAL(18,3)', '999999999999999.999', '-0.001'),
  large: casts('DECIMAL(38,10)', `-${'9'.repeat(28)}.${'9'.repeat(10)}`, '1.5'),
  day: casts('DATE', '0001-01-01', '9999-12-31', '1969-12-31'),
  far: casts('DATE', '0044-03-15 (BC)', '5000000-01-01', 'infinity', '-infinity'),
  clock: casts('TIME', '00:00:00', '23:59:59.999999'),
  moment: casts('TIMESTAMP', '0001-01-01 00:00:00', '9999-12-31 23:59:59.999999', '1969-12-31 23:59:59.5'),
  nanos: casts('TIMESTAMP_NS', '1678-01-01 00:00:00.000000001', '2261-12-31 23:59:59.999999999'),
  instant: casts('TIMESTAMPTZ', '2024-03-31 01:30:00.25+02', '1900-01-01 00:00:00+00'),
  span: casts('INTERVAL', '1 year 2 months 3 days 04:05:06.007', '0 days'),
  text: casts('VARCHAR', ...TEXTS),
  bytes: casts('BLOB', '', '\\x00\\xFF,', '\\xFF'.repeat(70)),
  list: nested('INTEGER[]', '[]', '[null]', '[1, null, 3]'),
  lists: nested('VARCHAR[][]', '[]', '[null]', '[[]]', "[['', null], [], null, ['a,b']]"),
  pair: nested('STRUCT(a INTEGER, b VARCHAR)', '{a: null, b: null}', "{a: 5, b: ''}"),
  deep: nested('STRUCT(xs STRUCT(d DATE)[])[]', '[{xs: null}, null]', "[{xs: [null, {d: null}, {d: '2024-02-29'}]}]"),
  lookup: nested('MAP(INTEGER, DOUBLE[])', 'map {}', 'map {1: null, 2: [0.5, null]}'),
  spans: nested('STRUCT(t INTERVAL)[]', '[{t: null}, null, {t: interval 90 minutes}]'),
}

/** `rows` rows, in which each column goes round its values and a null. */
export function everyType(rows, names = Object.keys(COLUMNS)) {
  const column = (name) => {
    const [, values] = COLUMNS[name]
    const branches = values.map((value, at) => `when ${at} then ${value}`)
    return `case i % ${values.length + 1} ${branches.join(' ')} end as ${name}`
  }
  return `select i as id, ${names.map(column).join(', ')} from range(${rows}) t(i)`
}

export const allBut = (...names) => Object.keys(COLUMNS).filter((name) => !names.includes(name))

/** The rows of `source` as text, by way of the columns' own types. */
export function asText(source, names = Object.keys(COLUMNS)) {
  const texts = names.map((name) => `${name}::${COLUMNS[name][0]}::varchar as ${name}`)
  return `select ${texts.join(', ')} from ${source} order by id::bigint`
}
