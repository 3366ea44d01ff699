// Thirty days of requests to a web site, in time order. Visitors, pages and referrers are all skewed.

import { quote } from '../engines/engine.mjs'
import { below, fraction, orNull, skewed, wide } from '../support/noise.mjs'

const MICROSECONDS = 30 * 86_400 * 1e6

const SECTIONS = ['products', 'blog', 'search', 'docs', 'account', 'api/v2/items', 'static/img', 'cart', 'checkout']
const TOPICS = ['garden-furniture', 'running-shoes', 'how-to-choose-a-kettle', 'café-tables', 'release-notes', 'sale']
const COUNTRIES = 'US DE GB IN FR BR JP CA AU NL ES IT SE PL MX KR ID TR ZA NG AR NO NZ IE'.split(' ')
const SYSTEMS = [
  'Windows NT 10.0; Win64; x64',
  'iPhone; CPU iPhone OS 17_4 like Mac OS X',
  'Linux; Android 14; Pixel 8',
  'Macintosh; Intel Mac OS X 10_15_7',
  'X11; Linux x86_64',
  'compatible; ExampleBot; +https://crawler.example/about',
]
const BROWSERS = ['Chrome', 'Safari', 'Firefox', 'Edge']
const STATUSES = [...Array.from({ length: 40 }, () => 200), 304, 304, 304, 304, 301, 302, 404, 404, 403, 500]

const item = (items: (string | number)[], index: string) =>
  `[${items.map((each) => (typeof each === 'string' ? quote(each) : each)).join(', ')}][1 + ${index}]`
const favourite = (label: string, items: string[], row: string) => item(items, skewed(label, items.length, row))

export function hitsQuery(rows: number): string {
  const step = Math.floor(MICROSECONDS / rows)
  // Half of the requests come from the few dozen visitors of that minute, which is what makes sessions.
  const visit = `(i // 256 * 32 + ${below('visit', 32)})`
  const visitors = Math.ceil(rows / 5)
  const path = `'/' || ${favourite('section', SECTIONS, 'page')} || '/' || ${item(TOPICS, `page % ${TOPICS.length}`)} || '/' || page`
  const campaign = `'?utm_source=newsletter&utm_campaign=c' || ${skewed('campaign', 500)}`
  const referrer = `'https://' || ${item(['www.', ''], 'site % 2')} || 'site-' || site || '.example/articles/' || ${skewed('article', 2000)}`
  const agent = `'Mozilla/5.0 (' || ${favourite('system', SYSTEMS, 'visitor')} || ') AppleWebKit/537.36 (KHTML, like Gecko) ' ||
    ${favourite('browser', BROWSERS, 'visitor')} || '/' || 131 - ${skewed('version', 40, 'visitor')} || '.0.' || ${skewed('build', 60, 'visitor')}`
  const address = ['a', 'b', 'c'].map((part) => below(part, 256, 'visitor')).join(" || '.' || ")
  return `
    select ${wide('request')} as request_id,
      timestamp '2024-03-01' + to_microseconds(i * ${step} + ${below('jitter', Math.min(step, 2 ** 30))}) as ts,
      ${wide('visitor', 'visitor')} as visitor_id,
      ${orNull('account', 70, wide('account', 'visitor'), 'visitor')} as account_id,
      '10.' || ${address} as ip,
      ${orNull('country', 3, favourite('country', COUNTRIES, 'visitor'), 'visitor')} as country,
      case when ${below('method', 12)} = 0 then 'POST' else 'GET' end as method,
      'https://shop.example.com' || ${path} || case when ${below('tagged', 8)} = 0 then ${campaign} else '' end as url,
      ${orNull('referrer', 45, referrer)} as referrer,
      ${agent} as user_agent,
      cast(${item(STATUSES, below('status', STATUSES.length))} as smallint) as status,
      cast(200 + ${skewed('size', 2_000_000, 'page')} + ${below('bytes', 500)} as bigint) as bytes,
      ${orNull('latency', 2, `5 + page % 40 - 60 * ln(1 - ${fraction('latency')})`)} as latency_ms,
      ${orNull('revenue', 99, `round(5 + 300 * ${fraction('revenue')}, 2)`)} as revenue
    from (
      select i, ${skewed('page', Math.ceil(rows / 10))} as page, ${skewed('site', 20_000)} as site,
        case when ${below('returning', 2)} = 0 then ${skewed('regular', visitors)}
          else ${below('passing', visitors, visit)} end as visitor
      from range(${rows}) as t(i))`
}
