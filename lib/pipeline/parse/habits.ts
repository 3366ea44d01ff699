// What other languages write, and what to write here instead.

const words = (text: string) => text.split(' ')

export const VERBS = words(
  'keep pick add summarize sort take take_last join add_rows add_combinations drop_duplicates drop_missing ' +
    'fill_missing rename lengthen widen',
)

export const GRAMMAR_WORDS = new Set([
  ...VERBS,
  ...words('then where any every as by all_but descending missing first last with ties unmatched giving'),
  ...words('and or not is in starts ends contains yes no name value kind matching rank when look_up otherwise'),
])

const byHabit = (habits: Record<string, string>) =>
  new Map(Object.entries(habits).flatMap(([own, foreign]) => words(foreign).map((habit) => [habit, own])))

export const FOREIGN_SIGNS = byHabit({
  is: '= == ===',
  'is not': '!= <> !==',
  not: '! ~',
  and: '& &&',
  or: '| ||',
  // oxlint-disable-next-line unicorn/no-thenable -- it is a word of the language, and this is never awaited
  then: '|> %>%',
  in: '%in%',
  'remainder(a, b)': '% %%',
  as: ':=',
})

/** This and those below are in lower case. */
const FOREIGN_WORDS = byHabit({ yes: 'true', no: 'false', missing: 'null na none nil', descending: 'desc' })

export const FOREIGN_VERBS = byHabit({
  'keep where': 'filter where',
  pick: 'select',
  'pick all_but': 'drop',
  add: 'mutate',
  summarize: 'summarise aggregate',
  'summarize ... by': 'group group_by',
  sort: 'arrange order order_by',
  take: 'limit head',
  take_last: 'tail',
  add_rows: 'union bind_rows',
  drop_duplicates: 'distinct',
  lengthen: 'melt unpivot pivot_longer',
  widen: 'pivot pivot_wider',
})

export const FOREIGN_FUNCTIONS = byHabit({
  total: 'sum',
  average: 'mean avg',
  smallest: 'min',
  largest: 'max',
  standard_deviation: 'sd std stddev',
  row_count: 'count n',
  unique_count: 'n_distinct nunique',
  running_total: 'cumsum',
  previous: 'lag',
  following: 'lead',
  first_present: 'coalesce',
  join_text: 'concat paste',
  characters: 'length len nchar',
  round_below: 'floor',
  round_above: 'ceil ceiling',
  when: 'if ifelse if_else case_when',
})

export const insteadOf = (typed: string, own: string) => `\`${typed}\` is not part of the language. Write \`${own}\``

/** The correction of a word that cannot stand where it does, if it is a habit or a keyword in another case. */
export function correction(word: string): string | undefined {
  const lower = word.toLowerCase()
  if (lower !== word && GRAMMAR_WORDS.has(lower)) return `keywords are lower case. Write \`${lower}\``
  const own = FOREIGN_WORDS.get(lower)
  return own && insteadOf(word, own)
}
