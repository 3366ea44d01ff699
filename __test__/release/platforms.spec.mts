// What Linux x64 can check of the other platforms. Needs micromamba, and Debian's qemu-user and libc6-arm64-cross.

import { execFile } from 'node:child_process'
import { copyFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import test from 'ava'
import { CACHE } from '../../benchmark/support/cache.mjs'
import { condaEnvironment } from '../../benchmark/support/conda.mjs'
import { pythonEnvironment } from '../../benchmark/support/python.mjs'
import { scratchFolder } from '../oracle/settings.mjs'

const [MACOS, WINDOWS, ARM] = ['aarch64-apple-darwin', 'x86_64-pc-windows-msvc', 'aarch64-unknown-linux-gnu']
const LINUX = 'x86_64-unknown-linux-gnu'
const OLDEST_GLIBC = '2.17'
const BUILDS = join(CACHE, 'cross')

type Variables = Record<string, string>

const run = (program: string, args: string[], env: Variables = {}) =>
  promisify(execFile)(program, args, { env: { ...process.env, ...env }, maxBuffer: Infinity })

/** A compiler takes only the standard libraries of its own version, so it has to come from where they do. */
const RUST = ['rust=1.96.0', 'rust-src=1.96.0', `rust-std-${MACOS}`, `rust-std-${WINDOWS}`]

/** For Arm, the standard library is built from source. Allowing that changes how build scripts compile too. */
const OWN_STD = { RUSTC_BOOTSTRAP: '1', CARGO_TARGET_DIR: join(BUILDS, 'arm') }

/** Unoptimized, and with zig at hand to compile C and to link. */
function cargo([program, ...args]: string[], env: Variables = {}) {
  return run(program!, [...args, '--release', '--locked'], {
    PATH: [pythonEnvironment('cargo-zigbuild'), condaEnvironment('rust-1.96', RUST), process.env.PATH].join(delimiter),
    CARGO_TARGET_DIR: BUILDS,
    CARGO_PROFILE_RELEASE_OPT_LEVEL: '0',
    CARGO_PROFILE_RELEASE_INCREMENTAL: 'false',
    ...env,
  })
}

test('the release workflow passes actionlint', async (t) => {
  const tools = condaEnvironment('actionlint-1.7', ['actionlint=1.7', 'shellcheck'])
  await t.notThrowsAsync(run(join(tools, 'actionlint'), ['-shellcheck', join(tools, 'shellcheck')]))
})

test('the kernels pass their tests on arm64', async (t) => {
  const command = ['cargo-zigbuild', 'test', '-p', 'dunnart-kernels', '--target', ARM, '-Zbuild-std']
  const { stdout } = await cargo(command, {
    ...OWN_STD,
    // So that the plain loops are vectorized, as they are when shipped.
    CARGO_PROFILE_RELEASE_OPT_LEVEL: '2',
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER: 'qemu-aarch64 -L /usr/aarch64-linux-gnu',
  })
  t.log(stdout.trim().split('\n').at(-1))
  t.regex(stdout, /^test result: ok\. [1-9]\d* passed/m)
})

test('the addon links for arm64 with musl', async (t) => {
  const target = 'aarch64-unknown-linux-musl'
  await cargo(['cargo', 'zigbuild', '-p', 'dunnart-node', '--target', target, '-Zbuild-std'], {
    ...OWN_STD,
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_RUSTFLAGS: '-C target-feature=-crt-static',
  })
  const addon = join(OWN_STD.CARGO_TARGET_DIR, target, 'release/libdunnart_node.so')
  const { stdout: headers } = await run('readelf', ['--dynamic', '--relocs', '--wide', addon])
  t.deepEqual(headers.match(/(?<=Shared library: )\S+/g), ['[libc.so]'])
  // musl refuses to load a library whose thread-locals need room set aside when the process starts.
  t.false(headers.includes('TLS_TPREL'))
})

test('the addon type-checks for macOS on arm64, with no warning', async (t) => {
  const { stderr } = await cargo(['cargo-zigbuild', 'check', '-p', 'dunnart-node', '--target', MACOS])
  t.notRegex(stderr, /^warning/m)
})

test('the addon type-checks for Windows, with no warning', async (t) => {
  // Nothing is linked, so the dependencies' C may as well compile against MinGW's headers, which zig has.
  const { stderr } = await cargo(['cargo', 'check', '-p', 'dunnart-node', '--target', WINDOWS], {
    TARGET_CC: 'cargo-zigbuild zig cc -- -target x86_64-windows-gnu',
    TARGET_AR: 'python-zig lib',
  })
  t.notRegex(stderr, /^warning/m)
})

test(`the addon, linked by zig, runs on glibc ${OLDEST_GLIBC}`, async (t) => {
  await cargo(['cargo', 'zigbuild', '-p', 'dunnart-node', '--target', `${LINUX}.${OLDEST_GLIBC}`])
  const addon = join(scratchFolder(), 'dunnart.node')
  copyFileSync(join(BUILDS, LINUX, 'release/libdunnart_node.so'), addon)

  const { stdout: headers } = await run('readelf', ['--dynamic', '--version-info', addon])
  const versions = headers.match(/(?<=GLIBC_)[\d.]+/g)!.sort(new Intl.Collator('en', { numeric: true }).compare)
  t.is(versions.at(-1), OLDEST_GLIBC)
  // The pool's threads outlive a Worker that loaded the addon.
  t.regex(headers, /NODELETE/)

  // Node's own builds need a later glibc, but conda-forge's do not.
  const bin = condaEnvironment(`node-20-glibc-${OLDEST_GLIBC}`, ['nodejs=20', `sysroot_linux-64=${OLDEST_GLIBC}`])
  const glibc = join(bin, '../x86_64-conda-linux-gnu/sysroot/lib64')
  const node = async (...args: string[]) => {
    const command = ['--library-path', glibc, join(bin, 'node'), ...args]
    return (await run(join(glibc, 'ld-linux-x86-64.so.2'), command, { NAPI_RS_NATIVE_LIBRARY_PATH: addon })).stdout
  }
  t.is(await node('-p', 'process.report.getReport().header.glibcVersionRuntime'), `${OLDEST_GLIBC}\n`)
  t.regex(await node('dist/cli/dunnart.js', 'tpch', '--scale', '0.01'), /^Query 1 +4 rows[^]*^Total/m)
  t.regex(await node('__test__/release/smoke.mjs'), /^# pass [1-9]/m)
})
