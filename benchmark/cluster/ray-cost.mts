// Prints the fixed cost of Ray, over as many runs as its argument says. It needs a network of only loopback.

import { rayCluster } from 'dunnart/cluster'
import { startRay } from '../services/ray.mjs'
import { fixedCost } from './fixed-cost.mjs'

const { url, python, stop } = await startRay()
const cost = fixedCost((options) => rayCluster(url, { python, ...options }), Number(process.argv[2]))
console.log(JSON.stringify(await cost.finally(stop)))
