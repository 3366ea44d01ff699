// The README and the pages of docs/, parsed.

import { readdirSync, readFileSync } from 'node:fs'
import type { ParserOptions } from 'prettier'
import { parsers } from 'prettier/plugins/markdown'

/** A node of mdast. */
export interface Node {
  type: string
  children?: Node[]
  value?: string
  url?: string
  lang?: string | null
  meta?: string | null
}

export interface Block {
  /** The words after the opening fence. docs/contributing.md says what each means. */
  fence: string
  code: string
}

export interface Page {
  path: string
  nodes: Node[]
  blocks: Block[]
}

export const descendants = (node: Node): Node[] => [node, ...(node.children ?? []).flatMap(descendants)]

export const textOf = (node: Node): string =>
  descendants(node)
    .map(({ value }) => value ?? '')
    .join('')

export const codeOf = ({ blocks }: Page, ...fences: string[]): string[] =>
  blocks.filter(({ fence }) => fences.includes(fence)).map(({ code }) => code)

export async function readPage(path: string): Promise<Page> {
  const nodes = descendants(await parsers.markdown.parse(readFileSync(path, 'utf8'), {} as ParserOptions))
  const blocks = nodes
    .filter(({ type }) => type === 'code')
    .map(({ lang, meta, value }) => ({ fence: [lang, meta].filter(Boolean).join(' '), code: value! }))
  return { path, nodes, blocks }
}

const paths = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)]

export const PAGES = await Promise.all(paths.filter((path) => path.endsWith('.md')).map(readPage))
