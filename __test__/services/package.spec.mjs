// The tarballs, installed in an empty project.

import { execFile } from 'node:child_process'
import { cpSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import test from 'ava'
import { scratchFolder } from '../oracle/settings.mjs'

const [tarballs, project] = [scratchFolder(), scratchFolder()]
const run = async (program, ...args) => (await promisify(execFile)(program, args, { cwd: project })).stdout
const node = (...args) => run(process.execPath, ...args)
const tool = (name, ...args) => run(resolve('node_modules/.bin', name), ...args)
const write = (name, text) => writeFileSync(join(project, name), text)
const installed = () => readdirSync(join(project, 'node_modules')).filter((name) => name.startsWith('dunnart'))

test.before(async () => {
  await promisify(execFile)(process.execPath, ['scripts/package.mjs', tarballs])
  write('package.json', '{ "private": true }')
  const packages = [...readdirSync(tarballs).map((name) => join(tarballs, name)), '@types/node@20']
  await run('npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund', ...packages)
})

test.serial('the two packages take under 60 MB', (t) => {
  const files = installed().flatMap((name) => {
    const folder = join(project, 'node_modules', name)
    return readdirSync(folder, { recursive: true }).map((file) => statSync(join(folder, file)))
  })
  t.is(installed().length, 2)
  const bytes = files.filter((file) => file.isFile()).reduce((sum, { size }) => sum + size, 0)
  t.true(bytes < 60e6, `${bytes} bytes`)
})

test.serial('the command runs TPC-H', async (t) => {
  t.regex(await run('npx', '--no', 'dunnart', 'tpch', '--scale', '0.01'), /^Query 1 +4 rows[^]*^Total/m)
})

test.serial('every entry point loads, runs and type-checks, by import and by require', async (t) => {
  const { exports } = JSON.parse(await node('-p', "JSON.stringify(require('dunnart/package.json'))"))
  const entries = Object.keys(exports).filter((entry) => !entry.endsWith('.json'))
  const program = `${entries.map((entry, at) => `export * as entry${at} from 'dunnart${entry.slice(1)}'`).join('\n')}
    import { Context } from 'dunnart'
    const orders = new Context().sql<{ o_orderstatus: string }>("from tpch('orders', 0.01)")
    // @ts-expect-error: there is no such column
    orders.select('status')
    orders.count().then((count: number) => console.log(count))`
  for (const file of ['main.mts', 'main.cts']) write(file, program)
  const strict = ['--strict', '--target', 'es2022', '--types', 'node']
  await tool('tsc', ...strict, '--module', 'esnext', '--moduleResolution', 'bundler', '--noEmit', 'main.mts')
  await tool('tsc', ...strict, '--module', 'nodenext', 'main.mts', 'main.cts')
  t.deepEqual([await node('main.mjs'), await node('main.cjs')], ['15000\n', '15000\n'])
})

test.serial('a bundled server needs only the binary beside it', async (t) => {
  write(
    'server.ts',
    `import { createServer } from 'node:http'
    import { Context } from 'dunnart'
    const rows = new Context().sql('from range(5)').pipe('sort [range] descending then take 2')
    const server = createServer(async (_, response) => {
      await rows.writeCsv(response)
      response.end(String((await rows.collect()).toArrow().numRows))
    })
    server.listen(0, '127.0.0.1', async () => {
      console.log(await (await fetch('http://127.0.0.1:' + server.address().port)).text())
      server.close()
    })`,
  )
  const elsewhere = scratchFolder()
  const bundle = join(elsewhere, 'server.cjs')
  const external = ['--external:dunnart-*', '--external:*.node']
  await tool('esbuild', 'server.ts', '--bundle', '--platform=node', `--outfile=${bundle}`, ...external)
  const binary = join('node_modules', installed().at(-1))
  cpSync(join(project, binary), join(elsewhere, binary), { recursive: true })
  t.is(await node(bundle), 'range\n4\n3\n2\n')
})

test.serial('a missing binary is named', async (t) => {
  const binary = installed().at(-1)
  renameSync(join(project, 'node_modules', binary), join(project, 'moved'))
  await t.throwsAsync(node('-e', "require('dunnart')"), { message: new RegExp(`run "npm install ${binary}"`) })
})
