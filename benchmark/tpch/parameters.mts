// Random parameters for the TPC-H queries, from clause 2.4 of the TPC's specification.

import { type Parameters, stockFraction } from '../../lib/cli/tpch/parameters.js'
import { type Random, range } from '../support/random.mjs'

/** Values drawn from the ranges that the specification allows. */
export function randomParameters(scale: number, random: Random): Parameters {
  const year = () => `${random.integer(1993, 1997)}-01-01`
  /** The first day of a month, counted from January 1993. */
  const month = (first: number, last: number) => isoDate(1993, random.integer(first, last), 1)
  const brand = () => `Brand#${random.integer(1, 5)}${random.integer(1, 5)}`
  const phrase = (parts: string[][]) => parts.map((part) => random.pick(part)).join(' ')
  const region = () => random.pick(Object.keys(NATIONS_BY_REGION))
  const nation = () => random.pick(NATIONS)
  const market = region()
  return {
    1: { delta: random.integer(60, 120) },
    2: { size: random.integer(1, 50), type: phrase(TYPE.slice(2)), region: region() },
    3: { segment: random.pick(SEGMENTS), date: isoDate(1995, 2, random.integer(1, 31)) },
    4: { date: month(0, 57) },
    5: { region: region(), date: year() },
    6: { date: year(), discount: `0.0${random.integer(2, 9)}`, quantity: random.integer(24, 25) },
    7: { nations: random.sample(NATIONS, 2) },
    8: { nation: random.pick(NATIONS_BY_REGION[market]!), region: market, type: phrase(TYPE) },
    9: { color: random.pick(COLORS) },
    10: { date: month(1, 24) },
    11: { nation: nation(), fraction: stockFraction(scale) },
    12: { modes: random.sample(MODES, 2), date: year() },
    13: { words: COMMENT.map((words) => random.pick(words)) },
    14: { date: month(0, 59) },
    15: { date: month(0, 57) },
    16: { brand: brand(), type: phrase(TYPE.slice(0, 2)), sizes: random.sample(range(1, 50), 8) },
    17: { brand: brand(), container: phrase(CONTAINER) },
    18: { quantity: random.integer(312, 315) },
    19: {
      quantities: [random.integer(1, 10), random.integer(10, 20), random.integer(20, 30)],
      brands: [brand(), brand(), brand()],
    },
    20: { color: random.pick(COLORS), date: year(), nation: nation() },
    21: { nation: nation() },
    22: { codes: random.sample(range(10, 34), 7) },
  }
}

const isoDate = (year: number, month: number, day: number) =>
  new Date(Date.UTC(year, month, day)).toISOString().slice(0, 10)
const words = (text: string) => text.split(/\s+/)

const NATIONS_BY_REGION: Record<string, string[]> = {
  AFRICA: ['ALGERIA', 'ETHIOPIA', 'KENYA', 'MOROCCO', 'MOZAMBIQUE'],
  AMERICA: ['ARGENTINA', 'BRAZIL', 'CANADA', 'PERU', 'UNITED STATES'],
  ASIA: ['CHINA', 'INDIA', 'INDONESIA', 'JAPAN', 'VIETNAM'],
  EUROPE: ['FRANCE', 'GERMANY', 'ROMANIA', 'RUSSIA', 'UNITED KINGDOM'],
  'MIDDLE EAST': ['EGYPT', 'IRAN', 'IRAQ', 'JORDAN', 'SAUDI ARABIA'],
}
const NATIONS = Object.values(NATIONS_BY_REGION).flat()
const SEGMENTS = words('AUTOMOBILE BUILDING FURNITURE HOUSEHOLD MACHINERY')
const MODES = ['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK']
const TYPE = [
  words('ECONOMY LARGE MEDIUM PROMO SMALL STANDARD'),
  words('ANODIZED BRUSHED BURNISHED PLATED POLISHED'),
  words('BRASS COPPER NICKEL STEEL TIN'),
]
const CONTAINER = [words('JUMBO LG MED SM WRAP'), words('BAG BOX CAN CASE DRUM JAR PACK PKG')]
const COMMENT = [words('special pending unusual express'), words('packages requests accounts deposits')]
const COLORS = words(`almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished
  chartreuse chiffon chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral forest
  frosted gainsboro ghost goldenrod green grey honeydew hot indian ivory khaki lace lavender lawn lemon light lime linen
  magenta maroon medium metallic midnight mint misty moccasin navajo navy olive orange orchid pale papaya peach peru
  pink plum powder puff purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow spring steel
  tan thistle tomato turquoise violet wheat white yellow`)
