// The kinds of constraint. Each is a named test that reads only profiles.

import { checkCallback, checkChoice, checkFlag, checkOptions, checkText } from '../check.js'
import type { ColumnProfileView } from './column.js'
import { METRIC_NAMES, type MetricName, type Metrics } from './metrics.js'
import type { DatasetProfileView } from './view.js'

abstract class NamedTest<Condition> {
  readonly name: string
  readonly condition: Condition

  constructor(definition: { name: string; condition: Condition }, others: readonly string[] = []) {
    checkOptions(definition, ['name', 'condition', ...others])
    this.name = checkText('the name of a constraint', definition.name)
    checkCallback('the condition', definition.condition)
    this.condition = definition.condition
  }
}

type MetricCondition<Name extends MetricName> = (metric: Metrics[Name], column: ColumnProfileView) => boolean

/**
 * A test of one metric of one column.
 *
 * @example
 * ```ts
 * new MetricConstraint({ name: 'price is finite', column: 'price', metric: 'counts', condition: ({ inf }) => inf === 0 })
 * ```
 */
export class MetricConstraint<Name extends MetricName = any> extends NamedTest<MetricCondition<Name>> {
  readonly column: string
  readonly metric: Name
  /** Whether it passes on a profile that lacks the column or the metric. Otherwise that is an error. */
  readonly skipMissing: boolean

  constructor(definition: {
    name: string
    column: string
    metric: Name
    condition: MetricCondition<Name>
    skipMissing?: boolean
  }) {
    super(definition, ['column', 'metric', 'skipMissing'])
    this.column = checkText('a column name', definition.column)
    this.metric = checkChoice('the metric', definition.metric, METRIC_NAMES) as Name
    this.skipMissing = checkFlag('skipMissing', definition.skipMissing ?? false)
  }
}

/** A test of a whole profile. */
export class DatasetConstraint extends NamedTest<(view: DatasetProfileView) => boolean> {
  readonly comparesProfiles = false
}

/** A test of a profile against the builder's reference. */
export class DatasetComparisonConstraint extends NamedTest<
  (view: DatasetProfileView, reference: DatasetProfileView) => boolean
> {
  readonly comparesProfiles = true
}

export type Constraint = MetricConstraint | DatasetConstraint | DatasetComparisonConstraint
