// The programs in examples/, run as their first lines say. Those that need a server or a browser are tested in services/.

import { execFile } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import test from 'ava'
import { context, inFolder, tuples, withFiles } from './support/fixtures.mjs'

const ctx = context()

function run(example: string, ...args: string[]) {
  return new Promise<{ status: unknown; out: string; err: string }>((resolve) =>
    execFile(process.execPath, ['--import=tsx', `examples/${example}.mts`, ...args], (error, out, err) =>
      resolve({ status: error ? error.code : 0, out, err }),
    ),
  )
}

const textOf = (path: string) => readFileSync(path, 'utf8')

test('the index lists every example', (t) => {
  const listed = Array.from(textOf('examples/README.md').matchAll(/\]\(([\w-]+\.mts)\)/g), ([, name]) => name)
  const programs = readdirSync('examples').filter((name) => name.endsWith('.mts'))
  t.deepEqual(listed.sort(), programs.sort())
})

test.serial('tick-amplification: a group reports all its rows, and a partition one', async (t) => {
  const { out } = await run('tick-amplification')
  const lines = out.trim().split('\n').slice(2)
  // In cycle n, the new row's group has ceil(n / 3) rows.
  t.deepEqual(
    lines.map((line) => line.match(/\d+/g)!.map(Number)),
    [
      [1, 1, 1, 1, 1],
      [1, 2, 3, 10, 100],
      [1, 1, 1, 1, 1],
    ],
  )
})

const EXPORTS = {
  'in/customers.csv': 'Customer;Name\nC1; Müller GmbH\nc2 ;Okafor Ltd\nC3;Tanaka\nC3;Tanaka KK\n',
  'in/orders-shop.csv': [
    '\uFEFFOrders of the shop;;;',
    'Exported on 02.04.2024;;;',
    ';;;',
    'Order;Customer; Date ;AMOUNT',
    '1001;c1 ;13.03.2024;1.234,50 €',
    '1002; C2;01.04.2024;19,90 €',
    ';;;',
    '1003;C1;31.02.2024;5,00 €',
    '1004;C9;02.04.2024;7,00 €',
    '1005;C2;2024-03-30;1.234',
    '1002;C2;01.04.2024;21,5\u00A0€',
    'Total;;;1.287,90 €',
  ].join('\r\n'),
  'in/orders-web.csv': [
    'order,date,amount,customer',
    '2001,2024-03-05,"€1,000.25",C3',
    '',
    '2002,"Apr 3, 2024",EUR 40,c1',
    '2003,7 Mar 2024,$12.00,C2',
    '2004,2024-04-09,12,50,C3',
    '2005,03/04/2024,3.00,C3',
    '2006,10 Apr 2024,-€2.50,C3',
    '2007,13.03.24,1,C1',
    '2008,2024-04-11,=1+1,C1',
  ].join('\n'),
}

const ACCEPTED = [
  [1001, 'C1', 'Müller GmbH', '2024-03-13', '1234.50', '2024-03'],
  [1002, 'C2', 'Okafor Ltd', '2024-04-01', '21.50', '2024-04'],
  [2001, 'C3', 'Tanaka KK', '2024-03-05', '1000.25', '2024-03'],
  [2002, 'C1', 'Müller GmbH', '2024-04-03', '40.00', '2024-04'],
  [2006, 'C3', 'Tanaka KK', '2024-04-10', '-2.50', '2024-04'],
]

const REJECTED = `file,problem,Order,Customer,Date,AMOUNT
orders-shop,the order comes again later,1002,C2,01.04.2024,"19,90 €"
orders-shop,unreadable date,1003,C1,31.02.2024,"5,00 €"
orders-shop,unknown customer,1004,C9,02.04.2024,"7,00 €"
orders-shop,unreadable amount,1005,C2,2024-03-30,1.234
orders-shop,no order number,Total,,,"1.287,90 €"
orders-web,unreadable amount,2003,C2,7 Mar 2024,$12.00
orders-web,unreadable date,2005,C3,03/04/2024,3.00
orders-web,unreadable date,2007,C1,13.03.24,1
orders-web,unreadable amount,2008,C1,2024-04-11,"'=1+1"
orders-web,"line 6: expected 4 fields, but found 5",,,,
`

