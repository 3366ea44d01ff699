import { checkOptions, checkSchema } from '../check.js'
import type { Fields } from '../expr/node.js'
import type { Field } from '../result/table.js'
import type { Schema } from '../types/schema.js'
import { FILE_OPTIONS, fileFields, type FileInput, type FileOptions } from './source.js'

/** A record on each line, one array of records, or records that follow one another in any way. */
export type JsonFormat = 'newline_delimited' | 'array' | 'unstructured'

/** Whatever is left out is detected. */
export interface JsonOptions<Declared = Schema> extends FileOptions {
  /** The only keys to read, with their types as SQL spells them. `'JSON'` keeps a value as JSON text. */
  schema?: Declared
  /** The types of some keys. The others are inferred. */
  types?: Schema
  format?: JsonFormat
  /** Whether the keys of the records are the columns. If not, there is one column, `json`. */
  records?: boolean
  /** Values nested so deep stay JSON text. With 1, every column does. */
  maximumDepth?: number
  /** A nested object with more keys than this may be a map. It is 200 by default. */
  mapInferenceThreshold?: number
  /** It is UTF-8 unless a byte order mark says otherwise. */
  encoding?: string
  /** A pattern of `strftime`, such as `'%d/%m/%Y'`, in place of ISO 8601. */
  dateFormat?: string
  timestampFormat?: string
  /** How many rows types are inferred from. `Infinity` reads them all first. */
  sampleSize?: number
  /** Leaves out bad rows. A run reports them to its `onSkippedRows`, or else as a process warning. */
  ignoreErrors?: boolean
}

/** What was detected in the first file, and the columns of all. */
export interface DetectedJson {
  format: JsonFormat
  records: boolean
  encoding: string
  compression: 'gzip' | 'zstd' | null
  columns: Field[]
}

const JSON_OPTIONS = FILE_OPTIONS.concat(
  ['schema', 'types', 'format', 'records', 'maximumDepth', 'mapInferenceThreshold', 'encoding'],
  ['dateFormat', 'timestampFormat', 'sampleSize', 'ignoreErrors'],
)

export function jsonFields(input: FileInput, options: JsonOptions, sniffs = false): Fields {
  checkOptions(options, JSON_OPTIONS)
  const { schema, types } = options
  const checked = { schema: schema && checkSchema(schema), types: types && checkSchema(types) }
  return fileFields('json', input, { ...options, ...checked }, sniffs)
}
