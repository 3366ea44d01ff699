// Runs the `ts` examples of the README and of docs/. A line `expression // => value` is an assertion.

import { execFile } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import test from 'ava'
import { tpchData } from '../benchmark/tpch/data.mjs'
import { scratchFolder } from './oracle/settings.mjs'

// The examples run in a project that has the package installed, and the TPC-H tables in `data/`.
const project = scratchFolder()
mkdirSync(join(project, 'node_modules'))
symlinkSync(resolve('.'), join(project, 'node_modules/dunnart'))
symlinkSync(resolve('node_modules/apache-arrow'), join(project, 'node_modules/apache-arrow'))
symlinkSync(resolve('node_modules/@duckdb'), join(project, 'node_modules/@duckdb'))
symlinkSync(await tpchData(project, { scale: 0.01 }), join(project, 'data'))

/** Each example is a scope inside the one before, so it may use earlier names or declare them again. */
function program(examples: string[]): string {
  const scopes = examples.map((example) =>
    example
      .replace(/^import type .*$/gm, '')
      .replace(/^import \{([^}]*)\} from ('.*')$/gm, (_, names: string, module: string) => {
        return `const {${names.replace(/\btype \w+,?/g, '').replaceAll(' as ', ': ')}} = await import(${module})`
      })
      .replace(/^( *)(\S.*?) +\/\/ => (.*)$/gm, '$1assertEqual($2, $3)'),
  )
  return `import { deepStrictEqual as assertEqual } from 'node:assert'\n${scopes.map((scope) => `{\n${scope}`).join('')}${'}'.repeat(scopes.length)}`
}

const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter((name) => name.endsWith('.md'))
for (const page of pages) {
  const examples = [...readFileSync(page, 'utf8').matchAll(/^```ts\n(.*?)^```$/gms)].map((match) => match[1]!)
  if (examples.length === 0) continue
  test(`the examples of ${page} run`, async (t) => {
    const script = join(project, `${basename(page)}.mts`)
    writeFileSync(script, program(examples))
    const args = ['--import', import.meta.resolve('tsx'), script]
    await t.notThrowsAsync(promisify(execFile)(process.execPath, args, { cwd: project }))
  })
}
