// Bundles each command into one file, which starts a fifth sooner than its many modules do.

import { readdirSync } from 'node:fs'
import { parse, resolve } from 'node:path'
import { build } from 'esbuild'

const options = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
  external: [resolve('index.js'), resolve('package.json'), '*.mjs'],
  // `import()` would first have to start Node's loader of ES modules.
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
}

await build({ ...options, entryPoints: ['lib/cli/main.ts'], outfile: 'dist/cli/dunnart.js' })
for (const { name } of readdirSync('lib/cli/commands').map(parse)) {
  const contents = `export { start } from './start.js'; export { command } from './commands/${name}.js'`
  await build({ ...options, stdin: { contents, resolveDir: 'lib/cli' }, outfile: `dist/cli/dunnart-${name}.js` })
}
