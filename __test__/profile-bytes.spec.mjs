// WHY1, byte by byte: what is written, what else is read, and what is refused.

import test from 'ava'
import { DatasetProfileView, profile } from 'dunnart/profile'

import { Random } from '../benchmark/support/random.mts'
import { queryError } from './support/fixtures.mjs'
import { varint } from './support/parquet.mjs'
import { ctx, profileOfValues, summaries } from './support/profiles.mjs'

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex')
const typed = (Type, ...values) => Buffer.from(Type.from(values).buffer)

// As much of protobuf as these tests need.
const delimited = (content) => bytes(varint(content.length), content)
const number = (tag, value) => bytes([tag << 3], varint(value))
const message = (tag, ...content) => bytes([(tag << 3) | 2], delimited(bytes(...content)))
const double = (value) => bytes([(3 << 3) | 1], typed(Float64Array, value))
const [itemsOf, hllOf, kllOf] = [4, 5, 6].map((tag) => (image) => message(tag, message(1, image)))

/** A profile whose `columns` each have a chunk at every offset, and whose chunks have these components by path. */
function written(chunks, { type = 2, columns = ['x'], named = true, segments = [] } = {}) {
  const paths = chunks.flatMap(Object.keys)
  const parts = chunks.map((chunk) => {
    const body = bytes(
      ...Object.entries(chunk).map(([path, value]) => message(1, number(1, paths.indexOf(path)), message(2, value))),
    )
    return bytes(delimited(bytes(number(1, type), number(3, body.length))), body)
  })
  const offsets = parts.flatMap((_, at) => varint(bytes(...parts.slice(0, at)).length))
  const header = bytes(
    ...columns.map((name) => message(2, message(1, name), message(2, message(1, offsets)))),
    ...(named ? paths.map((path, at) => message(5, number(1, at), message(2, path))) : []),
  )
  return bytes('WHY1', delimited(bytes(...segments)), delimited(header), ...parts)
}

const read = (...args) => DatasetProfileView.deserialize(written(...args)).getColumn('x')
const writtenOf = async (...args) => Buffer.from((await profileOfValues(...args)).serialize())
const COUNTS = { 'counts/n': number(2, 5), 'counts/null': number(2, 1) }
const distribution = (image) => ({
  'distribution/kll': kllOf(image),
  'distribution/mean': double(1.5),
  'distribution/m2': double(0.5),
})

/** The sketch of 1 and 2, with a preamble of so many words. */
const kll = (words) =>
  bytes(
    [words, 1, 15, 0, 0, 4, 8, 0],
    typed(BigUint64Array, 2n),
    [0, 4, 1],
    Buffer.alloc(words === 6 ? 5 : 1),
    typed(Uint32Array, 1022),
    typed(Float64Array, 1, 2, 2, 1),
  )

test('sketches have the bytes that whylogs gives them', async (t) => {
  const one = await writtenOf('1', 'bigint')
  t.deepEqual(one.subarray(0, 5), bytes('WHY1', [0]))
  t.true(one.includes(hllOf(hex('02 01 07 0c 03 08 01 00 2b f2 fb 06'))))
  t.true(one.includes(kllOf(bytes([2, 2, 15, 4, 0, 4, 8, 0], typed(Float64Array, 1)))))
  t.true(
    one.includes(
      itemsOf(bytes([4, 1, 10, 10, 3, 0, 0, 0], typed(BigUint64Array, 1n, 1n, 0n, 1n), typed(Uint32Array, 1), '1')),
    ),
  )
  t.true((await writtenOf('1', 'double')).includes(hex('0b a5 9d 0f')))
  t.true((await writtenOf("'oak'", 'varchar')).includes(hex('dd d2 0f 0a')))
  t.is(kll(6).length, 60)
  t.true((await writtenOf('1, 2', 'double')).includes(kllOf(kll(6))))
})

test('ints have their merge rules, and zeros are written', async (t) => {
  const zero = await writtenOf('0', 'bigint')
  for (const type of [1, 2]) t.true(zero.includes(message(2, number(1, type), number(2, 0))))
  t.true(zero.includes(message(2, double(0))))
})

test('older profiles are read', (t) => {
  for (const words of [5, 6])
    t.like(read([distribution(kll(words))]).getMetric('distribution'), { n: 2, min: 1, median: 2 })
  t.deepEqual(read([COUNTS]).getMetric('counts'), { n: 5, null: 1, nan: 0, inf: 0, true: 0 })
})

