// The style and the script of every report.

export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2230; --faint: #5d6778; --line: #e1e5eb;
  --target: #2f6fdb; --reference: #c96a00; --bad: #c62838; --warn: #9a6a00; --warn-fill: #efb93c; --good: #1d7d4b;
  --good-fill: #a9d9bd; --none: #c5cbd5 }
@media (prefers-color-scheme: dark) { :root { --page: #12151b; --card: #1b2029; --ink: #e7ebf1; --faint: #9aa5b5;
  --line: #2d3440; --target: #6ba1ff; --reference: #ffab4a; --bad: #ff6f7c; --warn: #efb93c; --good: #5fd094;
  --good-fill: #2f6549; --none: #4a5362 } }
* { box-sizing: border-box }
[hidden] { display: none !important }
body { margin: 0 auto; padding: 28px 24px 48px; max-width: 1280px; min-width: 980px; background: var(--page);
  color: var(--ink); font: 14px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere }
h2 { margin: 0 0 12px; font-size: 15px; overflow-wrap: anywhere }
p { margin: 4px 0 }
small, .faint, dt { color: var(--faint) }
small { display: block; font-size: 12px; font-weight: 400 }
bdi { white-space: pre-wrap }
.card, .tile, .list { background: var(--card); border: 1px solid var(--line); border-radius: 8px }
.card { margin-top: 16px; padding: 16px 20px; overflow-wrap: anywhere }
.tiles { display: flex; gap: 12px; margin: 20px 0 16px }
.tile { flex: 1; padding: 10px 16px; color: var(--faint) }
.tile b { display: block; font-size: 22px; color: var(--tone, var(--ink)) }
.bad { --tone: var(--bad); --fill: var(--bad) }
.warn { --tone: var(--warn); --fill: var(--warn-fill) }
.good { --tone: var(--good); --fill: var(--good-fill) }
.none { --tone: var(--faint); --fill: var(--none) }
.target { --series: var(--target) }
.reference { --series: var(--reference) }
.badge { color: var(--tone); font-weight: 600; white-space: nowrap }
.key::before { content: ''; display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px;
  background: var(--series) }
.key { margin-right: 16px }
.map { display: flex; flex-wrap: wrap; gap: 2px; margin-top: 8px }
.map a { width: 13px; height: 13px; border-radius: 2px; background: var(--fill) }
.map a:hover { outline: 2px solid var(--ink) }
.list { margin-top: 16px }
.top { position: sticky; top: 0; z-index: 1; background: var(--card); border-radius: 8px 8px 0 0;
  border-bottom: 1px solid var(--line) }
.tools { display: flex; gap: 12px; align-items: center; padding: 12px 16px 4px }
.tools output { margin-left: auto; color: var(--faint) }
input, select { padding: 5px 8px; border: 1px solid var(--line); border-radius: 6px; background: var(--card);
  color: inherit; font: inherit }
input { width: 260px }
.cells { display: grid; grid-template-columns: var(--cells); gap: 20px; align-items: center; padding: 10px 16px 10px 32px }
.cells > * { min-width: 0 }
.top .cells { color: var(--faint); font-size: 12px; font-weight: 600; padding-block: 6px }
.summary { --cells: 1.9fr 320px repeat(6, minmax(0, 0.6fr)) }
.drift { --cells: 2.2fr 160px 340px repeat(3, minmax(0, 0.75fr)) }
.constraints { --cells: 80px 1.2fr 1fr }
.figure { text-align: right; overflow-wrap: anywhere }
.name { font-weight: 600; overflow-wrap: anywhere }
details { border-bottom: 1px solid var(--line); scroll-margin-top: 90px; content-visibility: auto;
  contain-intrinsic-size: auto 88px }
details:last-child { border: 0 }
details:target, summary:hover { background: color-mix(in srgb, var(--target) 6%, transparent) }
summary { position: relative; cursor: pointer; list-style: none }
summary::before { content: ''; position: absolute; left: 13px; top: calc(50% - 4px); border: 4px solid transparent;
  border-left: 6px solid var(--faint); transform-origin: 3px 4px }
[open] > summary::before { rotate: 90deg }
.more { padding: 4px 16px 16px 32px }
.groups { display: flex; flex-wrap: wrap; gap: 12px 40px; align-items: start }
table { border-collapse: collapse }
caption { padding-bottom: 4px; text-align: left; font-weight: 600 }
th, td { padding: 2px 0 2px 20px; text-align: right; font-weight: 400; border-top: 1px solid var(--line) }
thead th, thead td { border: 0; color: var(--series, var(--faint)); font-size: 12px; font-weight: 600 }
tr > :first-child { padding-left: 0; max-width: 360px; text-align: left; color: var(--faint); overflow-wrap: anywhere }
svg { display: block; width: 100%; height: 48px; border-bottom: 1px solid var(--none); overflow: visible }
svg path { vector-effect: non-scaling-stroke }
svg .target { fill: var(--target); opacity: 0.75 }
svg .reference { fill: none; stroke: var(--reference); stroke-width: 2; stroke-linejoin: round }
svg rect { fill: transparent }
svg rect:hover { fill: color-mix(in srgb, var(--ink) 10%, transparent) }
.axis { display: flex; justify-content: space-between; color: var(--faint); font-size: 11px }
.axis:has(:only-child) { justify-content: center }
.large svg { height: 300px; background: linear-gradient(var(--line) 1px, transparent 1px) 0 0 / 100% 25% }
.large .axis { font-size: 12px; margin-top: 4px }
.plot { display: grid; grid-template-columns: auto 1fr; gap: 8px; margin-top: 20px }
.scale { display: flex; flex-direction: column; justify-content: space-between; height: 316px; margin-top: -8px;
  text-align: right; color: var(--faint); font-size: 12px }
.items { display: grid; grid-template-columns: minmax(0, 2fr) 3fr auto; gap: 1px 8px; align-items: center; font-size: 12px }
.large .items { grid-template-columns: fit-content(30%) 1fr auto; gap: 8px 16px; margin-top: 16px; font-size: 14px }
.items > :nth-child(3n + 1) { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.items bdi { white-space: pre }
.items > :nth-child(3n) { text-align: right; color: var(--faint) }
.bar { display: block; height: 10px; border-radius: 1px; background: var(--series) }
.pair .bar { height: 5px; margin: 1px 0 }
.large .bar { height: 16px }
.large .pair .bar { height: 10px }
.signed { background: linear-gradient(var(--none), var(--none)) center / 1px 100% no-repeat }
`.replace(/\n\s*/g, ' ')

/** Filters and sorts the rows of a list by their `data-` attributes. Without it, the page shows them all. */
export const SCRIPT = `
const tools = document.querySelector('.tools')
if (tools) {
  const [search, show, order] = ['search', 'show', 'order'].map((name) => tools.querySelector('[name=' + name + ']'))
  const list = document.querySelector('.rows')
  const rows = [...list.children]
  const filter = () => {
    const wanted = search.value.toLowerCase()
    for (const row of rows) {
      const { name, tags } = row.dataset
      row.hidden = !name.toLowerCase().includes(wanted) || (show.value !== '' && !tags.split('|').includes(show.value))
    }
    tools.querySelector('output').value = rows.filter((row) => !row.hidden).length + ' of ' + rows.length
  }
  const rank = (row) => Number(row.dataset.ranks.split(' ')[order.selectedIndex])
  search.oninput = show.onchange = filter
  order.onchange = () => list.append(...[...rows].sort((a, b) => rank(a) - rank(b)))
  document.querySelector('.map')?.addEventListener('click', ({ target }) => {
    if (!target.hash) return
    search.value = show.value = ''
    filter()
    document.querySelector(target.hash).open = true
  })
  tools.hidden = false
  filter()
}`
