// Bundles the command into one file, which starts a sixth sooner than its ninety modules do.

import { resolve } from 'node:path'
import { build } from 'esbuild'

await build({
  entryPoints: ['lib/cli/main.ts'],
  outfile: 'dist/cli/dunnart.js',
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
  external: [resolve('index.js'), resolve('package.json'), '*.mjs'],
  // `import()` would first have to start Node's loader of ES modules.
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
})
