// What the parser and the checker refuse, and what they say.

import test from 'ava'
import { QueryError } from 'dunnart'
import { type Assumption, showAs } from 'dunnart/pipeline'
import { CORPUS } from './pipeline/corpus.mjs'
import { SCHEMAS } from './pipeline/tables.mjs'

const TABLES = {
  ...SCHEMAS,
  stock: { item: 'VARCHAR', price: 'DOUBLE' },
  lists: { xs: 'INTEGER[]', ab: 'INT', abc: 'INT' },
}

const checked = (text: string) => showAs(text, 'god', TABLES, { onAssumption: () => {} })
const refusalOf = (text: string): Promise<QueryError> =>
  checked(text).then(
    () => Promise.reject(new Error(`accepted: ${text}`)),
    (error) => error,
  )

/** Each is a pipeline with «guillemets» around what the carets are under, and a part of the message. */
const REFUSALS: Record<string, [string, string][]> = {
  SYNTAX: [
    ['t then keep where [v] «=» 1', 'Write `is`'],
    ['t then keep where [v] «==» 1', 'Write `is`'],
    ['t then keep where [v] «!=» 1', 'Write `is not`'],
    ['t then keep where [v] «<>» 1', 'Write `is not`'],
    ['t then keep where «!»([v] > 1)', 'Write `not`'],
    ['t then keep where [v] > 1 «&» [d] > 1', 'Write `and`'],
    ['t then keep where [v] > 1 «|» [d] > 1', 'Write `or`'],
    ["t then keep where [g] is «'a'»", 'Write `"a"`'],
    ['t then add [x] as «TRUE»', 'Write `yes`'],
    ['t then add [x] as «False»', 'Write `no`'],
    ['t then keep where [v] is «NULL»', 'Write `missing`'],
    ['t then add [x] as «NA»', 'Write `missing`'],
    ['t then add [x] as «None»', 'Write `missing`'],
    ['t «THEN» take 1', 'Write `then`'],
    ['t then «Sort» [d]', 'Write `sort`'],
    ['t then keep where [v] > 1 «AND» [d] > 1', 'Write `and`'],
    ['t then pick «except» [d]', 'Write `all_but`'],
    ['t then pick «drop» [d]', 'Write `all_but`'],
    ['t then pick «without» [d]', 'Write `all_but`'],
    ['t then «filter» [d] > 1', 'Write `keep where`'],
    ['t «|>» take 1', 'Write `then`'],
    ['t then «sorrt» [d]', 'Did you mean `sort`? The verbs are: keep, pick'],
    ['t then sort «by» [d]', 'Remove `by`'],
    ['t then sort [d] «ascending»', 'Remove `ascending`'],
    ['t then sort [d] «desc»', 'Write `descending`'],
    ['t then sort «[d, v]»', '`[d], [v]`'],
    ['t then sort «d»', '`[d]`'],
    ['t then keep where «v» > 1', 'Write a column as `[v]`'],
    ['t then drop_duplicates «[d]»', '`pick [a, b] then drop_duplicates`'],
    ['t then take «1.5»', 'a whole number'],
    ['t then take «-»1', 'a whole number'],
    ['t then take «9223372036854775808»', 'does not fit 64 bits'],
    ['t then add [x] as «1e5»', 'no exponent'],
    ['t then add [x] as «.»5', 'a dot only joins'],
    ['t then add [x] as [g]«.»size', 'a dot only joins'],
    ['depot.«then» take 1', 'cannot follow a dot'],
    ['t then join depot.«sort»', 'cannot follow a dot'],
    ['t then pick «[»d then pick [v]', 'not closed'],
    ['t then add [x] as «"»open', 'not closed'],
    ['t then pick «[d, ]»', 'a name is empty'],
    ['«sort» [d]', 'starts with a table'],
    ['t then take 1 «take» 2', 'expected `then` or the end'],
    ['t then join labels unmatched «"left"»', '`"this"`, `"none"` or `"both"`'],
    ['wide then lengthen [lo_x] as name [a], «name» [b]', 'given twice'],
    ['sales then widen by [shop] «by» [year]', 'given twice'],
  ],
  UNKNOWN_COLUMN: [
    ['t then pick [d, «V»]', 'Did you mean `v`?'],
    ['stock then pick [«prxze»]', 'Did you mean `price`?'],
    ['stock then pick [«ixxm»]', '`ixxm`. The table has: item, price'],
    ['lists then pick [«abx»]', 'Did you mean `ab`?'],
    ['t then add [x] as 1, [y] as [«x»]', 'made in this step'],
    ['t then join labels by [d] is [«id»]', '`labels` has: g, label'],
    ['t then «widen»', 'no column is named `name`'],
  ],
  UNKNOWN_TABLE: [
    ['«stok» then take 1', 'Did you mean `stock`?'],
    ['t then add_rows «depot.other»', "Pass it among the tables, as in `{ 'depot.other': rows }`"],
  ],
  UNKNOWN_FUNCTION: [
    ['t then summarize [x] as «totl»([v])', 'Did you mean `total`? The functions are: average, between'],
    ['t then summarize [x] as «sum»([v])', 'Write `total`'],
    ['t then add [x] as «constructor»()', 'no function is named'],
  ],
  TYPE_MISMATCH: [
    ['t then keep where «[v]»', '`keep` needs a truth'],
    ['t then keep where [v] is «"4"»', 'mixes a number and text'],
    ['t then keep where [v] in {1, «"a"»}', 'the set mixes'],
    ['t then add [x] as «[g]» + 1', 'Convert it with `to_number`'],
    ['t then add [x] as when([v] > 1, 1, otherwise «"a"»)', '`when` mixes'],
    ['t then add [x] as look_up([v], «"a"», 1, otherwise 0)', '`look_up` mixes'],
    ['t then summarize [x] as total(«[g]»)', '`total` needs a number'],
    ['t then sort [d] then add [x] as rolling(smallest(«[g]»), 2)', 'needs a number'],
    ['depot.stock then keep where [due] > «"2024-01-01"»', 'to_date("2024-03-01")'],
    ['depot.stock then add [h] as hour(«[due]»)', 'a plain date has no hour'],
    ['t then add [x] as to_date(«[d]»)', 'cannot convert a number'],
    ['t then fill_missing [v] as «"none"»', 'filling `v` mixes'],
    ['t then join labels by [d] is [«g»]', 'the key `d` mixes'],
    ['t then add [g] as 1 then add_rows «more»', 'the column `g` mixes'],
    ['t then «lengthen [g, v]»', 'stacking g, v mixes'],
  ],
  ALREADY_EXISTS: [
    ['t then rename [«g»] as [d]', 'The new name comes first'],
    ['t then join «more» by [d]', 'both tables have `v`'],
    ['t then lengthen [v] as name [«g»]', 'two columns would be named `g`'],
    ['sales then widen name [month], value [amount] giving [«shop»]', 'two columns would be named `shop`'],
  ],
  UNSUPPORTED: [['sales then widen name «"{month}_{value}"», value [amount]', 'not built yet: ']],
  INVALID_QUERY: [
    ['t then keep where [v] > «average([v])»', 'cannot hold an aggregate'],
    ['t then keep where «rank([v])» < 3', 'cannot hold a window'],
    ['t then fill_missing [v] as «average([v])»', 'cannot hold an aggregate'],
    ['t then keep where «matching(labels)» and [v] > 1', 'a step of its own'],
    ['t then pick all_but [d, g, «v»]', 'leaves no column'],
    ['t then pick [d, «d»]', 'listed twice'],
    ['t then pick where «name starts "q"»', 'chooses no column'],
    ['t then pick where «[d] > 1»', 'a selector tests'],
    ['t then pick where kind is «"numbr"»', 'Did you mean `number`?'],
    ['t then add [x] as «value»', 'write `[value]`'],
    ['t then add [x] as 1, [«x»] as 2', 'made twice'],
    ['t then summarize [«g»] as row_count() by [g]', 'made twice'],
    ['t then summarize [x] as «[v] + 1»', 'needs an aggregate'],
    ['t then summarize [x] as «[v]» / total([v])', 'many values in a group'],
    ['t then summarize [x] as total([v]) + «rank([v])»', 'Use `add`'],
    ['t then summarize [x] as round_below(«average([v])»)', 'cannot be an argument of `round_below`'],
    ['t then add [x] as total(«rank([v])»)', 'a window cannot be an argument'],
    ['t then add [x] as «lower([g], [g])»', 'takes 1 argument, not 2'],
    ['t then add [x] as lower([g], otherwise «1»)', 'only `when` and `look_up`'],
    ['t then add [x] as when([v] > 1, 1, «2»)', 'takes pairs'],
    ['t then add [x] as «look_up([v], 1, 2)»', 'then `otherwise`'],
    ['t then add [x] as look_up([v], 10, 2, «10.0», 3, otherwise 0)', 'given twice'],
    ['t then add [x] as look_up([v], «missing», 2, otherwise 0)', 'is no key'],
    ['t then add [x] as look_up([v], 1, «[d]», otherwise 0)', 'use `when`'],
    ['t then add [x] as split_text([g], "-", «0»)', 'from 1'],
    ['t then summarize [x] as join_rows(«lower([g])», ",")', 'a bare column'],
    ['t then summarize [x] as join_rows([g], «[g]»)', 'written-out text'],
    ['t then sort [d] then add [x] as previous([v], «0»)', 'from 1'],
    ['t then sort [d] then add [x] as rolling(total([v]), «1»)', 'from 2'],
    ['t then sort [d] then add [x] as rolling(«first([v])», 2)', 'takes one of total'],
    ['t then sort [d] then add [x] as rolling(total(«[v] + 1»), 2)', 'a bare column'],
    ['t then «take 1 by [g]»', 'no sort is in force'],
    ['t then «take_last 1»', 'no sort is in force'],
    ['t then «take 1 with ties»', 'no sort is in force'],
    ['t then add [x] as «row_number()»', 'no sort is in force'],
    ...[
      'summarize [n] as row_count()',
      'join labels',
      'add_rows t',
      'drop_duplicates',
      'lengthen [v]',
      'widen name [g], value [v] giving [a]',
    ].map((step): [string, string] => [`t then sort [d] then ${step} then «take_last 1»`, 'no sort is in force']),
    ['t then join «wide»', 'shares no column'],
    ['t then add_rows «labels»', 'lacks d, v, and also has label'],
    ['t then «add_combinations [g]»', 'two columns or more'],
    ['t then add_combinations [g, v] by [«g»]', 'listed twice'],
    ['wide then lengthen all_but [id] as name «"{a}-{b}"»', '`lo_x` does not fit'],
    ['wide then lengthen all_but [id] as name «"{a}{b}"»', 'two pieces touch'],
    ['wide then lengthen all_but [id] as name «"{a}_{a}"»', 'listed twice'],
    ['wide then lengthen all_but [id] as name «"side"»', 'names in braces'],
    ['wide then lengthen [lo_x, hi_x, lo_y] as name «"{side}_{value}"»', 'no column holds `y` for hi'],
    ['wide then lengthen [lo_x] as name "{side}_{value}", value [«n»]', 'Remove the `value` clause'],
    ['t then «widen name [g], value [v]» then take 1', 'no step can follow'],
    ['t then widen name [g], value [v] missing «0»', 'they cannot be filled'],
    ['t then widen name [g], value [v] missing «[d]» giving [a]', 'no row to read'],
    ['t then widen name [g], value [v] by [«g»]', 'Take it out of `by`'],
    ['labels then «widen name [g], value [label]»', 'no column is left'],
  ],
}

