// The result of `profile` follows its options.

import { Context, type DataStream, type Table } from 'dunnart'
import { type DatasetProfileView, MetricConstraint, profile, profileOf } from 'dunnart/profile'

const rows = new Context().fromRows([{ shop: 'a', price: 1.5 }])
const partition = { by: 'shop' }

const view = (await profile(rows, { partition: { num: 2 } })) satisfies DatasetProfileView
;(await profile(await rows.collect(), { partition })) satisfies Table<any>
;(await profile(rows, { partition, asLocal: false })) satisfies DataStream
;(await profile('a.parquet', { partition, savePath: 'b.parquet' })) satisfies string
;(await profile(rows, { partition, profileField: 'bytes' })).column('bytes') satisfies Uint8Array[]
view.getColumn('price')?.getMetric('distribution')?.median satisfies number | null | undefined

const [first] = await rows.agg({ bytes: profileOf(['price']) }).toArray()
first!.bytes satisfies Uint8Array
// @ts-expect-error: there is no such column
rows.agg({ bytes: profileOf(['cost']) })

// @ts-expect-error: counts have no mean
void new MetricConstraint({ name: '', column: 'price', metric: 'counts', condition: ({ mean }) => mean > 0 })
