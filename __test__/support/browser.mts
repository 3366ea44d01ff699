// Chromium for the tests of pages. It is the one that CHROMIUM names, or the one on PATH, or else Debian's is installed.

import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
/** Nothing but the page may reach for the network, and no name but this machine's resolves. */
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
]

function onPath(names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter)
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync)
}

function install(): string {
  if (process.getuid?.() !== 0 || !onPath(['apt-get'])) {
    throw new Error('These tests need Chromium. Install it, or give its path in CHROMIUM.')
  }
  console.error('Installing Chromium with apt-get')
  // Test files run side by side, and each may get here.
  const apt = (...args: string[]) =>
    execFileSync('flock', ['/var/lock/dunnart-chromium', 'apt-get', '-qq', ...args], {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
      stdio: ['ignore', 'ignore', 'inherit'],
    })
  apt('update')
  apt('install', '--yes', '--no-install-recommends', 'chromium', 'fonts-liberation')
  return onPath(NAMES)!
}

export function startBrowser(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM || (onPath(NAMES) ?? install())
  return chromium.launch({ executablePath, args: FLAGS, ignoreDefaultArgs: ['--hide-scrollbars'] })
}

/** Opens `url` in a window of its own. `problems` gathers errors, and any request to elsewhere, which is refused. */
export async function openPage(browser: Browser, url: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 }, locale: 'en-US', ...options })
  const problems: string[] = []
  page.on('pageerror', (error) => problems.push(String(error)))
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()))
  const { protocol, host } = new URL(url)
  await page.route(
    (asked) => asked.protocol !== protocol || asked.host !== host,
    (route) => {
      problems.push(`a request to ${route.request().url()}`)
      return route.abort()
    },
  )
  await page.goto(url)
  return { page, problems }
}
