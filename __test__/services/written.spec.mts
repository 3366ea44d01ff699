// PyArrow and Spark read what we write, and we read the Arrow IPC that PyArrow writes.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import test from 'ava'
import { Context } from 'dunnart'
import { ENGINES } from '../../benchmark/engines/engine.mjs'
import { pythonEnvironment } from '../../benchmark/support/python.mjs'
import { scratchFolder } from '../oracle/settings.mjs'
import { allBut, asText, everyType } from '../support/every-type.mjs'

const folder = scratchFolder()
const path = (name: string) => join(folder, name)
const ctx = new Context()

/** Runs a script in the folder, and gives the JSON that it prints. */
function python(script: string) {
  const imports = 'import json, pyarrow as pa, pyarrow.csv, pyarrow.dataset, pyarrow.json, pyarrow.parquet'
  const program = join(pythonEnvironment('pyarrow'), 'python')
  return JSON.parse(execFileSync(program, ['-c', `${imports}\n${script}`], { cwd: folder, encoding: 'utf8' }) || '0')
}

const KEYS = ['007', 'a/b', null, 'NULL', '..', '%41', 'a=b', 'a b+c', 'é😀']
const PLAIN = [...KEYS, 'say "hi", twice\n', ' '].map((s, id) => ({ id, s, x: id + 0.5 }))
await ctx.fromRows(KEYS.map((k, id) => ({ id, k }))).writeParquet(path('hive'), { partitionBy: 'k' })
await ctx.fromRows(PLAIN).writeCsv(path('plain.csv.gz'))
await ctx.fromRows(PLAIN).writeJson(path('plain.json'))

const rowsOf = (source: string, names: string[]) => ctx.sql(asText(source, names)).toArray()

for (const rows of [13, 700]) {
  test.serial(`every type goes through PyArrow unchanged: ${rows} rows`, async (t) => {
    // PyArrow takes Parquet's intervals for bytes.
    const [all, parquet] = [allBut(), allBut('span', 'spans')]
    await ctx.sql(everyType(rows, parquet)).writeParquet(path('a.parquet'))
    await ctx.sql(everyType(rows)).writeArrow(path('a.arrow'), { compression: 'zstd' })
    await ctx.sql(everyType(rows)).writeArrow(path('a.arrows'), { compression: 'lz4' })
    python(`
def save(table, name, start, compression):
    table.validate(full=True)
    with start(name, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=100)
save(pa.parquet.read_table("a.parquet"), "1.arrow", pa.ipc.new_file, "lz4")
save(pa.ipc.open_file("a.arrow").read_all(), "2.arrow", pa.ipc.new_stream, "zstd")
save(pa.ipc.open_stream("a.arrows").read_all(), "3.arrow", pa.ipc.new_file, None)`)
    for (const [name, names] of Object.entries({ '1.arrow': parquet, '2.arrow': all, '3.arrow': all })) {
      t.deepEqual(await rowsOf(`'${path(name)}'`, names), await rowsOf(`(${everyType(rows)})`, names))
    }
  })
}

test.serial('PyArrow reads partitions, CSV and JSON', (t) => {
  const [keys, csv, json] = python(`
nulls = pa.csv.ConvertOptions(strings_can_be_null=True, quoted_strings_can_be_null=False, null_values=[""])
print(json.dumps([
    pa.dataset.dataset("hive", partitioning="hive").to_table().sort_by("id")["k"].to_pylist(),
    pa.csv.read_csv("plain.csv.gz", None, pa.csv.ParseOptions(newlines_in_values=True), nulls).to_pylist(),
    pa.json.read_json("plain.json").to_pylist(),
]))`)
  t.deepEqual([keys, csv, json], [KEYS, PLAIN, PLAIN])
})

test.serial("PyArrow's views, large and fixed forms, and replaced dictionaries are read", async (t) => {
  python(`
def batch(text):
    return pa.record_batch({
        "view": pa.array([text * 20, None, text], pa.string_view()),
        "large": pa.array([[text], None, []], pa.large_list(pa.large_string())),
        "fixed": pa.array([[1, 2], None, [3, None]], pa.list_(pa.int8(), 2)),
        "coded": pa.array([text, None, text]).dictionary_encode(),
        "nothing": pa.nulls(3),
        "seconds": pa.array([86400, None, 0], pa.timestamp("s", "Asia/Tokyo")),
    })
with pa.ipc.new_stream("forms.arrows", batch("a").schema) as writer:
    writer.write(batch("a"))
    writer.write(batch("b"))`)
  const rows = (text: string) => [
    [text.repeat(20), [text], [1, 2], text, null, '1970-01-02T00:00:00Z'],
    [null, null, null, null, null, null],
    [text, [], [3, null], text, null, '1970-01-01T00:00:00Z'],
  ]
  t.deepEqual((await ctx.readArrow(path('forms.arrows')).toArray()).map(Object.values), [...rows('a'), ...rows('b')])
})

test.serial('Spark reads every type that it has, partitions, CSV and JSON', async (t) => {
  const spark = await ENGINES.spark.open(1)
  t.teardown(() => spark.close())
  const names = allBut('clock', 'nanos', 'span', 'spans', 'far')
  await spark.execute("set time zone 'UTC'")
  await spark.execute('set spark.sql.parquet.outputTimestampType = TIMESTAMP_MICROS')
  for (const rows of [13, 700]) {
    const [ours, theirs] = [path(`${rows}.parquet`), path(`spark-${rows}`)]
    await ctx.sql(everyType(rows, names)).writeParquet(ours)
    await spark.execute(`insert overwrite directory '${theirs}' using parquet select * from parquet.\`${ours}\``)
    t.deepEqual(await rowsOf(`'${theirs}'`, names), await rowsOf(`(${everyType(rows)})`, names))
  }
  const read = async (columns: string, source: string) =>
    (await spark.answer(`select ${columns} from ${source} order by id`)).rows
  t.deepEqual((await read('k', `parquet.\`${path('hive')}\``)).flat(), KEYS)
  await spark.execute(`create temporary view plain using csv options
    (path '${path('plain.csv.gz')}', header true, inferSchema true, multiLine true, escape '"')`)
  for (const source of ['plain', `json.\`${path('plain.json')}\``]) {
    t.deepEqual(await read('id, s, x', source), PLAIN.map(Object.values))
  }
})
