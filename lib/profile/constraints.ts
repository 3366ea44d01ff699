import { checkFlag, checkOptions } from '../check.js'
import { invalid, QueryError } from '../error.js'
import { type Constraint, DatasetComparisonConstraint, DatasetConstraint, MetricConstraint } from './constraint.js'
import type { MetricName, Metrics } from './metrics.js'
import { checkView, columnOf, type DatasetProfileView } from './view.js'

export interface ConstraintResult {
  name: string
  passed: 0 | 1
  failed: 0 | 1
  /** With `withSummary`, the figures of the metric that it tested, if it tested one. */
  summary: ({ metric: MetricName } & Partial<Metrics[MetricName]>) | null
}

/** Tests that a profile should pass. */
export class Constraints {
  readonly #all: readonly Constraint[]
  readonly #view: DatasetProfileView
  readonly #reference?: DatasetProfileView

  /** @internal */
  constructor(all: readonly Constraint[], view: DatasetProfileView, reference?: DatasetProfileView) {
    this.#all = all
    this.#view = view
    this.#reference = reference
  }

  /** Whether the builder's profile, or `view`, passes all of them. */
  validate(view?: DatasetProfileView): boolean {
    return this.generateConstraintsReport({ view }).every(({ passed }) => passed)
  }

  /** The outcome of each, in the order in which they were added. */
  generateConstraintsReport(options: { withSummary?: boolean; view?: DatasetProfileView } = {}): ConstraintResult[] {
    checkOptions(options, ['withSummary', 'view'])
    const { withSummary = false, view = this.#view } = options
    checkFlag('withSummary', withSummary)
    checkView('the profile', view)
    return this.#all.map((constraint) => {
      const { name } = constraint
      const [holds, summary] = this.#test(constraint, view)
      checkFlag(`what the constraint "${name}" gives`, holds)
      return { name, passed: holds ? 1 : 0, failed: holds ? 0 : 1, summary: withSummary ? summary : null }
    })
  }

  #test(constraint: Constraint, view: DatasetProfileView): [boolean, ConstraintResult['summary']] {
    if (!(constraint instanceof MetricConstraint)) return [constraint.condition(view, this.#reference!), null]
    const { column: name, metric, skipMissing } = constraint
    const figures = view.getColumn(name)?.getMetric(metric as MetricName)
    if (!figures && skipMissing) return [true, null]
    const column = columnOf(view, name)
    if (!figures) throw new QueryError('INVALID_ARGUMENT', lacks(constraint))
    return [constraint.condition(figures, column), { ...figures, metric }]
  }
}

const lacks = ({ name, column, metric }: MetricConstraint) =>
  `the column "${column}" has no metric ${metric}, which the constraint "${name}" needs`

/**
 * Gathers the constraints of a profile.
 *
 * @example
 * ```ts
 * new ConstraintsBuilder(view).addConstraint(isNonNegative('price')).build().validate()
 * ```
 */
export class ConstraintsBuilder {
  readonly #all: Constraint[] = []
  readonly #view: DatasetProfileView
  readonly #reference?: DatasetProfileView

  constructor(view: DatasetProfileView, options: { reference?: DatasetProfileView } = {}) {
    checkOptions(options, ['reference'])
    this.#view = checkView('the profile', view)
    this.#reference = options.reference === undefined ? undefined : checkView('the reference', options.reference)
  }

  /** One for a column that the profile lacks needs `ignoreMissing`. One for a metric that it lacks is dropped, with a warning. */
  addConstraint(constraint: Constraint, options: { ignoreMissing?: boolean } = {}): this {
    checkOptions(options, ['ignoreMissing'])
    const ignoreMissing = checkFlag('ignoreMissing', options.ignoreMissing ?? false)
    if (constraint instanceof MetricConstraint) {
      const column = ignoreMissing ? this.#view.getColumn(constraint.column) : columnOf(this.#view, constraint.column)
      if (column && !column.getMetric(constraint.metric)) {
        process.emitWarning(`${lacks(constraint)}, so that is left out`, { code: 'DUNNART_CONSTRAINT_DROPPED' })
        return this
      }
    } else if (!(constraint instanceof DatasetConstraint || constraint instanceof DatasetComparisonConstraint)) {
      throw invalid(
        'the constraint',
        'a MetricConstraint, DatasetConstraint or DatasetComparisonConstraint',
        constraint,
      )
    } else if (constraint.comparesProfiles && !this.#reference) {
      const hint = 'give the builder the option `reference`'
      throw new QueryError('INVALID_ARGUMENT', `the constraint "${constraint.name}" needs a second profile`, { hint })
    }
    this.#all.push(constraint)
    return this
  }

  /** As {@link addConstraint}, for each. */
  addConstraints(constraints: Iterable<Constraint>, options: { ignoreMissing?: boolean } = {}): this {
    for (const constraint of constraints) this.addConstraint(constraint, options)
    return this
  }

  build(): Constraints {
    return new Constraints([...this.#all], this.#view, this.#reference)
  }
}
