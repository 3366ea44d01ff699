// Packs `dunnart`, and a package for each binary that has been built: `node scripts/package.mjs DIR`.

import { execFileSync, execSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

import { parseTriple } from '@napi-rs/cli'

if (process.argv.length !== 3) throw new Error('say where the tarballs go: npm run package -- DIR')
const destination = resolve(process.env.INIT_CWD ?? '.', process.argv[2])
const root = fileURLToPath(new URL('..', import.meta.url))
const manifestIn = (folder) => JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'))

function pack(manifest, prepare = () => {}) {
  const stage = mkdtempSync(join(tmpdir(), 'dunnart-package-'))
  try {
    const files = [...manifest.files.filter((file) => !file.startsWith('!')), 'LICENSE']
    for (const file of files) cpSync(join(root, file), join(stage, file), { recursive: true })
    writeFileSync(join(stage, 'package.json'), JSON.stringify(manifest, null, 2))
    prepare(stage)
    // On Windows only a shell can start npm, so the path goes where it needs no quotes.
    const env = { ...process.env, npm_config_pack_destination: destination }
    console.log(join(destination, execSync('npm pack --silent', { cwd: stage, env, encoding: 'utf8' }).trim()))
  } finally {
    rmSync(stage, { recursive: true })
  }
}

mkdirSync(destination, { recursive: true })
const main = manifestIn('.')
for (const key of ['scripts', 'devDependencies', 'prettier', 'napi']) delete main[key]
const platforms = readdirSync(join(root, 'npm')).map((name) => ({
  ...manifestIn(`npm/${name}`),
  version: main.version,
}))

pack({
  ...main,
  // Only an install from git, which builds its own binary, has one in this package.
  files: [...main.files.filter((file) => file !== '*.node'), 'README.md'],
  optionalDependencies: Object.fromEntries(platforms.map(({ name, version }) => [name, version])),
})

// The everyday build keeps its symbols, for profiles. A release's other binaries come without, as do those of Windows.
const own = parseTriple(execFileSync('rustc', ['--print', 'host-tuple'], { encoding: 'utf8' }).trim()).platformArchABI
for (const platform of platforms.filter(({ main: binary }) => existsSync(join(root, binary)))) {
  const hasSymbols = platform.name.endsWith(own) && process.platform !== 'win32'
  pack(platform, (stage) => hasSymbols && execFileSync('strip', ['-x', join(stage, platform.main)]))
}
