import test from 'ava'
import { minioProgram } from '../../benchmark/s3/minio.mjs'
import { withLoopbackOnly } from '../../benchmark/services/ray.mjs'

test('the tests of every cluster pass on Ray', async (t) => {
  minioProgram()
  const ava = [process.execPath, 'node_modules/.bin/ava', '__test__/cluster/ray.spec.mts']
  const { status, output, errors } = await withLoopbackOnly(ava, { SUITE: 'cluster' })
  t.log(output, errors)
  t.is(status, 0)
})
