import { checkOptions, checkSchema } from '../check.js'
import type { Fields } from '../expr/node.js'
import type { Field } from '../result/table.js'
import type { Schema } from '../types/schema.js'
import { FILE_OPTIONS, fileFields, type FileInput, type FileOptions } from './source.js'

/** Whatever is left out is detected. */
export interface CsvOptions<Declared = Schema | readonly string[]> extends FileOptions {
  /**
   * A list names the columns, and then `hasHeader` is false unless set. An object gives types as SQL spells them: it
   * is matched to the header by name, or names the columns if there is none.
   */
  schema?: Declared
  /** The types of some columns, by name. The others are inferred. */
  types?: Schema
  hasHeader?: boolean
  /** One ASCII character, as are the next three. */
  sep?: string
  /** `''` turns quoting off. */
  quote?: string
  /** What comes before a quote within quotes. */
  escape?: string
  /** Lines that start with it are left out. */
  comment?: string
  /** The number of lines before the header. */
  skip?: number
  /** Whether spaces around unquoted text are dropped. */
  trim?: boolean
  /** Such as `'windows-1252'`. It is UTF-8 unless a byte order mark says otherwise. */
  encoding?: string
  /** Unquoted text that is null, such as `'NA'`. An empty field always is. */
  nullValues?: string | readonly string[]
  /** Infers no types. */
  allText?: boolean
  decimalSeparator?: '.' | ','
  /** How `01/02/2024` is read. */
  dateOrder?: 'dmy' | 'mdy'
  /** A pattern of `strftime`, such as `'%Y%m%d'`. */
  dateFormat?: string
  timestampFormat?: string
  /** How many rows types are inferred from. `Infinity` reads them all first. */
  sampleSize?: number
  /** Gives nulls for the fields that a short row lacks. */
  nullPadding?: boolean
  /** Whether lines of nothing but separators are left out, or are rows of nulls. If it is not set, a run warns of them. */
  skipEmptyRows?: boolean
  /** Leaves out bad rows. A run reports them to its `onSkippedRows`, or else as a process warning. */
  ignoreErrors?: boolean
}

/** What was detected in the first file, and the columns of all. */
export interface DetectedCsv {
  sep: string
  quote: string | null
  escape: string | null
  hasHeader: boolean
  skip: number
  trim: boolean
  encoding: string
  compression: 'gzip' | 'zstd' | null
  /** Null unless a column shows it, as is the next. */
  decimalSeparator: '.' | ',' | null
  dateOrder: 'dmy' | 'mdy' | null
  columns: Field[]
}

const CSV_OPTIONS = FILE_OPTIONS.concat(
  ['schema', 'types', 'hasHeader', 'sep', 'quote', 'escape', 'comment', 'skip', 'trim', 'encoding', 'nullValues'],
  ['allText', 'decimalSeparator', 'dateOrder', 'dateFormat', 'timestampFormat', 'sampleSize', 'nullPadding'],
  ['skipEmptyRows', 'ignoreErrors'],
)

export function csvFields(input: FileInput, options: CsvOptions, sniffs = false): Fields {
  checkOptions(options, CSV_OPTIONS)
  const { schema, types, nullValues, ...plain } = options
  const columns = Array.isArray(schema)
    ? { names: [...schema], hasHeader: plain.hasHeader ?? false }
    : { schema: schema && checkSchema(schema) }
  const others = {
    types: types && checkSchema(types),
    nullValues: Array.isArray(nullValues) ? [...nullValues] : nullValues,
  }
  return fileFields('csv', input, { ...plain, ...columns, ...others }, sniffs)
}

/** The engine names its columns as SQL does. */
export function toDetected(row: object): DetectedCsv {
  const camelCase = (name: string) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())
  const entries = Object.entries(row).map(([name, value]) => [camelCase(name), value])
  return Object.fromEntries(entries) as DetectedCsv
}
