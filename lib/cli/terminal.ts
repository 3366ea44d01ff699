// What only a terminal gets: progress, Ctrl-C, and protection from control characters.

import { Writable } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'

import { escapeControl } from '../result/grid.js'
import type { Progress, RunOptions } from '../stream/job.js'

/** Work that ends sooner shows no progress. */
const QUIET_MILLIS = 400
const BAR_WIDTH = 30

/** Text whose only control characters are tabs and line feeds. */
export const harmless = (text: string) => text.replace(/[^\P{Cc}\t\n]/gu, escapeControl)

/** Standard output, for bytes that may hold whatever the data does. */
export function dataOutput(): Writable {
  if (!process.stdout.isTTY) return process.stdout
  const decoder = new StringDecoder()
  return new Writable({
    write(bytes, _, done) {
      showStatus('')
      process.stdout.write(harmless(decoder.write(bytes)), done)
    },
  })
}

let status = ''

/** Replaces the last line of standard error. */
export function showStatus(text: string): void {
  if (!process.stderr.isTTY || text === status) return
  process.stderr.write(`\r${text.slice(0, process.stderr.columns - 1)}\x1b[K`)
  status = text
}

function progressLine(label: string, { rowsScanned, rowsToScan }: Progress, millis: number): string {
  const share = Math.min(1, rowsScanned / Math.max(1, rowsToScan))
  const bar = '█'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '░')
  return `${label}${bar} ${rowsScanned.toLocaleString('en')} rows, ${(millis / 1000).toFixed(1)} s`
}

/** Does `work` with a progress bar. Ctrl-C and SIGTERM abort it, so that it leaves nothing half written. */
export async function attended<T>(work: (options: RunOptions) => PromiseLike<T>, label = ''): Promise<T> {
  const [controller, start] = [new AbortController(), performance.now()]
  const abort = () => controller.abort()
  let isTerminated = false
  function terminate() {
    isTerminated = true
    abort()
  }
  function onProgress(progress: Progress) {
    const millis = performance.now() - start
    if (millis > QUIET_MILLIS) showStatus(progressLine(label, progress, millis))
  }
  process.once('SIGINT', abort).once('SIGTERM', terminate)
  try {
    return await work({ signal: controller.signal, ...(process.stderr.isTTY && { onProgress }) })
  } finally {
    process.off('SIGINT', abort).off('SIGTERM', terminate)
    showStatus('')
    if (isTerminated) process.kill(process.pid, 'SIGTERM')
  }
}
