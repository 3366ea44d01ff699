// Operators on live tables, each with the SQL that gives the same rows of its inputs.

import { agg, type LiveTable, merge } from 'dunnart/live'
import type { Random } from '../../benchmark/support/random.mjs'

export interface Derivation {
  label: string
  table: LiveTable
  /** SQL reads them as `l` and `r`, with the position of each row as `p`. */
  inputs: LiveTable[]
  sql: string
  /** Columns whose values keep the place at which they first came, which depends on the past. */
  placedBy?: string[]
}

/** Notes a derivation, and gives its table. */
export type Note = (derivation: Derivation) => LiveTable
/** Gives a table with the columns of its inputs. */
type Step = (note: Note, random: Random, left: LiveTable, right: LiveTable) => LiveTable

const ALL = 'K, G, T, V'
const KEYS = [['K'], ['G'], ['K', 'G']]

const FORMULAS = [
  [['V = V * 0.5 + G', 'G = V > 1 ? 1 : G'], 'V * 0.5 + G as V, case when V * 0.5 + G > 1 then 1 else G end as G'],
  [['T = T % 7'], 'T % 7 as T'],
  [['K = G == null ? `none` : K'], "case when G is null then 'none' else K end as K"],
  [['G = -G', 'V = V'], '-G as G'],
] as const

const CONDITIONS = [
  ['V > 0', 'V > 0'],
  ['K != `a`', "K is distinct from 'a'"],
  ['T % 3 == 0 || G < 1', 'T % 3 = 0 or G < 1'],
] as const

const matching = (keys: string[]) =>
  ['true', ...keys.map((key) => `l.${key} is not distinct from r.${key}`)].join(' and ')
const inKeyOrder = (keys: string[]) => `order by min(p) over (partition by ${keys.join(', ')}), p`

/** Brings a table back to the usual columns. Its formulas are SQL too. */
function reshaped(note: Note, input: LiveTable, values: Record<string, string>): LiveTable {
  const columns = ['K', 'G', 'T', 'V'].map((name) => [name, values[name] ?? name])
  const formulas = columns.map(([name, value]) => `${name} = ${value}`)
  const sql = `select ${columns.map(([name, value]) => `${value} as ${name}`).join(', ')} from l order by p`
  return note({ label: `select(${formulas})`, table: input.select(formulas), inputs: [input], sql })
}

function asOf(random: Random, keys: string[]) {
  const comparison = random.pick(['>=', '>', '<=', '<'])
  const [method, direction] = comparison.startsWith('>') ? (['aj', 'desc'] as const) : (['raj', 'asc'] as const)
  const on = [...keys, `T ${comparison} T`]
  // No stamp is negative, and a null one is below all others.
  const sql = `
    select l.p, l.K, l.G, l.T, l.V, r.V as W, r.T as U
    from l left join r on ${matching(keys)} and coalesce(l.T, -1) ${comparison} coalesce(r.T, -1)
    qualify row_number() over (partition by l.p order by coalesce(r.T, -1) ${direction}, r.p ${direction}) = 1`
  return { label: `${method}(${on})`, sql, join: (l: LiveTable, r: LiveTable) => l[method](r, on, ['W = V', 'U = T']) }
}

const update: Step = (note, random, left) => {
  const [formulas, replaced] = random.pick(FORMULAS)
  const sql = `select * exclude (p) replace (${replaced}) from l order by p`
  return note({ label: `update(${formulas})`, table: left.update(formulas), inputs: [left], sql })
}

const neighbours: Step = (note, random, left) => {
  const [back, ahead] = [random.pick([1, 2, 30]), random.pick([1, 3])]
  const formulas = [`V = V_[i - ${back}]`, `K = K_[ii + ${ahead}]`]
  const replaced = `lag(V, ${back}) over (order by p) as V, lead(K, ${ahead}) over (order by p) as K`
  const sql = `select * exclude (p) replace (${replaced}) from l order by p`
  return note({ label: `update(${formulas})`, table: left.update(formulas), inputs: [left], sql })
}

