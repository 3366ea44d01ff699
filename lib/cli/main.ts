#!/usr/bin/env node
// The command `dunnart`. It loads no more than the one command that is asked for, as a short run is mostly its start.

import Module from 'node:module'
import { join } from 'node:path'

const NAMED_COMMANDS = ['profile', 'schema', 'tpch', 'view']

// Since Node 22. The cache lies beside the code, so nobody can change it who could not change that.
const { enableCompileCache } = Module as { enableCompileCache?(folder: string): void }
enableCompileCache?.(join(__dirname, '.cache'))

const args = process.argv.slice(2)
const name = NAMED_COMMANDS.includes(args[0] ?? '') ? args.shift() : 'query'
// scripts/build-command.mjs makes these.
const { start, command } = require(join(__dirname, `dunnart-${name}.js`))
start(command, args)
