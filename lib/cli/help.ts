export const HELP = `Runs SQL and pipelines on Parquet, CSV, JSON and Arrow files, here or on S3.

Usage
  dunnart [QUERY | FILE.sql | FILE.god] [DATA...]   a query; without one, standard input or a prompt
  dunnart schema DATA                               prints the TypeScript type of a row
  dunnart profile DATA [--reference DATA]           summarizes each column, or scores its drift
  dunnart view DATA...                              serves a page that shows the rows
  dunnart tpch [--scale N] [--out DIR]              runs the TPC-H queries, or writes their tables

Each DATA is a path or a URL. Its table is named after the file, or as in NAME=PATH.
What is piped in is the table stdin.

Examples
  dunnart "select city, avg(price) from 'sales.csv' group by all"
  dunnart "sales then sort [price] descending then take 5" sales.csv
  dunnart "from orders join people using (id)" 'orders=orders/*.parquet' people.json -o all.parquet
  cat events.ndjson | dunnart --stdin json "select count(*) from stdin"
  dunnart profile today.parquet --reference yesterday.parquet -o drift.html

Options
  -o, --output FILE     writes a file in the format of its extension; for profile, .html or .bin
  -f, --format FORMAT   grid, csv, tsv, json, ndjson, parquet or arrow (a grid on a terminal, else csv)
  -n, --max-rows N      how many rows a grid shows (40)
      --stdin FORMAT    what is piped in: csv, json, parquet or arrow (csv)
      --port N          for view (a free one)
      --threads N       (one for each core)
      --memory SIZE     what a query may hold before it spills, such as 2GB
      --time-zone ZONE  such as Europe/Berlin (UTC)
  -h, --help
      --version

The exit status is 0 for success, 1 for a failure, 2 for wrong usage and 130 after Ctrl-C.
`
