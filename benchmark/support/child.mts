// Calls a function in a process of its own: for a clean heap, or for settings that are read once at start.

import { fork } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export interface Watch {
  /** Kills the process. */
  signal?: AbortSignal
  /** Takes what the function passes to `tellParent` on its way. */
  onNews?(news: unknown): void
}

export const tellParent = (news: unknown) => new Promise((sent) => process.send!({ news }, sent))

/** Calls the default export of `module` with `input`. Both it and the result must survive a structured clone. */
export function callInChild<F extends (input: never) => Promise<unknown>>(
  module: URL,
  input: Parameters<F>[0],
  env: Record<string, string> = {},
  { signal, onNews }: Watch = {},
): Promise<Awaited<ReturnType<F>>> {
  const child = fork(fileURLToPath(new URL('child-main.mts', import.meta.url)), [module.href], {
    env: { ...process.env, ...env },
    execArgv: ['--import', import.meta.resolve('tsx')],
    killSignal: 'SIGKILL',
    ...(signal && { signal }),
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  })
  child.send({ input })
  return new Promise((resolve, reject) => {
    let reply: { result: Awaited<ReturnType<F>> } | undefined
    child.on('message', (message: object) =>
      'news' in message ? onNews?.(message.news) : (reply = message as typeof reply),
    )
    child.on('error', reject)
    // Waiting for the end of the process means that its memory is free before the next one starts.
    child.on('close', (code, cause) =>
      reply && code === 0 ? resolve(reply.result) : reject(new Error(`${module.pathname} ended with ${cause ?? code}`)),
    )
  })
}
