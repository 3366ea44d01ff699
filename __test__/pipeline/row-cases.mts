// The pipelines of the corpus that choose rows, and compute from one row at a time.

import { _, input, no, sorted, T, yes } from './case.mjs'

export const ROWS = [
  input('t', T),
  sorted('t then sort [v] descending, [d] then pick [d]', { d: [4, 1, 3, 5, 2] }),
  sorted('t then sort [g] descending, [v], [d] descending missing first then pick [d]', { d: [5, 3, 1, 2, 4] }),
  sorted('t then sort [d] descending then sort [g] then pick [d]', { d: [4, 2, 3, 1, 5] }),
  sorted('depot.stock then sort [item] then pick [item]', { item: [' Tea ', 'jam', 'Éclair', _] }),
  sorted('depot.stock then sort [qty] descending then take 2 then pick [qty]', { qty: [30, 7] }),
  input('t then sort [v] descending then take 2 with ties then pick [d]', { d: [4, 1, 3] }),
  input('t then sort [v] then pick [d] then take_last 3 with ties', { d: [1, 3, 4, 2] }),
  input('t then sort [v] then take 1 by [g] with ties then pick [d]', { d: [5, 1, 3, 4] }),
  sorted('t then sort [d] then take_last 1 by [g] then pick [d]', { d: [3, 4, 5] }),
  sorted('t then sort [d] descending then take 1 by [g] then pick [d]', { d: [5, 4, 3] }),
  sorted('t then sort [v], [d] then take_last 3 then pick all_but [g, v]', { d: [3, 4, 2] }),
  sorted('t then sort [d] then take 0', { d: [], g: [], v: [] }),
  sorted('t then sort [d] descending then take 4 then keep where [d] < 5 then take_last 9 then pick [d]', {
    d: [4, 3, 2],
  }),
  input('t then keep where [g] is not "a" then pick [d]', { d: [1, 3] }),
  input('t then keep where not ([v] > 3 and [g] is "b") or [g] is missing then pick [d]', { d: [2, 4, 5] }),
  input('t then keep where [v] not in {1, 9,} then pick [d]', { d: [1, 3] }),
  input('t then keep where any kind is "number" as value is 4 then pick [d]', { d: [1, 3, 4] }),
  input('wide then keep where every name ends "_x" as value is not missing then pick where not name contains "_"', {
    id: [7],
  }),
  input('t then drop_missing then pick [d]', { d: [1, 3, 4] }),
  input('t then drop_missing [g] then rename [day] as [d], [group] as [g]', {
    day: [1, 2, 3, 4],
    group: ['b', 'a', 'b', 'a'],
    v: [4, _, 4, 9],
  }),
  input('t then fill_missing [v] as [d] * 10, [g] as "?"', { ...T, g: ['b', 'a', 'b', 'a', '?'], v: [4, 20, 4, 9, 1] }),
  sorted('t then pick [g, v] then drop_duplicates', { g: ['a', 'a', 'b', _], v: [9, _, 4, 1] }),
]

