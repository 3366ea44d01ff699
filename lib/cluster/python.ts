// Ray and Dask, through driver.py: one process for the life of the runner, which holds the connection.

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { EventEmitter, on, once } from 'node:events'
import type { Socket } from 'node:net'

import { checkText } from '../check.js'
import { QueryError } from '../error.js'
import { pack, type Part, partsOf, unpack } from './frames.js'
import { DRIVER } from './protocol.js'
import type { Runner, TaskSet } from './runner.js'

const PACKAGES = { Ray: 'ray', Dask: 'distributed' }
/** The status with which driver.py ends if it lacks that. */
const NO_LIBRARY = 86
const LAST_WORDS = 2000
const CLOSING_MILLIS = 10_000

export type PythonCluster = keyof typeof PACKAGES

/** An address may hold a password, which Python's errors may quote. */
const withoutSecrets = (text: string) => text.replaceAll(/(?<=:\/\/)[^\s/]*@|\?\S*=\S*/g, '')

class Driver {
  /** By the id of a run, its messages. */
  readonly messages = new EventEmitter().setMaxListeners(0)
  readonly ended: Promise<void>
  isOver = false
  readonly #process: ChildProcessWithoutNullStreams
  #users = 0

  constructor(name: PythonCluster, python: string, address: string) {
    const child = (this.#process = spawn(python, [DRIVER]))
    let said = ''
    child.stdin.on('error', () => {})
    child.stderr.setEncoding('utf8').on('data', (text) => (said = (said + text).slice(-2 * LAST_WORDS)))
    const relay = async () => {
      for await (const message of partsOf(child.stdout)) {
        const [id, ...rest] = unpack(message)
        this.messages.emit(String(id), ...rest)
      }
    }
    const hint = `\`pip install ${PACKAGES[name]}\` in the cluster's version, or set the option \`python\``
    const ofExit = ([status]: unknown[]) => {
      if (status === NO_LIBRARY)
        return new QueryError('UNSUPPORTED', `${python} has no ${name}`, { hint: `run ${hint}` })
      const cause = new Error(withoutSecrets(said).slice(-LAST_WORDS).trim())
      return new QueryError('IO', `the connection to ${name} ended: ${cause.message.split('\n').at(-1)}`, { cause })
    }
    const ofSpawn = (cause: unknown) =>
      new QueryError('UNSUPPORTED', `${python} cannot be run`, { hint: `install Python 3 and run ${hint}`, cause })
    relay().catch(() => child.kill())
    const ending = once(child, 'close').then(ofExit, ofSpawn)
    this.ended = ending.then((error) => {
      this.isOver = true
      if (this.messages.listenerCount('error') > 0) this.messages.emit('error', error)
    })
    this.send([name, address])
  }

  send(parts: Part[]): void {
    this.#process.stdin.write(pack([pack(parts)]))
  }

  /** It keeps this process alive only while it has users. */
  use(change: 1 | -1): void {
    const { stdin, stdout, stderr } = this.#process
    this.#users += change
    for (const handle of [this.#process, stdin, stdout, stderr] as Socket[]) handle[this.#users > 0 ? 'ref' : 'unref']()
  }

  async close(): Promise<void> {
    this.use(1)
    this.#process.stdin.end()
    const timer = setTimeout(() => this.#process.kill('SIGKILL'), CLOSING_MILLIS)
    await this.ended
    clearTimeout(timer)
  }
}

export class PythonRunner implements Runner {
  readonly #address: string
  readonly #python: string
  #driver?: Driver
  #runs = 0

  constructor(
    readonly name: PythonCluster,
    address: string,
    python = 'python3',
  ) {
    if (typeof address !== 'string' || address === '')
      throw new QueryError('INVALID_ARGUMENT', `the address of ${name} must be a string, and not empty`)
    this.#address = address
    this.#python = checkText('python', python)
  }

  async *run({ common, own, command, threads }: TaskSet, signal: AbortSignal): AsyncGenerator<[number, Uint8Array]> {
    if (this.#driver?.isOver !== false) this.#driver = new Driver(this.name, this.#python, this.#address)
    const [driver, id] = [this.#driver, String(this.#runs++)]
    const messages = on(driver.messages, id, { signal }) as AsyncIterable<[Buffer, Buffer]>
    driver.use(1)
    try {
      driver.send([id, JSON.stringify({ command, threads }), common, ...own])
      let left = own.length
      for await (const [part, reply] of messages) {
        if (part.length === 0) throw new QueryError('IO', `${this.name}: ${withoutSecrets(String(reply))}`)
        yield [Number(String(part)), reply]
        if (--left === 0) return
      }
    } finally {
      driver.send([id])
      driver.use(-1)
    }
  }

  async close(): Promise<void> {
    await this.#driver?.close()
  }
}
