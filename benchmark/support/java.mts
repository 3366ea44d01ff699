import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { CACHE } from './cache.mjs'

const PACKAGES = ['maven=3.9', 'openjdk=17']

const runs = (program: string) => spawnSync(program, ['--version']).status === 0

/** Environment variables under which `mvn` and `jar` run: the machine's own, or ones installed in the cache. */
export function javaEnvironment(): NodeJS.ProcessEnv {
  if (runs('mvn') && runs('jar')) return process.env
  const folder = join(CACHE, 'maven')
  if (!existsSync(join(folder, 'bin', 'mvn'))) {
    if (!runs('micromamba')) throw new Error('This needs Maven and a JDK, or micromamba to install them.')
    console.error(`Installing Maven in ${folder}`)
    const create = ['create', '--yes', '--quiet', '--prefix', folder, '--channel', 'conda-forge']
    execFileSync('micromamba', [...create, ...PACKAGES], { stdio: 'inherit' })
  }
  const path = [join(folder, 'bin'), process.env.PATH].join(delimiter)
  return { ...process.env, PATH: path, JAVA_HOME: join(folder, 'lib', 'jvm') }
}
