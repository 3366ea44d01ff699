// Paths and URLs, as callers give them.

import { unescape } from 'node:querystring'
import { fileURLToPath } from 'node:url'

import { checkName } from '../check.js'
import { invalid } from '../error.js'

/** A file, a folder, or a pattern such as `'data/*.parquet'`. It may be a URL: `file:`, `s3:`, `http:` or `https:`. */
export type Path = string | URL

/** In a string, the key of an S3 object stands as it is, but a `URL` escapes it. */
function urlText(url: URL): string {
  if (url.protocol === 'file:') return fileURLToPath(url)
  return url.protocol === 's3:' ? unescape(url.href) : url.href
}

export function pathList(paths: Path | readonly Path[]): string[] {
  const list = [paths].flat()
  if (list.length === 0) throw invalid('the paths', 'at least one', paths)
  return list.map((path) => checkName('a path', path instanceof URL ? urlText(path) : path))
}
