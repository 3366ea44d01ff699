// A stand-in for S3 that can misbehave as a real server will not on demand. It has one bucket, and checks no signatures.

import { context } from './fixtures.mjs'
import { etagOf, sendFile, serve } from './web.mjs'

const PAGE = 1000
const tag = (name, content) => `<${name}>${content}</${name}>`
/** With the characters that are easily encoded wrongly. */
const tokenOf = (at) => `a/b+c=${at}`

/**
 * `objects` are contents by key. `meddle` may be set to a function of a request, which gives a status to answer with,
 * `'cut'` for half a body, or `'lost'` to do as asked but never answer.
 */
export async function bucket(t, objects = {}) {
  const [uploads, metadata] = [new Map(), {}]
  const { origin } = await serve(t, async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, origin)
    const [key, body] = [decodeURIComponent(pathname.slice('/b/'.length)), Buffer.concat(await request.toArray())]
    const action = query.has('list-type') ? 'LIST' : query.has('uploadId') ? `${request.method} upload` : request.method
    const spoiling = own.meddle?.({ action, key })
    const end = (status, text, headers) =>
      spoiling === 'lost' ? response.destroy() : response.writeHead(status, headers).end(text)
    if (typeof spoiling === 'number') return end(spoiling)
    if (action.endsWith('upload') && !uploads.has(key)) return end(404, tag('Error', tag('Code', 'NoSuchUpload')))
    switch (action) {
      case 'LIST': {
        const keys = Object.keys(objects).filter((name) => name.startsWith(query.get('prefix')))
        const token = query.get('continuation-token')
        const from = token === null ? 0 : keys.findIndex((_, at) => tokenOf(at) === token)
        const item = (name) =>
          tag('Contents', tag('Key', name) + tag('Size', objects[name].length) + tag('ETag', etagOf(objects[name])))
        const more = from + PAGE < keys.length
        const rest = tag('IsTruncated', more) + (more ? tag('NextContinuationToken', tokenOf(from + PAGE)) : '')
        return end(
          from < 0 ? 400 : 200,
          tag(
            'ListBucketResult',
            keys
              .slice(from, from + PAGE)
              .map(item)
              .join('') + rest,
          ),
        )
      }
      case 'HEAD':
        if (!(key in objects)) return end(404)
        return end(200, '', { 'content-length': objects[key].length, etag: etagOf(objects[key]), ...metadata[key] })
      case 'GET':
        return sendFile(request, response, objects[key], { cut: spoiling === 'cut' })
      case 'POST': {
        const given = Object.entries(request.headers).filter(([name]) => name.startsWith('x-amz-meta-'))
        uploads.set(key, { parts: [], given: Object.fromEntries(given) })
        return end(200, tag('InitiateMultipartUploadResult', tag('UploadId', 1)))
      }
      case 'PUT upload':
        uploads.get(key).parts[query.get('partNumber') - 1] = body
        return end(200, '', { etag: '"1"' })
      case 'POST upload':
        objects[key] = Buffer.concat(uploads.get(key).parts)
        metadata[key] = uploads.get(key).given
        uploads.delete(key)
        return end(200, tag('CompleteMultipartUploadResult', tag('Key', key)))
      case 'DELETE upload':
        uploads.delete(key)
        return end(204)
      default:
        delete objects[key]
        return end(204)
    }
  })
  const s3 = { endpoint: origin, region: 'us-east-1', credentials: { accessKeyId: 'a', secretAccessKey: 'b' } }
  const own = { s3, ctx: context({ s3 }), objects, uploads, meddle: undefined }
  t.teardown(() => own.ctx.close())
  return own
}
