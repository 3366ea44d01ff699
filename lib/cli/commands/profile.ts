// `dunnart profile DATA [--reference DATA]`

import type { Context } from '../../context.js'
import { calculateDriftScores } from '../../profile/drift.js'
import { profile } from '../../profile/profile.js'
import { driftSummaryReport } from '../../profile/report/drift.js'
import { profileSummaryReport } from '../../profile/report/summary.js'
import { DatasetProfileView } from '../../profile/view.js'
import type { DataStream } from '../../stream/data-stream.js'
import { type Command, type CommandLine, UsageError } from '../arguments.js'
import { Output, OUTPUT_OPTIONS } from '../output.js'
import { dataStream, STDIN_OPTION } from '../tables.js'
import { attended } from '../terminal.js'

const isStoredProfile = (path = '') => /\.bin$/i.test(path)

/** What fits a terminal. The reports have the rest. */
function summary(context: Context, view: DatasetProfileView): DataStream {
  const statistics = ['min', 'median', 'mean', 'max']
  const rows = view.getColumns().map((column) => {
    const fields = column.toSummary() as Record<string, number | undefined>
    // Without values, a profile has a mean and a cardinality of zero, which would mislead.
    const statistic = (name: string) => [name, fields['distribution/n'] ? fields[`distribution/${name}`] : null]
    return {
      column: column.name,
      rows: fields['counts/n'],
      nulls: fields['counts/null'],
      distinct: Math.round(fields['cardinality/est'] ?? 0) || null,
      ...Object.fromEntries(statistics.map(statistic)),
    }
  })
  const counts = { column: 'VARCHAR', rows: 'BIGINT', nulls: 'BIGINT', distinct: 'BIGINT' }
  return context.fromRows(rows, {
    schema: { ...counts, ...Object.fromEntries(statistics.map((name) => [name, 'DOUBLE'])) },
  })
}

function drift(context: Context, target: DatasetProfileView, reference: DatasetProfileView): DataStream {
  const scores = Object.entries(calculateDriftScores(target, reference, { withThresholds: true }))
  const schema = { column: 'VARCHAR', drift: 'VARCHAR', algorithm: 'VARCHAR', statistic: 'DOUBLE', pvalue: 'DOUBLE' }
  const rows = scores.map(([column, score]) => {
    const { driftCategory, algorithm, statistic, pvalue } = score ?? {}
    return { column, drift: driftCategory, algorithm, statistic, pvalue }
  })
  return context.fromRows(rows, { schema })
}

async function run(line: CommandLine): Promise<void> {
  const [path, referencePath, file] = [line.only('file'), line.text('reference'), line.text('output')]
  const output = /\.html?$/i.test(file ?? '') || isStoredProfile(file) ? undefined : new Output(line)
  if (!output && (line.text('format') ?? line.text('max-rows')) !== undefined)
    throw new UsageError(`--format and --max-rows do not apply to "${file}"`)
  if (isStoredProfile(file) && referencePath !== undefined)
    throw new UsageError('a .bin file holds one profile, and no drift')

  await using context = line.context()
  const viewOf = (data: string) =>
    isStoredProfile(data)
      ? DatasetProfileView.read(data)
      : attended((options) => profile(dataStream(context, line, data), options))
  const [target, reference] = [
    await viewOf(path),
    referencePath === undefined ? undefined : await viewOf(referencePath),
  ]
  if (output) await output.write(reference ? drift(context, target, reference) : summary(context, target))
  else if (isStoredProfile(file)) await target.write(file!)
  else await (reference ? driftSummaryReport(target, reference) : profileSummaryReport(target)).save(file!)
}

export const command: Command = { options: { ...OUTPUT_OPTIONS, ...STDIN_OPTION, reference: { type: 'string' } }, run }
