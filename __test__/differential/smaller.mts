// Shorter spellings of a generated query. Most are not valid, and the engines sort those out.
// None drops a sort key that makes an answer certain.

/** A word, a literal, a comma, or what is in a pair of parentheses. */
interface Piece {
  start: number
  end: number
  text: string
  inside?: Piece[]
}

type Edit = [start: number, end: number, replacement?: string]

const SET_OPERATORS = ['union', 'intersect', 'except']
const JOIN_KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti', 'cross', 'asof']
const OPTIONAL_CLAUSES = [
  'where',
  'having',
  'qualify',
  'window',
  'partition',
  'exclude',
  ...JOIN_KINDS,
  ...SET_OPERATORS,
]
const CLAUSES = [...OPTIONAL_CLAUSES, 'select', 'from', 'group', 'order', 'limit', 'rows', 'range', 'groups']

/** The shortest first. */
export function smaller(sql: string): string[] {
  const edits: Edit[] = []
  const visit = (pieces: Piece[], depth: number) => {
    edits.push(...removals(pieces, depth))
    for (const [i, piece] of pieces.entries()) {
      if (!piece.inside) continue
      const body = piece.text.slice(1, -1)
      if (isQuery(piece)) edits.push([0, sql.length, body])
      const name = pieces[i - 1]
      const start = name?.end === piece.start ? name.start : piece.start
      for (const part of replacements(piece, sql)) edits.push([start, piece.end, part])
      visit(piece.inside, depth + 1)
    }
  }
  visit(parse(sql), 0)
  return edits
    .map(([start, end, replacement = '']) => (sql.slice(0, start) + replacement + sql.slice(end)).trim())
    .filter((text) => text.length < sql.length)
    .toSorted((a, b) => a.length - b.length)
}

function parse(sql: string): Piece[] {
  const open: Piece[] = [{ start: 0, end: 0, text: '', inside: [] }]
  for (const { 0: text, index: start } of sql.matchAll(/'(?:[^']|'')*'|\[[^\]]*\]|[(),]|[^\s(),']+/g)) {
    if (text === ')') {
      const group = open.pop()!
      Object.assign(group, { end: start + 1, text: sql.slice(group.start, start + 1) })
      continue
    }
    const piece: Piece = { start, end: start + text.length, text, ...(text === '(' && { inside: [] }) }
    open.at(-1)!.inside!.push(piece)
    if (piece.inside) open.push(piece)
  }
  return open[0]!.inside!
}

const isQuery = ({ inside }: Piece) => ['select', 'from', 'with', 'pivot'].includes(inside?.[0]?.text ?? '')

/** What may stand for a group: the queries within a query, or else its operands and a constant. */
function replacements(group: Piece, sql: string): string[] {
  const inside = group.inside!
  if (isQuery(group)) return inside.filter(isQuery).map(({ text }) => text)
  const operands = split(inside, (text) => [',', 'and', 'or', 'as', '||', '+', '-', '*', '%'].includes(text))
  return ['true', ...operands.map((operand) => sql.slice(operand[0]!.start, operand.at(-1)!.end))]
}

/** Clauses, list items and conjuncts to leave out. */
function removals(pieces: Piece[], depth: number): Edit[] {
  const edits: Edit[] = []
  const before = (piece: Piece) => pieces[pieces.indexOf(piece) - 1]?.end ?? piece.start
  const clauses = split(pieces, (text) => CLAUSES.includes(text), true)
  for (const [i, clause] of clauses.entries()) {
    const [first, last] = [clause[0]!, clause.at(-1)!]
    if (first.text === 'order') {
      const limit = clauses[i + 1]?.[0]!.text === 'limit' ? clauses[i + 1]!.at(-1) : undefined
      const picksRows = pieces[1]?.text === 'distinct' && pieces[2]?.text === 'on'
      if (!picksRows && (limit || depth === 0)) edits.push([before(first), (limit ?? last).end])
      continue
    }
    if (SET_OPERATORS.includes(first.text)) edits.push([before(first), pieces.at(-1)!.end])
    else if (OPTIONAL_CLAUSES.includes(first.text)) edits.push([before(first), last.end])
    const body = clause.slice(CLAUSES.includes(first.text) ? (clause[1]?.text === 'by' ? 2 : 1) : 0)
    const items = split(body, (text) => [',', 'and', 'or'].includes(text))
    for (const [j, item] of items.entries()) {
      if (j > 0) edits.push([items[j - 1]!.at(-1)!.end, item.at(-1)!.end])
      else if (items[1]) edits.push([item[0]!.start, items[1][0]!.start])
    }
    for (const [j, piece] of clause.entries()) {
      if (piece.text === 'filter' && clause[j + 1]) edits.push([before(piece), clause[j + 1]!.end])
    }
  }
  return edits
}

function split(pieces: Piece[], isBorder: (text: string) => boolean, keepsBorder = false): Piece[][] {
  const parts: Piece[][] = [[]]
  for (const piece of pieces) {
    if (isBorder(piece.text)) parts.push(keepsBorder ? [piece] : [])
    else parts.at(-1)!.push(piece)
  }
  return parts.filter((part) => part.length > 0)
}
