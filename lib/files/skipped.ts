// Bad rows are left out only on request, and never in silence.

export interface SkippedRows {
  count: number
  /** The first hundred of each source. */
  rows: { file: string; line: number; reason: string }[]
}

const MOST_EXAMPLES = 100

export function withSkipped({ count, rows }: SkippedRows, more: SkippedRows): SkippedRows {
  return { count: count + more.count, rows: rows.length < MOST_EXAMPLES ? [...rows, ...more.rows] : rows }
}

export function warnOfSkipped({ count, rows: [first] }: SkippedRows): void {
  const what = count === 1 ? '1 bad row was' : `${count} bad rows were`
  process.emitWarning(`${what} left out, starting at ${first?.file}:${first?.line}: ${first?.reason}`, {
    code: 'DUNNART_SKIPPED_ROWS',
  })
}