const ordersIn = (folder: string) => tuples(ctx.readParquet(folder).orderBy('order_id'))

test.serial('clean-exports: each row is accepted or reported, however often it runs', (t) =>
  withFiles(EXPORTS, async (path) => {
    for (let times = 0; times < 2; times++) {
      t.like(await run('clean-exports', path('in'), path('out')), { status: 0, out: '5 accepted, 10 rejected\n' })
      t.deepEqual(readdirSync(path('out/orders')), ['month=2024-03', 'month=2024-04'])
      t.deepEqual(await ordersIn(path('out/orders')), ACCEPTED)
      t.is(textOf(path('out/rejected.csv')), REJECTED)
    }
  }),
)

test.serial('clean-exports: ruined exports leave the old orders, and mended ones replace them', (t) =>
  withFiles(EXPORTS, async (path) => {
    function runWith(rows: string) {
      for (const name of ['shop', 'web']) writeFileSync(path(`in/orders-${name}.csv`), 'order,customer,date,amount\n')
      writeFileSync(path('in/orders-web.csv'), rows, { flag: 'a' })
      return run('clean-exports', path('in'), path('out'))
    }
    await run('clean-exports', path('in'), path('out'))
    const good = '1,C1,2024-05-01,2\n'
    t.regex((await runWith('1,C9,2024-05-01,2\n')).err, /No order is usable/)
    t.regex((await runWith(good.repeat(500) + '2,C1,2024-05-01,2,50\n'.repeat(101))).err, /101 lines are broken/)
    t.deepEqual(await ordersIn(path('out/orders')), ACCEPTED)

    t.like(await runWith(good), { status: 0, out: '1 accepted, 0 rejected\n' })
    t.deepEqual(await ordersIn(path('out/orders')), [[1, 'C1', 'Müller GmbH', '2024-05-01', '2.00', '2024-05']])
    t.is(textOf(path('out/rejected.csv')), 'file,problem,order,customer,date,amount\n')
  }),
)

/** Checks a day of sales. By default a third are in NZ, and the totals go evenly from 0 to 99. */
async function night(path: (name: string) => string, day: number, changes: Record<string, string | number> = {}) {
  const { rows = 3000, country = "if(range % 3 = 0, 'NZ', 'AU')", total = 'range % 100' } = changes
  const sales = `select ${day} * 10000 + range as id, ${country} as country, ${total} as total from range(${rows})`
  await ctx.sql(sales).writeParquet(path('today.parquet'))
  const { status, out } = await run('drift-check', path('today.parquet'), path('check'))
  return [status, out.trim()]
}

test.serial('drift-check: the first day that passes is the reference, and later ones are held to it', (t) =>
  inFolder(async (path) => {
    t.deepEqual(await night(path, 1, { rows: 0 }), [
      3,
      'Not so: id has at least 100 rows\nNot so: total is between 0 and 10000',
    ])
    t.false(existsSync(path('check/reference.bin')))
    t.regex(textOf(path('check/constraints.html')), /2 of 4 constraints failed/)

    t.deepEqual(await night(path, 2), [0, 'There was no reference, and this day is it now.'])
    t.regex(textOf(path('check/report.html')), /<title>Profile summary/)
    const reference = readFileSync(path('check/reference.bin'))

    t.deepEqual(await night(path, 3, { rows: 3300 }), [0, 'All is well.'])
    t.regex(textOf(path('check/report.html')), /<title>Drift summary/)
    t.deepEqual(await night(path, 4, { total: '100 + range % 100' }), [3, 'Has drifted: total'])
    t.deepEqual(await night(path, 5, { country: "if(range % 3 = 0, 'AU', 'NZ')" }), [3, 'Has drifted: country'])
    t.deepEqual(await night(path, 6, { total: "'n/a'" }), [
      3,
      'Not so: total is between 0 and 10000\nCannot be compared: total',
    ])
    t.deepEqual(readFileSync(path('check/reference.bin')), reference)
  }),
)

test.serial('drift-check: a damaged reference is no first night', (t) =>
  withFiles({ 'check/reference.bin': 'WHY1' }, async (path) => {
    t.deepEqual(await night(path, 1), [1, ''])
    t.is(textOf(path('check/reference.bin')), 'WHY1')
  }),
)
