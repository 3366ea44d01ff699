// Random tables are written in random dialects, and must read back as they were, wherever the borders of chunks fall.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import { Context, type CsvOptions, type FileInput } from 'dunnart'
import { Random, range } from '../benchmark/support/random.mjs'
import { scratchFolder } from './oracle/settings.mjs'

const folder = scratchFolder()
const PIECES = ['x', 'word', 'é', '𝄞', ',', ';', '\t', '|', '"', '\n', '\r\n', '\n7,"', ' ', '12']

/** A value as it is read, and as it is written. */
type Cell = [value: unknown, text: string]

const same = (value: unknown): Cell => [value, String(value)]
const instant = (random: Random) => new Date(random.integer(-3e12, 8e12)).toISOString()

const KINDS: Record<string, (random: Random) => Cell> = {
  BOOLEAN: (random) => same(random.chance(0.5)),
  BIGINT: (random) => same(Math.trunc((random.fraction() - 0.5) * 10 ** random.integer(1, 16)) + 0),
  DOUBLE(random) {
    const text = ((random.fraction() - 0.5) * 10 ** random.integer(1, 12)).toFixed(random.integer(1, 12))
    return [Number(text), text]
  },
  DATE: (random) => same(instant(random).slice(0, 10)),
  TIMESTAMP: (random) => same(instant(random).replace(/\.?0*Z$/, '')),
  VARCHAR: (random) => same(range(0, random.integer(0, 6)).reduce((text) => text + random.pick(PIECES), 'w')),
}

function round(seed: number) {
  const random = new Random(seed)
  const types = ['BIGINT', ...range(1, random.integer(1, 6)).map(() => random.pick(Object.keys(KINDS)))]
  const cell = (type: string, row: number): Cell | null => {
    if (row > 0 && random.chance(0.1)) return type === 'VARCHAR' && random.chance(0.5) ? ['', ''] : null
    return KINDS[type]!(random)
  }
  const rows = range(0, random.integer(2, 150)).map((row) => [
    same(row),
    ...types.slice(1).map((type) => cell(type, row)),
  ])
  const [sep, end, quotesAll] = [random.pick([',', ';', '\t', '|']), random.pick(['\n', '\r\n']), random.chance(0.2)]
  const field = (cell: Cell | null) =>
    cell && (quotesAll || /^$|^ | $|["\n\r]/.test(cell[1]) || cell[1].includes(sep))
      ? `"${cell[1].replaceAll('"', '""')}"`
      : (cell?.[1] ?? '')
  const names = types.map((_, at) => `c${at}`)
  const lines = [names.join(sep), ...rows.map((row) => row.map(field).join(sep) + (random.chance(0.02) ? end : ''))]
  const text = lines.join(end) + random.pick(['', end])

  let bytes = random.pick([Buffer.from(text), Buffer.from(`\uFEFF${text}`), Buffer.from(`\uFEFF${text}`, 'utf16le')])
  if (random.chance(0.2)) bytes = gzipSync(bytes)
  const path = join(folder, `${seed}.csv`)
  writeFileSync(path, bytes)
  async function* pieces() {
    for (let at = 0; at < bytes.length;) yield bytes.subarray(at, (at += random.integer(1, 90)))
  }
  const input = random.pick<FileInput>([path, path, path, bytes, pieces()])
  const options: CsvOptions = sep === ';' ? { decimalSeparator: '.' } : {}
  const testing = { [Symbol.for('dunnart.testing')]: { batchRows: random.pick([1, 2, 7, 8192]) } }
  const context = new Context({ threads: random.pick([1, 2, 5]), ...testing })
  const [every, values] = [random.pick([1, 2, 20]), rows.map((row) => row.map((cell) => cell && cell[0]))]
  return {
    stream: context.readCsv(input, options).filterSql(`c0 % ${every} = 0`),
    schema: names.map((name, at) => ({ name, type: types[at] })),
    expected: values.filter((_, row) => row % every === 0),
  }
}

test('random tables read back as they were written', async (t) => {
  for (const seed of range(1, 400)) {
    const { stream, schema, expected } = round(seed)
    const table = await stream.collect().catch((error) => t.fail(`seed ${seed}: ${error.message}`))
    t.deepEqual(table.schema, schema, `seed ${seed}`)
    t.deepEqual(table.toArray().map(Object.values), expected, `seed ${seed}`)
  }
})

test('noise gives rows or an error that names the input, at any size of chunk alike', async (t) => {
  const contexts = [1, 8192].map(
    (batchRows) => new Context({ threads: 1, [Symbol.for('dunnart.testing')]: { batchRows } }),
  )
  for (const seed of range(1, 600)) {
    const random = new Random(seed)
    const pieces = random.sample(
      [...PIECES, '\r', '\\', "'", '#', '1.5', '1,5', '01/02/2024', '-', '\0', '\n', '\n'],
      7,
    )
    const bytes = Buffer.from(range(0, random.integer(0, 120)).reduce((text) => text + random.pick(pieces), ''))
    const options = {
      ignoreErrors: random.chance(0.5),
      nullPadding: random.chance(0.5),
      comment: random.pick(['', '#']),
    }
    const outcomes = []
    for (const context of contexts) {
      const rows = context.readCsv(bytes, options).toJson({ onSkippedRows() {} })
      outcomes.push(await rows.catch((error) => void t.is(error.file, '<stream>', `seed ${seed}: ${error.message}`)))
    }
    t.is(outcomes[0], outcomes[1], `seed ${seed}`)
  }
})
