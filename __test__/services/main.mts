// Runs the tests of this folder with one Spark and one PostgreSQL for all of them. Arguments go to ava.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { startPostgres } from '../../benchmark/services/postgres.mjs'
import { FOR_TESTS, startSpark } from '../../benchmark/services/spark.mjs'

const [spark, postgres] = await Promise.all([startSpark({ settings: FOR_TESTS }), startPostgres()])
const env = { ...process.env, SUITE: 'services', DUNNART_SPARK_URL: spark.url, DUNNART_POSTGRES_URL: postgres.url }
const [code] = await once(spawn('npx', ['ava', ...process.argv.slice(2)], { env, stdio: 'inherit' }), 'exit')
await Promise.all([spark.stop(), postgres.stop()])
process.exitCode = code ?? 1
