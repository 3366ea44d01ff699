# Builds every platform's binary, packs the tarballs and tries them on each. Publishing them is a step of its own.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, host: ubuntu-24.04, zig: x86_64-unknown-linux-gnu.2.17 }
          - { target: aarch64-unknown-linux-gnu, host: ubuntu-24.04, zig: aarch64-unknown-linux-gnu.2.17 }
          - { target: x86_64-unknown-linux-musl, host: ubuntu-24.04, zig: x86_64-unknown-linux-musl }
          - { target: aarch64-unknown-linux-musl, host: ubuntu-24.04, zig: aarch64-unknown-linux-musl }
          - { target: aarch64-apple-darwin, host: macos-15 }
          - { target: x86_64-apple-darwin, host: macos-15 }
          - { target: x86_64-pc-windows-msvc, host: windows-2025 }
    runs-on: ${{ matrix.host }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      CARGO_PROFILE_RELEASE_INCREMENTAL: 'false'
      CARGO_PROFILE_RELEASE_CODEGEN_UNITS: '1'
      # Fat LTO holds the whole program in memory at once, and the macOS runners have little.
      CARGO_PROFILE_RELEASE_LTO: thin
      CARGO_PROFILE_RELEASE_STRIP: symbols
      # A library that Node loads must share its musl.
      CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS: -C target-feature=-crt-static
      CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_RUSTFLAGS: -C target-feature=-crt-static
      # Or Windows would need the Visual C++ runtime installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      MACOSX_DEPLOYMENT_TARGET: '11.0'
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup target add "$TARGET"
      - if: matrix.zig
        # Zig links against an old glibc, whatever the runner has.
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          . "$RUNNER_TEMP/zig/bin/activate"
          pip install cargo-zigbuild==0.24.0 ziglang==0.17.0
          cargo zigbuild --release --locked -p dunnart-node --target ${{ matrix.zig }}
      - if: ${{ !matrix.zig }}
        run: cargo build --release --locked -p dunnart-node --target "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/*dunnart_node.so
            target/${{ matrix.target }}/release/*dunnart_node.dylib
            target/${{ matrix.target }}/release/dunnart_node.dll
          if-no-files-found: error

  package:
    needs: binary
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: npm ci --ignore-scripts && npm run build:ts && npm run build:page
      - uses: actions/download-artifact@v5
        with:
          path: binaries
      - name: Name each binary for its platform
        shell: node {0}
        run: |
          const { copyFileSync, readdirSync } = require('node:fs')
          const { parseTriple } = require(`${process.cwd()}/node_modules/@napi-rs/cli`)
          for (const target of readdirSync('binaries')) {
            const [library] = readdirSync(`binaries/${target}`)
            copyFileSync(`binaries/${target}/${library}`, `dunnart.${parseTriple(target).platformArchABI}.node`)
          }
      - run: node scripts/package.mjs tarballs
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: tarballs

  smoke:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, host: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, host: ubuntu-24.04-arm }
          - { platform: linux-x64-musl, host: ubuntu-24.04, image: 'node:20-alpine' }
          - { platform: linux-arm64-musl, host: ubuntu-24.04-arm, image: 'node:20-alpine' }
          - { platform: darwin-arm64, host: macos-15 }
          - { platform: darwin-x64, host: macos-15-intel }
          - { platform: win32-x64-msvc, host: windows-2025 }
    runs-on: ${{ matrix.host }}
    defaults:
      run:
        shell: bash
        working-directory: project
    env:
      SCRIPT: |
        echo '{ "private": true }' > package.json
        npm install --ignore-scripts ./dunnart-[0-9]*.tgz ./dunnart-${{ matrix.platform }}-[0-9]*.tgz
        test "$(find node_modules/dunnart* -type f -exec cat {} + | wc -c)" -lt 60000000
        npx --no dunnart tpch --scale 0.01
        node smoke.mjs
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/download-artifact@v5
        with:
          name: tarballs
          path: project
      - run: cp ../__test__/release/smoke.mjs .
      - if: ${{ !matrix.image }}
        run: bash -exc "$SCRIPT"
      - if: matrix.image
        run: docker run --rm --volume "$PWD:/project" --workdir /project ${{ matrix.image }} sh -exc "$SCRIPT"
