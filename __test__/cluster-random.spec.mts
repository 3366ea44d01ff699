// Random queries, in fragments and whole. `CLUSTER_QUERIES` asks for more of them.

import { join } from 'node:path'
import test from 'ava'
import { answerOf } from '../benchmark/engines/dunnart.mjs'
import { inProcess } from './cluster/in-process.mjs'
import { Round } from './differential/round.mjs'
import { SIZES } from './differential/sizes.mjs'
import { mismatch } from './oracle/check.mjs'
import { scratchFolder } from './oracle/settings.mjs'
import { context } from './support/fixtures.mjs'

const QUERIES = Number(process.env.CLUSTER_QUERIES ?? 360)

test(`${QUERIES} random queries give the same in fragments, or are refused for needing a shuffle`, async (t) => {
  const [folder, ctx, { engine }] = [scratchFolder(), context(), inProcess({ fragments: 3 })]
  const { tables, queriesPerRound } = SIZES.small
  const faults = []
  let compared = 0
  for (let first = 0; first < QUERIES; first += queriesPerRound) {
    const round = await Round.open('small', first, folder)
    for (const name of tables.map((_, at) => `t${at}`)) {
      const [rows, path] = [ctx.readParquet(join(folder, `${name}.parquet`)), join(folder, `${first}-${name}.parquet`)]
      await rows.writeParquet(path, { rowGroupSize: 20 })
      ctx.register(name, round.number % 2 === 0 ? ctx.readParquet(path) : await rows.compute())
    }
    for (let seed = first; seed < first + queriesPerRound; seed++) {
      const query = round.query(seed)
      if (query.mayFail) continue
      try {
        const fault = mismatch(
          await answerOf(ctx.sql(query.sql), { engine }),
          await answerOf(ctx.sql(query.sql)),
          query,
        )
        if (fault) faults.push(`${seed}: ${query.sql}\n${fault}`)
        compared++
      } catch (error) {
        if (!/without a shuffle/.test(String(error))) faults.push(`${seed}: ${query.sql}\n${error}`)
      }
    }
    await round.close()
  }
  t.deepEqual(faults, [])
  t.true(compared > 0.5 * QUERIES, `only ${compared} were compared`)
})
