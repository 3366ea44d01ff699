// The pages that have `ts service` examples, with the addresses in them turned into those of real servers.

import { CreateBucketCommand } from '@aws-sdk/client-s3'
import test from 'ava'
import { startKafka } from '../../benchmark/kafka/broker.mjs'
import { CREDENTIALS, startMinio } from '../../benchmark/s3/minio.mjs'
import { useSpark } from '../../benchmark/services/spark.mjs'
import { codeOf, PAGES } from '../docs/pages.mjs'
import { Project } from '../docs/project.mjs'

/** By the address that examples use. Each starts a server with what they expect in it. */
const SERVERS = {
  'sc://localhost:15002': useSpark,
  async 'http://localhost:9000'() {
    const { endpoint, client, stop } = await startMinio()
    await client.send(new CreateBucketCommand({ Bucket: 'shop' }))
    return { url: endpoint, stop }
  },
  async 'localhost:9092'() {
    const { config, createTopic, produce, stop } = await startKafka()
    await createTopic('trades', 1)
    const messages = [{ topic: 'trades', value: Buffer.from('{"sym":"OAK","last":{"price":9.5}}') }]
    await produce((producer) => producer.send({ messages }))
    return { url: config.bootstrapBrokers[0]!, stop }
  },
}

const AWS = {
  AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
  AWS_REGION: 'us-east-1',
}

for (const page of PAGES.filter((page) => codeOf(page, 'ts service').length > 0)) {
  test.serial(`the examples of ${page.path} run`, async (t) => {
    let examples = codeOf(page, 'ts', 'ts service')
    for (const [address, start] of Object.entries(SERVERS)) {
      if (!examples.some((example) => example.includes(address))) continue
      const { url, stop } = await start()
      t.teardown(stop)
      examples = examples.map((example) => example.replaceAll(address, url))
    }
    const running = new Project(AWS).run(examples)
    await t.notThrowsAsync(running)
    for (const output of codeOf(page, 'text output service')) t.true((await running).includes(output), await running)
  })
}
