// Who may see the page. Binding to loopback keeps out other machines, but neither this machine's other users, whom the
// token stops, nor the other sites in the user's own browser.

import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'

/** A site can point a name of its own at loopback, but then Host has that name. Any port will do, for tunnels. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/

const digest = (text: string) => createHash('sha256').update(text).digest()

/** What follows the token in the request's path, or undefined if the request is refused. */
export function admit({ headers, url = '' }: IncomingMessage, token: string): string | undefined {
  const { host = '', origin, upgrade } = headers
  if (!LOOPBACK_HOST.test(host)) return undefined
  // Browsers let any site open a WebSocket, but always say which it is.
  if ((origin !== undefined || upgrade !== undefined) && origin !== `http://${host}`) return undefined
  const [, given = '', rest = ''] = /^\/([^/?]*)(.*)$/.exec(url) ?? []
  return timingSafeEqual(digest(given), digest(token)) ? rest : undefined
}

export const securityHeaders = (host: string) => ({
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    `connect-src ws://${host}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
})
