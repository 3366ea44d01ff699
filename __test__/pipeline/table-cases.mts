// The pipelines of the corpus that read many rows, or several tables.

import { _, any, input, sorted, T, yes } from './case.mjs'

export const GROUPS = [
  sorted('t then summarize [s] as total([v]), [n] as row_count() by [g]', {
    g: ['a', 'b', _],
    s: [9, 8, 1],
    n: [2, 2, 1],
  }),
  sorted(
    't then summarize [a] as average([v]), [m] as median([v] + [d]), [s] as standard_deviation([v]), [lo] as smallest([g]), [hi] as largest([v]), [u] as unique_count([v]), [ones] as total(1)',
    {
      a: [4.5],
      m: [6.5],
      s: [Math.sqrt(11)],
      lo: ['a'],
      hi: [9],
      u: [3],
      ones: [5],
    },
  ),
  sorted(
    't then summarize [s] as total([v]), [a] as average([v]), [m] as median([v]), [sd] as standard_deviation([v]), [lo] as smallest([v]), [hi] as largest([g]), [u] as unique_count([v]) by [d]',
    {
      d: T.d,
      s: T.v,
      a: T.v,
      m: T.v,
      sd: [_, _, _, _, _],
      lo: T.v,
      hi: T.g,
      u: [1, 0, 1, 1, 1],
    },
  ),
  sorted(
    't then keep where [d] > 9 then summarize [n] as row_count(), [s] as total([v]), [hi] as largest([g]), [f] as first([d]), [u] as unique_count([g])',
    {
      n: [0],
      s: [_],
      hi: [_],
      f: [_],
      u: [0],
    },
  ),
  sorted(
    't then summarize [v] as total([v] * 2) / row_count() - 5, [all] as total([v]), [key] as when(row_count() > 1, [g], otherwise "alone") by [g]',
    {
      g: ['a', 'b', _],
      v: [4, 3, -3],
      all: [9, 8, 1],
      key: ['a', 'b', 'alone'],
    },
  ),
  sorted(
    't then sort [d] descending then add [d] as to_text([d]) then summarize [f] as first([v]), [l] as last([v]), [ds] as join_rows([d], "+"), [gs] as join_rows([g], "") by [g]',
    {
      g: ['a', 'b', _],
      f: [9, 4, 1],
      l: [_, 4, 1],
      ds: ['4+2', '3+1', '5'],
      gs: ['aa', 'bb', _],
    },
  ),
  sorted(
    't then sort [d] descending then summarize [f] as first([g]), [l] as last([g]), [gs] as join_rows([g], ", ")',
    { f: [_], l: ['b'], gs: ['a, b, a, b'] },
  ),
  sorted(
    'depot.stock then summarize where kind is "truth" or name is "due" or lower(name) is "item" as largest(value)',
    {
      item: ['Éclair'],
      fresh: [yes],
      due: ['2024-07-01'],
    },
  ),
  sorted('sales then summarize [n] as row_count() by [shop, year] then sort [n] descending then pick [shop, year]', {
    shop: ['north', 'north', 'south', _, _],
    year: [2023, 2024, 2023, 2023, 2024],
  }),
  input(
    't then add [share] as [v] / total([v]), [m] as median([d]), [u] as unique_count([v]), [n] as row_count() - 3, [hi] as largest([d]) by [g] then pick [share, m, u, n, hi]',
    {
      share: [0.5, _, 0.5, 1, 1],
      m: [2, 3, 2, 3, 5],
      u: [1, 1, 1, 1, 1],
      n: [-1, -1, -1, -1, -2],
      hi: [3, 4, 3, 4, 5],
    },
  ),
  input('t then add [off] as [v] - average([v]), [n] as row_count(), [lo] as smallest([g]) then pick [off, n, lo]', {
    off: [-0.5, _, -0.5, 4.5, -3.5],
    n: [5, 5, 5, 5, 5],
    lo: ['a', 'a', 'a', 'a', 'a'],
  }),
  sorted(
    't then add [s] as to_text([d]) then sort [d] descending then add [f] as first([v]), [l] as last([v]), [j] as join_rows([s], "-") by [g] then pick [f, l, j]',
    {
      f: [1, 9, 4, 9, 4],
      l: [1, _, 4, _, 4],
      j: ['5', '4-2', '3-1', '4-2', '3-1'],
    },
  ),
]