test('the chunks of a column are united', (t) => {
  t.like(read([COUNTS, distribution(kll(6))]).toSummary(), { 'counts/n': 5, 'distribution/n': 2 })
})

test('malformed bytes are refused', (t) => {
  const registers = (change) =>
    bytes(
      [10, 1, 7, 4, 0, 8, 0, 2],
      typed(Float64Array, 9, change.sum ?? 16, 0),
      typed(Uint32Array, change.zeros ?? 16, 0),
      Buffer.alloc(8),
    )
  t.is(read([{ 'cardinality/hll': hllOf(registers({})) }]).getMetric('cardinality').est, 9)
  for (const [given, reason] of [
    [bytes('WHY0'), /WHY1/],
    [bytes('WHY1', [0, 0]), /header is empty/],
    [bytes('WHY1', [0], varint(2 ** 40)), /cut short/],
    [written([COUNTS], { type: 0 }), /not that of a column/],
    [written([COUNTS]).subarray(0, -1), /cut short/],
    [written([COUNTS], { named: false }), /no name/],
    [written([COUNTS], { columns: ['x', 'y'] }), /overlap/],
    [written([{ 'counts/n': number(2, 5) }]), /lacks "counts\/null"/],
    [written([{ ...COUNTS, 'counts/n': number(2, 2 ** 60) }]), /not a count/],
    [written([{ [`condition_count/${'a'.repeat(300)}`]: number(2, 1) }]), /longer than/],
    [written([distribution(kll(6).subarray(0, -8))]), /quantiles/],
    // An empty set that asks for a table of 2^18 coupons.
    [written([{ 'cardinality/hll': hllOf([3, 1, 7, 21, 18, 8, 0, 1, 0, 0, 0, 0]) }]), /distinct/],
    [written([{ 'cardinality/hll': hllOf(registers({ sum: NaN })) }]), /distinct/],
    [written([{ 'cardinality/hll': hllOf(registers({ zeros: 3 })) }]), /distinct/],
    [
      written([
        {
          'frequent_items/frequent_strings': itemsOf(
            bytes([4, 1, 10, 30, 30, 0, 0, 0], typed(BigUint64Array, 2n ** 29n, 1n, 0n)),
          ),
        },
      ]),
      /frequent/,
    ],
  ]) {
    t.throws(() => DatasetProfileView.deserialize(given), queryError('CORRUPT_FILE', reason))
  }
  t.throws(() => read([{ 'custom/n': number(2, 1) }]), queryError('UNSUPPORTED', /custom\/n/))
  t.throws(
    () => read([COUNTS], { segments: [message(5), message(5, number(1, 1))] }),
    queryError('UNSUPPORTED', /segments/),
  )
  t.throws(() => DatasetProfileView.deserialize('WHY1'), queryError('INVALID_ARGUMENT'))
})

test('a merge that would count too much is refused', (t) => {
  const view = DatasetProfileView.deserialize(written([{ ...COUNTS, 'counts/n': number(2, 2 ** 53) }]))
  t.throws(() => view.merge(view), queryError('OVERFLOW'))
})

test('damaged bytes give a profile that works, or an error', async (t) => {
  const rows = ctx.sql("select range as a, range % 20 / 7 as b, 'v' || range % 3 as c from range(500)")
  const view = await profile(rows, {
    schema: { largeKllK: false, hllLgK: 8, fiLgMaxK: 4, columns: { b: ['cardinality'] } },
  })
  const [sound, random, outcomes] = [view.serialize(), new Random(1), new Set()]
  t.deepEqual(summaries(DatasetProfileView.deserialize(sound)), summaries(view))
  for (let turn = 0; turn < 1000; turn++) {
    const damaged = sound.slice(0, turn % 10 ? undefined : random.integer(0, sound.length))
    damaged[random.integer(0, damaged.length - 1)] = random.pick([0, 255, random.integer(0, 255)])
    try {
      DatasetProfileView.deserialize(damaged).merge(view).toTable()
      outcomes.add('read')
    } catch (error) {
      outcomes.add(error.code)
    }
  }
  t.deepEqual([...outcomes].sort(), ['CORRUPT_FILE', 'UNSUPPORTED', 'read'])
})
