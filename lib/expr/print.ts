// Expressions as SQL text that means the same.

import { QueryError } from '../error.js'
import { quoteName, quoteText } from '../quote.js'
import type { TaggedLiteral } from './literal.js'
import type { Node } from './node.js'

const MOST_DEPTH = 1000
const MOST_LENGTH = 2 ** 24

const BETWEEN_OPERANDS = /^([-+*/%<>=|]+|and|or|i?like|is (not )?distinct from)$/

/** The calls of the API that `over` applies to. Any other takes a window only if it is the whole expression. */
const OF_MANY_ROWS = new Set(
  `sum avg min max count quantile_cont stddev_samp var_samp first last list string_agg mode arg_min arg_max product
   bool_or bool_and corr approx_count_distinct row_number rank dense_rank percent_rank cume_dist ntile lag lead
   first_value last_value nth_value`.split(/\s+/),
)

type Fields = Record<string, any>

function literal({ type, value }: TaggedLiteral): string {
  switch (type) {
    case 'number':
      return Number.isFinite(Number(value)) ? String(value) : `'${value}'::double`
    case 'bigint':
      return `'${value}'::${String(BigInt.asIntN(64, BigInt(value as string))) === value ? 'bigint' : 'hugeint'}`
    case 'string':
      return quoteText(value as string)
    case 'date':
      return `${quoteText(new Date(value as number).toISOString())}::timestamptz`
    case 'bytes':
      return `'${(value as number[]).map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('')}'::blob`
    case 'list':
      return `[${(value as TaggedLiteral[]).map(literal).join(', ')}]`
    default:
      return String(value ?? null)
  }
}

class Printer {
  /** The parameters that SQL counts from 1. */
  readonly #indexes = new Set<number>()
  #depth = 0
  #length = 0
  /** The `over` that the expression at hand is within, and how many calls have taken it. */
  #over?: { text: string; uses: number }

  readonly print = (node: Node): string => {
    if (++this.#depth > MOST_DEPTH || this.#length > MOST_LENGTH) {
      throw new QueryError('LIMIT_EXCEEDED', 'the expression is too deep or too long to print')
    }
    const before = this.#length
    const printed = this.#expression(node.fields)
    this.#length = before + printed.length
    this.#depth--
    return printed
  }

  #list(nodes: Node[], separator = ', '): string {
    return nodes.map(this.print).join(separator)
  }

  #expression(fields: Fields): string {
    const { print } = this
    switch (fields.op) {
      case 'col':
        return fields.name.split('.').map(quoteName).join('.')
      case 'lit':
        return literal(fields.value)
      case 'alias':
        return print(fields.input)
      case 'cast':
        return `${fields.try ? 'try_cast' : 'cast'}(${print(fields.input)} as ${fields.to})`
      case 'in':
        return fields.list.length > 0 ? `(${print(fields.input)} in (${this.#list(fields.list)}))` : 'false'
      case 'between':
        return `(${print(fields.input)} between ${print(fields.low)} and ${print(fields.high)})`
      case 'case': {
        const branches = fields.branches.map((branch: Node[]) => `when ${this.#list(branch, ' then ')}`).join(' ')
        return `case ${branches}${fields.otherwise ? ` else ${print(fields.otherwise)}` : ''} end`
      }
      case 'struct':
        return `{${fields.fields.map(([key, value]: [string, Node]) => `${quoteText(key)}: ${print(value)}`).join(', ')}}`
      case 'template': {
        const filled = String.raw({ raw: fields.parts }, ...fields.args.map((arg: Node) => `(${print(arg)})`))
        // The text may end in a comment.
        return `(${filled}${filled.includes('--') ? '\n' : ''})`
      }
      case 'lambda':
        return `lambda ${fields.params.map((id: number) => `_${id}`).join(', ')}: ${print(fields.body)}`
      case 'param':
        return this.#indexes.has(fields.id) ? `(_${fields.id} - 1)` : `_${fields.id}`
      case 'over': {
        const over = { text: this.#under(undefined, () => this.#window(fields.window)), uses: 0 }
        const printed = this.#under(over, () => print(fields.input))
        return over.uses > 0 ? printed : `${printed} ${over.text}`
      }
      default: {
        const over = this.#over
        if (!over || !OF_MANY_ROWS.has(fields.name)) return this.#filtered(fields)
        over.uses++
        return `${this.#under(undefined, () => this.#filtered(fields))} ${over.text}`
      }
    }
  }

  #under(over: { text: string; uses: number } | undefined, print: () => string): string {
    const outer = this.#over
    this.#over = over
    const printed = print()
    this.#over = outer
    return printed
  }

  #window({ partition, order, frame }: Fields): string {
    const bound = ({ side, offset }: Fields) =>
      side === 'current' ? 'current row' : `${offset ? this.print(offset) : 'unbounded'} ${side}`
    const clauses = [
      partition.length > 0 && `partition by ${this.#list(partition)}`,
      order.length > 0 && this.#order(order),
      frame && `${frame.unit} between ${bound(frame.start)} and ${bound(frame.end)}`,
    ]
    return `over (${clauses.filter(Boolean).join(' ')})`
  }

  #order(keys: Fields[]): string {
    return `order by ${keys.map(({ expr, descending }) => this.print(expr) + (descending ? ' desc' : '')).join(', ')}`
  }

  #filtered(fields: Fields): string {
    const call = this.#call(fields)
    return fields.filter ? `${call} filter (where ${this.print(fields.filter)})` : call
  }

  #call({ name: callee, args, distinct, order, ignoreNulls }: Fields): string {
    if (args.length === 1 && (callee === '-' || callee === 'not')) return `(${callee} ${this.#list(args)})`
    if (callee === 'is null' || callee === 'is not null') return `(${this.#list(args)} ${callee})`
    if (BETWEEN_OPERANDS.test(callee)) return `(${this.#list(args, ` ${callee} `)})`
    if (callee === 'count' && args.length === 0) return 'count(*)'
    if (callee === 'filter') this.#indexes.add((args[1]?.fields.params as number[] | undefined)?.[1] ?? -1)
    const isPlain = /^[a-z_]\w*$/.test(callee) && callee !== 'exists'
    const parts = [distinct && 'distinct', this.#list(args), order && this.#order(order), ignoreNulls && 'ignore nulls']
    return `${isPlain ? callee : quoteName(callee)}(${parts.filter(Boolean).join(' ')})`
  }
}

export const toSql = (node: Node): string => new Printer().print(node)
