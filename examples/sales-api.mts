// Serves Parquet that is partitioned by country, from S3 or a folder, as a JSON object a line:
//
//   npx tsx examples/sales-api.mts s3://shop/sales 8080
//   curl 'http://127.0.0.1:8080/sales?country=NZ&from=2024-03-01&to=2024-03-31'
//
// The AWS SDK finds the credentials. For MinIO and its kin, set AWS_ENDPOINT_URL too.

import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http'
import type { AddressInfo } from 'node:net'
import { col, Context, type Decimal, type Int64, QueryError, type Timestamp } from 'dunnart'

const [location, port = '8080'] = process.argv.slice(2)
if (!location) {
  console.error('Give the URL or the folder of the sales, and then the port.')
  process.exit(2)
}

interface Sale {
  id: Int64
  country: string
  day: Timestamp
  total: Decimal
}

// All requests share its threads and its memory. Each lists the files afresh, and so sees new ones.
const ctx = new Context({ memoryLimit: '1GB' })
const sales = ctx.readParquet<Sale>(location).select('id', 'country', 'day', 'total')

class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

/** The engine refuses a bad date too, but only once a row meets it, and with the code that bad data gets. */
function checkDay(name: string, text: string): string {
  if (new Date(text).toJSON()?.slice(0, 10) === text) return text
  throw new Refusal(400, `${name} must be a date such as 2024-03-31`)
}

/** Values are bound, and never become SQL. That of `country` rules out folders, and the dates rule out row groups. */
function condition(name: string, value: string) {
  if (name === 'country') return col('country').eq(value)
  if (name === 'from') return col('day').ge(checkDay(name, value))
  if (name === 'to') return col('day').le(checkDay(name, value))
  throw new Refusal(400, 'the parameters are country, from and to')
}

async function answer(request: IncomingMessage, response: ServerResponse) {
  const [path, query] = request.url!.split(/\?(.*)/)
  if (path !== '/sales') throw new Refusal(404, 'try /sales')
  if (request.method !== 'GET') {
    response.setHeader('allow', 'GET')
    throw new Refusal(405, 'try GET')
  }
  let rows = sales
  for (const [name, value] of new URLSearchParams(query)) rows = rows.filter(condition(name, value))

  // The query waits for a slow client, and stops if the client leaves.
  await rows.writeJson(response.setHeader('content-type', 'application/x-ndjson'))
  response.end()
}

function fail(response: ServerResponse, error: unknown) {
  if (response.destroyed) return console.error('A client left, and its query has stopped.')
  if (!(error instanceof Refusal)) console.error(error)
  // Too late for a status. A broken connection tells the client that rows are missing.
  if (response.headersSent) return void response.destroy()
  const isBusy = error instanceof QueryError && error.code === 'OUT_OF_MEMORY'
  const status = error instanceof Refusal ? error.status : isBusy ? 503 : 500
  // The engine's messages name files and values, so they stay in the log.
  const message = error instanceof Refusal ? error.message : STATUS_CODES[status]
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: message }))
}

const server = createServer((request, response) => answer(request, response).catch((error) => fail(response, error)))
// A client that stops reading would hold its query's memory for ever.
server.setTimeout(60_000)
await once(server.listen(Number(port), '127.0.0.1'), 'listening')
console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/sales`)
