import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { CACHE } from './cache.mjs'
import { installOnce } from './install.mjs'

/** Installs packages of conda-forge in a cached environment, and gives that environment's `bin` folder. */
export function condaEnvironment(name: string, packages: string[], cache = CACHE): string {
  const folder = join(cache, 'conda', name)
  installOnce(folder, packages.join(' '), () => {
    console.error(`Installing ${packages.join(', ')} with micromamba in ${folder}`)
    const create = ['create', '--yes', '--quiet', '--prefix', folder, '--channel', 'conda-forge']
    execFileSync('micromamba', [...create, ...packages], { stdio: 'inherit' })
  })
  return join(folder, 'bin')
}
