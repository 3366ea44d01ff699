// Templates of function calls. `$text` is an operand of that kind, `$small` an INTEGER from -4 to 6, `$modest_float` a
// number below a million, and `«a¦b»` one of several spellings.

import type { Kind } from './model.mjs'

const DATE_PARTS = 'year¦quarter¦month¦week¦day¦dow¦isodow¦doy¦isoyear¦yearweek¦decade¦century'
const PERIODS = 'year¦quarter¦month¦week¦day'
const ZONES = 'UTC¦Europe/Berlin¦America/New_York¦Asia/Kolkata'
const REGEXES = '[0-9]+¦^k(\\d)¦(a|b)+¦\\s¦é*¦(.)$¦(\\w+) (\\w+)'
const FORMATS = '%Y-%m-%d¦%d/%m/%y¦%j %a %b¦%A %B %-d¦%G-%V-%u¦%H:%M:%S.%f¦%I %p'
/** DuckDB measures the likeness of texts by their bytes, and we by their characters. */
const ASCII = "regexp_replace($text, '[^ -~]', '?', 'g')"

/** Calls that are exact and cannot fail, by the kind of their result. */
const EXACT: Record<Kind, string[]> = {
  integer: [
    '«length¦strlen¦ascii¦unicode¦bit_length»($text)',
    '«strpos¦instr»($text, $text)',
    `levenshtein(${ASCII}, ${ASCII})`,
    'try_cast($text as «tinyint¦smallint»)',
    'try_cast($integer as «tinyint¦utinyint¦smallint¦integer¦uinteger¦bigint»)',
    'try_cast($decimal as «tinyint¦integer¦bigint»)',
    'try_cast($float as «tinyint¦integer¦bigint»)',
    'sign($integer)',
    'abs(cast($integer as hugeint))',
    '(cast($integer as hugeint) «&¦>>» «1¦7»)',
    '«xor¦gcd»($modest_integer, $modest_integer)',
    'bit_count($modest_integer)',
    'cast($boolean as integer)',
    `extract(«${DATE_PARTS}» from $date)`,
    `date_part('«${DATE_PARTS}¦hour¦minute¦second¦millisecond»', $timestamp)`,
    '($date - $date)',
    `«date_diff¦date_sub»('«${PERIODS}»', $date, $date)`,
    `«date_diff¦date_sub»('«${PERIODS}»', $timestamp, $timestamp)`,
    '«len¦list_unique¦list_min¦list_max¦list_count»($list)',
    'list_extract($list, $small)',
    'list_position($list, $small)',
  ],
  decimal: [
    'abs($decimal)',
    '(- $decimal)',
    'cast(«round¦trunc»($modest_decimal, «0¦1¦-1») as decimal(12, 2))',
    'cast(«floor¦ceil»($modest_decimal) as decimal(12, 2))',
    'try_cast($integer as decimal(«4¦18¦30», 2))',
    'try_cast($decimal as decimal(«3¦9¦18», 2))',
    'try_cast($float as decimal(«4¦18», 2))',
  ],
  float: ['«abs¦floor¦ceil¦round¦trunc»($float)', '(- $float)', 'cast($modest_integer as double)'],
  text: [
    '($text || $text)',
    'concat($text, $integer)',
    "concat_ws('-', $text, $text)",
    '«upper¦lower¦trim¦ltrim¦rtrim¦reverse¦md5¦hex»($text)',
    "«trim¦ltrim¦rtrim»($text, '«k1¦a é»')",
    'substring($text, $small«¦, $small»)',
    '«left¦right¦repeat»($text, $small)',
    "«lpad¦rpad»($text, $small + 4, '«*¦éx»')",
    "«replace¦translate»($text, '«1¦ab¦é¦ »', '«¦é¦xy»')",
    "split_part($text, '« ¦1¦é»', $small)",
    `regexp_replace($text, '«${REGEXES}»', '«¦<\\0>»'«¦, 'g'»)`,
    `regexp_extract($text, '«${REGEXES}»')`,
    "array_to_string(string_split($text, '« ¦1»'), '+')",
    "printf('«%d¦%5d¦%-4d|¦%03d»', $modest_integer)",
    "json_extract_string('{\"a\": [' || $integer || ', {\"b\": null}]}', '«$.a[0]¦$.a[1].b¦$.c»')",
    'cast(«$integer¦$decimal¦$date¦$timestamp¦$boolean¦$list» as varchar)',
    '«dayname¦monthname»($date)',
    `strftime(«$date¦$timestamp», '«${FORMATS}»')`,
  ],
  date: [
    '($date «+¦-» $small * «1¦61»)',
    "cast($date «+¦-» interval '«1¦11¦13»' month as date)",
    `cast(date_trunc('«${PERIODS}»', $date) as date)`,
    'last_day($date)',
    'cast($timestamp as date)',
    'try_cast(cast($date as varchar) as date)',
  ],
  timestamp: [
    'cast($date as timestamp)',
    '($timestamp «+¦-» «to_months¦to_days¦to_hours¦to_microseconds»($small))',
    `date_trunc('«${PERIODS}¦hour¦minute¦second»', $timestamp)`,
    "time_bucket(interval '«15 minutes¦6 hours¦2 days¦1 month»', $timestamp)",
    `(($timestamp at time zone '«${ZONES}»') at time zone '«${ZONES}»')`,
    "strptime(strftime($timestamp, '%d.%m.%Y %H:%M'), '%d.%m.%Y %H:%M')",
    'make_timestamp(epoch_us($timestamp))',
  ],
  boolean: [
    '«contains¦starts_with¦ends_with»($text, $text)',
    `«regexp_matches¦regexp_full_match»($text, '«${REGEXES}»')`,
    '«isnan¦isinf¦isfinite»($float)',
    '($boolean is «¦not »«true¦false»)',
    'list_contains($list, $small)',
    '«list_has_any¦list_has_all»($list, $list)',
  ],
  list: [
    '[$modest_integer, $small]',
    '«list_sort¦list_reverse_sort¦list_reverse»($list)',
    'list_sort(list_distinct($list))',
    'list_concat($list, $list)',
    'list_append($list, $small)',
    'list_slice($list, $small, $small)',
    'list_filter($list, lambda x: x «>¦<>» $small)',
    'list_transform($list, lambda x: x % 3 + $small)',
  ],
}

