// Numbers for people to read.

const format = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat('en', options).format
const whole = format({ maximumFractionDigits: 0 })
const brief = format({ maximumSignificantDigits: 4 })
const precise = format({ maximumSignificantDigits: 6 })
const hundredths = format({ maximumFractionDigits: 2 })
const compact = format({ notation: 'compact', maximumSignificantDigits: 3 })
const share = format({ maximumSignificantDigits: 3 })

type Figure = number | bigint | null | undefined

export const NOTHING = '–'

function shown(value: Figure, digits: number, ordinary: (value: number) => string): string {
  if (value === null || value === undefined) return NOTHING
  if (typeof value === 'bigint') return whole(value)
  const size = Math.abs(value)
  const isExtreme = Number.isFinite(value) && size !== 0 && (size >= 1e15 || size < 1e-4)
  return isExtreme ? value.toExponential(digits).replace(/\.?0*e\+?/, 'e') : ordinary(value + 0)
}

/** Short enough for a glance. */
export const short = (value: Figure) =>
  shown(value, 2, (number) => (Math.abs(number) >= 1e6 ? compact : Math.abs(number) >= 1e3 ? whole : brief)(number))

/** At least six digits, and all that come before the point. */
export const long = (value: Figure) =>
  shown(value, 5, (number) => (Math.abs(number) >= 1e4 ? hundredths : precise)(number))

/** Each as short as tells it from the others. */
export function apart(values: number[]): string[] {
  const tellsApart = (texts: string[]) => new Set(texts).size === new Set(values).size
  return [values.map(short), values.map(long)].find(tellsApart) ?? values.map(String)
}

/** It is 0% or 100% only for none or all. */
export function percent(part: number, all: number): string {
  const value = (100 * part) / all
  if (!Number.isFinite(value)) return NOTHING
  if (value > 0 && value < 0.01) return '<0.01%'
  return value > 99.9 && value < 100 ? '>99.9%' : `${share(value)}%`
}

export const moment = (time: Date) =>
  Number.isNaN(time.getTime()) ? NOTHING : time.toISOString().replace(/T(\d\d:\d\d).*/, ' $1 UTC')
