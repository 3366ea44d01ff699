// Profiles that whylogs 1.6.4 wrote, with their summaries, their drift scores and the rows that they are of.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { calculateDriftScores, DatasetProfileView, type DriftAlgorithm, profile } from 'dunnart/profile'
import { differences, fromWhylogs, summaries } from '../support/profiles.mjs'
import { testdata } from './testdata.mjs'

const path = (name: string) => join(testdata('whylogs'), name)
const expected = (name: string) => fromWhylogs(readFileSync(path(name), 'utf8'))
const read = (name: string) => DatasetProfileView.read(path(`${name}.bin`))
/** The differences that are not in figures of randomized or order-dependent sketches. */
const inExactFigures = (found: string[]) =>
  found.filter((line) => !/\/(q_\d+|median)|(id|word)\.freq|cardinality/.test(line))

for (const name of ['small', 'edge', 'target', 'reference', 'merged']) {
  test(`${name}.bin has its summary, also once written again`, async (t) => {
    const view = await read(name)
    for (const each of [view, DatasetProfileView.deserialize(view.serialize())]) {
      t.deepEqual(differences(summaries(each), expected(`${name}.summary.json`), 1e-12), [])
      t.deepEqual([each.datasetTimestamp, each.creationTimestamp], [new Date('2024-01-01'), new Date('2024-01-02')])
    }
  })
}

for (const name of ['small', 'edge']) {
  test(`the profile of ${name}.parquet is that of whylogs, and hashes as it does`, async (t) => {
    const ours = await profile(path(`${name}.parquet`))
    t.deepEqual(differences(summaries(ours), expected(`${name}.summary.json`), 1e-12), [])
    for (const column of ours.merge(await read(name)).getColumns())
      t.deepEqual(column.getMetric('cardinality'), ours.getColumn(column.name)!.getMetric('cardinality'), column.name)
  })
}

for (const name of ['target', 'reference', 'merged']) {
  test(`our own ${name} is that of whylogs, within the errors of the sketches`, async (t) => {
    const theirs = await read(name)
    const ours =
      name === 'merged' ? (await read('target')).merge(await read('reference')) : await profile(path(`${name}.parquet`))
    t.deepEqual(inExactFigures(differences(summaries(ours), summaries(theirs))), [])
    const scores = calculateDriftScores(ours, theirs)
    for (const column of ours.getColumns()) {
      t.deepEqual(
        differences(column.getMetric('cardinality'), theirs.getColumn(column.name)!.getMetric('cardinality'), 0.05),
        [],
      )
      if (scores[column.name]?.algorithm === 'ks') t.true(scores[column.name]!.statistic < 0.01, column.name)
    }
  })
}

for (const algorithm of ['default', 'chi-square', 'hellinger']) {
  test(`drift scores: ${algorithm}`, async (t) => {
    const [target, reference] = [await read('target'), await read('reference')]
    const forced = algorithm === 'default' ? [] : target.getColumns()
    const driftMap = Object.fromEntries(forced.map(({ name }) => [name, algorithm as DriftAlgorithm]))
    const theirs = expected('drift.json')
    t.deepEqual(
      differences(calculateDriftScores(target, reference, { driftMap, withThresholds: true }), theirs[algorithm]),
      [],
    )
  })
}