/** Calls whose last digits depend on the library, so that nothing more may be computed from them. */
export const INEXACT = [
  '«sin¦cos¦atan¦cbrt¦degrees¦radians»($modest_decimal)',
  '«sqrt¦ln¦log2¦log10»(abs($modest_float) + 1)',
  'exp($small)',
  'pow($modest_integer, «2¦3»)',
  '($integer / «3¦7¦1000»)',
  '($decimal / «3¦0.7»)',
  '($float * $float)',
  'cast(«$integer¦$decimal» as double)',
  '«epoch¦julian»($timestamp)',
  'list_avg($list)',
  `«jaro_similarity¦jaro_winkler_similarity»(${ASCII}, ${ASCII})`,
]

/** Calls that have no result for some operands. */
export const FALLIBLE = [
  '($integer «+¦-¦*» $integer)',
  '($integer «//¦%» $integer)',
  '($decimal «+¦-» $decimal)',
  '($decimal * «$decimal¦$integer»)',
  'abs($integer)',
  'cast(«$integer¦$decimal¦$float» as «tinyint¦utinyint¦smallint¦integer¦uinteger¦bigint¦ubigint»)',
  'cast(«$integer¦$decimal¦$float» as decimal(«3¦9¦18», «0¦1¦2»))',
  'cast($text as «integer¦date¦boolean»)',
  '«sqrt¦ln»($integer)',
  'make_date(2023, $small + 8, 31)',
]

interface Call {
  template: string
  kind: Kind
  /** What the result may have beyond the magnitudes of the operands. */
  magnitude: number
}

const KINDS = Object.keys(EXACT) as Kind[]
const calls = KINDS.flatMap((kind) =>
  EXACT[kind].map((template): Call => {
    const isCount = kind === 'integer' && /\$(text|date|timestamp|list)/.test(template)
    return { template, kind, magnitude: isCount ? 1e7 : 32 }
  }),
)

/** The exact calls, by the kind of an operand. */
export const CALLS = Object.fromEntries(
  KINDS.map((kind) => [kind, calls.filter(({ template }) => new RegExp(`\\$(modest_)?${kind}`).test(template))]),
) as Record<Kind, Call[]>
