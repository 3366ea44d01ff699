// What driver and workers say to each other. driver.py stands between them, and knows the same forms.
//
// A task is a list: an `Order`, the attachments of all tasks, the task's number, and its own attachments.
// A reply is a list too: a `Report`, and what the fragment gave.

import { join } from 'node:path'

import { type ErrorCode, type ErrorDetails, QueryError } from '../error.js'
import type { SkippedRows } from '../files/skipped.js'
import type { ContextOptions } from '../options.js'

const PACKAGE_FOLDER = join(__dirname, '..', '..')
export const VERSION: string = require('../../package.json').version
export const DRIVER = join(PACKAGE_FOLDER, 'lib', 'cluster', 'driver.py')

export interface Order {
  /** Every version must keep this field, and the like one of a report. */
  version: string
  ticket: string
  commonAttachments: number
  context: ContextOptions
  /** What relative paths start from. */
  folder: string
  storageId: string
}

export interface Report {
  /** That of a worker which has another. */
  version?: string
  missing?: 'node' | 'package'
  failure?: { code: ErrorCode; message: string } & Omit<ErrorDetails, 'cause'>
  skipped?: SkippedRows
  doubts?: string[]
}

/** The status with which a worker ends if it cannot load the package. */
const NO_PACKAGE = 86

/** Its arguments are where to look for the package. It has to parse in any Node. */
const BOOT = `
var path = require('path'), places = process.argv.slice(1), worker
if (places.length > 1) places.push(path.join(process.execPath, '../../lib/node_modules/dunnart'))
places.some(function (place) {
  try {
    return (worker = require(path.join(require.resolve(place + '/package.json'), '../dist/cluster/worker.js')))
  } catch (error) {
    console.error('dunnart: ' + error.message.split('\\n')[0])
  }
})
worker ? worker.serve() : process.exit(${NO_PACKAGE})`

export function workerCommand(node = 'node', folder?: string): string[] {
  return [node, '-e', BOOT, '--', ...(folder === undefined ? [PACKAGE_FOLDER, 'dunnart'] : [folder])]
}

/** Throws unless the report is of a fragment that has run. */
export function checkReport({ version, missing, failure }: Report, cluster: string): void {
  const refuse = (fault: string, hint: string) =>
    new QueryError('UNSUPPORTED', `a worker of ${cluster} ${fault}`, { hint })
  const install = `run \`npm install --global dunnart@${VERSION}\` on every worker, or set the option \`package\``
  if (missing === 'node')
    throw refuse('has no Node', `install Node 20 or later, or set the option \`node\`; then ${install}`)
  if (missing) throw refuse('cannot load the package dunnart', `with Node 20 or later, ${install}`)
  if (version) throw refuse(`has dunnart ${version}, and this is ${VERSION}`, install)
  if (!failure) return
  const { code, message, ...details } = failure
  throw new QueryError(code, message, details)
}
