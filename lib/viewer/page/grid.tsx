import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'

import { type GridColumn, type GridFrame, type GridWindow, MOST_COLUMNS, MOST_ROWS } from '../protocol.js'
import { Card, count, plural, useSize } from './card.js'
import { useView, type ViewProps } from './link.js'
import { useScroll } from './scroll.js'
import { fractionOf, Widths } from './widths.js'

const ROW_HEIGHT = 28
const HEAD_HEIGHT = 46
/** A little is fetched beyond each edge, so that slow scrolling shows no blanks. */
const SPARE_ROWS = 16
const SPARE_COLUMNS = 2

const px = (pixels: number) => `${pixels}px`

function windowOf(row: number | null, rows: number, firstColumn: number, lastColumn: number): GridWindow {
  const column = Math.max(0, firstColumn - SPARE_COLUMNS)
  return {
    // It moves in steps, so that not every row that is scrolled by makes a request.
    row: row === null ? null : Math.max(0, row - (row % SPARE_ROWS) - SPARE_ROWS),
    rows: Math.min(MOST_ROWS, rows + 3 * SPARE_ROWS),
    column,
    columns: Math.min(MOST_COLUMNS, lastColumn + 1 + SPARE_COLUMNS - column),
  }
}

interface ColumnProps {
  column: GridColumn
  width: number
  fraction: number
}

function Heading({ column, width, fraction, onResize }: ColumnProps & { onResize(width: number): void }) {
  // Numbers with long fractions line up near the left.
  const isRight = column.isNumeric && fraction <= 6

  function startDrag(event: PointerEvent) {
    const handle = event.currentTarget as HTMLElement
    event.preventDefault()
    handle.setPointerCapture(event.pointerId)
    handle.onpointermove = ({ clientX }) => onResize(width + clientX - event.clientX)
    handle.onlostpointercapture = () => (handle.onpointermove = null)
  }
  return (
    <div role="columnheader" class={isRight ? 'number' : ''} style={{ width: px(width) }}>
      <b title={column.name}>{column.name}</b>
      <small title={column.type}>{column.type}</small>
      <i class="handle" onPointerDown={startDrag} />
    </div>
  )
}

function Cell({ column, row, width, fraction }: ColumnProps & { row: number }) {
  const text = column.cells[row]
  // Zeros that are not seen, nor copied, line up the points.
  const own = fractionOf(text)
  const filler = text && own < fraction ? (own === 0 ? '.' : '') + '0'.repeat(fraction - own) : undefined
  const classes = [column.isNumeric && 'number', text === null && 'null'].filter(Boolean).join(' ')
  const mayBeCut = text && 8 * text.length > width
  return (
    <div
      role="gridcell"
      class={classes}
      style={{ width: px(width) }}
      data-filler={filler}
      title={mayBeCut ? text : undefined}
    >
      {text === null ? 'null' : text}
    </div>
  )
}

