// Seeded columns of awkward values, as SQL literals.

import { quote } from '../../benchmark/engines/engine.mjs'
import { type Random, range } from '../../benchmark/support/random.mjs'

const PLAIN = ['a', 'b', 'ab', 'A', ' ', ',', '/', '1', '23', '.', '-', '%41', 'xyz', '\n', 'abcdefghij'.repeat(4)]
const WIDE = [...PLAIN, 'é', 'É', '€', '😀', 'ß', '\u2003']

const several = (random: Random, most: number, make: () => string) => range(1, random.integer(0, most)).map(make)

const textOf = (pieces: string[], most: number) => (random: Random) =>
  quote(several(random, most, () => random.pick(pieces)).join(''))

const oneOf =
  (...values: (string | number)[]) =>
  (random: Random) =>
    quote(String(random.pick(values)))

const listOf = (most: number, items: string[]) => (random: Random) =>
  `[${several(random, most, () => random.pick(items))}]`

export function pattern(random: Random, depth = 2): string {
  const atom = () =>
    depth > 0 && random.chance(0.3)
      ? `(${random.pick(['', '', '?:'])}${pattern(random, depth - 1)})`
      : random.pick(['a', 'b', 'ab', '/', '.', '\\d', '\\w', '\\s', '\\W', '[^/]', '[a-c,]', '[\\w-.]', 'é', '\\.'])
  // RE2 lets a repeated group match nothing once more than other engines do, so only what has a character repeats.
  const repeated = () => atom() + random.pick(['', '', '*', '+', '?', '*?', '+?', '{2}', '{1,3}'])
  const sequence = () => random.sample([...several(random, 2, repeated), atom()], 3).join('')
  return random.chance(0.2) ? `${sequence()}|${sequence()}` : sequence()
}

export const anchored = (random: Random) =>
  `${random.pick(['', '', '^', '\\b'])}(${pattern(random)})${random.pick(['', '', '$', '.*$'])}`

const JSON_SCALARS = ['1', '-20', '2.50', '1e3', '1.5E-7', 'true', 'false', 'null', '""', '"x"', '"7"', '"é/ and more"']
const JSON_RARITIES = ['"\\u00e9\\n\\"\\/"', '"\\ud83d\\ude00"', '18446744073709551615', '[1,]', 'NaN']

function json(random: Random, depth: number): string {
  const inner = () => json(random, depth - 1)
  if (depth === 0 || random.chance(0.2)) return random.pick(random.chance(0.8) ? JSON_SCALARS : JSON_RARITIES)
  if (random.chance(0.35)) return `[${several(random, 3, inner).join(', ')}]`
  const keys = random.sample(['a', 'b', 'c d', '\\u0065'], random.integer(0, 4))
  return ` {${keys.map((key) => `"${key}": ${inner()}`)}}`
}

/** JSON with a character lost or replaced. */
function damaged(random: Random): string {
  const characters = [...json(random, 2)]
  characters[random.integer(0, characters.length - 1)] = random.pick(['', '', ',', '"', '}', ']', '0', ':', '\\', '\t'])
  return quote(characters.join(''))
}

const NUMBERS = [
  '0',
  '-0',
  '12',
  ' 7 ',
  '-3.5',
  '2.',
  '.5',
  '1e2',
  '1_000',
  '0x1F',
  '+4',
  '-',
  '',
  'x',
  '1.005',
  '1..2',
]

/** The type of each column, and a maker of its values. */
const COLUMNS: Record<string, [string, (random: Random) => string]> = {
  s: ['varchar', textOf(WIDE, 8)],
  t: ['varchar', textOf(WIDE, 2)],
  plain: ['varchar', textOf(PLAIN, 10)],
  word: ['varchar', textOf([...'abcd'], 12)],
  other: ['varchar', textOf([...'abcd'], 70)],
  wildcards: ['varchar', textOf(['%', '%', '_', 'a', 'b', 'É'], 4)],
  stars: ['varchar', textOf(['*', '*', '?', 'a', 'b', '[a-c]', '[!a]', 'é'], 4)],
  re: ['varchar', (random) => quote(anchored(random))],
  numeral: ['varchar', oneOf(...NUMBERS, '999999999999999999', '9223372036854775808', '-2147483648')],
  listed: ['varchar', oneOf('[]', '[1, 2]', ' [ 1,NULL ] ', `['a,b', "c\\"d", 'null']`, '[1', 'x', '[[1], [2, 3]]')],
  j: ['varchar', (random) => quote(json(random, 3))],
  broken: ['varchar', damaged],
  k: ['integer', (random) => String(random.integer(-4, 9))],
  m: ['integer', (random) => String(random.integer(-4, 40))],
  i: ['integer', (random) => String(random.integer(-1e9, 1e9) >> random.integer(0, 30))],
  n: [
    'bigint',
    oneOf(0, 1, -1, 99999999, 100000000, '2251799813685249', '-9223372036854775807', '9223372036854775807'),
  ],
  d: ['decimal(12, 3)', (random) => (random.integer(-2000, 2000) * random.pick([0.005, 0.5, 1234.567])).toFixed(3)],
  x: ['double', (random) => quote(String((random.fraction() - 0.5) * 10 ** random.integer(-8, 17)))],
  edge: [
    'double',
    oneOf(
      0,
      0.5,
      -0.5,
      1.5,
      2.5,
      0.125,
      1e-4,
      1e15,
      '1312327708583325.25',
      1e16,
      1e21,
      1e300,
      5e-324,
      'nan',
      'inf',
      '-inf',
    ),
  ],
  stamp: [
    'timestamp',
    oneOf('0001-01-01', '1969-12-31 23:59:59.5', '2024-02-29 07:08:09.000012', '10000-01-01 12:00:00'),
  ],
  xs: ['integer[]', listOf(5, ['1', '2', '3', '-4', 'null'])],
  ys: ['integer[]', listOf(40, [...range(0, 30).map(String), 'null'])],
  zs: ['integer[]', listOf(40, range(0, 40).map(String))],
  ws: ['varchar[]', listOf(4, ["'a'", "''", "'é, b'", 'null'])],
}

/** A query for so many rows, in which a tenth of the values are null. */
export function awkwardRows(random: Random, count: number): string {
  const row = (id: number) => [
    id,
    ...Object.values(COLUMNS).map(([type, make]) => `cast(${random.chance(0.1) ? 'null' : make(random)} as ${type})`),
  ]
  return `from (values ${range(1, count).map((id) => `(${row(id)})`)}) as t(id, ${Object.keys(COLUMNS)})`
}
