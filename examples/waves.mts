// A picker that switches a live chart between two partitions of one table: `npx tsx examples/waves.mts`.

import { timeTable } from 'dunnart/live'
import { show, ui } from 'dunnart/viewer'

const ticks = timeTable('PT0.05s').update([
  'Wave = ii % 2 == 0 ? `sine` : `cosine`',
  'X = ii / 20',
  'Y = ii % 2 == 0 ? sin(X) : cos(X)',
])
const waves = ticks.partitionBy('Wave')
const names = waves.keys()

const chart = ui.panel(async ({ state, constituent }) => {
  const [name, setName] = state('wave', 'sine')
  const wave = await constituent(waves, name)
  return [
    ui.picker(names, { label: 'Wave', selected: name, onChange: setName }),
    wave ? ui.lineChart(wave, { x: 'X', y: 'Y', title: `The ${name} wave` }) : ui.text(`No ${name} rows yet.`),
  ]
})

await show({ chart, waves, ticks }, { title: 'Waves' })
