// The questions of H2O's database-like operations benchmark: ten of grouping and five of joining.

import type { NamedQuery } from '../support/league.mjs'

const stored = (prefix: string, texts: string[]) =>
  texts.map((sql, i): NamedQuery => ({ name: `${prefix}${i + 1}`, sql, stored: 'unordered' }))

export const GROUP_QUERIES = stored('g', [
  'select id1, sum(v1) as v1 from facts group by id1',
  'select id1, id2, sum(v1) as v1 from facts group by id1, id2',
  'select id3, sum(v1) as v1, avg(v3) as v3 from facts group by id3',
  'select id4, avg(v1) as v1, avg(v2) as v2, avg(v3) as v3 from facts group by id4',
  'select id6, sum(v1) as v1, sum(v2) as v2, sum(v3) as v3 from facts group by id6',
  'select id4, id5, quantile_cont(v3, 0.5) as median_v3, stddev(v3) as sd_v3 from facts group by id4, id5',
  'select id3, max(v1) - min(v2) as range_v1_v2 from facts group by id3',
  `select id6, v3 as largest2_v3
   from (select id6, v3, row_number() over (partition by id6 order by v3 desc) as place from facts where v3 is not null) as t
   where place <= 2`,
  'select id2, id4, pow(corr(v1, v2), 2) as r2 from facts group by id2, id4',
  'select id1, id2, id3, id4, id5, id6, sum(v3) as v3, count(*) as count from facts group by id1, id2, id3, id4, id5, id6',
])

const joined = (kind: string, table: string, key: string, others: string[]) =>
  `select x.*, ${others.map((name) => `${table}.${name} as ${table}_${name}`).join(', ')}, v2
   from x ${kind} join ${table} using (${key})`

export const JOIN_QUERIES = stored('j', [
  joined('inner', 'small', 'id1', ['id4']),
  joined('inner', 'medium', 'id2', ['id1', 'id4', 'id5']),
  joined('left', 'medium', 'id2', ['id1', 'id4', 'id5']),
  joined('inner', 'medium', 'id5', ['id1', 'id2', 'id4']),
  joined('inner', 'big', 'id3', ['id1', 'id2', 'id4', 'id5', 'id6']),
])
