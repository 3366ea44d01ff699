import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import UPlot from 'uplot'

import type { ChartFrame } from '../protocol.js'
import { Card, count, plural, useSize } from './card.js'
import { useWholeView, type ViewProps } from './link.js'

const LEGEND_HEIGHT = 42
const LINE_COLORS = 6
const DARK = matchMedia('(prefers-color-scheme: dark)')

const DAY = 86_400_000
const DATE = '\n{YYYY}-{MM}-{DD}'
/** ISO 8601 labels, by the least step that each serves. Where a year, month or day begins, the date is added. */
const TIME_LABELS = [
  [365 * DAY, '{YYYY}', null, null, null, null, null, null, 1],
  [28 * DAY, '{YYYY}-{MM}', null, null, null, null, null, null, 1],
  [DAY, '{YYYY}-{MM}-{DD}', null, null, null, null, null, null, 1],
  [60_000, '{HH}:{mm}', DATE, null, DATE, null, null, null, 1],
  [1000, '{HH}:{mm}:{ss}', DATE, null, DATE, null, null, null, 1],
  [1, '{HH}:{mm}:{ss}.{fff}', DATE, null, DATE, null, null, null, 1],
]

/** The default would round small steps to nothing. */
const numberLabels = (_: UPlot, splits: number[]) =>
  splits.map((split) => (split + 0).toLocaleString('en-US', { maximumSignificantDigits: 15 }))

/** A canvas does not follow the style sheet, so it is drawn again when the scheme changes. */
function useIsDark(): boolean {
  const [isDark, setIsDark] = useState(DARK.matches)
  useEffect(() => {
    const follow = () => setIsDark(DARK.matches)
    DARK.addEventListener('change', follow)
    return () => DARK.removeEventListener('change', follow)
  }, [])
  return isDark
}

/** The legend has the point under the pointer, or else the last. */
function legendValue(format: (value: number) => string): UPlot.Series.Value {
  return ({ data }, _, series, index) => {
    const value = data?.[series]?.at(index ?? -1) ?? null
    return value === null ? '–' : format(value)
  }
}

function optionsOf({ x, lines }: ChartFrame): UPlot.Options {
  const style = getComputedStyle(document.body)
  const color = (name: string) => style.getPropertyValue(`--${name}`)
  const rule = { stroke: color('rule'), width: 1 }
  const axis = { stroke: color('muted'), font: `12px ${style.fontFamily}`, grid: rule, ticks: { ...rule, size: 6 } }
  const instant = legendValue((millis) => new Date(millis).toISOString())
  const exactly = legendValue(String)
  return {
    width: 0,
    height: 0,
    ms: 1,
    padding: [20, 28, 0, 4],
    // In UTC, as the grids show times.
    tzDate: (millis) => UPlot.tzDate(new Date(millis), 'Etc/UTC'),
    scales: { x: { time: x.isTime } },
    cursor: { y: false, drag: { x: false, y: false } },
    axes: [
      { ...axis, space: 100, size: x.isTime ? 50 : 34, values: x.isTime ? TIME_LABELS : numberLabels },
      {
        ...axis,
        values: numberLabels,
        size: (_, labels) => 24 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)),
      },
    ],
    series: [
      { label: x.name, value: x.isTime ? instant : exactly },
      ...lines.map(({ name }, at) => {
        return { label: name, value: exactly, stroke: color(`line-${at % LINE_COLORS}`), width: 1.75 }
      }),
    ],
  }
}

export function Chart(props: ViewProps) {
  const { frame, error, isStale } = useWholeView<ChartFrame>(props)
  const holder = useRef<HTMLDivElement>(null)
  const plot = useRef<UPlot | undefined>(undefined)
  const { width, height } = useSize(holder)
  const shape = JSON.stringify([useIsDark(), frame?.x.name, frame?.x.isTime, frame?.lines.map(({ name }) => name)])

  useLayoutEffect(() => {
    const made = (plot.current = frame && new UPlot(optionsOf(frame), undefined, holder.current!))
    return () => made?.destroy()
  }, [shape])
  useLayoutEffect(() => plot.current?.setSize({ width, height: height - LEGEND_HEIGHT }), [shape, width, height])
  useLayoutEffect(() => {
    if (frame) plot.current!.setData([frame.x.values, ...frame.lines.map(({ values }) => values)])
  }, [shape, frame])

  const part = frame && frame.rowsDrawn < frame.rowCount ? `the last ${count(frame.rowsDrawn)} of ` : ''
  const summary = frame && part + plural(frame.rowCount, 'row')
  return (
    <Card title={props.title} isLive={frame?.isLive} {...{ summary, error, isStale }}>
      <div ref={holder} class="chart" role="img" aria-label={`Line chart of ${summary ?? 'no rows'}`} />
      {frame?.rowCount === 0 && <p class="empty">No rows</p>}
    </Card>
  )
}
