// Installs what cannot be moved into place once whole. Test files run side by side, and may all ask for the same thing.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const sleep = (millis: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, millis)

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** A process claims `claims` with a file of its id, and withdraws if a living one has too. So a crash holds nobody up. */
function alone(claims: string, work: () => void) {
  mkdirSync(claims, { recursive: true })
  const own = join(claims, String(process.pid))
  for (;;) {
    writeFileSync(own, '')
    try {
      if (readdirSync(claims).map(Number).filter(isRunning).length === 1) return work()
    } finally {
      rmSync(own)
    }
    sleep(500 * Math.random())
  }
}

/** Calls `install` unless a mark in `folder` says that it is whole, and has these `contents`. */
export function installOnce(folder: string, contents: string, install: () => void) {
  const mark = join(folder, 'installed')
  const isWhole = () => existsSync(mark) && readFileSync(mark, 'utf8') === contents
  if (isWhole()) return
  alone(`${folder}.claims`, () => {
    if (isWhole()) return
    rmSync(folder, { recursive: true, force: true })
    install()
    writeFileSync(mark, contents)
  })
}
