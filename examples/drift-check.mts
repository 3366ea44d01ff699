// A nightly check of a day's sales (id, country, total), against fixed rules and against a reference:
//
//   npx tsx examples/drift-check.mts TODAY.parquet FOLDER
//
// FOLDER gets report.html and constraints.html. The first day that passes becomes its reference.bin, and stays so, or a
// slow drift would never show. Delete that file to accept a change.
// The exit status is 0 if the data passes, 3 if it does not, and 1 if it could not be checked.

import { QueryError } from 'dunnart'
import * as why from 'dunnart/profile'

const [data, folder] = process.argv.slice(2)
if (!data || !folder) {
  console.error("Give the day's Parquet, and then the folder for the reference and the reports.")
  process.exit(2)
}

// Identifiers and dates are new each day, so only these columns are watched. With many rows even a slight change has a
// small p-value: numbers are judged by a distance, and text, which has none, by a strict bound.
const WATCHED = {
  total: 'hellinger',
  country: { algorithm: 'chi-square', thresholds: { DRIFT: [0, 1e-6], NO_DRIFT: [1e-6, 1] } },
} as const

const today = await why.profile(data, { profileCols: ['id', ...Object.keys(WATCHED)] })

const constraints = new why.ConstraintsBuilder(today)
  .addConstraints([
    why.countAboveNumber('id', 100),
    why.noMissingValues('id'),
    why.noMissingValues('country'),
    // Or a column that has become text would pass.
    why.isInRange('total', 0, 10_000, { skipMissing: false }),
  ])
  .build()
await why.constraintsReport(constraints).save(`${folder}/constraints.html`)
const problems = constraints
  .generateConstraintsReport()
  .filter(({ failed }) => failed)
  .map(({ name }) => `Not so: ${name}`)

// A damaged reference is an error, and must not pass for a first night.
const reference = await why.DatasetProfileView.read(`${folder}/reference.bin`).catch((error: unknown) => {
  if (!(error instanceof QueryError && error.code === 'FILE_NOT_FOUND')) throw error
})

if (reference) {
  await why.driftSummaryReport(today, reference, { driftMap: WATCHED }).save(`${folder}/report.html`)
  const scores = why.calculateDriftScores(today, reference, { driftMap: WATCHED, withThresholds: true })
  for (const column of Object.keys(WATCHED)) {
    if (!scores[column]) problems.push(`Cannot be compared: ${column}`)
    else if (scores[column].driftCategory === 'DRIFT') problems.push(`Has drifted: ${column}`)
  }
} else {
  await why.profileSummaryReport(today).save(`${folder}/report.html`)
  if (problems.length === 0) await today.write(`${folder}/reference.bin`)
}

console.log(problems.join('\n') || (reference ? 'All is well.' : 'There was no reference, and this day is it now.'))
process.exitCode = problems.length > 0 ? 3 : 0