for (const [code, refusals] of Object.entries(REFUSALS)) {
  test(`refusals with the code ${code} point at the fault, and say what to write`, async (t) => {
    for (const [marked, part] of refusals) {
      const [before, inner, after] = marked.split(/[«»]/) as [string, string, string]
      const error = await refusalOf(before + inner + after)
      const [first, ...place] = error.message.split('\n')
      t.true(first!.includes(part), `${marked}: ${first}`)
      t.regex(first!, /^(illegal|not built yet): /)
      t.deepEqual(
        [error.code, ...place],
        [code, '  |', `1 | ${before}${inner}${after}`, `  | ${' '.repeat(before.length)}${'^'.repeat(inner.length)}`],
      )
    }
  })
}

test('a message is a line, the source and carets', async (t) => {
  const error = await refusalOf('stock then sort [prise]')
  t.true(error instanceof QueryError)
  t.deepEqual(error.message.split('\n'), [
    'illegal: no column is named `prise`. Did you mean `price`? The table has: item, price',
    '  |',
    '1 | stock then sort [prise]',
    '  |                  ^^^^^',
  ])
})

test('carets count characters, on the line of the fault', async (t) => {
  const error = await refusalOf(
    `t # [not a column\r\n${'\n'.repeat(8)}\tthen add [😀] as "é😀" then pick [😀😀😀]\r\n then take 1`,
  )
  t.deepEqual(error.position, { line: 10, column: 34 })
  t.deepEqual(error.message.split('\n').slice(1), [
    '   |',
    '10 |  then add [😀] as "é😀" then pick [😀😀😀]',
    `   | ${' '.repeat(33)}^^^`,
  ])
  t.is((await refusalOf('t then \n')).message.split('\n').at(-1), '  |       ^')
})

