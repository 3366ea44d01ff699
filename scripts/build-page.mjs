// Bundles the viewer's page into dist/viewer/page/, with the licences of the libraries that went into it.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'

const [SOURCE, TARGET] = ['lib/viewer/page', 'dist/viewer/page']

const { metafile } = await build({
  entryPoints: ['page.tsx', 'page.css', 'index.html', 'icon.svg'].map((name) => join(SOURCE, name)),
  outdir: TARGET,
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  metafile: true,
  banner: Object.fromEntries(['js', 'css'].map((kind) => [kind, '/*! Holds the work of others: see licenses.txt */'])),
  logLevel: 'warning',
})

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
)
const notices = [...packages].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  return `${name} ${version}\n\n${readFileSync(join(folder, 'LICENSE'), 'utf8').trim()}\n`
})
writeFileSync(join(TARGET, 'licenses.txt'), notices.join('\n\n'))
