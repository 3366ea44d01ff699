// `dunnart view DATA...`

import { once } from 'node:events'

import type { Dataset } from '../../stream/data-stream.js'
import { show } from '../../viewer/show.js'
import { type Command, type CommandLine, UsageError } from '../arguments.js'
import { namedStreams } from '../tables.js'
import { attended } from '../terminal.js'

async function run(line: CommandLine): Promise<void> {
  if (line.positionals.length === 0) throw new UsageError('give a file to view')
  await using context = line.context()
  const tables: [string, Dataset][] = []
  for (const [name, stream] of namedStreams(context, line.positionals))
    tables.push([name, await attended((options) => stream.compute(options))])
  await using viewer = await show(Object.fromEntries(tables), { port: line.number('port'), quiet: true })
  const stopped = once(process, 'SIGINT')
  console.log(viewer.url)
  if (process.stderr.isTTY) console.error('Open it in a browser. Ctrl-C stops.')
  await stopped
}

export const command: Command = { options: { port: { type: 'string' } }, run }
