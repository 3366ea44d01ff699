// TPC-H query 6 from MinIO, with a delay added to each request and without.

import { deepStrictEqual } from 'node:assert'
import { createReadStream, statSync } from 'node:fs'
import { CreateBucketCommand, PutObjectCommand } from '@aws-sdk/client-s3'
import { Context, type S3Options } from 'dunnart'
import type { Options } from '../options.mjs'
import { s3Options, startMinio } from '../s3/minio.mjs'
import type delaying from '../s3/proxy.mjs'
import { callInChild } from '../support/child.mjs'
import { figure, publish, ratio, table } from '../support/report.mjs'
import { time } from '../support/timing.mjs'
import { tpchData } from '../tpch/data.mjs'
import { tableFile, tpchQueries } from '../tpch/queries.mjs'

const DELAY_MILLIS = 30
const OBJECT = { Bucket: 'tpch', Key: 'lineitem.parquet' }

/** It has a process of its own, so that it takes no turns of the engine's event loop. */
function proxy(target: string, millis: number, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const watch = { signal, onNews: (origin: unknown) => resolve(origin as string) }
    callInChild<typeof delaying>(new URL('../s3/proxy.mts', import.meta.url), { target, millis }, {}, watch).catch(
      reject,
    )
  })
}

export async function s3({ data, scale, threads, runs, out }: Options) {
  const file = tableFile(await tpchData(data, { scale }), 'lineitem')
  const { sql } = tpchQueries(scale).find(({ number }) => number === 6)!
  let expected: unknown
  async function measure(title: string, path: string, options?: S3Options) {
    await using context = new Context({ threads, s3: options })
    context.register('lineitem', context.readParquet(path))
    const rows = await context.sql(sql).toArray()
    deepStrictEqual(rows, (expected ??= rows))
    return { title, best: Math.min(...(await time(title, runs, () => context.sql(sql).toArray()))) }
  }

  const [minio, proxies] = [await startMinio(), new AbortController()]
  try {
    await minio.client.send(new CreateBucketCommand({ Bucket: OBJECT.Bucket }))
    const body = { Body: createReadStream(file), ContentLength: statSync(file).size }
    await minio.client.send(new PutObjectCommand({ ...OBJECT, ...body }))
    const url = `s3://${OBJECT.Bucket}/${OBJECT.Key}`
    const delayed = async (millis: number) => s3Options(await proxy(minio.endpoint, millis, proxies.signal))
    const results = [
      await measure('Local file', file),
      await measure('MinIO', url, s3Options(minio.endpoint)),
      await measure('MinIO by proxy', url, await delayed(0)),
      await measure(`MinIO by proxy, ${DELAY_MILLIS} ms added`, url, await delayed(DELAY_MILLIS)),
    ]
    const rows = results.map(({ title, best }) => [title, figure(best), ratio(best / results[2]!.best)])
    publish(out, `s3-sf${scale}`, [
      `## TPC-H query 6 from S3, at scale ${scale}`,
      `Milliseconds, the best of ${runs} runs. The server and the proxy share the machine with the engine.`,
      table(['Source', 'Time', 'Against no delay'], rows),
    ])
  } finally {
    proxies.abort()
    await minio.stop()
  }
}