export const WINDOWS = [
  input('t then add [r] as rank([v]), [down] as rank([v] descending), [text] as rank([g]) then pick [r, down, text]', {
    r: [2, 5, 2, 4, 1],
    down: [2, 5, 2, 1, 4],
    text: [3, 1, 3, 1, 5],
  }),
  input('t then add [r] as rank([v] descending) by [g] then pick [r]', { r: [1, 2, 1, 1, 1] }),
  sorted(
    't then sort [d] then add [x] as running_total([v]), [n] as row_number(), [p] as previous([v]), [f] as following([g], 2), [l] as latest([v]) then pick [x, n, p, f, l]',
    {
      x: [4, 4, 8, 17, 18],
      n: [1, 2, 3, 4, 5],
      p: [_, 4, _, 4, 9],
      f: ['b', 'a', _, _, _],
      l: [4, 4, 4, 9, 1],
    },
  ),
  sorted(
    't then sort [d] then add [x] as running_total([v]), [n] as row_number(), [p] as [d] - previous([d], 1), [l] as latest([v]), [r] as rolling(average([v]), 2) by [g] then pick [x, n, p, l, r]',
    {
      x: [4, _, 8, 9, 1],
      n: [1, 1, 2, 2, 1],
      p: [_, _, 2, 2, _],
      l: [4, _, 4, 9, 1],
      r: [_, _, 4, _, _],
    },
  ),
  sorted(
    't then sort [d] then add [x] as rolling(total([v]), 2), [m] as rolling(median([v]), 3), [lo] as rolling(smallest([v]), 2), [hi] as rolling(largest([v]), 2), [s] as rolling(standard_deviation([d]), 3) then pick [x, m, lo, hi, s]',
    {
      x: [_, _, _, 13, 10],
      m: [_, _, _, _, 4],
      lo: [_, _, _, 4, 1],
      hi: [_, _, _, 9, 9],
      s: [_, _, 1, 1, 1],
    },
  ),
  sorted(
    't then sort [d] descending then rename [e] as [d] then add [e] as 0 - [e] then pick [v] then add [x] as running_total([v]) then take 4 then take_last 2',
    {
      v: [4, _],
      x: [14, 14],
    },
  ),
  sorted('t then sort [d] then add [x] as running_total([d]) then summarize [s] as total([x]) by [g]', {
    g: ['a', 'b', _],
    s: [13, 7, 15],
  }),
]

