# Builds every platform's binary, and leaves the tarballs as an artifact. Publishing them is a step of its own.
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
      CARGO_PROFILE_RELEASE_STRIP: symbols
      # A library that Node loads must share its musl.
      RUSTFLAGS: ${{ endsWith(matrix.target, 'musl') && '-C target-feature=-crt-static' || '' }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup target add "$TARGET"
      - if: matrix.zig
        # Zig links against an old glibc, whatever the runner has.
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          . "$RUNNER_TEMP/zig/bin/activate"
          pip install cargo-zigbuild
          cargo zigbuild --release -p dunnart-node --target ${{ matrix.zig }}
      - if: ${{ !matrix.zig }}
        run: cargo build --release -p dunnart-node --target "$TARGET"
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
      - run: rustup update stable && npm run setup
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
