import { spawnSync } from 'node:child_process'
import { delimiter, join } from 'node:path'
import { condaEnvironment } from './conda.mjs'

const runs = (program: string) => spawnSync(program, ['--version']).status === 0

/** Environment variables under which `mvn` and `jar` run: the machine's own, or ones installed in the cache. */
export function javaEnvironment(): NodeJS.ProcessEnv {
  if (runs('mvn') && runs('jar')) return process.env
  if (!runs('micromamba')) throw new Error('This needs Maven and a JDK, or micromamba to install them.')
  const bin = condaEnvironment('maven-3.9', ['maven=3.9', 'openjdk=17'])
  return { ...process.env, PATH: [bin, process.env.PATH].join(delimiter), JAVA_HOME: join(bin, '..', 'lib', 'jvm') }
}
