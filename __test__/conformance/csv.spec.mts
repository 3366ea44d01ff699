// The cases of csv-spectrum: each file, read as text, gives the rows of its JSON twin.

import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import test from 'ava'
import { Context } from 'dunnart'
import { testdata } from './testdata.mjs'

const folder = testdata('csv-spectrum')

/** At the origin, this column differs between the two files of its case. */
const INCONSISTENT = 'Contact Phone Number'
const comparable = (row: object) => Object.entries(row).filter(([name]) => name !== INCONSISTENT)

for (const file of readdirSync(join(folder, 'csvs'))) {
  test(file, async (t) => {
    const expected = [JSON.parse(readFileSync(join(folder, 'json', `${basename(file, '.csv')}.json`), 'utf8'))].flat()
    const rows = await new Context().readCsv(join(folder, 'csvs', file), { allText: true }).toArray()
    t.deepEqual(rows.map(comparable), expected.map(comparable))
  })
}
