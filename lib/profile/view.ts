import { inspect, types } from 'node:util'

import { checkText } from '../check.js'
import { invalid, QueryError } from '../error.js'
import { isFailure, unwrap } from '../failure.js'
import { type Profile, readProfile } from '../native.js'
import { Table } from '../result/table.js'
import type { Path } from '../storage/path.js'
import type { RunOptions } from '../stream/job.js'
import { ColumnProfileView } from './column.js'
import { writeLocalFile } from './files.js'
import { localContext } from './runner.js'

/**
 * The profile of a table: a summary of each column, which merges with others. It never changes.
 *
 * @example
 * ```ts
 * const week = (await DatasetProfileView.read('monday.bin')).merge(await profile('tuesday.parquet'))
 * console.log(week.toTable())
 * ```
 */
export class DatasetProfileView {
  readonly #profile: Profile
  #columns?: Map<string, ColumnProfileView>

  private constructor(profile: Profile) {
    this.#profile = profile
  }

  /** Reads what {@link serialize}, the SQL aggregate `profile` or whylogs 1.x wrote. */
  static deserialize(bytes: Uint8Array): DatasetProfileView {
    if (!types.isUint8Array(bytes)) throw invalid('the bytes of a profile', 'a Uint8Array', bytes)
    return new DatasetProfileView(unwrap(readProfile(bytes)))
  }

  /** As {@link deserialize}, of a file or a URL. */
  static async read(path: Path, options: RunOptions = {}): Promise<DatasetProfileView> {
    const [first, second] = await localContext().readFiles(path).limit(2).toArray(options)
    if (!first || second) throw new QueryError('INVALID_ARGUMENT', 'the path of a profile must name exactly one file')
    const { filename: file, object: bytes } = first
    const outcome = readProfile(bytes)
    if (isFailure(outcome)) Object.assign(outcome, { message: `${file}: ${outcome.message}`, file })
    return new DatasetProfileView(unwrap(outcome))
  }

  /** @internal */
  get native(): Profile {
    return this.#profile
  }

  /** The time that the data stands for. */
  get datasetTimestamp(): Date {
    return new Date(this.#profile.datasetTimestamp)
  }

  get creationTimestamp(): Date {
    return new Date(this.#profile.creationTimestamp)
  }

  get metadata(): Record<string, string> {
    return Object.fromEntries(this.#profile.metadata())
  }

  /** In the order of their names. */
  getColumns(): ColumnProfileView[] {
    return [...this.#byName.values()]
  }

  getColumn(name: string): ColumnProfileView | undefined {
    return this.#byName.get(checkText('a column name', name))
  }

  /** A row for each column, sorted by name, and a field for each figure that any column has. */
  toTable(): Table {
    return new Table(unwrap(this.#profile.summary()))
  }

  /** The profile of the rows of both. It has the earlier timestamps, and where metadata clash, that of `other`. */
  merge(other: DatasetProfileView): DatasetProfileView {
    return new DatasetProfileView(unwrap(this.#profile.merge(checkView('the other profile', other).native)))
  }

  /** The bytes that whylogs reads. */
  serialize(): Uint8Array {
    return this.#profile.write()
  }

  /** Writes {@link serialize} to a local file, in place of what was there. */
  write(path: Path): Promise<void> {
    return writeLocalFile(path, this.serialize())
  }

  [inspect.custom](): string {
    return inspect(this.toTable())
  }

  get #byName(): Map<string, ColumnProfileView> {
    const profile = this.#profile
    return (this.#columns ??= new Map(profile.columns().map((name) => [name, new ColumnProfileView(profile, name)])))
  }
}

/** @internal */
export function checkView(what: string, view: unknown): DatasetProfileView {
  if (view instanceof DatasetProfileView) return view
  throw invalid(what, 'a DatasetProfileView', view)
}

/** @internal */
export function columnOf(view: DatasetProfileView, name: string, what = 'the profile'): ColumnProfileView {
  const column = checkView(what, view).getColumn(name)
  if (column) return column
  const names = view.getColumns().map((known) => `"${known.name}"`)
  const hint = `its columns are ${names.slice(0, 20).join(', ')}${names.length > 20 ? ', ...' : ''}`
  throw new QueryError('UNKNOWN_COLUMN', `${what} has no column "${name}"`, { hint })
}
