// A MinIO server of our own, on loopback. It is installed in the cache, and its data goes when it stops.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { S3Client } from '@aws-sdk/client-s3'
import { condaEnvironment } from '../support/conda.mjs'
import { listen } from '../support/loopback.mjs'

const VERSION = '2025.01.20.14.49.07'
const START_MILLIS = 120_000

export const CREDENTIALS = { accessKeyId: 'dunnart-key-id', secretAccessKey: 'dunnart-secret' }

/** They leave nothing for the SDK to look up. */
export const s3Options = (endpoint: string) => ({
  endpoint,
  region: 'us-east-1',
  credentials: { ...CREDENTIALS },
  forcePathStyle: true,
})

/** Installs it, if need be. */
export function minioProgram(): string {
  return join(condaEnvironment(`minio-server-${VERSION}`, [`minio-server=${VERSION}`]), 'minio')
}

export async function startMinio() {
  process.env.AWS_EC2_METADATA_DISABLED = 'true'
  const path = minioProgram()
  const { origin: endpoint, close } = await listen(createServer())
  await close()
  const folder = mkdtempSync(join(tmpdir(), 'dunnart-minio-'))
  const args = [
    'server',
    join(folder, 'data'),
    '--address',
    new URL(endpoint).host,
    '--certs-dir',
    join(folder, 'certs'),
  ]
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    MINIO_ROOT_USER: CREDENTIALS.accessKeyId,
    MINIO_ROOT_PASSWORD: CREDENTIALS.secretAccessKey,
    MINIO_UPDATE: 'off',
    MINIO_CALLHOME_ENABLE: 'off',
    MINIO_BROWSER: 'off',
  }
  const server = spawn(path, args, { env, stdio: 'ignore' })
  const exited = once(server, 'exit')
  process.on('exit', () => server.kill('SIGKILL'))
  const client = new S3Client({ ...s3Options(endpoint), requestChecksumCalculation: 'WHEN_REQUIRED' })
  async function stop() {
    client.destroy()
    server.kill('SIGKILL')
    await exited
    rmSync(folder, { recursive: true, force: true })
  }
  const isReady = async () => (await fetch(`${endpoint}/minio/health/cluster`).catch(() => undefined))?.ok
  for (const deadline = Date.now() + START_MILLIS; !(await isReady()); await sleep(100)) {
    if (server.exitCode === null && Date.now() < deadline) continue
    await stop()
    throw new Error('MinIO did not start.')
  }
  return { endpoint, client, stop }
}
