// Cuts what the user wrote into the things to run: statements of SQL, or one pipeline.

export interface Statement {
  /** A query and a pipeline give rows, and a command changes something. */
  kind: 'query' | 'command' | 'pipeline'
  text: string
  /** Where it starts in the script. */
  start: number
}

const COMMENT = String.raw`--[^\n]*|/\*[^]*?(?:\*/|$)`
/** Whatever may hide a semicolon. One that is not closed runs to the end. */
const QUOTED = String.raw`\b[eE]'(?:[^'\\]+|\\[^]|'')*(?:'|$)|'[^']*(?:'|$)|"[^"]*(?:"|$)|\$([a-zA-Z_]\w*|)\$[^]*?(?:\$\1\$|$)`
const TOKENS = new RegExp(`${QUOTED}|${COMMENT}|;`, 'g')
const COMMENTS = new RegExp(COMMENT, 'g')

/** No SQL has `then` for its second word, nor starts with `#`. */
export const isPipeline = (text: string) => /^\s*(#|[\p{L}_][\p{L}\p{N}_.]*\s+then\b)/u.test(text)

const code = (text: string) => text.replace(COMMENTS, ' ').trim()

const semicolons = (script: string) =>
  [...script.matchAll(TOKENS)].filter(([token]) => token === ';').map(({ index }) => index)

export function statementsOf(script: string): Statement[] {
  if (isPipeline(script)) return [{ kind: 'pipeline', text: script.replace(/;\s*$/, ''), start: 0 }]
  const ends = [...semicolons(script), script.length]
  return ends.flatMap((end, at) => {
    const start = (ends[at - 1] ?? -1) + 1
    const text = script.slice(start, end)
    const kind = /^(create|insert|drop|copy)\b/i.test(code(text)) ? 'command' : 'query'
    return code(text) === '' ? [] : [{ kind, text, start }]
  })
}

/** Whether a prompt has all of it: it ends in a semicolon that nothing hides. */
export function isComplete(script: string): boolean {
  if (isPipeline(script)) return /(;|\n)\s*$/.test(script) && !/\bthen\s*$/.test(script)
  const last = semicolons(script).at(-1)
  return last !== undefined && code(script.slice(last + 1)) === ''
}
