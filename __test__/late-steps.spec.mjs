// Steps that each run makes afresh. The package makes them for pipelines and remote tables; here they are made by hand.

import test from 'ava'
import { col, Context } from 'dunnart'
import { LateStep, Step } from '../dist/stream/node.js'

/** Keeps only the last column, whichever that is when the stream runs. */
function lastColumn(stream, onMake = () => {}) {
  const make = async ([input], resolution) => {
    await onMake(resolution)
    const columns = (await resolution.schemaOf(input)).slice(0, -1).map(({ name }) => name)
    return new Step({ op: 'drop', input, columns })
  }
  return stream.streamOf(new LateStep([stream.step], make))
}

test('a late step is made once in each run, wherever it stands', async (t) => {
  const ctx = new Context()
  let made = 0
  const late = lastColumn(ctx.table('t'), () => made++)
  ctx.register('t', ctx.fromRows([{ a: 1, b: 2 }]))
  t.deepEqual(await ctx.sql`select sum(b) as b from ${late.union(late)}`.toArray(), [{ b: 4 }])
  t.is(made, 1)
  ctx.register('t', ctx.fromRows([{ a: 1, c: 3 }]))
  t.deepEqual(await late.schema(), [{ name: 'c', type: 'BIGINT' }])
  t.regex((await t.throwsAsync(late.filter(col('b').gt(0)).count(), { code: 'UNKNOWN_COLUMN' })).stack, /late-steps/)
})

test('a registered one is made only by the queries and statements that reach it', async (t) => {
  const ctx = new Context()
  const rows = ctx.fromRows([{ a: 1 }]).withColumns({ b: () => [2] })
  ctx.register('Inner', lastColumn(rows))
  ctx.register('shop.outer', lastColumn(ctx.sql('select 0 as z, b from "inner"')))
  ctx.register('broken', lastColumn(ctx.table('nothing')))
  await ctx.execute('create view v as from shop.outer; create table copied as from v')
  t.deepEqual(await ctx.sql('from v union all from copied').toArray(), [{ b: 2 }, { b: 2 }])
  await t.throwsAsync(ctx.table('broken').count(), { code: 'UNKNOWN_TABLE', message: /nothing/ })
  await ctx.execute('create or replace view broken as select 1')
  t.is(await ctx.table('broken').count(), 1)
})

test('one that reads itself is refused', async (t) => {
  const ctx = new Context()
  ctx.register('a', lastColumn(ctx.table('b')))
  ctx.register('b', lastColumn(ctx.table('a')))
  await t.throwsAsync(ctx.sql('from a, b').count(), { code: 'INVALID_QUERY', message: /reads itself/ })
})

test('an abort reaches it, and what it took is freed when the run ends', async (t) => {
  const ctx = new Context()
  const [controller, reason] = [new AbortController(), new Error('enough')]
  let freed = 0
  const source = ctx.sql('select 1 as a, 2 as b')
  const late = lastColumn(source, (resolution) => resolution.atEnd(() => freed++))
  for await (const _ of late) t.is(freed, 0)
  t.is(freed, 1)
  const stopped = lastColumn(late, () => controller.abort(reason))
  await t.throwsAsync(stopped.count({ signal: controller.signal }), { is: reason })
  t.is(freed, 2)
})
