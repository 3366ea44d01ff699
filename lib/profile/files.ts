// Profiles and reports as files of their own.

import { randomUUID } from 'node:crypto'
import { mkdir, rename, rm, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'

import { QueryError } from '../error.js'
import { schemeOf } from '../storage/location.js'
import { type Path, pathList } from '../storage/path.js'

/** The file appears only once it is whole. */
export async function writeLocalFile(path: Path, content: Uint8Array | string): Promise<void> {
  const given = pathList([path])[0]!
  const scheme = schemeOf(given)
  if (scheme !== undefined && scheme !== 'file') {
    const hint = 'upload what serialize() or html gives, or write profiles by key with savePath'
    throw new QueryError('UNSUPPORTED', `only a local file can be written here, not a URL of ${scheme}`, { hint })
  }
  const file = scheme ? fileURLToPath(given) : given
  const draft = `${file}.${randomUUID()}.tmp`
  try {
    await mkdir(dirname(file), { recursive: true })
    await writeFile(draft, content)
    await rename(draft, file)
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {})
    throw new QueryError('IO', `cannot write ${file}`, { cause, file })
  }
}
