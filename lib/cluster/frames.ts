// Lists of byte strings as one. Each has its length before it, so two lists that are joined are a list too.

const LENGTH_BYTES = 8

export type Part = Uint8Array | string

export function pack(parts: readonly Part[]): Buffer {
  const pieces = parts.flatMap((part) => {
    const [bytes, length] = [typeof part === 'string' ? Buffer.from(part) : part, Buffer.alloc(LENGTH_BYTES)]
    length.writeBigUInt64LE(BigInt(bytes.length))
    return [length, bytes]
  })
  return Buffer.concat(pieces)
}

export function unpack({ buffer, byteOffset, byteLength }: Uint8Array): Buffer[] {
  const [bytes, parts] = [Buffer.from(buffer, byteOffset, byteLength), []] as [Buffer, Buffer[]]
  for (let at = 0; at < bytes.length;) {
    const start = at + LENGTH_BYTES
    at = start + Number(bytes.readBigUInt64LE(at))
    parts.push(bytes.subarray(start, at))
  }
  return parts
}

/** The parts of a list that arrives in pieces. One that is cut short is left out. */
export async function* partsOf(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [pieces, held, needed] = [[] as Buffer[], 0, LENGTH_BYTES]
  for await (const piece of stream) {
    pieces.push(piece)
    for (held += piece.length; held >= needed;) {
      const bytes = pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces)
      needed = LENGTH_BYTES + Number(bytes.readBigUInt64LE())
      pieces = [bytes]
      if (held < needed) break
      yield bytes.subarray(LENGTH_BYTES, needed)
      ;[pieces, held, needed] = [[bytes.subarray(needed)], held - needed, LENGTH_BYTES]
    }
  }
}
