// Takes URLs apart. What is checked against `allowedPaths` is then the very thing that is requested.

import { Fault } from './protocol.js'

export interface S3Location {
  bucket: string
  key: string
}

export const schemeOf = (path: string) => /^([a-z\d]{2,}):\/\//i.exec(path)?.[1]!.toLowerCase()

/** The key stands as it is written, with no escapes. */
export function parseS3(url: string): S3Location {
  const [, bucket, key = ''] = /^s3:\/\/([a-z\d][\w.-]*)(?:\/(.*))?$/is.exec(url) ?? []
  if (bucket === undefined) {
    const hint = 'write s3://bucket/key, and pass credentials in the option `s3`'
    throw new Fault('INVALID_ARGUMENT', 'it does not start with the name of a bucket', { hint })
  }
  // Some servers would resolve them.
  if (/(^|\/)\.\.?\/|(^|\/)\.\.$/.test(key)) throw new Fault('INVALID_ARGUMENT', 'its key has a part "." or ".."')
  return { bucket, key }
}

export function parseHttp(text: string, base?: URL): URL {
  if (!URL.canParse(text, base?.href)) throw new Fault('INVALID_ARGUMENT', 'it is not a valid URL')
  const url = new URL(text, base)
  if (url.protocol === 'http:' || url.protocol === 'https:') return url
  throw new Fault('UNSUPPORTED', 'only s3, http and https URLs are supported')
}
