// How to reach a Spark Connect server: an `sc://` URL, and options. No error here shows either, as they may hold a token.

import { checkEntries, checkInteger, checkOptions, checkText, isPlainObject } from '../../check.js'
import { QueryError } from '../../error.js'

type Pem = string | Uint8Array

export interface SparkOptions {
  /** A bearer token, or a function that gives the current one for each request. It turns TLS on, but for loopback. */
  token?: string | (() => string | Promise<string>)
  /** Whether to use TLS. An object turns it on, and gives an authority to trust or a certificate to show, as PEM. */
  tls?: boolean | { ca?: Pem; cert?: Pem; key?: Pem }
  /** Settings of the Spark session, such as `{ 'spark.sql.shuffle.partitions': 64 }`. */
  config?: Readonly<Record<string, string | number | boolean>>
  /** How long to try to get a lost connection back: 15,000 by default. */
  reconnectMillis?: number
}

export interface Endpoint {
  /** `host:port` */
  address: string
  user: string
  client: string
  headers: [string, string][]
  token: SparkOptions['token']
  tls?: Exclude<SparkOptions['tls'], boolean>
  settings: Record<string, string>
  reconnectMillis: number
}

/** The SQL that we write has its meaning under these. */
const FIXED_SETTINGS = {
  'spark.sql.session.timeZone': 'UTC',
  'spark.sql.ansi.enabled': 'true',
  // Or `${env:HOME}` within a text would be replaced.
  'spark.sql.variable.substitute': 'false',
  'spark.sql.parser.escapedStringLiterals': 'false',
}

const DEFAULT_SETTINGS = { 'spark.sql.parquet.outputTimestampType': 'TIMESTAMP_MICROS' }

const URL_FORM = /^sc:\/\/([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:\/((?:;[\w.-]+=[^;]*)*);?)?$/i
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/i

const refuse = (message: string, hint?: string) => new QueryError('INVALID_ARGUMENT', message, { hint })

export function checkHeader(what: string, value: unknown): string {
  if (typeof value === 'string' && /^[ -~]+$/.test(value)) return value
  throw refuse(`${what} must be printable ASCII text, and not empty`)
}

function parseUrl(url: unknown) {
  const malformed = () => refuse('the URL of Spark is malformed', 'write sc://host:port/;name=value;name=value')
  const [, host, port = '15002', rest = ''] = (typeof url === 'string' && URL_FORM.exec(url)) || []
  if (!host || Number(port) > 65_535) throw malformed()
  try {
    const pairs = Array.from(rest.matchAll(/;([^=]+)=([^;]*)/g), ([, name, value]) => [
      name,
      decodeURIComponent(value!),
    ])
    return { host, port, parameters: Object.fromEntries(pairs) as Partial<Record<string, string>> }
  } catch {
    throw malformed()
  }
}

function settingsOf(config: SparkOptions['config'] = {}): Record<string, string> {
  const given = checkEntries('config', config).map(([name, value]) => {
    if (name in FIXED_SETTINGS) throw refuse(`"${name}" cannot be set, as the meaning of queries depends on it`)
    if (typeof value === 'object' || value === undefined) throw refuse(`"${name}" must be a string, number or boolean`)
    return [name, String(value)]
  })
  return { ...DEFAULT_SETTINGS, ...Object.fromEntries(given), ...FIXED_SETTINGS }
}

export function endpointOf(url: string, options: SparkOptions): Endpoint {
  checkOptions(options, ['token', 'tls', 'config', 'reconnectMillis'])
  const { host, port, parameters } = parseUrl(url)
  const { token: urlToken, use_ssl, user_id = 'dunnart', user_agent = 'dunnart', ...headers } = parameters
  const unsupported = Object.keys(headers).find((name) => /^(session_id|grpc_.*)$/.test(name))
  if (unsupported) throw refuse(`the URL of Spark cannot have the parameter "${unsupported}"`)
  if (use_ssl !== undefined && !/^(true|false)$/i.test(use_ssl)) throw refuse('use_ssl must be true or false')

  const { token = urlToken, reconnectMillis = 15_000 } = options
  if (token !== undefined && typeof token !== 'function') checkHeader('the token', token)
  const needsTls = token !== undefined && !LOOPBACK.test(host)
  const { tls = use_ssl === undefined ? needsTls : use_ssl.toLowerCase() === 'true' } = options
  if (typeof tls !== 'boolean' && !isPlainObject(tls)) throw refuse('tls must be true, false or an object')
  if (typeof tls === 'object') checkOptions(tls, ['ca', 'cert', 'key'])
  if (needsTls && !tls) throw refuse('a token is never sent to another machine without TLS')
  return {
    address: `${host}:${port}`,
    user: checkText('user_id', user_id),
    client: checkText('user_agent', user_agent),
    headers: Object.entries(headers).map(([name, value]) => [name, checkHeader(`the parameter "${name}"`, value)]),
    token,
    tls: tls === true ? {} : tls || undefined,
    settings: settingsOf(options.config),
    reconnectMillis: checkInteger('reconnectMillis', reconnectMillis, 0, 2 ** 31 - 1),
  }
}
