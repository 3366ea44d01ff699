// `dunnart tpch [--scale N] [--out DIR]`

import { type Command, type CommandLine, UsageError } from '../arguments.js'
import { attended } from '../terminal.js'
import { validationParameters } from '../tpch/parameters.js'
import { queryTexts, TABLES } from '../tpch/queries.js'

function report(name: string, rows: number | undefined, millis: number): void {
  const count = rows === undefined ? '' : `${rows.toLocaleString('en')} row${rows === 1 ? ' ' : 's'}`
  console.log(`${name.padEnd(9)}${count.padStart(17)}${millis.toFixed(1).padStart(10)} ms`)
}

/** Gives the milliseconds that `work` took. */
async function timed(name: string, work: Parameters<typeof attended<number | undefined>>[0]): Promise<number> {
  const start = performance.now()
  const rows = await attended(work, name.padEnd(9))
  const millis = performance.now() - start
  report(name, rows, millis)
  return millis
}

async function run(line: CommandLine): Promise<void> {
  if (line.positionals.length > 0) throw new UsageError(`tpch takes only options, not "${line.positionals[0]}"`)
  const [scale, folder] = [line.number('scale') ?? 1, line.text('out')]
  await using context = line.context()

  console.log(`Generating TPC-H at scale factor ${scale}\n`)
  for (const name of TABLES) {
    const rows = context.sql(`from tpch('${name}', ${scale})`)
    await timed(name, async (options) => {
      if (folder !== undefined) return void (await rows.writeParquet(`${folder}/${name}.parquet`, options))
      const dataset = await rows.compute(options)
      context.register(name, dataset)
      return dataset.length()
    })
  }
  if (folder !== undefined) return

  console.log()
  let total = 0
  for (const [at, sql] of queryTexts(validationParameters(scale)).entries())
    total += await timed(`Query ${at + 1}`, async (options) => (await context.sql(sql).toArray(options)).length)
  report('Total', undefined, total)
}

export const command: Command = { options: { scale: { type: 'string' }, out: { type: 'string' } }, run }
