// A call to time for each entry of the reference. It is made from the entry's usage, by the names of its parameters.

import type { Entry } from '../../scripts/function-reference.mjs'

export interface Case {
  name: string
  call: string
  kind: 'scalar' | 'aggregate' | 'window'
  /** Whether DuckDB must be able to run it. */
  shared: boolean
}

const drawn = (salt: number, limit: number) => `cast(hash(seed * 16 + ${salt}) % ${limit} as bigint)`
const chosen = (salt: number, words: string) =>
  `string_split('${words}', ' ')[1 + ${drawn(salt, words.split(' ').length)}]`

/** Each may use those before it. */
const COLUMNS = {
  bucket: 'cast(hash(-id) % 1000 as integer)',
  n: `${drawn(0, 1_000_000)} + 1`,
  m: `${drawn(1, 1000)} + 1`,
  small: `cast(${drawn(2, 12)} + 1 as integer)`,
  maybe: `case when m % 3 > 0 then n end`,
  x: `(${drawn(3, 1e9)} + 1) / 1e9`,
  y: `(${drawn(4, 1e9)} + 1) / 1e6`,
  price: 'cast(y as decimal(12, 4))',
  flag: 'm % 2 = 0',
  digest: 'md5(seed::varchar)',
  word: `translate(left(digest, 5 + small), '0123456789', 'ghijklmnop')`,
  term: 'reverse(left(word, 8))',
  url: `'https://' || ${chosen(5, 'www. Shop. m. blog.')} || left(word, 6) || '.example/' || ${chosen(6, 'Products search users/profile')}
    || '/' || n || '/' || word || '?' || ${chosen(7, 'utm_campaign=Spring q=red%20shoes page=2 ref=mail')} || '&id=' || digest`,
  prose: `' ' || ${chosen(8, 'Crème Straße Plain Ωμέγα')} || ' ' || word || ' ' || n || '  '`,
  doc: `json_object('id', n, 'user', json_object('name', word, 'active', flag), 'tags', [term, 'new'], 'score', price, 'url', url)::varchar`,
  numeral: 'n::varchar',
  fractional: 'price::varchar',
  bits: 'bin(n)',
  bytes: 'encode(url)',
  stamp: `make_timestamp(1500000000000000 + ${drawn(9, 3e14)})`,
  later: `stamp + to_seconds(n * 100)`,
  instant: 'stamp::timestamptz',
  dated: 'stamp::date',
  clock: 'stamp::time',
  stamp_text: `strftime(stamp, '%Y-%m-%d %H:%M:%S')`,
  date_text: 'dated::varchar',
  ns: 'list_transform(range(small), lambda i: (n * (i + 7)) % 100)',
  ms: 'list_transform(range(1 + m % 5), lambda i: (m + i) % 100 + 1)',
  flags: 'list_transform(ns, lambda v: v % 2 = 0)',
  point: 'list_transform(range(16), lambda i: x * i + 1)',
  nested: '[ns, ms]',
  record: '{a: n, b: word}',
  pairs: "[{k: 'a', v: n}, {k: word, v: m}]",
  lookup: 'map_from_entries(pairs)',
}

export const rowsQuery = (count: number, distinct: number) => `
  select ${Object.entries(COLUMNS).map(([name, sql]) => `${sql} as ${name}`)}
  from (select id, ${distinct < count ? `cast(hash(id) % ${distinct} as bigint)` : 'id'} as seed from range(${count}) as ids(id))`

/** The columns of a few bytes a row. Ten million rows of the others would take gigabytes, and minutes to make. */
export const NARROW = 'bucket n m small maybe x y price flag word term stamp later instant dated clock'.split(' ')

