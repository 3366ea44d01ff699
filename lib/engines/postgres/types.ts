// PostgreSQL's types, and the text in which it sends their values.

type Decode = (text: string) => unknown

/** What a `numeric` without a precision is read as. A value that does not fit is an error. */
const ANY_NUMERIC = 'DECIMAL(38,9)'
const MOST_DIGITS = 38

const beforeChrist: Decode = (text) => (text.endsWith(' BC') ? text.replace(/^(\S+)(.*) BC$/, '$1 (BC)$2') : text)

/** The id of each type, that of its arrays, our name for it, and how to read it if not as text. */
const TYPES: [number, number, string, Decode?][] = [
  [16, 1000, 'BOOLEAN', (text) => text === 't'],
  [17, 1001, 'BLOB', (text) => Buffer.from(text.slice(2), 'hex')],
  [20, 1016, 'BIGINT'],
  [21, 1005, 'SMALLINT', Number],
  [23, 1007, 'INTEGER', Number],
  [25, 1009, 'VARCHAR'],
  [700, 1021, 'FLOAT', (text) => Math.fround(Number(text))],
  [701, 1022, 'DOUBLE', Number],
  [1043, 1015, 'VARCHAR'],
  [1082, 1182, 'DATE', beforeChrist],
  [1083, 1183, 'TIME'],
  [1114, 1115, 'TIMESTAMP', beforeChrist],
  [1184, 1185, 'TIMESTAMPTZ', beforeChrist],
  [1186, 1187, 'INTERVAL', (text) => text.replaceAll('+', '')],
  [1700, 1231, 'DECIMAL'],
]

export interface PostgresField {
  name: string
  dataTypeID: number
  dataTypeModifier: number
}

function decimalType(modifier: number): string {
  const [precision, scale] = [(modifier - 4) >> 16, (modifier - 4) & 0xffff]
  return modifier < 0 || precision > MOST_DIGITS || scale > precision ? ANY_NUMERIC : `DECIMAL(${precision},${scale})`
}

/** Null for one that we lack. */
export function typeOf({ dataTypeID, dataTypeModifier }: PostgresField): string | null {
  const [id, , name] = TYPES.find((type) => type.includes(dataTypeID)) ?? []
  if (!name) return null
  return (name === 'DECIMAL' ? decimalType(dataTypeModifier) : name) + (id === dataTypeID ? '' : '[]')
}

/** Reads `{1,NULL,"a \"b\""}`, with any bounds before it. */
function decodeArray(text: string, decode: Decode = String): unknown {
  const open: unknown[][] = [[]]
  for (const [token, quoted] of text.slice(text.indexOf('{')).matchAll(/"([^"\\]*(?:\\.[^"\\]*)*)"|[{}]|[^{},]+/gs)) {
    const list = open.at(-1)!
    if (token === '{') list.push(open[open.push([]) - 1])
    else if (token === '}') open.pop()
    else list.push(token === 'NULL' ? null : decode(quoted?.replaceAll(/\\(.)/gs, '$1') ?? token))
  }
  return open[0]![0]
}

/** Nothing where the text will do as it is. */
export function decoderOf({ dataTypeID }: PostgresField): Decode | undefined {
  const [, arrayId, , decode] = TYPES.find((type) => type.includes(dataTypeID)) ?? []
  return arrayId === dataTypeID ? (text) => decodeArray(text, decode) : decode
}
