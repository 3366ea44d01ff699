// The frozen nodes that expressions and streams are made of.

/** A node as Rust reads it, but with nodes where Rust has their positions. */
export type Fields = Readonly<{ op: string } & Record<string, unknown>>

export function nodesIn(value: unknown): Node[] {
  if (value instanceof Node) return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(nodesIn) : []
}

export class Node {
  constructor(readonly fields: Fields) {
    Object.freeze(fields)
    if (new.target === Node) Object.freeze(this)
  }
}
