import type { Source } from '../engines/engine.mjs'
import type { Options } from '../options.mjs'
import { tpchData, variantName } from './data.mjs'

export interface Case {
  /** For file names. */
  name: string
  title: string
  folder: string
  source: Source
}

/** Each pairing of data and source that the options ask for, with its files made. */
export async function* tpchCases({
  variants,
  sources,
  data,
}: Pick<Options, 'variants' | 'sources' | 'data'>): AsyncGenerator<Case> {
  for (const source of sources) {
    // Once loaded, the rows are the same whoever wrote the files.
    for (const variant of source === 'memory' ? variants.slice(0, 1) : variants) {
      const { scale, writer, codec, shuffled } = variant
      const place = source === 'memory' ? 'in memory' : `${codec} Parquet written by ${writer}`
      const title = `TPC-H at scale ${scale}, ${place}${shuffled ? ', shuffled' : ''}`
      console.error(title)
      yield { name: `${source}-${variantName(variant)}`, title, folder: await tpchData(data, variant), source }
    }
  }
}
