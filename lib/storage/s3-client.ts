// The option `s3`, and the AWS SDK, which is loaded only when it is first needed.

import type * as Sdk from '@aws-sdk/client-s3'

import { checkOptions, givenEntries, isPlainObject } from '../check.js'
import { QueryError } from '../error.js'
import { Fault, isWord } from './protocol.js'

export interface S3Credentials {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
  expiration?: Date
}

/** What is left out comes from the environment and the AWS configuration files, as in any use of the SDK. */
export interface S3Options {
  /** An `S3Client` of your own, in place of all other options. The context does not destroy it. */
  client?: { send(command: never, options?: never): unknown }
  /** The URL of another server that speaks S3. */
  endpoint?: string
  /** `us-east-1` if none is found. Requests follow a bucket to its own region. */
  region?: string
  credentials?: S3Credentials | (() => Promise<S3Credentials>)
  /** Whether the bucket goes in the path and not in the host's name. By default, it does if an endpoint is set, here or in the environment. */
  forcePathStyle?: boolean
}

/** @internal */
export interface Connection {
  sdk: typeof Sdk
  client: Sdk.S3Client
}

const FORMS: Record<keyof S3Options, [expected: string, test: (value: any) => boolean]> = {
  client: ['an S3Client', (client) => typeof client?.send === 'function'],
  endpoint: ['an http or https URL', (url) => typeof url === 'string' && /^https?:\/\//.test(url) && URL.canParse(url)],
  region: ['the name of a region', (region) => typeof region === 'string' && region !== ''],
  credentials: [
    'an accessKeyId and a secretAccessKey, or a function that gives them',
    (it) => typeof it === 'function' || (typeof it?.accessKeyId === 'string' && typeof it.secretAccessKey === 'string'),
  ],
  forcePathStyle: ['a boolean', (flag) => typeof flag === 'boolean'],
}

/** Unlike other checks, it does not show what was given. */
export function checkS3Options(options: S3Options = {}): S3Options {
  if (!isPlainObject(options as unknown)) {
    throw new QueryError('INVALID_ARGUMENT', 's3 must be a plain object', { hint: 'pass a client as `{ client }`' })
  }
  checkOptions(options, Object.keys(FORMS))
  const given = givenEntries(options)
  for (const [name, value] of given) {
    const [expected, test] = FORMS[name as keyof S3Options]
    if (!test(value)) throw new QueryError('INVALID_ARGUMENT', `s3.${name} must be ${expected}`)
  }
  if (options.client && given.length > 1) throw new QueryError('INVALID_ARGUMENT', 's3.client takes no other options')
  return Object.fromEntries(given)
}

/** @internal */
export async function connect({ client, ...options }: S3Options): Promise<Connection> {
  const sdk: typeof Sdk = await import('@aws-sdk/client-s3')
  if (client) return { sdk, client: client as Sdk.S3Client }
  const { credentials } = options
  const config: Sdk.S3ClientConfig = {
    // Other servers seldom have a host name for each bucket, and no variable of the SDK's says so.
    forcePathStyle: Boolean(options.endpoint || process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL),
    followRegionRedirects: true,
    // Retries, and the number of requests under way, are ours to manage.
    maxAttempts: 1,
    requestHandler: { httpAgent: { maxSockets: Infinity }, httpsAgent: { maxSockets: Infinity } },
    // Many other servers know none of the newer checksums, and a range has none.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    ...options,
    ...(typeof credentials === 'function' && {
      credentials: () => Promise.resolve().then(credentials).catch(noCredentials),
    }),
  }
  const make = (region?: string) => quietly(() => new sdk.S3Client({ ...config, region }))
  const region =
    options.region ??
    (await make()
      .config.region()
      .catch(() => 'us-east-1'))
  return { sdk, client: make(region) }
}

/** A new client warns that later versions of the SDK need a newer Node. Ours is pinned, so that is no user's concern. */
function quietly<T>(work: () => T): T {
  const name = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED'
  if (name in process.env) return work()
  process.env[name] = 'true'
  try {
    return work()
  } finally {
    delete process.env[name]
  }
}

function noCredentials(): never {
  const hint = 'check `s3.credentials`, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE'
  throw new Fault('ACCESS_DENIED', 'no AWS credentials could be had', { hint })
}

/** S3 may give these with a status that does not ask for another attempt. */
const PASSING_ERRORS = ['RequestTimeout', 'InternalError', 'SlowDown']

/** Throws an error of the SDK as a {@link Fault}. */
export function rethrow(error: unknown): never {
  const { name, $metadata, $fault } = Object(error)
  if (name === 'CredentialsProviderError') noCredentials()
  if (PASSING_ERRORS.includes(name)) throw Fault.passing(`the server answered ${name}`)
  const status = $metadata?.httpStatusCode
  if (!(status >= 300)) throw Fault.of(error)
  throw Fault.ofStatus(status, $fault && isWord(name) && !name.startsWith('Unknown') ? name : undefined)
}
