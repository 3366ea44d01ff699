// The only importer of the addon.

export { checkFunction, Importer, Run, Session } from '../index.js'
export type { ArrayData, Call, Chunk, Column, Failure, HostFunction, InputArray, InputBatch, Output } from '../index.js'
export type { Answer, Transfer } from '../index.js'
export type { Chunks, ExplainMode, RowForm, SessionOptions, StoredRows, Texts } from '../index.js'
