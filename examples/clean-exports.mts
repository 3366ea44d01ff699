// Turns CSV exports, as people save them, into Parquet with a folder for each month:
//
//   npx tsx examples/clean-exports.mts EXPORTS OUT
//
// EXPORTS holds `customers.csv` (customer, name) and `orders-*.csv` (order, customer, date, amount). Each row of orders
// ends up in OUT/orders, or with the reason in OUT/rejected.csv. A run replaces both, so mend an export and run it again.

import { parse } from 'node:path'
import { col, Context, type SkippedRows } from 'dunnart'

const [exports, out] = process.argv.slice(2)
if (!exports || !out) {
  console.error('Give the folder of the exports, and then the folder to write to.')
  process.exit(2)
}

await using ctx = new Context()

// The reader finds each file's title, separator and header, and matches columns by name in any letter case.
// Cells stay text, so that a bad one is reported as it was typed.
const asText = { allText: true, trim: true, skipEmptyRows: true }
const customers = ctx.readCsv(`${exports}/customers.csv`, asText)
const orders = ctx.readCsv(`${exports}/orders-*.csv`, { ...asText, nameColumn: 'file', ignoreErrors: true })

// Spellings with two meanings, such as 03/04/2024 and 1.234, match nothing here and so are rejected.
const parsed = ctx.sql`
  select file, "order", customer, date, amount,
    row_number() over () as position,
    case when "order" similar to '\d+' then try_cast("order" as bigint) end as order_id,
    try_strptime(date, ['%Y-%m-%d', '%d.%m.%Y', '%d %b %Y', '%b %d, %Y'])::date as day,
    regexp_replace(amount, '^(-?)(?:€|EUR)?\pZ*(.*?)\pZ*(?:€|EUR)?$', '\1\2') as number,
    try_cast(case
      when number similar to '-?\d+' then number
      when number similar to '-?(\d+|\d{1,3}(\.\d{3})+),\d\d?' then translate(number, ',.', '.')
      when number similar to '-?(\d+|\d{1,3}(,\d{3})+)\.\d\d?' then replace(number, ',', '')
    end as decimal(12, 2)) as euros
  from ${orders}`

// One row for each customer, or the join would repeat orders.
const names = ctx.sql`select upper(customer) as customer_id, last(name) as name from ${customers} group by all`

const checked = ctx.sql`
  select *,
    case
      when order_id is null then 'no order number'
      when position < max(position) over (partition by order_id) then 'the order comes again later'
      when day is null or year(day) < 2000 then 'unreadable date'
      when euros is null then 'unreadable amount'
      when customer_id is null then 'unknown customer'
    end as problem
  from ${parsed} left join ${names} on upper(customer) = customer_id
  order by position`

// The files are read once, so both outputs come from the same rows. Lines that are no rows are reported apart.
let broken: SkippedRows = { count: 0, rows: [] }
const rows = await checked.compute({ onSkippedRows: (skipped) => (broken = skipped) })
if (broken.count > broken.rows.length) throw new Error(`${broken.count} lines are broken, which is too many to list.`)
const brokenLines = ctx.fromRows(
  broken.rows.map(({ file, line, reason }) => ({ file: parse(file).name, problem: `line ${line}: ${reason}` })),
  { schema: { file: 'VARCHAR', problem: 'VARCHAR' } },
)

const rejected = ctx.sql`
  select file, problem, "order", customer, date, amount from ${rows} where problem is not null
  union all by name from ${brokenLines}
  order by file`
await rejected.writeCsv(`${out}/rejected.csv`, { spreadsheetSafe: true })

const accepted = rows
  .filter(col('problem').isNull())
  .select('order_id', 'customer_id', 'name', 'day', 'euros', col('day').dt.strftime('%Y-%m').alias('month'))
if ((await accepted.count()) === 0)
  throw new Error(`No order is usable, so the old ones stay. See ${out}/rejected.csv.`)
await accepted.writeParquet(`${out}/orders`, { partitionBy: 'month', overwrite: true })

console.log(`${await accepted.count()} accepted, ${await rejected.count()} rejected`)
