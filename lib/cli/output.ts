// Where the rows of a query go, and in which form.

import { type Destination, isFile } from '../files/write.js'
import { drawGrid, plural } from '../result/grid.js'
import type { Table } from '../result/table.js'
import type { DataStream } from '../stream/data-stream.js'
import type { RunOptions } from '../stream/job.js'
import { type CommandLine, UsageError } from './arguments.js'
import { attended, dataOutput } from './terminal.js'

type Writer = (stream: DataStream, to: Destination, options: RunOptions) => PromiseLike<unknown>

const WRITERS = {
  csv: (stream, to, options) => stream.writeCsv(to, { ...options, sep: ',' }),
  tsv: (stream, to, options) => stream.writeCsv(to, { ...options, sep: '\t' }),
  json: (stream, to, options) => stream.writeJson(to, { ...options, array: true }),
  ndjson: (stream, to, options) => stream.writeJson(to, options),
  parquet: (stream, to, options) => stream.writeParquet(to, options),
  arrow: (stream, to, options) => stream.writeArrow(to, options),
} satisfies Record<string, Writer>

export type Format = 'grid' | keyof typeof WRITERS
export const FORMATS = ['grid', ...Object.keys(WRITERS)] as Format[]

const OTHER_EXTENSIONS: Record<string, Format> = { jsonl: 'ndjson', arrows: 'arrow', feather: 'arrow' }
const DEFAULT_ROWS = 40

export const OUTPUT_OPTIONS = {
  output: { type: 'string', short: 'o' },
  format: { type: 'string', short: 'f' },
  'max-rows': { type: 'string', short: 'n' },
} as const

function formatOfFile(file: string): Format {
  const extension = /\.(\w+)$/.exec(file.toLowerCase().replace(/\.(gz|zst)$/, ''))?.[1] ?? ''
  if (Object.hasOwn(WRITERS, extension)) return extension as Format
  if (Object.hasOwn(OTHER_EXTENSIONS, extension)) return OTHER_EXTENSIONS[extension]!
  throw new UsageError(`the name "${file}" does not tell a format: add --format`)
}

export class Output {
  readonly file?: string
  readonly #mostRows: number
  #format!: Format

  constructor(line: CommandLine) {
    const file = line.text('output')
    this.file = file === '-' ? undefined : file
    if (this.file !== undefined && !isFile(this.file) && !this.file.endsWith('/'))
      throw new UsageError(`give "${file}" an extension, or for a folder of parts end it with a slash`)
    this.#mostRows = Math.ceil(line.number('max-rows') ?? DEFAULT_ROWS)
    const usual = () => (this.file !== undefined ? formatOfFile(this.file) : process.stdout.isTTY ? 'grid' : 'csv')
    this.format = line.choice('format', FORMATS) ?? usual()
    if (line.text('max-rows') !== undefined && this.#format !== 'grid')
      throw new UsageError(`--max-rows is for a grid: to write fewer rows as ${this.#format}, add a LIMIT`)
  }

  set format(format: Format) {
    if (format === 'grid' && this.file !== undefined) throw new UsageError('a grid cannot be written to a file')
    if ((format === 'parquet' || format === 'arrow') && this.file === undefined && process.stdout.isTTY)
      throw new UsageError(`${format} is not for a terminal: add -o FILE`)
    this.#format = format
  }

  /** Whether the rows of several queries can follow one another. */
  get takesSeveral(): boolean {
    return this.file === undefined && this.#format !== 'parquet' && this.#format !== 'arrow'
  }

  async write(stream: DataStream): Promise<void> {
    const format = this.#format
    if (format === 'grid') console.log(await attended((options) => this.#grid(stream, options)))
    else await attended((options) => WRITERS[format](stream, this.file ?? dataOutput(), options))
  }

  /** The query stops once it has given more rows than are shown. */
  async #grid(stream: DataStream, options: RunOptions): Promise<string> {
    const [batches, rows] = [[] as Table[], this.#mostRows]
    let count = 0
    for await (const batch of stream.batches(options)) {
      batches.push(batch)
      if ((count += batch.numRows) > rows) break
    }
    const { columns } = (batches[0] ?? (await stream.limit(0).collect(options))).output
    const chunks = batches.flatMap(({ output }) => output.chunks)
    const grid = drawGrid({ columns, chunks }, { rows, width: process.stdout.columns })
    const size = count > rows ? `the first ${rows} rows; --max-rows shows more` : plural(count, 'row')
    return `${grid}\n${size}`
  }
}
