// The frozen nodes that expressions and streams are made of.

/** A node as Rust reads it, but with nodes where Rust has their positions. */
export type Fields = Readonly<{ op: string } & Record<string, unknown>>

export function nodesIn(value: unknown, found: Node[] = []): Node[] {
  if (value instanceof Node) found.push(value)
  else if (typeof value === 'object' && value !== null) for (const item of Object.values(value)) nodesIn(item, found)
  return found
}

export class Node {
  constructor(readonly fields: Fields) {
    Object.freeze(fields)
    if (new.target === Node) Object.freeze(this)
  }
}
