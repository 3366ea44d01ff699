// A write by another engine, which is held to our rules for a folder that is not empty.

import { sep } from 'node:path'

import { optionalNames } from '../arguments.js'
import { checkFlag } from '../check.js'
import { QueryError } from '../error.js'
import type { EngineFiles, EngineFileTarget } from './engine.js'

const CHOICES = { append: 'keep', overwrite: 'replace', overwritePartitions: 'replacePartitions' } as const

const isHidden = (name: string) => name.startsWith('.') || (name.startsWith('_') && !name.includes('='))

/** The names on the way from the folder to a file. An engine may list paths with more before them than it was given. */
function namesWithin(folder: string, path: string): string[] {
  const slashed = (text: string) => text.replaceAll(sep, '/').replace(/\/+$/, '/')
  const tail = `/${slashed(folder).replace(/^\w+:\/*|^\.?\/+/, '')}`
  const whole = `/${slashed(path)}`
  const start = whole.indexOf(tail)
  return whole.slice(start < 0 ? 1 : start + tail.length).split('/')
}

function checkFolder({ path, format, existing }: EngineFileTarget, isAsked: boolean, files: string[][]): void {
  const refuse = (reason: string, hint: string) =>
    new QueryError('ALREADY_EXISTS', `"${path}" ${reason}`, { hint, file: path })
  const data = files.find((names) => !names.some(isHidden))
  if (data && !isAsked) {
    const hint = 'ask for `overwrite` or `append`, or write to another folder'
    throw refuse(`already holds data, such as "${data.join('/')}"`, hint)
  }
  // Other engines replace a folder by emptying it.
  const isPart = (name: string) => /^(\.?(part-|data_)|\.?_SUCCESS)/.test(name) || name.includes(`.${format}`)
  const other = files.find((names) => !isPart(names.at(-1)!) || !names.slice(0, -1).every((it) => it.includes('=')))
  if (other && existing !== 'keep') {
    const hint = 'move that away, or write to a folder of its own'
    throw refuse(`holds "${other.join('/')}", which is no part of its data and would be lost`, hint)
  }
}

/** `json` is what `writeTarget` gave. Gives the paths of the new files. */
export async function writeFiles(files: EngineFiles, sql: string, json: string, signal: AbortSignal) {
  const given = JSON.parse(json) as { format: string; path: string; options: [string, unknown][] }
  const { partitionBy: keys, ...all } = Object.fromEntries(given.options)
  const { append: _append, overwrite, overwritePartitions: _partitions, ...options } = all
  const asked = Object.entries(CHOICES).filter(([name]) => checkFlag(name, all[name] ?? false))
  const partitionBy = optionalNames(keys)
  const refuse = (message: string) => new QueryError('INVALID_ARGUMENT', message)
  if (asked.length > 1) throw refuse(`${asked.map(([name]) => `\`${name}\``).join(' and ')} exclude each other`)
  const existing = asked[0]?.[1] ?? 'keep'
  if (existing === 'replacePartitions' && partitionBy.length === 0)
    throw refuse('`overwritePartitions` needs `partitionBy`')
  const path = partitionBy.length > 0 ? given.path.replace(/\/?$/, '/') : given.path
  const target = { format: given.format, path, existing, partitionBy, options }

  if (!path.endsWith('/')) {
    if (asked[0]?.[0] === 'append') throw refuse('`append` needs a folder, and a path with an extension is one file')
    await files.write(sql, { ...target, options: overwrite === false ? { ...options, overwrite } : options }, signal)
    return [path]
  }
  const before = new Set(await files.list(path, signal))
  const within = Array.from(before, (file) => namesWithin(path, file))
  checkFolder(target, asked.length > 0, within)
  await files.write(sql, before.size > 0 ? target : { ...target, existing: 'keep' }, signal)
  // The files are there now, so an abort comes too late.
  const after = await files.list(path, new AbortController().signal)
  return after.filter((file) => !before.has(file) && !namesWithin(path, file).some(isHidden)).toSorted()
}
