// Times a command from a small process: to fork one that holds large tables takes longer than many commands do.

import { execFileSync } from 'node:child_process'
import { timeAndUndo } from '../support/timing.mjs'

export default async function timeCommand({ command: [program, ...args], runs }: { command: string[]; runs: number }) {
  const launch = async () => execFileSync(program!, args, { env: {}, stdio: ['ignore', 'ignore', 'inherit'] })
  return Math.min(...(await timeAndUndo(runs, launch, async () => {})))
}
