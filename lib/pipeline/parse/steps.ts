// The grammar of the verbs.

import { checkText } from '../../check.js'
import { MOST_CHARACTERS, MOST_STEPS, pastLimit } from '../limits.js'
import { misspelt, quoted, Refusal, toError, unknownName } from '../message.js'
import type { Choice, Clauses, Definition, ForEach, Name, Naming, Pipeline, Step, TableName, Verb } from '../syntax.js'
import { ExpressionParser } from './expressions.js'
import { correction, FOREIGN_VERBS, insteadOf, VERBS } from './habits.js'

const UNMATCHED = ['this', 'none', 'both'] as const

class Parser extends ExpressionParser {
  head(): TableName {
    const head = this.table()
    if (VERBS.includes(head.name) && !this.sees('then') && this.token.kind !== 'end') {
      throw misspelt(head.at, `a pipeline starts with a table. Write, for example, \`orders then ${head.name} ...\``)
    }
    return head
  }

  /** Whether another step follows. */
  continues(): boolean {
    if (this.token.kind === 'end') return false
    if (this.sees('then')) return true
    throw this.unexpected('`then` or the end', '... then take 5')
  }

  step(): Step {
    const { start, kind, text } = this.token
    const verb = this.acceptAny(VERBS as Verb[])
    if (verb) return Object.assign(this.#clauses(verb), { at: this.since(start) })
    if (kind !== 'word') throw this.unexpected('a verb', 'take 5')
    const own = FOREIGN_VERBS.get(text.toLowerCase())
    const unknown = own ? insteadOf(text, own) : (correction(text) ?? unknownName('verb', text, VERBS, 'The verbs are'))
    throw misspelt(this.token, unknown)
  }

  #clauses(verb: Verb): Clauses {
    switch (verb) {
      case 'keep': {
        this.expect('where', 'keep where [price] > 5')
        const quantifier = this.acceptAny(['any', 'every'])
        return quantifier ? { verb, quantifier, each: this.#forEach() } : { verb, test: this.expr() }
      }
      case 'pick':
        return { verb, choice: this.#choice() }
      case 'add':
      case 'summarize':
        return { verb, values: this.accept('where') ? this.#forEach() : this.#definitions(), by: this.#by() }
      case 'sort':
        return this.#sort()
      case 'take':
      case 'take_last':
        return this.#take(verb)
      case 'join':
        return this.#join()
      case 'add_rows':
        return { verb, table: this.table() }
      case 'add_combinations':
        return { verb, columns: this.columns(), by: this.#by() }
      case 'drop_duplicates':
        if (this.token.kind !== 'columns' && !this.sees('by')) return { verb }
        throw misspelt(this.token, '`drop_duplicates` compares whole rows. Write `pick [a, b] then drop_duplicates`')
      case 'drop_missing':
        return { verb, columns: this.token.kind === 'columns' ? this.columns() : undefined }
      case 'fill_missing':
        return { verb, values: this.#definitions() }
      case 'rename':
        return { verb, pairs: this.commaSeparated(() => [this.#defined('rename [new] as [old]'), this.column()]) }
      case 'lengthen':
        return this.#lengthen()
      case 'widen':
        return this.#widen()
    }
  }

  #by(): Name[] {
    return this.accept('by') ? this.columns() : []
  }

  /** A column, and the `as` after it. */
  #defined(example: string): Name {
    const column = this.column()
    this.expect('as', example)
    return column
  }

  #definitions(): Definition[] {
    return this.commaSeparated(() => ({ column: this.#defined('[net] as [price] - [tax]'), value: this.expr() }))
  }

  #forEach(): ForEach {
    const selector = this.expr()
    this.expect('as', 'name starts "q" as value > 0')
    return { selector, body: this.expr() }
  }

  #choice(): Choice {
    if (this.accept('where')) return { selector: this.expr() }
    if (['except', 'drop', 'without'].some((word) => this.sees(word))) {
      throw misspelt(this.token, insteadOf(this.token.text, 'all_but'))
    }
    return { allBut: this.accept('all_but'), columns: this.columns() }
  }

  #sort(): Clauses {
    if (this.sees('by')) throw misspelt(this.token, '`sort` takes its keys at once. Remove `by`, as in `sort [price]`')
    const keys = this.commaSeparated(() => this.sortKey())
    const side = this.accept('missing') ? this.acceptAny(['first', 'last']) : 'last'
    if (!side) throw this.unexpected('`first` or `last`', 'sort [price] missing first')
    return { verb: 'sort', keys, missingFirst: side === 'first' }
  }

  #take(verb: 'take' | 'take_last'): Clauses {
    if (this.token.kind !== 'number' || this.token.text.includes('.')) {
      throw this.unexpected('a whole number of rows', `${verb} 5`)
    }
    const [count, by, withTies] = [this.digits(this.advance()), this.#by(), this.accept('with')]
    if (withTies) this.expect('ties', `${verb} 5 with ties`)
    return { verb, count, by, withTies }
  }

  #join(): Clauses {
    const [table, links] = [this.table(), this.accept('by') ? this.links() : undefined]
    if (!this.accept('unmatched')) return { verb: 'join', table, links, unmatched: 'this' }
    const { kind, text } = this.token
    const unmatched = UNMATCHED.find((choice) => kind === 'text' && choice === text)
    if (!unmatched) throw this.unexpected('`"this"`, `"none"` or `"both"`', 'unmatched "none"')
    this.advance()
    return { verb: 'join', table, links, unmatched }
  }

  #naming(): Naming {
    if (this.token.kind !== 'text') return { ...this.column(), isPattern: false }
    const at = this.advance()
    return { name: at.text, at, isPattern: true }
  }

  /** Takes `word` if it is next, and refuses it if its clause was given before. */
  #once(word: string, earlier: unknown): boolean {
    if (earlier && this.sees(word)) throw misspelt(this.token, `${quoted(word)} is given twice. Remove one of them`)
    return this.accept(word)
  }

  #nameAndValue<Value>(value: () => Value): { name?: Naming; value?: Value } {
    const parts: { name?: Naming; value?: Value } = {}
    this.commaSeparated(() => {
      if (this.#once('name', parts.name)) parts.name = this.#naming()
      else if (this.#once('value', parts.value)) parts.value = value()
      else throw this.unexpected('`name` or `value`', 'name [month], value [sales]')
    })
    return parts
  }

  #lengthen(): Clauses {
    const choice = this.#choice()
    return { verb: 'lengthen', choice, ...(this.accept('as') && this.#nameAndValue(() => this.column())) }
  }

  #widen(): Clauses {
    const hasParts = this.sees('name') || this.sees('value')
    const step: Clauses = { verb: 'widen', ...(hasParts && this.#nameAndValue(() => this.expr())) }
    for (;;) {
      if (this.#once('by', step.by)) step.by = this.columns()
      else if (this.#once('missing', step.filler)) step.filler = this.expr()
      else if (this.#once('giving', step.giving)) step.giving = this.columns()
      else return step
    }
  }
}

/**
 * The steps before the first fault, and that fault. With `head`, the text has only steps, which apply to that table.
 * It throws if there is not even a head.
 */
export function parseUpToFault(source: string, head?: TableName): { pipeline: Pipeline; fault?: Refusal } {
  let pipeline: Pipeline | undefined
  try {
    if (checkText('the pipeline', source).length > MOST_CHARACTERS) {
      throw pastLimit({ start: 0, end: 1 }, MOST_CHARACTERS, 'characters', 'Put long lists in a table, and `join` it')
    }
    const parser = new Parser(source)
    const { steps } = (pipeline = { source, head: head ?? parser.head(), steps: [] as Step[], tables: parser.tables })
    for (let isFirst = head !== undefined; isFirst || parser.continues(); isFirst = false) {
      if (!isFirst) parser.advance()
      if (steps.length === MOST_STEPS) throw pastLimit(parser.token, MOST_STEPS, 'steps', 'Run it in two parts')
      steps.push(parser.step())
    }
    return { pipeline }
  } catch (fault) {
    if (pipeline && fault instanceof Refusal) return { pipeline, fault }
    throw toError(source, fault)
  }
}

export function parse(source: string, head?: TableName): Pipeline {
  const { pipeline, fault } = parseUpToFault(source, head)
  if (fault) throw toError(source, fault)
  return pipeline
}
