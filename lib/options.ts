// The options of a context, and their defaults.

import { tmpdir, totalmem } from 'node:os'
import { resolve } from 'node:path'

import { checkChoice, checkFlag, checkInteger, checkOptions, checkText } from './check.js'
import { invalid } from './error.js'
import type { SessionOptions } from './native.js'
import type { AllowedPaths } from './storage/confinement.js'
import type { S3Options } from './storage/s3-client.js'

export interface ContextOptions {
  /** How many threads one query may use. By default, one for each core that the process may use. */
  threads?: number
  /**
   * What queries and datasets may hold together: bytes, or a size such as `'2GB'` or `'512MiB'`.
   * By default, 60% of what the container or the machine has.
   */
  memoryLimit?: number | string
  /**
   * The folder in which queries keep the rows that do not fit in `memoryLimit`. It must exist by the time that one does.
   * By default, the system's folder for temporary files.
   */
  tempDir?: string
  /** The zone in which instants are read as dates and times of day, such as `'Europe/Berlin'`. By default, UTC. */
  timeZone?: string
  /** How to reach `s3://` URLs. By default, as the AWS SDK does. */
  s3?: S3Options
  /**
   * The only folders and URL prefixes that queries may read and write: one list for both, or one for each.
   * By default, they may reach whatever the process can.
   */
  allowedPaths?: AllowedPaths
}

/** What `setConfig` can change. */
export interface Config extends Required<Pick<ContextOptions, 'threads' | 'memoryLimit'>> {
  /** Whether plans are rewritten, and their joins reordered. It is on by default, and never changes a result. */
  optimize: boolean
}

export const CONFIG_KEYS = ['threads', 'memoryLimit', 'optimize'] as const

/** The key of settings for the package's own tests: `optimize`, `validate`, `batchRows`, `spillBytes` and `faults`. */
const TESTING = Symbol.for('dunnart.testing')

const MOST_THREADS = 1024
const DEFAULT_MEMORY_SHARE = 0.6

function parseSize(text: string): number {
  const [, count, prefix = '', binary] = /^(\d+(?:\.\d+)?) *(?:([kmgt])(i)?)?b$/i.exec(text) ?? []
  return Number(count) * (binary ? 1024 : 1000) ** ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase())
}

export function memoryBytes(limit: unknown): number {
  if (limit === undefined) {
    return Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) * DEFAULT_MEMORY_SHARE)
  }
  const bytes = typeof limit === 'string' ? parseSize(limit) : limit
  if (typeof bytes === 'number' && bytes >= 1 && bytes <= Number.MAX_SAFE_INTEGER) return Math.floor(bytes)
  throw invalid('memoryLimit', "a positive number of bytes, or a size such as '2GB' or '512MiB'", limit)
}

function tempFolder(folder: unknown = tmpdir()): string {
  if (folder === '') throw invalid('tempDir', 'the path of a folder', folder)
  return resolve(checkText('tempDir', folder))
}

/** The engine would refuse an unknown zone too, but only at the first query. */
function zoneName(zone: unknown): string {
  const timeZone = checkText('timeZone', zone)
  try {
    Intl.DateTimeFormat('en', { timeZone })
    return timeZone
  } catch {
    throw invalid('timeZone', "the name of a time zone, such as 'Europe/Berlin'", zone)
  }
}

export function sessionOptions(options: ContextOptions): SessionOptions {
  checkOptions(options, ['threads', 'memoryLimit', 'tempDir', 'timeZone', 's3', 'allowedPaths'])
  const { threads, memoryLimit, tempDir, timeZone } = options
  const testing: object = Reflect.get(options, TESTING) ?? {}
  checkOptions(testing, ['optimize', 'validate', 'batchRows', 'spillBytes', 'faults'])
  return {
    ...testing,
    threads: threads === undefined ? undefined : checkInteger('threads', threads, 1, MOST_THREADS),
    memoryLimit: memoryBytes(memoryLimit),
    tempDir: tempFolder(tempDir),
    timeZone: timeZone === undefined ? undefined : zoneName(timeZone),
  }
}

export function reconfigured(options: SessionOptions, key: keyof Config, value: unknown): SessionOptions {
  if (value === undefined) throw invalid(checkChoice('the key', key, CONFIG_KEYS), 'given a value', value)
  switch (checkChoice('the key', key, CONFIG_KEYS)) {
    case 'threads':
      return { ...options, threads: checkInteger(key, value, 1, MOST_THREADS) }
    case 'memoryLimit':
      return { ...options, memoryLimit: memoryBytes(value) }
    case 'optimize':
      return { ...options, optimize: checkFlag(key, value) }
  }
}
