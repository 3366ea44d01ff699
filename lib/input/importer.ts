import { unwrap } from '../failure.js'
import { Importer, type InputBatch } from '../native.js'

/** Has the engine copy and check the batches, and lets `use` take the copies. */
export function importing<T>(batches: Iterable<InputBatch>, use: (importer: Importer) => T): T {
  const importer = new Importer()
  try {
    for (const batch of batches) unwrap(importer.add(batch))
    return use(importer)
  } finally {
    // The garbage collector does not know how much this small object holds.
    importer.clear()
  }
}
