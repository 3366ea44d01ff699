import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'

/** Where generated data and Python environments are kept, outside the checkout. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'dunnart')

/** Fills `folder` unless it exists. It appears only once whole, so an interrupted run leaves nothing to trust. */
export async function cachedFolder(folder: string, fill: (draft: string) => Promise<void>): Promise<string> {
  if (existsSync(folder)) return folder
  await mkdir(dirname(folder), { recursive: true })
  const draft = await mkdtemp(`${folder}.draft-`)
  try {
    await fill(draft)
    // Another process may have filled it meanwhile.
    await rename(draft, folder).catch((error) => existsSync(folder) || Promise.reject(error))
  } finally {
    await rm(draft, { recursive: true, force: true })
  }
  return folder
}
