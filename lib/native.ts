// The only importer of the addon.

import './binary.js'

export { checkFunction, Importer, Run, Session } from '../index.js'
export type { ArrayData, Call, Chunk, Column, Failure, HostFunction, InputArray, InputBatch, Output } from '../index.js'
export type { Answer, Transfer, WrittenSql } from '../index.js'
export type { Chunks, ExplainMode, RowForm, SessionOptions, StoredRows, Texts } from '../index.js'
export type { Division, Tasks } from '../index.js'
export { LiveGraph } from '../index.js'
export type { LiveChanges, LiveEvent, LiveHandle, LiveListener, LivePart, LiveRows, LiveWindow } from '../index.js'
export { readProfile } from '../index.js'
export type { DriftAlgorithm, Profile } from '../index.js'
