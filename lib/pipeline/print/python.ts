// What the three printouts in Python share.

import type { Checked, Linked, Literal, Other, RowFunction } from '../checked.js'
import { notBuilt, quoted } from '../message.js'
import type { TableName } from '../syntax.js'
import { type Args, type Code, commas, loose, OPERATORS, Printer, quote } from './printer.js'

/** Python's keywords, and the names that a printout uses itself. */
const RESERVED = new Set(
  (
    'False None True and as assert async await break class continue def del elif else except finally for from global ' +
    'if import in is lambda nonlocal not or pass raise return try while with yield ' +
    'self pd pl F Window spark d len range zip'
  ).split(' '),
)

export const PYTHON_OPERATORS = { ...OPERATORS, not: ([x]: Args) => loose(`~${x}`) }

export const flag = (value: boolean) => (value ? 'True' : 'False')
export const list = (names: readonly string[]) => `[${commas(names.map(quote))}]`
export const dictionary = (pairs: readonly (readonly [string, string])[]) =>
  `{${commas(pairs.map(([key, value]) => `${quote(key)}: ${value}`))}}`
export const renaming = (pairs: readonly (readonly [string, string])[]) =>
  dictionary(pairs.map(([old, name]) => [old, quote(name)]))

/** As keyword arguments, or if a name cannot be one, as a dictionary that is unpacked. */
export function keywords(pairs: readonly (readonly [string, string])[]): string {
  const arePlain = pairs.every(([name]) => /^[A-Za-z_]\w*$/.test(name) && (name === 'd' || !RESERVED.has(name)))
  return arePlain ? commas(pairs.map(([name, value]) => `${name}=${value}`)) : `**${dictionary(pairs)}`
}

/** The variable that holds a table. */
function variable({ parts }: TableName): string {
  const name = parts.join('_')
  return RESERVED.has(name) ? `${name}_` : name
}

export const ownKeys = ({ links }: Linked) => links.map(([own]) => own)
export const theirKeys = ({ links }: Linked) => links.map(([, their]) => their)
/** The keys of the other table that have other names in this one. */
export const unlikeKeys = ({ links }: Linked) =>
  links.filter(([own, their]) => own !== their).map(([own, their]) => [their, own] as const)

export abstract class PythonPrinter extends Printer {
  protected abstract readonly imports: string
  protected readonly missing: string = 'None'
  /** The table that each variable stands for. */
  readonly #tables = new Map<string, string>()

  protected table({ table }: Other): string {
    const name = variable(table)
    const owner = this.#tables.get(name) ?? table.name
    if (owner !== table.name) {
      const both = `${quoted(owner)} and ${quoted(table.name)} would both be the variable ${quoted(name)}`
      throw notBuilt(table.at, `${both}. Pass one of them under another name`)
    }
    this.#tables.set(name, owner)
    return name
  }

  protected literal({ value, type }: Literal): string {
    if (value === null) return this.missing
    return typeof value === 'boolean' ? flag(value) : type === 'text' ? quote(value) : value
  }

  /** A method needs a column before its dot, and an operator one on either side. Python's own logic is not SQL's. */
  protected override prepared(name: RowFunction, args: Code[]): Code[] {
    const isOperator = Object.hasOwn(OPERATORS, name)
    const liftsFirst = name !== 'when' && (!isOperator || args.every(({ isScalar }) => isScalar))
    return args.map((arg, index) => {
      const isMissing = arg.value.op === 'literal' && arg.value.value === null
      const isLifted = (index === 0 && liftsFirst) || name === 'and' || name === 'or' || (isMissing && name !== 'when')
      return isLifted ? this.lifted(arg) : arg
    })
  }

  protected program({ head }: Checked, calls: string[]): string {
    const lines = [this.table(head), ...calls.map((call) => `.${call}`)]
    return `${this.imports}\n\n(\n${lines.map((line) => `    ${line}\n`).join('')})`
  }
}