export const SCALARS = [
  input('t then add [d] as [v], [v] as [d], [sum] as [d] + [v]', { ...T, d: T.v, v: T.d, sum: [5, _, 7, 13, 6] }),
  input(
    't then add [a] as [v] / 2, [b] as -([d] - 1) * -2, [c] as [v] * 1.5, [e] as 10 - (3 - [d]), [f] as 7 / 2 then pick all_but [d, g, v]',
    {
      a: [2, _, 2, 4.5, 0.5],
      b: [0, 2, 4, 6, 8],
      c: [6, _, 6, 13.5, 1.5],
      e: [8, 9, 10, 11, 12],
      f: [3.5, 3.5, 3.5, 3.5, 3.5],
    },
  ),
  input(
    't then add [and] as [v] > 3 and [g] is "b", [or] as [v] <= 1 or [g] < "b", [in] as [g] in {"a", "z"}, [gap] as [v] in {4, missing}, [half] as [v] in {4.5, 9} then pick all_but [d, g, v]',
    {
      and: [yes, no, yes, no, no],
      or: [no, yes, no, yes, yes],
      in: [no, yes, no, yes, _],
      gap: [yes, _, yes, _, _],
      half: [no, _, no, yes, no],
    },
  ),
  input(
    't then take 9 then add [k] as "x", [y] as not no, [m] as lower(missing), [u] as upper("a"), [n] as [v] + missing then keep where [d] >= 5 then pick all_but [d, g, v]',
    {
      k: ['x'],
      y: [yes],
      m: [_],
      u: ['A'],
      n: [_],
    },
  ),
  input(
    't then add [w] as when([v] > 5, "high", [v] > 2, "mid"), [o] as when([v] is 4, 0.5, otherwise [d]), [l] as look_up([g], "a", 1, "b", missing, otherwise 0), [p] as first_present([v], missing, [d]), [b] as between([v], [d], 4) then pick [w, o, l, p, b]',
    {
      w: ['mid', _, 'mid', 'high', _],
      o: [0.5, 2, 0.5, 4, 5],
      l: [_, 1, _, 1, 0],
      p: [4, 2, 4, 9, 1],
      b: [yes, _, yes, no, no],
    },
  ),
  input(
    'wide then add where upper(name) starts "LO" and kind is not "text" as value * 2 then pick where name is not "id"',
    {
      lo_x: [_, 2],
      hi_x: [5, 3],
      lo_y: [1, 3],
      hi_y: [_, 2.5],
    },
  ),
  input(
    'depot.stock then add [l] as lower([item]), [u] as upper([item]), [t] as trim([item]), [n] as characters([item]), [j] as join_text([item], "/", [lot]), [big] as [item] > "Z" then pick [l, u, t, n, j, big]',
    {
      l: [' tea ', 'jam', 'éclair', _],
      u: [' TEA ', 'JAM', 'ÉCLAIR', _],
      t: ['Tea', 'jam', 'Éclair', _],
      n: [5, 3, 6, _],
      j: [' Tea /12-a-7', 'jam/3.5', _, _],
      big: [no, yes, yes, _],
    },
  ),
  input(
    'depot.stock then add [r] as replace_text([lot], ".", "$1\\"), [s] as split_text([lot], "-", 2), [p] as split_text([lot], ".", 9), [a] as [lot] starts "3", [z] as [lot] ends "7", [c] as contains([lot], ".") then pick [r, s, p, a, z, c]',
    {
      r: ['12-a-7', '3$1\\5', _, '2024-03-04'],
      s: ['a', '', _, '03'],
      p: ['', '', _, ''],
      a: [no, yes, _, no],
      z: [yes, no, _, no],
      c: [no, yes, _, no],
    },
  ),
  input(
    't then add [a] as "banana" starts [g], [z] as "banana" ends [g], [c] as "cab" contains [g], [r] as replace_text("banana", [g], "-"), [s] as split_text(join_text("1-2-", [g]), "-", [d]) then pick [a, z, c, r, s]',
    {
      a: [yes, no, yes, no, _],
      z: [no, yes, no, yes, _],
      c: [yes, yes, yes, yes, _],
      r: ['-anana', 'b-n-n-', '-anana', 'b-n-n-', _],
      s: ['1', '2', 'b', '', _],
    },
  ),
  input(
    'depot.stock then add [f] as round_below([price]), [c] as round_above([price]), [i] as round_above([qty]), [r] as remainder([qty], 3), [n] as remainder([qty], -3), [h] as remainder([price], 2) then pick [f, c, i, r, n, h]',
    {
      f: [2, -2, _, 4],
      c: [3, -1, _, 4],
      i: [7, -8, 30, _],
      r: [1, 1, 0, _],
      n: [-2, -2, 0, _],
      h: [0.5, 0.75, _, 0],
    },
  ),
  input(
    'depot.stock then add [q] as to_text([qty] * 100000), [p] as to_text([price]), [f] as to_text([fresh]), [d] as to_text([due]), [s] as to_text([seen]), [n] as to_number([fresh]), [e] as to_text(to_date([seen])) then pick [q, p, f, d, s, n, e]',
    {
      q: ['700000', '-800000', '3000000', _],
      p: ['2.5', '-1.25', _, '4.0'],
      f: ['true', 'false', _, 'true'],
      d: ['2024-02-29', '2023-12-31', _, '2024-07-01'],
      s: ['2024-02-29 23:30:00', '2024-01-01 00:00:00', _, '2024-06-30 09:15:30'],
      n: [1, 0, _, 1],
      e: ['2024-02-29', '2024-01-01', _, '2024-06-30'],
    },
  ),
  input(
    'depot.stock then keep where [item] is "jam" then add [n] as to_number([lot]) + to_number([qty]) then pick [n]',
    { n: [-4.5] },
  ),
  input('depot.stock then keep where [item] is missing then add [on] as to_date([lot]) then pick [on, due]', {
    on: ['2024-03-04'],
    due: ['2024-07-01'],
  }),
  input(
    'depot.stock then add [y] as year([due]), [m] as month([due]), [d] as day([seen]), [w] as weekday([due]), [h] as hour([seen]), [late] as [due] >= to_date("2024-02-29"), [early] as [due] < [seen] then pick [y, m, d, w, h, late, early]',
    {
      y: [2024, 2023, _, 2024],
      m: [2, 12, _, 7],
      d: [29, 1, _, 30],
      w: [4, 7, _, 1],
      h: [23, 0, _, 9],
      late: [yes, no, _, yes],
      early: [yes, yes, _, no],
    },
  ),
]

export const AWKWARD = [
  sorted('odd then sort [a.b] descending then take 3 then pick all_but [then]', {
    'a.b': [5, 4, 3],
    'say "hi"': [_, '50 cents', '"q"'],
    'tick`s': ['axb', 'a.b', 'a`b'],
    "it's \\ so": [50, 40, 30],
  }),
  input('odd then keep where [say "hi"] is "it\'s" or [say "hi"] starts "50%" or [tick`s] ends "`b" then pick [a.b]', {
    'a.b': [1, 2, 3],
  }),
  input(
    'odd then add [_] as [tick`s] contains "_", [\\] as [tick`s] contains "\\", [${x}] as join_text([tick`s], "\\\'${x}") then pick [_, \\, ${x}]',
    {
      _: [no, yes, no, no, no],
      '\\': [yes, no, no, no, no],
      '${x}': ['a\\b', 'a_b', 'a`b', 'a.b', 'axb'].map((text) => `${text}\\'\${x}`),
    },
  ),
  sorted('odd then summarize [x.`y`] as total([it\'s \\ so]) by [then] then rename ["] as [then]', {
    '"': [1, 2, _],
    'x.`y`': [10, 70, 50],
  }),
  sorted(
    'odd then pick [a.b] then add [n] as 1 then join odd by [a.b] then sort [a.b] then take 1 by [then] then add [tick`s] as previous([tick`s]) then pick [a.b, tick`s]',
    {
      'a.b': [1, 3, 5],
      'tick`s': [_, 'a\\b', 'a`b'],
    },
  ),
  sorted(
    'odd then keep where [a.b] < 3 then pick [a.b, say "hi", tick`s] then lengthen all_but [a.b] then widen giving [tick`s, say "hi"]',
    {
      'a.b': [1, 2],
      'tick`s': ['a\\b', 'a_b'],
      'say "hi"': ["it's", '50%'],
    },
  ),
]