/** The columns that some of the cases need. */
export function columnsOf(cases: Case[]): string[] {
  const calls = cases.map(({ call }) => call.replace(/'[^']*'/g, '')).join(' ')
  return Object.keys(COLUMNS).filter((name) => name === 'bucket' || new RegExp(`\\b${name}\\b(?!\\()`).test(calls))
}

/** What is passed for a parameter: the first choice, and the next if the name comes again. */
const ARGUMENTS: Record<string, string | string[]> = {
  x: ['x', 'y'],
  y: 'y',
  n: 'n',
  m: 'm',
  small: 'small',
  value: ['maybe', 'm'],
  key: 'y',
  condition: 'flag',
  low: '0',
  high: '1',
  count: '5',
  base: '16',
  fraction: '0.9',
  code: '64 + small',
  size: '256',
  text: ['url', 'word'],
  word: ['word', 'term'],
  digest: ['digest', 'reverse(digest)'],
  bits: 'bits',
  blob: 'bytes',
  separator: "'/'",
  search: "'search'",
  replacement: "'-'",
  from: "'abc'",
  to: "'xyz'",
  start: '3',
  end: '6',
  index: '4',
  wildcards: "'%utm_campaign=%'",
  pattern: "'/(\\d+)/([a-z]+)'",
  name: "'a'",
  json: 'doc',
  path: "'$.user.name'",
  structure: `'{"id": "BIGINT", "tags": ["VARCHAR"]}'`,
  date: 'dated',
  time: 'clock',
  timestamp: ['stamp', 'later'],
  timestamptz: 'instant',
  interval: 'interval 3 days',
  unit: "'month'",
  format: "'%Y-%m-%d %H:%M:%S'",
  zone: ["'Europe/Paris'", "'Asia/Tokyo'"],
  weekday: "'Monday'",
  year: '1970 + m % 100',
  month: 'small',
  day: '1 + n % 28',
  hour: 'small',
  minute: 'm % 60',
  second: 'x',
  list: ['ns', 'ms'],
  lists: 'nested',
  indexes: 'ms',
  conditions: 'flags',
  vector: 'point',
  entries: 'pairs',
  struct: 'record',
  other: '{c: m}',
  'field := n': 'c := n',
  map: 'lookup',
  test: 'lambda v: v > 50',
  change: 'lambda v: v * 2',
  fold: 'lambda a, v: a + v',
}

/** Calls that cannot be made from the usage, or that are better made otherwise. */
const CALLS: Record<string, string[]> = {
  isnull: ['"isnull"(maybe)'],
  ntile: ['ntile(4)'],
  nth_value: ['nth_value(maybe, 2)'],
  uuid: ['uuid()::varchar'],
  named_struct: ["named_struct('a', n, 'b', m)"],
  error: ["if(n > 0, n, error('never'))"],
  glob: [`"~~~"(url, '*/search/*')`],
  like: ["url like '%utm_campaign=%'", "url like 'https://www.%'", "url like '%/search/%q=%'"],
  ilike: ["url ilike '%spring%'", "prose ilike '%straße%'"],
  lower: ['lower(url)', 'lower(prose)'],
  upper: ['upper(url)', 'upper(prose)'],
  length: ['length(url)', 'length(prose)'],
  substring: ['substring(url, 9, 20)', 'substring(prose, 3, small)'],
  trim: ['trim(prose)', "trim(word, 'abc')"],
  concat: ["concat(word, '-', term)", 'concat(url, n)'],
  lpad: ["lpad(numeral, 10, '0')"],
  rpad: ["rpad(word, 20, '.')"],
  repeat: ['repeat(word, 3)'],
  space: ['space(small)'],
  overlay: ["overlay(url placing 'x' from 3)"],
  round: ['round(y)', 'round(y, 2)', 'round(price, 2)'],
  round_even: ['round_even(y, 2)'],
  acosh: ['acosh(y + 1)'],
  binom: ['binom(small + 20, small)'],
  printf: ["printf('%s-%05d: %.2f', word, m, y)"],
  format: ["format('{}-{:05d}: {:.2f}', word, m, y)"],
  regexp_matches: ["regexp_matches(url, '/users/\\w+/\\d+5/')", "regexp_matches(url, '[a-c]{3}\\d{4}$')"],
  regexp_full_match: ["regexp_full_match(url, 'https://[^/]+/search/.*')"],
  regexp_extract: ["regexp_extract(url, '^https?://([^/]+)', 1)", "regexp_extract(url, '(\\w+)=(\\w+)', 2)"],
  regexp_replace: [
    "regexp_replace(url, '^https?://(?:www\\.)?([^/]+)/.*$', '\\1')",
    "regexp_replace(url, '\\d+', '#', 'g')",
  ],
  json_array_length: ["json_array_length(doc, '$.tags')"],
  json_object: ["json_object('id', n, 'name', word)"],
  json_array: ['json_array(n, word)'],
  to_json: ['to_json(record)'],
  struct_extract: ["struct_extract(record, 'a')"],
  map: ["map(['a', 'b'], [n, m])"],
  strptime: ["strptime(stamp_text, '%Y-%m-%d %H:%M:%S')"],
  try_strptime: ["try_strptime(stamp_text, '%Y-%m-%d %H:%M:%S')"],
  to_date: ['to_date(date_text)'],
  try_to_timestamp: ['try_to_timestamp(stamp_text)'],
  date_format: ["date_format(stamp, 'yyyy-MM-dd')"],
  unix_timestamp: ['unix_timestamp(instant)'],
  to_millennia: ['to_millennia(m)'],
  date_trunc: ["date_trunc('month', stamp)", "date_trunc('hour', stamp)"],
  normalized_interval: ['normalized_interval(later - stamp)'],
  list_aggregate: ["list_aggregate(ns, 'sum')"],
  list_bool_and: ['list_bool_and(flags)'],
  list_bool_or: ['list_bool_or(flags)'],
  count: ['count(maybe)', 'count(distinct m)'],
  min: ['min(maybe)', 'min(word)'],
  string_agg: ["string_agg(word, ',')"],
  profile: ['profile({n: n, word: word})'],
  // It takes a row for each profile, not millions, and the workload `profile` times what makes them.
  merge_profiles: [],
}

/** What is syntax, and so not in the registry. */
export const LANGUAGE: Case[] = Object.entries({
  cast: [
    ...['n', 'y', 'price', 'dated', 'stamp', 'ns'].map((column) => `cast(${column} as varchar)`),
    ...['numeral as integer', 'fractional as double', 'fractional as decimal(12, 4)'].map((it) => `cast(${it})`),
    ...['date_text as date', 'stamp_text as timestamp', 'y as integer', 'price as double'].map((it) => `cast(${it})`),
    'cast(stamp as date)',
    'try_cast(word as integer)',
  ],
  moments: ['later - stamp', 'stamp + interval 1 month', 'year(stamp)', 'dayname(stamp)'],
  case: ['case when x < 0.3 then n when x < 0.6 then m else 0 end', 'case when flag then word else term end'],
  coalesce: ["coalesce(if(flag, word, null), 'none')"],
  in: ['m in (1, 50, 77, 300, 999)', "word in ('abcdefgh', 'ghijklmnop', 'aaaaaa', 'bcdefa')"],
}).flatMap(([name, calls]) => calls.map((call) => ({ name, call, kind: 'scalar', shared: true })))

const required = (usage: string): string => (/\[.*\]/.test(usage) ? required(usage.replace(/\[[^[\]]*\]/g, '')) : usage)

/** Leaves out what is optional, and throws for a parameter that has no argument. */
function callOf({ usage }: Entry): string {
  const seen: string[] = []
  const argument = (parameter: string) => {
    const choices = [ARGUMENTS[parameter] ?? []].flat()
    if (choices.length === 0) throw new Error(`No case times ${usage}: add its parameter to ARGUMENTS, or it to CALLS.`)
    seen.push(parameter)
    return choices[(seen.filter((other) => other === parameter).length - 1) % choices.length]!
  }
  const [, name, parameters] = /^(\w+)\((.*)\)/.exec(required(usage)) ?? []
  if (name === undefined) return usage.replace(/\w+/g, argument)
  const listed = parameters!.split(', ').filter(Boolean)
  // One more of the last, unless it is named.
  const all = listed.flatMap((it, at) => (it !== '...' ? it : /:=|other/.test(listed[at - 1]!) ? [] : listed[at - 1]!))
  return `${name}(${all.map(argument).join(', ')})`
}

export function casesOf(entries: Entry[]): Case[] {
  return entries.flatMap((entry) => {
    const { name, usage, example, as_in_duckdb: shared } = entry
    if (!usage) throw new Error(`No case times ${name}, as it has no entry in the reference.`)
    const isWindow = /\bover\b/i.test(example)
    const kind = isWindow ? 'window' : /\bfrom (range|unnest|\()/i.test(example) ? 'aggregate' : 'scalar'
    const calls = CALLS[name] ?? [callOf(entry)]
    return calls.map((call) => ({
      name,
      kind,
      shared,
      call: isWindow ? `${call} over (partition by bucket order by y)` : call,
    }))
  })
}
