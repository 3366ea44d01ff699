import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'

import test from 'ava'

/** The folders and files of lib/. Each may load only those before it, though it may name the types of any. */
const LAYERS =
  `types binary native error check arguments quote pacer vigil failure run-options options result storage input
  host expr files stream context index engines pipeline live viewer profile cluster cli`.split(/\s+/)

const IMPORT = /^(?:import|export) (?!type )(?:[^'=]* from )?'(\.[^']*)'/gm

const layerOf = (path) => LAYERS.indexOf(path.split(sep)[0].split('.')[0])

test('the parts of lib depend one way', (t) => {
  const faults = readdirSync('lib', { recursive: true })
    .filter((file) => /\.m?tsx?$/.test(file))
    .flatMap((file) => {
      if (layerOf(file) < 0) return `${file} is in no layer`
      const imports = readFileSync(join('lib', file), 'utf8').matchAll(IMPORT)
      const loaded = Array.from(imports, ([, path]) => join(dirname(file), path))
      return loaded.filter((path) => layerOf(path) > layerOf(file)).map((path) => `${file} loads ${path}`)
    })
  t.deepEqual(faults, [])
})
