// The tests that every real cluster has to pass. Its files are on MinIO.

import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer, request as forward } from 'node:http'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { inspect } from 'node:util'
import { CreateBucketCommand } from '@aws-sdk/client-s3'
import test from 'ava'
import { Context } from 'dunnart'
import type { Cluster, ClusterOptions } from 'dunnart/cluster'
import { profile } from 'dunnart/profile'
import { CREDENTIALS, s3Options, startMinio } from '../../benchmark/s3/minio.mjs'
import { listen } from '../../benchmark/support/loopback.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { queryError } from '../support/fixtures.mjs'
import { assertAsHere, assertSameProfile, assertSameProfiles, SALES, SHOPS } from './compare.mjs'

interface Subject {
  connect(options: ClusterOptions): Cluster
  /** How many generations above a task's Node the cluster's worker is. */
  generations: number
  stop(): Promise<void>
}

export const SALES_URL = 's3://shop/sales'

/** The state and the parent of a process, or nothing once it has gone. */
function statusOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ')
  } catch {
    return []
  }
}

const isRunning = (pid: number) => !['Z', undefined].includes(statusOf(pid)[0])

/** Passes requests on to `endpoint`, but holds the parts of uploads until it is opened. */
async function gateTo(endpoint: string) {
  let [arrive, open] = [() => {}, () => {}]
  const [reached, opened] = [new Promise<void>((it) => (arrive = it)), new Promise<void>((it) => (open = it))]
  const server = createServer(async (request, response) => {
    const { url, method, headers } = request
    if (url!.includes('partNumber')) {
      arrive()
      await opened
    }
    const onward = forward(endpoint + url, { method, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {}),
    )
    pipeline(
      request,
      onward.on('error', () => response.destroy()),
      () => {},
    )
  })
  return { ...(await listen(server)), reached, open }
}

export async function testCluster({ connect, generations, stop }: Subject) {
  const [minio, folder] = [await startMinio(), scratchFolder()]
  const s3 = s3Options(minio.endpoint)
  const [ctx, engine] = [new Context({ s3 }), connect({ s3 })]
  await minio.client.send(new CreateBucketCommand({ Bucket: 'shop' }))
  await ctx.sql(SALES).writeParquet(SALES_URL, { outputLineLimit: 3000, rowGroupSize: 500 })
  await ctx.sql(SHOPS).writeParquet("s3://shop/it's $(a) `shop`.parquet")
  const sales = ctx.readParquet(SALES_URL)
  test.after.always(() => engine.close().then(stop).then(minio.stop))

  /** Starts a write, and waits until a task is in the middle of it. `nodes` gives the ids of the tasks' processes. */
  async function heldWrite(url: string, signal?: AbortSignal) {
    const node = join(mkdtempSync(join(folder, 'node-')), 'node')
    writeFileSync(node, `#!/bin/sh\necho $$ >> "$0.ids"\nexec '${process.execPath}' "$@"\n`, { mode: 0o755 })
    const gate = await gateTo(minio.endpoint)
    const held = connect({ node, s3: s3Options(gate.origin) })
    const writing = sales.writeParquet(url, { engine: held, signal }).collect()
    await Promise.race([gate.reached, writing])
    const nodes = () => readFileSync(`${node}.ids`, 'utf8').trim().split('\n').map(Number)
    return { writing, nodes, open: gate.open, close: () => held.close().then(gate.close) }
  }

  test.serial('queries give what they give here', async (t) => {
    const shops = ctx.readParquet("s3://shop/it's $(a) `shop`.parquet")
    const joined = ctx.sql`select town, tag, count(*), avg(price), median(score), first(id order by id)
      from ${sales} join ${shops} using (shop), unnest(tags) t(tag) group by all`
    await assertAsHere(t, joined, engine)
    await assertAsHere(t, ctx.sql`from ${sales} order by shop desc limit 700`, engine, { orderBy: true })
    const inMemory = await sales.compute()
    await assertAsHere(t, inMemory.filterSql('shop > 2'), engine, { orderBy: true })
  })

  test.serial('profiles are those made here, whole and by key', async (t) => {
    assertSameProfile(t, await profile(SALES_URL, { engine }), await profile(sales))
    const partition = { by: ['kind', 'shop'] }
    const expected = await profile(sales, { partition })
    assertSameProfiles(t, await profile(SALES_URL, { engine, partition }), expected)
    const savePath = await profile(await sales.collect(), { engine, partition, savePath: 's3://shop/profiles' })
    assertSameProfiles(t, await ctx.readParquet(savePath).collect(), expected)
  })

  test.serial('the end of a worker in mid-run changes no row and doubles no file', async (t) => {
    const { writing, nodes, open, close } = await heldWrite('s3://shop/copy')
    t.teardown(close)
    let worker = nodes()[0]!
    for (let step = 0; step < generations; step++) worker = Number(statusOf(worker)[1])
    process.kill(worker, 'SIGKILL')
    while (isRunning(nodes()[0]!)) await sleep(50)
    open()
    t.is((await writing).numRows, 4)
    t.is(await ctx.readFiles('s3://shop/copy/*').count(), 4)
    t.deepEqual(await ctx.readParquet('s3://shop/copy').toArray(), await sales.toArray())
  })

  test.serial('an abort ends the tasks, and writes nothing', async (t) => {
    const controller = new AbortController()
    const { writing, nodes, close } = await heldWrite('s3://shop/aborted', controller.signal)
    t.teardown(close)
    controller.abort(new Error('enough'))
    await t.throwsAsync(writing, { message: 'enough' })
    while (nodes().some(isRunning)) await sleep(50)
    // The gate is still shut, so a task that was left would hold a worker for good.
    t.is(await sales.count({ engine }), 6000)
    await t.throwsAsync(ctx.readFiles('s3://shop/aborted/*').count(), queryError('FILE_NOT_FOUND'))
  })

  test.serial('failures of workers say what is wrong, and show no credentials', async (t) => {
    const partition = { by: 'shop' }
    const failing = sales.filterSql("case when id = 7 then error('seven') else true end")
    await t.throwsAsync(failing.count({ engine }), { message: /seven/ })
    const credentials = { ...CREDENTIALS, secretAccessKey: 'not-the-secret' }
    const faults: [ClusterOptions, string, RegExp][] = [
      [{ node: join(folder, 'none') }, 'UNSUPPORTED', /has no Node.*install Node 20/s],
      [{ package: folder }, 'UNSUPPORTED', /cannot load the package.*npm install --global dunnart@/s],
      [{ s3: { ...s3, credentials } }, 'ACCESS_DENIED', /check the credentials/],
    ]
    for (const [options, code, says] of faults) {
      await using faulty = connect({ fragments: 1, ...options })
      const error = await t.throwsAsync(profile(sales, { engine: faulty, partition }), queryError(code))
      t.regex(inspect(error), says)
      t.notRegex(inspect(error, { depth: 9 }), /the-secret|dunnart-secret/)
    }
  })

  return { ctx, engine, sales, folder }
}
