import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Dunnart } from '../../benchmark/engines/dunnart.mjs'

/** Settings that must not change any answer. */
export interface Settings {
  threads: number
  timeZone?: string
  optimize?: boolean
  batchRows?: number
  /** Every operator that can spill does so past this many bytes. */
  spillBytes?: number
}

/** An engine that also validates its plan after every rule. */
export function openDunnart({ threads, timeZone, ...hidden }: Settings): Dunnart {
  return new Dunnart({ threads, timeZone, [Symbol.for('dunnart.testing')]: { validate: true, ...hidden } })
}

/** A folder that is removed when the process ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'dunnart-test-'))
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
  return folder
}