test('the first fault is the one that is reported', async (t) => {
  t.regex((await refusalOf('t then pick [x] then pick [y]')).message, /named `x`/)
  t.regex((await refusalOf('t then sorrt [d] == 1')).message, /named `sorrt`/)
})

test('other types, and missing, pass every check of kinds', async (t) => {
  await t.notThrowsAsync(
    checked('lists then keep where [xs] is 1 and missing then add [x] as lower([xs]), [y] as missing * 2'),
  )
})

test('assumptions are reported, and do not stop the pipeline', async (t) => {
  const assumed = async (text: string) => {
    const found: Assumption[] = []
    await showAs(text, 'god', TABLES, { onAssumption: (assumption) => found.push(assumption) })
    return found.map(({ message }) => message.split('\n')[0])
  }
  const shared = 'assumption: rows are matched on the names that both tables have: g. To say so, write `by [g]`'
  t.deepEqual(await assumed('t then keep where matching(labels) then join labels'), [shared, shared])
  t.regex((await assumed('t then widen name [g], value [v]')).join(), /^assumption: .* write `by \[d\]`$/)
  t.regex((await assumed('t then add [x] as [v] + 1 by [g]')).join(), /^assumption: `by` changes nothing/)
  t.deepEqual(await assumed('t then join labels by [g] then add [x] as total([v]) by [g]'), [])
})

