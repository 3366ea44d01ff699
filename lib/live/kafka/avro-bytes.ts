import { readText } from './decoder.js'

/** Items that take no bytes could otherwise be claimed without end. */
const MOST_EMPTY_ITEMS = 1 << 16

/** Avro's binary encoding. Every length is checked against the message, so a corrupt one costs no more than its size. */
export class AvroBytes {
  readonly #bytes: Buffer
  #at = 0
  #itemsLeft: number

  constructor(bytes: Buffer) {
    this.#bytes = bytes
    this.#itemsLeft = bytes.length + MOST_EMPTY_ITEMS
  }

  get remaining(): number {
    return this.#bytes.length - this.#at
  }

  /** A bigint only beyond 2^48. */
  long(): number | bigint {
    let zigzag = 0
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = this.#bytes[this.#take(1)]!
      zigzag += (byte & 127) * scale
      if (byte < 128) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2
    }
    for (let [wide, shift] = [BigInt(zigzag), 49n]; shift < 64n; shift += 7n) {
      const byte = this.#bytes[this.#take(1)]!
      wide |= BigInt(byte & 127) << shift
      if (byte < 128 && wide < 1n << 64n) return (wide >> 1n) ^ -(wide & 1n)
    }
    throw new Error('an integer has more than 64 bits')
  }

  /** An integer that must lie in a range. `what` is how an error speaks of it. */
  within(what: string, least: number, most: number): number {
    const value = this.long()
    if (value < least || value > most) throw new Error(`${what} is ${value}, outside ${least} to ${most}`)
    return Number(value)
  }

  boolean(): boolean {
    const byte = this.#bytes[this.#take(1)]!
    if (byte > 1) throw new Error(`a boolean is ${byte}`)
    return byte === 1
  }

  float(): number {
    return this.#bytes.readFloatLE(this.#take(4))
  }

  double(): number {
    return this.#bytes.readDoubleLE(this.#take(8))
  }

  bytes(length = this.#length()): Buffer {
    return this.#bytes.subarray(this.#take(length), this.#at)
  }

  string(): string {
    return readText(this.#bytes, this.#take(this.#length()), this.#at)
  }

  /** The items of an array or a map, which come in blocks. */
  items<T>(read: (bytes: AvroBytes) => T): T[] {
    const items: T[] = []
    for (let count; (count = this.within('a count of items', -this.#itemsLeft, this.#itemsLeft)) !== 0;) {
      // A negative count is followed by the size of its block.
      if (count < 0) this.#length()
      this.#itemsLeft -= Math.abs(count)
      for (let item = Math.abs(count); item > 0; item--) items.push(read(this))
    }
    return items
  }

  #length(): number {
    return this.within('a length', 0, this.#bytes.length)
  }

  /** Gives where the next `length` bytes start. */
  #take(length: number): number {
    if (length > this.remaining) throw new Error('it ends too soon')
    return (this.#at += length) - length
  }
}
