// A Ray of our own, with two cores. It looks for cloud metadata and reports its use unless told not to in several ways,
// so it also runs only where there is no network but loopback, and so must its clients.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { pythonEnvironment } from '../support/python.mjs'
import { launch, type Server, serverFolder } from './server.mjs'

/** Runs a program in a network namespace of its own, and gives its status and output. It can install nothing there. */
export async function withLoopbackOnly(command: string[], env: Record<string, string> = {}) {
  pythonEnvironment('distributed')
  const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user']
  const script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"'
  const options = { env: { ...process.env, ...env } }
  const child = spawn('unshare', ['--net', ...asRoot, 'sh', '-c', script, 'sh', ...command], options)
  const [[status], output, errors] = await Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)])
  return { status, output, errors }
}

/** It changes the environment of this process, as the driver needs the same settings. */
export async function startRay(): Promise<Server & { python: string }> {
  if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Start Ray through withLoopbackOnly().')
  const [bin, folder] = [pythonEnvironment('distributed'), serverFolder('ray')]
  writeFileSync(join(folder, 'ray_bootstrap_config.yaml'), '{}\n')
  Object.assign(process.env, {
    HOME: folder,
    RAY_USAGE_STATS_ENABLED: '0',
    RAY_USAGE_STATS_REPORT_URL: 'off',
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: '0',
    RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S: '0',
    AWS_EC2_METADATA_DISABLED: 'true',
    PYTHONUNBUFFERED: '1',
  })
  const args = ['start', '--head', '--block', '--node-ip-address=127.0.0.1', '--port=6380', '--num-cpus=2']
  args.push('--object-store-memory=200000000', '--include-dashboard=false', '--disable-usage-stats')
  args.push(`--temp-dir=${join(folder, 'ray')}`)
  const options = { folder, ready: /Ray runtime started/, stopSignal: 'SIGTERM', stopsTheRest: true } as const
  return { url: '127.0.0.1:6380', python: join(bin, 'python'), stop: await launch(join(bin, 'ray'), args, options) }
}