const where: Step = (note, random, left) => {
  const [formula, condition] = random.pick(CONDITIONS)
  const sql = `select ${ALL} from l where ${condition} order by p`
  return note({ label: `where(${formula})`, table: left.where(formula), inputs: [left], sql })
}

const whereIn: Step = (note, random, left, right) => {
  const [keys, method] = [random.pick([...KEYS, ['T']]), random.pick(['whereIn', 'whereNotIn'] as const)]
  const test = `${method === 'whereIn' ? '' : 'not '}exists (from r where ${matching(keys)})`
  const sql = `select ${ALL} from l where ${test} order by p`
  return note({ label: `${method}(${keys})`, table: left[method](right, keys), inputs: [left, right], sql })
}

const end: Step = (note, random, left) => {
  const [rows, method] = [random.pick([0, 1, 3, 10, 200]), random.pick(['head', 'tail'] as const)]
  const sql = `select ${ALL} from (from l order by p ${method === 'head' ? 'asc' : 'desc'} limit ${rows}) order by p`
  return note({ label: `${method}(${rows})`, table: left[method](rows), inputs: [left], sql })
}

const sort: Step = (note, random, left) => {
  const names = random.sample(['K', 'G', 'T', 'V'], random.integer(1, 2))
  const keys = names.map((name) => [name, random.pick(['asc', 'desc'] as const)] as const)
  const sql = `select ${ALL} from l order by ${keys.map((key) => key.join(' '))}, p`
  return note({ label: `sort(${keys})`, table: left.sort(keys), inputs: [left], sql })
}

const selectDistinct: Step = (note, _, left) => {
  const sql = 'select K, G from l group by all order by min(p)'
  const table = left.selectDistinct('K', 'G')
  note({ label: 'selectDistinct', table, inputs: [left], sql, placedBy: ['K', 'G'] })
  return reshaped(note, table, { T: 'bit_count(G) * 3000000000', V: 'G / 2' })
}

const aggBy: Step = (note, random, left) => {
  const keys = random.pick([...KEYS, []])
  const others = ['K', 'G'].filter((name) => !keys.includes(name))
  const aggregates = [
    ...others.map((name) => agg.last(name)),
    agg.count('N'),
    agg.sum('SumV = V', 'SumT = T'),
    agg.avg('AvgV = V'),
    agg.std('StdV = V'),
    agg.min('MinT = T', 'MinK = K'),
    agg.max('MaxV = V'),
    agg.first('FirstV = V'),
  ]
  const sql = `
    select ${[...keys, ...others.map((name) => `last(${name} order by p) as ${name}`)]}, count(*) as N,
      sum(V) as SumV, sum(T) as SumT, avg(V) as AvgV, stddev(V) as StdV, min(T) as MinT, min(l.K) as MinK,
      max(V) as MaxV, first(V order by p) as FirstV
    from l ${keys.length > 0 ? `group by ${keys}` : ''} having count(*) > 0 order by min(p)`
  const table = note({
    label: `aggBy(${keys})`,
    table: left.aggBy(aggregates, keys),
    inputs: [left],
    sql,
    placedBy: keys,
  })
  return reshaped(note, table, { T: random.pick(['N', 'MinT']), V: random.pick(['SumV', 'MaxV', 'FirstV']) })
}

const naturalJoin: Step = (note, random, left, right) => {
  const keys = random.pick(KEYS)
  const others = ['K', 'G', 'T', 'V'].filter((name) => !keys.includes(name))
  const latest = note({
    label: `lastBy(${keys})`,
    table: right.lastBy(keys),
    inputs: [right],
    sql: `select ${keys}, ${others.map((it) => `last(${it} order by p) as ${it}`)} from l group by all order by min(p)`,
    placedBy: keys,
  })
  const sql = `select l.K, l.G, l.T, l.V, r.V as W from l left join r on ${matching(keys)} order by l.p`
  const table = left.naturalJoin(latest, keys, 'W = V')
  return reshaped(note, note({ label: `naturalJoin(${keys})`, table, inputs: [left, latest], sql }), { V: 'W' })
}

