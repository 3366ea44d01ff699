// `dunnart/pipeline`: a closed language for tables, which runs here or on another engine, or is printed in another.

export type { Message as Assumption } from './message.js'
export { type CheckOptions, run } from './run.js'
export { showAs, type ShowOptions, showSteps, type StepsOptions, type Target } from './show.js'
export { type Connection, type Described, type Tables, useEngine } from './tables.js'
