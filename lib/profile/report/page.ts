// What all reports share: the document, its tiles, and a list that can be searched and sorted.

import { createHash } from 'node:crypto'
import { inspect } from 'node:util'

import type { Path } from '../../storage/path.js'
import { writeLocalFile } from '../files.js'
import { type Content, Html, tags } from './html.js'
import { SCRIPT, STYLE } from './style.js'

/** One HTML document, which needs no other file and no network. */
export class Report {
  /** @internal */
  constructor(
    readonly title: string,
    readonly html: string,
  ) {}

  /** Writes it to a local file, in place of what was there. */
  save(path: Path): Promise<void> {
    return writeLocalFile(path, this.html)
  }

  toString(): string {
    return this.html
  }

  [inspect.custom](): string {
    return `Report ${inspect(this.title)}: call save(path), or read html`
  }
}

const DIGEST = createHash('sha256').update(SCRIPT).digest('base64')
const POLICY = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${DIGEST}'; img-src data:`

/** @internal */
export function page(title: string, subtitle: Content, ...body: Content[]): Report {
  const { text } = tags`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <link rel="icon" href="data:,"><title>${title}</title><style>${new Html(STYLE)}</style></head>
    <body><h1>${title}</h1><p class="faint">${subtitle}</p>${body}<script>${new Html(SCRIPT)}</script></body></html>`
  return new Report(title, `${text}\n`)
}

/** @internal */
export type Tone = 'bad' | 'warn' | 'good' | 'none'

/** @internal */
export function tiles(all: [label: string, figure: string, tone?: Tone | false][]): Html {
  const tile = ([label, figure, tone]: (typeof all)[number]) =>
    tags`<div class="tile ${tone}"><b>${figure}</b>${label}</div>`
  return tags`<div class="tiles">${all.map(tile)}</div>`
}

/** @internal */
export interface Row {
  /** What a search looks in. */
  name: string
  /** The filters that show it. */
  filters: (string | false)[]
  tone: Tone
  /** What its square in the map says. */
  note: string
  cells: Content[]
  /** What opening it shows. */
  more: Content
}

/** @internal */
export interface List<Item> {
  kind: 'summary' | 'drift' | 'constraints'
  /** Those from `firstFigure` on are of numbers. */
  headings: Content[]
  firstFigure: number
  /** By label, what to sort by, greatest first. Ties stay as they are given. The list starts in the first order. */
  orders: Record<string, (item: Item) => number>
  /** What the colours of the map mean. */
  legend: string
  row(item: Item): Row
}

/** A list of more rows than this is preceded by a map, with a square for each. */
const MOST_WITHOUT_MAP = 24

/** @internal */
export function list<Item>(items: Item[], { kind, headings, firstFigure, orders, legend, row }: List<Item>): Html {
  const ranks = Object.values(orders).map((key) => {
    const keys = items.map(key)
    const order = keys.map((_, at) => at).sort((a, b) => keys[b]! - keys[a]!)
    return new Map(order.map((at, rank) => [at, rank]))
  })
  const rows = items.map(row)
  const cells = (all: Content[]) =>
    all.map((cell, at) => tags`<div class="${at >= firstFigure && 'figure'}">${cell}</div>`)
  function entry(at: number): Html {
    const { name, filters, cells: own, more } = rows[at]!
    const [shownBy, places] = [filters.filter(Boolean).join('|'), ranks.map((order) => order.get(at)).join(' ')]
    return tags`<details id="row-${at}" data-name="${name}" data-tags="${shownBy}" data-ranks="${places}">
      <summary class="cells">${cells(own)}</summary><div class="more">${more}</div></details>`
  }
  const square = ({ name, tone, note }: Row, at: number) =>
    tags`<a class="${tone}" href="#row-${at}" title="${name}: ${note}"></a>`
  const map = tags`<div class="card"><small>${legend}</small><nav class="map">${rows.map(square)}</nav></div>`
  const options = (labels: Content[]) => labels.map((label) => tags`<option>${label}</option>`)
  const filters = [...new Set(rows.flatMap((it) => it.filters.filter(Boolean)))].sort()
  return tags`${rows.length > MOST_WITHOUT_MAP && map}<section class="list ${kind}"><div class="top">
    <div class="tools" hidden><input name="search" type="search" placeholder="Search by name" aria-label="Search by name">
    <label>Show <select name="show"><option value="">All</option>${options(filters)}</select></label>
    <label>Sort by <select name="order">${options(Object.keys(orders))}</select></label><output></output></div>
    <div class="cells">${cells(headings)}</div></div>
    <div class="rows">${[...ranks[0]!.keys()].map(entry)}</div></section>`
}
