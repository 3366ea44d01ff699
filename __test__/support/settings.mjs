import { context } from './fixtures.mjs'

/** Contexts that must all give the same answers, by name. */
export const SETTINGS = {
  default: context(),
  unoptimized: context({}, { optimize: false }),
  'tiny batches': context({}, { batchRows: 2 }),
  '1 thread': context({ threads: 1 }),
  '7 threads': context({ threads: 7 }, { batchRows: 3 }),
}

/** Declares a test for each of the settings. `run` gets the test and the context. */
export function inEachSetting(test, title, run) {
  for (const [name, ctx] of Object.entries(SETTINGS)) test(`${title} (${name})`, (t) => run(t, ctx))
}