/** Holds elements only for the rows and columns in sight, and asks the server only for those. */
export function Grid(props: ViewProps) {
  const { frame, error, isStale, want, choose } = useView<GridFrame>(props)
  const { rowCount = 0, columnCount = 0, columns = [], row: frameRow = 0, column: frameColumn = 0 } = frame ?? {}
  const scroller = useRef<HTMLDivElement>(null)
  const { width, height } = useSize(scroller)
  const room = Math.max(0, height - HEAD_HEIGHT)
  const scroll = useScroll(scroller, Math.max(0, rowCount * ROW_HEIGHT - room), ROW_HEIGHT)
  const [widths] = useState(() => new Widths())
  const [, redraw] = useState({})
  useMemo(() => frame && widths.fit(frame), [frame])

  const isChoosable = frame?.selected !== undefined
  const gutter = isChoosable ? 0 : 28 + 7 * count(rowCount).length
  const firstRow = Math.floor(scroll.top / ROW_HEIGHT)
  const rowsInSight = Math.ceil(room / ROW_HEIGHT) + 1
  const lastColumn = frame ? widths.at(scroll.left + width) : Math.ceil(width / 100)
  const wanted = windowOf(scroll.isFollowing ? null : firstRow, rowsInSight, widths.at(scroll.left), lastColumn)
  useEffect(() => void (height > 0 && want(wanted)), [props.view, props.epoch, height > 0, ...Object.values(wanted)])

  // Columns take their widths as they come into sight, which must not push the last one out of it again.
  const lastTotal = useRef(0)
  useLayoutEffect(() => {
    if (scroll.left > 0 && scroll.left + width >= gutter + lastTotal.current - 1) {
      scroller.current!.scrollLeft = gutter + widths.total
    }
    lastTotal.current = widths.total
  }, [widths.total])

  function chooseRow(row: number) {
    if (row < frameRow || row >= rowCount) return
    choose(row - frameRow)
    if (row * ROW_HEIGHT < scroll.top) scroll.moveTo(row * ROW_HEIGHT)
    else if ((row + 1) * ROW_HEIGHT > scroll.top + room) scroll.moveTo((row + 1) * ROW_HEIGHT - room)
  }

  function onKeyDown(event: KeyboardEvent) {
    const page = Math.max(1, rowsInSight - 3)
    const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key]
    if (rows === undefined) return
    event.preventDefault()
    if (!isChoosable || Math.abs(rows) !== 1) scroll.moveTo(scroll.top + rows * ROW_HEIGHT)
    else chooseRow(frame.selected! < 0 ? firstRow : frameRow + frame.selected! + rows)
  }

  const shift = { transform: `translateX(${px(widths.startOf(frameColumn) - scroll.left)})` }
  const rows = Array.from({ length: Math.min(rowsInSight, rowCount - firstRow) }, (_, at) => firstRow + at)
  const follow = frame?.isLive && !isChoosable && (
    <button
      aria-pressed={scroll.isFollowing}
      title="Keep the last rows in sight"
      onClick={() => (scroll.isFollowing ? scroll.stopFollowing() : scroll.moveTo(Infinity))}
    >
      Follow
    </button>
  )
  const summary = frame && plural(rowCount, 'row') + (isChoosable ? '' : `, ${plural(columnCount, 'column')}`)
  return (
    <Card title={props.title} isLive={frame?.isLive} actions={follow} {...{ summary, error, isStale }}>
      <div
        ref={scroller}
        class={isChoosable ? 'grid choosable' : 'grid'}
        role="grid"
        tabIndex={0}
        aria-rowcount={rowCount + 1}
        aria-colcount={columnCount}
        style={{ '--gutter': px(gutter), '--row': px(ROW_HEIGHT), '--head': px(HEAD_HEIGHT) }}
        onKeyDown={onKeyDown}
      >
        <div class="extent" style={{ width: px(gutter + widths.total), height: `calc(100% + ${px(scroll.extent)})` }}>
          <div class="sight" style={{ width: px(width), height: px(height) }}>
            <div role="row" class="head" aria-rowindex={1}>
              <div class="gutter" />
              <div class="cells" style={shift}>
                {columns.map((column, at) => (
                  <Heading
                    key={frameColumn + at}
                    column={column}
                    width={widths.of(frameColumn + at)}
                    fraction={widths.fractionOf(frameColumn + at)}
                    onResize={(to) => (widths.drag(frameColumn + at, to), redraw({}))}
                  />
                ))}
              </div>
            </div>
            {rows.map((row) => (
              <div
                key={row}
                role="row"
                class="line"
                aria-rowindex={row + 2}
                aria-selected={isChoosable ? frame.selected! >= 0 && frame.selected === row - frameRow : undefined}
                style={{ top: px(Math.round(HEAD_HEIGHT + row * ROW_HEIGHT - scroll.top)) }}
                onClick={isChoosable ? () => chooseRow(row) : undefined}
              >
                <div role="rowheader" class="gutter">
                  {count(row)}
                </div>
                <div class="cells" style={shift}>
                  {columns.map((column, at) => (
                    <Cell
                      key={at}
                      column={column}
                      row={row - frameRow}
                      fraction={widths.fractionOf(frameColumn + at)}
                      width={widths.of(frameColumn + at)}
                    />
                  ))}
                </div>
              </div>
            ))}
            {frame && rowCount === 0 && <p class="empty">No rows</p>}
          </div>
        </div>
      </div>
    </Card>
  )
}
