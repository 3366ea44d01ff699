// The steps of a stream, and the flat form in which they cross to Rust with their expressions.
// crates/frontend/src/api/wire.rs defines that form. Nothing here recurses along a chain, which may be of any length.

import { type Fields, Node, nodesIn } from '../expr/node.js'
import { Callable } from '../host/callable.js'
import type { StoredRows } from '../native.js'
import type { Resolution } from './resolution.js'

/** The origin of a step that no error will point to. A stack takes long to capture. */
export const NOWHERE = Object.assign(new Error(), { stack: '' })

/** One call on a stream. Every other node is part of an expression. */
export class Step extends Node {
  constructor(
    fields: Fields,
    /** What this step reads, and so keeps alive. */
    readonly rows?: StoredRows,
    /** Its stack shows the user's call. */
    readonly origin = new Error(),
  ) {
    super(fields)
    if (new.target === Step) Object.freeze(this)
  }
}

export const datasetStep = (rows: StoredRows) => new Step({ op: 'dataset', id: rows.id }, rows)

/** A step that takes I/O to make, such as one that has to know its input's columns. Each run makes it afresh. */
export class LateStep extends Step {
  constructor(
    inputs: readonly Step[],
    /** Gets the inputs with their own late steps made. */
    readonly make: (inputs: Step[], resolution: Resolution) => Step | Promise<Step>,
  ) {
    super({ op: 'late', inputs }, undefined, NOWHERE)
    Object.freeze(this)
  }
}

export interface FlatPlan {
  json: string
  /** In the order by which errors name them. */
  steps: Step[]
  datasets: StoredRows[]
  callables: Callable[]
  /** Streams that have names for this run alone. */
  supplied?: [string, FlatPlan][]
}

/** Turns `a.or(b).or(c)` into one call of three arguments, and likewise `and`. */
function mergeChain(node: Node): Fields {
  const { op, name } = node.fields
  if (op !== 'call' || (name !== 'and' && name !== 'or')) return node.fields
  const args: Node[] = []
  const seen = new Set<Node>()
  for (const pending = [node]; pending.length > 0;) {
    const next = pending.pop()!
    if (next.fields.op !== op || next.fields.name !== name) args.push(next)
    else if (!seen.has(next)) for (const arg of (next.fields.args as Node[]).toReversed()) pending.push(arg)
    seen.add(next)
  }
  return { op, name, args }
}

/** Each node once, after all that it refers to, with the fields that it is sent with. */
function inOrder(root: Step): Map<Node, Fields> {
  const listed = new Map<Node, Fields>()
  // A node comes off the stack twice: first to put its children on, then, with its fields, to be listed after them.
  for (const pending: [Node, Fields?][] = [[root]]; pending.length > 0;) {
    const [node, fields] = pending.pop()!
    if (listed.has(node)) continue
    if (fields) listed.set(node, fields)
    else {
      const merged = mergeChain(node)
      pending.push([node, merged])
      for (const child of nodesIn(merged).toReversed()) pending.push([child])
    }
  }
  return listed
}

/** Each step after its inputs. */
export const stepsOf = (root: Step) => [...inOrder(root).keys()].filter((node) => node instanceof Step)

export function flatten(root: Step): FlatPlan {
  const nodes: Fields[] = []
  const exprs: Fields[] = []
  const steps: Step[] = []
  const positions = new Map<Node, number>()
  inOrder(root).forEach((fields, node) => {
    positions.set(node, (node instanceof Step ? nodes : exprs).push(fields) - 1)
    if (node instanceof Step) steps.push(node)
  })
  const callables: Callable[] = []
  const json = JSON.stringify({ nodes, exprs }, (_, value) => {
    if (value instanceof Node) return positions.get(value)
    if (!(value instanceof Callable)) return value
    callables.push(value)
    return value.id
  })
  return { json, steps, datasets: steps.flatMap((step) => step.rows ?? []), callables }
}