export const TABLES = [
  any('t then join labels', {
    d: [1, 2, 2, 3, 4, 4, 5],
    g: ['b', 'a', 'a', 'b', 'a', 'a', _],
    v: [4, _, _, 4, 9, 9, 1],
    label: [_, 'one', 'again', _, 'one', 'again', _],
  }),
  any('t then join codes by [v] is [score], [g] is [letter] unmatched "none"', {
    d: [1, 3],
    g: ['b', 'b'],
    v: [4, 4],
    code: ['x', 'x'],
  }),
  any('t then keep where [d] > 3 then join labels by [g] unmatched "both"', {
    d: [4, 4, 5, _, _],
    g: ['a', 'a', _, 'c', _],
    v: [9, 9, 1, _, _],
    label: ['one', 'again', _, 'three', 'none'],
  }),
  any('t then pick [v] then join codes by [v] is [score] unmatched "both" then pick [v, code]', {
    v: [4, _, 4, 9, 1, _],
    code: ['x', _, 'x', 'y', _, 'z'],
  }),
  any('t then summarize [top] as largest([d]) by [g] then join t by [g] unmatched "none" then pick [d, top]', {
    d: [1, 2, 3, 4],
    top: [3, 4, 3, 4],
  }),
  sorted('t then sort [d] descending then keep where matching(labels) then pick [d]', { d: [4, 2] }),
  input('t then keep where not matching(codes, by [v] is [score])', { d: [2, 5], g: ['a', _], v: [_, 1] }),
  input('t then keep where matching(depot.stock, by [d] is [price]) then pick [d]', { d: [4] }),
  input('t then sort [d] descending then take 2 then add_rows more', {
    d: [5, 4, 6, 1],
    g: [_, 'a', 'c', 'b'],
    v: [1, 9, 0.5, 4],
  }),
  sorted('t then add_rows t then summarize [n] as row_count()', { n: [10] }),
  input('t then add_combinations [g, v]', {
    d: [...T.d, _, _, _, _],
    g: [...T.g, 'a', 'a', 'b', 'b'],
    v: [...T.v, 1, 4, 1, 9],
  }),
  sorted(
    'sales then add_combinations [year, month] by [shop] then keep where [amount] is missing then sort [shop], [year], [month]',
    {
      shop: ['north', _, _, _],
      year: [2024, 2023, 2023, 2024],
      month: ['feb', 'feb', 'mar', 'mar'],
      amount: [_, _, _, _],
    },
  ),
  sorted(
    'sales then keep where [shop] is "north" then sort [year], [month] then add_combinations [year, month] then add [so far] as running_total([amount]) then pick [so far]',
    {
      'so far': [2, 3, 3, 7],
    },
  ),
]

export const SHAPES = [
  sorted('wide then pick [id, lo_x, hi_x] then lengthen all_but [id]', {
    id: [7, 7, 8, 8],
    name: ['hi_x', 'lo_x', 'hi_x', 'lo_x'],
    value: [3, 1, 5, _],
  }),
  sorted('wide then lengthen all_but [id] as name "{side}_{value}"', {
    id: [7, 7, 8, 8],
    side: ['hi', 'lo', 'hi', 'lo'],
    x: [3, 1, 5, _],
    y: [2.5, 1.5, _, 0.5],
  }),
  sorted('wide then keep where [id] is 7 then lengthen where name contains "_" as value [n], name "{side}_{axis}"', {
    id: [7, 7, 7, 7],
    side: ['hi', 'hi', 'lo', 'lo'],
    axis: ['x', 'y', 'x', 'y'],
    n: [3, 2.5, 1, 1.5],
  }),
  sorted('t then pick [d, v] then keep where [d] < 3 then lengthen [v, d] as name [was]', {
    was: ['d', 'd', 'v', 'v'],
    value: [1, 2, 4, _],
  }),
  sorted('sales then widen name [month], value [amount] giving [jan, feb, mar, apr]', {
    shop: ['north', 'north', 'south', _, _],
    year: [2023, 2024, 2023, 2023, 2024],
    jan: [1, 4, 5, _, _],
    feb: [2, _, _, _, 8],
    mar: [_, _, _, _, _],
    apr: [_, _, _, _, _],
  }),
  sorted(
    'sales then widen name "y{year}", value total([amount]) by [shop] missing 0 giving [y2024, y2023] then add [up] as [y2024] - [y2023]',
    {
      shop: ['north', 'south', _],
      y2024: [4, 0, 8],
      y2023: [3, 5, 0],
      up: [1, -5, 8],
    },
  ),
  sorted('wide then pick [id, lo_x, hi_x] then lengthen [lo_x, hi_x] then widen', {
    id: [7, 8],
    hi_x: [3, 5],
    lo_x: [1, _],
  }),
  sorted('sales then widen name [shop], value row_count() by [year]', {
    year: [2023, 2024],
    missing: [1, 1],
    north: [2, 1],
    south: [1, _],
  }),
]
