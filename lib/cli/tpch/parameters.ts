// The substitution parameters of the TPC-H queries, from clause 2.4 of the TPC's specification.

export const stockFraction = (scale: number) => (0.0001 / scale).toFixed(10)

/** The values for which the specification gives the answers. */
export function validationParameters(scale: number) {
  return {
    1: { delta: 90 },
    2: { size: 15, type: 'BRASS', region: 'EUROPE' },
    3: { segment: 'BUILDING', date: '1995-03-15' },
    4: { date: '1993-07-01' },
    5: { region: 'ASIA', date: '1994-01-01' },
    6: { date: '1994-01-01', discount: '0.06', quantity: 24 },
    7: { nations: ['FRANCE', 'GERMANY'] },
    8: { nation: 'BRAZIL', region: 'AMERICA', type: 'ECONOMY ANODIZED STEEL' },
    9: { color: 'green' },
    10: { date: '1993-10-01' },
    11: { nation: 'GERMANY', fraction: stockFraction(scale) },
    12: { modes: ['MAIL', 'SHIP'], date: '1994-01-01' },
    13: { words: ['special', 'requests'] },
    14: { date: '1995-09-01' },
    15: { date: '1996-01-01' },
    16: { brand: 'Brand#45', type: 'MEDIUM POLISHED', sizes: [49, 14, 23, 45, 19, 3, 36, 9] },
    17: { brand: 'Brand#23', container: 'MED BOX' },
    18: { quantity: 300 },
    19: { quantities: [1, 10, 20], brands: ['Brand#12', 'Brand#23', 'Brand#34'] },
    20: { color: 'forest', date: '1994-01-01', nation: 'CANADA' },
    21: { nation: 'SAUDI ARABIA' },
    22: { codes: [13, 31, 23, 29, 30, 18, 17] },
  }
}

export type Parameters = ReturnType<typeof validationParameters>