test('text past a limit is refused, in a short message', async (t) => {
  const nested = (open: string, close: string, levels: number) =>
    `t then add [x] as ${open.repeat(levels)}[v]${close.repeat(levels)}`
  const past: [string, RegExp][] = [
    [`t${' '.repeat(1_000_000)}`, /1,000,000 characters/],
    [`t${' then take 1'.repeat(201)}`, /200 steps/],
    ...[
      ['(', ')'],
      ['-', ''],
      ['not ', ''],
      ['to_number(', ')'],
      ['', ' + 1'],
    ].map(([open, close]): [string, RegExp] => [nested(open!, close!, 50_000), /200 levels/]),
    [nested('remainder(1, ', ')', 60), /500,000 parts/],
    [nested('look_up(', ', 1, 1, 2, 2, 3, 3, otherwise 0)', 60), /500,000 parts/],
    [nested('to_number(look_up(', ', 1, 1, 2, 2, 3, 3, otherwise 0))', 60), /500,000 parts/],
    [`t then widen name [g], value [v] giving [${Array.from({ length: 10_001 }, (_, at) => `c${at}`)}]`, /10,000 new/],
  ]
  for (const [text, pattern] of past) {
    const { code, message } = await refusalOf(text)
    t.is(code, 'LIMIT_EXCEEDED')
    t.regex(message, pattern)
    t.true(message.length < 1000)
  }
  await t.throwsAsync(showAs(nested('split_text(to_text(', '), "-", 1)', 60), 'polars', TABLES), {
    message: /in a printed expression/,
  })
  await t.notThrowsAsync(checked(nested('', ' + 1', 199)))
  await t.notThrowsAsync(checked(`t then keep where ${'[v] is 1 or '.repeat(20_000)}no`))
})

test('no damaged pipeline fails with anything but a message', async (t) => {
  for (const [index, { text }] of CORPUS.entries()) {
    const tokens = text.match(/\[.*?\]|".*?"|\w+|\S/g)!
    for (let at = index % 5; at < tokens.length; at += 5) {
      const damaged = tokens.with(at, tokens[(at * 7 + index) % tokens.length]!).join(' ')
      const outcome = await showAs(damaged, 'pandas', TABLES, { onAssumption: () => {} }).catch((error) => error)
      t.true(typeof outcome === 'string' || outcome instanceof QueryError, `${damaged}: ${outcome.stack}`)
    }
  }
})
