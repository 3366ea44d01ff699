// The options that every run takes.

import type { RunOptions } from './stream/job.js'

export const RUN_OPTIONS = ['signal', 'onProgress', 'onSkippedRows']

export function runOptions({ signal, onProgress, onSkippedRows }: RunOptions): RunOptions {
  return { signal, onProgress, onSkippedRows }
}
