// What people ask of a web server's log.

import type { NamedQuery } from '../support/league.mjs'

const FETCHED = {
  daily: `
    select cast(ts as date) as day, count(*) as hits, count(distinct visitor_id) as visitors, sum(revenue) as revenue
    from hits group by day order by day`,
  uniques: `
    select count(distinct visitor_id) as visitors, count(distinct account_id) as accounts, count(distinct url) as urls
    from hits`,
  pages: `
    select url, count(*) as hits, avg(latency_ms) as latency from hits
    where method = 'GET' and status = 200 group by url order by hits desc limit 20`,
  reach: `select url, count(distinct visitor_id) as visitors from hits group by url order by visitors desc limit 20`,
  heavy: `
    select cast(visitor_id as varchar) as visitor, ip, count(*) as hits, sum(bytes) as bytes, max(ts) as last_seen
    from hits group by visitor_id, ip order by bytes desc limit 50`,
  errors: `
    select date_trunc('hour', ts) as hour, count(*) filter (where status >= 500) / count(*) as error_rate,
      count(*) filter (where status = 404) as missing
    from hits group by hour order by error_rate desc limit 24`,
  referrers: `
    select regexp_replace(referrer, '^https?://(?:www\\.)?([^/]+)/.*$', '\\1') as domain, count(*) as hits,
      avg(length(referrer)) as length
    from hits where referrer is not null group by domain having count(*) > 100 order by hits desc limit 25`,
  campaigns: `
    select regexp_extract(url, 'utm_campaign=(\\w+)', 1) as campaign, count(*) as hits, sum(revenue) as revenue
    from hits where url like '%utm_campaign=%' group by campaign order by hits desc limit 20`,
  browsers: `
    select regexp_extract(user_agent, '(Chrome|Safari|Firefox|Edge)/\\d+') as browser, count(*) as hits
    from hits where not regexp_matches(user_agent, '(?i)bot|crawler|spider') group by browser order by browser`,
  search: `
    select ts, ip, url from hits where url ilike '%Kettle%' and status >= 400 and referrer is null
    order by ts desc limit 100`,
  latency: `
    select split_part(url, '/', 4) as section, median(latency_ms) as p50, quantile_cont(latency_ms, 0.95) as p95,
      quantile_cont(latency_ms, 0.99) as p99, stddev(latency_ms) as deviation
    from hits group by section order by section`,
  rollup: `
    select country, method, status, count(*) as hits, sum(bytes) as bytes, avg(latency_ms) as latency
    from hits group by rollup (country, method, status)`,
  favourites: `
    select country, url, count(*) as hits, rank() over (partition by country order by count(*) desc) as place
    from hits group by country, url qualify place <= 3 order by country, place`,
  gaps: `
    select country, avg(epoch(ts) - epoch(previous)) as seconds, count(previous) as returns
    from (select country, ts, lag(ts) over (partition by visitor_id order by ts) as previous from hits) as t
    group by country`,
  sessions: `
    with starts as (
      select visitor_id, ts, revenue,
        case when ts - lag(ts) over (partition by visitor_id order by ts) <= interval 30 minute then 0 else 1 end as is_new
      from hits),
    numbered as (select *, sum(is_new) over (partition by visitor_id order by ts) as session from starts),
    sessions as (
      select count(*) as hits, date_diff('second', min(ts), max(ts)) as seconds, sum(revenue) as revenue
      from numbered group by visitor_id, session)
    select least(hits, 10) as depth, count(*) as sessions, avg(seconds) as seconds, count(revenue) as paying
    from sessions group by depth order by depth`,
  moving: `
    select minute, hits, avg(hits) over (order by minute rows between 59 preceding and current row) as hourly
    from (select date_trunc('minute', ts) as minute, count(*) as hits from hits group by minute) as t
    order by hits - hourly desc limit 20`,
  funnel: `
    select count(*) as visitors, count(browsed) as browsed, count(*) filter (where carted > browsed) as carted,
      count(*) filter (where paid > carted and carted > browsed) as paid
    from (
      select min(ts) filter (where url like '%/products/%') as browsed, min(ts) filter (where url like '%/cart/%') as carted,
        max(ts) filter (where revenue is not null) as paid
      from hits group by visitor_id) as t`,
  retention: `
    with cohorts as (select visitor_id, min(cast(ts as date)) as first_day from hits group by visitor_id)
    select first_day, (cast(ts as date) - first_day) // 7 as week, count(distinct visitor_id) as visitors
    from hits join cohorts using (visitor_id) group by first_day, week order by first_day, week`,
}

const UNORDERED = {
  slowest: `
    select visitor_id, request_id, latency_ms from hits
    qualify row_number() over (partition by visitor_id order by latency_ms desc, request_id) <= 3`,
  landings: `
    select visitor_id, arg_min(url, ts) as landing, arg_max(url, ts) as exit, count(*) as hits
    from hits group by visitor_id`,
}

const ORDERED = {
  'sort-numbers': 'select visitor_id, ts, status, bytes, latency_ms from hits order by visitor_id, ts',
  'sort-text': 'select url, ts, visitor_id from hits order by url, ts desc',
}

const named = (texts: Record<string, string>, stored?: NamedQuery['stored']) =>
  Object.entries(texts).map(([name, sql]): NamedQuery => ({ name, sql: sql.trim(), ...(stored && { stored }) }))

export const WEBLOG_QUERIES = [...named(FETCHED), ...named(UNORDERED, 'unordered'), ...named(ORDERED, 'ordered')]
