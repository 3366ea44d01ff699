import { execFileSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CACHE } from './cache.mjs'

/** Installs packages of conda-forge in a cached environment, and gives that environment's `bin` folder. */
export function condaEnvironment(name: string, packages: string[], cache = CACHE): string {
  const folder = join(cache, 'conda', name)
  const mark = join(folder, 'installed')
  if (!existsSync(mark)) {
    console.error(`Installing ${packages.join(', ')} with micromamba in ${folder}`)
    const create = ['create', '--yes', '--quiet', '--prefix', folder, '--channel', 'conda-forge']
    execFileSync('micromamba', [...create, ...packages], { stdio: 'inherit' })
    writeFileSync(mark, '')
  }
  return join(folder, 'bin')
}
