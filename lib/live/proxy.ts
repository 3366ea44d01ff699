import { invalid } from '../error.js'
import type { Operation } from './driver.js'
import { Operators } from './operators.js'
import type { PartitionedTable } from './partitioned.js'
import { LiveTable } from './table.js'

/** What a method checks when its second table is a proxy too. A check that fails, in any cycle, fails the result. */
export interface ProxyOptions {
  /** That every key is on both sides. If false, other keys are left out. */
  requireMatchingKeys?: boolean
  /** That no value of the join's keys is in two constituents of one side, where matches would be missed. */
  sanityCheckJoins?: boolean
}

/**
 * A partitioned table with the methods of a table. Each applies to every constituent, so `head(2)` keeps two rows of
 * each. A second table may be a plain one, which each constituent meets whole, or a proxy, which is paired by key.
 *
 * @example
 * ```ts
 * trades.partitionBy('Sym').proxy().update('Value = Price * Size').tail(5).target.merge()
 * ```
 */
export class PartitionedProxy extends Operators<PartitionedProxy, LiveTable | PartitionedProxy> {
  /** The partitioned table behind it. Releasing either releases both. */
  readonly target: PartitionedTable
  readonly requireMatchingKeys: boolean
  readonly sanityCheckJoins: boolean

  /** @internal */
  constructor(target: PartitionedTable, options: Required<ProxyOptions>) {
    super(target.graph, target.handle)
    this.target = target
    this.requireMatchingKeys = options.requireMatchingKeys
    this.sanityCheckJoins = options.sanityCheckJoins
  }

  override release(): void {
    this.target.release()
  }

  /** @internal */
  get names(): string[] {
    return this.target.constituentSchema.map(({ name }) => name)
  }

  /** @internal */
  checkRight(right: unknown): LiveTable | PartitionedProxy {
    if (right instanceof LiveTable || right instanceof PartitionedProxy) return right
    throw invalid('the other table', 'a table of dunnart/live, or a proxy', right)
  }

  /** @internal */
  derive(operation: Operation, right?: LiveTable | PartitionedProxy): PartitionedProxy {
    // A join with no exact keys can only be meant to stay within each constituent.
    const hasKeys = Array.isArray(operation.on) && operation.on.length > 0
    const joinKeys = this.sanityCheckJoins && hasKeys ? operation.on : undefined
    const checks = { matchingKeys: this.requireMatchingKeys, joinKeys }
    const target =
      right instanceof PartitionedProxy
        ? this.target.paired(right.target, checks, (left, other) => left.derive(operation, other))
        : this.target.transform((constituent) => constituent.derive(operation, right), right)
    return new PartitionedProxy(target, this)
  }
}
