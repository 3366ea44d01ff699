import type { Layout, PanelFrame, PickerFrame } from '../protocol.js'
import { count, Failure } from './card.js'
import { Chart } from './chart.js'
import { Grid } from './grid.js'
import { useLink, useWholeView, type ViewProps } from './link.js'

function Picker(props: ViewProps) {
  const { frame, error, choose } = useWholeView<PickerFrame>(props)
  const { options = [], optionCount = 0, selected = null } = frame ?? {}
  const isListed = typeof selected === 'number'
  return (
    <div class="picker">
      <label>
        {props.title !== undefined && <span>{props.title}</span>}
        <select value={isListed ? selected : ''} onChange={(event) => choose(Number(event.currentTarget.value))}>
          {!isListed && (
            <option value="" disabled>
              {selected ?? 'Choose…'}
            </option>
          )}
          {options.map((text, index) => (
            <option key={index} value={index}>
              {text}
            </option>
          ))}
        </select>
      </label>
      {optionCount > options.length && (
        <span class="summary">{`the first ${count(options.length)} of ${count(optionCount)}`}</span>
      )}
      <Failure error={error} />
    </div>
  )
}

const VIEWS = { table: Grid, lineChart: Chart, picker: Picker }

/** Tables and charts take the room that there is, and the rest only what it needs. */
function fills(layout: Layout): boolean {
  return 'children' in layout ? layout.children.some(fills) : layout.kind === 'table' || layout.kind === 'lineChart'
}

function Part({ layout, epoch }: { layout: Layout; epoch: number }) {
  if (layout.kind === 'text') return <p class="text">{layout.text}</p>
  if (!('children' in layout)) {
    const View = VIEWS[layout.kind]
    return <View view={layout.view} title={layout.title} epoch={epoch} />
  }
  return (
    <div class={`stack ${layout.kind}`}>
      {layout.children.map((child, at) => {
        const share = layout.shares?.[at] ?? Number(fills(child))
        const kind = fills(child) ? 'filled' : share > 0 && fills(layout) && child.kind === 'text' ? 'vacant' : ''
        return (
          <div key={at} class={`slot ${kind}`} style={{ flex: share ? `${share} 1 0` : '' }}>
            <Part layout={child} epoch={epoch} />
          </div>
        )
      })}
    </div>
  )
}

export function PanelBody({ view }: { view: string }) {
  const { frame, error, epoch } = useWholeView<PanelFrame>({ view, epoch: useLink().epoch })
  return (
    <>
      <Failure error={error ?? frame?.failure} />
      {frame && <Part layout={frame.layout} epoch={epoch} />}
    </>
  )
}
