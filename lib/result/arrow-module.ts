// Loads apache-arrow when it is first needed, as that takes longer than loading all of this package.
//
// It comes as an ES module and as CommonJS, and neither copy can write the other's tables. So a program that imports
// this package gets the one, and a program that requires it the other.

import type * as Arrow from 'apache-arrow'

let wantsModule = false
let loaded: typeof Arrow | undefined

export function preferArrowModule(): void {
  wantsModule = true
}

export async function importArrow(): Promise<typeof Arrow> {
  return wantsModule ? (loaded ??= await import('apache-arrow')) : requireArrow()
}

/** Before Node 20.19 and 22.12 an ES module cannot be loaded on the spot, and the other copy has to do. */
export function requireArrow(): typeof Arrow {
  if (!wantsModule || !process.features.require_module) return loaded ?? require('apache-arrow')
  return (loaded ??= require('./arrow-esm.mjs') as typeof Arrow)
}