const asOfJoin: Step = (note, random, left, right) => {
  const { label, sql, join } = asOf(random, random.pick([...KEYS, []]))
  const ordered = `select * exclude (p) from (${sql}) order by p`
  const table = note({ label, table: join(left, right), inputs: [left, right], sql: ordered })
  return reshaped(note, table, { V: 'W', T: random.pick(['T', 'U']) })
}

const regroup: Step = (note, _, left) => {
  const lists = ['K', 'T', 'V'].map((name) => `list(${name} order by p) as ${name}`)
  const sql = `select G, ${lists} from l group by G order by min(p)`
  const groups = note({ label: 'groupBy(G)', table: left.groupBy('G'), inputs: [left], sql, placedBy: ['G'] })
  const flat = 'select G, unnest(K) as K, unnest(T) as T, unnest(V) as V from l'
  return reshaped(note, note({ label: 'ungroup', table: groups.ungroup(), inputs: [groups], sql: flat }), {})
}

const stack: Step = (note, _, left, right) => {
  const sql = `select ${ALL} from (select 0 as side, * from l union all select 1, * from r) order by side, p`
  return note({ label: 'merge', table: merge(left, right), inputs: [left, right], sql })
}

const eachPartition: Step = (note, random, left) => {
  const keys = random.pick(KEYS)
  const within = (order: string) => `row_number() over (partition by ${keys} order by ${order})`
  const proxy = left.partitionBy(keys).proxy()
  const [label, build, source] = random.pick([
    ['', () => proxy, 'l'],
    ['update', () => proxy.update('V = V + 1'), '(select * replace (V + 1 as V) from l)'],
    ['tail', () => proxy.tail(2), `(from l qualify ${within('p desc')} <= 2)`],
    ['sort, head', () => proxy.sort('V').head(1), `(from l qualify ${within('V, p')} = 1)`],
  ] as const)
  const first = `select *, min(p) over (partition by ${keys}) as place from l`
  const sql = `with l as (${first}) select ${ALL} from ${source} order by place, p`
  const table = build().target.merge()
  return note({ label: `partitionBy(${keys}) ${label}`, table, inputs: [left], sql, placedBy: keys })
}

const eachPair: Step = (note, random, left, right) => {
  const keys = random.pick(KEYS)
  const { label, sql, join } = asOf(random, keys)
  const table = left.partitionBy(keys).partitionedTransform(right.partitionBy(keys), join).merge()
  const paired = `select * exclude (p) from (${sql}) l where exists (from r where ${matching(keys)}) ${inKeyOrder(keys)}`
  // A key that the left had first keeps its place, whenever its partner comes.
  note({ label: `partitioned ${label}`, table, inputs: [left, right], sql: paired, placedBy: keys })
  return reshaped(note, table, { V: 'W' })
}

const somePartitions: Step = (note, _, left) => {
  const partitioned = left.partitionBy('G')
  const keys = 'select G from l group by G order by min(p)'
  note({ label: 'keys', table: partitioned.keys(), inputs: [left], sql: keys, placedBy: ['G'] })
  const table = partitioned.filter('G != 1').sort('G', 'desc').merge()
  const sql = `select ${ALL} from l where G is distinct from 1 order by G desc, p`
  return note({ label: 'filter and sort of partitions', table, inputs: [left], sql })
}

export const STEPS: Step[] = [
  update,
  neighbours,
  where,
  whereIn,
  end,
  sort,
  selectDistinct,
  aggBy,
  naturalJoin,
  asOfJoin,
  asOfJoin,
  regroup,
  stack,
  eachPartition,
  eachPair,
  somePartitions,
]
