// The last steps of a write to S3, which are many requests and can fail at any of them.

import test from 'ava'

import { bucket } from './support/bucket.mjs'
import { queryError, runNode, tuples } from './support/fixtures.mjs'

const OLD = { 'p/k=1/part-00000.csv': 'v\n41\n', 'p/k=2/part-00001.csv': 'v\n42\n' }

async function replacing(t, meddle) {
  const s3 = Object.assign(await bucket(t, { ...OLD }), { meddle })
  const write = () =>
    s3.ctx
      .sql('select range as v, range as k from range(3)')
      .writeCsv('s3://b/p', { partitionBy: 'k', overwrite: true })
      .collect()
  const values = async () => (await tuples(s3.ctx.readCsv('s3://b/p').select('v').orderBy('v'))).flat()
  return { s3, write, values }
}

const isLastCompletion = ({ action, key }) => action === 'POST upload' && key.includes('k=2')

test('if a file cannot be completed, those that were are taken back', async (t) => {
  const { s3, write } = await replacing(t, (request) => (isLastCompletion(request) ? 403 : undefined))
  await t.throwsAsync(write, queryError('ACCESS_DENIED', /answered 403$/))
  t.deepEqual([s3.objects, s3.uploads.size], [OLD, 0])
})

test('if that fails too, the old files stay, and the error says what else does', async (t) => {
  const refuse = (request) => (isLastCompletion(request) || request.action === 'DELETE' ? 403 : undefined)
  const { write, values } = await replacing(t, refuse)
  await t.throwsAsync(write, queryError('ACCESS_DENIED', /some new files are left beside the old/))
  t.deepEqual(await values(), [0, 1, 41, 42])
})

test('old files that cannot be deleted are told of, and go with the next write', async (t) => {
  const { s3, write, values } = await replacing(t, ({ action }) => (action === 'DELETE' ? 403 : undefined))
  await t.throwsAsync(write, queryError('ACCESS_DENIED', /some old files are left beside the new/))
  t.deepEqual(await values(), [0, 1, 2, 41, 42])
  s3.meddle = undefined
  await write()
  t.deepEqual(await values(), [0, 1, 2])
})

test('a completion whose answer is lost is a success', async (t) => {
  const faults = ['lost']
  const { write, values } = await replacing(t, (request) => (isLastCompletion(request) ? faults.shift() : undefined))
  await write()
  t.deepEqual([faults, await values()], [[], [0, 1, 2]])
})

test('using S3 prints nothing, and leaves the environment as it was', async (t) => {
  const { s3 } = await bucket(t, { 'a.csv': 'v\n1\n' })
  const output = await runNode(`const before = Object.keys(process.env).length
    new (require('dunnart').Context)({ s3: ${JSON.stringify(s3)} }).readCsv('s3://b/a.csv').count()
      .then((count) => console.log('%s %s', String(count), String(Object.keys(process.env).length - before)))`)
  t.deepEqual({ ...output }, { stdout: '1 0\n', stderr: '' })
})

test('an endpoint in the environment gets the bucket in the path, as one in the options does', async (t) => {
  const { endpoint, ...s3 } = (await bucket(t, { 'a.csv': 'v\n1\n' })).s3
  for (const name of ['AWS_ENDPOINT_URL', 'AWS_ENDPOINT_URL_S3']) {
    // The SDK itself takes care of a numeric address.
    const { stdout } = await runNode(`process.env.${name} = '${endpoint.replace('127.0.0.1', 'localhost')}'
      new (require('dunnart').Context)({ s3: ${JSON.stringify(s3)} }).readCsv('s3://b/a.csv').toJson().then(console.log)`)
    t.is(stdout, '[{"v":1}]\n')
  }
})
