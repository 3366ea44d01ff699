// What was read as it stands, but may be meant otherwise, is told as a process warning.

const MOST_REMEMBERED = 1000

/** A query that runs again and again says each thing once. */
const told = new Set<string>()

export function warnOfDoubts(doubts: readonly string[]): void {
  for (const doubt of doubts) {
    if (told.has(doubt)) continue
    if (told.size === MOST_REMEMBERED) told.clear()
    told.add(doubt)
    process.emitWarning(doubt, { code: 'DUNNART_DOUBTFUL_INPUT' })
  }
}
