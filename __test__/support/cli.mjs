import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { scratchFolder } from '../oracle/settings.mjs'

export const COMMAND = resolve('dist/cli/dunnart.js')

export const SALES = 'city,price\nOslo,3\nLima,5\nOslo,4\n'

const scratch = scratchFolder()

/** A folder with `sales.csv` and these files, in which to run the command. */
export function workplace(files = {}) {
  const cwd = mkdtempSync(join(scratch, 'place-'))
  for (const [name, content] of Object.entries({ 'sales.csv': SALES, ...files }))
    writeFileSync(join(cwd, name), content)
  const start = (...args) => spawn(process.execPath, [COMMAND, ...args], { cwd })
  async function finish(child, input = '') {
    // It may end without reading its input.
    child.stdin.on('error', () => {}).end(input)
    const [out, err, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
    return { out, err, status }
  }
  return {
    cwd,
    start,
    finish,
    run: (...args) => finish(start(...args)),
    pipe: (input, ...args) => finish(start(...args), input),
  }
}
