// Cuts what the user wrote into the things to run: statements of SQL, or one pipeline.

export interface Statement {
  /** A query and a pipeline give rows, and a command changes something. */
  kind: 'query' | 'command' | 'pipeline'
  text: string
  /** Where it starts in the script. */
  start: number
}

/** A semicolon, or the start of whatever may hide one. */
const OPENERS = /--|\/\*|\b[eE]'|['";]|\$(?:[a-zA-Z_]\w*)?\$/g

/** Those that the engine lacks are here too, so that it says so, and not that they are no query. */
const COMMAND =
  /^(create|insert|drop|copy|update|delete|merge|truncate|alter|set|use|pragma|attach|install|load|begin|commit|rollback)\b/i

/** No SQL has `then` for its second word, nor a `#` at the start or after its first. */
const isPipeline = (text: string) => /^\s*(#|[\p{L}_][\p{L}\p{M}\p{N}_.]*(\s+then\b|\s*#(?!\d)))/u.test(text)

function nextMatch(pattern: RegExp, script: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from
  return pattern.exec(script)
}

/** Where what `opener` began ends. One that is not closed runs to the end. Comments nest. */
function endOf(opener: string, script: string, from: number): number {
  const marks = opener === '/*' ? /\/\*|\*\//g : /^e'$/i.test(opener) ? /\\[^]|''?/g : undefined
  if (!marks) {
    const closer = opener === '--' ? '\n' : opener
    const at = script.indexOf(closer, from)
    return at < 0 ? script.length : at + closer.length
  }
  for (let depth = 1, mark; (mark = nextMatch(marks, script, from));) {
    from = marks.lastIndex
    if (mark[0] === '/*') depth++
    else if ((mark[0] === '*/' || mark[0] === "'") && --depth === 0) return from
  }
  return script.length
}

/** The stretches between semicolons. The `code` of each lacks its comments, and the insides of its quotes. */
function stretches(script: string): { start: number; end: number; code: string }[] {
  const found = []
  let [start, at, code] = [0, 0, '']
  for (let match; (match = nextMatch(OPENERS, script, at));) {
    const [opener] = match
    code += script.slice(at, match.index)
    at = match.index + opener.length
    if (opener === ';') {
      found.push({ start, end: match.index, code: code.trim() })
      ;[start, code] = [at, '']
    } else {
      code += opener === '--' || opener === '/*' ? ' ' : opener
      at = endOf(opener, script, at)
    }
  }
  return [...found, { start, end: script.length, code: (code + script.slice(at)).trim() }]
}

export function statementsOf(script: string): Statement[] {
  if (isPipeline(script)) return [{ kind: 'pipeline', text: script.replace(/;\s*$/, ''), start: 0 }]
  return stretches(script).flatMap(({ start, end, code }) => {
    const kind = COMMAND.test(code) ? 'command' : 'query'
    return code === '' ? [] : [{ kind, text: script.slice(start, end), start }]
  })
}

/** Whether a prompt has all of it: it ends in a semicolon that nothing hides. */
export function isComplete(script: string): boolean {
  if (isPipeline(script)) return /(;|\n)\s*$/.test(script) && !/\bthen\s*$/.test(script)
  const all = stretches(script)
  return all.length > 1 && all.at(-1)!.code === ''
}

/** Whether the script may read the table `stdin` twice. To say so wrongly costs only memory. */
export function mayRereadInput(script: string): boolean {
  const mentions = script.match(/\bstdin\b(?!\.)/gi)?.length ?? 0
  return (
    mentions > 1 || (mentions === 1 && /\b(with(?!\s+ties)|view|pivot|widen|lengthen|add_combinations)\b/i.test(script))
  )
}
