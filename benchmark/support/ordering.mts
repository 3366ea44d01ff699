// The oracle's answer to a query that sorts, with what it takes to know which other orders and cuts are right too.

import type { Engine } from '../engines/engine.mjs'
import { type Answer, isTie } from './answer.mjs'

/** `expected` has the sort keys of each row, and runs past `limit` to the last row that ties at the cut. */
export async function sortedAnswer(oracle: Engine, sql: string): Promise<{ expected: Answer; limit?: number }> {
  const outline = withoutNesting(sql)
  const cut = /\blimit\s+(\d+)\s*$/i.exec(outline)
  const limit = cut ? Number(cut[1]) : undefined
  const order = /\border\s+by\b/i.exec(outline)
  if (!order) return { expected: await oracle.answer(sql.slice(0, cut?.index)), ...(cut && { limit }) }

  const names = (await oracle.answer(`describe ${sql}`)).rows.map(([name]) => String(name).toLowerCase())
  const hidden: string[] = []
  const positions = listItems(sql.slice(order.index + order[0].length, cut?.index)).map((item) => {
    const key = item.replace(/(\s+(asc|desc))?(\s+nulls\s+(first|last))?$/i, '')
    const position = /^\d+$/.test(key) ? Number(key) - 1 : names.indexOf(key.toLowerCase())
    return position >= 0 ? position : names.length + hidden.push(`, ${key} as sort_key_${hidden.length}`) - 1
  })
  const from = outline.search(/\bfrom\b/i)
  const keyed = hidden.length > 0 ? `${sql.slice(0, from)}${hidden.join('')} ${sql.slice(from, cut?.index)}` : undefined
  const unlimited = keyed ?? sql.slice(0, cut?.index)

  for (let room = 10 * (limit ?? Infinity); ; room *= 10) {
    const { columns, rows } = await oracle.answer(limit ? `${unlimited} limit ${room}` : unlimited)
    const sortKeys = rows.map((row) => positions.map((position) => row[position]))
    if (limit && rows.length === room && isTie(sortKeys[limit - 1]!, sortKeys.at(-1)!)) continue
    const shown = <T,>(row: T[]) => row.slice(0, names.length)
    return { expected: { columns: shown(columns), rows: rows.map(shown), sortKeys }, ...(cut && { limit }) }
  }
}

/** The same length of text, with blanks for comments and for whatever is in quotes or parentheses. */
function withoutNesting(sql: string): string {
  let depth = 0
  return sql.replace(/--.*|'[^']*'|"[^"]*"|[^]/g, (token) => {
    if (token === '(') depth++
    const isNested = depth > 0 || token.length > 1
    if (token === ')') depth--
    return isNested ? ' '.repeat(token.length) : token
  })
}

function listItems(list: string): string[] {
  const items = withoutNesting(list).matchAll(/[^,]+/g)
  return Array.from(items, ({ 0: item, index }) => list.slice(index, index + item.length).trim())
}
