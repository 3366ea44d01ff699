// What the servers of tests and benchmarks share: a free port of loopback, a scratch folder, and a sure end.

import { spawn, type SpawnOptions } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { listen } from '../support/loopback.mjs'

const START_MILLIS = 240_000

export interface Server {
  url: string
  stop(): Promise<void>
}

export async function freePort(): Promise<number> {
  const { origin, close } = await listen(createServer())
  await close()
  return Number(new URL(origin).port)
}

export const serverFolder = (name: string) => mkdtempSync(join(tmpdir(), `dunnart-${name}-`))

interface Launch extends SpawnOptions {
  /** It gets the log, and goes when the server stops. */
  folder: string
  /** What the log says once the server takes requests. */
  ready: RegExp
  /** Goes to all of its processes. */
  stopSignal: NodeJS.Signals
  /** The signal goes to the first process alone, which stops the rest. */
  stopsTheRest?: boolean
}

/** Gives the function that stops it, which the end of this process does too. */
export async function launch(program: string, args: string[], given: Launch) {
  const { folder, ready, stopSignal, stopsTheRest, ...options } = given
  const log = join(folder, 'log')
  const output = openSync(log, 'w')
  const server = spawn(program, args, { ...options, cwd: folder, detached: true, stdio: ['ignore', output, output] })
  closeSync(output)
  await once(server, 'spawn')
  const exited = once(server, 'exit')
  const isRunning = () => server.exitCode === null && server.signalCode === null
  const kill = () => void (isRunning() && process.kill(stopsTheRest ? server.pid! : -server.pid!, stopSignal))
  // It is in a group of its own, which a Ctrl-C does not reach.
  const exit = () => process.exit(1)
  process.on('exit', kill).on('SIGINT', exit).on('SIGTERM', exit)
  async function stop() {
    kill()
    await exited
    process.off('exit', kill).off('SIGINT', exit).off('SIGTERM', exit)
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }
  for (const deadline = Date.now() + START_MILLIS; !ready.test(readFileSync(log, 'utf8')); await sleep(100)) {
    if (isRunning() && Date.now() < deadline) continue
    const said = readFileSync(log, 'utf8').slice(-3000)
    await stop()
    throw new Error(`${program} did not start:\n${said}`)
  }
  return stop
}
