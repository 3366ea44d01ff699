// A user's project, in which examples run: it has the package installed, and the TPC-H tables in `data/`.

import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { tpchData } from '../../benchmark/tpch/data.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { COMMAND } from '../support/cli.mjs'

const root = scratchFolder()
const data = await tpchData(root, { scale: 0.01 })

const modules = join(root, 'node_modules')
mkdirSync(join(modules, '.bin'), { recursive: true })
symlinkSync(resolve('.'), join(modules, 'dunnart'))
for (const name of ['apache-arrow', '@duckdb', '@types', '.bin/esbuild'])
  symlinkSync(resolve('node_modules', name), join(modules, name))
const launcher = `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`
writeFileSync(join(modules, '.bin/dunnart'), launcher, { mode: 0o755 })

const PRELUDE = `import { deepStrictEqual } from 'node:assert'
const assertEqual: (actual: unknown, expected: unknown) => void = deepStrictEqual`

const IMPORT = /^import (type )?\{([^}]*)\} from ('.*')$/gm

/** Each example is a scope inside the one before, so it may use earlier names or declare them again. */
function program(examples: string[]): string {
  const imports = [...examples.join('\n').matchAll(IMPORT)].flatMap(([, type = '', names, module]) =>
    names!.split(',').map((name) => `import { ${type}${name.trim()} } from ${module}`),
  )
  const scopes = examples.map(
    (example) => `{\n${example.replace(IMPORT, '').replace(/^( *)(\S.*?) +\/\/ => (.*)$/gm, '$1assertEqual($2, $3)')}`,
  )
  return [...new Set(imports), PRELUDE, ...scopes, '}'.repeat(scopes.length)].join('\n')
}

/** Its methods give what was printed, and reject if the program fails. */
export class Project {
  readonly folder = mkdtempSync(join(root, 'project-'))
  readonly #env: NodeJS.ProcessEnv

  constructor(env: NodeJS.ProcessEnv = {}) {
    cpSync(data, join(this.folder, 'data'), { recursive: true })
    // npx is to find the command here, and never in a registry.
    this.#env = { ...process.env, npm_config_offline: 'true', AWS_EC2_METADATA_DISABLED: 'true', ...env }
  }

  run(examples: string[]): Promise<string> {
    return this.#exec(process.execPath, '--import', import.meta.resolve('tsx'), this.#save('run.mts', examples))
  }

  typeCheck(examples: string[]): Promise<string> {
    const options = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'esnext']
    const file = this.#save('check.mts', examples)
    return this.#exec(resolve('node_modules/.bin/tsc'), ...options, '--types', 'node', file)
  }

  shell(script: string): Promise<string> {
    return this.#exec('bash', '-e', '-o', 'pipefail', '-c', script)
  }

  sql(script: string): Promise<string> {
    return this.#exec(process.execPath, COMMAND, script)
  }

  #save(name: string, examples: string[]): string {
    writeFileSync(join(this.folder, name), program(examples))
    return name
  }

  async #exec(command: string, ...args: string[]): Promise<string> {
    const running = promisify(execFile)(command, args, { cwd: this.folder, env: this.#env })
    running.child.stdin!.end()
    return (await running).stdout
  }
}
