// Random records are written in random layouts, and must read as JSON.parse has them, wherever chunks end.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import { Context, type FileInput } from 'dunnart'
import { Random, range } from '../benchmark/support/random.mjs'
import { scratchFolder } from './oracle/settings.mjs'

const folder = scratchFolder()
const PIECES = ['x', 'a long run of plain words', 'é', '𝄞', ',', ':', '"', '\\', '\n', '},{"id":', ']', ' ', '\u0001']
const KEYS = [
  'a',
  'b',
  'ab',
  'é"',
  'k\\',
  'a key that is longer than the window',
  'a key that is longer than the windoW',
]

const contextOf = (threads: number, batchRows: number) =>
  new Context({ threads, [Symbol.for('dunnart.testing')]: { batchRows } })

/** Makes values of one random type. */
function maker(random: Random, depth: number): () => unknown {
  const orNull = (make: () => unknown) => () => (random.chance(0.1) ? null : make())
  switch (random.integer(0, depth < 4 ? 6 : 3)) {
    case 0:
      return orNull(() => random.chance(0.5))
    case 1:
      return orNull(() => Math.trunc((random.fraction() - 0.5) * 10 ** random.integer(1, 16)) + 0)
    case 2:
      return orNull(() => (random.fraction() - 0.5) * 10 ** random.integer(-30, 12))
    case 3:
      return orNull(() => range(1, random.integer(0, 6)).reduce((text) => text + random.pick(PIECES), ''))
    case 4: {
      const element = maker(random, depth + 1)
      return orNull(() => range(1, random.integer(0, 3)).map(element))
    }
    default:
      return orNull(objectMaker(random, depth + 1))
  }
}

function objectMaker(random: Random, depth: number): () => object {
  const members = random.sample(KEYS, random.integer(1, 4)).map((key) => [key, maker(random, depth)] as const)
  return () => {
    const some = random.chance(0.2) ? random.sample(members, random.integer(1, 4)) : members
    return Object.fromEntries(some.map(([key, make]) => [key, make()]))
  }
}

/** A table cannot tell a missing key from a null. */
const withoutNulls = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value), function (_, own) {
    return own === null && !Array.isArray(this) ? undefined : own
  })

function round(seed: number) {
  const random = new Random(seed)
  const make = objectMaker(random, 0)
  const records = range(0, random.integer(0, 120)).map((id) => ({ id, ...make() }))
  const [end, indent] = [random.pick(['\n', '\r\n']), random.pick([0, 0, 1, 4])]
  const written = (record: object) => {
    const text = JSON.stringify(record, null, indent || 1)
    const laid = indent ? text.replaceAll('\n', end) : text.replaceAll(/\n */g, random.pick(['', '', '', ' ']))
    return random.chance(0.7) ? laid : laid.replaceAll('é', '\\u00E9').replaceAll('𝄞', '\\ud834\\udd1e')
  }
  const text = random.chance(0.4)
    ? `[${records.map(written).join(random.pick([',', `,${end}`, `${end}, `]))}]`
    : records.map(written).join(random.pick([end, end, end + end, '', ' ']))
  let bytes = random.pick([Buffer.from(text), Buffer.from(text + end), Buffer.from(`\uFEFF${text}`, 'utf16le')])
  if (random.chance(0.2)) bytes = gzipSync(bytes)
  const path = join(folder, `${seed}.json`)
  writeFileSync(path, bytes)
  async function* pieces() {
    for (let at = 0; at < bytes.length;) yield bytes.subarray(at, (at += random.integer(1, 900)))
  }
  const input = random.pick<FileInput>([path, path, path, bytes, pieces()])
  const [context, every] = [contextOf(random.pick([1, 2, 5]), random.pick([1, 2, 7, 8192])), random.pick([1, 2, 20])]
  return {
    stream: context.readJson(input).filterSql(`id % ${every} = 0`),
    expected: records.filter(({ id }) => id % every === 0),
  }
}

test('random records read back as they were written', async (t) => {
  for (const seed of range(1, 300)) {
    const { stream, expected } = round(seed)
    const rows = await stream.toArray().catch((error) => t.fail(`seed ${seed}: ${error.message}`))
    t.deepEqual(withoutNulls(rows), withoutNulls(expected), `seed ${seed}`)
  }
})

test('damaged text is refused just when JSON.parse refuses it, at any size of chunk', async (t) => {
  const contexts = [contextOf(1, 1), contextOf(1, 8192)]
  const length = (text: string) => {
    try {
      return JSON.parse(text).length
    } catch {
      return '<stream>'
    }
  }
  for (const seed of range(1, 600)) {
    const random = new Random(seed)
    const make = objectMaker(random, 2)
    const characters = [...JSON.stringify(range(1, 8).map(make), null, random.pick([0, 1]))]
    const damage = random.pick([...'"\\,:[]{}0-.e \n', ''])
    characters.splice(random.integer(1, characters.length - 3), random.integer(0, 1), damage)
    const text = characters.join('')
    for (const context of contexts) {
      const stream = context.readJson(Buffer.from(text), { format: 'array', schema: { a: 'JSON' }, records: true })
      t.is(await stream.count().catch((error) => error.file), length(text), `seed ${seed}`)
    }
  }
})
