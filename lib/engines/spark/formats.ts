// The options of our readers and writers, as those of Spark's data sources.

import type { EngineFileSource, EngineFileTarget } from '../engine.js'
import { refusal, translated } from '../failures.js'

type Options = Record<string, string>
type Known = Record<string, (value: unknown) => Options | undefined>

const as = (name: string, type: string) => (value: unknown) =>
  typeof value === type ? { [name]: String(value) } : undefined
const negated = (name: string) => (value: unknown) =>
  typeof value === 'boolean' ? { [name]: String(!value) } : undefined

const CSV: Known = {
  hasHeader: as('header', 'boolean'),
  sep: as('sep', 'string'),
  quote: as('quote', 'string'),
  escape: as('escape', 'string'),
}
/** Spark's own defaults are no header, and a backslash before a quote. */
const CSV_DEFAULTS = { header: 'true', escape: '"' }
const HIVE = { hivePartitioning: negated('recursiveFileLookup') }

/** For each format, what gives it our meaning, and then the options that it may have. */
const READ: Record<string, [Options, Known]> = {
  parquet: [{ mergeSchema: 'true' }, HIVE],
  csv: [
    { ...CSV_DEFAULTS, inferSchema: 'true', multiLine: 'true', mode: 'FAILFAST', enforceSchema: 'false' },
    {
      ...HIVE,
      ...CSV,
      comment: as('comment', 'string'),
      encoding: as('encoding', 'string'),
      nullValues: as('nullValue', 'string'),
      allText: negated('inferSchema'),
    },
  ],
  json: [
    { mode: 'FAILFAST' },
    {
      ...HIVE,
      format: (value) =>
        value === 'array' || value === 'newline_delimited' ? { multiLine: String(value === 'array') } : undefined,
    },
  ],
}

const SHARED = { compression: as('compression', 'string'), outputLineLimit: as('maxRecordsPerFile', 'number') }
/** By default Spark cuts them to milliseconds. */
const MICROSECONDS = {
  timestampFormat: "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
  timestampNTZFormat: "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}

const WRITE: typeof READ = {
  parquet: [{ compression: 'zstd' }, SHARED],
  csv: [
    { ...CSV_DEFAULTS, ...MICROSECONDS, ignoreLeadingWhiteSpace: 'false', ignoreTrailingWhiteSpace: 'false' },
    { ...SHARED, ...CSV, nullValue: as('nullValue', 'string'), newLine: as('lineSep', 'string') },
  ],
  json: [{ ...MICROSECONDS, ignoreNullFields: 'false' }, SHARED],
}

function optionsOf(formats: typeof READ, { format, options }: EngineFileSource | EngineFileTarget): Options {
  if (!formats[format]) throw refusal(`the format "${format}"`, 'Spark')
  const [defaults, known] = formats[format]
  const quoting = format === 'csv' && options.quote ? { escape: options.quote } : {}
  return Object.assign({}, defaults, quoting, ...translated(options, known, 'Spark'))
}

export const readOptions = (source: EngineFileSource) => optionsOf(READ, source)

export function writeOptions(target: EngineFileTarget): Options {
  const partitionOverwriteMode = target.existing === 'replacePartitions' ? 'dynamic' : 'static'
  return { ...optionsOf(WRITE, target), partitionOverwriteMode }
}
