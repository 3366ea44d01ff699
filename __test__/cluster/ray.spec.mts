// services/cluster-ray.spec.mts runs this, where there is no network but loopback.

import { rayCluster } from 'dunnart/cluster'
import { startRay } from '../../benchmark/services/ray.mjs'
import { testCluster } from './common.mjs'

const { url, python, stop } = await startRay()
await testCluster({ connect: (options) => rayCluster(url, { python, ...options }), generations: 1, stop })
